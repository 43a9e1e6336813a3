//! Opens the solutions that the rows of a report name.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use axum::extract::{self, State};
use axum::routing::{MethodRouter, get};
use regretta::holdem::Spot;
use regretta::report::Report;
use regretta::{Limits, Solution};
use serde::de::DeserializeOwned;

use super::answer::{Answer, Viewed, respond};
use crate::failure::{BAD_INPUT, Failure};

type Opened = Arc<Viewed<Solution<Spot>>>;

pub(super) struct Kept {
    /// For each row.
    files: Vec<Option<PathBuf>>,
    limits: Limits,
    /// A page asks one solution many questions.
    last: Mutex<Option<(PathBuf, Opened)>>,
}

impl Kept {
    /// A table may come from anywhere, so only paths that start at its folder count.
    pub(super) fn new(report: &Report, table: &Path, limits: Limits) -> Self {
        let folder = table.parent().unwrap_or(Path::new(""));
        let file = |link: &String| link.starts_with("./").then(|| folder.join(link).components().collect());
        Self {
            files: report.rows().iter().map(|row| row.solution.as_ref().and_then(file)).collect(),
            limits,
            last: Mutex::default(),
        }
    }

    fn open(&self, row: &str) -> Result<Opened, Failure> {
        let file = row.parse().ok().and_then(|row: usize| self.files.get(row)?.as_ref());
        let file = file.ok_or_else(|| {
            Failure::new(BAD_INPUT, "the report keeps no solution for that row; make it with --keep")
        })?;
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, opened)) = last.as_ref().filter(|(own, _)| own == file) {
            return Ok(opened.clone());
        }
        let opened = Arc::new(Viewed {
            name: file.to_string_lossy().into(),
            contents: Solution::load(file, &self.limits)?,
        });
        *last = Some((file.clone(), opened.clone()));
        Ok(opened)
    }
}

/// As [`topic`](super::answer::topic), for the solution of the row that the path names.
pub(super) fn topic_of_row<Q: DeserializeOwned + Send + 'static>(
    answer: fn(&Viewed<Solution<Spot>>, Q) -> Answer,
) -> MethodRouter<Arc<Kept>> {
    get(async move |State(kept): State<Arc<Kept>>, extract::Path(row): extract::Path<String>, query| {
        respond(query, move |query| answer(&*kept.open(&row)?, query)).await
    })
}
