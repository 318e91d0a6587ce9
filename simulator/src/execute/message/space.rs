//! Loads, stores and atomics on whatever has byte addresses: buffers, shared memory and scratch.

use genlab_isa::AtomicOp as Gen;
use genlab_semantics::{AtomicOp, Buffer, Op};

use super::transaction::{SCRATCH_FIELDS, Transaction};
use crate::Cause;
use crate::execute::enable::lanes_of;
use crate::execute::memory::Storage;
use crate::execute::payload::SCRATCH_BASE;
use crate::trace::{Service, Trace};

/// Memory that a message has opened.
pub(super) struct Space<'a> {
    data: &'a mut Buffer,
    /// Only scratch can hold poison.
    poison: Option<&'a mut Buffer>,
    writable: bool,
    trace: &'a mut Trace,
    /// An address is in line `(base + address) >> shift`.
    base: u64,
    shift: u32,
}

impl Storage {
    /// Who serves it. For scratch that depends on the message.
    pub(super) fn service(self, in_scratch: Service) -> Service {
        match self {
            Storage::Shared => Service::Shared,
            Storage::Scratch => in_scratch,
            Storage::Buffer(_) | Storage::Image(_) => Service::Global,
        }
    }
}

impl Transaction<'_> {
    /// What a surface index leads to. Scratch is found through the header, if there is one.
    #[inline(always)]
    pub(super) fn open(&self, surface: u8) -> Result<Storage, Cause> {
        match self.memory.storage(surface)? {
            Storage::Scratch if self.envelope.header => self.check_header(&SCRATCH_FIELDS).map(|()| Storage::Scratch),
            Storage::Image(_) => Err(Cause::Surface(surface)),
            storage => Ok(storage),
        }
    }

    /// The address of a target's first byte. With no header to name it, scratch lies where r0 says.
    pub(super) fn origin(&self, storage: Storage) -> u32 {
        if storage == Storage::Scratch && !self.envelope.header { SCRATCH_BASE } else { 0 }
    }

    /// The memory behind what [`Self::open`] gave.
    #[inline(always)]
    pub(super) fn space(&mut self, storage: Storage) -> Space<'_> {
        let (trace, shift) = (&mut self.thread.trace, self.memory.line_shift);
        match storage {
            Storage::Buffer(index) => {
                let buffer = &mut self.memory.buffers[index];
                let writable = buffer.binding.is_some();
                Space { data: &mut buffer.contents, poison: None, writable, trace, base: buffer.base, shift }
            }
            Storage::Scratch => {
                let scratch = &mut self.thread.scratch;
                Space {
                    data: &mut scratch.data,
                    poison: Some(&mut scratch.poison),
                    writable: true,
                    trace,
                    base: 0,
                    shift,
                }
            }
            // Shared memory has banks of dwords instead of lines.
            _ => Space { data: &mut self.memory.shared, poison: None, writable: true, trace, base: 0, shift: 2 },
        }
    }
}

