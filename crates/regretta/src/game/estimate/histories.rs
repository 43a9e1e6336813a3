//! Samples the tree of histories.

use fastrand::Rng;

use super::sampling::{Level, follow};
use super::{Counts, actions};
use crate::{Game, Turn};

/// The histories kept at each level.
const SAMPLE: usize = 512;
/// The histories that a run may visit. On a game that is very deep or never ends, it counts what it has seen.
const VISITS: usize = 100_000;

/// Estimates the histories of `game` and its payoffs that are not zero. `effort` multiplies the sample.
pub(super) fn estimate<G: Game>(game: &G, effort: usize, random: &mut Rng) -> Counts {
    let mut histories = 1.0;
    let mut payoffs = 0.0;
    // Returns what the visit cost: a long list of actions counts as several histories.
    let mut visit = |state: G::State, weight: f64, level: &mut Level<_>, random: &mut Rng| {
        let turn = game.turn(&state);
        if let Turn::Terminal(paid) = turn {
            payoffs += weight * paid.iter().filter(|&&payoff| payoff != 0.0).count() as f64;
            return 1;
        }
        let actions = actions(turn).len();
        histories += weight * actions as f64;
        level.push(state, actions, weight, random);
        1 + actions / 64
    };
    let mut level = Level::new(effort * SAMPLE);
    let mut visits = effort * VISITS;
    visit(game.root(), 1.0, &mut level, random);
    'levels: while !level.is_empty() {
        for (state, weight) in level.take(random) {
            let (actions, weight) = follow(actions(game.turn(&state)), weight, random);
            for action in &actions {
                let cost = visit(game.play(&state, action), weight, &mut level, random);
                let Some(left) = visits.checked_sub(cost) else { break 'levels };
                visits = left;
            }
        }
    }
    Counts { histories, payoffs, ..Counts::default() }
}
