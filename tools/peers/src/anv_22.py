"""Reads a shader of Mesa 22.3's pipeline cache.

The calling convention of a compute kernel, from Mesa's source and its code. Names are keys of the dump.

A workgroup is threads_per_group threads. Lane L of thread T is invocation T * simd + L, and lanes beyond the workgroup
start disabled. The code derives local IDs itself. If the shader uses images they are tiled, not in row order.

The payload, where rN.k is dword k of a register:

    r0.1, r0.6, r0.7                 Workgroup ID x, y, z
    r0.2, mask 0x8f000000            Barrier ID, copied into barrier messages
    r0.3 bits 3:0, r0.5 bits 31:10   Scratch size and base, copied into scratch message headers
    r1 onward                        cross_thread_registers, then per_thread_registers

From r1 on it is a window onto one structure of the driver, from byte pushed_ranges[0].offset. That has the push
constants at bytes 0 to 127, the base workgroup ID (zero for an ordinary dispatch) at 504, and T at 516, which is byte
subgroup_id_at of the register file. Push constants thus cost a payload of up to 17 registers.

The low byte of a message descriptor is an index into binding_table, or one of the last three here:

    storage_buffer      Untyped or byte scattered messages, at byte offsets. resinfo gives the size in bytes.
    uniform_buffer      Never pushed. At a constant offset, a block read with header dword 2 in units of 16 bytes.
                        At a varying one, the sampler's ld at a byte offset, which returns four dwords.
    num_workgroups      Three dwords.
    descriptor_buffer   For non-uniform indexing, variable pointers and 64-bit atomics, the code reads a buffer's 64-bit
                        address and 32-bit size here, at its descriptor_offset, and then uses A64 messages.
    images              Sampler messages with sampler_table, or typed ones. With lowered_format, the shader may pack
                        texels itself and see an integer format of the same size.
    254                 Shared memory: slm_bytes for a workgroup.
    253                 Scratch: scratch_bytes_per_thread. Spills and fills are OWord block messages, with header dword
                        2 in units of 16 bytes. Private arrays use scattered ones, with lanes interleaved by dword.
    253 in A64          64-bit addresses. The constant tables lie at const_data_address.

Vertex and fragment dumps give the binding tables and pushed_ranges, but not the rest of their payload, so they cannot
be run.
"""

import hashlib
import struct

from anv_cache import Json, Kernel, Listed, Reader, describe, flatten, unpadded
from devices import Device
from reflect import Entry, Words

FORMAT_VERSION = 1
COMMON_SIZE, COMPUTE_SIZE = 104, 168  # brw_stage_prog_data, brw_cs_prog_data
NOT_A_SET = {251: "unused", 252: "push_constants", 253: "descriptor_buffer", 254: "num_workgroups", 255: "color_target"}
PLACEHOLDER = 0x4A7CC037  # stands for either half of the constant data's address until upload
BASE_WORKGROUP_ID, SUBGROUP_ID = 504, 516  # byte offsets within anv_push_constants


def read_shader(reader: Reader, entry: Entry, expected: Listed, _device: Device) -> dict[int, Kernel]:
    program = reader.take(reader.u32())
    info = reader.take(reader.u32())
    scratch, shared, program_size, const_size, const_offset, relocation_count = struct.unpack_from("<6I", info, 40)
    relocations = reader.array("<4I", relocation_count)
    widths = [stats[0] for stats in reader.array("<7I", reader.u32())]
    reader.take(reader.u32())  # transform feedback
    reader.take(9 + 60)  # push descriptors, hashes
    surface_count, sampler_count = reader.u32(), reader.u32()
    surfaces, samplers = reader.array("<IIBxBx", surface_count), reader.array("<IIBxBx", sampler_count)
    pushed = [r for r in reader.array("<IBxBB", 4) if r[3]]
    if reader.at != len(reader.data) or program_size != len(program):
        raise ValueError

    starts = {8: 0, 16: 0, 32: 0}
    if entry.stage == "fragment":
        starts[16], starts[32] = struct.unpack_from("<2I", info, COMMON_SIZE + 16)
    unpatched, address = bytearray(program), [0, 0]
    for half, _, instruction, _ in relocations:
        (address[half],) = struct.unpack_from("<I", program, instruction + 12)
        struct.pack_into("<I", unpatched, instruction + 12, PLACEHOLDER)
    code = {}
    for width in widths:
        size, digest, _ = expected[width]
        span = slice(starts[width], starts[width] + size)
        if hashlib.sha1(unpatched[span]).hexdigest() != digest:
            raise ValueError
        code[width] = unpadded(program[span])

    descriptors = flatten(entry.bindings, {"uniform_buffer": 16, "storage_buffer": 16, "input_attachment": 0})
    abi: Json = {
        "format_version": FORMAT_VERSION,
        "stage": entry.stage,
        "entry": entry.name,
        "scratch_bytes_per_thread": scratch,
        "binding_table": [
            describe(descriptors, NOT_A_SET, s, i) | ({"lowered_format": True} if lowered else {})
            for i, _, s, lowered in surfaces
        ],
        "sampler_table": [describe(descriptors, NOT_A_SET, s, i) for i, _, s, _ in samplers],
        "pushed_ranges": [
            describe(descriptors, NOT_A_SET, s, i) | {"offset": 32 * start, "registers": length}
            for i, s, start, length in pushed
        ],
        "descriptors": list(descriptors.values()),
        "const_data_address": address[1] << 32 | address[0] if relocations else None,
    }
    if entry.stage == "compute":
        abi |= compute_abi(info, widths[0], shared, pushed[0])
    constants = program[const_offset : const_offset + const_size]
    return {width: Kernel(binary, constants, abi) for width, binary in code.items()}


def compute_abi(info: bytes, simd: int, shared: int, pushed: Words) -> Json:
    if len(info) != COMPUTE_SIZE:
        raise ValueError
    x, y, z, barrier, cross_thread, per_thread = struct.unpack_from("<3I20x?3x4xI4x4xI", info, COMMON_SIZE)
    first = 32 * pushed[2]  # the byte of anv_push_constants that lands at the start of r1
    return {
        "local_size": [x, y, z],
        "threads_per_group": -(-x * y * z // simd),
        "slm_bytes": shared,
        "uses_barrier": barrier,
        "payload": {
            "cross_thread_registers": cross_thread,
            "per_thread_registers": per_thread,
            "base_workgroup_id_at": 32 + BASE_WORKGROUP_ID - first if first <= BASE_WORKGROUP_ID else None,
            "subgroup_id_at": 32 + SUBGROUP_ID - first,
        },
    }
