//! A whole descriptor: the message, the header bit and the lengths.

use super::fields::Sfid;
use super::kinds::Message;
use super::lsc::Lsc;

/// A message with its lengths in GRFs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Envelope {
    pub message: Message,
    /// Whether the payload starts with a header.
    pub header: bool,
    /// The first payload, with the header.
    pub payload_length: u8,
    /// The second payload of a split send, else 0.
    pub second_length: u8,
    pub response_length: u8,
}

/// A descriptor that is none of the known messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("descriptor {descriptor:#010x} for shared function {} is not a message that genlab knows", sfid.0)]
pub struct UnknownMessage {
    pub sfid: Sfid,
    pub descriptor: u32,
}

impl Envelope {
    /// [`Self::sized`] for registers of 32 bytes.
    pub fn new(message: Message, payload_length: u8, second_length: u8) -> Self {
        Self::sized(message, payload_length, second_length, 32)
    }

    /// A message with payloads of the given lengths and its longest response. It has a header only if it must.
    pub fn sized(message: Message, payload_length: u8, second_length: u8, grf_bytes: usize) -> Self {
        let header = message.header() == Some(true);
        Self {
            message,
            header,
            payload_length,
            second_length,
            response_length: *message.lengths(header, grf_bytes).1.end(),
        }
    }

    /// Says that the payload starts with a header, which its length already counts.
    pub fn with_header(self) -> Self {
        Self { header: true, ..self }
    }

    pub fn with_response_length(self, response_length: u8) -> Self {
        Self { response_length, ..self }
    }

    /// GRFs of header: two for a render target write, otherwise one, or none.
    pub fn header_length(&self) -> u8 {
        u8::from(self.header) * if matches!(self.message, Message::RenderTargetWrite { .. }) { 2 } else { 1 }
    }

    /// Whether the header bit and the lengths are ones that the message can have.
    pub fn is_consistent(&self, grf_bytes: usize) -> bool {
        let (payload, response) = self.message.lengths(self.header, grf_bytes);
        let body = self.payload_length.saturating_add(self.second_length).checked_sub(self.header_length());
        let whole = |length: u8| match self.message {
            Message::Sample { simd, .. } => length.is_multiple_of(simd.grfs(grf_bytes)),
            _ => true,
        };
        self.payload_length > 0
            && self.message.header().is_none_or(|header| header == self.header)
            && body.is_some_and(|body| payload.contains(&body) && whole(body))
            && response.contains(&self.response_length)
            && whole(self.response_length)
    }
}

impl Lsc {
    /// Its lengths, with the addresses as one payload and the data as the other. A typed message gets one coordinate.
    pub fn envelope(self, grf_bytes: usize) -> Envelope {
        let (addresses, data, response_length) = self.grfs(self.lanes, grf_bytes);
        Envelope {
            message: Message::Lsc(self),
            header: false,
            payload_length: addresses,
            second_length: data,
            response_length,
        }
    }
}
