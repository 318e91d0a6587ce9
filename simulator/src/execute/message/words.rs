//! Sampler messages whose parameters are words. They mean what the same parameters would as dwords.

use genlab_isa::{Envelope, Message, SamplerOp, Simd};

use super::transaction::{Payload, Transaction};
use crate::Cause;

/// The parameters of ld2dms_w that are the upper halves of its two control words.
const UPPER_HALVES: [usize; 2] = [2, 4];

impl Transaction<'_> {
    /// A lane's word in a GRF after the header, and its poison.
    pub(super) fn word(&self, grf: usize, lane: usize) -> (u32, u32) {
        let (value, poison) = self.operand(grf * self.row + lane / 2);
        (value >> (lane % 2 * 16) & 0xffff, poison >> (lane % 2 * 16) & 0xffff)
    }

    pub(super) fn sample_by_words(&mut self, surface: u8, op: SamplerOp, simd: Simd) -> Result<(), Cause> {
        let (mut wide, width, mut count) = (Payload::new(), usize::from(simd.lanes()), 0);
        wide.data[..self.body].copy_from_slice(&self.payload.data[..self.body]);
        wide.poison[..self.body].copy_from_slice(&self.payload.poison[..self.body]);
        for grf in 0..self.body_length() / self.row {
            let is_upper = op == SamplerOp::LoadMultisampleWide && UPPER_HALVES.contains(&grf);
            count += usize::from(!is_upper);
            for lane in 0..width {
                let ((value, poison), at) = (self.word(grf, lane), self.body + (count - 1) * width + lane);
                wide.data[at] |= value << (16 * u32::from(is_upper));
                wide.poison[at] |= poison << (16 * u32::from(is_upper));
            }
        }
        let envelope = Envelope {
            message: Message::Sample { surface, sampler: 0, op, simd },
            payload_length: ((self.body + count * width) / self.row) as u8,
            second_length: 0,
            ..*self.envelope
        };
        let (thread, memory) = (&mut *self.thread, &mut *self.memory);
        Transaction { envelope: &envelope, payload: &wide, thread, memory, ..*self }.sample(surface, 0, op, width)
    }
}
