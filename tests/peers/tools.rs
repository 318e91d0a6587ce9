//! Runs genlab and the outside tools in a temporary folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use genlab_test_support::tool_available;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use tempfile::TempDir;

pub const GENLAB: &str = env!("CARGO_BIN_EXE_genlab");
const LAVAPIPE_RUN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tools/peers/lavapipe-run");
const MESA_COMPILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tools/peers/mesa-compile");
/// Where `get-mesa` must have unpacked Mesa 26.1, and the flag that takes it through a link in a test's folder.
const CURRENT_MESA_FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/mesa");
pub const CURRENT_MESA: &str = "--mesa current-mesa";

/// Beside `gen9`. mesa-compile takes these names too.
pub const OTHER_DEVICES: [&str; 6] = ["gen8", "gen11", "xe-lp", "xe-hpg", "xe2", "xe3"];

/// The narrowest SIMD width, which is also that of vertex shaders.
pub fn narrowest(device: &str) -> u32 {
    genlab_isa::Device::builtin(device).unwrap().target.vertex_width.lanes().into()
}

/// What `tools/peers` needs of the system.
const PROGRAMS: [&str; 4] = ["python3", "g++", "glslangValidator", "spirv-as"];
const FILES: [&str; 4] = [
    "/usr/include/vulkan/vulkan.h",
    "/usr/include/xf86drm.h",
    "/usr/share/vulkan/icd.d/lvp_icd.x86_64.json",
    "/usr/share/vulkan/icd.d/intel_icd.x86_64.json",
];

pub fn random(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

pub fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Folder(tempfile::tempdir().unwrap())
    }

    /// `None`, and says that the test is skipped, unless Mesa and its tools are installed.
    pub fn with_mesa() -> Option<Self> {
        if let Some(missing) = FILES.iter().find(|file| !Path::new(file).exists()) {
            genlab_test_support::skip(format!("{missing} is missing; see tools/peers/README.md"));
            return None;
        }
        PROGRAMS.into_iter().all(tool_available).then(Folder::new)
    }

    /// Likewise, but the flag [`CURRENT_MESA`] also works in it.
    pub fn with_current_mesa() -> Option<Self> {
        if !Path::new(CURRENT_MESA_FOLDER).join("VERSION").exists() {
            genlab_test_support::skip("Mesa 26.1 is missing; run: tools/peers/get-mesa target/mesa");
            return None;
        }
        let folder = Folder::with_mesa()?;
        #[cfg(unix)]
        std::os::unix::fs::symlink(CURRENT_MESA_FOLDER, folder.path("current-mesa")).unwrap();
        Some(folder)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// `arguments` are separated by spaces.
    pub fn attempt(&self, program: &str, arguments: &str) -> Output {
        let mut command = Command::new(program);
        command
            .env("GENLAB_WORKLOAD_CACHE", self.path("workload-cache"))
            .args(arguments.split_whitespace())
            .current_dir(&self.0)
            .output()
            .unwrap()
    }

    /// Standard output, of a command that must succeed.
    pub fn run(&self, program: &str, arguments: &str) -> String {
        let Output { status, stdout, stderr } = self.attempt(program, arguments);
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(status.success(), "{program} {arguments}: {status}\n{stdout}{stderr}");
        stdout
    }

    /// Puts Mesa's binaries into `dumps`, and gives its table of figures.
    pub fn mesa_compile(&self, arguments: &str) -> String {
        self.run(MESA_COMPILE, &format!("{arguments} --repeat 0 --dump dumps"))
    }

    /// What lavapipe leaves in binding 0.1.
    pub fn lavapipe(&self, arguments: &str) -> Vec<u32> {
        self.output(LAVAPIPE_RUN, arguments)
    }

    /// What `genlab exec` leaves in binding 0.1.
    pub fn exec(&self, arguments: &str) -> Vec<u32> {
        self.output(GENLAB, &format!("exec {arguments}"))
    }

    /// Removes the file, so that no run can pass on an earlier one's.
    fn output(&self, program: &str, arguments: &str) -> Vec<u32> {
        self.run(program, &format!("{arguments} --out out"));
        let output = words(&self.read("out/0.1.bin"));
        fs::remove_file(self.path("out/0.1.bin")).unwrap();
        output
    }

    /// A figure of the last `genlab exec`.
    pub fn statistic(&self, name: &str) -> u64 {
        serde_json::from_slice::<serde_json::Value>(&self.read("out/stats.json")).unwrap()[name].as_u64().unwrap()
    }
}
