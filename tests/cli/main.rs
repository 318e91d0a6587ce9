//! The program as a user meets it. The shaders are WGSL, which every build reads.

mod bad_input;
mod cache;
mod compare;
mod constants;
mod corpus;
#[cfg(feature = "glsl")]
mod correlate;
#[cfg(unix)]
mod deaths;
mod draws;
mod examples;
mod exchange;
mod experiment_file;
mod explain;
mod external;
mod formats;
#[cfg(unix)]
mod interruption;
mod library;
mod limits;
mod lost_work;
mod manners;
mod occupancy;
mod ordinary_files;
mod resume;
mod run;
mod seeds;
mod shaders;
mod shards;
mod single;
#[cfg(target_os = "linux")]
mod slurm;
#[cfg(feature = "glsl")]
mod stages;
mod stale_inputs;
mod strategies;
mod thresholds;
mod tune;
#[cfg(unix)]
mod tutorial;
mod warnings;
mod waves;
mod widths;
mod workload;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use genlab_reports::{Row, Status};
use tempfile::TempDir;

const GENLAB: &str = env!("CARGO_BIN_EXE_genlab");

/// One configuration.
const ONE: &str = "--allocator linear-scan --scheduler pressure --grf 128";

/// Where a desk keeps found workloads, so that no test touches the user's.
const CACHE: &str = ".cache";

/// Multiplies each element of buffer 0.0 by `factor` into buffer 0.1.
fn scale(workgroup_size: u32, factor: u32) -> String {
    format!(
        "@group(0) @binding(0) var<storage, read> input: array<u32>;
        @group(0) @binding(1) var<storage, read_write> output: array<u32>;
        @id(4) override factor: u32 = {factor};
        @compute @workgroup_size({workgroup_size}) fn main(@builtin(global_invocation_id) id: vec3u) {{
            output[id.x] = input[id.x] * factor;
        }}"
    )
}

/// Keeps 24 values alive around a loop, which at SIMD16 take 48 registers and at SIMD8 take 24.
fn crowded() -> String {
    let each = |line: fn(u32) -> String| (0..24).map(line).collect::<String>();
    format!(
        "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
        @compute @workgroup_size(32) fn main(@builtin(global_invocation_id) id: vec3u) {{
            {} for (var i = 0u; i < (data[id.x] & 3u) + 1u; i++) {{ {} }} data[id.x] = {} 0u;
        }}",
        each(|n| format!("var v{n} = id.x * {}u;", n + 3)),
        each(|n| format!("v{n} = (v{n} ^ i) + v{};", (n + 1) % 24)),
        each(|n| format!("v{n} ^ ")),
    )
}

/// A folder to work in.
struct Desk(TempDir);

struct Reply {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Desk {
    fn new() -> Self {
        Desk(tempfile::Builder::new().prefix("génlab test ").tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn rows(&self, folder: &str) -> Vec<Row> {
        genlab_reports::read_results(&self.path(folder)).unwrap()
    }

    fn statuses(&self, folder: &str) -> Vec<Status> {
        self.rows(folder).iter().map(|row| row.status).collect()
    }

    /// Runs genlab with the words of `line`. A `~` in a word stands for a space.
    fn genlab(&self, line: &str) -> Reply {
        self.genlab_with(&[], line)
    }

    fn genlab_with(&self, environment: &[(&str, PathBuf)], line: &str) -> Reply {
        let words = line.split_whitespace().map(|word| word.replace('~', " "));
        self.command(GENLAB).envs(environment.iter().cloned()).args(words).output().unwrap().into()
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).env("GENLAB_WORKLOAD_CACHE", self.path(CACHE));
        command
    }
}

impl From<Output> for Reply {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Reply { status: output.status.code().unwrap(), stdout, stderr }
    }
}

impl Reply {
    #[track_caller]
    fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    fn says(self, words: &str) -> Self {
        assert!(self.stdout.contains(words) || self.stderr.contains(words), "{}{}", self.stdout, self.stderr);
        self
    }
}
