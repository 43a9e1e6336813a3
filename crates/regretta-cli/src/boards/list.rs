//! The boards of a report: every distinct flop, or those of a text file.

use std::path::Path;

pub(super) use regretta::internal::boards::Board;
use regretta::internal::boards::{BoardList, Template};
use regretta::internal::disk::read_text;

use crate::failure::{BAD_INPUT, Failure};

/// Room for every turn with a weight.
const MOST_MEBIBYTES: u64 = 16;

pub(super) struct List {
    /// What messages call it.
    pub origin: String,
    /// At least one, and no two of the same cards.
    pub boards: Vec<Board>,
    pub warnings: Vec<String>,
}

impl List {
    pub(super) fn open(path: &Path, template: &Template) -> Result<Self, Failure> {
        let origin = path.display().to_string();
        if origin.eq_ignore_ascii_case("all") {
            let board = |(cards, count)| Board { cards, weight: count as f64, line: None };
            let boards = template.flops().into_iter().map(board).collect();
            return Ok(Self { origin, boards, warnings: Vec::new() });
        }
        let text = read_text(path, MOST_MEBIBYTES).map_err(|cause| {
            let message =
                format!("{origin}: cannot read the list of boards: {cause}; name a text file, or `all`");
            Failure::new(BAD_INPUT, message)
        })?;
        let BoardList { boards, warnings } = BoardList::parse(&text, &origin)?;
        Ok(Self { origin, boards, warnings })
    }

    /// A board and where it is from, for a message.
    pub(super) fn place(&self, board: &Board) -> String {
        match board.line {
            Some(line) => format!("{} ({}:{line})", board.name(), self.origin),
            None => board.name(),
        }
    }

    /// It changes with the boards, their order and their weights.
    pub(super) fn checksum(&self) -> u32 {
        let lines = self.boards.iter().map(|board| format!("{}:{}\n", board.name(), board.weight));
        crc32fast::hash(lines.collect::<String>().as_bytes())
    }
}
