"""`count` and `segment`."""

import logging
from argparse import Namespace
from dataclasses import asdict

from gausswire_hdl.spec.errors import GausswireError

from ..outputs import Kind, check_outputs
from ..painting import label_picture, paint, picture_format, save_picture
from ..pictures.folders import map_pictures, warn_skipped
from ..pictures.masks import read_mask
from ..pictures.picture import UnreadablePicture
from ..pictures.reading import read_picture
from ..progress import progress_bar
from ..similarity import overlap_scores
from .inputs import chosen_device, colour_model, expand_folders, label_choice
from .output import print_json, print_table
from .video import count_video, segment_video

log = logging.getLogger("gausswire")


def count(arguments: Namespace) -> int:
    check_outputs({Kind.WAVEFORMS: arguments.vcd}, [arguments.model, *arguments.images])
    if arguments.raw:
        return count_video(arguments)
    model = colour_model(arguments.model)
    paths = expand_folders(arguments.images)
    rows, failed = [], False
    with (
        chosen_device(arguments) as device,
        progress_bar(len(paths), "picture", len(paths) > 1) as advance,
        progress_bar(None, "px", len(paths) == 1) as device.progress,
    ):
        device.load(model)
        counted = map_pictures(lambda picture: device.count(model.from_rgb(picture.pixels)), paths)
        for path, counts in counted:
            advance(1)
            if not isinstance(counts, UnreadablePicture):
                rows.append({"path": path, **asdict(counts)})
            elif path in arguments.images:
                log.error("%s", counts)
                failed = True
            else:
                warn_skipped(path, counts.reason)
    if arguments.json:
        print_json(rows)
    elif rows:
        members = [f"member {index + 1}" for index in range(len(model.members))]
        print_table(
            ["pixels", *members, "rejected", "path"],
            ([row["pixels"], *row["accepted"], row["rejected"], row["path"]] for row in rows),
        )
    return int(failed or not rows)


def segment(arguments: Namespace) -> None:
    output = None if arguments.raw and arguments.output == "-" else arguments.output
    source = "/dev/stdin" if arguments.raw and arguments.image == "-" else arguments.image
    check_outputs(
        {Kind.RAW_VIDEO if arguments.raw else Kind.PICTURE: output, Kind.WAVEFORMS: arguments.vcd},
        [arguments.model, source, arguments.truth],
    )
    if any(choice := label_choice(arguments)) and not arguments.truth:
        raise GausswireError("--class and --ignore name a mask's labels; add --truth")
    if arguments.raw and arguments.truth:
        raise GausswireError("--truth is for one picture; leave it out with --raw")
    if arguments.raw:
        return segment_video(arguments)
    picture_format(arguments.output)
    model, picture = colour_model(arguments.model), read_picture(arguments.image)
    truth = read_mask(arguments.truth, picture, choice) if arguments.truth else None
    width, height = picture.size
    with chosen_device(arguments) as device, progress_bar(width * height, "px") as device.progress:
        device.load(model)
        masks = label_picture(device, picture)
    painted = paint(picture.rgb, masks, model, arguments.style)
    save_picture(painted[..., 0] if arguments.style == "mask" else painted, arguments.output)
    if truth:
        scores = overlap_scores(masks != 0, *truth)
        print(", ".join(f"{name} {value:.4f}" for name, value in scores.items()))
