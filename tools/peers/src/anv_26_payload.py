"""What the registers hold when a thread of Mesa 26.1 starts.

A payload is a list of parts, each with a `kind` and the byte of the register file that it is `at`. r0 is the hardware's
header. Then come the stage's own registers, the pushed ranges, and the inputs.

    zeros                           `length` bytes
    push_constants, buffer, descriptor_buffer, workgroup_count
                                    `length` bytes of that, from `offset` on
    dword                           Its `value`
    thread_index                    A dword: the thread's number in its workgroup
    local_ids                       A word per lane, along an `axis`. If `tiled`, lanes go down columns of four
    urb_handles, vertex_index, instance_index, attribute
                                    A dword per lane. An attribute is a `component` of the dump's `inputs[input]`
    pixel_header, barycentrics, depth, w
                                    For a `half` of 16 lanes
    planes                          For the four components of `inputs[input]`, four dwords each
    plane                           From Xe2 on: three dwords, for one `component`
    unknown                         Something that the dump can only name, as `what`
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from anv_cache import Json

# Mesa counts pushed ranges in units of this many bytes, and the pixels' header is one.
UNIT = 32
# In gl_vert_attrib and gl_varying_slot.
FIRST_ATTRIBUTE, LAYER, FIRST_VARYING = 15, 22, 32
BUILT_IN_VARYINGS = {
    17: ("ClipDistance", 0),
    18: ("ClipDistance", 1),
    21: ("PrimitiveId", 0),
    25: ("PointCoord", 0),
}
PERSPECTIVE_MODES = 3  # at the pixel, the centroid and the sample; the linear ones follow
PLANE_BYTES, PLANES_IN_A_GRF = 12, 5  # from Xe2 on

# A stage's structure from anv_26_structs.py or hasvk_26.py, which have the same names for what they share.
StageData = Any


class Field(NamedTuple):
    """A member of the driver's structure of constants, which is zero elsewhere."""

    offset: int
    length: int
    part: Json


class Range(NamedTuple):
    """Bytes that are pushed. `source` is described as in a binding table."""

    source: Json
    offset: int
    length: int


def window(constants: list[Field], offset: int, length: int, at: int) -> Iterator[Json]:
    """The parts of a copy at `at` of some of the driver's constants."""
    yield {"at": at, "kind": "zeros", "length": length}
    for field in constants:
        start, end = max(offset, field.offset), min(offset + length, field.offset + field.length)
        if start < end:
            is_copy = field.part["kind"] in ("push_constants", "workgroup_count")
            span = {"offset": start - field.offset, "length": end - start} if is_copy else {}
            yield {"at": at + start - offset} | field.part | span


class Payload:
    def __init__(self, grf: int) -> None:
        self.parts: list[Json] = []
        self.inputs: list[Json] = []
        self.grf = self.end = grf

    def add(self, kind: str, size: int, **details: object) -> None:
        self.parts.append({"at": self.end, "kind": kind, **details})
        self.end += size

    def add_window(self, constants: list[Field], offset: int, length: int) -> None:
        self.parts += window(constants, offset, length, self.end)
        self.end += length

    def align(self) -> None:
        self.end += -self.end % self.grf

    def new_input(self, location: int, built_in: str | None = None) -> int:
        """The `location` of a built-in counts its slots of four components."""
        self.inputs.append({"location": location} | ({"built_in": built_in} if built_in else {}))
        return len(self.inputs) - 1

    def expect_end(self, register: int) -> None:
        """Mesa says where it has the pushed ranges, which tests this reading of all that comes before."""
        if self.end != register * self.grf:
            raise ValueError


def add_pushed(payload: Payload, ranges: list[Range], constants: list[Field]) -> None:
    for source, offset, length in ranges:
        kind = source["kind"]
        if kind == "uniform_buffer":
            binding = {key: source[key] for key in ("set", "binding", "element")}
            payload.add("buffer", length, **binding, offset=offset, length=length)
        elif kind == "descriptor_buffer":
            payload.add("descriptor_buffer", length, set=source["set"], offset=offset, length=length)
        elif kind == "push_constants":
            payload.add_window(constants, offset, length)
        elif kind == "unused":
            payload.add("zeros", length, length=length)
        else:
            payload.add("unknown", length, what=f"a pushed {kind}".replace("_", " "))
    payload.align()


