//! Builds a [`Tree`] from nodes in prefix order. Every source of games goes through here, so this is the
//! one place that checks perfect recall, probabilities, payoffs and the limits.

use std::fmt::Display;
use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

use super::Player;
use super::tree::{
    Actions, Budget, Infoset, InfosetData, Lottery, LotteryData, Node, Outcome, PackedNode, Sequence, Tree,
};
use crate::limits::Footprint;
use crate::{Error, Limits, Result};

/// Sums of a few payoffs up to this size stay finite.
const MAX_PAYOFF: f64 = 1e300;
/// How many nodes and actions may be added between two checks of the limits.
const CHECK_EVERY: usize = 1024;

pub(crate) struct TreeBuilder {
    tree: Tree,
    budget: Budget,
    /// The ancestors of the next node.
    path: Vec<Step>,
    /// Each player's sequence at the next node.
    current: Vec<Sequence>,
    hasher: DefaultHashBuilder,
    infosets: HashTable<Infoset>,
    outcomes: HashTable<Outcome>,
    unchecked: usize,
    /// The caller's own memory, which counts against the limit.
    held_bytes: u64,
}

/// An ancestor, and the action of it under which the next node lies.
struct Step {
    node: Node,
    action: u32,
    actions: u32,
}

impl TreeBuilder {
    pub(crate) fn new(title: String, player_names: Vec<String>, budget: Budget) -> Result<Self> {
        if player_names.is_empty() {
            return Err(Error::input("a game needs at least one player"));
        }
        let players = player_names.len() as u32;
        Ok(Self {
            tree: Tree { title, player_names, sequences: players, ..Tree::default() },
            budget,
            path: Vec::new(),
            current: (0..players).map(Sequence).collect(),
            hasher: DefaultHashBuilder::default(),
            infosets: HashTable::new(),
            outcomes: HashTable::new(),
            unchecked: 0,
            held_bytes: 0,
        })
    }

    /// What has been built so far.
    pub(crate) fn tree(&self) -> &Tree {
        &self.tree
    }

    /// Stores a list of action names.
    pub(crate) fn actions(&mut self, names: impl IntoIterator<Item = impl Display>) -> Result<Actions> {
        let start = self.tree.action_names.len();
        names.into_iter().for_each(|name| self.tree.action_names.push(name));
        let count = self.tree.action_names.len() - start;
        if count == 0 {
            return Err(Error::input("a node that is not terminal needs at least one action"));
        }
        // Each name is that of at least one history.
        check_histories(self.tree.action_names.len() as u64)?;
        self.grew(count)?;
        Ok(Actions { start: start as u32, count: count as u32 })
    }

    /// The infoset of `player` that has this name.
    pub(crate) fn find_infoset(&self, player: Player, name: &str) -> Option<Infoset> {
        let tree = &self.tree;
        let same =
            |&known: &Infoset| tree.infoset(known).player() == player && tree.infoset_name(known) == name;
        self.infosets.find(self.hasher.hash_one((player, name)), same).copied()
    }

    /// Declares the infoset of the next node, for one of the game's players and under a name that
    /// [`Self::find_infoset`] does not know.
    pub(crate) fn new_infoset(&mut self, player: Player, name: &str, actions: Actions) -> Result<Infoset> {
        debug_assert!(self.find_infoset(player, name).is_none());
        let parent = self.current[player.0];
        let (tree, hasher) = (&mut self.tree, &self.hasher);
        check_histories(u64::from(tree.sequences) + u64::from(actions.count))?;
        let infoset = Infoset(tree.infosets.len() as u32);
        tree.infosets.push(InfosetData {
            player: player.0 as u32,
            actions,
            first: Sequence(tree.sequences),
            parent,
        });
        tree.infoset_names.push(name);
        tree.sequences += actions.count;
        let hash =
            |&known: &Infoset| hasher.hash_one((tree.infoset(known).player(), tree.infoset_name(known)));
        self.infosets.insert_unique(hash(&infoset), infoset, hash);
        self.grew(name.len() / 64)?;
        Ok(infoset)
    }

