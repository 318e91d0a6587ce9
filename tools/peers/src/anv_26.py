"""Reads a shader of Mesa 26.1's pipeline cache, from Gen9 on.

Threads, messages and the binding table are as anv_22.py describes them, but for this:

  - The dump spells out the payload: see anv_26_payload.py. The workgroup count is in it, and no longer a surface.
  - Vertex and fragment shaders have up to four ranges of uniform buffers pushed.
  - A storage image keeps its format. Where the hardware cannot convert that, a typed read gives raw bits.
  - An invocation's outputs fill `output_slots` of four dwords, and `outputs` has the slot of each location. A vertex starts
    with its header, position and distances. A pixel's slot N + 1 is render target N, which is entry N of binding_table.

From Xe-HPG on:

  - A descriptor is the hardware's surface state. All sets lie in one `descriptor_heap`, which the code reads through
    its `handle`. A descriptor's offset there is its own handle.
  - A compute thread is given local IDs and eight dwords of inline data. Constants that do not fit there lie in memory,
    as the parts of `constants_in_memory`, and the inline data starts with their `address`.
  - On Xe3 the driver asks for `registers` for each thread.
"""

import struct
from typing import NamedTuple

import anv_26_payload as payloads
from anv_26_payload import UNIT, Field, Payload, Range, StageData
from anv_26_structs import Compute, Fragment, Vertex
from anv_cache import Descriptors, Json, Kernel, Listed, Reader, describe, flatten, unpadded
from devices import Device
from reflect import Entry, Words

FORMAT_VERSION = 2
NOT_A_SET = {251: "unused", 252: "unused", 253: "push_constants", 254: "descriptor_buffer", 255: "color_target"}
DESCRIPTOR_SIZES = {"uniform_buffer": 16, "storage_buffer": 16, "storage_image": 40, "storage_texel_buffer": 40}
SURFACE_STATE_SIZE = 64
STATISTICS_SIZE = 72  # genisa_stats, which starts with the width
# Byte offsets within anv_push_constants, and its size.
CLIENT_BYTES, SET_OFFSETS, NUM_WORKGROUPS, SUBGROUP_ID, CONSTANTS_SIZE = 256, 256, 596, 612, 640
# Inline data is named by its dword in anv_push_constants, or as a half of that structure's address.
INLINE_ADDRESS_LOW, INLINE_ADDRESS_HIGH = 255, 254
WALK_ORDER_YXZ = 2
# The driver chooses addresses at upload. These are far from any that genlab gives a buffer.
CONST_DATA_ADDRESS, DESCRIPTORS_ADDRESS, CONSTANTS_ADDRESS = 0x7FF0_0000_1000, 0x7FE0_0000_0000, 0x7FD0_0000_1000
RELOCATIONS = {0: CONST_DATA_ADDRESS & 0xFFFF_FFFF, 1: CONST_DATA_ADDRESS >> 32, 5: DESCRIPTORS_ADDRESS >> 32}
HEAP_RELOCATION = 7
IMMEDIATE_AT = 12  # in an instruction


class BindMap(NamedTuple):
    surfaces: list[Words]  # index, set
    samplers: list[Words]
    ranges: list[Words]  # index, set, start, length
    inline_dwords: bytes


def read_bind_map(reader: Reader) -> BindMap:
    reader.take(reader.u32())  # transform feedback
    reader.align(4)
    reader.take(13 + 96)  # multiview, push descriptors, hashes
    reader.align(2)
    ((surface_count, sampler_count, embedded_samplers),) = reader.array("<4xBBH", 1)
    surfaces, samplers = reader.array("<I8xB3x", surface_count), reader.array("<I8xB3x", sampler_count)
    reader.take(36)  # input attachments
    pushed = [found for found in reader.array("<IBxBB", 4) if found[3]]
    inline_dwords = reader.take(reader.number(1))
    reader.take(3 + 32 + 1)  # sets, dynamic descriptors, what the shader seems to do
    if embedded_samplers or reader.at != len(reader.data):
        raise ValueError
    return BindMap(surfaces, samplers, pushed, inline_dwords)


def relocated(program: bytes, relocations: list[Words], values: dict[int, int]) -> bytes:
    patched = bytearray(program)
    for name, is_instruction, at, delta in relocations:
        struct.pack_into("<I", patched, at + IMMEDIATE_AT * is_instruction, (values[name] + delta) & 0xFFFF_FFFF)
    return bytes(patched)


