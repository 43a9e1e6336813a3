//! The boards as the kernels read them; `kernels/layout.cuh` explains the fields.

use bytemuck::{Pod, Zeroable};

use super::layout::padded;
use super::walk::{Lookup, Walk};
use crate::engine::gpu::Chunks;
use crate::engine::real::Real;
use crate::holdem::runouts::Runout;
use crate::plan::range::{Board, CARDS, Hand, NO_HAND, RangePlan};
use crate::ranks::Ranks;

/// The kernel that sums over a deal takes this many boards at a time.
pub(super) fn boards_at_once<T>() -> usize {
    32 / size_of::<T>()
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
    weights_at: u32,
}

const _: () = assert!(size_of::<Side>() == 48 && size_of::<DeviceBoard>() == 112);

/// What one hero's terminals need of the scratch, on the boards of one level.
#[derive(Debug, Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Needs {
    pub hands: usize,
    pub result_slots: usize,
    pub walk_chunks: usize,
}

#[derive(Debug, Clone, Copy, serde::Serialize, serde::Deserialize)]
pub(super) struct LevelBoards {
    /// Where the level's boards start among all.
    pub first: usize,
    /// What each hero needs.
    pub needs: [Needs; 2],
}

/// The boards of all levels in a row.
pub(super) struct Boards {
    pub all: Vec<DeviceBoard>,
    pub levels: Vec<LevelBoards>,
    /// The length of each array of state.
    pub cells: usize,
}

impl Boards {
    pub(super) fn write<T: Real>(plan: &RangePlan, tables: &mut Chunks) -> Self {
        let mut boards = Self { all: Vec::new(), levels: Vec::new(), cells: 0 };
        for (index, level) in plan.levels.iter().enumerate() {
            let first = boards.all.len();
            let mut needs = [Needs::default(); 2];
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
                let mut weights: Vec<T> = children.iter().map(|child| T::narrow(child.weight)).collect();
                weights.resize(children.len().next_multiple_of(boards_at_once::<T>()), T::ZERO);
                boards.all.push(DeviceBoard {
                    sides,
                    parent: board.parent as u32,
                    first_child: board.children.start as u32,
                    children: children.len() as u32,
                    weights_at: tables.push(&weights) as u32,
                });
            }
            boards.levels.push(LevelBoards { first, needs });
        }
        boards
    }

    /// The needs decide which programs are chosen, and so how sums round. All ranks call this.
    pub(super) fn take_largest_needs_of(&mut self, ranks: &(dyn Ranks + 'static)) {
        for other in ranks.exchange(self.levels.clone()) {
            let own_needs = self.levels.iter_mut().flat_map(|level| &mut level.needs);
            for (own, other) in own_needs.zip(other.into_iter().flat_map(|level| level.needs)) {
                own.hands = own.hands.max(other.hands);
                own.result_slots = own.result_slots.max(other.result_slots);
                own.walk_chunks = own.walk_chunks.max(other.walk_chunks);
            }
        }
    }
}

/// Returns an upper estimate of what [`Boards::write`] writes for one board.
pub(super) fn most_board_bytes(board: &Runout) -> usize {
    let children = board.children.len().next_multiple_of(boards_at_once::<f32>());
    // A hand has its place on the parent and on each child, its orbit and its look-up. In the walks it has a slot, a
    // record for each of its cards and perhaps two empty records.
    let hand = size_of::<u16>() * (1 + children + 2 + 5) + size_of::<Lookup>();
    // Each card's list has a start, and is padded to four records.
    let lists = 2 * CARDS * size_of::<u16>() * (2 + 3);
    hand * (padded(board.hands[0]) + padded(board.hands[1])) + lists + children * size_of::<f64>()
}

fn side<T>(board: &Board, children: &[Board], player: usize, needs: &mut Needs, tables: &mut Chunks) -> Side {
    let hands = &board.hands[player];
    let len = padded(board.hands[player].len());
    let mut above: Vec<u16> = hands.iter().map(|hand| hand.above).collect();
    above.resize(len, NO_HAND);

    let mut below = vec![NO_HAND; children.len().next_multiple_of(boards_at_once::<T>()) * len];
    for (index, child) in children.iter().enumerate() {
        for (hand, place) in child.hands[player].iter().zip(0..) {
            below[index * len + usize::from(hand.above)] = place;
        }
    }
    let orbits = if children.is_empty() { Vec::new() } else { orbits(hands) };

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

/// Links the hands that suits make alike into lists. Each hand gets the first hand of its list, and the one after
/// itself.
fn orbits(hands: &[Hand]) -> Vec<[u16; 2]> {
    let mut orbits: Vec<[u16; 2]> = (0..padded(hands.len()) as u16).map(|hand| [hand, NO_HAND]).collect();
    for (hand, place) in hands.iter().zip(0..) {
        if hand.like != place {
            let [_, after_first] = &mut orbits[usize::from(hand.like)];
            let next = std::mem::replace(after_first, place);
            orbits[usize::from(place)] = [hand.like, next];
        }
    }
    orbits
}
