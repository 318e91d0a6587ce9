//! Tells from its tokens that a text is not in Vulkan's dialect.
//!
//! glslang parses its built-in functions anew for each dialect, which takes far longer than a shader does. So an
//! attempt that is bound to fail is worth leaving out.

use super::versions::OldVersion;
use crate::Stage;
use crate::source::tokens::tokens;

const PRECISIONS: [&str; 3] = ["lowp", "mediump", "highp"];
const SCALARS: [&str; 4] = ["float", "int", "uint", "bool"];
/// Followed by a size.
const COMPOSITES: [&str; 5] = ["vec", "ivec", "uvec", "bvec", "mat"];

/// False where it takes the preprocessor to tell.
pub fn is_plainly_opengl(text: &str, stage: Stage) -> bool {
    OldVersion::of(text, stage).is_some_and(OldVersion::is_raised) || has_loose_uniform(text)
}

/// Whether a number is declared `uniform` outside any block and any `#if`.
fn has_loose_uniform(text: &str) -> bool {
    let tokens: Vec<&str> = tokens(text).filter(|token| !PRECISIONS.contains(token)).collect();
    let (mut conditions, mut braces) = (0, 0);
    for line in tokens.split(|&token| token == "\n") {
        match line {
            ["#", "if" | "ifdef" | "ifndef", ..] => conditions += 1,
            ["#", "endif", ..] => conditions -= 1,
            // A macro or a condition may open a block.
            [first, ..] if (*first == "#" || conditions != 0) && line.contains(&"{") => return false,
            ["uniform", ty, ..] if conditions == 0 && braces == 0 && is_number(ty) => return true,
            _ => braces += line.iter().map(|&token| i32::from(token == "{") - i32::from(token == "}")).sum::<i32>(),
        }
    }
    false
}

fn is_number(ty: &str) -> bool {
    SCALARS.contains(&ty) || ty.strip_suffix(['2', '3', '4']).is_some_and(|kind| COMPOSITES.contains(&kind))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_vulkan_must_refuse_is_opengl() {
        let plain = |text: &str| is_plainly_opengl(text, Stage::Fragment);
        for text in ["void main() {}", "#version 300 es", "#version 450\nstruct S { int a; };\nuniform highp vec3 v;"] {
            assert!(plain(text), "{text}");
        }
        for body in [
            "uniform sampler2D picture; // uniform float k;",
            "uniform Block {\nuniform float k;\n};",
            "#ifndef VULKAN\nuniform float k;\n#endif",
            "#define OPEN uniform Block {\nOPEN\nuniform float k;\n};",
        ] {
            assert!(!plain(&format!("#version 450\n{body}")), "{body}");
        }
    }
}
