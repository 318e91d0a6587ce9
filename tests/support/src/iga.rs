//! Checks a binary against Intel's assembler, `iga64`.
//!
//! Two round trips must both lead back to the instructions that we decode, with no warning:
//!
//! 1. `iga64` disassembles the binary and assembles its own text. So it reads every field that we read.
//! 2. `iga64` assembles our text. So each field means to it what we print for it, which a fault shared by our encoder
//!    and decoder would not survive.

use std::path::Path;
use std::process::Command;

use genlab_isa::{
    DecodeError, Descriptor, Destination, GEN8, Instruction, Opcode, SendFields, Sfid, Source, Target, assembly, decode,
};

/// What `iga64` calls the targets that it knows.
const PLATFORMS: [(&str, &str); 5] =
    [("gen8", "8"), ("gen9", "9"), ("gen11", "11"), ("xe-lp", "12p1"), ("xe-hpg", "12p71")];

#[derive(Debug, thiserror::Error)]
pub enum Disagreement {
    #[error("cannot run iga64: {0}")]
    Io(#[from] std::io::Error),
    #[error("iga64 does not know {0}")]
    Unknown(&'static str),
    #[error(transparent)]
    Decode(#[from] DecodeError),
    #[error("iga64 refused the code:\n{0}")]
    Refused(String),
    #[error("instruction {index} is `{ours}`, but by way of {route} it is `{theirs}`")]
    Differs { index: usize, route: &'static str, ours: String, theirs: String },
    /// Reported only if all else agrees.
    #[error("iga64 warned:\n{0}")]
    Warned(String),
}

/// Whether `iga64` is installed. See [`tool_available`](crate::tool_available).
pub fn available() -> bool {
    crate::tool_available("iga64")
}

/// Whether `iga64` can judge the target's code.
pub fn knows(target: &Target) -> bool {
    platform(target).is_ok()
}

fn platform(target: &Target) -> Result<&'static str, Disagreement> {
    PLATFORMS.iter().find(|row| row.0 == target.name).map(|row| row.1).ok_or(Disagreement::Unknown(target.name))
}

/// Runs both round trips, with their files in `folder`.
pub fn cross_check(code: &[u8], target: &Target, folder: &Path) -> Result<(), Disagreement> {
    let ours = decode(code, target)?.instructions;
    let (disassembly, mut warnings) = run(&["-d", "-Xprint-hex-floats"], code, target, folder)?;
    // It cannot always compact again what it read as compact.
    let disassembly = String::from_utf8_lossy(&disassembly).replace("Compacted,", "").replace(",Compacted", "");
    let disassembly = disassembly.replace("{Compacted}", "").into_bytes();
    for (route, text) in [("iga64's disassembly", disassembly), ("our text", assembly(&ours, target).into_bytes())] {
        let (code, messages) = run(&["-a", "-Wall"], &text, target, folder)?;
        let theirs = decode(&code, target)?.instructions;
        // It pads its output to a multiple of 16 bytes.
        let theirs = if theirs.len() == ours.len() + 1 && theirs.last() == Some(&Instruction::nop()) {
            &theirs[..ours.len()]
        } else {
            &theirs
        };
        let differs = |&index: &usize| {
            ours.get(index).map(|it| as_text_has_it(it, target))
                != theirs.get(index).map(|it| as_text_has_it(it, target))
        };
        if let Some(index) = (0..ours.len().max(theirs.len())).find(differs) {
            let show =
                |code: &[Instruction]| code.get(index).map_or("nothing".into(), |it| it.text(target).to_string());
            return Err(Disagreement::Differs { index, route, ours: show(&ours), theirs: show(theirs) });
        }
        warnings += &without_false_warnings(&messages, target);
    }
    if warnings.is_empty() { Ok(()) } else { Err(Disagreement::Warned(warnings)) }
}

/// `iga64` lacks the multiply of two dwords in its table of Gen8's types. Mesa and IGC both use it there.
fn without_false_warnings(messages: &str, target: &Target) -> String {
    // A warning is its text, the instruction, and a line that points into that.
    let lines: Vec<&str> = messages.split_inclusive('\n').collect();
    let is_false = |warning: &&[&str]| match warning {
        [text, instruction, _] if *target == GEN8 && text.contains("invalid operand type combination") => {
            instruction.contains("mul (") && instruction.matches(":d").count() == 3
        }
        _ => false,
    };
    lines.chunks(3).filter(|warning| !is_false(warning)).flatten().copied().collect()
}

/// `iga64` prints neither the lanes nor the predicate of `sync`, and no type or region for a return address. Before Xe
/// it prints no shared function for a send whose extended descriptor is in a0.
fn as_text_has_it(it: &Instruction, target: &Target) -> Instruction {
    if let (Some(send @ SendFields { extended: Descriptor::Address(_), .. }), None) = (it.send, target.scoreboard) {
        return Instruction { send: Some(SendFields { sfid: Sfid(0), ..send }), ..*it };
    }
    match it.opcode {
        Opcode::Call => it.dst(Destination { place: it.dst.place, ..Destination::NULL }),
        Opcode::Ret => it.sources(&[Source { place: it.src[0].place, ..Source::NULL }]),
        _ if it.opcode.is_sync() => {
            Instruction { exec_size: 1, channel_offset: 0, predicate: None, flag: Default::default(), ..*it }
        }
        _ => *it,
    }
}

/// `iga64`'s listing, whose comments say what each message does.
pub fn disassemble(code: &[u8], target: &Target, folder: &Path) -> Result<String, Disagreement> {
    Ok(String::from_utf8_lossy(&run(&["-d"], code, target, folder)?.0).into_owned())
}

/// The output file, and any warnings, which leave the exit status 0.
fn run(arguments: &[&str], input: &[u8], target: &Target, folder: &Path) -> Result<(Vec<u8>, String), Disagreement> {
    let (from, to) = (folder.join("iga-input"), folder.join("iga-output"));
    std::fs::write(&from, input)?;
    let output = Command::new("iga64")
        .arg(format!("-p={}", platform(target)?))
        .args(arguments)
        .arg(from)
        .arg("-o")
        .arg(&to)
        .output()?;
    let messages = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() { Ok((std::fs::read(to)?, messages)) } else { Err(Disagreement::Refused(messages)) }
}
