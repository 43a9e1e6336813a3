//! The state of one level, and the part of it that a sweep works on.
//!
//! Each array of each player is one allocation, in the order in which a thread streams through it: by task, board and
//! row. A row is in the order of the hands on the *parent* board. That wastes the places of the few hands that the last card
//! blocks, but reach then comes down and values go up without being reordered.

use bytemuck::Zeroable;

use super::tile::Stored;
use crate::aligned::Aligned;
use crate::engine::range::Array;
use crate::engine::range::sweeps::{Copying, Sweep};
use crate::engine::workers::Workers;

/// A thread clears or copies this many tiles at a time.
const CHUNK: usize = 1 << 16;

pub(super) struct State<C: Stored> {
    /// For each player, by [`Array`].
    arrays: [Vec<Aligned<C::Cells>>; 2],
    /// What OOP [played from](Copying) before its update, if updates are simultaneous.
    copy: Aligned<C::Cells>,
}

/// What a sweep needs of the state, on all boards of a level or on some.
pub(super) struct SweptState<'a, C: Stored> {
    /// The array that the opponent plays from.
    pub opponent_weights: &'a [C::Cells],
    /// If they are updated.
    pub opponent_sums: Option<&'a mut [C::Cells]>,
    /// The array that the hero plays from.
    pub hero_weights: &'a mut [C::Cells],
    /// The hero's regrets, if the weights are predictions.
    pub hero_regrets: Option<&'a mut [C::Cells]>,
}

impl<C: Stored> State<C> {
    /// Each of a player's `arrays` has so many `tiles`.
    pub(super) fn new(tiles: [usize; 2], arrays: usize, has_copy: bool) -> Self {
        Self {
            arrays: tiles.map(|tiles| (0..arrays).map(|_| Aligned::zeroed(tiles)).collect()),
            copy: Aligned::zeroed(if has_copy { tiles[0] } else { 0 }),
        }
    }

    pub(super) fn cells(&mut self, player: usize, array: Array) -> &mut [C] {
        bytemuck::cast_slice_mut(&mut self.arrays[player][array as usize])
    }

    pub(super) fn clear(&mut self, workers: Workers) {
        for array in self.arrays.iter_mut().flatten() {
            workers.chunks(array, CHUNK, &|_, tiles| tiles.fill(C::Cells::zeroed()));
        }
    }

    pub(super) fn make_copy(&mut self, array: Array, workers: Workers) {
        let from = &*self.arrays[0][array as usize];
        workers.chunks(&mut self.copy, CHUNK, &|index, to| {
            to.copy_from_slice(&from[index * CHUNK..][..to.len()])
        });
    }

    /// Returns the arrays of a sweep in which both players play from `weights`.
    pub(super) fn swept(&mut self, sweep: Sweep, weights: Array, updates_sums: bool) -> SweptState<'_, C> {
        let [oop, ip] = &mut self.arrays;
        let (hero, opponent) = if sweep.hero == 0 { (oop, ip) } else { (ip, oop) };
        let (opponent_weights, opponent_sums) = two_of(opponent, weights, Array::Sums);
        let (hero_weights, hero_regrets) = two_of(hero, weights, Array::Regrets);
        SweptState {
            opponent_weights: if sweep.copy == Copying::Plays { &self.copy } else { opponent_weights },
            opponent_sums: if updates_sums { opponent_sums } else { None },
            hero_weights,
            hero_regrets: if weights == Array::Predictions { hero_regrets } else { None },
        }
    }
}

/// Returns the `first` array, and the `second` unless that is the same.
fn two_of<T: bytemuck::Pod>(
    arrays: &mut [Aligned<T>],
    first: Array,
    second: Array,
) -> (&mut [T], Option<&mut [T]>) {
    if first == second {
        return (&mut arrays[first as usize], None);
    }
    let [first, second] =
        arrays.get_disjoint_mut([first as usize, second as usize]).expect("the rule has both");
    (first, Some(second))
}

impl<'a, C: Stored> SweptState<'a, C> {
    /// Returns the hero's regrets, and the predictions if the rule has them.
    #[inline(always)]
    pub(super) fn hero_arrays(&mut self) -> (&mut [C::Cells], Option<&mut [C::Cells]>) {
        match &mut self.hero_regrets {
            Some(regrets) => (regrets, Some(self.hero_weights)),
            None => (self.hero_weights, None),
        }
    }

    /// Takes away the first tiles of the hero's arrays and of the opponent's, and returns them.
    pub(super) fn take_front(&mut self, hero_tiles: usize, opponent_tiles: usize) -> Self {
        let take = |array: &mut &'a mut [C::Cells], len: usize| {
            let (front, rest) = std::mem::take(array).split_at_mut(len);
            *array = rest;
            front
        };
        let (opponent_weights, rest) = self.opponent_weights.split_at(opponent_tiles);
        self.opponent_weights = rest;
        Self {
            opponent_weights,
            opponent_sums: self.opponent_sums.as_mut().map(|sums| take(sums, opponent_tiles)),
            hero_weights: take(&mut self.hero_weights, hero_tiles),
            hero_regrets: self.hero_regrets.as_mut().map(|regrets| take(regrets, hero_tiles)),
        }
    }
}
