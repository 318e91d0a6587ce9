//! `genlab corpus generate`.

use std::path::PathBuf;

use anyhow::Context;
use clap::{Args, value_parser};
use genlab_corpus::Shape;

use super::{run_command, shaders};
use crate::cli::print;

const EXAMPLES: &str = "\
Examples:
  genlab corpus generate --out random --count 100
  genlab corpus generate --out tight --pressure 120 --divergence 0.9 --tuples 0.3";

/// Write seeded random compute shaders that always end
///
/// A file's name holds all its settings, so several families can share a folder.
#[derive(Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Generate {
    /// The folder for them
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// How many, up to 100000
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u32).range(1..=100_000))]
    count: u32,
    /// The seed of the first; the others count up from it
    #[arg(long, value_name = "N", default_value_t = Shape::default().seed)]
    seed: u64,
    /// Statements in each, up to 20000
    #[arg(long, value_name = "N", default_value_t = Shape::default().size)]
    #[arg(value_parser = value_parser!(u32).range(1..=20_000))]
    size: u32,
    /// Per-lane values that are live throughout, up to 1024
    #[arg(long, value_name = "N", default_value_t = Shape::default().pressure)]
    #[arg(value_parser = value_parser!(u32).range(1..=1024))]
    pressure: u32,
    /// The share of conditions and loop bounds that differ between lanes, from 0 to 1
    #[arg(long, value_name = "X", default_value_t = Shape::default().divergence, value_parser = share)]
    divergence: f32,
    /// The share of statements that load or store vectors, from 0 to 1
    #[arg(long, value_name = "X", default_value_t = Shape::default().tuples, value_parser = share)]
    tuples: f32,
}

fn share(text: &str) -> Result<f32, &'static str> {
    // `abs` keeps -0 from naming files of its own.
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).map(f32::abs).ok_or("expected a number from 0 to 1")
}

impl Generate {
    pub fn run(&self) -> anyhow::Result<()> {
        let last = self.seed.checked_add(u64::from(self.count) - 1).context("--seed plus --count passes 64 bits")?;
        let programs = (self.seed..=last).map(|seed| self.program(seed));
        genlab_reports::add_files(programs.map(|(path, shape)| (path, move || shape.generate())))?;
        let command = run_command(std::slice::from_ref(&self.out))?;
        print(format!("{} in {}. To run them:\n  {command}\n", shaders(self.count as usize), self.out.display()))
    }

    fn program(&self, seed: u64) -> (PathBuf, Shape) {
        let Generate { size, pressure, divergence, tuples, .. } = *self;
        let mut shape = Shape::default();
        (shape.seed, shape.size, shape.pressure) = (seed, size, pressure);
        (shape.divergence, shape.tuples) = (divergence, tuples);
        let name = format!("size{size}_pressure{pressure}_divergence{divergence}_tuples{tuples}_seed{seed}.wgsl");
        (self.out.join(name), shape)
    }
}
