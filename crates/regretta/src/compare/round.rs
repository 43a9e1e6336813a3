//! Rounds a strategy to frequencies that a person can play.
//!
//! A hand divides a whole number of *steps* among its actions. Each action gets the steps that fit in its probability,
//! and those that are left go to the largest remainders, which gives the nearest such strategy. In quarters, the
//! probabilities 0.15, 0.2 and 0.65 are 0.6, 0.8 and 2.6 steps, and become 1, 1 and 2. A compact file rounds running sums
//! instead. That is faster, but with few steps it may favour an action that is hardly played.

use std::str::FromStr;

use super::{after_iterations, player_names, precision_to_hold};
use crate::engine::normalise;
use crate::holdem::{Spot, Street};
use crate::message::quote;
use crate::{AnySolution, Derivation, Error, Infoset, Options, Player, Result, Solution, Solvable};

/// Up to here, a count of steps is exact in 16 bits.
const MOST_STEPS: u32 = 1000;

/// How to [round](Solution::round) a strategy. It parses from the size of a step: `1/4`, `25%` or `0.25`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rounding {
    /// Every frequency becomes a multiple of one over this, which is from 1 to 1,000. With 1, each hand takes its most
    /// frequent action.
    pub steps: u32,
    /// Whose strategy is rounded. `None` is everybody's.
    pub player: Option<Player>,
    /// The last street of a spot that is rounded. `None` is the river.
    pub until: Option<Street>,
}

impl Rounding {
    /// Rounds every player's strategy: to halves with 2 steps, and to quarters with 4.
    pub fn new(steps: u32) -> Self {
        Self { steps, player: None, until: None }
    }

    fn applies_to(&self, player: usize) -> bool {
        self.player.is_none_or(|rounded| rounded.0 == player)
    }

    /// Replaces a hand's weights by its counts of steps. Of equal remainders, the first action's comes first.
    fn count_steps(&self, weights: &mut [f64], remainders: &mut Vec<f64>) {
        weights.iter_mut().for_each(|weight| *weight = weight.max(0.0));
        normalise(weights);
        remainders.clear();
        let mut left = self.steps;
        for weight in weights.iter_mut() {
            let share = *weight * f64::from(self.steps);
            let whole = share as u32;
            *weight = whole.into();
            remainders.push(share - *weight);
            left -= whole;
        }
        for _ in 0..left {
            let larger =
                |best: usize, next: usize| if remainders[next] > remainders[best] { next } else { best };
            let largest = (1..weights.len()).fold(0, larger);
            weights[largest] += 1.0;
            remainders[largest] = -1.0;
        }
    }
}

impl FromStr for Rounding {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = |text: &str| text.trim().parse().unwrap_or(f64::NAN);
        let steps = match (text.split_once('/'), text.trim().strip_suffix('%')) {
            (Some((above, below)), _) => number(below) / number(above),
            (None, Some(per_cent)) => 100.0 / number(per_cent),
            (None, None) => 1.0 / number(text),
        };
        if (steps - steps.round()).abs() < 1e-9 && (1.0..=MOST_STEPS.into()).contains(&steps.round()) {
            return Ok(Self::new(steps.round() as u32));
        }
        Err(Error::input(format!(
            "{} is no step to round to; write one that divides 1, from `1/1` to `1/{MOST_STEPS}`, such as `1/3` or `25%`",
            quote(text)
        )))
    }
}

/// A rounded strategy, and what the rounding costs.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Rounded<S> {
    /// It has the exact values and exploitability of the rounded strategy, and cannot be resumed.
    pub solution: S,
    /// For each player, how much more the opponent's best response gets than before. Locks hold against that response.
    /// They are NaN unless the game has two players.
    pub costs: Vec<f64>,
}

