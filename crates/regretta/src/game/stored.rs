//! A game tree as the plain tables that a solution file holds; `docs/format.md` explains them.

use std::borrow::Cow;

use super::budget::Budget;
use super::builder::TreeBuilder;
use super::tree::{Actions, Infoset, Lottery, Node, Tree};
use super::walk::PROBABILITY_SLACK;
use super::{GameTree, Player};
use crate::{Error, Limits, Result};

#[derive(Debug, Default)]
pub(crate) struct StoredTree<'a> {
    pub title: String,
    pub players: Vec<String>,
    pub nodes: Cow<'a, [u32]>,
    /// For each infoset: its player, its first action's name, and its number of actions.
    pub infosets: Vec<[u32; 3]>,
    /// For each lottery: its first action's name, and its number of actions.
    pub lotteries: Vec<[u32; 2]>,
    pub probabilities: Cow<'a, [f64]>,
    pub payoffs: Cow<'a, [f64]>,
    pub infoset_names: Names<'a>,
    pub action_names: Names<'a>,
}

#[derive(Debug, Default)]
pub(crate) struct Names<'a> {
    pub text: Cow<'a, [u8]>,
    pub ends: Cow<'a, [u64]>,
}

impl Names<'_> {
    fn get(&self, index: usize) -> Result<&str> {
        let start = index.checked_sub(1).map_or(Some(&0), |before| self.ends.get(before));
        let bytes = start
            .zip(self.ends.get(index))
            .and_then(|(&start, &end)| self.text.get(start as usize..end as usize));
        bytes.and_then(|bytes| str::from_utf8(bytes).ok()).ok_or_else(flaw)
    }
}

fn flaw() -> Error {
    Error::input("the tables of the game do not fit together")
}

impl<'a> StoredTree<'a> {
    pub(crate) fn new(game: &'a GameTree) -> Self {
        let tree = &*game.tree;
        let infosets = tree
            .infosets
            .iter()
            .map(|infoset| [infoset.player, infoset.actions.start, infoset.actions.count]);
        Self {
            title: tree.title.clone(),
            players: tree.player_names.clone(),
            nodes: bytemuck::cast_slice(&tree.nodes).into(),
            infosets: infosets.collect(),
            lotteries: tree
                .lotteries
                .iter()
                .map(|lottery| [lottery.actions.start, lottery.actions.count])
                .collect(),
            probabilities: tree.probabilities.as_slice().into(),
            payoffs: tree.payoffs.as_slice().into(),
            infoset_names: tree.infoset_names.stored(),
            action_names: tree.action_names.stored(),
        }
    }

    /// Checks the tables, which may come from anywhere. `payoffs`, if given, has those of each terminal in turn.
    pub(crate) fn to_game(&self, payoffs: Option<&[f64]>, limits: &Limits) -> Result<GameTree> {
        let players = self.players.len();
        let budget = Budget::for_tree_alone(limits);
        let mut builder = TreeBuilder::new(self.title.clone(), self.players.clone(), budget)?;
        let names = (0..self.action_names.ends.len()).map(|index| self.action_names.get(index));
        let names = names.collect::<Result<Vec<_>>>()?;
        if !names.is_empty() {
            builder.actions(&names)?;
        }
        let actions = |start: u32, count: u32| {
            let fits = count > 0 && start as usize + count as usize <= names.len();
            fits.then_some(Actions { start, count }).ok_or_else(flaw)
        };
        let mut probabilities = &self.probabilities[..];
        for &[start, count] in &self.lotteries {
            let own = probabilities.split_off(..count as usize).ok_or_else(flaw)?;
            builder.new_lottery(actions(start, count)?, own, PROBABILITY_SLACK)?;
        }
        let mut terminals = 0;
        for &packed in self.nodes.iter() {
            match Node::unpack(packed) {
                _ if builder.is_complete() => return Err(flaw()),
                Node::Decision(Infoset(index)) => {
                    if index as usize >= builder.tree().infosets.len() {
                        let &[player, start, count] = self.infosets.get(index as usize).ok_or_else(flaw)?;
                        let player = Player(player as usize);
                        let name = self.infoset_names.get(index as usize)?;
                        if player.0 >= players
                            || builder.find_infoset(player, name).is_some()
                            || builder.new_infoset(player, name, actions(start, count)?)? != Infoset(index)
                        {
                            return Err(flaw());
                        }
                    }
                    builder.decision(Infoset(index))?;
                }
                Node::Chance(Lottery(index)) if (index as usize) < self.lotteries.len() => {
                    builder.chance(Lottery(index))?
                }
                Node::Chance(_) => return Err(flaw()),
                Node::Terminal(outcome) => {
                    let all = payoffs.unwrap_or(&self.payoffs);
                    let index = if payoffs.is_some() { terminals } else { outcome.0 as usize };
                    builder.terminal(all.get(index * players..(index + 1) * players).ok_or_else(flaw)?)?;
                    terminals += 1;
                }
            }
        }
        if !builder.is_complete() {
            return Err(flaw());
        }
        builder.finish().map(GameTree::from_tree)
    }
}

impl GameTree {
    /// The same game with other payoffs, as for [retargeting](crate::Solver::retarget) a solver. `payoffs` has
    /// one for each player at each terminal, in the order of [`histories`](Self::histories).
    ///
    /// # Errors
    ///
    /// If there are more or fewer, one is not finite, or the game is past `limits`.
    pub fn with_payoffs(&self, payoffs: &[f64], limits: &Limits) -> Result<Self> {
        let Tree { terminals, .. } = *self.tree;
        let players = self.tree.players();
        let given = payoffs.len();
        if given as u64 != terminals * players as u64 {
            return Err(Error::input(format!(
                "the game has {terminals} terminals and {players} players, and needs a payoff for each pair, not {given}"
            )));
        }
        Ok(Self { tree: StoredTree::new(self).to_game(Some(payoffs), limits)?.tree, ..self.clone() })
    }
}
