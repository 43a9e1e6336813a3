//! CFR under an abstraction, which may have imperfect recall.
//!
//! The decisions of a bucket add up their regrets and their reach, and all hold the same state. This is the CFR of Waugh,
//! Zinkevich, Johanson, Kan, Schnizlein and Bowling, "A Practical Use of Imperfect Recall", SARA 2009. Lanctot, Gibson, Burch,
//! Zinkevich and Bowling, "No-Regret Learning in Extensive-Form Games with Imperfect Recall", ICML 2012, say when it converges.
//!
//! Where play can pass through a bucket twice, the later decision counts by the chance of getting past the earlier one. Without
//! that, Piccione and Rubinstein's absent-minded driver would not find the best plan that he can keep to.

use std::iter::successors;
use std::ops::Range;

use super::reference::{ReferenceEngine, decisions_of};
use crate::engine::normalise;

pub(crate) fn update(engine: &mut ReferenceEngine, players: Range<usize>) {
    engine.play(&players);
    let ReferenceEngine { plan, algorithm, state, reach, values, .. } = engine;
    let Some(leaders) = &plan.leaders else { return };
    let rule = &algorithm.rule;
    let t = (state.iteration + 1) as f64;
    let own = || decisions_of(plan, &players);
    let followers = || {
        let slots = own().flat_map(|decision| decision.slots());
        slots.map(|slot| (slot, leaders[slot].index())).filter(|(slot, leader)| slot != leader)
    };

    let mut parents = vec![None; leaders.len()];
    for decision in own() {
        decision.slots().for_each(|slot| parents[slot] = Some(decision.parent.index()));
    }

    // Each value becomes the iteration's regret, once it has been passed up.
    for decision in own().rev() {
        let value: f64 = decision.slots().map(|slot| state.strategy[slot] * values[slot]).sum();
        values[decision.parent.index()] += value;
        let first = leaders[decision.first.index()].index();
        let bucket = first..first + decision.slots().len();
        let path = successors(Some(decision.parent.index()), |&slot| parents[slot]);
        let weight: f64 = path
            .filter(|&slot| bucket.contains(&leaders[slot].index()))
            .map(|slot| state.strategy[slot])
            .product();
        decision.slots().for_each(|slot| values[slot] = weight * (values[slot] - value));
    }
    for (slot, leader) in followers() {
        values[leader] += values[slot];
        state.sums[leader] += reach[slot] + rule.extra_reach(t) * state.strategy[slot];
    }
    for decision in own().filter(|decision| leaders[decision.first.index()] == decision.first) {
        for slot in decision.slots() {
            let (stored, play_from) = rule.apply(t, state.regrets[slot], values[slot]);
            state.regrets[slot] = stored;
            state.strategy[slot] = play_from.max(0.0);
        }
        normalise(&mut state.strategy[decision.slots()]);
        decision.slots().for_each(|slot| state.strategy[slot] += rule.added_probability());
    }
    for (slot, leader) in followers() {
        for array in [&mut state.regrets, &mut state.strategy, &mut state.sums] {
            array[slot] = array[leader];
        }
    }
}
