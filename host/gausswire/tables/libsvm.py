"""Reading samples in libsvm's sparse format: a label, then NUMBER:VALUE for each feature."""

import io
from collections.abc import Iterator
from typing import Any, TextIO

from gausswire_hdl.spec.errors import GausswireError

from ..arrays import Floats
from ..parallel import spans
from .columns import Features

LIBSVM_ROW = r"[-+]?[\d.]+(\s+[1-9]\d*:[-+\d.eE]+)+\s*$"
CELLS_AT_ONCE = 1 << 20


def libsvm_blocks(file: TextIO, features: Features) -> Iterator[Floats]:
    from sklearn.datasets import load_svmlight_file

    try:
        content = io.BytesIO(file.read().encode())
        settings: Any = {"n_features": features.width, "zero_based": False}
        rows: Any = load_svmlight_file(content, **settings)[0]
    except ValueError as error:
        raise GausswireError(
            f"it is not in libsvm's format with {features.width} features ({error}); correct it"
        ) from error
    places = features.selection.places if features.selection else range(features.width)
    for span in spans(rows.shape[0], CELLS_AT_ONCE // features.width):
        yield rows[span].toarray()[:, places]
