//! What a report is about, and what it writes beside its table.

use std::path::PathBuf;
use std::str::FromStr;

use crate::holdem::Line;
use crate::message::quote;
use crate::{Error, Result};

/// No host has more.
const MOST_GPUS: usize = 64;

/// The options of a report. Start from the default, which is about the root and writes only the table, and set fields.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ReportOptions {
    /// The line to the decision that the report is about. For each `*` there is a row for every card.
    pub line: Line,
    /// Whether the rows have [frequencies by class of hands](super::Figures::classes).
    pub classes: bool,
    /// The folder in which each board's solution is kept. A solution that is there, and far enough along, is not solved again.
    pub keep: Option<PathBuf>,
    /// A file for the report in the layout of PioViewer's `report.csv`.
    pub pio_csv: Option<PathBuf>,
    /// The GPUs that share the boards, in place of the job's device.
    pub gpus: Option<Gpus>,
}

/// Some GPUs of this host. It parses from `all` or from `0,2`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Gpus {
    /// Every one that the process can see.
    All,
    /// Those with these numbers.
    Numbered(Vec<usize>),
}

impl Gpus {
    pub(super) fn ordinals(&self) -> Result<Vec<usize>> {
        match self {
            // With none, opening the first says why.
            Self::All => Ok((0..regretta_graph::Gpu::count().unwrap_or(0).max(1)).collect()),
            Self::Numbered(ordinals) if (1..=MOST_GPUS).contains(&ordinals.len()) => Ok(ordinals.clone()),
            Self::Numbered(_) => Err(Error::input(format!("a report takes from 1 to {MOST_GPUS} GPUs"))),
        }
    }
}

impl FromStr for Gpus {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.trim().eq_ignore_ascii_case("all") {
            return Ok(Self::All);
        }
        let ordinals = text.split(',').map(|ordinal| ordinal.trim().parse()).collect::<Result<_, _>>();
        ordinals.map(Self::Numbered).map_err(|_| {
            Error::input(format!("{} names no GPUs; write `all`, or numbers as in `0,2`", quote(text)))
        })
    }
}
