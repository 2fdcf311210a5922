"""Learn the colours of pictures."""

import logging
from argparse import ArgumentParser, Namespace

from . import options
from .output import printable

log = logging.getLogger("gausswire")


def add_arguments(command: ArgumentParser) -> None:
    command.add_argument("references", nargs="+", metavar="REFERENCE", help="picture or folder")
    options.add_selection(command)
    command.add_argument("--members", type=int, default=8, metavar="N", help="most SVMs (8)")
    command.add_argument(
        "--vectors", type=options.positive, metavar="N", help="most support vectors a member (20)"
    )
    command.add_argument("--nu", type=float, help="share of outliers (default: chosen)")
    command.add_argument("--gamma", type=float, help="kernel's γ in 0–255 units (default: chosen)")
    options.add_output(command, "MODEL", "the model file to write")


def run(arguments: Namespace) -> None:
    from ..learn import training
    from ..outputs import Kind, check_outputs
    from ..pictures.labels import LabelChoice
    from ..pictures.selection import References

    settings = training.Settings(
        arguments.members, arguments.nu, arguments.gamma, arguments.vectors
    )
    check_outputs({Kind.MODEL: arguments.output}, [*arguments.references, arguments.mask])
    choice = LabelChoice.of(arguments.classes, arguments.ignore)
    references = References(arguments.references, arguments.region, arguments.mask, choice)
    model = training.train(references, settings)
    if arguments.gamma and abs(model.members[0].gamma / arguments.gamma - 1) > 0.01:
        log.info("gamma is %.3g, the nearest on the hardware's grid", model.members[0].gamma)
    model.save(arguments.output)
    members, terms = len(model.members), model.constants.terms
    print(f"{printable(arguments.output)}: {members} members, {terms} support vectors")
