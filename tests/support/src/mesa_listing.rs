//! Compares decoded code with the listing that Mesa 26.1 prints beside it, for the targets from Xe-LP on.
//!
//! Each instruction is written in Mesa's syntax, and must give the listing's words. Only Mesa's prose about a message
//! is left out, because the descriptors say the same.

use std::collections::HashMap;

use genlab_isa::{
    Arf, Condition, Descriptor, Form, Instruction, Opcode, Place, PredicateMode, Program, Region, SendFields, Source,
    Target, Type,
};

/// What a listing has for an immediate that the driver fills in later.
const RELOCATED: [&str; 2] = ["0x4a7cc037UD", "1249689655D"];
/// Mesa's names for the shared functions, by their numbers.
const SHARED_FUNCTIONS: &str = "null ? sampler gateway hdc2 render urb ts/btd rt hdc:ro hdc0 pixel hdc1 tgm slm ugm";

#[derive(Debug, thiserror::Error)]
#[error("instruction {index} is `{ours}`, but Mesa lists `{theirs}`")]
pub struct Disagreement {
    pub index: usize,
    pub ours: String,
    pub theirs: String,
}

/// `bytes` is the size of the code that `program` was decoded from.
pub fn compare(program: &Program, bytes: usize, target: &Target, listing: &str) -> Result<(), Disagreement> {
    let listed = instructions_of(listing);
    let end = |index: usize| program.offsets.get(index + 1).map_or(bytes, |&next| next as usize);
    for index in 0..listed.len().max(program.instructions.len()) {
        let compacted = || end(index) - program.offsets[index] as usize == 8;
        let ours = program.instructions.get(index).map(|it| words(&line(it, compacted(), target))).unwrap_or_default();
        let theirs = listed.get(index).cloned().unwrap_or_default();
        let agree = |(ours, theirs): (&String, &String)| ours == theirs || RELOCATED.contains(&theirs.as_str());
        if ours.len() != theirs.len() || !ours.iter().zip(&theirs).all(agree) {
            return Err(Disagreement { index, ours: ours.join(" "), theirs: theirs.join(" ") });
        }
    }
    Ok(())
}

/// The words of each instruction, with instruction indices for labels.
fn instructions_of(listing: &str) -> Vec<Vec<String>> {
    let (mut listed, mut labels) = (Vec::<Vec<String>>::new(), HashMap::new());
    for line in listing.lines() {
        if let Some(label) = line.trim().strip_suffix(':').filter(|label| label.starts_with("LABEL")) {
            labels.insert(label, listed.len().to_string());
        } else if let (Some((function, prose)), Some(send)) = (line.split_once("MsgDesc:"), listed.last_mut()) {
            send.extend(words(function).into_iter().take(1));
            send.extend(words(&prose[prose.rfind('{').unwrap_or(0)..]));
        } else if line.starts_with(|first: char| first == '(' || first.is_ascii_lowercase()) {
            listed.push(words(line));
        }
    }
    for word in listed.iter_mut().flatten() {
        if let Some(index) = labels.get(word.as_str()) {
            word.clone_from(index);
        }
    }
    listed
}

/// Without comments, and without a sub-register of 0, which Mesa prints only at times.
fn words(line: &str) -> Vec<String> {
    let code: String = line.split("/*").map(|part| part.split_once("*/").map_or(part, |(_, after)| after)).collect();
    code.replace(".0<", "<").split([' ', ';']).filter(|word| !word.is_empty()).map(String::from).collect()
}

fn line(it: &Instruction, compacted: bool, target: &Target) -> String {
    if it.opcode == Opcode::Nop {
        return "nop".into();
    }
    let mut parts = vec![predicate(it, target), operation(it)];
    if let Some(send) = it.send {
        parts.push(message(it, send));
    } else if it.opcode.is_arithmetic() {
        let dst = it.dst;
        parts.push(format!("{}<{}>{:?}", register(dst.place, dst.ty), dst.stride, dst.ty));
        parts.extend((0..it.opcode.source_count()).map(|index| source(it, index)));
        if it.opcode.is_math() && it.opcode.form() == Form::Unary {
            parts.push(format!("null<8,8,1>{:?}", it.src[0].ty));
        }
    } else if it.opcode.is_sync() {
        parts.push(if it.src[0] == Source::NULL { "null<0,1,0>UB".into() } else { source(it, 0) });
    }
    parts.extend(["JIP:", "UIP:"].iter().zip(it.targets()).map(|(name, index)| format!("{name} {index}")));
    parts.extend(["{ align1".into(), channels(it)]);
    parts.extend(it.swsb.distance.map(|distance| distance.to_string()));
    parts.extend(it.swsb.token.map(|token| token.to_string()));
    // Mesa shows the bit of a send's `Serialize` under both of its names.
    let options = [
        (compacted, "compacted"),
        (it.acc_write, "AccWrEnable"),
        (it.options.serialize, "AccWrEnable FusionCtrl"),
        (it.ends_thread(), "EOT"),
        (true, "}"),
    ];
    parts.extend(options.iter().filter(|option| option.0).map(|option| option.1.into()));
    parts.join(" ")
}

