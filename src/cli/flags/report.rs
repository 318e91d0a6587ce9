//! The flags that shape a report, and writing it.

use std::path::Path;

use clap::Args;
use genlab_experiments::Host;
use genlab_reports::{Configuration, Row, Study, Summary};

use crate::cli::{prepare, print};

#[derive(Args)]
pub struct ReportFlags {
    /// Compare against the first configuration with this name or these values, such as `ilp` or `ilp,grf=64`
    #[arg(long, value_name = "NAME")]
    baseline: Option<String>,
    /// Also compile report.tex to report.pdf, with pdflatex
    #[arg(long)]
    pub pdf: bool,
}

impl ReportFlags {
    /// The study with what the flags replace.
    pub fn applied_to(&self, study: &Study) -> Study {
        let mut study = study.clone();
        study.baseline = self.baseline.clone().or(study.baseline);
        // A crate with its own strategies has a program of its own.
        let program =
            Host::arguments().first().and_then(|path| Some(Path::new(path).file_stem()?.to_str()?.to_owned()));
        study.program = study.program.or(program);
        study
    }

    /// Finds a mistyped baseline or a missing pdflatex before a run, and not after it.
    pub fn check(&self, study: &Study, configurations: impl Iterator<Item = Configuration>) -> anyhow::Result<()> {
        if self.pdf {
            genlab_reports::check_latex()?;
        }
        Ok(self.applied_to(study).check_baseline(&configurations.collect::<Vec<_>>())?)
    }

    pub fn write(&self, rows: &[Row], study: &Study, folder: &Path) -> anyhow::Result<()> {
        let study = self.applied_to(study);
        let summary = Summary::new(rows, &study)?;
        print(summary.to_string())?;
        let report = genlab_reports::write_report(&summary, folder, self.pdf)?;
        crate::lab::note_report(&report, &prepare::show_note);
        print(format!("\nReport: {}\nPlots: {}\n", report.page.display(), folder.join("plots").display()))?;
        if let Some(pdf) = report.pdf {
            print(format!("PDF: {}\n", pdf.display()))?;
        }
        Ok(())
    }
}
