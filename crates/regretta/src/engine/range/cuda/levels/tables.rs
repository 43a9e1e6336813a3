//! The boards as the kernels read them; `kernels/layout.cuh` explains the fields.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};

use super::exchange::{NO_WEIGHT, weight_place};
use super::layout::{QUAD, RowLayout};
use super::matrices::MatrixLayout;
use super::walk::Walk;
use crate::engine::gpu::{Chunk, Chunks};
use crate::engine::real::Real;
use crate::holdem::runouts::Runout;
use crate::plan::range::{Board, Hand, NO_HAND, RangePlan};

/// The kernel that sums over a deal takes this many boards at a time at `f32`, and half as many at `f64`.
pub(super) const BOARDS_AT_ONCE: usize = 8;

#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Side {
    pub state_at: u64,
    hands: u32,
    quads: u32,
    places_at: u32,
    walk_at: u32,
    walk_size: u32,
    lookups_at: u32,
    below_at: u32,
    orbits_at: u32,
    classes_at: u32,
    unused: u32,
}

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct DeviceBoard {
    pub sides: [Side; 2],
    parent: u32,
    first_child: u32,
    children: u32,
    weights_at: u32,
}

const _: () = assert!(size_of::<Side>() == 48 && size_of::<DeviceBoard>() == 112);

/// The most that one hero's probes need of a block's scratch, on the boards of one level.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Needs {
    pub results: usize,
    pub walk_bytes: usize,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct LevelBoards {
    /// Where the level's boards start among all.
    pub first: usize,
    /// The length of either player's longest row.
    pub quads: usize,
    pub needs: [Needs; 2],
}

/// The boards of all levels in a row.
pub(super) struct Boards {
    pub all: Vec<DeviceBoard>,
    pub levels: Vec<LevelBoards>,
    /// Each player's quads in an array of state, which has all of OOP's and then all of IP's.
    pub state_quads: [usize; 2],
    pub matrices: MatrixLayout,
}

impl Boards {
    pub(super) fn write<T: Real>(plan: &RangePlan, tables: &mut Chunks) -> Self {
        let mut boards = Self {
            all: Vec::new(),
            levels: Vec::new(),
            state_quads: [0; 2],
            matrices: MatrixLayout::default(),
        };
        for (index, level) in plan.levels.iter().enumerate() {
            let first = boards.all.len();
            let most_hands =
                level.boards.iter().flat_map(|board| &board.hands).map(Vec::len).max().unwrap_or(0);
            let quads = RowLayout::new(most_hands).quads.max(1);
            let mut needs = [Needs::default(); 2];
            // A turn and a river may be dealt in either order, and both boards share their walks.
            let mut walks = HashMap::new();
            let classes = boards.matrices.add(plan, index, tables);
            for (place, board) in level.boards.iter().enumerate() {
                let children = match (&plan.shard, plan.levels.get(index + 1)) {
                    (Some(shard), _) if index == 0 => &shard.slots,
                    (_, Some(below)) => &below.boards[board.children.clone()],
                    (_, None) => &[][..],
                };
                let sides = [0, 1].map(|player| {
                    let walk = *walks
                        .entry((plan.likeness(index, place), player))
                        .or_insert_with(|| write_walk(board, player, quads, &mut needs[player], tables));
                    let classes_at = classes.get(place).map_or(0, |both| both[player]);
                    let side = write_side(board, children, player, Side { classes_at, ..walk }, tables);
                    let state_at = boards.state_quads[player] as u64;
                    boards.state_quads[player] += level.rows[player] * side.quads as usize;
                    Side { state_at, ..side }
                });
                let mut weights: Vec<T> = children.iter().map(|child| T::narrow(child.weight)).collect();
                weights.resize(children.len().next_multiple_of(BOARDS_AT_ONCE), T::ZERO);
                boards.all.push(DeviceBoard {
                    sides,
                    parent: board.parent as u32,
                    first_child: board.children.start as u32,
                    children: children.len() as u32,
                    weights_at: tables.push(&weights) as u32,
                });
            }
            boards.levels.push(LevelBoards { first, quads, needs });
        }
        for board in &mut boards.all {
            board.sides[1].state_at += boards.state_quads[0] as u64;
        }
        boards
    }

