//! How a finished run is reported and judged.

use std::path::Path;

use clap::Args;
use genlab_experiments::Finished;
use genlab_reports::{RESULTS_FILE, Row, Verdict};

use super::report::ReportFlags;
use crate::cli::{Exit, print};

#[derive(Args)]
pub struct Ending {
    /// Exit with status 1 unless every cell is ok or external
    #[arg(long)]
    pub strict: bool,
    #[command(flatten)]
    pub report: ReportFlags,
}

impl Ending {
    pub fn conclude(&self, finished: &Finished, out: &Path) -> anyhow::Result<Exit> {
        self.report.write(&finished.rows, &finished.study, out)?;
        print(format!("Results: {}\n", out.join(RESULTS_FILE).display()))?;
        Ok(exit(&finished.rows, self.strict))
    }
}

fn exit(rows: &[Row], strict: bool) -> Exit {
    let any = |verdict| rows.iter().any(|row| row.status.verdict() == verdict);
    if any(Verdict::Wrong) {
        Exit::Wrong
    } else if !any(Verdict::Ran) {
        Exit::NotRun
    } else if strict && any(Verdict::Refused) {
        Exit::Wrong
    } else {
        Exit::Success
    }
}
