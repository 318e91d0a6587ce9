"""Rows of results."""

from collections.abc import Sequence
from typing import Any

from . import _native

_NUMBERED_LABELS = {"simd_requested", "grf_budget", "seed", "workload_seed", "scheduler_seed", "simd"}
_COLUMNS = _native.columns()


class Row(dict[str, Any]):
    """The columns of results.csv, with None where one is empty. `times` has those of timings.csv, which do not repeat."""

    times: dict[str, float | None]


def row_of(fields: Sequence[str]) -> Row:
    row = Row()
    row.times = {}
    for (name, is_metric, is_time), text in zip(_COLUMNS, fields, strict=True):
        value: Any = text or None
        if text.isdigit() and (is_metric or name in _NUMBERED_LABELS):
            value = int(text)
        elif text and is_metric:
            value = float(text)
        (row.times if is_time else row)[name] = value
    return row
