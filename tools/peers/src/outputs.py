"""What a run left in its folder, as scalars that can be held against another run's."""

import csv
import math
import struct
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import draws
import layout
import resources
from host import Failure
from reflect import Entry, Module
from workload import name_of

Number = int | float
Row = dict[str, Number]
# By a description of each vertex, pixel or buffer.
Outputs = dict[str, Row]
# A row, and one of its columns. None stands for whether the row is there.
Place = tuple[str, str | None]

KEY_COLUMNS = {"index": 2, "primitive": 4, "output_primitive": 2, "triangle": 3}  # by the first of them


def read(folder: Path, module: Module, entry: Entry) -> Outputs:
    with (folder / "outputs.csv").open(encoding="utf-8", newline="") as file:
        heading, *lines = csv.reader(file)
    keys = KEY_COLUMNS[heading[0]]
    names = heading[keys:]
    if len(set(names)) < len(names):
        raise Failure("two outputs share a name")
    rows = [(line[:keys], dict(zip(names, map(number, line[keys:]), strict=True))) for line in lines]
    if heading[0] == "primitive":
        rows = list(assembled(rows, draws.corners_of_output(module.modes(entry))))
    if entry.stage == "fragment":
        # The depth comes back from lavapipe's depth buffer.
        clamped = ({"FragDepth": min(max(0.0, row["FragDepth"]), 1.0)} if "FragDepth" in row else {} for _, row in rows)
        outputs = {"triangle {} ({}, {})".format(*key): row | depth for (key, row), depth in zip(rows, clamped)}
    else:
        outputs = {f"vertex {at}": row for at, (_, row) in enumerate(rows)}
    return outputs | dict(stored(folder, module, entry))


def number(text: str) -> Number:
    return int(text) if text.lstrip("-").isdigit() else struct.unpack("f", struct.pack("f", float(text)))[0]


def assembled(rows: list[tuple[list[str], Row]], corners: int) -> Iterator[tuple[list[str], Row]]:
    """The vertices that genlab lists in strips, as those of separate primitives, in Vulkan's order."""
    strips: defaultdict[tuple[int, str], list[tuple[list[str], Row]]] = defaultdict(list)
    invocation = 0
    for row in rows:
        *_, strip, vertex = row[0]
        invocation += vertex == "0"
        strips[invocation, strip].append(row)
    for vertices in strips.values():
        for first in range(len(vertices) - corners + 1):
            order = (0, 2, 1) if corners == 3 and first % 2 else range(corners)
            yield from (vertices[first + at] for at in order)


def stored(folder: Path, module: Module, entry: Entry) -> Iterator[tuple[str, Row]]:
    """Storage buffers by their declared types, and storage images by their bytes."""
    variables = {slot: variable for variable, slot in entry.resources.items()}
    for binding, kind in resources.descriptors(entry):
        path = folder / f"{name_of(binding)}.bin"
        if path.exists():
            data = path.read_bytes()
            numbers = ((at, "B") for at in range(len(data)))
            if kind == "storage_buffer":
                block = module.element(module.variables[variables[binding[:2]]][1])
                numbers = (it for it in layout.numbers(layout.of_type(module, block), len(data)))
            padded = data + bytes(8)
            yield path.name, {f"byte {at}": struct.unpack_from(f"<{code}", padded, at)[0] for at, code in numbers}


def distance(a: Number, b: Number) -> float:
    """Integers are equal or infinitely far apart, and so are infinities and NaNs."""
    if a == b or math.isnan(a) and math.isnan(b):
        return 0
    if isinstance(a, int) and isinstance(b, int) or not math.isfinite(a - b):
        return math.inf
    return abs(a - b) / max(1, abs(a), abs(b))


def distances(first: Outputs, second: Outputs) -> Iterator[tuple[Place, float]]:
    """An output that one side never stores counts as zero there."""
    for key in first | second:
        columns = first.get(key, {}) | second.get(key, {})
        if key not in first or key not in second:
            yield (key, None), math.inf
            continue
        if not columns:
            yield (key, None), 0
        for column in columns:
            yield (key, column), distance(first[key].get(column, 0), second[key].get(column, 0))


def describe(outputs: Outputs, place: Place) -> str:
    key, column = place
    if column is None:
        return "there" if key in outputs else "missing"
    value = outputs[key].get(column, 0)
    return f"{value:.7g}" if isinstance(value, float) else str(value)
