//! `genlab list`.

use clap::Args;
use genlab_backend::Thresholds;
use genlab_experiments::Registry;
use genlab_isa::Device;
use genlab_model::strategy::{Parameter, Strategy};

use super::print;

#[derive(Args)]
#[command(after_help = "Examples:\n  genlab list\n  genlab list --device-file > mine.toml")]
pub struct List {
    /// Print only the description of gen9, to copy, change and pass to --device
    #[arg(long)]
    device_file: bool,
}

impl List {
    pub fn run(&self, registry: &Registry) -> anyhow::Result<()> {
        if self.device_file {
            return print(Device::GEN9_TOML);
        }
        let sections = [
            section("Allocators (--allocator)", registry.allocators()),
            section("Spillers (--allocator SPILLER+ASSIGNER)", registry.spillers())
                + "  ALLOCATOR: any of the allocators, for its decisions on what has a slot when\n",
            section("Assigners (--allocator SPILLER+ASSIGNER)", registry.assigners()),
            section("Schedulers before allocation (--scheduler)", registry.schedulers()),
            section("Schedulers after allocation (--post-scheduler)", registry.post_schedulers()),
            section("Width policies (--simd, besides a number)", registry.width_policies()),
            format!(
                "Thresholds of the shared passes\n  Every allocator takes:\n{}  Every scheduler before allocation takes:\n{}",
                parameters(&Thresholds::of_allocators()),
                parameters(&Thresholds::of_schedulers())
            ),
            devices(&Device::gen9()),
            "Parameters follow the name: --allocator NAME:KEY=VALUE:KEY=VALUE\n".to_owned(),
        ];
        print(sections.join("\n"))
    }
}

fn section<T: ?Sized>(heading: &str, strategies: &[Strategy<T>]) -> String {
    let mut text = format!("{heading}\n");
    for strategy in strategies {
        text += &format!("  {}: {}\n", strategy.name(), strategy.summary());
        text += &parameters(strategy.parameters());
    }
    text
}

fn parameters(parameters: &[Parameter]) -> String {
    let line = |parameter: &Parameter| {
        let setting = format!("{}={}", parameter.name, parameter.default);
        format!("      {setting:24} {} ({})\n", parameter.summary.trim_end_matches('.'), parameter.domain)
    };
    parameters.iter().map(line).collect()
}

fn devices(device: &Device) -> String {
    let Device { name, grf_count, eus_per_subslice, threads_per_eu, .. } = device;
    format!(
        "Devices (--device)\n  \
         {name}: one subslice of {eus_per_subslice} EUs, each with {threads_per_eu} threads of {grf_count} GRFs\n  \
         FILE: your own; `genlab list --device-file` prints one to start from\n"
    )
}
