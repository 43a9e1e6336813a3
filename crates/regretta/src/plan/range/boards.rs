//! Deals the boards of every level, and orders the hands on each.

use super::{Board, Hand, Level, NO_HAND, Shard, Shares};
use crate::holdem::cards::bits;
use crate::holdem::spot::SpotData;
use crate::holdem::strength::strength;
use crate::holdem::symmetry::Symmetry;
use crate::holdem::{Card, Combo};

const RIVER_CARDS: u32 = 5;
const HOLE_CARDS: u32 = 4;

/// A board whose children are still to be dealt.
struct Dealt {
    cards: u64,
    symmetry: Symmetry,
    combos: [Vec<Combo>; 2],
}

/// The levels with their boards and no subtrees. With `is_cut` the river's board has a level more. With `part`
/// they have that rank's boards alone.
pub(super) fn levels(
    spot: &SpotData,
    is_cut: bool,
    mut part: Option<(&Shares, usize)>,
) -> (Vec<Level>, Option<Shard>) {
    let (root, dealt) = deal(&spot.scope.hands, bits(&spot.board), spot.scope.symmetry.clone());
    let (mut levels, mut parents) =
        (vec![Level { boards: vec![root], chance: 1.0, ..Level::default() }], vec![dealt]);
    let (cards, mut shard) = (spot.board.len() as u32, None);
    for cards in cards..RIVER_CARDS + u32::from(is_cut) {
        let chance = if is_cut { 1.0 } else { 1.0 / f64::from(Card::COUNT as u32 - cards - HOLE_CARDS) };
        let (mut level, mut children) = (Level { chance, ..Level::default() }, Vec::new());
        let above = levels.len() - 1;
        for (index, (parent, board)) in parents.iter().zip(&mut levels[above].boards).enumerate() {
            let deals: Vec<_> = if is_cut {
                vec![(None, parent.symmetry.clone(), 1)]
            } else {
                let deals = parent.symmetry.deals(parent.cards);
                deals.map(|(card, copies)| (Some(card), parent.symmetry.after(card), copies)).collect()
            };
            board.children = level.boards.len()..level.boards.len() + deals.len();
            for (card, symmetry, copies) in deals {
                let (child, dealt) = deal(&parent.combos, parent.cards | card.map_or(0, Card::bit), symmetry);
                level.boards.push(Board { parent: index, card, copies, ..child });
                children.extend((cards + 1 < RIVER_CARDS).then_some(dealt));
            }
        }
        if let Some((shares, rank)) = part.take() {
            shard = Some(Shard::cut(shares, rank, &mut levels[0].boards[0], &mut level));
            children =
                children.into_iter().take(shares.runs[rank].end).skip(shares.runs[rank].start).collect();
        }
        levels.push(level);
        parents = children;
    }
    (levels, shard)
}

impl Board {
    /// A board outside any plan, with those of `combos` that it leaves. Also returns them, in the board's order.
    pub(crate) fn alone(combos: &[Vec<Combo>; 2], cards: u64) -> (Self, [Vec<Combo>; 2]) {
        let (board, dealt) = deal(combos, cards, Symmetry::none());
        (board, dealt.combos)
    }
}

/// The board `cards`, with those of the parent's `combos` that it leaves.
fn deal(combos: &[Vec<Combo>; 2], cards: u64, symmetry: Symmetry) -> (Board, Dealt) {
    let rank =
        |combo: Combo| if cards.count_ones() == RIVER_CARDS { strength(cards | combo.bits()) } else { 0 };
    let ranked = combos.each_ref().map(|combos| {
        let left = combos.iter().zip(0u16..).filter(|(combo, _)| combo.bits() & cards == 0);
        let mut ranked: Vec<_> = left.map(|(&combo, above)| (rank(combo), above, combo)).collect();
        ranked.sort_unstable_by_key(|&(rank, above, _)| u64::from(rank) << 16 | u64::from(above));
        ranked
    });
    let places = ranked.each_ref().map(|ranked| {
        let mut places = [NO_HAND; Combo::COUNT];
        ranked.iter().zip(0..).for_each(|(&(_, _, combo), place)| places[combo.index()] = place);
        places
    });
    let hands = [0, 1].map(|player| {
        let hand = |&(_, above, combo): &(u32, u16, Combo)| Hand {
            cards: combo.cards().map(|card| card.index() as u8),
            above,
            like: places[player][symmetry.representative(combo).index()],
            twin: places[1 - player][combo.index()],
        };
        ranked[player].iter().map(hand).collect()
    });
    let classes = classes(ranked.each_ref().map(|ranked| ranked.iter().map(|hand| hand.0).collect()));
    let combos = ranked.map(|ranked| ranked.into_iter().map(|hand| hand.2).collect());
    (
        Board { parent: 0, children: 0..0, card: None, copies: 1, hands, classes },
        Dealt { cards, symmetry, combos },
    )
}

/// Where each class ends. Strengths in a row that only one player has make one class, since no showdown tells
/// them apart.
fn classes(ranks: [Vec<u32>; 2]) -> Vec<[u16; 2]> {
    let (mut classes, mut ends, mut last_holders) = (Vec::new(), [0; 2], [true; 2]);
    while let Some(&rank) = (0..2).filter_map(|player| ranks[player].get(ends[player])).min() {
        let counts =
            [0, 1].map(|player| ranks[player][ends[player]..].iter().take_while(|&&r| r == rank).count());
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