def add_attributes(payload: Payload, data: StageData) -> None:
    """The vertex fetcher delivers an element for each location that is read, and then up to two of its own."""
    if data.double_inputs_read:
        payload.add("unknown", 0, what="64-bit attributes")
        return
    elements: list[list[Json]] = []
    for location in range(32):
        if data.inputs_read >> (FIRST_ATTRIBUTE + location) & 1:
            index = payload.new_input(location)
            elements.append([{"kind": "attribute", "input": index, "component": at} for at in range(4)])
    # A draw's first vertex, first instance and number are zero.
    zeros: Json = {"kind": "zeros", "length": payload.grf}
    if data.uses_firstvertex or data.uses_baseinstance or data.uses_vertexid or data.uses_instanceid:
        elements.append([zeros, zeros, {"kind": "vertex_index"}, {"kind": "instance_index"}])
    if data.uses_drawid or data.uses_is_indexed_draw:
        elements.append([zeros] * 4)
    packing = sum(dword << 32 * at for at, dword in enumerate(data.vf_component_packing))
    for number, components in enumerate(elements):
        # Only the first 32 elements can leave out components.
        mask = packing >> 4 * number if packing and number < 32 else 0xF
        for at, component in enumerate(components):
            if mask >> at & 1:
                payload.parts.append({"at": payload.end} | component)
                payload.end += payload.grf


def add_pixels(payload: Payload, data: StageData, simd: int) -> None:
    """With one sample, the centroid and the sample are the pixel's centre."""
    halves, per_lane = range(max(1, simd // 16)), 4 * min(simd, 16)
    for half in halves:
        if payload.grf > UNIT:  # each half has a register, of which the upper part is this
            payload.end = half * payload.grf + UNIT
        payload.add("pixel_header", UNIT, half=half)
    for half in halves:
        for mode in range(2 * PERSPECTIVE_MODES):
            if data.barycentric_interp_modes >> mode & 1:
                payload.add("barycentrics", 2 * per_lane, perspective=mode < PERSPECTIVE_MODES, half=half)
        if data.uses_src_depth:
            payload.add("depth", per_lane, half=half)
        if data.uses_src_w:
            payload.add("w", per_lane, half=half)
        if data.uses_pos_offset and (payload.grf == UNIT or half == 0):
            payload.add("unknown", payload.grf, what="sample positions")
        if data.uses_sample_mask:
            payload.add("unknown", per_lane, what="coverage masks")
    planes = data.uses_depth_w_coefficients, data.uses_pc_bary_coefficients
    for used, what in (
        (planes[0] and (payload.grf == UNIT or not planes[1]), "the planes of depth and w"),
        (planes[1], "barycentric planes"),
        (data.uses_npc_bary_coefficients, "barycentric planes"),
        (data.uses_sample_offsets, "sample offsets"),
    ):
        if used:
            payload.add("unknown", payload.grf, what=what)


def add_planes(payload: Payload, data: StageData) -> None:
    for varying, place in sorted(enumerate(data.urb_setup), key=lambda found: found[1]):
        # A Gen9 thread with no inputs at all could hang, so Mesa asks for the layer, and never reads it.
        if place < 0 or varying == LAYER:
            continue
        if varying < FIRST_VARYING and varying not in BUILT_IN_VARYINGS:
            payload.add("unknown", 0, what=f"Mesa's varying {varying}")
            continue
        name, location = BUILT_IN_VARYINGS.get(varying, (None, varying - FIRST_VARYING))
        index = payload.new_input(location, name)
        if payload.grf == UNIT:
            payload.parts.append({"at": payload.end + 2 * UNIT * place, "kind": "planes", "input": index})
            continue
        for component in range(4):
            register, within = divmod(4 * place + component, PLANES_IN_A_GRF)
            at = payload.end + register * payload.grf + within * PLANE_BYTES
            payload.parts.append({"at": at, "kind": "plane", "input": index, "component": component})


def of_vertex(payload: Payload, data: StageData, pushed: list[Range], constants: list[Field]) -> Json:
    payload.add("urb_handles", payload.grf)
    payload.expect_end(data.base.dispatch_grf_start_reg)
    add_pushed(payload, pushed, constants)
    add_attributes(payload, data)
    slots = enumerate(data.vue_map.varying_to_slot[FIRST_VARYING : FIRST_VARYING + 32])
    outputs = {location: slot for location, slot in slots if slot >= 0}
    return {"inputs": payload.inputs, "output_slots": data.vue_map.num_slots, "outputs": outputs}


def of_fragment(
    payload: Payload, data: StageData, pushed: list[Range], constants: list[Field], simd: int, targets: int
) -> Json:
    add_pixels(payload, data, simd)
    wider = {16: data.dispatch_grf_start_reg_16, 32: data.dispatch_grf_start_reg_32}
    payload.expect_end(wider.get(simd, data.base.dispatch_grf_start_reg))
    add_pushed(payload, pushed, constants)
    add_planes(payload, data)
    outputs = {location: 1 + location for location in range(targets)}
    return {"inputs": payload.inputs, "output_slots": 1 + max(targets, 1), "outputs": outputs}
