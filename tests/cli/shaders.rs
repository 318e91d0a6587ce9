//! Each file in `tests/shaders` gives what the `@` lines of its first comment demand.
//!
//! | Line | Meaning |
//! |---|---|
//! | `@buffer B KIND ...` | Binding B of set 0: `zero N`, `ramp N`, `hash N` or `floats N` for N dwords, or `words W...` |
//! | `@groups X[,Y]` | The dispatch |
//! | `@flags ...`, `@define A=1 ...` | More flags; macros for GLSL |
//! | `@expect B W...` | The first dwords afterwards: `7`, `-7`, `0x7`, `1.5`, `inf`, `nan`, or `~1.5` to allow 1e-4 |
//! | `@sha B HEX` | The start of the SHA-256 of the whole binding afterwards |
//! | `@at-most COLUMN N`, `@at-least COLUMN N` | A figure of `exec` on those buffers, or else a column of `run` |
//! | `@same-position FLAGS`, twice | Under both sets of flags, the same operations compute the position |
//! | `@workload TEXT` | The file that `workload` writes holds this text |
//! | `@may-not-end`, `@may-refuse` | A stop at a limit, or the status `unsupported`, is right too |
//!
//! A file without `@buffer` must be `ok` under `run`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use genlab_test_support::tool_available;
use itertools::Itertools;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::{Desk, Reply};

const KEYS: [&str; 12] = [
    "buffer",
    "groups",
    "flags",
    "define",
    "expect",
    "sha",
    "at-most",
    "at-least",
    "same-position",
    "workload",
    "may-not-end",
    "may-refuse",
];
const CONFIGURATION: [(&str, &str); 4] =
    [("--allocator", "ssa"), ("--scheduler", "adaptive"), ("--grf", "128"), ("--simd", "16")];

#[test]
fn every_shader_gives_what_its_comment_demands() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/shaders");
    let files: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).sorted().collect();
    assert!(!files.is_empty());
    let faults = files.iter().filter_map(|file| Some((file, Case::new(file)?.check().err()?)));
    let faults = faults.map(|(file, fault)| format!("{}: {fault}", file.display())).join("\n");
    assert!(faults.is_empty(), "{faults}");
}

type Checked<T = ()> = Result<T, String>;

fn require(holds: bool, fault: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(fault()) }
}

struct Case {
    desk: Desk,
    shader: String,
    /// The key of each `@` line, and the words after it.
    lines: Vec<(String, Vec<String>)>,
}

impl Case {
    /// `None` if this build or this machine cannot read the file.
    fn new(file: &Path) -> Option<Case> {
        let (desk, text) = (Desk::new(), fs::read_to_string(file).unwrap());
        let mut shader = file.file_name().unwrap().to_str().unwrap().to_owned();
        desk.write(&shader, &text);
        if shader.ends_with(".spvasm") {
            tool_available("spirv-as").then_some(())?;
            let arguments = ["--target-env", "vulkan1.2", &shader, "-o", "case.spv"];
            Reply::from(desk.command("spirv-as").args(arguments).output().unwrap()).exits(0);
            shader = "case.spv".to_owned();
        } else if !shader.ends_with(".wgsl") && !cfg!(feature = "glsl") {
            return None;
        }
        let demands = text.lines().filter_map(|line| line.strip_prefix("// @").or(line.strip_prefix("; @")));
        let lines = demands.map(|line| {
            let mut words = line.split_whitespace().map(str::to_owned);
            let key = words.next().filter(|key| KEYS.contains(&key.as_str()));
            (key.unwrap_or_else(|| panic!("{shader}: unknown line `@{line}`")), words.collect())
        });
        Some(Case { lines: lines.collect(), desk, shader })
    }

    fn all(&self, key: &str) -> Vec<&[String]> {
        self.lines.iter().filter(|(found, _)| found == key).map(|(_, words)| &words[..]).collect()
    }

    fn has(&self, key: &str) -> bool {
        !self.all(key).is_empty()
    }

    /// What a command prints, if it succeeds.
    fn genlab(&self, command: &str, flags: &str) -> Checked<String> {
        let Reply { status, stdout, stderr } = self.desk.genlab(&format!("{command} {} {flags}", self.shader));
        if status == 0 { Ok(stdout) } else { Err(stderr + &stdout) }
    }

    fn flags(&self) -> String {
        let given = self.all("flags").concat();
        let defaults = CONFIGURATION.iter().filter(|(flag, _)| !given.iter().any(|word| word == flag));
        let macros = self.all("define").concat().into_iter().map(|name| format!("-D{name}"));
        defaults.map(|(flag, value)| format!("{flag} {value}")).chain(given.clone()).chain(macros).join(" ")
    }

    fn check(&self) -> Checked {
        if let [one, other] = self.all("same-position")[..] {
            let (one, other) = (self.position(one)?, self.position(other)?);
            return require(one == other, || format!("{one:?} against {other:?}"));
        }
        if self.has("workload") {
            return self.check_workload();
        }
        let mut figures = Value::Null;
        if self.has("buffer") {
            match self.execute() {
                Err(fault) if self.has("may-refuse") && fault.contains(": unsupported: ") => return Ok(()),
                Err(fault) if self.has("may-not-end") && fault.contains("limit") => return Ok(()),
                outcome => figures = outcome?,
            }
            self.check_buffers()?;
        }
        let bounds = [(1.0, "at-most"), (-1.0, "at-least")].map(|(sign, key)| (sign, key, self.all(key)));
        let is_static = |words: &&[String]| figures[&words[0]].is_null();
        let needs_row = figures.is_null() || bounds.iter().any(|(.., lines)| lines.iter().any(is_static));
        let row = if needs_row { self.row()? } else { BTreeMap::new() };
        for (sign, key, lines) in bounds {
            for words in lines {
                let (column, bound) = (&words[0], words[1].parse::<f64>().unwrap());
                let found = figures[column].as_f64().unwrap_or_else(|| row[column].parse().unwrap());
                require(sign * found <= sign * bound, || format!("{column} is {found}, not {key} {bound}"))?;
            }
        }
        Ok(())
    }

