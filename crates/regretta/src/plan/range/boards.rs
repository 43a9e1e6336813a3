//! Turns the run-outs of a spot into the boards of a plan's levels, and orders the hands on each.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;

use super::matrices::{Matrices, Plane};
use super::{Board, Hand, Level, NO_HAND, RangePlan, Shard, Shares};
use crate::holdem::runouts::{Runout, Runouts};
use crate::holdem::strength::strength;
use crate::holdem::symmetry::Symmetry;
use crate::holdem::{Combo, Spot};

const RIVER_CARDS: u32 = 5;

/// Each player's hands on a board, in that board's order.
type Combos = [Vec<Combo>; 2];

/// The place of each combo among a player's hands on a board, or [`NO_HAND`].
type Places = [u16; Combo::COUNT];

/// Returns the levels with their boards and no subtrees. If a river `is_cut`, its one board has a second level. With
/// `share` the levels have only the boards of that rank.
pub(super) fn levels(
    spot: &Spot,
    is_cut: bool,
    share: Option<(&Shares, usize)>,
) -> (Vec<Level>, Option<Shard>) {
    let Runouts { all, layers, .. } = &**spot.runouts();
    let (root, root_combos) = Board::of(&all[0], &spot.data.scope.hands);
    let mut levels = vec![Level { boards: vec![root], chance: 1.0, ..Level::default() }];
    if is_cut {
        let (again, _) = Board::of(&all[0], &root_combos);
        levels[0].boards[0].children = 0..1;
        levels.push(Level { boards: vec![again], chance: 1.0, ..Level::default() });
        return (levels, None);
    }

    let mut shard = None;
    let mut parent_combos = vec![root_combos];
    for (depth, layer) in layers.iter().enumerate().skip(1) {
        let above = &mut levels[depth - 1];
        let parents = &all[above.first_runout..][..above.boards.len()];
        let first_runout = parents[0].children.start;
        let mut level = Level { first_runout, chance: layer.chance, ..Level::default() };
        let mut combos = Vec::new();
        // A turn and a river may be dealt in either order, and the second such board need not rank its hands again.
        let mut first_with_cards = HashMap::<[u64; 2], usize>::new();
        for (index, parent) in parents.iter().enumerate() {
            above.boards[index].children =
                parent.children.start - first_runout..parent.children.end - first_runout;
            let on_parent = parent_combos[index].each_ref().map(|combos| places(combos.iter().copied()));
            for child in parent.children.clone() {
                let runout = &all[child];
                let board = match first_with_cards.entry(likeness(all, child)) {
                    Entry::Occupied(first) if runout.children.is_empty() => {
                        let first = &level.boards[*first.get()];
                        first.with_parent(&parent_combos[first.parent], &on_parent)
                    }
                    entry => {
                        entry.or_insert(level.boards.len());
                        let (board, own_combos) = Board::of(runout, &parent_combos[index]);
                        if !runout.children.is_empty() {
                            combos.push(own_combos);
                        }
                        board
                    }
                };
                level.boards.push(Board { parent: index, weight: runout.weight, ..board });
            }
        }
        if let (1, Some((shares, rank))) = (depth, share) {
            shard = Some(Shard::cut(shares, rank, &mut above.boards[0], &mut level));
            let Range { start, end } = shares.runs[rank];
            combos = combos.into_iter().take(end).skip(start).collect();
        }
        levels.push(level);
        parent_combos = combos;
    }
    (levels, shard)
}

impl RangePlan {
    /// Returns what two boards of a level have in common if they differ only in their parent, their weight and their hands'
    /// places `above`: their flop, and all their cards.
    pub(crate) fn likeness(&self, level: usize, board: usize) -> [u64; 2] {
        likeness(&self.runouts.all, self.levels[level].first_runout + board)
    }

    /// Returns the set of a board's cards.
    pub(crate) fn cards(&self, level: usize, board: usize) -> u64 {
        self.runouts.all[self.levels[level].first_runout + board].board
    }
}

fn likeness(all: &[Runout], index: usize) -> [u64; 2] {
    let mut flop = index;
    while all[flop].board.count_ones() > 3 && flop > 0 {
        flop = all[flop].parent;
    }
    [all[flop].board, all[index].board]
}

/// One of a player's hands while a board is made.
struct Ranked {
    /// It is 0 before the river.
    strength: u32,
    /// The hand's place on the parent board.
    above: u16,
    combo: Combo,
}

impl Board {
    /// Makes a board outside any plan, with those of `combos` that its `cards` leave. Also returns those combos, in the
    /// board's order.
    pub(crate) fn alone(combos: &Combos, cards: u64) -> (Self, Combos) {
        Self::new(combos, cards, &Symmetry::none())
    }

    /// As [`alone`](Self::alone), with the weights that a spot's folded players give each pair of hands.
    pub(crate) fn in_spot(spot: &Spot, combos: &Combos, cards: u64) -> (Self, Combos) {
        let (mut board, combos) = Self::alone(combos, cards);
        if let Some(bunching) = spot.data.bunching.as_deref() {
            let planes = if cards.count_ones() == RIVER_CARDS { &Plane::ALL[..] } else { &[Plane::Dealt] };
            board.matrices = Some(Matrices::new(&board, cards, Some(bunching), planes).into());
        }
        (board, combos)
    }

