"""The inputs of one run, and reading them from a workload file in which nothing is left to genlab's search."""

import re
import struct
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import layout
from host import Failure
from reflect import Entry, Module

Binding = tuple[int, int, int]  # set, binding, element of an array
Table = dict[str, Any]

ITEMS = {"vertex": "vertices", "geometry": "primitives", "fragment": "triangles"}
COMPLETE = "`genlab workload` writes a file that gives everything"
# The most bytes that a uniform buffer or the push constants are given for their fields.
FIELD_BYTES = 1 << 16


@dataclass
class Image:
    data: bytes
    format: str
    extent: list[int]
    layers: int = 1
    levels: int = 1


@dataclass
class Sampler:
    filter: str = "linear"
    mip_filter: str = "linear"
    wrap: str = "repeat"
    comparison: str = "less_or_equal"


@dataclass
class Workload:
    groups: list[int] = field(default_factory=lambda: [1, 1, 1])
    items: list[Table] = field(default_factory=list)  # vertices, primitives or triangles, as the file has them
    push: bytes | None = None
    buffers: dict[Binding, bytes] = field(default_factory=dict)
    images: dict[Binding, Image] = field(default_factory=dict)
    samplers: dict[Binding, Sampler] = field(default_factory=dict)


def name_of(binding: Binding) -> str:
    return f"{binding[0]}.{binding[1]}" + (f"[{binding[2]}]" if binding[2] else "")


def beside(shader: Path, entry: str) -> Path | None:
    names = [shader.name, shader.name.removesuffix(".spv")]
    stems = [stem for name in names for stem in (name + "." + re.sub(r"\W", "_", entry), name)]
    return next(filter(Path.exists, (shader.with_name(f"{stem}.workload.toml") for stem in stems)), None)


def read(path: Path, module: Module, entry: Entry) -> Workload:
    try:
        return Reader(path.parent, module, entry).workload(tomllib.loads(path.read_text("utf-8-sig")))
    except KeyError as missing:
        raise Failure(f"{path}: {missing} is missing or unknown; {COMPLETE}") from None
    except (Failure, AttributeError, TypeError, ValueError, OverflowError, struct.error) as error:
        raise Failure(f"{path}: {error}") from None


def pack(code: str, value: float | str) -> bytes:
    """A number of a workload file, where a string gives the bits."""
    if isinstance(value, str):
        return int(value, 16).to_bytes(struct.calcsize(code), "little")
    return struct.pack(f"<{code}", value)


def patches(value: Any, where: layout.Layout, address: int) -> Iterator[tuple[int, bytes]]:
    """The address and the bytes of each number in a value."""
    if isinstance(where, layout.Array):
        for index, item in enumerate(value):
            yield from patches(item, where.element, address + index * where.stride)
    elif not isinstance(where, layout.Struct):
        yield address, pack(where, value)
    elif [name for name, *_ in where.members] == [""]:  # a compiler's wrapper, which files pass over
        yield from patches(value, where.members[0][2], address + where.members[0][1])
    else:
        members = {key: it for at, it in enumerate(where.members) for key in (it[0] or f"member{at}", str(at))}
        for key, item in value.items():
            yield from patches(item, members[key][2], address + members[key][1])


class Reader:
    def __init__(self, folder: Path, module: Module, entry: Entry) -> None:
        self.folder, self.module, self.entry = folder, module, entry

    def workload(self, file: Table) -> Workload:
        if file["format_version"] != 1:
            raise Failure("only format_version 1 is known")
        if "uniforms" in file:
            raise Failure(f"`uniforms` leaves the rest to genlab's search; {COMPLETE}")
        workload = Workload()
        if self.entry.stage == "compute":
            workload.groups = [*file["groups"], 1, 1][:3]
        else:
            workload.items = file[ITEMS[self.entry.stage]]
        if "push" in file and self.entry.push:
            workload.push = self.block(file["push"], self.entry.push)
        for binding, variable, table in self.resources(file.get("buffers", {})):
            workload.buffers[binding] = self.block(table, self.module.element(self.module.variables[variable][1]))
        for binding, _, table in self.resources(file.get("images", {})):
            data, extent = (self.folder / table["file"]).read_bytes(), [*table["extent"], 1, 1][:3]
            workload.images[binding] = Image(data, table["format"], extent, table["layers"], table.get("levels", 1))
        for binding, _, table in self.resources(file.get("samplers", {})):
            workload.samplers[binding] = Sampler(**table)
        return workload

    def resources(self, tables: Table) -> Iterable[tuple[Binding, int, Table]]:
        """The binding and the variable that each table is for."""
        variables: dict[str, int] = {}
        for variable, (set_, binding) in self.entry.resources.items():
            block = self.module.element(self.module.variables[variable][1])
            name = self.module.names.get(variable) or self.module.names.get(block) or f"set{set_}_binding{binding}"
            variables |= {name: variable, f"{set_}.{binding}": variable}
        for key, table in tables.items():
            name, _, element = key.removesuffix("]").partition("[")
            yield (*self.entry.resources[variables[name]], int(element or 0)), variables[name], table

    def block(self, table: Table, type_id: int) -> bytes:
        where = layout.of_type(self.module, type_id)
        if "file" in table:
            data = bytearray((self.folder / table["file"]).read_bytes())
        elif "zeros" in table:
            data = bytearray(table["zeros"])
        elif "size" in table:
            raise Failure(f"`size` leaves the contents to genlab's search; {COMPLETE}")
        else:
            data = bytearray(max(address for address, _ in layout.numbers(where, FIELD_BYTES)) // 16 * 16 + 16)
        for address, number in patches(table["fields"], where, 0) if "fields" in table else ():
            data[address : address + len(number)] = number
        return bytes(data)
