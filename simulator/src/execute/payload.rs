//! What the registers hold when a thread starts.

use genlab_isa::{Features, Kernel, PayloadContent, Stage, Target};

use super::draw::{self, BACK_FACE, Drawing};
use super::memory::{Memory, Storage};
use super::registers::{Element, HEADER, Registers};
use crate::Cause;

/// The fields of r0 that identify the thread. None is zero, so a message notices an overwritten header.
const THREAD_HANDLE: u32 = 0x01a7;
const BARRIER_ID: u32 = 0xd500_0000;
const SAMPLER_STATES: u32 = 0x0003_1a40;
pub(super) const SCRATCH_BASE: u32 = 0x005c_4000;

/// r0, the standard header.
pub(super) fn header(
    kernel: &Kernel,
    [x, y, z]: [u32; 3],
    drawing: Option<&Drawing>,
    features: &Features,
) -> [u32; HEADER] {
    let scratch_size = kernel.scratch_bytes.div_ceil(1024).next_power_of_two().trailing_zeros();
    let face =
        if !features.face_in_pixel_header && drawing.is_some_and(Drawing::is_back_facing) { BACK_FACE } else { 0 };
    [THREAD_HANDLE | face, x, BARRIER_ID & features.barrier_id, SAMPLER_STATES | scratch_size, 0, SCRATCH_BASE, y, z]
}

/// The header of one of a workgroup's threads. With the load/store cache, dword 2 counts them and has its number.
pub(super) fn thread_header(mut header: [u32; HEADER], index: u32, threads: u32, target: &Target) -> [u32; HEADER] {
    if target.features.lsc {
        header[2] = threads << 24 | index;
    }
    header
}

fn check_range(registers: &Registers, at: usize, length: usize, alignment: usize) -> Result<(), Cause> {
    if at < 4 * HEADER || at + length > registers.target.file_bytes() || !at.is_multiple_of(alignment) {
        let last = registers.target.grf_count() - 1;
        return Err(Cause::Setup(format!(
            "the payload at byte {at} is misaligned or not between the header and the end of r{last}"
        )));
    }
    Ok(())
}

fn fill_dwords(registers: &mut Registers, at: u32, dwords: &[Option<u32>]) -> Result<(), Cause> {
    check_range(registers, at as usize, 4 * dwords.len(), 4)?;
    for (index, dword) in (at as usize / 4..).zip(dwords) {
        registers.data[index] = dword.unwrap_or(0);
        registers.poison[index] = if dword.is_some() { 0 } else { registers.undefined };
    }
    Ok(())
}

/// Defines the bytes from `at` on.
fn fill(registers: &mut Registers, at: u32, length: usize, byte: impl Fn(usize) -> Option<u8>) -> Result<(), Cause> {
    let at = at as usize;
    check_range(registers, at, length, 1)?;
    for index in 0..length {
        registers.write(at + index, 1, Element { bits: byte(index).unwrap_or(0).into(), poison: 0 });
    }
    Ok(())
}

/// The place in row order of the invocation that is so far along columns of four rows.
fn untiled(number: u32, [width, height, _]: [u32; 3]) -> u32 {
    let rows = 1 << height.trailing_zeros().min(2);
    let within = number % (rows * width);
    number - within + within % rows * width + within / rows
}

/// Loads the payload of thread `index` of a workgroup, after r0.
pub(super) fn load(
    kernel: &Kernel,
    push: &[u8],
    memory: &Memory,
    index: u32,
    drawing: Option<&Drawing>,
    registers: &mut Registers,
) -> Result<(), Cause> {
    let lanes = u32::from(kernel.simd.lanes());
    for entry in &kernel.payload {
        let mut copy = |bytes: &[u8], offset: u32, length: u32| {
            fill(registers, entry.at, length as usize, |index| bytes.get(offset as usize + index).copied())
        };
        match entry.content {
            PayloadContent::PushConstants { offset, length } => copy(push, offset, length),
            PayloadContent::SurfaceBytes { surface, offset, length } => match memory.storage(surface)? {
                Storage::Buffer(buffer) => copy(memory.buffers[buffer].contents.bytes(), offset, length),
                _ => Err(Cause::Surface(surface)),
            },
            PayloadContent::ThreadIndex => copy(&index.to_le_bytes(), 0, 4),
            PayloadContent::Zeros { length } => copy(&[], 0, length),
            PayloadContent::Bytes(ref bytes) => copy(bytes, 0, bytes.len() as u32),
            PayloadContent::SurfaceAddress { surface } => {
                let address = kernel.surfaces.get(usize::from(surface)).and_then(|surface| surface.address);
                copy(&address.ok_or(Cause::Surface(surface))?.to_le_bytes(), 0, 8)
            }
            PayloadContent::LocalIds { axis } | PayloadContent::TiledLocalIds { axis } => {
                let Stage::Compute { workgroup_size } = kernel.stage else { return Err(draw::foreign(&entry.content)) };
                let axis = usize::from(axis);
                let size = workgroup_size.get(axis).ok_or_else(|| Cause::Setup(format!("there is no axis {axis}")))?;
                let stride: u32 = workgroup_size[..axis].iter().product();
                let is_tiled = matches!(entry.content, PayloadContent::TiledLocalIds { .. });
                let place = |number: u32| if is_tiled { untiled(number, workgroup_size) } else { number };
                let id = |lane: usize| place(index * lanes + lane as u32) / stride % size;
                fill(registers, entry.at, 2 * lanes as usize, |byte| Some(id(byte / 2).to_le_bytes()[byte % 2]))
            }
            ref content => {
                let mut at = entry.at;
                drawing.ok_or_else(|| draw::foreign(content))?.load(content, &mut |dwords| {
                    fill_dwords(registers, at, dwords).map(|()| at += 4 * dwords.len() as u32)
                })
            }
        }?;
    }
    Ok(())
}
