//! Strategies as things to ask, whether they come from a solve or from a user, and how good they are.

mod assemble;
mod evaluate;

use std::collections::HashMap;

pub(crate) use assemble::Origin;
pub(super) use assemble::scale_to_sums;
pub(crate) use evaluate::checked_probabilities;

use super::Solvable;
use crate::holdem::{Decision, Spot, Step};
use crate::{Cursor, Error, GameTree, Infoset, InfosetStrategy, Player, Result, Solution};

/// A strategy for every player of a game. [`Solvable::evaluate_policy`] says how good one is.
///
/// A closure that returns the probabilities is a policy, and so is [`Solution::policy`]. So a strategy that was solved
/// for one game can be evaluated in another with the same choices, such as one with other payoffs or with locks:
///
/// ```
/// use regretta::{GameTree, Options, Player, Solvable, Stop, Target};
///
/// let options = Options::default();
/// let mut game = GameTree::load("kuhn_poker", &options.limits)?;
/// let solution = regretta::solve(&game, &options, &Stop::at_target(Target::Absolute(1e-6)))?;
///
/// // An equilibrium gains from a second player who calls every bet with a jack.
/// game.lock("J: bet", Some(Player(1)), &[("call", 1.0)])?;
/// let evaluation = game.evaluate_policy(solution.policy(), &options)?;
/// assert!(evaluation.values[0] > solution.values()[0]);
/// # Ok::<(), regretta::Error>(())
/// ```
pub trait Policy<G: Solvable> {
    /// Returns the probability of each action of a game tree's [`Infoset`]. At a spot's [`Decision`] it returns them for
    /// each of the combos in turn.
    ///
    /// # Errors
    ///
    /// If it has no strategy there.
    fn probabilities(&mut self, choice: G::Choice<'_>) -> Result<Vec<f64>>;
}

impl<F: FnMut(Infoset<'_>) -> Vec<f64>> Policy<GameTree> for F {
    fn probabilities(&mut self, infoset: Infoset<'_>) -> Result<Vec<f64>> {
        Ok(self(infoset))
    }
}

impl<F: FnMut(&Decision) -> Vec<f64>> Policy<Spot> for F {
    fn probabilities(&mut self, decision: &Decision) -> Result<Vec<f64>> {
        Ok(self(decision))
    }
}

impl Solution<GameTree> {
    /// Returns the strategy as a policy. It knows an infoset by its player and its name.
    pub fn policy(&self) -> impl Policy<GameTree> + '_ {
        let infosets = self.infosets().map(|infoset| ((infoset.player(), infoset.name()), infoset));
        SolvedInfosets(infosets.collect())
    }
}

struct SolvedInfosets<'a>(HashMap<(Player, &'a str), InfosetStrategy<'a>>);

impl Policy<GameTree> for SolvedInfosets<'_> {
    fn probabilities(&mut self, infoset: Infoset<'_>) -> Result<Vec<f64>> {
        match self.0.get(&(infoset.player(), infoset.name())) {
            Some(solved) if solved.actions().eq(infoset.actions()) => Ok(solved.frequencies().into()),
            Some(_) => Err(Error::input("the solution has other actions there")),
            None => Err(Error::input("the solution has no such infoset")),
        }
    }
}

impl Solution<Spot> {
    /// Returns the strategy as a policy. It knows a decision by its line, and solves any river that its file left out.
    pub fn policy(&self) -> impl Policy<Spot> + use<> {
        SolvedDecisions { last: self.as_solved().cursor() }
    }
}

struct SolvedDecisions {
    /// Where it was last asked. The next question is usually close by.
    last: Cursor,
}

impl SolvedDecisions {
    /// Moves to the end of a line. Returns `false` if the line has a card that is in a hand in every deal.
    fn go_to(&mut self, steps: &[Step]) -> Result<bool> {
        while !steps.starts_with(self.last.line().steps())
            && let Some(parent) = self.last.parent()
        {
            self.last = parent;
        }
        for &step in &steps[self.last.line().steps().len()..] {
            if self.last.rules_out(step) {
                return Ok(false);
            }
            self.last = self.last.play(step)?;
        }
        Ok(true)
    }
}

impl Policy<Spot> for SolvedDecisions {
    fn probabilities(&mut self, decision: &Decision) -> Result<Vec<f64>> {
        let actions = decision.actions.len();
        if !self.go_to(decision.line.steps())? {
            return Ok(vec![1.0 / actions as f64; actions * decision.combos.len()]);
        }
        if self.last.board() != decision.board {
            return Err(Error::input("the solution is of another board"));
        }
        if self.last.actions() != decision.actions {
            return Err(Error::input("the solution has other actions there"));
        }
        let by_action = self.last.strategy()?;
        let mut probabilities = Vec::with_capacity(actions * decision.combos.len());
        for combo in &decision.combos {
            if by_action.iter().all(|row| row[combo.index()] == 0.0) {
                return Err(Error::input(format!("the solution has no strategy for {combo}")));
            }
            probabilities.extend(by_action.iter().map(|row| row[combo.index()]));
        }
        Ok(probabilities)
    }
}