    /// Runs the shader on its buffers, and gives the figures.
    fn execute(&self) -> Checked<Value> {
        let groups = self.all("groups").concat().pop().unwrap_or("1".into());
        let mut flags = format!("{} --groups {groups} --out out", self.flags());
        for words in self.all("buffer") {
            let bytes: Vec<u8> = contents(&words[1], &words[2..]).into_iter().flat_map(u32::to_le_bytes).collect();
            self.desk.write(&format!("in{}", words[0]), bytes);
            flags += &format!(" --buffer 0.{0}=in{0}", words[0]);
        }
        self.genlab("exec", &flags)?;
        Ok(serde_json::from_str(&self.desk.read("out/stats.json")).unwrap())
    }

    fn check_buffers(&self) -> Checked {
        let bytes = |binding: &str| fs::read(self.desk.path(&format!("out/0.{binding}.bin"))).unwrap();
        for words in self.all("expect") {
            let found: Vec<u32> = bytes(&words[0]).as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
            for (index, word) in words[1..].iter().enumerate() {
                require(fits(word, found[index]), || format!("word {index} is {:#x}, not {word}", found[index]))?;
            }
        }
        self.all("sha").into_iter().try_for_each(|words| {
            let digest = hex::encode(Sha256::digest(bytes(&words[0])));
            require(digest.starts_with(&words[1]), || format!("binding {} has the digest {digest}", words[0]))
        })
    }

    fn row(&self) -> Checked<BTreeMap<String, String>> {
        let outcome = self.genlab("run", &format!("{} --jobs 1 --no-cache --out run", self.flags()));
        if !self.desk.path("run/results.csv").exists() {
            outcome?;
        }
        let mut table = csv::Reader::from_path(self.desk.path("run/results.csv")).unwrap();
        let row: BTreeMap<String, String> = table.deserialize().next().unwrap().unwrap();
        require(row["status"] == "ok", || format!("{}: {}", row["status"], row["detail"])).map(|()| row)
    }

    fn check_workload(&self) -> Checked {
        self.genlab("workload", "--out found")?;
        let files = fs::read_dir(self.desk.path("found")).unwrap().map(|entry| entry.unwrap().path());
        let file = files.filter(|path| path.extension().is_some_and(|it| it == "toml")).exactly_one().unwrap();
        let text = fs::read_to_string(file).unwrap();
        self.all("workload").into_iter().map(|words| words.join(" ")).try_for_each(|wanted| {
            let ends_there = |rest: &str| !rest.starts_with(|next: char| next.is_alphanumeric() || next == '.');
            require(text.split(&wanted).skip(1).any(ends_there), || format!("no `{wanted}` in\n{text}"))
        })
    }

    /// The float operations behind each component of the position.
    fn position(&self, flags: &[String]) -> Checked<Vec<String>> {
        let text = self.genlab("compile", &format!("--emit ir {}", flags.join(" ")))?;
        let definitions: BTreeMap<&str, &str> = text.lines().filter_map(|line| line.trim().split_once(" = ")).collect();
        let write = text.lines().find(|line| line.trim().starts_with("write_output")).expect("it is a vertex shader");
        let values = write.split(", ").skip(1).take(4);
        Ok(values.map(|value| operations(value, &definitions)).collect())
    }
}

/// The tree of float operations that computes a value, with `x` for all else.
fn operations(value: &str, definitions: &BTreeMap<&str, &str>) -> String {
    let definition = definitions.get(value).map_or("", |text| text.trim_start_matches("exact "));
    match definition.split_once(' ') {
        Some((name, operands)) if name.starts_with('f') => {
            format!("{name}({})", operands.split(", ").map(|it| operations(it, definitions)).sorted().join(","))
        }
        _ => "x".to_owned(),
    }
}

fn bits(word: &str) -> u32 {
    let integer = word.strip_prefix("0x").map_or_else(|| word.parse(), |digits| i64::from_str_radix(digits, 16));
    integer.map_or_else(|_| word.parse::<f32>().unwrap().to_bits(), |integer| integer as u32)
}

fn fits(word: &str, found: u32) -> bool {
    let float = f32::from_bits(found);
    match word.strip_prefix('~').map(|number| number.parse::<f32>().unwrap()) {
        Some(near) => (float - near).abs() <= 1e-4 * near.abs().max(1.0),
        None if word == "nan" => float.is_nan(),
        None => bits(word) == found,
    }
}

fn contents(kind: &str, words: &[String]) -> Vec<u32> {
    let hash = |index: u32| u32::from_le_bytes(Sha256::digest(index.to_string())[..4].try_into().unwrap());
    let indices = || 0..words[0].parse().unwrap();
    match kind {
        "words" => words.iter().map(|word| bits(word)).collect(),
        "zero" => indices().map(|_| 0).collect(),
        "ramp" => indices().collect(),
        "hash" => indices().map(hash).collect(),
        "floats" => indices().map(|index| ((hash(index) % 64) as f32 / 64.0).to_bits()).collect(),
        _ => panic!("`{kind}` is no kind of buffer"),
    }
}
