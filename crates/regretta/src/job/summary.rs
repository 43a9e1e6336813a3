//! The figures of a solution, as `regretta solve --json` prints them.

use std::fmt::Display;

use serde::{Serialize, Serializer};

use crate::holdem::Line;
use crate::{
    AnySolution, Derivation, Device, Player, Precision, Rule, Solution, Solvable, StoppedBy, Strategy,
    Updates,
};

/// How good a solution is and how it was made. It serializes as the fields of `regretta solve --json`, and each field
/// is what the method of [`Solution`] with the same name returns.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SolveSummary {
    /// The iterations done in all.
    pub iterations: u64,
    /// What ended the run.
    #[serde(serialize_with = "as_text")]
    #[cfg_attr(feature = "typescript", ts(type = "string"))]
    pub stopped_by: StoppedBy,
    /// What the players would gain by their best responses, in sum.
    #[cfg_attr(feature = "typescript", ts(type = "Maybe"))]
    pub nash_conv: f64,
    /// NashConv over the number of players.
    #[cfg_attr(feature = "typescript", ts(type = "Maybe"))]
    pub exploitability: f64,
    /// Each player's expected payoff.
    pub values: Vec<f64>,
    /// The most that each player could expect by changing strategy alone.
    #[cfg_attr(feature = "typescript", ts(type = "Maybe[]"))]
    pub best_response_values: Vec<f64>,
    /// Whether the game, the rule and the strategy all have a proof of convergence.
    pub guarantees_equilibrium: bool,
    /// Whether the game has one player, or two with a constant sum.
    pub suits_cfr: bool,
    /// How many of the game's decisions are locked.
    pub locks: usize,
    /// The update rule.
    #[serde(serialize_with = "as_text")]
    #[cfg_attr(feature = "typescript", ts(type = "string"))]
    pub rule: Rule,
    /// The update order.
    #[serde(serialize_with = "as_text")]
    #[cfg_attr(feature = "typescript", ts(type = "string"))]
    pub updates: Updates,
    /// Which of the solver's two strategies the solution is.
    #[serde(serialize_with = "as_text")]
    #[cfg_attr(feature = "typescript", ts(type = "string"))]
    pub strategy: Strategy,
    /// Where the solve ended.
    #[serde(serialize_with = "as_text")]
    #[cfg_attr(feature = "typescript", ts(type = "string"))]
    pub device: Device,
    /// The precision in which the solve ended.
    #[serde(serialize_with = "as_text")]
    #[cfg_attr(feature = "typescript", ts(type = "string"))]
    pub precision: Precision,
    /// The figures that only a hold'em spot has.
    #[serde(flatten)]
    #[cfg_attr(feature = "typescript", ts(skip))]
    pub spot: Option<SpotFigures>,
}

/// What a hold'em spot adds to a [`SolveSummary`].
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SpotFigures {
    /// The exploitability in per cent of the pot.
    pub exploitability_pct_pot: f64,
    /// Each player's chance to win plus half the chance to tie.
    pub equity: Vec<f64>,
    /// What may be done at the root, as in `bet 66`.
    pub root_actions: Vec<String>,
    /// Of a subgame, the line that leads to its root.
    #[serde(skip_serializing_if = "Line::is_empty")]
    pub after: Line,
    /// Of a [safe re-solve](Derivation::Safe), its tolerance in per cent of the pot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub safe_tolerance_pct_pot: Option<f64>,
    /// Of a re-solve that is safe for one player only, that player.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub safe_only_for: Option<usize>,
    /// Of a tournament, each player's value [in chips](crate::holdem::Spot::in_chips).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values_in_chips: Option<[f64; 2]>,
    /// Of a tournament, each player's [risk premium](crate::holdem::Summary::risk_premiums).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub risk_premiums: Option<[f64; 2]>,
    /// Of a tournament, what the pot is [worth](crate::holdem::Summary::pot_value).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pot_value: Option<f64>,
}

impl SolveSummary {
    /// Collects the figures. It solves nothing, and reads no file.
    pub fn new(solution: &AnySolution) -> Self {
        match solution {
            AnySolution::Tree(solution) => {
                Self::of(solution, solution.game().suits_cfr(), solution.game().locks())
            }
            AnySolution::Spot(solution) => {
                let game = solution.game();
                let (safe_tolerance_pct_pot, safe_only_for) = match solution.derivation() {
                    Some(Derivation::Safe { tolerance, only }) => {
                        (Some(100.0 * tolerance / game.pot_value()), only)
                    }
                    _ => (None, None),
                };
                let has_prizes = !game.payout().is_in_chips();
                let in_chips = |player: usize| game.in_chips(Player(player), solution.values()[player]);
                let spot = SpotFigures {
                    exploitability_pct_pot: solution.exploitability_pct_pot(),
                    equity: solution.equity().into(),
                    root_actions: game.root_actions().iter().map(ToString::to_string).collect(),
                    after: game.summary().after.clone(),
                    safe_tolerance_pct_pot,
                    safe_only_for,
                    values_in_chips: has_prizes.then(|| [0, 1].map(in_chips)),
                    risk_premiums: game.summary().risk_premiums,
                    pot_value: has_prizes.then(|| game.pot_value()),
                };
                Self { spot: Some(spot), ..Self::of(solution, game.suits_cfr(), game.locks()) }
            }
        }
    }

    fn of<G: Solvable>(solution: &Solution<G>, suits_cfr: bool, locks: usize) -> Self {
        Self {
            iterations: solution.iterations(),
            stopped_by: solution.stopped_by(),
            nash_conv: solution.nash_conv(),
            exploitability: solution.exploitability(),
            values: solution.values().into(),
            best_response_values: solution.best_response_values().into(),
            guarantees_equilibrium: solution.guarantees_equilibrium(),
            suits_cfr,
            locks,
            rule: solution.rule(),
            updates: solution.updates(),
            strategy: solution.strategy(),
            device: solution.device(),
            precision: solution.precision(),
            spot: None,
        }
    }
}

fn as_text<S: Serializer>(value: &impl Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}
