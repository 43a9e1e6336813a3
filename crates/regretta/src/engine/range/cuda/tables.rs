//! The boards as the kernels read them; `kernels/layout.cuh` explains the fields.

use bytemuck::{Pod, Zeroable};

use super::walk::{Lookup, Walk};
use crate::engine::gpu::Chunks;
use crate::engine::real::Real;
use crate::holdem::runouts::Runout;
use crate::plan::range::{Board, CARDS, NO_HAND, RangePlan};
use crate::ranks::Ranks;

/// The kernel that sums over a deal takes this many boards at a time.
pub(super) fn bunch<T>() -> usize {
    32 / size_of::<T>()
}

/// The length of a row of this many hands.
pub(super) fn padded(hands: usize) -> usize {
    hands.next_multiple_of(4)
}

#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Side {
    pub state_at: u64,
    pub hands: u32,
    above_at: u32,
    walk_at: u32,
    walk_size: u32,
    lists: u32,
    lookups_at: u32,
    below_at: u32,
    orbits_at: u32,
    unused: [u32; 2],
}

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct DeviceBoard {
    pub sides: [Side; 2],
    parent: u32,
    first_child: u32,
    children: u32,
    copies_at: u32,
}

/// What settling needs of the scratch, on the boards of one level.
#[derive(Debug, Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Needs {
    pub hands: usize,
    pub result_slots: usize,
    pub walk_chunks: usize,
}

/// The boards of all levels in a row.
pub(super) struct Boards {
    pub all: Vec<DeviceBoard>,
    /// For each level: where its boards start, and each hero's needs.
    pub levels: Vec<(usize, [Needs; 2])>,
    /// The length of each array of state.
    pub cells: usize,
}

impl Boards {
    pub(super) fn write<T: Real>(plan: &RangePlan, tables: &mut Chunks) -> Self {
        let mut boards = Self { all: Vec::new(), levels: Vec::new(), cells: 0 };
        for (index, level) in plan.levels.iter().enumerate() {
            let (first, mut needs) = (boards.all.len(), [Needs::default(); 2]);
            for board in &level.boards {
                let children = match (&plan.shard, plan.levels.get(index + 1)) {
                    (Some(shard), _) if index == 0 => &shard.slots,
                    (_, Some(below)) => &below.boards[board.children.clone()],
                    (_, None) => &[][..],
                };
                let sides = [0, 1].map(|player| {
                    let side = Side {
                        state_at: boards.cells as u64,
                        ..side::<T>(board, children, player, &mut needs[player], tables)
                    };
                    boards.cells += level.rows[player] * side.hands as usize;
                    side
                });
                let mut copies: Vec<T> = children.iter().map(|child| T::narrow(child.weight)).collect();
                copies.resize(children.len().next_multiple_of(bunch::<T>()), T::ZERO);
                boards.all.push(DeviceBoard {
                    sides,
                    parent: board.parent as u32,
                    first_child: board.children.start as u32,
                    children: children.len() as u32,
                    copies_at: tables.push(&copies) as u32,
                });
            }
            boards.levels.push((first, needs));
        }
        boards
    }

    /// The needs decide which programs are chosen, and so how sums round. All ranks call this.
    pub(super) fn need_as_much_as(&mut self, ranks: &(dyn Ranks + 'static)) {
        for other in ranks.exchange(self.levels.clone()) {
            let pairs =
                self.levels.iter_mut().zip(other).flat_map(|(own, other)| own.1.iter_mut().zip(other.1));
            for (own, other) in pairs {
                own.hands = own.hands.max(other.hands);
                own.result_slots = own.result_slots.max(other.result_slots);
                own.walk_chunks = own.walk_chunks.max(other.walk_chunks);
            }
        }
    }
}

/// Returns an upper estimate of what [`Boards::write`] writes for one board.
pub(super) fn most_board_bytes(board: &Runout) -> usize {
    let children = board.children.len().next_multiple_of(bunch::<f32>());
    // A hand has its place on the parent and on each child, its orbit and its look-up. In the walks it has a slot, a
    // record for each of its cards and perhaps two empty records.
    let hand = size_of::<u16>() * (1 + children + 2 + 5) + size_of::<Lookup>();
    // Each card's list has a start, and is padded to four records.
    let lists = 2 * CARDS * size_of::<u16>() * (2 + 3);
    hand * (padded(board.hands[0]) + padded(board.hands[1])) + lists + children * size_of::<f64>()
}

fn side<T>(board: &Board, children: &[Board], player: usize, needs: &mut Needs, tables: &mut Chunks) -> Side {
    let (hands, len) = (&board.hands[player], padded(board.hands[player].len()));
    let mut above: Vec<u16> = hands.iter().map(|hand| hand.above).collect();
    above.resize(len, NO_HAND);

    let mut below = vec![NO_HAND; children.len().next_multiple_of(bunch::<T>()) * len];
    for (index, child) in children.iter().enumerate() {
        child.hands[player]
            .iter()
            .zip(0..)
            .for_each(|(hand, place)| below[index * len + usize::from(hand.above)] = place);
    }
    let mut orbits: Vec<[u16; 2]> =
        (0..if children.is_empty() { 0 } else { len as u16 }).map(|hand| [hand, NO_HAND]).collect();
    for (hand, index) in
        hands.iter().zip(0..orbits.len()).filter(|&(hand, index)| usize::from(hand.like) != index)
    {
        let next = std::mem::replace(&mut orbits[usize::from(hand.like)][1], index as u16);
        orbits[index] = [hand.like, next];
    }

    let walk = Walk::new(board, player);
    let walk_at = tables.push(&walk.words);
    let walk_size = tables.len() - walk_at;
    needs.hands = needs.hands.max(len);
    needs.result_slots = needs.result_slots.max(walk.slots);
    needs.walk_chunks = needs.walk_chunks.max(walk_size);
    Side {
        hands: len as u32,
        walk_at: walk_at as u32,
        walk_size: walk_size as u32,
        lists: walk.lists as u32,
        above_at: tables.push(&above) as u32,
        lookups_at: tables.push(&walk.lookups) as u32,
        below_at: tables.push(&below) as u32,
        orbits_at: tables.push(&orbits) as u32,
        ..Side::default()
    }
}
