//! The fast path for spills and fills, which can be a third of all instructions.
//!
//! It takes scratch block messages of one or two GRFs that move every dword, and copies between the
//! registers and scratch directly. Where anything is amiss it declines, and [`super::block`] finds the fault.

use genlab_isa::Message;

use super::send::Send;
use super::transaction::SCRATCH_FIELDS;
use crate::execute::enable::{Enable, first_lanes};
use crate::execute::registers::LEGACY_ROW;
use crate::execute::thread::Thread;
use crate::trace::{Access, Service, StaticAccess, Transfer};

#[derive(Clone, Copy)]
pub(in crate::execute) struct Spill {
    pub static_access: StaticAccess,
    /// Whether it moves two GRFs.
    is_wide: bool,
    /// Indices of dwords: the header's and the data's in the register file, and the data's in scratch.
    header: u16,
    register: u16,
    scratch: u32,
}

impl Spill {
    pub fn new(send: &Send, enable: &Enable, line_bytes: u32) -> Option<Self> {
        let (envelope, [header, second]) = (&send.envelope, send.payloads);
        let (transfer, offset, grfs, register) = match (envelope.message, envelope.payload_length) {
            (Message::ScratchRead { offset, grfs, .. }, 1) => (Transfer::Read, offset, grfs, send.response),
            (Message::ScratchWrite { offset, grfs, .. }, 1) => (Transfer::Write, offset, grfs, second),
            (Message::ScratchWrite { offset, grfs, .. }, _) if envelope.second_length == 0 => {
                (Transfer::Write, offset, grfs, header + LEGACY_ROW as u16)
            }
            _ => return None,
        };
        let whole = matches!(grfs, 1 | 2) && enable.lanes == first_lanes(u32::from(grfs) * LEGACY_ROW as u32);
        let scratch = u32::from(offset) * LEGACY_ROW as u32;
        if !whole || enable.is_predicated() || send.ends_thread || send.list.is_some() {
            return None;
        }
        let [first, last] = [scratch, scratch + u32::from(enable.size) - 1].map(|dword| 4 * dword / line_bytes);
        let (lanes, lines) = (enable.size.into(), (last - first + 1) as u16);
        let access = Access { service: Service::Spill, transfer, work: lanes, dwords: lanes, lines, requests: lines };
        let static_access = StaticAccess { access, lines: [first, first + 1, first + 2, first + 3] };
        Some(Spill { static_access, is_wide: grfs == 2, header, register, scratch })
    }

    /// Serves the message, or changes nothing and returns false.
    #[inline(always)]
    pub fn execute(&self, enable: &Enable, active: u32, thread: &mut Thread) -> bool {
        let (registers, header) = (&thread.registers, usize::from(self.header));
        let wrong = SCRATCH_FIELDS.iter().fold(0, |wrong, &(dword, bits)| {
            wrong | (registers.data[header + dword] ^ thread.header[dword] | registers.poison[header + dword]) & bits
        });
        match self.is_wide {
            _ if wrong != 0 || enable.enabled(active) != enable.lanes => false,
            true => self.copy::<{ 2 * LEGACY_ROW }>(thread).is_some(),
            false => self.copy::<LEGACY_ROW>(thread).is_some(),
        }
    }

    #[inline(always)]
    fn copy<const N: usize>(&self, thread: &mut Thread) -> Option<()> {
        let Thread { registers, scratch, trace, .. } = thread;
        let (register, start) = (usize::from(self.register), self.scratch as usize);
        let data = scratch.data.bytes_mut().as_chunks_mut().0.get_mut(start..start + N)?;
        let poison = scratch.poison.bytes_mut().as_chunks_mut().0.get_mut(start..start + N)?;
        let (own_data, own_poison) = (&mut registers.data[register..][..N], &mut registers.poison[register..][..N]);
        if self.static_access.access.transfer == Transfer::Write {
            copy_dwords::<N, _, _>(data, own_data, u32::to_le_bytes);
            copy_dwords::<N, _, _>(poison, own_poison, u32::to_le_bytes);
        } else {
            copy_dwords::<N, _, _>(own_data, data, u32::from_le_bytes);
            copy_dwords::<N, _, _>(own_poison, poison, u32::from_le_bytes);
            registers.track_poison(register..register + N);
        }
        trace.record_static(&self.static_access);
        Some(())
    }
}

/// Reads all before it writes any, which lets the compiler move whole vectors.
#[inline(always)]
fn copy_dwords<const N: usize, A: Copy, B: Copy>(to: &mut [B], from: &[A], convert: impl Fn(A) -> B) {
    let mut dwords = [convert(from[0]); N];
    for (dword, &from) in dwords.iter_mut().zip(from) {
        *dword = convert(from);
    }
    to.copy_from_slice(&dwords);
}