impl<G: Solvable> Solution<G> {
    /// Rounds the strategy at every decision, and evaluates it. What is locked stays as it is. Of `options`, the hardware
    /// and the precision count. It takes the memory of a solve.
    ///
    /// # Errors
    ///
    /// If the steps are out of range, the game has no such player, the solution's file lacks its rivers or is damaged,
    /// or as for [`Solver::new`](crate::Solver::new).
    pub fn round(&self, rounding: &Rounding, options: &Options) -> Result<Rounded<Self>> {
        let players = player_names(self.game().game_ref()).len();
        if !(1..=MOST_STEPS).contains(&rounding.steps) {
            let steps = rounding.steps;
            return Err(Error::input(format!(
                "a strategy is rounded to from 1 to {MOST_STEPS} steps, not {steps}"
            )));
        }
        if let Some(Player(player)) = rounding.player.filter(|player| player.0 >= players) {
            return Err(Error::input(format!(
                "the game has no player {player}; they are 0 to {}",
                players - 1
            )));
        }
        let options = Options {
            rule: Some(self.rule()),
            updates: self.updates(),
            precision: precision_to_hold(&[self], options),
            ..options.clone()
        };
        let rounded = match self.to_any() {
            AnySolution::Tree(solution) => round_tree(&solution, rounding, &options)?.to_any(),
            AnySolution::Spot(solution) => round_spot(&solution, rounding, &options)?.to_any(),
        };
        let mut solution = G::from_any(rounded).expect("rounding keeps the kind of game");
        solution.derivation = Some(Derivation::Rounded);
        solution.notes.clone_from(&self.notes);
        let cost = |player: usize| match (players, rounding.applies_to(player)) {
            (2, true) => {
                solution.best_response_values()[1 - player] - self.best_response_values()[1 - player]
            }
            (2, false) => 0.0,
            _ => f64::NAN,
        };
        Ok(Rounded { costs: (0..players).map(cost).collect(), solution })
    }
}

impl AnySolution {
    /// As [`Solution::round`].
    ///
    /// # Errors
    ///
    /// As for that.
    pub fn round(&self, rounding: &Rounding, options: &Options) -> Result<Rounded<Self>> {
        fn to_any<G: Solvable>(rounded: Rounded<Solution<G>>) -> Rounded<AnySolution> {
            Rounded { solution: rounded.solution.to_any(), costs: rounded.costs }
        }
        match self {
            Self::Tree(solution) => solution.round(rounding, options).map(to_any),
            Self::Spot(solution) => solution.round(rounding, options).map(to_any),
        }
    }
}

fn round_tree(solution: &Solution, rounding: &Rounding, options: &Options) -> Result<Solution> {
    let strategies: Vec<_> = solution.infosets().collect();
    let mut remainders = Vec::new();
    let policy = |infoset: Infoset| {
        let mut frequencies = strategies[infoset.index()].frequencies().to_vec();
        if rounding.applies_to(infoset.player().0) {
            rounding.count_steps(&mut frequencies, &mut remainders);
            normalise(&mut frequencies);
        }
        frequencies
    };
    solution.game().assemble(options, after_iterations(solution.iterations()), policy)
}

/// A hand's steps follow from its own weights alone, so hands that suits make alike stay alike.
fn round_spot(solution: &Solution<Spot>, rounding: &Rounding, options: &Options) -> Result<Solution<Spot>> {
    if !solution.has_rivers() {
        let message = "the solution was saved without its rivers, which rounding needs; solve its spot again";
        return Err(solution.store.located(Error::input(message)));
    }
    let spot = solution.game();
    let mut own = Vec::new();
    let mut remainders = Vec::new();
    spot.assemble(options, after_iterations(solution.iterations()), |rows| {
        let mut weights = solution.store.read().strategy_rows(rows)?;
        let street = spot.layout().boards[rows.board].street;
        if !rounding.applies_to(rows.player) || rounding.until.is_some_and(|last| street > last) {
            return Ok(weights);
        }
        let hands = spot.layout().boards[rows.board].hands[rows.player];
        for decision in spot.by_decision(rows, &mut weights) {
            for hand in 0..hands {
                own.clear();
                own.extend(decision[hand..].iter().step_by(hands));
                rounding.count_steps(&mut own, &mut remainders);
                decision[hand..]
                    .iter_mut()
                    .step_by(hands)
                    .zip(&own)
                    .for_each(|(weight, &count)| *weight = count);
            }
        }
        Ok(weights)
    })
}
