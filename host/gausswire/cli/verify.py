"""Compare the integer and float models on every colour."""

from argparse import ArgumentParser, Namespace

from ..errors import GausswireError
from . import options
from .output import print_json


def add_arguments(command: ArgumentParser) -> None:
    command.add_argument("model", metavar="MODEL")
    command.add_argument("--table", help="compare on this CSV file's rows instead")
    options.add_table_options(command)
    options.add_json(command)


def run(arguments: Namespace) -> int:
    """Fails only for a trained model: taught and converted ones may differ on a few inputs."""
    from dataclasses import asdict

    from ..exact.cube import COLOURS
    from ..exact.verify import verify, verify_rows
    from ..model.model import load
    from ..progress import progress_bar
    from .predict import table_blocks

    model = load(arguments.model)
    if arguments.table:
        verdict, inputs = verify_rows(model, table_blocks(model, arguments)), "rows"
    elif model.encoding.features.are_octets:
        with progress_bar(COLOURS, "px") as advance:
            verdict, inputs = verify(model, advance), "colours"
    else:
        raise GausswireError("this model has too many inputs to try all; give some with --table")
    if arguments.json:
        print_json(asdict(verdict))
    else:
        print(
            f"{verdict.differing:,} of {verdict.checked:,} {inputs} differ between the integer "
            f"and float models; the model accepts {verdict.accepted / verdict.checked:.1%} of them"
        )
        for example in verdict.examples:
            print(" ", *example)
    return int(verdict.differing > 0 and model.origin.should_be_exact)
