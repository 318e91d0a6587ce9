//! The command line: one module for each command, and the flags that they share.

mod compare;
mod compile;
mod completions;
mod corpus;
mod correlate;
pub mod embed;
mod exec;
mod explain;
mod flags;
mod list;
mod merge;
mod prepare;
mod report;
mod run;
mod schedule_gap;
mod session;
mod slurm;
mod tune;
mod workload;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Context;
use clap::{CommandFactory, Parser, Subcommand};
use genlab_experiments::{Failure, Host, Registry};
use genlab_reports::Verdict;

const EXAMPLES: &str = "\
Examples:
  genlab run                                      The default matrix on the built-in corpus
  genlab run shaders/ --allocator coloring,ilp --grf 128,64 --out study
  genlab compile blur.comp --emit asm --grf 48
  genlab report study --baseline ilp

Environment:
  GENLAB_LOG=genlab_allocators=trace              Trace decisions on standard error

Exit status:
  0  Some cell is ok, and the rest were refused with a reason
  1  Some cell is wrong or crashed, or under --strict is not ok; or --fail-above is exceeded
  2  Bad usage, or no cell could be run";

/// Compares register allocators and instruction schedulers on Intel Gen GPUs, without a GPU
#[derive(Parser)]
#[command(name = "genlab", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Run),
    Merge(merge::Merge),
    Slurm(slurm::Slurm),
    Tune(tune::Tune),
    ScheduleGap(schedule_gap::ScheduleGap),
    Compile(compile::Compile),
    Exec(exec::Exec),
    Explain(explain::Explain),
    Workload(workload::Workload),
    Report(report::Report),
    Compare(compare::Compare),
    Correlate(correlate::Correlate),
    /// Show, download or generate shaders
    #[command(subcommand, after_help = corpus::EXAMPLES)]
    Corpus(corpus::Corpus),
    /// Show the allocators, spillers, assigners, schedulers and devices, with their parameters
    List(list::List),
    Completions(completions::Completions),
}

/// The exit statuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Success = 0,
    Wrong = 1,
    NotRun = 2,
}

/// Runs the command in the program's arguments with these strategies.
///
/// After a run that was killed it starts the program again with the same arguments, and exits when that does. So what
/// the program does before this call must be safe to repeat.
pub fn main(registry: Registry) -> ExitCode {
    ExitCode::from(execute(&registry) as u8)
}

fn execute(registry: &Registry) -> Exit {
    // A program that has set its own logger keeps it.
    let _ = env_logger::try_init_from_env(env_logger::Env::new().filter_or("GENLAB_LOG", "off"));
    let outcome = match Arguments::parse_from(Host::arguments()).command {
        Command::Run(command) => command.run(registry),
        Command::Merge(command) => command.run(),
        Command::Slurm(command) => command.run(registry).map(|()| Exit::Success),
        Command::Tune(command) => command.run(registry),
        Command::ScheduleGap(command) => command.run(registry).map(|()| Exit::Success),
        Command::Compile(command) => command.run(registry).map(|()| Exit::Success),
        Command::Exec(command) => command.run(registry).map(|()| Exit::Success),
        Command::Explain(command) => command.run(registry).map(|()| Exit::Success),
        Command::Workload(command) => command.run().map(|()| Exit::Success),
        Command::Report(command) => command.run().map(|()| Exit::Success),
        Command::Compare(command) => command.run(),
        Command::Correlate(command) => command.run(registry),
        Command::Corpus(command) => command.run().map(|()| Exit::Success),
        Command::Completions(command) => command.run(Arguments::command()).map(|()| Exit::Success),
        Command::List(command) => command.run(registry).map(|()| Exit::Success),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        let failure = error.chain().find_map(|cause| cause.downcast_ref::<Failure>());
        let wrong = failure.is_some_and(|failure| failure.status.verdict() == Verdict::Wrong);
        if wrong { Exit::Wrong } else { Exit::NotRun }
    })
}

/// Writes to standard output. A reader that stops early, as `head` does, is no error.
fn print(output: impl AsRef<[u8]>) -> anyhow::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(output.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output"),
    }
}

fn note_set_aside<'a>(folders: impl IntoIterator<Item = &'a std::path::PathBuf>) {
    crate::lab::note_set_aside(folders, &prepare::show_note);
}
