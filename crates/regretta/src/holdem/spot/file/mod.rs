//! The spot file: from TOML to a description that remembers its lines. `docs/spots.md` lists the keys.

mod locks;
mod reader;
mod source;
mod streets;
mod template;

use std::path::{Path, PathBuf};

use hashbrown::HashMap;

use self::source::Source;
pub use self::template::Template;
use super::description::{Description, Fault, Part};
use super::rules::Rules;
use super::{SpotData, Summary, survey};
use crate::disk::read_text;
use crate::holdem::advice::or_not_plain_text;
use crate::{Error, ErrorKind, Limits, Result};

/// Far more than any spot takes.
const MOST_MEBIBYTES: u64 = 1;

#[derive(Clone)]
pub(super) struct SpotFile {
    /// What messages call the file.
    origin: String,
    pub description: Description,
    lines: HashMap<Part, usize>,
    /// Those about the spelling, each with its line.
    warnings: Vec<(usize, String)>,
    range_files: Vec<PathBuf>,
}

impl SpotFile {
    pub(super) fn load(path: &Path) -> Result<Self> {
        let origin = path.display().to_string();
        let text = read_text(path, MOST_MEBIBYTES)
            .map_err(|error| Error::input(format!("{origin}: cannot read the file: {error}")))?;
        Self::parse(&text, &origin, path.parent().unwrap_or(Path::new("")))
            .map_err(|error| or_not_plain_text(error, &origin, &text))
    }

    /// Range files are sought in `folder`.
    pub(super) fn parse(text: &str, origin: &str, folder: &Path) -> Result<Self> {
        // Text from a web page has no-break spaces, which TOML forbids and nobody can see.
        let text = text.trim_start_matches('\u{feff}').replace('\u{a0}', " ");
        let line_breaks: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        reader::read(Source { text: &text, origin, line_breaks: &line_breaks }, folder)
    }

    /// The rules, and the spot without its tree.
    fn survey(&self) -> Result<(Rules<'_>, SpotData)> {
        let mut found = Vec::new();
        let (rules, mut spot) = survey::survey(&self.description, &mut found).map_err(|f| self.locate(f))?;
        let mut warnings = self.warnings.clone();
        warnings.extend(found.into_iter().map(|(part, text)| (self.line(part), text)));
        warnings.sort();
        warnings.dedup();
        spot.summary.warnings = warnings.iter().map(|(line, text)| format!("line {line}: {text}")).collect();
        spot.summary.range_files = self.range_files.clone();
        Ok((rules, spot))
    }

    /// A lock can only be checked and counted in a tree.
    pub(super) fn summary(&self, limits: &Limits) -> Result<Summary> {
        let mut summary = self.survey()?.1.summary;
        if self.description.locks.is_empty() {
            return Ok(summary);
        }
        match self.build(limits) {
            Err(error) if error.kind() == ErrorKind::Limit => {
                let line = self.line(Part::Lock(0));
                summary.warnings.push(format!(
                    "line {line}: the locks are not checked, since the tree is too large to build"
                ));
                Ok(summary)
            }
            built => Ok(built?.summary),
        }
    }

    pub(super) fn build(&self, limits: &Limits) -> Result<SpotData> {
        let (rules, spot) = self.survey()?;
        let mut spot = survey::complete(&rules, spot, limits).map_err(|fault| self.locate(fault))?;
        let doubts = spot.locks.iter().enumerate().filter_map(|(index, lock)| {
            Some(format!("line {}: {}", self.line(Part::Lock(index)), spot.doubt(lock)?))
        });
        let doubts: Vec<_> = doubts.collect();
        spot.summary.warnings.extend(doubts);
        Ok(spot)
    }

    fn line(&self, part: Part) -> usize {
        self.lines.get(&part).copied().unwrap_or(1)
    }

    fn locate(&self, (part, error): Fault) -> Error {
        error.at(format_args!("{}:{}", self.origin, self.line(part)))
    }
}
