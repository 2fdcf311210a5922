// Shows what the server sends, and sends it what the user does. All learning happens there.
import {Stage} from "./stage.js";

const ERASER = 0, BACKGROUND = 1, TAKEN_OVER = 4000;
const BACKGROUND_COLOUR = "#3a3f47";
const VIEW_DELAY_MS = 60, PROBLEM_MS = 8000;
const $ = id => document.getElementById(id);

let state = {classes: [], strokes: []}, picture = {}, shares = new Map();
let ink = null, isErasing = false, isMoving = false, commandsSent = 0, viewTimer = null, problemTimer;

const socket = new WebSocket(new URL("socket", location).href.replace("http", "ws"));
const sentence = text => `${text[0].toUpperCase()}${text.slice(1)}.`;
const source = base64 => `data:image/png;base64,${base64}`;
const colourOf = each => each?.colour && `rgb(${each.colour})`;

function send(type, fields) {
  if (socket.readyState !== WebSocket.OPEN) return;
  socket.send(JSON.stringify({type, ...fields}));
  commandsSent += 1;
  markAnswer("awaited");
}

// The shares are dimmed while an answer is awaited, or is a draft.
function markAnswer(kind) {
  $("stage").dataset.answer = kind;
  document.body.classList.toggle("is-draft", kind === "awaited" || kind === "draft");
}

function bitmap(base64) {
  const text = atob(base64), octets = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) octets[index] = text.charCodeAt(index);
  return createImageBitmap(new Blob([octets]));
}

const stage = new Stage($("stage"), {
  radius: () => $("brush").valueAsNumber,
  colourOf: ink => ink === BACKGROUND ? BACKGROUND_COLOUR : colourOf(state.classes.find(each => each.ink === ink)),
  outlineOf: ink => ink === BACKGROUND ? "#fff" : "#000",
  onStroke: stroke => send("Paint", {stroke}),
  onView: sendView,
  brush() {
    document.activeElement.blur();
    if (isMoving || !picture.key) return null;
    if (isErasing && picture.is_live) return showProblem("strokes on the live view are kept on snapshots; press › to erase them there, or undo them");
    if (ink === null && !isErasing) return showProblem("name a class first, then paint it");
    return {picture: picture.key, ink: isErasing ? ERASER : ink, radius: this.radius()};
  },
});

function sendView() {
  const light = {brightness: $("brightness").value / 100, warmth: $("warmth").value / 100};
  $("brightness").nextElementSibling.value = `${$("brightness").value}%`;
  $("warmth").nextElementSibling.value = `${light.warmth > 0 ? "+" : ""}${$("warmth").value}%`;
  clearTimeout(viewTimer);
  viewTimer = null;
  if (!stage.size || picture.is_live) return;
  markAnswer("awaited");
  viewTimer = setTimeout(() => {
    viewTimer = null;
    send("Look", {view: stage.view, light});
  }, VIEW_DELAY_MS);
}

function showProblem(text) {
  Object.assign($("problem"), {textContent: sentence(text), hidden: false});
  clearTimeout(problemTimer);
  problemTimer = setTimeout(() => $("problem").hidden = true, PROBLEM_MS);
}

function hint() {
  const unmarked = state.classes.find(each => !each.is_marked);
  if (!picture.key) return "";
  if (!state.classes.length) return "Name something that you want to find, such as “ball” or “sky”, and press Enter.";
  if (unmarked) return `Paint a stroke on some ${unmarked.name}.`;
  return state.is_teachable ? "" : "Now choose Background and paint what you do not want, or add another class.";
}

function choose(chosen, erasing = false) {
  [ink, isErasing] = [chosen, erasing];
  $("eraser").ariaPressed = isErasing;
  for (const row of $("classes").children) {
    const isChosen = !isErasing && Number(row.dataset.ink) === ink;
    row.classList.toggle("chosen", isChosen);
    row.querySelector(".choose").ariaCurrent = isChosen;
  }
}

function classRow(each, key) {
  const row = $("class-row").content.firstElementChild.cloneNode(true);
  const [button, name, , remove] = row.children;
  row.dataset.ink = each.ink;
  row.onclick = () => choose(each.ink);
  button.ariaLabel = `Paint ${each.name}`;
  button.firstChild.textContent = key;
  button.lastChild.style.backgroundColor = colourOf(each) ?? BACKGROUND_COLOUR;
  if (each.swatch) button.lastChild.style.backgroundImage = `url(${source(each.swatch)})`;
  Object.assign(name, {value: each.name, readOnly: each.ink === BACKGROUND});
  name.onkeydown = event => event.key === "Enter" && name.blur();
  name.onchange = () => {
    send("RenameClass", {ink: each.ink, name: name.value});
    name.value = each.name;
  };
  remove.hidden = each.ink === BACKGROUND;
  remove.onclick = event => {
    event.stopPropagation();
    send("RenameClass", {ink: each.ink, name: null});
  };
  return row;
}

