//! How large the searched workloads of an experiment are.

use genlab_isa::Device;
use genlab_workloads::Waves;
use serde::Serialize;

/// Smaller devices get Gen9's workloads, so that their runs can be compared with its.
const LEAST_THREADS: u32 = 56;

/// One size serves every width and device of a run, so that all rows of a shader have the same workload.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct WorkloadSize {
    /// How many times a searched dispatch or draw fills the largest device, if not [`Waves::DEFAULT`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waves: Option<u32>,
    /// The threads of a larger device that is not in the run, whose workloads are wanted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wave_threads: Option<u32>,
}

impl WorkloadSize {
    pub fn on<'a>(self, devices: impl IntoIterator<Item = &'a Device>) -> Waves {
        let threads = devices.into_iter().map(|device| device.eus_per_subslice * device.threads_per_eu);
        Waves {
            count: self.waves.unwrap_or(Waves::DEFAULT),
            threads: threads.chain(self.wave_threads).fold(LEAST_THREADS, u32::max),
        }
    }

    /// The same size on these devices, with no key that it could do without.
    pub(crate) fn shortest(self, devices: &[&Device]) -> Self {
        let own = WorkloadSize::default().on(devices.iter().copied());
        WorkloadSize {
            waves: self.waves.filter(|&count| count != own.count),
            wave_threads: self.wave_threads.filter(|&threads| threads > own.threads),
        }
    }

    /// The words that give another command this size, on any one of these devices.
    pub(crate) fn flags(self, devices: &[&Device]) -> Vec<String> {
        let threads = self.on(devices.iter().copied()).threads;
        let is_implied = devices.iter().all(|&device| WorkloadSize::default().on([device]).threads == threads);
        let flags = [("--waves", self.shortest(devices).waves), ("--wave-threads", (!is_implied).then_some(threads))];
        flags.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?.to_string()])).flatten().collect()
    }
}
