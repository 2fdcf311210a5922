"""Model files: versioned JSON, described in docs/models.md."""

import json
import math
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from gausswire_boards.files import write_atomically
from gausswire_hdl.spec.errors import GausswireError
from gausswire_hdl.spec.number import NumberFormat

from .model import (
    MAX_MEMBERS,
    MAX_SUPPORT_VECTORS,
    Floats,
    Member,
    Model,
    Report,
    gamma_of,
    nearest_shift,
)
from .outputs import Kind, check_replaceable
from .transform import Transform

FORMAT = "gausswire-model"
VERSION = 1
MAX_BYTES = 32 << 20
MAX_MAGNITUDE = 1e100
TRANSFORM_ARRAYS = ("scale", "offset", "low", "high", "centre")


def save(model: Model, path: str | os.PathLike[str]) -> None:
    check_replaceable(path, Kind.MODEL)
    members = [
        {
            "support_vectors": member.support_vectors.tolist(),
            "alpha": member.alpha.tolist(),
            "gamma": member.gamma,
            "rho": member.rho,
            "threshold": fixed.threshold,
            "threshold_rho": member.rho,
        }
        for member, fixed in zip(model.members, model.constants.members, strict=True)
    ]
    document = {
        "format": FORMAT,
        "version": VERSION,
        "features": model.number.features,
        "number_format": asdict(model.number),
        "transform": model.transform and asdict(model.transform),
        "labels": model.labels,
        "report": model.report and asdict(model.report),
        "signature": None if model.signature is None else model.signature.tolist(),
        "learner": model.learner,
    }
    # A line for each field and each member keeps the file readable and its diffs small.
    lines = [
        f' "{key}": {json.dumps(value, default=np.ndarray.tolist)}'
        for key, value in document.items()
    ]
    lines.append(' "members": [\n  ' + ",\n  ".join(map(json.dumps, members)) + "\n ]")
    write_atomically(path, "{\n" + ",\n".join(lines) + "\n}\n")


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model file. Raises `GausswireError` if it is missing, damaged or too new."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise GausswireError(
            f"cannot read the model {path}: {error.strerror}; check the path"
        ) from error
    advice = "make a model with `gausswire train`"
    if len(content) > MAX_BYTES:
        raise GausswireError(f"{path} is over a model's limit of {MAX_BYTES >> 20} MiB; {advice}")
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        where = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise GausswireError(f"{path} is not a model: it is not JSON{where}; {advice}") from error
    if not isinstance(document, dict) or "members" not in document:
        raise GausswireError(f'{path} is not a model: it has no "members"; {advice}')
    if (version := document.get("version", VERSION)) != VERSION:
        raise GausswireError(
            f"{path} has format version {version!r:.20} and this gausswire reads {VERSION}; "
            "upgrade gausswire"
        )
    try:
        return read_model(document)
    except GausswireError as error:
        raise GausswireError(f"{path}: {error}; correct the file or make it again") from error


def numbers(fields: Any, key: str, *shape: int | None) -> Floats:
    """A finite array of this shape, where None stands for any length."""
    try:
        array = np.asarray(fields[key])
    except (KeyError, TypeError, IndexError, ValueError):
        array = np.asarray(None)
    fits = array.ndim == len(shape) and all(
        wanted in (None, actual) for wanted, actual in zip(shape, array.shape, strict=True)
    )
    if array.dtype.kind not in "iuf" or not fits or not (np.abs(array) <= MAX_MAGNITUDE).all():
        size = " × ".join("n" if length is None else str(length) for length in shape)
        raise GausswireError(f'"{key}" must be {f"{size} numbers" if shape else "a number"}')
    return array.astype(np.float64)


def read_fields(kind: Any, document: dict[str, Any], key: str) -> Any:
    try:
        return kind(**document[key])
    except TypeError as error:
        raise GausswireError(f'"{key}" has missing or unknown fields') from error


