//! Changes to a text before naga reads it. Every line keeps its number.

use rustc_hash::FxHashSet;

use crate::source::tokens::{code, place, replace};

/// Standard extensions that naga refuses to see named. It has most of what they add, and refuses the rest where used.
const UNNAMED: [(&str, &[&str]); 2] = [
    ("enable", &["subgroups"]),
    (
        "requires",
        &[
            "unrestricted_pointer_parameters",
            "subgroup_id",
            "subgroup_uniformity",
            "texture_and_sampler_let",
            "texture_formats_tier1",
            "uniform_buffer_standard_layout",
        ],
    ),
];

/// The functions whose second argument is a lane. That may be signed or abstract, but naga takes only `u32`.
const WITH_LANE: [&str; 6] = [
    "subgroupBroadcast",
    "subgroupShuffle",
    "subgroupShuffleXor",
    "subgroupShuffleUp",
    "subgroupShuffleDown",
    "quadBroadcast",
];

/// `subgroupElect()`: no active lane is below this one.
const ELECT: &str = "(subgroupExclusiveAdd(1u) == 0u)";

pub fn reword(text: &str) -> String {
    let plain = without_block_comments(text);
    let code = code(&plain);
    let extent = |tokens: &[&str]| place(&plain, tokens[0]).start..place(&plain, tokens[tokens.len() - 1]).end;
    let blank = |tokens: &[&str]| (extent(tokens), " ".repeat(extent(tokens).len()));
    // A shader may declare a function under the name of a built-in one.
    let declared: FxHashSet<&str> = code.windows(2).filter(|pair| pair[0] == "fn").map(|pair| pair[1]).collect();
    let mut edits: Vec<_> = unnamed_extensions(&code).into_iter().map(blank).collect();
    for rest in (0..code.len()).map(|at| &code[at..]).filter(|rest| !declared.contains(rest[0])) {
        match rest {
            // It only chooses what is reported, and naga allows it in few places.
            ["@", "diagnostic", "(", inside @ ..] => {
                edits.extend(arguments(inside).map(|inside| blank(&rest[..inside.len() + 4])));
            }
            ["subgroupElect", "(", ")", ..] => edits.push((extent(&rest[..3]), ELECT.to_owned())),
            // naga cannot work this out in a constant expression.
            ["bitcast", "<", ty, ">", "(", inside @ ..] => edits.extend(arguments(inside).and_then(|inside| {
                Some((extent(&rest[..inside.len() + 6]), literal(ty, literal_bits(&inside.concat())?)?))
            })),
            [function, "(", inside @ ..] if WITH_LANE.contains(function) => {
                if let Some(lane) = arguments(inside).and_then(last_argument).map(extent) {
                    edits.extend([(lane.start..lane.start, "u32(".to_owned()), (lane.end..lane.end, ")".to_owned())]);
                }
            }
            _ => {}
        }
    }
    replace(text, edits)
}

/// The text with spaces for its block comments, which nest, unlike those that the lexer knows.
fn without_block_comments(text: &str) -> String {
    let (mut plain, mut rest, mut depth) = (String::with_capacity(text.len()), text, 0);
    while !rest.is_empty() {
        let (length, depth_after) = match rest.as_bytes() {
            [b'/', b'/', ..] if depth == 0 => (rest.find('\n').unwrap_or(rest.len()), 0),
            [b'/', b'*', ..] => (2, depth + 1),
            [b'*', b'/', ..] if depth > 0 => (2, depth - 1),
            _ => (rest.ceil_char_boundary(1), depth),
        };
        if depth + depth_after == 0 {
            plain += &rest[..length];
        } else {
            plain.extend(std::iter::repeat_n(' ', length));
        }
        (rest, depth) = (&rest[length..], depth_after);
    }
    plain
}

/// The runs of tokens that name an [`UNNAMED`] extension.
fn unnamed_extensions<'t>(code: &'t [&'t str]) -> Vec<&'t [&'t str]> {
    let mut runs = Vec::new();
    for directive in code.split_inclusive(|&token| token == ";") {
        let [keyword, list @ .., ";"] = directive else { continue };
        let Some((_, unnamed)) = UNNAMED.iter().find(|(word, _)| word == keyword) else { continue };
        // Each is a name and the comma after it, which the last may have too.
        let (ours, others): (Vec<_>, Vec<_>) = list.chunks(2).partition(|item| unnamed.contains(&item[0]));
        runs.extend(if others.is_empty() && !ours.is_empty() { vec![directive] } else { ours });
    }
    runs
}

/// The tokens up to the bracket that closes one just before them.
fn arguments<'t>(tokens: &'t [&'t str]) -> Option<&'t [&'t str]> {
    let mut depth = 1;
    let closes = |&token: &&str| {
        depth += i32::from(token == "(") - i32::from(token == ")");
        depth == 0
    };
    tokens.iter().position(closes).map(|end| &tokens[..end])
}

/// What follows the last comma outside brackets, apart from a trailing one.
fn last_argument<'t>(arguments: &'t [&'t str]) -> Option<&'t [&'t str]> {
    let (arguments, mut depth) = (arguments.strip_suffix(&[","]).unwrap_or(arguments), 0);
    let comma = arguments.iter().rposition(|&token| {
        depth += i32::from(token == ")") - i32::from(token == "(");
        token == "," && depth == 0
    })?;
    let last = &arguments[comma + 1..];
    // A comma in the parameters of a type, as in `array<u32, 2>(a, b)[i]`, separates no arguments.
    (!matches!(last, [] | [_, ">", "(", ..])).then_some(last)
}

/// The bits of a literal of 32 bits, or of an abstract one that becomes such.
fn literal_bits(literal: &str) -> Option<u32> {
    let (sign, digits) = literal.strip_prefix('-').map_or((1, literal), |digits| (-1, digits));
    if !digits.starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    let number = digits.strip_suffix(['u', 'i']).unwrap_or(digits);
    let integer = match number.strip_prefix("0x").or(number.strip_prefix("0X")) {
        Some(hexadecimal) => i64::from_str_radix(hexadecimal, 16).ok()?,
        None => match number.parse() {
            Ok(integer) => integer,
            Err(_) => {
                let float = literal.strip_suffix('f').unwrap_or(literal).parse::<f32>().ok();
                return float.filter(|float| float.is_finite()).map(f32::to_bits);
            }
        },
    };
    let (signed, unsigned) = (i32::try_from(sign * integer).ok(), u32::try_from(sign * integer).ok());
    match digits.chars().last()? {
        'u' => unsigned,
        'i' => signed.map(i32::cast_unsigned),
        _ => unsigned.or(signed.map(i32::cast_unsigned)),
    }
}

/// `None` for an infinity or a NaN, which no constant can be.
fn literal(ty: &str, bits: u32) -> Option<String> {
    match ty {
        "u32" => Some(format!("u32({bits})")),
        "i32" => Some(format!("i32({})", bits.cast_signed())),
        "f32" if f32::from_bits(bits).is_finite() => Some(format!("f32({:e})", f64::from(f32::from_bits(bits)))),
        _ => None,
    }
}
