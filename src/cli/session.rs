//! What a long command does about Ctrl-C, and about a try before it that died.

use std::path::Path;

use anyhow::Context;
use genlab_experiments::{INTERRUPTED, Session, Watch, is_supervised};

/// Runs a command that writes to `out`, here or, if the last try was cut short, in processes that may die of a cell.
pub fn run<T>(out: &Path, overwrite: bool, command: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<T> {
    match Session::start(out)? {
        Session::Work(_watch) => command(),
        Session::Supervise(supervisor) => {
            ctrlc::set_handler(supervisor.interrupter()).context("cannot catch Ctrl-C")?;
            let status = supervisor.run(|shader, ending| {
                eprintln!("warning: {shader} kills the process ({ending}); going on without the step that does");
            })?;
            if status == INTERRUPTED {
                eprintln!("{}", farewell(out, overwrite));
            }
            std::process::exit(status)
        }
    }
}

/// Lets Ctrl-C end the program at any point from now on, after `tidy`, since each row is stored as it finishes.
pub fn allow_interruption(out: &Path, overwrite: bool, tidy: impl Fn() + Send + 'static) -> anyhow::Result<()> {
    let farewell = farewell(out, overwrite);
    let interrupt = move || {
        tidy();
        Watch::dismiss();
        if !is_supervised() {
            eprintln!("{farewell}");
        }
        std::process::exit(INTERRUPTED);
    };
    ctrlc::set_handler(interrupt).context("cannot catch Ctrl-C")
}

fn farewell(out: &Path, overwrite: bool) -> String {
    let proviso = if overwrite { " without --overwrite" } else { "" };
    format!("Interrupted. The finished cells are kept in {}: to resume, run the same command{proviso}.", out.display())
}
