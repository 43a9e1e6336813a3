//! The spot that starts at a node of another.

use std::sync::Arc;

use super::census::Census;
use super::config::live_ranges;
use super::rules::Rules;
use super::state::Stakes;
use super::{Edit, Spot, SpotConfig, SpotData, Walker};
use crate::holdem::betting::{BettingTree, Node, NodeId};
use crate::holdem::{Line, Range, Scope, Step, Street};
use crate::{Error, Result};

/// How the betting of a [subgame](crate::Solution::subgame) differs from its parent's. The lines start at the subgame's
/// root, and leave out the cards. The default changes nothing.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Changes {
    /// Lines such as `check, bet 40`, whose last action joins the tree. They may pass through the forced line.
    pub add: Vec<Line>,
    /// The actions that were really taken. Each becomes the only one at its decision, and is added if the tree lacks it.
    pub force: Line,
}

impl Spot {
    /// Cuts out the subgame at a decision, or at a deal before one, for all of this spot's hands. Its node `i` is this
    /// spot's `at.id() + i`, and it has the same payoffs and locks there.
    pub(crate) fn subgame(&self, at: &Walker, ranges: [&Range; 2]) -> Result<Self> {
        let board = at.board();
        let dealt = &board[self.board().len()..];
        let root = at.as_root(&self.data.root);
        let mut config = self.data.config.kept();
        config.after = root.line.clone();
        config.edits = self.edits_after(at.line())?;
        let ranges = live_ranges(board, ranges).map_err(|(_, error)| error)?;
        config.set_ranges(ranges.each_ref());

        let mut scope = self.data.scope.clone();
        scope.symmetry = scope.symmetry.after(dealt);
        let scope = scope.join(&Scope::least(board, &ranges, self.data.isomorphism), board);
        let actions = at.actions().iter().map(|&(action, _)| action).collect();
        let mut spot = SpotData::new(config, Stakes::clone(&self.data.stakes), root, ranges, scope, actions);
        spot.tree = Arc::new(BettingTree { nodes: self.data.tree.subtree(at.id(), NodeId(0)) });
        spot.locks = self.data.locks.below(self.data.tree.under(at.id()), at.line().steps().len(), dealt);
        spot.bunching.clone_from(&self.data.bunching);
        spot.summary.suits_cfr = self.suits_cfr();
        spot.measure(Census::of(&spot.tree, Street::of(board)));
        Ok(Self { data: Arc::new(spot) })
    }

    /// Returns those of its added and removed lines that pass through the end of `line`, from there on.
    fn edits_after(&self, line: &Line) -> Result<Vec<Edit>> {
        if self.data.config.edits.is_empty() {
            return Ok(Vec::new());
        }
        let rules = Rules::new(&self.data.config, &mut Vec::new())?;
        let root = line.steps().iter().try_fold(rules.root.clone(), |root, &step| rules.step(root, step))?;
        Ok(rules.edits_under(&root.first_decision()))
    }

    /// Refuses a spot that was built with `changes`, and lacks a line that they add.
    pub(crate) fn check_has(&self, changes: &Changes) -> Result<()> {
        for line in &changes.add {
            let mut walker = self.data.walker();
            for &step in line.steps() {
                if matches!(walker.node(), Node::Deal { .. }) {
                    walker.play(Step::AnyCard)?;
                }
                walker.play(step).map_err(|_| {
                    Error::input(format!(
                        "cannot add `{line}`: a leak or the forced line takes `{step}` out of the tree"
                    ))
                })?;
            }
        }
        Ok(())
    }

    /// Returns its config with other betting.
    pub(crate) fn config_with(&self, changes: &Changes) -> Result<SpotConfig> {
        if self.data.has_leaks_of_this_tree() {
            return Err(Error::input(
                "the spot has leaks that were made for its own bets, so no size can be added or forced; take the \
                 subgame of a solution without them, and give that the leaks",
            ));
        }
        let mut config = self.config();
        if !changes.force.is_empty() {
            config
                .force(&changes.force)
                .map_err(|error| error.at(format_args!("cannot force `{}`", changes.force)))?;
        }
        config.edits.extend(changes.add.iter().cloned().map(Edit::add));
        Ok(config)
    }
}

impl SpotConfig {
    /// Makes each action of a line the only one at its decision, and drops the locks that it overrides or cuts off.
    fn force(&mut self, line: &Line) -> Result<()> {
        self.check(&mut Vec::new())?;
        let mut rules = Rules::new(self, &mut Vec::new())?;
        let forced = rules.force(line)?;
        self.edits = rules.edits_under(&rules.root.first_decision());
        self.locks.retain(|lock| {
            let steps = lock.line.steps().iter().copied();
            let actions: Vec<Step> = steps.filter(|step| matches!(step, Step::Action(_))).collect();
            actions.starts_with(forced.steps())
        });
        Ok(())
    }
}
