//! PioSOLVER's locks, which hold hands to the strategy that they have when they are locked.

use regretta::holdem::{Combo, Spot, Step, Street};
use regretta::{Solver, leaks};

use super::{Pending, Tree};
use crate::names::Node;
use crate::reply::{NO_TREE, Result};

/// A row for each action in our order, with an entry for each combo.
type Strategy = Vec<Vec<f64>>;

impl Tree {
    /// Whether the whole node is locked, and not only some of its combos.
    pub(super) fn is_locked(&self, node: &Node) -> bool {
        self.spot.locks() > 0
            && self.covers(node, &node.betting.locked())
            && self.combo_locks.get(&node.name).is_none_or(|hands| !self.covers(node, hands))
    }

    /// Whether somebody acts at a node, and `hands` has all that this player can hold there.
    fn covers(&self, node: &Node, hands: &[bool]) -> bool {
        node.player().is_ok() && self.held(node).all(|combo| hands[combo.index()])
    }

    /// Lists the combos that whoever acts at a node can hold there.
    pub(crate) fn held(&self, node: &Node) -> impl Iterator<Item = Combo> {
        let range = node.player().ok().into_iter().flat_map(|player| self.spot.range(player).combos());
        range
            .map(|(combo, _)| combo)
            .filter(|combo| !combo.cards().iter().any(|card| node.betting.board().contains(card)))
    }

    /// A file does not say how a lock was made, so one that leaves some hands free counts as a lock of combos.
    pub(super) fn find_combo_locks(&mut self) {
        let mut lines: Vec<_> = self.spot.config().locks.into_iter().map(|lock| lock.line).collect();
        lines.dedup();
        for line in lines {
            let first = Node::find(&self.spot, "r:0");
            let Ok(node) = line.steps().iter().fold(first, |node, &step| node?.play(step)) else { continue };
            let locked = node.betting.locked();
            if locked.contains(&true) && !self.covers(&node, &locked) {
                self.combo_locks.insert(node.name, locked);
            }
        }
    }

    pub(crate) fn combo_lock(&self, node: &Node) -> Vec<bool> {
        self.combo_locks.get(&node.name).cloned().unwrap_or_else(|| vec![false; Combo::COUNT])
    }

    pub(crate) fn lock_node(&mut self, node: &Node) -> Result<()> {
        let strategy = self.strategy_cursor(node)?.strategy()?;
        self.set_locks(self.with_lock(&self.spot, node, &strategy, &[true; Combo::COUNT])?);
        Ok(())
    }

    pub(crate) fn unlock_node(&mut self, node: &Node) -> Result<()> {
        let strategy = self.strategy_cursor(node)?.strategy()?;
        let kept = self.combo_lock(node);
        let spot = self.with_lock(&self.spot, node, &strategy, &kept)?;
        let left = spot.root().play_line(node.line())?.locked();
        if self.held(node).any(|combo| left[combo.index()] && !kept[combo.index()]) {
            return Err("the node is locked with its whole line; use unlock_line".into());
        }
        self.set_locks(spot);
        Ok(())
    }

    pub(crate) fn lock_combos(&mut self, node: &Node, hands: Vec<bool>) -> Result<()> {
        if !self.is_locked(node) {
            let strategy = self.strategy_cursor(node)?.strategy()?;
            self.set_locks(self.with_lock(&self.spot, node, &strategy, &hands)?);
        }
        self.combo_locks.remove(&node.name);
        if hands.contains(&true) {
            self.combo_locks.insert(node.name.clone(), hands);
        }
        Ok(())
    }

    pub(crate) fn lock_line(&mut self, line: &Node) -> Result<()> {
        if !line.line().steps().iter().copied().any(Step::is_deal) {
            return self.lock_node(line);
        }
        self.whole_solver()?;
        let spot = leaks::freeze_decision(&self.solution()?, line.line(), &self.options.limits)?;
        self.set_locks(spot);
        Ok(())
    }

    /// Unlocks one line, or all. The locks of combos stay.
    pub(crate) fn unlock_lines(&mut self, line: Option<&Node>) -> Result<()> {
        let mut spot = self.spot.clone();
        match line {
            Some(line) => spot.unlock_at(line.line())?,
            None => spot.unlock(),
        }
        for (name, hands) in self.combo_locks.clone() {
            let own_line = Node::find_line(&spot, &name)?;
            if line.is_none_or(|line| line.line() == own_line.line()) {
                let node = Node::find(&spot, &name)?;
                let strategy = self.strategy_cursor(&node)?.strategy()?;
                spot = self.with_lock(&spot, &node, &strategy, &hands)?;
            }
        }
        self.set_locks(spot);
        Ok(())
    }

    /// A hand that has only zeros keeps its strategy, and one that is locked is locked to the new.
    pub(crate) fn set_strategy(&mut self, node: &Node, mut strategy: Strategy) -> Result<()> {
        let is_given =
            |strategy: &Strategy, combo: Combo| strategy.iter().any(|row| row[combo.index()] > 0.0);
        if strategy.len() == 1 || !self.held(node).any(|combo| is_given(&strategy, combo)) {
            return Ok(());
        }
        if node.betting.street() == Street::River {
            self.fill_rivers()?;
        }
        let locked = node.betting.locked();
        if locked.contains(&true) {
            let old = self.strategy_cursor(node)?.strategy()?;
            for combo in Combo::all().filter(|&combo| !is_given(&strategy, combo)).collect::<Vec<_>>() {
                strategy.iter_mut().zip(&old).for_each(|(row, old)| row[combo.index()] = old[combo.index()]);
            }
            self.set_locks(self.with_lock(&self.spot, node, &strategy, &locked)?);
        }
        Ok(self.solver_to_write(node)?.set_strategy(node.line(), &strategy)?)
    }

    /// Returns the solver. Locks that are pending elsewhere can wait, unless it still has some of its own at the node.
    fn solver_to_write(&mut self, node: &Node) -> Result<&mut Solver<Spot>> {
        let is_free = |solver: &Solver<Spot>| {
            solver.game().root().play_line(node.line()).is_ok_and(|own| !own.locked().contains(&true))
        };
        if self.pending == Pending::Values || !self.solver.as_ref().is_some_and(is_free) {
            self.solver()?;
        }
        self.solution = None;
        Ok(self.solver.as_mut().ok_or(NO_TREE)?)
    }

    /// Returns a spot in which exactly these `hands` have a lock of the node's own.
    fn with_lock(&self, spot: &Spot, node: &Node, strategy: &Strategy, hands: &[bool]) -> Result<Spot> {
        let mut spot = spot.clone();
        if node.betting.locked().contains(&true) {
            spot.unlock_at(node.line())?;
        }
        if strategy.len() > 1 && self.held(node).any(|combo| hands[combo.index()]) {
            let masked = |row: &Vec<f64>| {
                row.iter().zip(hands).map(|(&share, &is_held)| share * f64::from(is_held)).collect()
            };
            spot.lock_array(&node.line().to_string(), &strategy.iter().map(masked).collect::<Strategy>())?;
        }
        Ok(spot)
    }

    fn set_locks(&mut self, spot: Spot) {
        self.spot = spot;
        self.pending = self.pending.max(Pending::Locks);
    }
}