function showShares() {
  const rest = shares.size ? 1 - [...shares.values()].reduce((sum, share) => sum + share) : undefined;
  [...$("classes").children].forEach((row, place) => {
    const share = place < state.classes.length ? shares.get(state.classes[place].name) : rest;
    row.querySelector(".share").value = share === undefined ? "" : `${(100 * Math.max(share, 0)).toFixed(1)}%`;
  });
}

function showClasses(before) {
  const names = classes => JSON.stringify(classes.map(each => [each.ink, each.name]));
  if (names(before) === names(state.classes) && $("classes").children.length) return;
  const rows = state.classes.map((each, place) => classRow(each, place + 1));
  $("classes").replaceChildren(...rows, classRow({ink: BACKGROUND, name: "Background"}, 0));
  const added = state.classes.findLast(each => !before.some(old => old.ink === each.ink));
  const isThere = ink === BACKGROUND || state.classes.some(each => each.ink === ink);
  choose(added?.ink ?? (isThere ? ink : state.classes[0]?.ink ?? null));
  if (!state.classes.length) $("new-name").focus();
  showShares();
}

function showBoard({board, sensor}) {
  $("board").hidden = !board;
  $("live").hidden = $("sensor").hidden = !board?.is_camera;
  if (!board) return;
  const failure = board.problem && `${sentence(board.problem)} Your strokes are kept, and the studio goes on trying.`;
  $("board-status").textContent = failure || (board.is_open ? "Connected. The classes shown are its own answer." : "Connecting. The simulator takes a minute or two the first time.");
  $("board-status").className = failure ? "failed" : "";
  $("sensor").disabled = !sensor || !board.is_open;
  for (const name of ["exposure", "gain"]) $(name).nextElementSibling.value = $(name).value = sensor?.[name] ?? "";
}

function showAbsence() {
  const {board} = state, noCamera = board?.is_open && !board.is_camera;
  const live = noCamera ? "This board has no camera. Start the studio with some pictures to teach it." : "Waiting for the camera…";
  $("absence").textContent = picture.problem ? sentence(picture.problem) : live;
  $("absence").hidden = Boolean(picture.key);
  $("hint").textContent = hint();
}

async function showAnswer(answer) {
  stage.set("overlay", answer.overlay && {image: await bitmap(answer.overlay), box: answer.box});
  const isLate = answer.commands_heard < commandsSent || viewTimer !== null;
  markAnswer(!answer.overlay ? "none" : isLate ? "awaited" : answer.is_draft ? "draft" : "final");
  stage.set("blobs", (answer.blobs ?? []).map(blob => ({
    box: blob.box.map(value => value * (answer.blob_scale ?? 1)),
    label: blob.class,
    colour: colourOf(state.classes.find(each => each.name === blob.class)),
  })));
  $("blobs").ariaLabel = (answer.blobs ?? []).map(blob => `${blob.class}: ${blob.pixels} pixels`).join(", ");
  if (answer.is_draft) return;
  shares = new Map(answer.shares);
  showShares();
  $("claims").hidden = !answer.claims;
  if (answer.claims) $("claims").src = source(answer.claims);
}

