//! Compiles a game tree to a [`SequencePlan`].

use super::matrix::Matrix;
use super::rows::{RowRun, Rows};
use super::{Decision, MAX_ROW, SequencePlan, Slot};
use crate::game::{GameTree, Locks, Tree};
use crate::plan::{Units, scale_for};

/// A decision before the slots are numbered. Its `first` and `parent` are still sequences of the game.
struct Unnumbered {
    decision: Decision,
    /// Which piece of its parent's row a relay carries, from 1. It is 0 for an infoset.
    piece: u32,
}

impl SequencePlan {
    /// A `lock_tremble` above 0 keeps what lies behind the actions that locks rule out, so that it is learned too.
    pub(crate) fn compile(game: &GameTree, lock_tremble: f64) -> Self {
        let tree = &*game.tree;
        let players = game.tree.players();
        let units = units(tree);
        let stand_ins = stand_ins(game);
        let matrix = Matrix::of(game, &units);
        let mut rows = match matrix {
            Some(_) => Rows::empty(game),
            None => Rows::collect(&with_trembling_locks(game, lock_tremble), &stand_ins, &units),
        };
        let mut unnumbered = list_decisions(game, &stand_ins, &rows.runs);
        unnumbered
            .sort_by_key(|Unnumbered { decision, .. }| (decision.depth, decision.actions, decision.player));

        let piece = |sequence: usize, piece: u32| {
            let whole = rows.runs[sequence];
            let skipped = piece as usize * MAX_ROW;
            RowRun { start: whole.start + skipped, len: (whole.len - skipped).min(MAX_ROW) }
        };
        let mut slot_of: Vec<Slot> = (0..tree.sequences).map(Slot).collect();
        let mut runs = Vec::with_capacity(
            players + unnumbered.iter().map(|item| item.decision.actions as usize).sum::<usize>(),
        );
        runs.extend((0..players).map(|root| piece(root, 0)));
        let mut decisions = Vec::with_capacity(unnumbered.len());
        for item in unnumbered {
            let first = Slot(runs.len() as u32);
            let parent = slot_of[item.decision.parent.index()];
            decisions.push(Decision { first, parent, ..item.decision });
            for sequence in item.decision.slots() {
                if item.piece == 0 {
                    slot_of[sequence] = Slot(runs.len() as u32);
                }
                runs.push(piece(sequence, item.piece));
            }
        }
        rows.columns.iter_mut().for_each(|column| *column = slot_of[column.index()]);
        rows.runs = runs;

        let first_slots: Vec<_> =
            game.choices().map(|(i, is_choice)| is_choice.then(|| slot_of[i.first.0 as usize])).collect();
        Self {
            players,
            slots: rows.runs.len(),
            decisions,
            units,
            leaders: game
                .leaders
                .as_ref()
                .map(|leaders| leading_slots(tree, leaders, &first_slots, rows.runs.len())),
            matrix,
            first_slots,
            locks: game.locks.clone(),
            lock_tremble,
            rows,
        }
    }
}

/// Returns the game in which every locked action has at least this probability.
pub(super) fn with_trembling_locks(game: &GameTree, least: f64) -> GameTree {
    let mut locks = Locks::clone(&game.locks);
    for probability in locks.values_mut().flatten() {
        *probability = probability.max(least);
    }
    GameTree { locks: locks.into(), ..game.clone() }
}

/// Returns the units of a game. Adding a constant to a player's payoffs changes no regret, so
/// payoffs that are all on one side of zero are moved to touch it: that spends no digits on what they share.
pub(super) fn units(tree: &Tree) -> Units {
    let ranges = &tree.payoff_ranges;
    let offsets: Vec<f64> = ranges.iter().map(|range| 0.0f64.clamp(range.lowest, range.highest)).collect();
    let sizes = ranges
        .iter()
        .zip(&offsets)
        .map(|(range, offset)| (range.highest - offset).max(offset - range.lowest));
    Units { scale: scale_for(sizes.fold(0.0, f64::max)), offsets }
}

/// Returns the sequence that counts in place of each one: itself, or for a move that is forced or locked the choice
/// before it.
pub(super) fn stand_ins(game: &GameTree) -> Vec<u32> {
    let mut stand_ins: Vec<u32> = (0..game.tree.sequences).collect();
    for (forced, _) in game.choices().filter(|&(_, is_choice)| !is_choice) {
        let before = stand_ins[forced.parent.0 as usize];
        stand_ins[forced.sequences()].fill(before);
    }
    stand_ins
}

/// Returns a decision for each infoset with a choice, and the relays that the long rows need.
fn list_decisions(game: &GameTree, stand_ins: &[u32], runs: &[RowRun]) -> Vec<Unnumbered> {
    let relays = |sequence: usize, depth: u32, player: u32| {
        let slot = Slot(sequence as u32);
        let decision = Decision { first: slot, actions: 1, parent: slot, depth, player };
        (1..runs[sequence].len.div_ceil(MAX_ROW) as u32).map(move |piece| Unnumbered { decision, piece })
    };
    let mut unnumbered: Vec<Unnumbered> =
        (0..game.tree.players()).flat_map(|root| relays(root, 0, root as u32)).collect();
    let mut depth_under = vec![0; stand_ins.len()];
    for (infoset, _) in game.choices().filter(|&(_, is_choice)| is_choice) {
        let parent = Slot(stand_ins[infoset.parent.0 as usize]);
        let depth = depth_under[parent.index()];
        let player = infoset.player().0 as u32;
        let decision =
            Decision { first: Slot(infoset.first.0), actions: infoset.actions.count, parent, depth, player };
        unnumbered.push(Unnumbered { decision, piece: 0 });
        for sequence in infoset.sequences() {
            depth_under[sequence] = depth + 1;
            unnumbered.extend(relays(sequence, depth + 1, player));
        }
    }
    unnumbered
}

/// A bucket is led by its first infoset that has a choice.
fn leading_slots(tree: &Tree, leaders: &[u32], first_slots: &[Option<Slot>], slots: usize) -> Vec<Slot> {
    let mut leading: Vec<Slot> = (0..slots as u32).map(Slot).collect();
    let mut firsts = vec![None; leaders.len()];
    for ((infoset, &leader), &own) in tree.infosets.iter().zip(leaders).zip(first_slots) {
        let Some(own) = own else { continue };
        let first = *firsts[leader as usize].get_or_insert(own);
        (0..infoset.actions.count)
            .for_each(|action| leading[(own.0 + action) as usize] = Slot(first.0 + action));
    }
    leading
}
