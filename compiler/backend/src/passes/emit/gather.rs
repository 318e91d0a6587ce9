//! Emits the messages whose payload is no tuple: a plain send if its registers happen to be adjacent, or else a gathering one.

use genlab_isa::{Envelope, GrfList, Instruction, Message};

use super::Emitter;
use super::operands::{Chunk, Operands};
use crate::mir::{Inst, Send};

fn is_run(grfs: &[u8]) -> bool {
    grfs.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]))
}

/// Where a plain send can split these registers into its two payloads, if anywhere.
fn split_point(grfs: &[u8], envelope: &Envelope) -> Option<usize> {
    // The load/store cache wants the addresses as the first payload, and the data as the second.
    let at = match envelope.message {
        Message::Lsc(_) => envelope.payload_length.into(),
        _ => (1..grfs.len()).find(|&at| !is_run(&grfs[at - 1..=at])).unwrap_or(grfs.len()),
    };
    let (first, second) = grfs.split_at(at);
    (is_run(first) && is_run(second) && !second.iter().any(|grf| first.contains(grf))).then_some(at)
}

impl Emitter<'_> {
    /// `made` has all of the send but its payload. It comes last in the code.
    pub(super) fn gather(
        &mut self,
        made: Instruction,
        envelope: Envelope,
        send: Send,
        inst: &Inst,
        operands: &Operands,
    ) -> Vec<Instruction> {
        let function = &self.placed.function;
        let mut grfs = Vec::new();
        for (index, &part) in (0..).zip(&inst.srcs) {
            let first = operands.source(part, Chunk::ONE).place.grf().expect("a payload is in registers");
            let header = part.reg().filter(|_| index < send.headers);
            let count = header.map_or(self.grid.slot_grfs(), |header| function.grfs(header) as u8);
            grfs.extend((0..count).map(|grf| first + grf));
        }
        let split = split_point(&grfs, &envelope);
        let (first, second) = grfs.split_at(split.unwrap_or(grfs.len()));
        let envelope = Envelope { payload_length: first.len() as u8, second_length: second.len() as u8, ..envelope };
        let Instruction { opcode, send, src, .. } =
            self.target.send(made.exec_size, envelope, None, first[0], second.first().copied());
        let plain = Instruction { opcode, send, src, ..made };
        if split.is_some() {
            return vec![plain];
        }
        // Lists take turns in s0, so that one need not wait until the send before has read its own.
        self.lists = (self.lists + 1) % GrfList::PLACES;
        GrfList::new(&grfs).expect("only a payload that fits is gathered").send(plain, self.lists)
    }
}
