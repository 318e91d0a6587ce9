"""Reads a shader of the pipeline cache of hasvk, which is Mesa 26.1's driver for Gen8.

Its dumps are as anv_26.py describes them. But as in Mesa 22.3, the workgroup count is a surface, and storage images
have a `lowered_format`. The descriptor of a storage image holds its size and strides, for code that finds texels itself.
"""

from ctypes import Structure, c_bool, c_int32, c_uint8, c_uint32, c_uint64

import anv_26_payload as payloads
from anv_26 import CONST_DATA_ADDRESS, FORMAT_VERSION, RELOCATIONS, relocated, start_of
from anv_26_payload import UNIT, Field, Payload, Range, StageData
from anv_26_structs import VARYINGS, VueMap, fields
from anv_cache import Json, Kernel, Listed, Reader, describe, flatten, unpadded
from devices import Device
from reflect import Entry

NOT_A_SET = {250: "unused", 251: "push_constants", 252: "descriptor_buffer", 253: "num_workgroups", 255: "color_target"}
DESCRIPTOR_SIZES = {
    "sampler": 8,
    "combined_image_sampler": 8,
    "uniform_buffer": 16,
    "storage_buffer": 16,
    "storage_image": 80,
    "storage_texel_buffer": 80,
}
CLIENT_BYTES = 128  # of anv_push_constants
PLACEHOLDER = 0x4A7CC037  # stands for a relocated value until upload


class Common(Structure):
    """elk_stage_prog_data"""

    _fields_ = (
        ("ubo_ranges", c_uint32 * 4),
        *fields(c_uint32, "nr_params stage"),
        ("zero_push_reg", c_uint64),
        *fields(c_uint32, "push_reg_mask_param curb_read_length total_scratch total_shared program_size"),
        *fields(c_uint32, "const_data_size const_data_offset num_relocs"),
        ("relocs", c_uint64),
        *fields(c_uint32, "has_ubo_pull dispatch_grf_start_reg use_alt_mode"),
        *fields(c_uint64, "param uses_atomics"),
    )


class Compute(Structure):
    """elk_cs_prog_data"""

    _fields_ = (("base", Common), *fields(c_uint32 * 3, "local_size prog_offset"), ("unread", c_uint32 * 10))


class Fragment(Structure):
    """elk_fs_prog_data"""

    uses_depth_w_coefficients = uses_pc_bary_coefficients = uses_npc_bary_coefficients = uses_sample_offsets = False
    _fields_ = (
        ("base", Common),
        ("num_varying_inputs", c_uint32),
        ("reg_blocks", c_uint8 * 3),
        *fields(c_uint8, "dispatch_grf_start_reg_16 dispatch_grf_start_reg_32"),
        *fields(c_uint32, "prog_offset_16 prog_offset_32 render_target_read_start"),
        ("dispatch_state", c_uint8 * 10),
        *fields(c_bool, "uses_pos_offset uses_omask uses_kill uses_src_depth uses_src_w uses_sample_mask"),
        ("other_flags", c_bool * 6),
        ("multisampling", c_uint32 * 3),
        *fields(c_uint32, "barycentric_interp_modes uses_nonperspective_interp_modes flat_inputs"),
        ("inputs", c_uint64),
        ("interp_mode", c_uint8 * (VARYINGS + 1)),
        ("urb_setup", c_int32 * VARYINGS),
        ("urb_setup_attribs", c_uint8 * (VARYINGS + 1)),
    )


class Vertex(Structure):
    """elk_vs_prog_data, with its elk_vue_prog_data"""

    vf_component_packing = ()
    _fields_ = (
        ("base", Common),
        ("vue_map", VueMap),
        ("unread", c_uint32 * 7),
        *fields(c_uint64, "inputs_read double_inputs_read"),
        ("nr_attribute_slots", c_uint32),
        *fields(c_bool, "uses_vertexid uses_instanceid uses_is_indexed_draw uses_firstvertex uses_baseinstance"),
        ("uses_drawid", c_bool),
    )


def read_shader(reader: Reader, entry: Entry, expected: Listed, device: Device) -> dict[int, Kernel]:
    program, stage_data = reader.take(reader.u32()), Reader(reader.take(reader.u32()))
    data: StageData = stage_data.structure({"compute": Compute, "vertex": Vertex, "fragment": Fragment}[entry.stage])
    common = data.base
    relocations = reader.array("<4I", common.num_relocs)
    widths = [width for (width,) in reader.array("<I36x", reader.u32())]
    reader.take(reader.u32() + 96)  # transform feedback, hashes
    surface_count, sampler_count = reader.u32(), reader.u32()
    surfaces, samplers = reader.array("<IBxBx", surface_count), reader.array("<IBxBx", sampler_count)
    ranges = [found for found in reader.array("<IBxBB", 4) if found[3]]
    if any(part.at != len(part.data) for part in (reader, stage_data)) or common.program_size != len(program):
        raise ValueError

    descriptors = flatten(entry.bindings, DESCRIPTOR_SIZES, 0)
    pushed = [
        Range(describe(descriptors, NOT_A_SET, set_, index), UNIT * start, UNIT * length)
        for index, set_, start, length in ranges
    ]
    targets = sum(NOT_A_SET.get(set_) == "color_target" for _, set_, _ in surfaces)
    const_data = program[common.const_data_offset :][: common.const_data_size]
    abi: Json = {
        "format_version": FORMAT_VERSION,
        "stage": entry.stage,
        "entry": entry.name,
        "widths": widths,
        "scratch_bytes_per_thread": common.total_scratch,
        "binding_table": [
            describe(descriptors, NOT_A_SET, set_, index) | ({"lowered_format": True} if lowered else {})
            for index, set_, lowered in surfaces
        ],
        "sampler_table": [describe(descriptors, NOT_A_SET, set_, index) for index, set_, _ in samplers],
        "descriptors": list(descriptors.values()),
        "descriptor_layout": "image_parameters",
        "uses_push_constants": entry.push is not None,
        "const_data_address": CONST_DATA_ADDRESS if const_data else None,
    }
    constants = [Field(0, CLIENT_BYTES, {"kind": "push_constants"})]
    if entry.stage == "compute":
        abi |= {"local_size": list(data.local_size), "slm_bytes": common.total_shared}
        # The compiler adds the thread's number as the last parameter.
        constants.append(Field(pushed[0].offset + 4 * (common.nr_params - 1), 4, {"kind": "thread_index"}))

    # The cache holds the code as it was uploaded, and the listing as it was before.
    listed = relocated(program, [(*found[:3], 0) for found in relocations], dict.fromkeys(RELOCATIONS, PLACEHOLDER))
    kernels, patched = {}, relocated(program, relocations, RELOCATIONS)
    for simd in widths:
        start = start_of(entry.stage, data, simd)
        span, payload, of_stage = slice(start, start + expected[simd].size), Payload(device.grf_bytes), Json()
        if listed[span] != expected[simd].code:
            raise ValueError
        if entry.stage == "vertex":
            of_stage = payloads.of_vertex(payload, data, pushed, constants)
        elif entry.stage == "fragment":
            of_stage = payloads.of_fragment(payload, data, pushed, constants, simd, targets)
        else:
            payloads.add_pushed(payload, pushed, constants)
        kernels[simd] = Kernel(unpadded(patched[span]), const_data, abi | of_stage | {"payload": payload.parts})
    return kernels
