//! Samples one player's own tree, in which under perfect recall each infoset hangs under one action of an
//! earlier one.
//!
//! An infoset is known by a few of its histories. Playing an action in those, and then all that the others may
//! do, leads to the infosets under that action. A history that is left out can only hide some of them, so the
//! estimate errs on the low side.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::sampling::{Level, follow, keep_some};
use super::{Counts, actions};
use crate::{Game, Player, Turn};

/// The infosets kept at each level.
const SAMPLE: usize = 64;
/// The histories kept of each infoset.
const HISTORIES: usize = 16;
/// The histories kept at each move of the others.
const FRONTIER: usize = 4096;
/// The histories that a run may visit for all players together.
const VISITS: usize = 1_000_000;

/// Estimates the infosets of `player`, those with a choice, the actions of these and the length of all names.
/// `effort` multiplies the sample.
pub(super) fn estimate<G: Game>(game: &G, player: Player, effort: usize, random: &mut Rng) -> Counts {
    let visits = effort * VISITS / game.players();
    let level = Level::new(effort * SAMPLE);
    let mut search = Search { game, player, random, visits, level, totals: Counts::default() };
    search.count_next(vec![game.root()], 1.0);
    'levels: while !search.level.is_empty() {
        for (infoset, weight) in search.level.take(search.random) {
            if search.visits == 0 {
                break 'levels;
            }
            let (actions, weight) = follow(infoset.actions, weight, search.random);
            for action in &actions {
                search.count_next(
                    infoset.states.iter().map(|state| game.play(state, action)).collect(),
                    weight,
                );
            }
        }
    }
    search.totals
}

struct Search<'a, G: Game> {
    game: &'a G,
    player: Player,
    random: &'a mut Rng,
    /// How many more histories it may visit.
    visits: usize,
    level: Level<Found<G>>,
    totals: Counts,
}

/// An infoset, known by some of its states.
struct Found<G: Game> {
    actions: Vec<G::Action>,
    states: Vec<G::State>,
}

impl<G: Game> Search<'_, G> {
    /// Counts the infosets at which the player moves next after `states`, and adds them to the level.
    fn count_next(&mut self, states: Vec<G::State>, weight: f64) {
        for (name, mut infoset) in self.find_next(states) {
            let actions = infoset.actions.len();
            self.totals.infosets += weight;
            self.totals.name_bytes += weight * name.len() as f64;
            if actions > 1 {
                self.totals.decisions += weight;
                self.totals.slots += weight * actions as f64;
            }
            keep_some(&mut infoset.states, HISTORIES, self.random);
            self.level.push(infoset, actions, weight, self.random);
        }
    }

    /// Plays the moves of chance and the others from `states`, breadth first, until the player is to move. Groups the
    /// states there by the infoset's name.
    fn find_next(&mut self, mut states: Vec<G::State>) -> BTreeMap<String, Found<G>> {
        let mut found = BTreeMap::new();
        while !states.is_empty() {
            let mut others = Vec::new();
            let mut moves = Vec::new();
            for state in states {
                if self.visits == 0 {
                    return found;
                }
                let turn = self.game.turn(&state);
                let own = matches!(turn, Turn::Decision(mover, _) if mover == self.player);
                let actions = actions(turn);
                self.visits = self.visits.saturating_sub(1 + actions.len() / 64);
                if own {
                    let name = self.game.infoset(&state, self.player);
                    self.visits = self.visits.saturating_sub(name.len() / 64);
                    let blank = || Found { actions: actions.clone(), states: Vec::new() };
                    let infoset = found.entry(name).or_insert_with(blank);
                    // Flawed rules, which the walk will refuse, must not be asked to play an illegal action.
                    if infoset.actions == actions {
                        infoset.states.push(state);
                    }
                } else {
                    moves.extend(actions.into_iter().map(|action| (others.len(), action)));
                    others.push(state);
                    if moves.len() > 4 * FRONTIER {
                        keep_some(&mut moves, FRONTIER, self.random);
                    }
                }
            }
            keep_some(&mut moves, FRONTIER, self.random);
            states = moves.iter().map(|(index, action)| self.game.play(&others[*index], action)).collect();
        }
        found
    }
}
