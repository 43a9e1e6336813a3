//! Which file a report may replace: an earlier table of the same spot, if the new one has all its boards.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use regretta::internal::disk::{has_contents, not_replaced};

use super::list::Board;
use super::table::{SPOT, TOTAL, is_heading};

/// A file whose first row does not end within this many bytes is not taken for a table.
const LONGEST_HEADING: u64 = 1 << 20;

/// Refuses to lose what `path` holds to a table of these `boards`, of the spot with this checksum.
pub(super) fn check<'a>(
    path: &Path,
    spot: u32,
    boards: impl Iterator<Item = &'a Board>,
) -> regretta::Result<()> {
    if !has_contents(path) {
        return Ok(());
    }
    let Ok(rows) = read(path) else {
        return Err(not_replaced(path, "the file is not a table as a report writes it"));
    };
    if rows.iter().any(|row| row.spot.is_none()) {
        return Err(not_replaced(path, "the file holds a report that does not say of which spot it is"));
    }
    if rows.iter().any(|row| row.spot != Some(spot)) {
        return Err(not_replaced(path, "the file holds the report of another spot"));
    }
    let kept: HashSet<_> = boards.map(|board| in_order(&board.name())).collect();
    let old_boards = rows.iter().filter(|row| !row.board.trim().eq_ignore_ascii_case(TOTAL));
    let lost: Vec<_> = old_boards.filter(|row| !kept.contains(&in_order(&row.board))).collect();
    let Some(first) = lost.first() else { return Ok(()) };
    let count = super::boards(lost.len());
    Err(not_replaced(
        path,
        format_args!("the file has {count} that this table lacks, such as {:.20}", first.board),
    ))
}

struct OldRow {
    board: String,
    spot: Option<u32>,
}

fn read(path: &Path) -> io::Result<Vec<OldRow>> {
    let mut reader = csv::Reader::from_reader(File::open(path)?.take(LONGEST_HEADING));
    let heading = reader.headers()?;
    if !is_heading(heading) {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let spot_column = heading.iter().position(|title| title == SPOT);
    reader.get_mut().set_limit(u64::MAX);
    let rows = reader.records().map(|record| {
        let record = record?;
        Ok(OldRow {
            board: record[0].into(),
            spot: spot_column.and_then(|column| record[column].parse().ok()),
        })
    });
    rows.collect()
}

/// A board's cards, whichever way a list orders them.
fn in_order(board: &str) -> Vec<String> {
    let mut cards: Vec<_> = board.split_whitespace().map(String::from).collect();
    cards.sort();
    cards
}
