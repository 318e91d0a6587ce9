"""The decisions behind any strategy's code, as data to imitate."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Unpack

import numpy as np

from ._candidates import DTYPES, Candidates
from ._flags import CellFlags, Line, Path
from ._rows import Row
from ._shaders import Shader

_LABELS = [("row", "<i8"), ("decision", "<i8"), ("agrees", "?"), ("chosen", "?")]


@dataclass(frozen=True)
class Decisions:
    """`candidates` has the features of each candidate of each decision, and four more fields:

    - `row`: the index in `rows` of its shader's outcome
    - `decision`: the same for the candidates of one decision, which lie together in the order that a policy gets them
    - `agrees`: whether choosing it agrees with the strategy, as several may
    - `chosen`: the first that agrees, or else the first; the later decisions follow from it
    """

    candidates: Candidates
    rows: list[Row]

    def save(self, path: Path) -> None:
        """Writes a file for `numpy.load`, with `candidates`, and `rows` as JSON."""
        np.savez_compressed(path, candidates=self.candidates, rows=json.dumps(self.rows))


def decisions(
    shaders: Shader | Iterable[Shader], kind: Literal["eviction", "scheduling"] = "eviction", **flags: Unpack[CellFlags]
) -> Decisions:
    """What a policy in `ssa` or `adaptive` would have to choose, to follow the strategies that `flags` name.

    A shader whose cell is not `ok` has a row and no decisions.
    """
    if kind not in ("eviction", "scheduling"):
        raise ValueError(f"the decisions that can be exported are eviction and scheduling, and not {kind!r}")
    features = DTYPES[kind]
    names = list(features.names or ())
    dtype = np.dtype([*_LABELS, *((name, features[name]) for name in names)])
    line, rows, parts, count = Line(flags, CellFlags), list[Row](), [np.zeros(0, dtype)], 0
    for shader in [shaders] if isinstance(shaders, Shader) else shaders:
        rows.append(shader.run(**flags))
        if rows[-1]["status"] != "ok":
            continue
        records, agrees, made = shader._native.examples(line.words, line.declared(), kind)
        sizes, chosen = np.array(made, np.int64).reshape(-1, 2).T
        part = np.zeros(len(agrees), dtype)
        part[names] = np.frombuffer(records, features)
        part["row"], part["agrees"] = len(rows) - 1, np.frombuffer(agrees, np.bool_)
        part["decision"] = np.repeat(count + np.arange(len(made)), sizes)
        part["chosen"][np.cumsum(sizes) - sizes + chosen] = True
        parts.append(part)
        count += len(made)
    return Decisions(np.concatenate(parts).view(np.recarray), rows)
