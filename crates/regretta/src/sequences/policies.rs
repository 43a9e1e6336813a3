//! Between arrays and the policies and solutions of the rest of the library.

use super::{Arrays, SequenceForm};
use crate::engine::range::Array;
use crate::solver::{Origin, checked_probabilities};
use crate::{
    Derivation, Error, Evaluation, GameTree, Infoset, Options, Player, Policy, Result, Rule, Solution, Stop,
    StoppedBy,
};

impl SequenceForm {
    /// Asks a policy for its strategy at every infoset that has a choice.
    ///
    /// # Errors
    ///
    /// At the first answer that is an error or no distribution over the actions.
    pub fn strategy(&self, mut policy: impl Policy<GameTree>) -> Result<Vec<f64>> {
        let mut strategy = self.uniform();
        for infoset in
            self.game.infosets().filter(|infoset| infoset.actions().len() > 1 && !infoset.is_locked())
        {
            strategy[self.sequences_at(infoset.index())]
                .copy_from_slice(&checked_probabilities(&mut policy, infoset)?);
        }
        Ok(self.normalise(&strategy, None))
    }

    /// Returns a strategy as a policy for this game.
    pub fn policy<'a>(&'a self, strategy: &'a [f64]) -> impl Policy<GameTree> + 'a {
        assert_eq!(strategy.len(), self.size(), "an array needs a number for each sequence");
        |infoset: Infoset<'_>| strategy[self.sequences_at(infoset.index())].to_vec()
    }

    /// Computes each player's value and exact best response.
    ///
    /// # Errors
    ///
    /// If the strategy is no distribution at some infoset.
    pub fn evaluate(&self, strategy: &[f64]) -> Result<Evaluation> {
        let strategy = self.strategy(self.policy(strategy))?;
        let players = 0..self.players.len();
        let values: Vec<f64> =
            players.clone().map(|player| self.values(&strategy, Player(player))[0]).collect();
        let best: Vec<f64> =
            players.map(|player| self.respond(&strategy, player)[0].max(values[player])).collect();
        let nash_conv = best.iter().zip(&values).map(|(best, value)| best - value).sum();
        Ok(Evaluation { iteration: 0, values, best_response_values: best, nash_conv })
    }

    /// Makes a solution of a strategy, to read, save and export as any other. It cannot be resumed.
    ///
    /// # Errors
    ///
    /// As for [`evaluate_policy`](crate::Solvable::evaluate_policy).
    pub fn solution(&self, strategy: &[f64], options: &Options) -> Result<Solution> {
        let origin =
            Origin { iterations: 0, stop: Stop::at_iterations(0), stopped_by: StoppedBy::Iterations };
        let options = Options { rule: Some(Rule::CFR), ..options.clone() };
        let game = GameTree { leaders: None, ..self.game.clone() };
        let mut solution = game.assemble(&options, origin, self.policy(strategy))?;
        solution.derivation = Some(Derivation::Given);
        Ok(solution)
    }

    /// Reads the state of a solve of this game by a built-in rule. Its sums weigh the last iteration by 1. Under mirror descent
    /// its regrets are the logarithms of a strategy. Below a player's own lock, the regrets are times the locked probabilities.
    ///
    /// # Errors
    ///
    /// If the solution is of another game or has a strategy only, or its file is damaged.
    pub fn arrays(&self, solution: &Solution) -> Result<Arrays> {
        if !solution.can_resume() || !solution.game().is_the_game_of(&self.game) {
            return Err(Error::input("this takes a solution of the same game, with its solver's state"));
        }
        let reader = solution.store.read();
        let read = |array: Array, scale: f64| -> Result<Vec<f64>> {
            let stored = reader.by_sequence(array)?;
            let mut numbers = vec![0.0; self.size()];
            for (index, infoset) in self.game.tree.infosets.iter().enumerate() {
                let own = numbers[self.sequences_at(index)].iter_mut();
                own.zip(&stored[infoset.sequences()]).for_each(|(number, stored)| *number = scale * stored);
            }
            Ok(numbers)
        };
        let scales = solution.store.scales;
        Ok(Arrays {
            iterations: solution.iterations(),
            regrets: read(
                Array::Regrets,
                if solution.rule().is_mirror_descent() { 1.0 } else { scales.regrets },
            )?,
            sums: read(Array::Sums, scales.sums)?,
            strategy: self.normalise(&read(Array::Predictions, 1.0)?, None),
        })
    }
}

impl GameTree {
    /// Returns the policy in which `player` plays a pure best response to the others, who keep to `policy`. With `None` every
    /// player does so, each against `policy`.
    ///
    /// # Errors
    ///
    /// If the game has no such player, or as for [`SequenceForm::new`] and [`SequenceForm::strategy`].
    pub fn best_response(
        &self,
        policy: impl Policy<Self>,
        player: impl Into<Option<Player>>,
        options: &Options,
    ) -> Result<Solution> {
        let form = SequenceForm::new(self, &options.limits)?;
        let mut strategy = form.strategy(policy)?;
        match player.into() {
            None => strategy = form.best_response(&strategy, None),
            Some(Player(player)) if player >= self.tree.players() => {
                return Err(Error::input(format!("the game has no player {player}")));
            }
            Some(player) => {
                let response = form.best_response(&strategy, player);
                strategy[form.sequences_of(player)].copy_from_slice(&response);
            }
        }
        form.solution(&strategy, options)
    }
}
