//! The result of a depth-limited solve.

use super::average::{Average, Means};
use super::trunk::Kind;
use super::{CutGame, add_scaled};
use crate::holdem::cards::bits;
use crate::holdem::{Action, Combo, Line, Spot};
use crate::{Error, NodeKind, Player, Result, StoppedBy};

/// The average strategy of one street, and what it is worth in the *cut game*. That game ends at the leaves, and each pays
/// the mean of the leaf function's answers, with the weights that the iterations have in the strategy.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CutSolution {
    /// The iterations that were done.
    pub iterations: u64,
    /// What ended the solve.
    pub stopped_by: StoppedBy,
    /// Each player's expected payoff, counted as [`Solution::values`](crate::Solution::values) are.
    pub values: [f64; 2],
    /// By how many chips the leaves' answers pay the two players more than there is. Best responses overpay both, so half
    /// of it has been taken from each of the [`values`](Self::values). With rake it is not known, and is 0.
    pub excess: f64,
    /// The mean over the players of what each would gain by a best response on this street, in chips. It takes the leaf
    /// function at its word, so it says nothing of how right that is.
    pub cut_game_exploitability: f64,
    /// The same in per cent of the pot at the root.
    pub cut_game_exploitability_pct_pot: f64,
    /// Every node of the street. The root is the first, and each comes before those under it.
    pub nodes: Vec<CutNode>,
    spot: Spot,
}

/// A node of a [`CutSolution`]. An array has an entry for each of the 1,326 combos, which is 0 if the board blocks it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct CutNode {
    /// The actions that lead here.
    pub line: Line,
    /// What happens here. The leaves lie at [`NodeKind::Chance`].
    pub kind: NodeKind,
    /// All that the players have put in, a pending bet included.
    pub pot: f64,
    /// What OOP and IP have behind.
    pub stacks: [f64; 2],
    /// What the player may do. Only a decision has actions.
    pub actions: Vec<Action>,
    /// For each action, the probability that the player takes it with each combo, also with one of weight 0.
    pub strategy: Vec<Vec<f64>>,
    /// For OOP and for IP, each combo's weight at the root times the probabilities of its actions on the way.
    pub ranges: [Vec<f64>; 2],
    /// Each player's counterfactual values against the other's range here, if both follow the strategy. They count the
    /// chips taken from the pot, less those put in after this node.
    pub values: [Vec<f64>; 2],
    /// The same if the combo best responds for the rest of the street, as in
    /// [`CounterfactualValues::values`](crate::training::CounterfactualValues::values).
    pub best_response_values: [Vec<f64>; 2],
}

impl CutSolution {
    pub(super) fn new(game: &CutGame, means: &Means, iteration: u64, stopped_by: StoppedBy) -> Self {
        let average = Average::new(game, means, iteration);
        let spot = game.trunk.spot.clone();
        let evaluation = &average.evaluation;
        let paid = [evaluation.values[0], evaluation.values[1]];
        let excess = if spot.suits_cfr() { paid[0] + paid[1] - spot.data.sum_of_payoffs() } else { 0.0 };
        Self {
            iterations: evaluation.iteration,
            stopped_by,
            values: paid.map(|value| value - excess / 2.0),
            excess,
            cut_game_exploitability: evaluation.exploitability(),
            cut_game_exploitability_pct_pot: 100.0 * evaluation.exploitability() / spot.pot_value(),
            nodes: (0..game.trunk.nodes.len())
                .map(|index| CutNode::new(game, means, &average, index))
                .collect(),
            spot,
        }
    }

    /// The node after a line such as `check, bet 33%`. The empty line is the root.
    ///
    /// # Errors
    ///
    /// If a step of the line does not exist, with a list of what could come; or if the line goes past the street.
    pub fn node(&self, line: &str) -> Result<&CutNode> {
        let walker = self.spot.data.walker().follow(&line.parse()?)?;
        self.nodes.iter().find(|node| node.line == *walker.line()).ok_or_else(|| {
            Error::input(format!(
                "`{}` goes past the street that was solved; end it before the card",
                walker.line()
            ))
        })
    }
}

impl CutNode {
    fn new(game: &CutGame, means: &Means, average: &Average, index: usize) -> Self {
        let trunk = &game.trunk;
        let walker = &trunk.nodes[index].walker;
        let actions: Vec<_> = walker.actions().iter().map(|&(action, _)| action).collect();
        let board = bits(walker.board());
        let row = |action: usize| {
            let strategies = Combo::all().zip(average.profile[index].chunks(actions.len()));
            strategies.map(|(combo, own)| if combo.bits() & board == 0 { own[action] } else { 0.0 }).collect()
        };
        let ranges = [0, 1].map(|player| trunk.range(player, &means.reach[player][index]));
        let from_here = |by_node: &[Vec<Vec<f64>>; 2]| {
            [0, 1].map(|hero| {
                let mut values = by_node[hero][index].clone();
                add_scaled(&mut values, walker.sunk()[hero], &game.board.compatible(&ranges[1 - hero]));
                values
            })
        };
        Self {
            line: walker.line().clone(),
            kind: match &trunk.nodes[index].kind {
                Kind::Decision(decision) => NodeKind::Decision(Player(decision.player)),
                Kind::Fold(_) => NodeKind::Fold,
                Kind::Showdown(_) => NodeKind::Showdown,
                Kind::Leaf => NodeKind::Chance,
            },
            pot: walker.pot(),
            stacks: trunk.stacks(index),
            strategy: (0..actions.len()).map(row).collect(),
            values: from_here(&average.values),
            best_response_values: from_here(&average.best_response_values),
            actions,
            ranges,
        }
    }
}
