//! What both formats start with: `EFG 2 R "title" { "player" ... }`.

use super::scanner::Scanner;
use crate::Result;
use crate::game::budget::Budget;
use crate::game::builder::TreeBuilder;

pub(super) enum Format {
    Efg,
    Nfg,
}

/// Reads the format's name, its version and the obsolete letter for the kind of numbers.
pub(super) fn format(scanner: &mut Scanner<'_>) -> Result<Format> {
    let (format, version) = if scanner.keyword("EFG") {
        (Format::Efg, "2")
    } else if scanner.keyword("NFG") {
        (Format::Nfg, "1")
    } else if scanner.is_empty() {
        return Err(scanner.error(0, "the file is empty; a Gambit game starts with `EFG` or `NFG`"));
    } else {
        return Err(scanner.expected("`EFG` or `NFG`, with which a Gambit game starts"));
    };
    if !scanner.keyword(version) {
        return Err(scanner.expected(format_args!("the format's version, `{version}`")));
    }
    if !scanner.keyword("R") && !scanner.keyword("D") {
        return Err(scanner.expected("`R` or `D` after the version"));
    }
    Ok(format)
}

/// Reads the title and the players, and starts their tree.
pub(super) fn players(scanner: &mut Scanner<'_>, budget: Budget) -> Result<TreeBuilder> {
    let title = scanner.label("the game's title in quotes")?;
    let start = scanner.next_offset();
    let names =
        scanner.labels("players")?.into_iter().zip(1usize..).map(|(name, number)| {
            if name.is_empty() { format!("Player {number}") } else { name.into_owned() }
        });
    TreeBuilder::new(title.into_owned(), names.collect(), budget)
        .map_err(|error| scanner.locate(start, error))
}
