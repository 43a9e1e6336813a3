//! Opens the solutions that the rows of a report name.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use regretta::holdem::Spot;
use regretta::report::Report;
use regretta::{Limits, Solution};

use super::answer::{Answer, Viewed};
use super::topics::{Reading, Solutions};
use crate::failure::Failure;

type Opened = Arc<Viewed<Solution<Spot>>>;

pub(super) struct Kept {
    /// For each row, as the table names it.
    links: Vec<Option<String>>,
    folder: PathBuf,
    /// The canonical path of the folder that no link may leave, if there is one.
    confined_to: Option<PathBuf>,
    limits: Limits,
    /// A page asks one solution many questions.
    last: Mutex<Option<Opened>>,
}

impl Kept {
    pub(super) fn new(report: &Report, table: &Path, limits: Limits, confined_to: Option<&Path>) -> Self {
        Self {
            links: report.rows().iter().map(|row| row.solution.clone()).collect(),
            folder: table.parent().unwrap_or(Path::new("")).into(),
            confined_to: confined_to.map(Into::into),
            limits,
            last: Mutex::default(),
        }
    }

    fn open(&self, row: &str) -> Result<Opened, Failure> {
        // A table may come from anywhere, so only paths that start at its folder count.
        let name = row.parse().ok().and_then(|row: usize| self.links.get(row)?.as_ref()?.strip_prefix("./"));
        let name = name.ok_or_else(|| {
            Failure::bad_input("the report keeps no solution for that row; make it with --keep")
        })?;
        let file = self.folder.join(format!("./{name}"));
        if self
            .confined_to
            .as_ref()
            .is_some_and(|root| !file.canonicalize().is_ok_and(|real| real.starts_with(root)))
        {
            return Err(Failure::bad_input(format!("{name} is no file within the folder")));
        }
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(opened) = last.as_ref().filter(|opened| opened.name == name) {
            return Ok(opened.clone());
        }
        let contents = Solution::load(file, &self.limits)?;
        Ok(last.insert(Arc::new(Viewed { name: name.into(), contents })).clone())
    }
}

impl Solutions for Kept {
    fn read(&self, row: &str, reading: Reading) -> Answer {
        reading(&*self.open(row)?)
    }
}