    /// Returns the length of an array of state, in quads.
    pub(super) fn array_quads(&self) -> usize {
        self.state_quads[0] + self.state_quads[1]
    }
}

/// Returns an upper estimate of what [`Boards::write`] writes for one board.
pub(super) fn most_board_bytes(board: &Runout) -> usize {
    let children = board.children.len().next_multiple_of(BOARDS_AT_ONCE);
    let side = |player: usize| {
        // A hand has its places on the parent, among the weights and on each child, and its orbit.
        let places = RowLayout::new(board.hands[player]).len() * size_of::<u16>() * (2 + children + 2);
        let (walk, _) = Walk::most_size(board.hands[1 - player]);
        places + walk + Walk::lookup_bytes(board.hands[player]) + 4 * size_of::<Chunk>()
    };
    size_of::<DeviceBoard>() + side(0) + side(1) + children * size_of::<f64>()
}

/// Writes a hero's walk and look-ups, and returns a side that has only those.
fn write_walk(board: &Board, hero: usize, stride: usize, needs: &mut Needs, tables: &mut Chunks) -> Side {
    let walk = Walk::new(board, hero, stride);
    let walk_at = tables.push(&walk.words);
    let walk_size = tables.len() - walk_at;
    needs.results = needs.results.max(walk.results);
    needs.walk_bytes = needs.walk_bytes.max(walk_size * size_of::<Chunk>());
    Side {
        walk_at: walk_at as u32,
        walk_size: walk_size as u32,
        lookups_at: tables.push(&walk.lookups) as u32,
        ..Side::default()
    }
}

/// Writes the rest of a side that has its `walk`.
fn write_side(board: &Board, children: &[Board], player: usize, walk: Side, tables: &mut Chunks) -> Side {
    let hands = &board.hands[player];
    let row = RowLayout::new(hands.len());

    let above = row.arrange(hands.iter().map(|hand| hand.above), 0);
    let weights = row.arrange(hands.iter().map(weight_place), NO_WEIGHT);
    let own_places: Vec<[[u16; QUAD]; 2]> = above
        .as_chunks()
        .0
        .iter()
        .zip(weights.as_chunks().0)
        .map(|(&above, &weights)| [above, weights])
        .collect();

    let mut side = Side {
        hands: hands.len() as u32,
        quads: row.quads as u32,
        places_at: tables.push(&own_places) as u32,
        ..walk
    };
    if !children.is_empty() {
        side.below_at = tables.push(&places_below(hands.len(), children, player)) as u32;
    }
    let needs_orbits = !children.is_empty() || side.classes_at > 0;
    if needs_orbits && hands.iter().zip(0..).any(|(hand, index)| hand.like != index) {
        side.orbits_at = tables.push(&orbits(hands)) as u32;
    }
    side
}

/// Returns the place of each of so many hands in a row.
fn places(hands: usize) -> Vec<u16> {
    RowLayout::new(hands).places().map(|place| place as u16).collect()
}

/// Returns a row for each child, which has each hand's place on that child.
fn places_below(hands: usize, children: &[Board], player: usize) -> Vec<u16> {
    let own_places = places(hands);
    let len = RowLayout::new(hands).len();
    let mut below = vec![NO_HAND; children.len().next_multiple_of(BOARDS_AT_ONCE) * len];
    for (index, child) in children.iter().enumerate() {
        let own = &child.hands[player];
        for (hand, place) in own.iter().zip(places(own.len())) {
            below[index * len + usize::from(own_places[usize::from(hand.above)])] = place;
        }
    }
    below
}

/// Links the hands that suits make alike into lists. Each place gets the first place of its list, and the one after itself.
fn orbits(hands: &[Hand]) -> Vec<[u16; 2]> {
    let places = places(hands.len());
    let mut orbits: Vec<[u16; 2]> =
        (0..RowLayout::new(hands.len()).len() as u16).map(|place| [place, NO_HAND]).collect();
    for (hand, &place) in hands.iter().zip(&places) {
        let first = places[usize::from(hand.like)];
        if first != place {
            let next = std::mem::replace(&mut orbits[usize::from(first)][1], place);
            orbits[usize::from(place)] = [first, next];
        }
    }
    orbits
}
