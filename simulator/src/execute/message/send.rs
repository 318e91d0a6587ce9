//! A `send`: checking its descriptor, gathering its payload, and passing it to its shared function.

use genlab_isa::{Descriptor, Envelope, Instruction, LscPort, Message, Place, SURFACE_SHARED, SendFields, Target};

use super::block::Block;
use super::graphics::{check_stage, check_target_index};
use super::scattered::Scatter;
use super::transaction::{END_FIELDS, Payload, Request, SHARED_TAG, Transaction};
use crate::execute::draw::Drawing;
use crate::execute::enable::Enable;
use crate::execute::memory::Memory;
use crate::execute::registers::{ADDRESS, MAX_RESPONSE, Registers, SCALAR, SINK};
use crate::execute::thread::Thread;
use crate::trace::{Service, Transfer};
use crate::{Cause, Engine, Options};

const ADDRESS_DWORDS: usize = 8;

/// All that messages reach outside their thread.
pub(in crate::execute) struct SharedFunctions<'a> {
    pub memory: Memory,
    /// In a draw, what the running thread works on.
    pub drawing: Option<Drawing<'a>>,
    payload: Payload,
    engine: Engine,
    tagged_shared: bool,
}

impl SharedFunctions<'_> {
    pub fn new(memory: Memory, &Options { engine, tagged_shared, .. }: &Options) -> Self {
        SharedFunctions { memory, drawing: None, payload: Payload::new(), engine, tagged_shared }
    }
}

/// What serves a message, worked out once.
#[derive(Clone, Copy)]
enum Route {
    Scatter(Scatter),
    Block(Block),
    Other,
}

/// A send whose message is known, and whose registers are in bounds.
#[derive(Clone, Copy)]
pub(in crate::execute) struct Send {
    pub(super) envelope: Envelope,
    route: Route,
    /// The dwords of its header.
    body: u8,
    /// Indices of dwords in the register file.
    pub(super) payloads: [u16; 2],
    pub(super) response: u16,
    /// For a gathering send, which has no payloads here: the byte of s0 at which their registers are listed.
    pub(super) list: Option<u8>,
    pub(super) ends_thread: bool,
}

impl Send {
    pub fn new(instruction: &Instruction, fields: SendFields, descriptor: u32, target: &Target) -> Result<Self, Cause> {
        let envelope = target.read_message(&fields, descriptor, instruction.exec_size)?;
        let too_long = usize::from(envelope.response_length) > MAX_RESPONSE;
        if too_long
            || !envelope.is_consistent(target.grf_bytes)
            || (envelope.message == Message::EndOfThread && !fields.end_of_thread)
        {
            return Err(Cause::Illegal(format!("the lengths, header or EOT bit do not suit {:?}", envelope.message)));
        }
        let row = target.grf_bytes / 4;
        check_target_index(&envelope, fields, target)?;
        let run = |place: Place, grfs: u8| match place.grf().map(|first| usize::from(first) * row) {
            _ if grfs == 0 => Ok(0),
            Some(first) if first + usize::from(grfs) * row <= target.file_bytes() / 4 => Ok(first as u16),
            _ => Err(Cause::Illegal("a payload or the response is not within the GRFs".into())),
        };
        let (dst, [first, second, _]) = (instruction.dst.place, instruction.src);
        let list = instruction.gathers_from();
        if list.is_some_and(|byte| {
            !target.features.gathering_sends
                || SCALAR + byte + usize::from(envelope.payload_length) > ADDRESS
                || fields.second_length > 0
        }) {
            return Err(Cause::Illegal("a gathering send has one payload, which s0 must list whole".into()));
        }
        let payloads = match list {
            Some(_) => [0; 2],
            None => [run(first.place, envelope.payload_length)?, run(second.place, envelope.second_length)?],
        };
        let scatter = Scatter::of(envelope.message).map(Route::Scatter);
        Ok(Send {
            envelope,
            route: scatter.or(Block::of(envelope.message).map(Route::Block)).unwrap_or(Route::Other),
            body: envelope.header_length() * row as u8,
            payloads,
            list: list.map(|byte| byte as u8),
            response: if dst == Place::Null { SINK as u16 / 4 } else { run(dst, envelope.response_length)? },
            ends_thread: fields.end_of_thread,
        })
    }

    /// The send that an instruction with a descriptor in a0 makes just now.
    pub fn indirect(instruction: &Instruction, registers: &Registers) -> Result<Self, Cause> {
        let mut fields = instruction.send.ok_or_else(|| Cause::unsupported_opcode(instruction.opcode))?;
        let value = |descriptor| match descriptor {
            Descriptor::Immediate(bits) => Ok(bits),
            Descriptor::Address(dword) => {
                let element = registers.read(ADDRESS + usize::from(dword) % ADDRESS_DWORDS * 4, 4);
                Cause::forbid_poison((element.poison != 0).into(), "a descriptor").map(|()| element.bits as u32)
            }
        };
        if fields.known_second_length().is_none() {
            // Bits 9:6 of the extended descriptor.
            fields.second_length = (value(fields.extended)? >> 6 & 15) as u8;
            fields.extended = Descriptor::Immediate(value(fields.extended)?);
        }
        Send::new(instruction, fields, value(fields.descriptor)?, registers.target)
    }