    fn of(runout: &Runout, parent_combos: &Combos) -> (Self, Combos) {
        Self::new(parent_combos, runout.board, &runout.symmetry)
    }

    /// Returns the same cards as they follow another parent, on which the hands have these `places`. Equal hands keep
    /// the order of the root on either way, and the same renamings of suits keep both cards, so nothing else differs.
    fn with_parent(&self, own_parent: &Combos, places: &[Places; 2]) -> Self {
        let mut board = self.clone();
        for (player, hands) in board.hands.iter_mut().enumerate() {
            for hand in hands {
                hand.above = places[player][own_parent[player][usize::from(hand.above)].index()];
            }
        }
        board
    }

    fn new(parent_combos: &Combos, cards: u64, symmetry: &Symmetry) -> (Self, Combos) {
        let ranked = parent_combos.each_ref().map(|combos| rank(combos, cards));
        let places = ranked.each_ref().map(|ranked| places(ranked.iter().map(|hand| hand.combo)));
        let is_symmetric = symmetry.renamings().len() > 1;
        let representative = |combo| if is_symmetric { symmetry.representative(combo) } else { combo };
        let hands = [0, 1].map(|player| {
            let hand = |&Ranked { above, combo, .. }: &Ranked| Hand {
                cards: combo.cards().map(|card| card.index() as u8),
                above,
                like: places[player][representative(combo).index()],
                twin: places[1 - player][combo.index()],
            };
            ranked[player].iter().map(hand).collect()
        });
        let board =
            Self { parent: 0, children: 0..0, weight: 1.0, hands, classes: classes(&ranked), matrices: None };
        (board, ranked.map(|ranked| ranked.iter().map(|hand| hand.combo).collect()))
    }
}

fn places(combos: impl Iterator<Item = Combo>) -> Places {
    let mut places = [NO_HAND; Combo::COUNT];
    for (combo, place) in combos.zip(0..) {
        places[combo.index()] = place;
    }
    places
}

/// Returns those of `combos` that the `cards` leave, from the weakest to the strongest. Equals keep their order.
fn rank(combos: &[Combo], cards: u64) -> Vec<Ranked> {
    let is_river = cards.count_ones() == RIVER_CARDS;
    let mut ranked = Vec::with_capacity(combos.len());
    for (&combo, above) in combos.iter().zip(0..) {
        if combo.bits() & cards == 0 {
            let strength = if is_river { strength(cards | combo.bits()) } else { 0 };
            ranked.push(Ranked { strength, above, combo });
        }
    }
    ranked.sort_unstable_by_key(|hand| u64::from(hand.strength) << 16 | u64::from(hand.above));
    ranked
}

/// Returns where each class of strength ends among each player's hands. Strengths in a row that only one player has
/// make one class, since no showdown tells them apart.
fn classes(ranked: &[Vec<Ranked>; 2]) -> Vec<[u16; 2]> {
    let mut classes = Vec::new();
    let mut ends = [0; 2];
    let mut last_holders = [true; 2];
    while let Some(weakest) =
        (0..2).filter_map(|player| Some(ranked[player].get(ends[player])?.strength)).min()
    {
        let counts = [0, 1].map(|player| {
            ranked[player][ends[player]..].iter().take_while(|hand| hand.strength == weakest).count()
        });
        let holders = counts.map(|count| count > 0);
        if holders == last_holders && holders != [true; 2] {
            classes.pop();
        }
        ends = [ends[0] + counts[0], ends[1] + counts[1]];
        classes.push(ends.map(|end| end as u16));
        last_holders = holders;
    }
    classes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;

    #[test]
    fn a_river_that_comes_twice_has_the_hands_that_ranking_it_again_would_give() {
        for flop in ["Ks9h4d", "Ks9s4d", "Ks9s4s"] {
            let text = format!(
                "board = '{flop}'\npot = 10\nstack = 10\nranges = {{ oop = 'AK, 99, 54s', ip = 'AK, QJs, 44' }}\n\
                 flop = {{ bet = [] }}\nturn = {{ bet = [] }}\nriver = {{ bet = 'allin' }}"
            );
            let spot = Spot::parse(&text, &Limits::with_memory(u64::MAX)).unwrap();
            let (levels, _) = levels(&spot, false, None);
            let runouts = &spot.runouts().all;
            let (_, on_flop) = Board::of(&runouts[0], &spot.data.scope.hands);
            for (river, runout) in levels[2].boards.iter().zip(&runouts[levels[2].first_runout..]) {
                let (_, on_turn) = Board::of(&runouts[runout.parent], &on_flop);
                let (ranked, _) = Board::of(runout, &on_turn);
                assert_eq!(
                    format!("{:?}", (&river.hands, &river.classes)),
                    format!("{:?}", (ranked.hands, ranked.classes))
                );
            }
        }
    }
}