fn predicate(it: &Instruction, target: &Target) -> String {
    let Some(predicate) = it.predicate else { return String::new() };
    // Groups have sizes just where there are only four flags.
    let size = |group| if target.flags > 4 { String::new() } else { format!("{group}h") };
    let mode = match predicate.mode {
        PredicateMode::PerLane => String::new(),
        PredicateMode::AnyVertical => ".anyv".into(),
        PredicateMode::AllVertical => ".allv".into(),
        PredicateMode::Any(group) => format!(".any{}", size(group)),
        PredicateMode::All(group) => format!(".all{}", size(group)),
    };
    format!("({}{}{mode})", if predicate.invert { '-' } else { '+' }, it.flag)
}

fn operation(it: &Instruction) -> String {
    let mnemonic = match it.opcode {
        Opcode::Sends => "send",
        Opcode::Sendsc => "sendc",
        Opcode::MathSqrt => "math.sqrt",
        Opcode::MathRsq => "math.rsq",
        Opcode::MathQuotient => "math.intdiv",
        Opcode::MathRemainder => "math.intmod",
        opcode => opcode.mnemonic(),
    };
    let (name, function) = mnemonic.split_once('.').map_or((mnemonic, String::new()), |(a, b)| (a, format!(" {b}")));
    let table = if it.opcode == Opcode::Bfn { format!("[{:#x}]", it.truth_table) } else { String::new() };
    let condition = it.condition.map_or("", |condition| match condition {
        Condition::Eq => ".z",
        Condition::Ne => ".nz",
        Condition::Gt => ".g",
        Condition::Ge => ".ge",
        Condition::Lt => ".l",
        Condition::Le => ".le",
        Condition::Overflow => ".o",
        Condition::Unordered => ".u",
    });
    let flag = if it.writes_flag() { format!(".{}", it.flag) } else { String::new() };
    format!("{name}{table}{}{function}{condition}{flag}({})", if it.saturate { ".sat" } else { "" }, it.exec_size)
}

fn channels(it: &Instruction) -> String {
    let group = match it.exec_size {
        ..8 => format!("{}N", it.channel_offset / 4 + 1),
        8 => format!("{}Q", it.channel_offset / 8 + 1),
        16 => format!("{}H", it.channel_offset / 16 + 1),
        _ => String::new(),
    };
    format!("{} {group}", if it.no_mask { "WE_all" } else { "" })
}

fn register(place: Place, ty: Type) -> String {
    let element = |byte: u8| usize::from(byte) / ty.bytes();
    match place {
        Place::Grf { reg, byte } => format!("g{reg}.{}", element(byte)),
        Place::Arf { reg: Arf::ChannelEnable, .. } => "mask0".into(),
        Place::Arf { reg, byte } => format!("{reg}.{}", element(byte)),
        Place::Indirect { index, offset } => {
            let index = if index == 0 { String::new() } else { format!(".{index}") };
            format!("g[a0{index}{}]", if offset == 0 { String::new() } else { format!(" {offset}") })
        }
        Place::Null | Place::Immediate(_) => "null".into(),
    }
}

fn source(it: &Instruction, index: usize) -> String {
    let Source { place, ty, region, negate, abs, .. } = it.src[index];
    if let Place::Immediate(bits) = place {
        return match ty {
            Type::D => format!("{}D", bits as i32),
            Type::W => format!("{}W", bits as i16),
            Type::F | Type::VF => format!("{bits:#x}{ty:?}"),
            Type::UW | Type::HF => format!("{bits:#06x}{ty:?}"),
            Type::UQ | Type::Q | Type::DF => format!("{bits:#018x}{ty:?}"),
            _ => format!("{bits:#010x}{ty:?}"),
        };
    }
    let region = match region {
        Region { vertical: Region::PER_ROW, width, horizontal } => format!("VxH,{width},{horizontal}"),
        _ if index == 2 => region.stride(2).map_or_else(String::new, |stride| format!("{stride},1,{stride}")),
        Region { vertical, width, horizontal } => format!("{vertical},{width},{horizontal}"),
    };
    let sign = if it.opcode.is_logic() { "~" } else { "-" };
    format!(
        "{}{}{}<{region}>{ty:?}",
        if negate { sign } else { "" },
        if abs { "(abs)" } else { "" },
        register(place, ty)
    )
}

fn message(it: &Instruction, send: SendFields) -> String {
    let run = |place: Place| place.grf().map_or("nullUD".into(), |reg| format!("g{reg}UD"));
    let payloads = match it.gathers_from() {
        Some(byte) => format!("r[s0.{byte}]"),
        None => format!("{} {}", run(it.src[0].place), run(it.src[1].place)),
    };
    let descriptor = |descriptor, low: u32| match descriptor {
        Descriptor::Immediate(bits) => format!("{:#010x}", bits | low),
        Descriptor::Address(index) => format!("a0.{index}<0>UD"),
    };
    let (main, extended) =
        (descriptor(send.descriptor, 0), descriptor(send.extended, u32::from(send.second_length) << 6));
    let function = SHARED_FUNCTIONS.split(' ').nth(send.sfid.0.into()).unwrap_or_default();
    format!("{} {payloads} {main} {extended} {function}", run(it.dst.place))
}
