//! Rules on messages. With a descriptor in a0 the lengths are unknown, and only first registers can be checked.

use std::ops::Range;

use super::rule::{Broken, Rule};
use crate::gather::SCALAR_BYTES;
use crate::{Device, Form, Instruction, Message, Place};

fn overlap(first: &Range<u32>, second: &Range<u32>) -> bool {
    first.start.max(second.start) < first.end.min(second.end)
}

pub(super) fn check(it: &Instruction, device: &Device, first_eot_grf: u32, broken: &mut Broken) {
    let Some(send) = it.send else { return broken.when(true, Rule::UnknownMessage) };
    let run = |place: Place, length: Option<u8>| {
        place.grf().map_or(0..0, |reg| u32::from(reg)..u32::from(reg) + u32::from(length.unwrap_or(1)))
    };
    let second_length = send.known_second_length();
    let payloads = [run(it.src[0].place, send.payload_length()), run(it.src[1].place, second_length)];
    let response = run(it.dst.place, send.response_length());

    broken.when(it.opcode.form() == Form::SplitSend && !device.split_sends, Rule::SplitSendUnavailable);
    broken.when(payloads.iter().chain([&response]).any(|run| run.end > device.grf_count), Rule::PastRegisterFile);
    broken.when(it.gathered.as_slice().iter().any(|&grf| u32::from(grf) >= device.grf_count), Rule::PastRegisterFile);
    let list_end = it.gathers_from().map(|first| first + usize::from(send.payload_length().unwrap_or(1)));
    broken.when(list_end.is_some_and(|end| end > SCALAR_BYTES), Rule::PastRegisterFile);
    broken.when(overlap(&payloads[0], &payloads[1]), Rule::PayloadOverlap);
    let reaches_last = device.target.features.last_grf_hazard && response.end >= device.target.grf_count();
    broken.when(reaches_last && payloads.iter().any(|payload| overlap(payload, &response)), Rule::ResponseInLastGrf);
    if send.end_of_thread {
        let in_window = payloads.iter().all(|payload| payload.is_empty() || payload.start >= first_eot_grf);
        let in_window = in_window && it.gathered.as_slice().iter().all(|&grf| u32::from(grf) >= first_eot_grf);
        broken.unless(in_window && response.is_empty(), Rule::EndOfThread);
    }

    if send.descriptor.immediate().is_none() {
        return;
    }
    let Some(envelope) = device.target.envelope(it) else { return broken.when(true, Rule::UnknownMessage) };
    broken.unless(device.target.features.has_message(&envelope), Rule::UnknownMessage);
    broken.when(envelope.message == Message::EndOfThread && !send.end_of_thread, Rule::EndOfThread);
    if second_length.is_some() {
        let placed = |run: &Range<u32>, length: u8| run.len() == usize::from(length);
        let all_placed = (it.gathers_from().is_some() || placed(&payloads[0], envelope.payload_length))
            && placed(&payloads[1], envelope.second_length)
            && placed(&response, envelope.response_length);
        broken.unless(envelope.is_consistent(device.target.grf_bytes) && all_placed, Rule::MessageLength);
    }
}