    /// Declares what chance may do, with one probability for each action. They may miss a sum of 1 by
    /// `slack`, and are then scaled to reach it.
    pub(crate) fn new_lottery(
        &mut self,
        actions: Actions,
        probabilities: &[f64],
        slack: f64,
    ) -> Result<Lottery> {
        debug_assert_eq!(probabilities.len(), actions.count as usize);
        if let Some(bad) = probabilities.iter().find(|p| !(0.0..=1.0 + slack).contains(*p)) {
            return Err(Error::input(format!("the chance probability {bad} is not between 0 and 1")));
        }
        let sum: f64 = probabilities.iter().sum();
        let rounding = f64::EPSILON * probabilities.len() as f64;
        if (sum - 1.0).abs() > slack + rounding {
            let sum = (sum * 1e12).round() / 1e12;
            return Err(Error::input(format!("the chance probabilities add up to {sum}, not to 1")));
        }
        let scale = if (sum - 1.0).abs() > rounding { sum } else { 1.0 };
        self.tree.lotteries.push(LotteryData { actions, first: self.tree.probabilities.len() });
        self.tree.probabilities.extend(probabilities.iter().map(|p| p / scale));
        self.grew(probabilities.len())?;
        Ok(Lottery(self.tree.lotteries.len() as u32 - 1))
    }

    /// Adds a player's node. The subtrees of its actions come next.
    pub(crate) fn decision(&mut self, infoset: Infoset) -> Result<()> {
        let data = *self.tree.infoset(infoset);
        let current = self.current[data.player().0];
        if current != data.parent {
            return Err(Error::input(format!(
                "the game does not have perfect recall: at infoset `{}`, `{}` forgets whether they came \
                 there {} or {}; counterfactual regret minimisation needs perfect recall",
                self.tree.infoset_name(infoset),
                self.tree.player_names[data.player().0],
                self.describe(data.parent),
                self.describe(current),
            )));
        }
        self.current[data.player().0] = data.first;
        self.open(Node::Decision(infoset), data.actions)
    }

    /// Adds a chance node. The subtrees of its actions come next.
    pub(crate) fn chance(&mut self, lottery: Lottery) -> Result<()> {
        self.open(Node::Chance(lottery), self.tree.lotteries[lottery.0 as usize].actions)
    }

    /// Adds a terminal.
    pub(crate) fn terminal(&mut self, payoffs: &[f64]) -> Result<()> {
        let outcome = self.outcome(payoffs)?;
        self.tree.nodes.push(PackedNode::new(Node::Terminal(outcome)));
        self.tree.terminals += 1;
        self.tree.nonzero_payoffs += payoffs.iter().filter(|&&payoff| payoff != 0.0).count() as u64;
        while let Some(step) = self.path.last_mut() {
            step.action += 1;
            let done = step.action == step.actions;
            if let Node::Decision(infoset) = step.node {
                let data = self.tree.infoset(infoset);
                self.current[data.player().0] =
                    if done { data.parent } else { Sequence(data.first.0 + step.action) };
            }
            if !done {
                break;
            }
            self.path.pop();
        }
        self.grew(payoffs.len())
    }

    /// The number of ancestors of the next node.
    pub(crate) fn depth(&self) -> usize {
        self.path.len()
    }

    /// Whether every action of every node has its subtree.
    pub(crate) fn is_complete(&self) -> bool {
        self.path.is_empty() && !self.tree.nodes.is_empty()
    }

    pub(crate) fn finish(mut self) -> Result<Tree> {
        debug_assert!(self.is_complete());
        self.check_limits()?;
        self.tree.nodes.shrink_to_fit();
        self.tree.infosets.shrink_to_fit();
        Ok(self.tree)
    }

    /// Says how much memory the caller holds for this build.
    pub(crate) fn hold(&mut self, bytes: usize) {
        self.held_bytes = bytes as u64;
    }

