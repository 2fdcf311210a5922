"""How soon the studio's overlay follows a stroke on a 12-megapixel photo, measured in Chromium.

It is timed from the pointer's release until the frame after the overlay is drawn. Most strokes come
before the last one's model is finished, so they share the processor with that work.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from sklearn.cluster import KMeans

import gausswire
from browser import Painter, chromium, studio_command
from common import arguments, table

STROKES, FINISHED_EVERY = 220, 20
STOPWATCH = """() => {
  const stage = document.getElementById("stage");
  let released;
  addEventListener("pointerdown", () => window.times = undefined, true);
  addEventListener("pointerup", () => [released, window.times] = [performance.now(), {}], true);
  new MutationObserver(() => {
    const kind = stage.dataset.answer;
    const stop = () => window.times && (times[kind] ??= performance.now() - released);
    requestAnimationFrame(() => setTimeout(stop));
  }).observe(stage, {attributeFilter: ["data-answer"]});
}"""


def measure(classes):
    """Each stroke is given the class of the colour where it starts, and runs on over others."""
    picture, random = gausswire.read_picture(photo), np.random.default_rng(0)
    clusters = KMeans(classes, random_state=0).fit(picture.pixels[::997].astype(float))
    drafts, finals = [], []
    with (
        tempfile.TemporaryDirectory() as folder,
        studio_command(photo, "-o", Path(folder, "model.json")) as (address, _),
        chromium() as browser,
    ):
        painter = Painter(browser, address, picture.size)
        for number in range(classes):
            painter.add(f"class {number}")
        for key in "12":
            painter.stroke(*random.uniform(0.3, 0.7, (2, 2)).tolist(), key)
        painter.shares()
        painter.page.evaluate(STOPWATCH)
        for number in range(1, STROKES + 1):
            start = random.uniform(0.1, 0.9, 2)
            x, y = (start * picture.size).astype(int)
            key = str(clusters.predict([picture.rgb[y, x].astype(float)])[0] + 1)
            painter.stroke(start.tolist(), (start + random.uniform(-0.08, 0.08, 2)).tolist(), key)
            for kind, times in (("draft", drafts), ("final", finals))[
                : 1 + (number % FINISHED_EVERY == 0)
            ]:
                while (time := painter.page.evaluate(f"window.times?.{kind}")) is None:
                    painter.page.wait_for_timeout(100)
                times.append(time)
    figures = (
        f"{np.median(part):.0f} / {max(part):.0f}" for part in (drafts, drafts[200:], finals)
    )
    return classes, *figures


options = arguments(__doc__, classes="3,8")
photo = options.data.resolve() / "fullsize/sunset_by_Aitzol_Berasategi.jpg"
header = [
    "Classes",
    "Overlay, ms: median / worst",
    "after 200 strokes",
    "The saved model's full answer",
]
table(header, map(measure, map(int, options.classes.split(","))))
