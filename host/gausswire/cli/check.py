"""`verify`."""

from argparse import Namespace
from dataclasses import asdict

from gausswire_hdl.spec.errors import GausswireError

from .. import verify as verifier
from ..model_file import load
from ..progress import progress_bar
from .output import print_json


def verify(arguments: Namespace) -> int:
    """Fails only for a trained model: taught and converted ones may differ on a few inputs."""
    model = load(arguments.model)
    if arguments.table:
        from .predict import table_blocks

        verdict, inputs = verifier.verify_rows(model, table_blocks(model, arguments)), "rows"
    elif model.is_for_octets:
        with progress_bar(verifier.COLOURS, "px") as advance:
            verdict, inputs = verifier.verify(model, advance), "colours"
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
    return int(verdict.differing > 0 and not (model.learner or model.transform))
