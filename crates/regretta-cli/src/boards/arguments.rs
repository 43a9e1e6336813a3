//! The options that only reports have.

use std::path::PathBuf;

use clap::Args;
use regretta::holdem::Line;
use regretta::report::ReportOptions;

use crate::arguments::Memory;

/// What a report is about, and in which further form it is written.
#[derive(Args)]
#[group(id = "subject")]
#[command(next_help_heading = "Reports")]
pub(crate) struct Subject {
    /// Report on the decision after this line, such as 'check, bet 66'. For each * there is a row for every card [default: the root]
    #[arg(long, allow_hyphen_values = true)]
    line: Option<Line>,
    /// Add how often each class of hands, such as top pair, takes each action
    #[arg(long)]
    classes: bool,
    /// Also write the report to this file, in the layout of PioViewer's report.csv
    #[arg(long, value_name = "FILE")]
    pio_csv: Option<PathBuf>,
}

impl Subject {
    pub(crate) fn options(&self) -> ReportOptions {
        let mut options = ReportOptions::default();
        options.line = self.line.clone().unwrap_or_default();
        options.classes = self.classes;
        options.pio_csv = self.pio_csv.clone();
        options
    }
}

#[derive(Args)]
pub(crate) struct Report {
    /// Solutions of one spot on different boards, or folders of them
    #[arg(required = true, value_name = "SOLUTION")]
    pub solutions: Vec<PathBuf>,
    /// The .csv file for the table
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// Replace the output files whatever they hold
    #[arg(long)]
    pub overwrite: bool,
    #[command(flatten)]
    pub memory: Memory,
    /// Print one JSON object on one line
    #[arg(long)]
    pub json: bool,
    /// Print no progress
    #[arg(long, short)]
    pub quiet: bool,
    #[command(flatten)]
    pub subject: Subject,
}
