//! Older versions of GLSL, reworded as ones that glslang turns into SPIR-V.
//!
//! Only the `#version` line and single words change, so every line keeps its number. The
//! preprocessor still sees the version that the file states.

use super::prepare::{VersionDirective, is_directive};
use crate::Stage;
use crate::source::tokens::{blank, code};

/// Stands for the macros that only OpenGL ES defines, as none that starts with `GL_` can be added.
const ES_MACRO: &str = "GENLAB_OPENGL_ES";
const ES_MACROS: [&str; 5] =
    ["GL_ES", "GL_OES_standard_derivatives", "GL_EXT_shader_texture_lod", "GL_EXT_frag_depth", "GL_EXT_draw_buffers"];

/// The outputs that are no longer built in, with a name and an array length for each.
const OUTPUTS: [(&str, &str, &str); 2] = [("gl_FragColor", "FragColor_", ""), ("gl_FragData", "FragData_", "[8]")];

/// A function of the old kind is `texture`, then one of the dimensions, one of the forms, and perhaps a vendor.
const DIMENSIONS: [&str; 4] = ["1D", "2D", "3D", "Cube"];
const FORMS: [&str; 6] = ["", "Lod", "Grad", "Proj", "ProjLod", "ProjGrad"];

/// Counts as a version after all others, whose words are taken whatever the target.
const VULKAN: u32 = u32::MAX;

/// Words that a shader may use as names, and the desktop version that makes them keywords or functions.
const LATER_WORDS: [(u32, &str); 8] = [
    (120, "centroid transpose outerProduct"),
    (130, "flat smooth noperspective layout uint filter common partition active"),
    (130, "round roundEven trunc modf isnan isinf sinh cosh tanh asinh acosh atanh textureSize texelFetch"),
    (150, "inverse determinant"),
    (400, "sample patch precise subroutine resource fma frexp ldexp bitCount findLSB findMSB bitfieldExtract"),
    (400, "bitfieldInsert bitfieldReverse packUnorm4x8 packSnorm4x8 unpackUnorm4x8 unpackSnorm4x8 textureGather"),
    (430, "buffer coherent restrict readonly writeonly"),
    (VULKAN, "sampler samplerShadow"),
];

#[derive(Clone, Copy)]
pub struct OldVersion {
    stated: u32,
    is_es: bool,
    stage: Stage,
}

impl OldVersion {
    /// The version of a text that needs rewording. One that states none counts as WebGL's first.
    pub fn of(text: &str, stage: Stage) -> Option<OldVersion> {
        let words = VersionDirective::find(text).map_or(vec!["100"], |directive| directive.words);
        let (stated, profile) = (words.first()?.parse().ok()?, words.get(1).copied());
        let is_es = matches!((stated, profile), (100, None) | (300, Some("es")));
        let is_old = matches!(stated, 110 | 120 | 130 | 140 | 150 | 330 | 400 | 410);
        (is_es || is_old || profile == Some("compatibility")).then_some(OldVersion { stated, is_es, stage })
    }

    /// The desktop version with the same words.
    fn desktop(self) -> u32 {
        match self.stated {
            100 => 110,
            300 => 330,
            stated => stated,
        }
    }

    /// The other versions are kept, since extensions may give them later words.
    pub fn is_raised(self) -> bool {
        self.is_es || self.stated < 140
    }

    fn target(self) -> u32 {
        if self.is_raised() { 450 } else { self.stated.max(330) }
    }

    /// The text of the main file, with a version that glslang takes.
    pub fn reword_main(self, text: &str) -> String {
        let version = format!("#version {}", self.target());
        let mut text = self.reword(text);
        match VersionDirective::find(&text).map(|directive| directive.bytes) {
            Some(bytes) => text.replace_range(bytes, &version),
            None => text.insert_str(0, &format!("{version}\n#line 1\n")),
        }
        text
    }

    /// The declarations that the reworded `text` relies on.
    pub fn preamble(self, text: &str) -> String {
        let outputs = OUTPUTS.iter().filter(|(old, ..)| self.stage == Stage::Fragment && text.contains(old));
        let mut preamble: String = outputs.map(|(_, name, length)| format!("out vec4 {name}{length};\n")).collect();
        if self.is_es {
            preamble += &format!("#define {ES_MACRO} 1\n");
        }
        preamble
    }

    pub fn reword(self, text: &str) -> String {
        let is_letter = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        let (text, mut reworded) = (self.without_invariant_inputs(text), String::new());
        for line in text.split_inclusive('\n') {
            if is_directive(line, "extension") && self.is_es {
                // The desktop language has what these add, but not all their names.
                reworded += &line.replace("require", "enable");
            } else if is_directive(line, "include") {
                reworded += line;
            } else {
                for piece in line.split_inclusive(|letter| !is_letter(letter)) {
                    let (word, after) = piece.split_at(piece.find(|letter| !is_letter(letter)).unwrap_or(piece.len()));
                    reworded += self.replacement(word).as_deref().unwrap_or(word);
                    reworded += after;
                }
            }
        }
        reworded
    }

    /// Early versions make a fragment shader repeat `invariant` on its inputs, and later ones forbid that.
    fn without_invariant_inputs(self, text: &str) -> String {
        if self.stage != Stage::Fragment || !self.is_raised() {
            return text.to_owned();
        }
        let code = code(text);
        let dropped = (0..code.len()).flat_map(|at| match code[at..] {
            ["invariant", "varying" | "in", ..] | ["invariant", _, "varying" | "in", ..] => &code[at..=at],
            ["invariant", name, ";", ..]
                if self.desktop() < 130 && OUTPUTS.iter().all(|(output, ..)| *output != name) =>
            {
                &code[at..at + 3]
            }
            _ => &[],
        });
        blank(text, &dropped.copied().collect::<Vec<_>>())
    }

    fn replacement(self, word: &str) -> Option<String> {
        if let Some(rest) = word.strip_prefix("texture") {
            let form = DIMENSIONS.iter().find_map(|dimension| rest.strip_prefix(dimension));
            match form.map(|form| form.trim_end_matches("EXT").trim_end_matches("ARB")) {
                Some(form) if FORMS.contains(&form) => return Some(format!("texture{form}")),
                _ if self.desktop() < 130 && FORMS.contains(&rest) => return Some(format!("{word}_")),
                _ => {}
            }
        }
        let is_taken = |&(since, words): &(u32, &str)| {
            self.desktop() < since
                && (self.is_raised() || since == VULKAN)
                && words.split(' ').any(|later| later == word)
        };
        Some(match word {
            "__VERSION__" => self.stated.to_string(),
            "attribute" => "in".into(),
            "varying" => if self.stage == Stage::Vertex { "out" } else { "in" }.into(),
            "gl_FragDepthEXT" => "gl_FragDepth".into(),
            _ if self.is_es && ES_MACROS.contains(&word) => ES_MACRO.into(),
            _ if LATER_WORDS.iter().any(is_taken) => format!("{word}_"),
            _ => OUTPUTS.iter().find(|(old, ..)| *old == word)?.1.into(),
        })
    }
}
