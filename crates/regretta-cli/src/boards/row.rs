//! What a report keeps of one board's solution.

use regretta::Solution;
use regretta::holdem::Spot;
use regretta::internal::boards::Opening;

#[derive(serde::Serialize, serde::Deserialize)]
pub(super) struct Row {
    pub figures: Figures,
    pub iterations: u64,
    pub stopped_by: String,
    pub locks: usize,
    pub opening: Opening,
}

/// The columns of the figures of which a total is the weighted mean.
pub(super) const FIGURES: [&str; 6] =
    ["oop_ev", "ip_ev", "oop_equity", "ip_equity", "exploitability", "exploitability_pct_pot"];
pub(super) type Figures = [f64; FIGURES.len()];

impl Row {
    pub(super) fn of(solution: &Solution<Spot>) -> regretta::Result<Self> {
        let (values, equity) = (solution.values(), solution.equity());
        let (exploitability, percent) = (solution.exploitability(), solution.exploitability_pct_pot());
        Ok(Self {
            figures: [values[0], values[1], equity[0], equity[1], exploitability, percent],
            iterations: solution.iterations(),
            stopped_by: solution.stopped_by().to_string(),
            locks: solution.game().locks(),
            opening: Opening::of(solution)?,
        })
    }
}
