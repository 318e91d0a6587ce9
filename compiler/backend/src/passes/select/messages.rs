//! The three forms that a message takes in machine IR.

use genlab_ir as ir;
use genlab_isa::{Message, Simd};

use super::Selector;
use crate::mir::{Access, Inst, Op, Reg, Send, Src};

/// A narrow message gets room for two responses in flight if each takes no more GRFs than this.
const DOUBLE_BUFFERED_GRFS: usize = 4;

/// What a message sends.
#[derive(Clone, Copy)]
pub(super) enum Payload<'a> {
    /// Two runs of lane values, of which the second may be empty.
    Lanes(&'a [Src], &'a [Src]),
    /// A header, or one for each piece of a slot, and lane values.
    Headed { headers: &'a [Src], data: &'a [Src] },
    /// For a message that takes one register of lanes, in a shader that has more.
    Narrow { header: Option<Src>, data: &'a [Src] },
}

impl Selector<'_> {
    pub(super) fn send(&mut self, message: Message, access: Access, results: &[ir::Value], payload: Payload) {
        let response = self.define_all(results);
        self.send_into(message, access, response, payload);
    }

    pub(super) fn send_into(&mut self, message: Message, access: Access, response: Vec<Reg>, payload: Payload) {
        let (headers, first, second) = match &payload {
            &Payload::Lanes(first, second) => (0, first, second),
            &Payload::Headed { headers, data } => (headers.len(), headers, data),
            Payload::Narrow { header, data } => (header.as_slice().len(), header.as_slice(), *data),
        };
        let send = Send {
            message,
            headers: headers as u8,
            split: first.len() as u8,
            access,
            ends_thread: false,
            gathers: false,
            joined: None,
        };
        let srcs = first.iter().chain(second).copied();
        if let Payload::Narrow { data, .. } = payload {
            let area = data.len().max(response.len());
            let areas = if response.is_empty() || area > DOUBLE_BUFFERED_GRFS { 1 } else { 2 };
            self.push_with_temp(Inst::new(Op::NarrowSend(send), response, srcs), (area * areas) as u8);
        } else {
            self.push(Inst::new(Op::Send(send), response, srcs));
        }
    }

    pub(super) fn message_simd(&self) -> Simd {
        self.function.grid.piece()
    }
}