    #[inline(always)]
    fn read_payload(&self, registers: &Registers, payload: &mut Payload) -> Result<(), Cause> {
        let Envelope { payload_length, second_length, .. } = self.envelope;
        if let Some(byte) = self.list {
            let listed =
                (0..payload_length + second_length).map(|index| registers.read(SCALAR + usize::from(byte + index), 1));
            listed.clone().try_for_each(|grf| Cause::forbid_poison((grf.poison != 0).into(), "a register's number"))?;
            payload.gather(registers, listed.map(|grf| grf.bits as usize * registers.row));
        } else {
            let run =
                |first: u16, grfs: u8| (0..usize::from(grfs)).map(move |grf| usize::from(first) + grf * registers.row);
            payload
                .gather(registers, run(self.payloads[0], payload_length).chain(run(self.payloads[1], second_length)));
        }
        Ok(())
    }

    /// Serves the message, and says whether it ends the thread.
    #[inline(never)]
    pub fn execute(
        &self,
        enable: &Enable,
        active: u32,
        thread: &mut Thread,
        functions: &mut SharedFunctions,
    ) -> Result<bool, Cause> {
        let (enabled, predicate) = (enable.enabled(active), enable.predicate(&thread.registers));
        Cause::forbid_poison(predicate.poison & enabled, "a message's predicate")?;
        let lanes = enabled & predicate.set;

        let SharedFunctions { memory, drawing, payload, engine, tagged_shared } = functions;
        if let Some(drawing) = drawing {
            check_stage(drawing.stage, self.envelope.message, self.ends_thread)?;
        }
        let row = thread.registers.row;
        self.read_payload(&thread.registers, payload)?;
        let (message, body) = (self.envelope.message, usize::from(self.body));
        if *tagged_shared && message.surface() == Some(SURFACE_SHARED) && matches!(self.route, Route::Scatter(_)) {
            let addresses = &mut payload.data[body..][..enable.size.into()];
            addresses.iter_mut().for_each(|address| *address &= !SHARED_TAG);
        }
        let mut transaction = Transaction {
            envelope: &self.envelope,
            payload,
            body,
            response: self.response.into(),
            row,
            lanes,
            exec_size: enable.size.into(),
            channel_offset: enable.channel_offset.into(),
            unmasked: enable.no_mask && lanes == enable.lanes,
            thread,
            memory,
            drawing: drawing.as_ref(),
        };
        match self.route {
            Route::Scatter(scatter) => transaction.scatter(scatter, *engine),
            Route::Block(block) => transaction.block(block),
            Route::Other => match &self.envelope.message {
                Message::Lsc(message) if message.port == LscPort::Urb => transaction.access_urb(message),
                Message::Lsc(message) => transaction.lsc(message, *engine, *tagged_shared),
                _ => transaction.serve(),
            },
        }?;
        let response = usize::from(self.response);
        thread.registers.track_poison(response..response + usize::from(self.envelope.response_length) * row);
        Ok(self.ends_thread)
    }
}

impl Transaction<'_> {
    /// Any message that is neither scattered nor a block.
    #[inline(never)]
    fn serve(&mut self) -> Result<(), Cause> {
        let message = self.envelope.message;
        let service = match message {
            Message::TypedRead { surface, high, components } => {
                return self.typed(surface, high, Request::Read, components);
            }
            Message::TypedWrite { surface, high, components } => {
                return self.typed(surface, high, Request::Write, components);
            }
            Message::TypedAtomic { surface, high, op, .. } => return self.typed(surface, high, Request::Atomic(op), 1),
            Message::Sample { surface, sampler, op, simd } => {
                return self.sample(surface, sampler, op, simd.lanes().into());
            }
            Message::SampleWords { surface, op, simd } => return self.sample_by_words(surface, op, simd),
            Message::UrbRead { offset, per_lane_offsets } => return self.read_urb(offset, per_lane_offsets),
            Message::UrbWrite { offset, per_lane_offsets, channel_masks } => {
                return self.write_urb(offset, per_lane_offsets, channel_masks);
            }
            Message::RenderTargetWrite { surface, layout, upper, .. } => {
                return self.write_target(surface, layout, upper);
            }
            Message::Fence { .. } | Message::SharedFence { .. } | Message::LscFence { .. } => {
                (0..self.row).for_each(|dword| self.respond(dword, 0, 0));
                Service::Fence
            }
            Message::Barrier => {
                if self.features().lsc {
                    self.check_barrier_counts()?;
                } else {
                    self.check_header(&[(2, self.features().barrier_id)])?;
                }
                if std::mem::replace(&mut self.thread.signalled, true) {
                    return Err(Cause::Barrier("the thread signals it twice without waiting"));
                }
                Service::Barrier
            }
            Message::EndOfThread => self.check_header(&END_FIELDS).map(|()| Service::Spawner)?,
            _ => return Err(Cause::Unsupported(format!("the message {message:?}"))),
        };
        self.thread.trace.record(service, Transfer::Read, 0, 0);
        Ok(())
    }
}
