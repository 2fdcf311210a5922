"""Mark the pixels that the model accepts."""

from argparse import ArgumentParser, Namespace

from ..errors import GausswireError
from . import options


def add_arguments(command: ArgumentParser) -> None:
    command.add_argument("model", metavar="MODEL")
    command.add_argument("image", metavar="IMAGE")
    options.add_raw(command)
    options.add_output(
        command, "PICTURE", "the picture to write; with --raw, rgb24 video or - for a pipe"
    )
    command.add_argument("--truth", metavar="MASK", help="print precision and recall against this")
    options.add_labels(command, "the wanted label of --truth")
    command.add_argument(
        "--style",
        choices=("photo", "mask", "members"),
        default="photo",
        help="dim the rejected pixels (default), white on black, or each member's colour",
    )
    options.add_device(command)


def check_arguments(arguments: Namespace) -> None:
    from ..outputs import Kind, check_outputs
    from ..pictures.drawing import picture_format

    output = None if arguments.raw and arguments.output == "-" else arguments.output
    source = "/dev/stdin" if arguments.raw and arguments.image == "-" else arguments.image
    check_outputs(
        {Kind.RAW_VIDEO if arguments.raw else Kind.PICTURE: output, Kind.WAVEFORMS: arguments.vcd},
        [arguments.model, source, arguments.truth],
    )
    if (arguments.classes or arguments.ignore) and not arguments.truth:
        raise GausswireError("--class and --ignore name a mask's labels; add --truth")
    if arguments.raw and arguments.truth:
        raise GausswireError("--truth is for one picture; leave it out with --raw")
    if not arguments.raw:
        picture_format(arguments.output)


def run(arguments: Namespace) -> None:
    from ..devices import open_device
    from ..model.model import load
    from ..pictures.drawing import draw, save_picture
    from ..pictures.labels import LabelChoice
    from ..pictures.masks import read_mask
    from ..pictures.reading import read_picture
    from ..progress import progress_bar
    from .raw_video import segment_video

    check_arguments(arguments)
    model = load(arguments.model)
    model.encoding.channel_order()  # refuses a model that is not for colours
    if arguments.raw:
        return segment_video(model, arguments)
    picture = read_picture(arguments.image)
    choice = LabelChoice.of(arguments.classes, arguments.ignore)
    truth = read_mask(arguments.truth, picture, choice) if arguments.truth else None
    width, height = picture.size
    with (
        open_device(arguments.device, waveforms=arguments.vcd) as device,
        progress_bar(width * height, "px") as device.progress,
    ):
        device.load(model)
        masks = picture.zero_where_transparent(device.label(model.encoding.from_rgb(picture.rgb)))
    drawn = draw(picture.rgb, masks, arguments.style, model.member_colours)
    save_picture(drawn[..., 0] if arguments.style == "mask" else drawn, arguments.output)
    if truth:
        print(", ".join(f"{name} {value:.4f}" for name, value in truth.scores(masks != 0).items()))
