//! What the page is told of a flop report.

use regretta::holdem::{Line, Texture};
use regretta::leaks::Holding;
use regretta::report::{AllBets, Figures, Report, Row};
use serde::{Deserialize, Serialize};

use super::answer::{Answer, NoQuery, Viewed, json};

/// The kinds of each texture that are shown, with commas between them. A texture without any keeps every board.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Filter {
    suits: String,
    pairing: String,
    straights: String,
    high: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Table<'a> {
    #[cfg_attr(test, ts(type = "'report'"))]
    kind: &'static str,
    game: &'a str,
    #[cfg_attr(test, ts(type = "string[]"))]
    lines: &'a [Line],
    #[cfg_attr(test, ts(type = "string"))]
    node: &'a Line,
    all_bets: Vec<AllBets>,
    /// The names of the classes that the totals have figures for, if they do. The rows leave those out.
    classes: Vec<String>,
    /// Each board has its flop from the highest card down, and then any turn and river.
    rows: Vec<Row>,
}

/// The boards that a filter keeps.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Filtered {
    /// Their positions among the table's rows.
    rows: Vec<usize>,
    totals: Figures,
}

pub(super) fn about(file: &Viewed<Report>, _: NoQuery) -> Answer {
    let report = &file.contents;
    let mut rows = report.rows().to_vec();
    for row in &mut rows {
        row.figures.classes.clear();
        row.board[..3].sort_unstable_by(|one, other| other.cmp(one));
    }
    let classes = Holding::all().map(|class| class.to_string()).collect();
    let (lines, node, all_bets) = (report.lines(), report.node(), report.all_bets());
    Ok(json(&Table { kind: "report", game: &file.name, lines, node, all_bets, classes, rows }))
}

pub(super) fn filtered(file: &Viewed<Report>, filter: Filter) -> Answer {
    let keeps = |row: &Row| row.texture().is_some_and(|texture| filter.keeps(texture));
    let rows = file.contents.rows();
    Ok(json(&Filtered {
        rows: (0..rows.len()).filter(|&index| keeps(&rows[index])).collect(),
        totals: file.contents.totals_where(keeps).figures,
    }))
}

impl Filter {
    fn keeps(&self, texture: Texture) -> bool {
        let allows = |kinds: &str, own: String| {
            kinds.is_empty() || kinds.split(',').any(|kind| kind.eq_ignore_ascii_case(&own))
        };
        allows(&self.suits, texture.suits.to_string())
            && allows(&self.pairing, texture.pairing.to_string())
            && allows(&self.straights, texture.connectedness.to_string())
            && allows(&self.high, texture.high_card.to_string())
    }
}
