//! The place of a sampler's state in a file. What is in it is the sampler's own affair.

use std::path::Path;

use serde_json::{Value, json};

use super::SaveOptions;
use super::record::REQUIRED;
use super::writer::{self, Tensor};
use crate::disk::Draft;
use crate::{Result, Solution};

pub(crate) const SAMPLING: &str = "sampling";

/// The text and the tensors of the section.
pub(crate) struct Section<'a> {
    pub record: Value,
    pub tensors: Vec<Tensor<'a>>,
}

impl Section<'_> {
    /// Saves it beside a solution, whose readers pass over it, or else alone. The caller has claimed and checked the file.
    pub(crate) fn save(self, path: &Path, solution: Option<&Solution>) -> Result<()> {
        let mut draft = Draft::new(path)?;
        match solution {
            Some(solution) => {
                solution.write_state(&mut draft, path, &SaveOptions::default(), None, Some(self))?
            }
            None => {
                let records = [("sections", json!({ SAMPLING: REQUIRED })), (SAMPLING, self.record)];
                writer::write(&mut draft, path, &records, self.tensors)?;
            }
        }
        draft.commit()
    }
}
