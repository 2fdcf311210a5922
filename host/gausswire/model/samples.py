"""Checking the samples that a user gives: arrays, pictures, lists and data frames."""

from typing import Any

import numpy as np

from gausswire_hdl.spec.errors import GausswireError
from gausswire_hdl.spec.number import NumberFormat

from ..arrays import Floats, Samples
from ..tables.columns import Features, Selection, choose_columns


def in_column_order(X: Any, features: Features) -> Any:
    """A data frame's columns as the model takes them. Anything else is taken as it is."""
    header = list(getattr(X, "columns", ()))
    if not header or not all(isinstance(name, str) for name in header):
        return X
    try:
        if features.names or features.are_octets:
            return X[[header[place] for place in choose_columns(features, header, len(header))]]
    except GausswireError as error:
        cause = str(error).partition(";")[0]
        raise GausswireError(
            f"cannot use the data frame: {cause}; rename its columns, or give an array"
        ) from error
    return X


def check_not_unit_range(samples: Any) -> None:
    """A float picture from 0 to 1 would otherwise pass for a black one."""
    array = np.asarray(samples)
    if array.dtype.kind != "f" or not array.size or not 0 < array.max() <= 1:
        return
    if array.min() >= 0 and (array.ndim > 2 or (array != np.rint(array)).any()):
        raise GausswireError(
            "the colours run from 0 to 1, and the model takes whole numbers from 0 to 255; "
            "multiply them by 255 and round"
        )


def check_features(X: Any, count: int, selection: Selection | None = None) -> Floats:
    """As rows of `count` floats, which are taken from wider rows if there is a `selection`."""
    width = selection.width if selection else count
    try:
        rows = np.asarray(X.toarray() if hasattr(X, "toarray") else X)
        if selection and rows.shape[-1:] == (width,):
            rows = rows[..., selection.places]
        rows = rows.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise GausswireError(f"the samples are not a table of numbers ({error})") from error
    if rows.ndim < 2 or rows.shape[-1] != count:
        raise GausswireError(
            f"the model takes rows of {width} features, and the samples have shape {rows.shape}"
        )
    rows = rows.reshape(-1, count)
    if np.isnan(rows).any():
        row, feature = np.argwhere(np.isnan(rows))[0]
        raise GausswireError(f"feature {feature} of row {row} is NaN; fill it in or drop the row")
    return rows


def check_samples(samples: Any, number: NumberFormat) -> Samples:
    """As a contiguous N × features array of the narrowest type. Nothing is wrapped or rounded."""
    array = np.asarray(samples)
    if array.ndim < 2 or array.shape[-1] != number.features:
        raise GausswireError(
            f"samples need {number.features} features in their last axis, not shape {array.shape}"
        )
    top = (1 << number.feature_bits) - 1
    narrow = np.min_scalar_type(top)
    if array.size and not (array.dtype == np.uint8 and top >= 255):
        in_range = array.dtype.kind in "iuf" and array.min() >= 0 and array.max() <= top
        if not in_range or (array.dtype.kind == "f" and (array != np.rint(array)).any()):
            raise GausswireError(f"samples must be whole numbers from 0 to {top}; rescale them")
    return np.ascontiguousarray(array, narrow).reshape(-1, number.features)
