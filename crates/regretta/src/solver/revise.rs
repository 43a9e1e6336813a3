//! Changes the strategy of a spot's solver, or the spot under that strategy.
//!
//! Afterwards the solver stands as after a [warm start](super::warm): what is read is exactly the revised strategy, and further
//! iterations soon outweigh it. A change that tells suits apart first moves the state into a solver with less symmetry.

use std::ops::Range;

use super::Solver;
use super::counterpart::{Counterpart, hands_on};
use super::policy::scale_to_sums;
use super::warm::WARM_ITERATIONS;
use crate::engine::range::Array;
use crate::holdem::betting::{BettingTree, NodeId};
use crate::holdem::cards::bits;
use crate::holdem::layout::Rows;
use crate::holdem::lock::LockScope;
use crate::holdem::spot::Walker;
use crate::holdem::{Combo, Line, Scope, Spot, seat};
use crate::plan::range::ROOT_REACH;
use crate::solution::spot::{BestActions, visit_best_response};
use crate::{Device, Error, Limits, Options, Player, Precision, Result, Solution};

/// What a strategy that is written weighs, beside the sums of a hand that always comes to its decision.
const WEIGHT: f64 = 1.0 / 1024.0;

impl Solver<Spot> {
    /// A solver for `spot` whose strategy is that of `solution`. The spot is the solution's own or a
    /// [subgame](Solution::subgame) of that, and may have other locks and payoffs. Rivers that the solution lacks are uniform.
    ///
    /// # Errors
    ///
    /// If the betting is not that of the solution, its file is damaged, or as for [`new`](Self::new).
    pub fn with_strategy(spot: &Spot, solution: &Solution<Spot>, options: &Options) -> Result<Self> {
        let old = solution.game();
        let root = root_of(spot, old)?;
        let mut scope = Scope::of(old);
        scope.symmetry = scope.symmetry.after(&root.board()[old.board().len()..]);
        let scope = scope.join(&spot.data.scope, spot.board());
        // 16 bits would keep three digits of a frequency.
        let precision = if solution.precision() == Precision::F64 { Precision::F64 } else { Precision::F32 };
        let options = Options { resumed_precision: Some(precision), ..options.clone() };
        let mut solver = Self::new(&spot.within(&scope), &options)?;
        solver.notes.clone_from(&solution.notes);
        if root.line().is_empty() && solver.obstacle_to_start_from(solution).is_none() {
            solver.copy_state_of(solution, Some(solver.strategy_array()))?;
        } else {
            solver.copy_strategy_of(
                solution,
                [spot.data.tree.under(NodeId(0)), old.data.tree.under(root.id())],
            )?;
        }
        Ok(solver)
    }

    /// Keeps the strategy, and goes on with the same spot under other locks, payoffs or options. For a moment that takes the
    /// memory of two solves.
    ///
    /// # Errors
    ///
    /// As for [`with_strategy`](Self::with_strategy). The solver then stays as it was.
    pub fn change_spot(&mut self, spot: &Spot, options: &Options) -> Result<()> {
        if self.placement.device == Device::Cpu {
            let bytes = spot.memory_bytes(Some(Precision::F32), options.rule);
            let room = Limits::with_memory(self.spare_bytes()?).check_memory("about", bytes);
            room.map_err(|error| error.at("beside the present solve"))?;
        }
        let changed = Self::with_strategy(spot, &self.solution()?, options)?;
        *self = changed;
        Ok(())
    }

    /// Sets the strategy at the end of a line, and does not lock it. The array is as for [`Spot::lock_array`]. A hand that is
    /// locked there stays as it is.
    ///
    /// # Errors
    ///
    /// As for [`Spot::lock_array`] and [`change_spot`](Self::change_spot).
    pub fn set_strategy(&mut self, line: &Line, strategy: &[impl AsRef<[f64]>]) -> Result<()> {
        let given = self.game().data.array_locks(&line.to_string(), strategy)?;
        self.begin_revision(given.iter().map(|lock| &lock.scope))?;
        let mut by_combo = vec![None; Combo::COUNT];
        for lock in &given {
            lock.scope
                .hands
                .iter()
                .flatten()
                .for_each(|combo| by_combo[combo.index()] = Some(&lock.strategy[..]));
        }
        let Some(first) = given.first() else { return Ok(()) };
        let spot = self.game();
        for board in 0..spot.layout().boards.len() {
            let dealt = spot.runouts().dealt(board);
            if dealt.len() == first.scope.cards.len() && first.scope.is_on(&dealt) {
                self.write_decision(board, first.player.0, first.node, |combo, action| {
                    Some(by_combo[combo.index()]?[action])
                })?;
            }
        }
        Ok(())
    }

    /// Puts the strategy of a [subgame](Solution::subgame) in the place of the solver's own there.
    ///
    /// # Errors
    ///
    /// If it is no subgame of the solver's spot, or as for [`change_spot`](Self::change_spot).
    pub fn set_subgame(&mut self, subgame: &Solution<Spot>) -> Result<()> {
        let root = root_of(subgame.game(), self.game())?;
        self.begin_revision([&LockScope { cards: root.line().cards().collect(), hands: None }])?;
        let nodes = [self.game().data.tree.under(root.id()), subgame.game().data.tree.under(NodeId(0))];
        self.copy_strategy_of(subgame, nodes)
    }