def read_transform(fields: Any, features: int) -> Transform:
    arrays = [numbers(fields, key, features) for key in TRANSFORM_ARRAYS]
    step, names = float(numbers(fields, "step")), fields.get("names")
    if step < 1 / MAX_MAGNITUDE:
        raise GausswireError('"step" must be positive')
    if names is not None and not is_list_of(names, features, str):
        raise GausswireError(f'"names" must be {features} strings')
    from_colours = features == 3 and fields.get("from_colours") is True
    return Transform(*arrays, step, names and tuple(names), from_colours)  # pyright: ignore


def is_list_of(value: Any, length: int, kinds: Any) -> bool:
    return (
        isinstance(value, list)
        and len(value) == length
        and all(isinstance(item, kinds) for item in value)
    )


def read_model(document: dict[str, Any]) -> Model:
    present = {key: value for key, value in document.items() if value is not None}
    number = read_fields(NumberFormat, {"number_format": {}} | present, "number_format")
    if present.get("features", number.features) != number.features:
        raise GausswireError(f'"features" must be {number.features}, as in the number format')
    if "labels" in present and not is_list_of(present["labels"], 2, str | int | float):
        raise GausswireError('"labels" must be two strings or numbers')
    if ("transform" in present) == number.is_rgb:
        raise GausswireError(
            'every format but 8-bit RGB needs a "transform", and that one has none'
        )
    model = Model(
        (),
        number,
        learner=present.get("learner"),
        transform=None if number.is_rgb else read_transform(present["transform"], number.features),
        labels=tuple(present.get("labels", ())) or None,
        report=read_fields(Report, present, "report") if "report" in present else None,
    )
    entries = document["members"]
    if not isinstance(entries, list) or not 1 <= len(entries) <= MAX_MEMBERS:
        raise GausswireError(f'"members" must be a list of 1 to {MAX_MEMBERS} members')
    members = []
    for position, entry in enumerate(entries, 1):
        try:
            members.append(read_member(entry, model))
        except GausswireError as error:
            raise GausswireError(f"member {position}: {error}") from error
    signature = numbers(document, "signature", len(members)) if "signature" in present else None
    if signature is not None and (signature < 0).any():
        raise GausswireError('"signature" must not be negative')
    return replace(model, members=tuple(members), signature=signature)


def read_member(entry: Any, model: Model) -> Member:
    number = model.number
    vectors = numbers(entry, "support_vectors", None, number.features)
    if len(vectors) > MAX_SUPPORT_VECTORS:
        raise GausswireError(f"it has more than {MAX_SUPPORT_VECTORS} support vectors")
    alpha = numbers(entry, "alpha", len(vectors))
    member = Member(vectors, alpha, float(numbers(entry, "gamma")), float(numbers(entry, "rho")))
    if member.unit < 1 / MAX_MAGNITUDE:
        raise GausswireError('"alpha" is all zero')
    if not model.transform and (vectors != np.clip(np.rint(vectors), 0, 255)).any():
        raise GausswireError('"support_vectors" must be whole numbers from 0 to 255')
    on_grid = model.on_grid(member)
    shift = nearest_shift(max(on_grid.gamma, 1 / MAX_MAGNITUDE))
    if not number.min_shift <= shift <= number.max_shift or not math.isclose(
        on_grid.gamma, gamma_of(shift)
    ):
        raise GausswireError(
            f'"gamma" must come to ln 2 / 2^K with K from {number.min_shift} to {number.max_shift}'
        )
    threshold = entry.get("threshold")
    if threshold is None:
        return member
    fixed = on_grid.fixed(number)
    is_near = type(threshold) is int and abs(threshold - fixed.threshold) <= model.threshold_slack(
        fixed
    )
    if not is_near or entry.get("threshold_rho", member.rho) != member.rho:
        raise GausswireError('"threshold" does not match "rho" (remove it to have it derived)')
    reach = len(fixed) * (number.one + 1)
    return member.with_threshold(min(max(threshold, -reach - 1), reach))