const receivers = {
  answer: showAnswer,
  problem: ({text}) => showProblem(text),
  colours: ({photo}) => $("colours").src = source(photo),
  light({gains: [red, green, blue]}) {
    $("relight").firstChild.setAttribute("values", `${red} 0 0 0 0  0 ${green} 0 0 0  0 0 ${blue} 0 0  0 0 0 1 0`);
    $("photo").classList.toggle("relit", red !== 1 || green !== 1);
  },
  async picture(message) {
    picture = message;
    $("name").textContent = picture.name;
    $("video").hidden = typeof picture.frame !== "number";
    $("frame").value = picture.frame ?? 0;
    $("live").ariaPressed = $("light").disabled = picture.is_live;
    if (picture.is_live) $("photo").classList.remove("relit");
    await showAnswer({});
    stage.show(picture.photo && await bitmap(picture.photo), picture.size);
    sendView();
    showAbsence();
  },
  async live({key, size, photo, answer}) {
    if (stage.isPainting || !picture.is_live) return;  // the frame stays still under the brush
    const image = await bitmap(photo);
    picture.key = key;
    stage.show(image, size);
    await showAnswer(answer);
    showAbsence();
  },
  async state(message) {
    const before = state.classes;
    state = message;
    showClasses(before);
    showBoard(state);
    showAbsence();
    stage.set("marks", state.strokes);
    $("place").textContent = state.place === null || state.source_count < 2 ? "" : `${state.place + 1} of ${state.source_count}`;
    $("previous").disabled = !state.place;
    $("next").disabled = (state.place ?? -1) + 1 >= state.source_count;
    $("undo").disabled = !state.can_undo;
    $("redo").disabled = !state.can_redo;
    $("lighting").value = state.lighting;
    $("saved").textContent = state.is_saved ? `Saved to ${state.output}` : state.is_teachable ? "Learning…" : "";
    if (!state.is_teachable) await showAnswer({});
  },
};

// Images take time to decode, and messages must still take effect in order.
let received = Promise.resolve();
socket.onmessage = ({data}) => {
  const message = JSON.parse(data);
  received = received.then(() => receivers[message.type](message)).catch(error => showProblem(`${error}`));
};
socket.onclose = ({code}) => {
  $("ended").firstElementChild.textContent = code === TAKEN_OVER
    ? "The studio is now open in another tab. Nothing is lost: your strokes are there."
    : "The studio has stopped, and your strokes are saved. Run the same command again, and open the address that it prints.";
  $("ended").lastElementChild.hidden = code !== TAKEN_OVER;
  $("ended").showModal();
};
$("ended").oncancel = event => event.preventDefault();
$("ended").lastElementChild.onclick = () => location.reload();

const showFrame = frame => !$("video").hidden && send("Show", {place: state.place, frame: Math.max(Math.round(frame) || 0, 0)});
const clicks = {
  eraser: () => choose(ink, !isErasing),
  undo: () => send("Undo"),
  redo: () => send("Redo"),
  "zoom-in": () => stage.zoom(1.5),
  "zoom-out": () => stage.zoom(1 / 1.5),
  fit: () => stage.fit(),
  live: () => send("Show", {place: null}),
  previous: () => send("Step", {by: -1}),
  next: () => send("Step", {by: 1}),
  settle: () => send("Expose", {exposure: null}),
};
for (const id in clicks) $(id).onclick = clicks[id];
for (const layer of ["overlay", "marks", "blobs"]) $(`show-${layer}`).onchange = ({target}) => $(layer).hidden = !target.checked;
$("brightness").oninput = $("warmth").oninput = sendView;
$("exposure").onchange = $("gain").onchange = () => send("Expose", {exposure: $("exposure").valueAsNumber, gain: $("gain").valueAsNumber});
$("lighting").onchange = ({target}) => send("Tolerate", {lighting: target.value});
$("frame").onchange = ({target}) => showFrame(target.valueAsNumber);
$("add").onsubmit = event => {
  event.preventDefault();
  send("AddClass", {name: $("new-name").value});
  $("add").reset();
  $("new-name").blur();
};

const BUTTON_KEYS = {
  e: "eraser", f: "fit", "+": "zoom-in", "=": "zoom-in", "-": "zoom-out",
  o: "show-overlay", s: "show-marks", l: "show-blobs",
};
// These do not press their buttons, which a quick hand would find still disabled.
const KEYS = {
  arrowleft: clicks.previous,
  arrowright: clicks.next,
  "[": () => $("brush").stepDown(2),
  "]": () => $("brush").stepUp(2),
  ",": () => showFrame(picture.frame - 1),
  ".": () => showFrame(picture.frame + 1),
  0: () => choose(BACKGROUND),
};
onkeydown = event => {
  const key = event.key.toLowerCase(), {target} = event;
  if (target.matches("select, input:read-write") || key.startsWith("arrow") && target.matches("input")) return;
  if (event.ctrlKey || event.metaKey) {
    if (key === "z" || key === "y") clicks[event.shiftKey || key === "y" ? "redo" : "undo"]();
  } else if (key === " ") isMoving = true;
  else if (key in BUTTON_KEYS) $(BUTTON_KEYS[key]).click();
  else if (key in KEYS) KEYS[key]();
  else if (state.classes[key - 1]) choose(state.classes[key - 1].ink);
};
onkeyup = onblur = () => isMoving = false;
