"""Reading an SVM that another program saved: skops, libsvm and, if allowed, pickle or joblib."""

import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from gausswire_hdl.spec.classes import Classes
from gausswire_hdl.spec.errors import GausswireError

from ..exact.member import Member
from .preprocessing import Affine
from .svm_parts import Parts, check_sizes, pairwise

MAX_BYTES = 256 << 20
PICKLE_STARTS = (
    rb"\x80[\x02-\x05]|ccopy_reg|ZF|\x78|\x1f\x8b|BZh|\xfd7zXZ|\x5d\x00|\x04\x22\x4d\x18"
)
"""Pickle's own, and those of the compressors that joblib may put around it."""
HARMLESS_TYPES = (
    r"sklearn\.feature_selection\._\w+\.(chi2|[fr]_\w+|mutual_info_\w+)"
    r"|sklearn\.compose\._column_transformer\.(_RemainderColsList|make_column_selector)"
    r"|sklearn\.model_selection\._split\.\w+|sklearn\.metrics\._scorer\._\w*Scorer"
    r"|sklearn\.metrics\._(classification|ranking)\.\w+_score|numpy\.(dtype|number)"
)
"""Parts of ordinary pipelines that skops does not trust by itself. Converting calls none."""


def read_skops(path: Path, allows_code: bool) -> Any:
    import skops.io

    untrusted = skops.io.get_untrusted_types(file=path)
    unknown = [name for name in untrusted if not re.fullmatch(HARMLESS_TYPES, name)]
    if unknown and not allows_code:
        raise GausswireError(
            f"it holds {unknown[0]}, which could run code; if you trust the file, add --allow-code"
        )
    return skops.io.load(path, trusted=untrusted)


def read_ranges(path: Path, readings: int) -> Affine:
    """svm-scale's file: "x", the bounds to scale to, and each feature's number, least and most."""
    words = path.read_text("utf-8-sig").split()
    lower, upper, *rest = map(float, words[words.index("x") + 1 :])
    numbers, least, most = np.reshape(rest, (-1, 3)).T
    size, places = max(readings, int(numbers.max())), numbers.astype(int) - 1
    check_sizes(size, ())
    gain, shift = np.zeros((2, size))  # a feature that is not listed is left out
    gain[places] = (upper - lower) / (most - least)
    shift[places] = lower - least * gain[places]
    return Affine.of(np.diag(gain), shift)


def read_libsvm(text: str, ranges: Path | None) -> Parts:
    head, body = re.split(r"(?m)^SV\s*$", text, maxsplit=1)
    fields = {name: values for name, *values in map(str.split, head.strip().splitlines())}
    (kind,), (kernel,) = fields["svm_type"], fields["kernel_type"]
    if kind not in ("c_svc", "nu_svc", "one_class"):
        raise GausswireError(f"it is an {kind}; train a classifier, with -s 0, 1 or 2")
    if kernel != "rbf":
        raise GausswireError(f"its kernel is {kernel}; train it with -t 2")
    rows = [line.split() for line in body.strip().splitlines()]
    sides = int(fields["nr_class"][0]) - 1
    if len(rows) != int(fields["total_sv"][0]):
        raise GausswireError("it has fewer support vectors than it says; copy it again")
    cells = [[cell.split(":") for cell in row[sides:]] for row in rows]
    readings = max(int(number) for row in cells for number, _ in row)
    check_sizes(readings, ())
    front = read_ranges(ranges, readings) if ranges else Affine.of(np.eye(readings))
    vectors = np.zeros((len(rows), len(front.offset)))
    for vector, row in zip(vectors, cells, strict=True):
        for number, value in row:
            vector[range(len(vector)).index(int(number) - 1)] = value
    coefficients = np.array([row[:sides] for row in rows], np.float64).T
    gamma, rhos = float(fields["gamma"][0]), np.array(fields["rho"], np.float64)
    if kind == "one_class":
        members = (Member(vectors, coefficients[0], gamma, rhos[0]),)
        classes = Classes.either(-1, 1)
    else:
        labels, sizes = ([int(value) for value in fields[name]] for name in ("label", "nr_sv"))
        members, classes = pairwise(labels, sizes, vectors, coefficients, gamma, rhos)
    check_sizes(readings, members)
    return Parts(members, classes, front)


def read_any(path: Path, allows_code: bool, ranges: Path | None) -> Any:
    if path.stat().st_size > MAX_BYTES:
        raise GausswireError(
            f"it is over the limit of {MAX_BYTES >> 20} MiB; save only the estimator"
        )
    content = path.read_bytes()
    if re.match(rb"(\xef\xbb\xbf)?\s*svm_type", content):
        return read_libsvm(path.read_text("utf-8-sig"), ranges)
    is_skops = zipfile.is_zipfile(path)
    if not is_skops and not re.match(PICKLE_STARTS, content):
        raise GausswireError(
            "it is no skops, libsvm, pickle or joblib file; name the saved estimator"
        )
    if ranges:
        raise GausswireError("it is not a libsvm model, so it takes no --range; leave that out")
    if is_skops:
        return read_skops(path, allows_code)
    if not allows_code:
        raise GausswireError(
            "it is a pickle or joblib file, and reading one runs any code in it; if you trust it, "
            "add --allow-code, or else save the estimator with skops.io.dump"
        )
    import joblib

    return joblib.load(path)


def read_estimator(path: str, allows_code: bool = False, ranges: str | None = None) -> Any:
    """Something that `convert` takes. `ranges` is the file that libsvm's `svm-scale -s` wrote."""
    try:
        return read_any(Path(path), allows_code, Path(ranges) if ranges else None)
    except GausswireError as error:
        raise GausswireError(f"cannot read {path}: {error}") from error
    except OSError:
        raise
    except Exception as error:  # a damaged pickle or archive can raise anything
        files = f"{path} with {ranges}" if ranges else path
        raise GausswireError(
            f"cannot read {files} ({type(error).__name__}: {error}); save it again, "
            "with the libraries that are installed here"
        ) from error
