//! What the page is told of a flop report.

use std::path::Path;

use regretta::holdem::{Line, Texture};
use regretta::report::{self, Figures, Row};
use serde::{Deserialize, Serialize};

use crate::text::names;

pub(super) struct Report(report::Report);

/// The kinds of each texture that are shown, with commas between them. A texture without any keeps every board.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Filter {
    pub suits: String,
    pub pairing: String,
    pub straights: String,
    pub high: String,
}

#[derive(Serialize)]
pub(super) struct Page<'a> {
    lines: &'a [Line],
    flops: Vec<Flop<'a>>,
}

#[derive(Serialize)]
struct Flop<'a> {
    /// The flop from its highest card down, and then any turn and river.
    board: Vec<String>,
    stopped_by: &'a str,
    #[serde(flatten)]
    numbers: Numbers,
    texture: Option<Texture>,
}

/// The numbers of a board or of a total. A mean over nothing is `null`.
#[derive(Serialize)]
pub(super) struct Numbers {
    weight: f64,
    oop_ev: f64,
    ip_ev: f64,
    oop_equity: f64,
    ip_equity: f64,
    exploitability: f64,
    exploitability_pct_pot: f64,
    iterations: u64,
    probability: f64,
    frequencies: Vec<Option<f64>>,
}

impl Report {
    pub(super) fn read(path: &Path) -> regretta::Result<Self> {
        report::Report::load(path).map(Self)
    }

    pub(super) fn page(&self) -> Page<'_> {
        Page { lines: self.0.lines(), flops: self.0.rows().iter().map(Flop::of).collect() }
    }

    /// Adds up the boards that the filter keeps.
    pub(super) fn totals(&self, filter: &Filter) -> Numbers {
        let totals = self.0.totals_where(|row| row.texture().is_some_and(|texture| filter.keeps(texture)));
        Numbers::of(&totals.figures)
    }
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

impl<'a> Flop<'a> {
    fn of(row: &'a Row) -> Self {
        let mut board = row.board.clone();
        board[..3].sort_unstable_by(|one, other| other.cmp(one));
        Self {
            board: names(&board),
            stopped_by: &row.figures.stopped_by,
            numbers: Numbers::of(&row.figures),
            texture: row.texture(),
        }
    }
}

impl Numbers {
    fn of(figures: &Figures) -> Self {
        Self {
            weight: figures.weight,
            oop_ev: figures.values[0],
            ip_ev: figures.values[1],
            oop_equity: figures.equity[0],
            ip_equity: figures.equity[1],
            exploitability: figures.exploitability,
            exploitability_pct_pot: figures.exploitability_pct_pot,
            iterations: figures.iterations,
            probability: figures.probability,
            frequencies: figures.frequencies.clone(),
        }
    }
}
