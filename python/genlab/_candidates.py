"""The candidates of a decision, as NumPy arrays."""

from typing import Any, TypeAlias

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured
from numpy.typing import NDArray

from . import _native

Candidates: TypeAlias = np.recarray[Any, Any]

_FORMATS = {"bool": "?", "i64": "<i8", "f64": "<f8"}
_FIELD_BYTES = 8

FEATURES = {kind: {name: meaning for name, _, meaning in features} for kind, features in _native.features()}
"""For each kind of decision, what each field of a candidate means."""


def _dtype(features: list[list[str]]) -> np.dtype[Any]:
    layout: Any = {
        "names": [name for name, _, _ in features],
        "formats": [_FORMATS[kind] for _, kind, _ in features],
        "offsets": [_FIELD_BYTES * index for index in range(len(features))],
        "itemsize": _FIELD_BYTES * len(features),
    }
    return np.dtype((np.record, np.dtype(layout)))


DTYPES = {kind: _dtype(features) for kind, features in _native.features()}


def matrix(candidates: Candidates, *names: str) -> NDArray[np.float64]:
    """A row for each candidate and a column for each of these features, or for all."""
    plain = np.asarray(candidates)
    return structured_to_unstructured(plain[list(names)] if names else plain, np.float64)