    /// Replaces a player's strategy by a best response to the other's. It keeps to locks.
    ///
    /// # Errors
    ///
    /// If the spot has no such player or comes from before the flop, or as for [`change_spot`](Self::change_spot).
    pub fn set_best_response(&mut self, player: Player) -> Result<()> {
        let player = seat(player)?;
        if self.game().data.is_from_preflop() {
            return Err(Error::input(
                "a best response is written only in a spot with a board; freeze the opponent, and solve",
            ));
        }
        self.begin_revision([])?;
        visit_best_response(&self.new_store(), player, &|&BestActions { dealt, decision, ref actions }| {
            // One board of each class of suits is stored.
            let Some(board) = self.game().runouts().find(dealt) else { return Ok(()) };
            self.write_decision(board, player, decision, |combo, action| {
                Some(f64::from(actions[combo.index()]? == action))
            })
        })
    }

    /// Readies the solver for a strategy that differs on these cards and hands.
    fn begin_revision<'a>(&mut self, changes: impl IntoIterator<Item = &'a LockScope>) -> Result<()> {
        let scope = Scope::of(self.game()).keeping(changes, self.game().board());
        let is_coarse = self.compiled.is_precision_automatic && self.precision() == Precision::Bits16;
        if is_coarse || scope != self.game().data.scope {
            self.change_spot(&self.game().within(&scope), &self.options.clone())?;
        }
        self.detach_solutions()?;
        self.history.clear();
        self.placement.engine.lock().set_iteration(WARM_ITERATIONS);
        Ok(())
    }

    fn strategy_array(&self) -> Array {
        Array::of(self.compiled.algorithm.strategy, &self.compiled.algorithm.rule)
    }

    /// Gives each hand the `probability` of each action, unless it has none.
    fn write_decision(
        &self,
        board: usize,
        player: usize,
        decision: NodeId,
        probability: impl Fn(Combo, usize) -> Option<f64>,
    ) -> Result<()> {
        let spot = self.game();
        let rows = spot.layout().rows_among(board, player, decision..NodeId(decision.0 + 1));
        let symmetry = &spot.runouts().all[board].symmetry;
        let hands: Vec<Combo> =
            hands_on(spot, board, player).map(|combo| symmetry.representative(combo)).collect();
        let mut engine = self.placement.engine.lock();
        let mut entries = self.compiled.translator().read(&mut **engine, self.strategy_array(), &rows)?;
        for (action, row) in entries.chunks_mut(hands.len().max(1)).enumerate() {
            for (entry, &combo) in row.iter_mut().zip(&hands) {
                *entry = probability(combo, action)
                    .map_or(*entry, |probability| WEIGHT * ROOT_REACH * probability);
            }
        }
        self.compiled.translator().write(&mut **engine, self.strategy_array(), &rows, &entries)?;
        engine.set_iteration(WARM_ITERATIONS);
        Ok(())
    }

    /// Copies the strategy at some `nodes` of the solver's tree from as many of the solution's.
    fn copy_strategy_of(&self, solution: &Solution<Spot>, [own, theirs]: [Range<NodeId>; 2]) -> Result<()> {
        let spot = self.game();
        let old = solution.game();
        for Rows { board, player, .. } in spot.layout().blocks(solution.has_rivers()) {
            let rows = spot.layout().rows_among(board, player, own.clone());
            let Some(counterpart) = Counterpart::new(spot, &rows, old).filter(|_| !rows.rows.is_empty())
            else {
                continue;
            };
            let old_rows = old.layout().rows_among(counterpart.rows.board, player, theirs.clone());
            let old_hands = old.layout().boards[old_rows.board].hands[player];
            let weights = solution.store.read().strategy_rows(&old_rows)?;
            let mut entries: Vec<f64> =
                weights.chunks(old_hands.max(1)).flat_map(|row| counterpart.row(row)).collect();
            let hands = spot.layout().boards[board].hands[player];
            spot.by_decision(&rows, &mut entries).for_each(|own| scale_to_sums(own, hands));
            entries.iter_mut().for_each(|entry| *entry *= WEIGHT);
            self.compiled.translator().write(
                &mut **self.placement.engine.lock(),
                self.strategy_array(),
                &rows,
                &entries,
            )?;
        }
        self.placement.engine.lock().set_iteration(WARM_ITERATIONS);
        Ok(())
    }
}

/// Finds the node of `parent` at which a spot starts, which may be the root.
fn root_of(spot: &Spot, parent: &Spot) -> Result<Walker> {
    let below = spot.summary().after.steps().strip_prefix(parent.summary().after.steps());
    let root = below.and_then(|steps| parent.data.walker().follow(&steps.iter().copied().collect()).ok());
    let fits = |root: &Walker| {
        let nodes = parent.data.tree.subtree(root.id(), NodeId(0));
        bits(root.board()) == bits(spot.board()) && spot.data.tree.has_the_shape_of(&BettingTree { nodes })
    };
    root.filter(fits)
        .ok_or_else(|| Error::input("the strategy is that of another board, or of other betting"))
}
