//! The flags for the size of searched workloads.

use clap::{Args, value_parser};
use genlab_experiments::WorkloadSize;
use genlab_workloads::Waves;

#[derive(Args)]
pub struct SizeFlags {
    #[arg(help = format!("Repeat a searched dispatch or draw until it fills the device N times over, at every width [default: {}]", Waves::DEFAULT))]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(Waves::MAX)))]
    waves: Option<u32>,
    /// Give a wave at least N threads, to get the workloads of a run that had a larger device
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(Waves::MAX_THREADS)))]
    wave_threads: Option<u32>,
}

impl SizeFlags {
    /// `size`, with what the flags give in place of its own.
    pub fn over(&self, mut size: WorkloadSize) -> WorkloadSize {
        (size.waves, size.wave_threads) = (self.waves.or(size.waves), self.wave_threads.or(size.wave_threads));
        size
    }
}