def start_of(stage: str, data: StageData, simd: int) -> int:
    """Where the code of a width lies in the program."""
    if stage == "compute":
        return int(data.prog_offset[simd // 16])
    return {16: data.prog_offset_16, 32: data.prog_offset_32}.get(simd, 0) if stage == "fragment" else 0


def heap_offsets(descriptors: Descriptors, start: int) -> dict[int, int]:
    """Where each set lies, if they follow each other from `start` on."""
    offsets: dict[int, int] = {}
    for (set_, _), descriptor in sorted(descriptors.items()):
        offsets.setdefault(set_, start)
        start += SURFACE_STATE_SIZE * (descriptor["kind"] != "sampler")
    return offsets


def add_inline_data(payload: Payload, dwords: bytes, constants: list[Field], address: int) -> None:
    halves = {INLINE_ADDRESS_LOW: address & 0xFFFF_FFFF, INLINE_ADDRESS_HIGH: address >> 32}
    for dword in dwords:
        if dword in halves:
            payload.add("dword", 4, value=halves[dword])
        else:
            payload.add_window(constants, 4 * dword, 4)


def of_walker(payload: Payload, data: Compute, simd: int, bind_map: BindMap, constants: list[Field]) -> Json:
    """The start of a compute thread from Xe-HPG on."""
    for axis in range(data.generate_local_id.bit_length()):
        payload.add("local_ids", max(payload.grf, 2 * simd), axis=axis, tiled=data.walk_order == WALK_ORDER_YXZ)
    first = UNIT * bind_map.ranges[0][2] if bind_map.ranges else 0
    add_inline_data(payload, bind_map.inline_dwords, constants, CONSTANTS_ADDRESS + first)
    if INLINE_ADDRESS_LOW not in bind_map.inline_dwords:
        return {}
    # A block load may go past the last member.
    parts = list(payloads.window(constants, 0, 2 * CONSTANTS_SIZE, 0))
    return {"constants_in_memory": {"address": CONSTANTS_ADDRESS, "parts": parts}}


def read_shader(reader: Reader, entry: Entry, expected: Listed, device: Device) -> dict[int, Kernel]:
    program = reader.take(reader.u32())
    data: StageData = reader.structure({"compute": Compute, "vertex": Vertex, "fragment": Fragment}[entry.stage])
    common = data.base
    relocations = reader.array("<4I", common.num_relocs)
    widths = [width for (width,) in reader.array(f"<I{STATISTICS_SIZE - 4}x", reader.u32())]
    bind_map = read_bind_map(reader)
    if common.program_size != len(program) or bind_map.inline_dwords and not device.has_lsc:
        raise ValueError

    sizes = ({"sampler": 0}, SURFACE_STATE_SIZE) if device.has_lsc else (DESCRIPTOR_SIZES, 8)
    descriptors = flatten(entry.bindings, *sizes)
    pushed = [
        Range(describe(descriptors, NOT_A_SET, set_, index), UNIT * start, UNIT * length)
        for index, set_, start, length in bind_map.ranges
    ]
    targets = sum(NOT_A_SET.get(set_) == "color_target" for _, set_ in bind_map.surfaces)
    const_data = program[common.const_data_offset :][: common.const_data_size]
    abi: Json = {
        "format_version": FORMAT_VERSION,
        "stage": entry.stage,
        "entry": entry.name,
        "widths": widths,
        "scratch_bytes_per_thread": common.total_scratch,
        "binding_table": [describe(descriptors, NOT_A_SET, set_, index) for index, set_ in bind_map.surfaces],
        "sampler_table": [describe(descriptors, NOT_A_SET, set_, index) for index, set_ in bind_map.samplers],
        "descriptors": list(descriptors.values()),
        "uses_push_constants": entry.push is not None,
        "const_data_address": CONST_DATA_ADDRESS if const_data else None,
    }
    constants = [Field(0, CLIENT_BYTES, {"kind": "push_constants"})]
    # The handles of the heap and of its descriptors follow those of the binding table.
    heap = SURFACE_STATE_SIZE * len(bind_map.surfaces)
    if device.has_lsc:
        sets = heap_offsets(descriptors, heap + SURFACE_STATE_SIZE)
        abi |= {"descriptor_layout": "surface_states", "descriptor_heap": {"handle": heap, "sets": sets}}
        constants += [Field(SET_OFFSETS + 4 * set_, 4, {"kind": "dword", "value": at}) for set_, at in sets.items()]
    if device.generation >= 30:
        abi["registers"] = common.grf_used
    if entry.stage == "compute":
        abi |= {"local_size": list(data.local_size), "slm_bytes": common.total_shared}
        constants.append(Field(NUM_WORKGROUPS, 12, {"kind": "workgroup_count"}))
        constants += [] if device.has_lsc else [Field(SUBGROUP_ID, 4, {"kind": "thread_index"})]

    kernels, patched = {}, relocated(program, relocations, RELOCATIONS | {HEAP_RELOCATION: heap})
    for simd in widths:
        start = start_of(entry.stage, data, simd)
        span, payload, of_stage = slice(start, start + expected[simd].size), Payload(device.grf_bytes), Json()
        if program[span] != expected[simd].code:
            raise ValueError
        if entry.stage == "vertex":
            of_stage = payloads.of_vertex(payload, data, pushed, constants)
        elif entry.stage == "fragment":
            of_stage = payloads.of_fragment(payload, data, pushed, constants, simd, targets)
        elif device.has_lsc:
            of_stage = of_walker(payload, data, simd, bind_map, constants)
        else:
            payloads.add_pushed(payload, pushed, constants)
        kernels[simd] = Kernel(unpadded(patched[span]), const_data, abi | of_stage | {"payload": payload.parts})
    return kernels
