//! Estimates the size of a game without walking it, so that one far past the limits is refused at once.
//!
//! The method is stochastic enumeration: go down level by level with a random sample of the level's
//! histories, and multiply up the sample's branching. Its estimate is unbiased, and a lopsided tree makes it
//! fall short far more often than overshoot. Where no level outgrows the sample it is exact.

use super::{Game, Turn};

/// The histories kept at each level.
const SAMPLE: usize = 1024;
/// The least of this many independent estimates counts.
const RUNS: u64 = 4;
/// A run ends after about this many histories, with the levels that it has seen. This bounds its time on a
/// game that is very deep or never ends.
const VISITS: usize = 100_000;
/// The share of the least estimate that is taken as sure.
const MARGIN: f64 = 0.9;

/// A number of histories that `game` is all but sure to exceed. The same game always gets the same answer.
pub(crate) fn histories_at_least(game: &impl Game) -> f64 {
    MARGIN
        * (0..RUNS).map(|seed| estimate(game, fastrand::Rng::with_seed(seed))).fold(f64::INFINITY, f64::min)
}

fn estimate<G: Game>(game: &G, mut random: fastrand::Rng) -> f64 {
    let mut level = vec![game.root()];
    // `width` estimates the whole level of which `level` is a sample.
    let (mut width, mut total, mut visits) = (1.0, 1.0, 0);
    while !level.is_empty() && visits < VISITS {
        visits += level.len();
        // A reservoir: every edge that leaves the sample is equally likely to be kept.
        let (mut kept, mut edges) = (Vec::new(), 0);
        for state in &level {
            for action in actions(game, state) {
                edges += 1;
                if kept.len() < SAMPLE {
                    kept.push((state, action));
                } else if let Some(place) = kept.get_mut(random.usize(..edges)) {
                    *place = (state, action);
                }
            }
        }
        if edges == 0 {
            break;
        }
        width *= edges as f64 / level.len() as f64;
        total += width;
        visits += edges / 64;
        level = kept.iter().map(|(state, action)| game.play(state, action)).collect();
    }
    total
}

fn actions<G: Game>(game: &G, state: &G::State) -> Vec<G::Action> {
    match game.turn(state) {
        Turn::Decision(_, actions) => actions,
        Turn::Chance(draws) => draws.into_iter().map(|(action, _)| action).collect(),
        Turn::Terminal(_) => Vec::new(),
    }
}