impl Space<'_> {
    /// Notes the access. Out of bounds it reaches no memory, and in scratch that is a fault.
    #[inline(always)]
    fn touch(&mut self, address: u32, size: u32) -> Result<(), Cause> {
        let (first, length) = (u64::from(address & !(size - 1)), self.data.bytes().len());
        if first + u64::from(size) <= length as u64 {
            self.trace.touch(((self.base + first) >> self.shift) as u32);
        } else if self.poison.is_some() {
            return Err(Cause::ScratchRange { offset: first, size: length });
        }
        Ok(())
    }

    #[inline(always)]
    pub fn end_pass(&mut self) {
        self.trace.end_pass();
    }

    /// An item and its poison.
    #[inline(always)]
    pub fn load(&mut self, address: u32, size: u32) -> Result<(u32, u32), Cause> {
        self.touch(address, size)?;
        Ok((self.data.load(address, size), self.poison.as_ref().map_or(0, |poison| poison.load(address, size))))
    }

    /// Reads the `components` of a vector, in memory that holds no poison. The others get anything.
    #[inline(always)]
    pub fn load_vector(&mut self, address: u32, components: u32, dwords: &mut [u32; 4]) -> Result<(), Cause> {
        let start = address as usize & !3;
        let Some(bytes) = self.data.bytes().get(start..start + 16) else {
            for component in lanes_of(components) {
                dwords[component] = self.load(Buffer::component_address(address, component), 4)?.0;
            }
            return Ok(());
        };
        *dwords = std::array::from_fn(|component| u32::from_le_bytes(bytes.as_chunks().0[component]));
        let line = |component: usize| ((self.base + (start + 4 * component) as u64) >> self.shift) as u32;
        if components != 0 && line(0) == line(3) {
            self.trace.touch(line(0));
        } else {
            lanes_of(components).for_each(|component| self.trace.touch(line(component)));
        }
        Ok(())
    }

    #[inline(always)]
    pub fn store(&mut self, address: u32, size: u32, (value, poison): (u32, u32), lane: usize) -> Result<(), Cause> {
        self.touch(address, size)?;
        match &mut self.poison {
            Some(shadow) => shadow.store(address, size, poison),
            None if self.writable => {
                Cause::forbid_poison(u32::from(poison << (32 - 8 * size) != 0) << lane, "stored data")?
            }
            None => return Err(Cause::Illegal("it writes to read-only memory".into())),
        }
        self.data.store(address, size, value);
        Ok(())
    }
}

/// The operations that shaders have too.
fn plain_atomic(op: Gen) -> Option<AtomicOp> {
    Some(match op {
        Gen::And => AtomicOp::And,
        Gen::Or => AtomicOp::Or,
        Gen::Xor => AtomicOp::Xor,
        Gen::Exchange => AtomicOp::Exchange,
        Gen::Add => AtomicOp::Add,
        Gen::Sub => AtomicOp::Sub,
        Gen::SignedMax => AtomicOp::SMax,
        Gen::SignedMin => AtomicOp::SMin,
        Gen::UnsignedMax => AtomicOp::UMax,
        Gen::UnsignedMin => AtomicOp::UMin,
        Gen::CompareExchange => AtomicOp::CompareExchange,
        _ => return None,
    })
}

/// Like [`apply_atomic`], for 64 bits. There are none on floats.
pub(super) fn apply_wide_atomic(op: Gen, old: u64, [first, second]: [u64; 2]) -> Option<(u64, u64)> {
    let new = match op {
        Gen::Increment => old.wrapping_add(1),
        Gen::Decrement | Gen::PreDecrement => old.wrapping_sub(1),
        Gen::ReverseSub => first.wrapping_sub(old),
        Gen::Load => old,
        _ => plain_atomic(op)?.apply_wide(old, first, second),
    };
    Some((new, if op == Gen::PreDecrement { new } else { old }))
}

/// What an atomic leaves in memory, and what it returns.
pub(super) fn apply_atomic(op: Gen, old: u32, [first, second]: [u32; 2]) -> (u32, u32) {
    let new = match op {
        Gen::Increment => old.wrapping_add(1),
        Gen::Decrement | Gen::PreDecrement => old.wrapping_sub(1),
        Gen::ReverseSub => first.wrapping_sub(old),
        Gen::Load => old,
        Gen::FloatAdd => Op::FAdd.eval(old, first, 0),
        Gen::FloatSub => Op::FAdd.eval(old, Op::FNeg.eval(first, 0, 0), 0),
        Gen::FloatMax => Op::FMax.eval(old, first, 0),
        Gen::FloatMin => Op::FMin.eval(old, first, 0),
        Gen::FloatCompareExchange => Op::Select.eval(Op::FEq.eval(old, first, 0), second, old),
        _ => plain_atomic(op).expect("the others are above").apply(old, first, second),
    };
    (new, if op == Gen::PreDecrement { new } else { old })
}
