//! What the page is told of a game tree.

use regretta::{InfosetSummary, Player, Solution, TreeStep};
use serde::{Deserialize, Serialize};

use super::answer::{Answer, Definition, NoQuery, Viewed, json};
use crate::failure::{BAD_INPUT, Failure};
use crate::show::Shown;
use crate::text::{count, digits};

/// How many infosets a search lists at once.
const PAGE: usize = 50;
/// How many bytes of a game's `.efg` text are shown.
const SHOWN_BYTES: usize = 1 << 16;

type File = Viewed<Solution>;

/// Names the first history of an infoset, or else the end of a path. The page sends what it leaves out as empty.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct HistoryQuery {
    infoset: String,
    /// The positions of actions, with full stops between them.
    path: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct SearchQuery {
    search: String,
    player: String,
    from: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct History<'a> {
    steps: Vec<TreeStep<'a>>,
    next: Next<'a>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "NextInTree"))]
enum Next<'a> {
    Decision { infoset: Shown<'a, InfosetSummary> },
    Chance { actions: Vec<&'a str>, frequencies: &'a [f64] },
    End { payoffs: &'a [f64] },
}

/// One page of a search.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Found<'a> {
    total: usize,
    page: usize,
    infosets: Vec<Listed<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Listed<'a> {
    #[serde(flatten)]
    infoset: Shown<'a, InfosetSummary>,
    index: usize,
}

pub(super) fn history(file: &File, query: HistoryQuery) -> Answer {
    let solution = &file.contents;
    let cursor = if let Some(index) = optional_number("infoset", &query.infoset)? {
        let Some(infoset) = solution.infosets().nth(index) else {
            let message = format!("there is no infoset {index}: the game has {}", solution.infosets().len());
            return Err(Failure::new(BAD_INPUT, message));
        };
        infoset.first_history()
    } else {
        let path = query.path.split_terminator('.').map(|word| number("path", word));
        solution.cursor().play_path(&path.collect::<Result<Vec<_>, _>>()?)?
    };
    let next = if let Some(infoset) = cursor.infoset() {
        Next::Decision { infoset: Shown { game: &file.name, fields: infoset.summary() } }
    } else if let Some(payoffs) = cursor.payoffs() {
        Next::End { payoffs }
    } else {
        Next::Chance { actions: cursor.actions(), frequencies: cursor.frequencies() }
    };
    Ok(json(&History { steps: cursor.steps().collect(), next }))
}

pub(super) fn search(file: &File, query: SearchQuery) -> Answer {
    let player = optional_number("player", &query.player)?.map(Player);
    let first = optional_number("from", &query.from)?.unwrap_or(0);
    let mut found = Found { total: 0, page: PAGE, infosets: Vec::new() };
    for infoset in file.contents.search_infosets(query.search.trim(), player) {
        if found.total >= first && found.infosets.len() < PAGE {
            let shown = Shown { game: &file.name, fields: infoset.summary() };
            found.infosets.push(Listed { infoset: shown, index: infoset.index() });
        }
        found.total += 1;
    }
    Ok(json(&found))
}

pub(super) fn definition(file: &File, _: NoQuery) -> Answer {
    let game = file.contents.game();
    let mut text = vec![0; SHOWN_BYTES];
    // A slice that is full refuses the rest, which ends the walk over a large game.
    let mut unused = &mut text[..];
    let whole = game.write_efg(&mut unused).is_ok();
    let mut end = SHOWN_BYTES - unused.len();
    if !whole {
        end = text[..end].iter().rposition(|&byte| byte == b'\n').unwrap_or(end);
    }
    let sizes = game.sizes();
    let facts = vec![
        ("Title", game.title().into()),
        ("Players", game.player_names().join(", ")),
        ("Histories", count(sizes.histories)),
        ("Terminals", count(sizes.terminals)),
        ("Infosets", count(sizes.infosets.iter().sum())),
        ("Payoff span", digits(game.payoff_span(), 4)),
    ];
    Ok(json(&Definition { facts, format: "efg", text: String::from_utf8_lossy(&text[..end]).into(), whole }))
}

fn optional_number(field: &str, word: &str) -> Result<Option<usize>, Failure> {
    if word.is_empty() { Ok(None) } else { number(field, word).map(Some) }
}

fn number(field: &str, word: &str) -> Result<usize, Failure> {
    word.parse().map_err(|_| Failure::new(BAD_INPUT, format!("`{field}` has `{word}` for a whole number")))
}
