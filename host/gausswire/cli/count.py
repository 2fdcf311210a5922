"""Count the pixels that each member accepts."""

import logging
from argparse import ArgumentParser, Namespace

from . import options
from .output import print_json, print_table

log = logging.getLogger("gausswire")


def add_arguments(command: ArgumentParser) -> None:
    command.add_argument("model", metavar="MODEL")
    command.add_argument("images", nargs="+", metavar="IMAGE", help="picture or folder")
    options.add_raw(command)
    options.add_device(command)
    options.add_json(command)


def run(arguments: Namespace) -> int:
    from dataclasses import asdict

    from ..devices import open_device
    from ..model.model import load
    from ..outputs import Kind, check_outputs
    from ..pictures.folders import expand_folders, map_pictures, warn_skipped
    from ..pictures.picture import UnreadablePicture
    from ..progress import progress_bar
    from .raw_video import count_video

    check_outputs({Kind.WAVEFORMS: arguments.vcd}, [arguments.model, *arguments.images])
    model = load(arguments.model)
    model.encoding.channel_order()  # refuses a model that is not for colours
    if arguments.raw:
        return count_video(model, arguments)
    paths = expand_folders(arguments.images)
    rows, failed = [], False
    with (
        open_device(arguments.device, waveforms=arguments.vcd) as device,
        progress_bar(len(paths), "picture", len(paths) > 1) as advance,
        progress_bar(None, "px", len(paths) == 1) as device.progress,
    ):
        device.load(model)
        from_rgb = model.encoding.from_rgb
        counted = map_pictures(lambda picture: device.count(from_rgb(picture.pixels)), paths)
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