    /// Refuses now a tree that will be past the limits once it has `histories` histories, supposing that
    /// those to come have as many payoffs as those so far, and no new infosets.
    pub(crate) fn expect_histories(&self, histories: f64) -> Result<()> {
        if histories > Limits::MAX_HISTORIES as f64 {
            let size =
                if histories.is_finite() { format!("at least {histories:.1e}") } else { "too many".into() };
            return Err(too_many_histories(&size));
        }
        let (so_far, footprint) = (self.tree.nodes.len() as f64, self.tree.footprint());
        let growth = (histories / so_far.max(1.0)).max(1.0);
        let payoffs = (footprint.payoffs as f64 * growth) as u64;
        let nodes = (histories - so_far) as u64 * size_of::<PackedNode>() as u64;
        self.budget.limits.check_memory("at least", nodes + self.bytes(Footprint { payoffs, ..footprint }))
    }

    fn open(&mut self, node: Node, actions: Actions) -> Result<()> {
        self.tree.nodes.push(PackedNode::new(node));
        self.path.push(Step { node, action: 0, actions: actions.count });
        self.grew(1)
    }

    fn outcome(&mut self, payoffs: &[f64]) -> Result<Outcome> {
        let (tree, hasher) = (&mut self.tree, &self.hasher);
        let hash = |payoffs: &[f64]| hasher.hash_one(bytemuck::cast_slice::<f64, u8>(payoffs));
        if let Some(&known) = self.outcomes.find(hash(payoffs), |&known| tree.payoffs(known) == payoffs) {
            return Ok(known);
        }
        if payoffs.len() != tree.players() {
            let (given, players) = (payoffs.len(), tree.players());
            return Err(Error::input(format!("a terminal has {given} payoffs for {players} players")));
        }
        if let Some(bad) = payoffs.iter().find(|payoff| !payoff.is_finite()) {
            return Err(Error::input(format!("the payoff {bad} is not a finite number")));
        }
        if let Some(bad) = payoffs.iter().find(|payoff| payoff.abs() > MAX_PAYOFF) {
            return Err(Error::input(format!(
                "the payoff {bad:e} is past {MAX_PAYOFF:e}; scale the payoffs down"
            )));
        }
        let outcome = Outcome(self.outcomes.len() as u32);
        tree.payoffs.extend_from_slice(payoffs);
        self.outcomes.insert_unique(hash(payoffs), outcome, |&known| hash(tree.payoffs(known)));
        Ok(outcome)
    }

    /// How a player came to have `sequence`, for a message.
    fn describe(&self, sequence: Sequence) -> String {
        let owners = self.tree.infosets.partition_point(|infoset| infoset.first.0 <= sequence.0);
        let Some(index) = owners.checked_sub(1) else {
            return "before any move of their own".into();
        };
        let owner = &self.tree.infosets[index];
        let position = (sequence.0 - owner.first.0) as usize;
        let action = self.tree.action_names(owner.actions).nth(position).unwrap_or_default();
        format!(
            "after action {} (`{action}`) at `{}`",
            position + 1,
            self.tree.infoset_name(Infoset(index as u32))
        )
    }

    fn grew(&mut self, items: usize) -> Result<()> {
        self.unchecked += items;
        if self.unchecked < CHECK_EVERY {
            return Ok(());
        }
        self.unchecked = 0;
        self.check_limits()
    }

    fn check_limits(&self) -> Result<()> {
        check_histories(self.tree.nodes.len() as u64)?;
        self.budget.limits.check_memory("at least", self.bytes(self.tree.footprint()))
    }

    /// The larger of the peaks while building and, at the narrowest precision, while solving.
    fn bytes(&self, footprint: Footprint) -> u64 {
        let indexes = self.infosets.allocation_size() + self.outcomes.allocation_size();
        let scratch = (indexes + size_of_val(self.path.as_slice())) as u64 + self.held_bytes;
        // A vector that grows doubles its allocation.
        let building = 2 * (self.tree.bytes() + scratch);
        let solving = if self.budget.solving { self.tree.bytes() + footprint.solve_bytes(4) } else { 0 };
        building.max(solving)
    }
}

fn check_histories(at_least: u64) -> Result<()> {
    if at_least > Limits::MAX_HISTORIES { Err(too_many_histories("too many")) } else { Ok(()) }
}

fn too_many_histories(size: &str) -> Error {
    let millions = Limits::MAX_HISTORIES / 1_000_000;
    Error::limit(format!(
        "the game has {size} histories: the limit is {millions} million; make the game smaller"
    ))
}
