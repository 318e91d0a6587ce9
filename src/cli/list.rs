//! `genlab list`.

use clap::Args;
use clap::builder::PossibleValuesParser;
use genlab_backend::Thresholds;
use genlab_experiments::Registry;
use genlab_isa::Device;
use genlab_model::strategy::{Parameter, Strategy};
use itertools::Itertools;

use super::print;

#[derive(Args)]
#[command(after_help = "Examples:\n  genlab list\n  genlab list --device-file xe3 > mine.toml")]
pub struct List {
    /// Print only the description of a built-in device, to copy, change and pass to --device
    #[arg(long, value_name = "NAME", num_args = 0..=1, default_missing_value = "gen9", ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(Device::builtin_names()))]
    device_file: Option<String>,
}

impl List {
    pub fn run(&self, registry: &Registry) -> anyhow::Result<()> {
        if let Some(text) = self.device_file.as_deref().and_then(Device::builtin_text) {
            return print(text);
        }
        let sections = [
            section("Allocators (--allocator)", registry.allocators()),
            section("Spillers (--allocator SPILLER+ASSIGNER)", registry.spillers())
                + "  ALLOCATOR: any of the allocators, for its decisions on what has a slot when\n",
            section("Assigners (--allocator SPILLER+ASSIGNER)", registry.assigners()),
            section("Schedulers before allocation (--scheduler)", registry.schedulers()),
            section("Schedulers after allocation (--post-scheduler)", registry.post_schedulers()),
            section("Width policies (--simd, besides a number)", registry.width_policies()),
            section("Register policies (--grf, besides a number)", registry.register_policies()),
            format!(
                "Thresholds of the shared passes\n  Every allocator takes:\n{}  Every scheduler before allocation takes:\n{}  Every scheduler after allocation takes:\n{}",
                parameters(&Thresholds::of_allocators()),
                parameters(&Thresholds::of_schedulers()),
                parameters(&Thresholds::of_post_schedulers())
            ),
            devices(),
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

fn devices() -> String {
    let line = |device: Device| {
        let Device { name, eus_per_subslice, target, .. } = &device;
        let steps = device.steps().map(|step| format!("{} threads of {} GRFs", step.threads, step.grfs)).collect_vec();
        let steps =
            if let [first, _, .., last] = &steps[..] { format!("{first} to {last}") } else { steps.join(" or ") };
        let widths = target.widths.iter().join(", ");
        format!("  {name}: one subslice of {eus_per_subslice} EUs, each with {steps}; SIMD {widths}\n")
    };
    let lines: String = Device::builtin_names().filter_map(Device::builtin).map(line).collect();
    format!("Devices (--device)\n{lines}  FILE: your own; `genlab list --device-file NAME` prints one to start from\n")
}
