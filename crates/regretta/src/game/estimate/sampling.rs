//! Goes down a tree level by level with a weighted sample of each level, as in Chen's heuristic sampling.
//!
//! A node's weight is the number of nodes that it stands for, so weighted sums are unbiased, and exact while
//! nothing is left out. Nodes with equally many actions form a *stratum*, and all strata get the same share of
//! the sample. That keeps in sight the few nodes under which most of a lopsided tree lies.

use std::collections::BTreeMap;

use fastrand::Rng;

/// The most actions of one node that are followed. Nodes with this many or more are one stratum.
const MAX_ACTIONS: usize = 32;
/// A level that is being filled is thinned at this many times its final size, which bounds its memory.
const OVERFILL: usize = 16;

/// A sample of one level.
pub(super) struct Level<T> {
    /// The nodes with their weights, by their number of actions.
    strata: BTreeMap<usize, Vec<(T, f64)>>,
    size: usize,
    pushed: usize,
}

impl<T> Level<T> {
    /// A level that keeps about `size` nodes.
    pub(super) fn new(size: usize) -> Self {
        Self { strata: BTreeMap::new(), size, pushed: 0 }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.strata.is_empty()
    }

    pub(super) fn push(&mut self, node: T, actions: usize, weight: f64, random: &mut Rng) {
        self.strata.entry(actions.min(MAX_ACTIONS)).or_default().push((node, weight));
        self.pushed += 1;
        if self.pushed.is_multiple_of(OVERFILL * self.size) {
            self.thin(random);
        }
    }

    /// Takes the sample with its weights, and leaves room for the next level.
    pub(super) fn take(&mut self, random: &mut Rng) -> Vec<(T, f64)> {
        self.thin(random);
        self.pushed = 0;
        std::mem::take(&mut self.strata).into_values().flatten().collect()
    }

    /// Thins each stratum to its share of the sample, and keeps its total weight.
    ///
    /// The weights are laid end to end and cut into `share` equal parts, and a point is drawn in each part. A node gets
    /// the weight of the parts whose points fall on it. With weights 1, 1 and 2 and a share of 2, one of the first two
    /// nodes stays, now with weight 2, and so does the third.
    fn thin(&mut self, random: &mut Rng) {
        let share = self.size.div_ceil(self.strata.len().max(1));
        for nodes in self.strata.values_mut().filter(|nodes| nodes.len() > share) {
            let part = nodes.iter().map(|(_, weight)| weight).sum::<f64>() / share as f64;
            let mut points = (0..share).map(|index| (index as f64 + random.f64()) * part).peekable();
            let mut end = 0.0;
            nodes.retain_mut(|(_, weight)| {
                end += *weight;
                let hits = std::iter::from_fn(|| points.next_if(|&point| point < end)).count();
                *weight = hits as f64 * part;
                *weight > 0.0
            });
        }
    }
}

/// Returns the actions to follow from a node of this weight, and the weight of each child.
pub(super) fn follow<A>(mut actions: Vec<A>, weight: f64, random: &mut Rng) -> (Vec<A>, f64) {
    let all = actions.len() as f64;
    keep_some(&mut actions, MAX_ACTIONS, random);
    let weight = weight * all / actions.len() as f64;
    (actions, weight)
}

/// Keeps at most `most` items, all equally likely.
pub(super) fn keep_some<T>(items: &mut Vec<T>, most: usize, random: &mut Rng) {
    let len = items.len();
    if len > most {
        (0..most).for_each(|index| items.swap(index, random.usize(index..len)));
        items.truncate(most);
    }
}
