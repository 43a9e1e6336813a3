//! A river spot, laid out to be one of a wave; `kernels/wave.cuh` explains the fields.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use super::super::layout::{Hero, padded};
use super::super::river;
use super::super::tables::{Boards, Side};
use super::shape::{BLOCK_PROBES, Shape};
use crate::Precision;
use crate::engine::gpu::Chunks;
use crate::engine::range::root_reach;
use crate::engine::real::Real;
use crate::plan::range::RangePlan;
use crate::plan::range::program::reach_channel;
use crate::plan::range::sequences::{Sequence, Sequences, Terminal};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct DeviceMember {
    pub sides: [Side; 2],
    heroes: [Hero; 2],
    hero_tables: [HeroTables; 2],
    pub array_len: u32,
    pub tables_at: u32,
    pub cells_at: u64,
    unused: [u32; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct HeroTables {
    decisions_at: u32,
    decisions: u32,
    payoffs_at: u32,
    starts_at: u32,
    reach_at: [u32; 2],
}

/// No tree with more sequences than 16 bits can count [fits](Shape::fits).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Decision {
    cell: u32,
    sequences: [u16; 2],
    parent: u32,
    depth: u32,
}

const _: () =
    assert!(size_of::<DeviceMember>() == 224 && size_of::<HeroTables>() == 24 && size_of::<Decision>() == 16);

/// All that a wave uploads of one spot.
pub(crate) struct Member {
    pub plan: Arc<RangePlan>,
    /// Its cells and tables have no place yet.
    pub(super) header: DeviceMember,
    pub(super) tables: Chunks,
    pub shape: Shape,
}

impl Member {
    /// The plan must be a river's, and [whole](crate::plan::range::Cut::NEVER).
    pub(crate) fn new(plan: Arc<RangePlan>, precision: Precision) -> Self {
        match precision {
            Precision::F64 => Self::of::<f64>(plan, precision),
            Precision::F32 | Precision::Bits16 => Self::of::<f32>(plan, precision),
        }
    }

    fn of<T: Real>(plan: Arc<RangePlan>, precision: Precision) -> Self {
        assert_eq!(plan.levels.len(), 1, "a member has one level");
        let mut tables = Chunks::default();
        let boards = Boards::write::<T>(&plan, &mut tables);
        let sides = boards.all[0].sides;
        let needs = boards.levels[0].needs;
        let trees = [0, 1].map(|player| Sequences::new(&plan, player));
        let heroes =
            [0, 1].map(|player| river::write_sequences(&trees[player], player, &boards, &mut tables));
        let hero_tables =
            [0, 1].map(|player| HeroTables::write::<T>(&plan, &trees, player, &boards, &mut tables));
        let header = DeviceMember {
            sides,
            heroes,
            hero_tables,
            array_len: boards.cells as u32,
            ..DeviceMember::zeroed()
        };
        let shape =
            Shape::of(precision, &heroes[0], &needs[0]).join(Shape::of(precision, &heroes[1], &needs[1]));
        Self { plan, header, tables, shape }
    }
}

impl HeroTables {
    fn write<T: Real>(
        plan: &RangePlan,
        trees: &[Sequences; 2],
        hero: usize,
        boards: &Boards,
        tables: &mut Chunks,
    ) -> Self {
        let own = &trees[hero];
        let other = &trees[1 - hero];
        let decision = |(index, sequence): (usize, &Sequence)| {
            sequence.last.filter(|last| last.action == 0).map(|last| Decision {
                cell: river::cell(boards, hero, last),
                sequences: [index, index + last.actions].map(|index| index as u16),
                parent: sequence.parent as u32,
                depth: sequence.depth as u32,
            })
        };
        let decisions: Vec<_> = own.all.iter().enumerate().filter_map(decision).collect();

        // The terminals are sorted by the opponent's sequence that leads to them, whose reach is their probe.
        let mut by_row = vec![0; plan.levels[0].rows[1 - hero]];
        for (index, sequence) in other.all.iter().enumerate() {
            if let Some(last) = sequence.last {
                by_row[last.row + last.action] = index;
            }
        }
        let sequence =
            |terminal: &Terminal| terminal.path.last().map_or(0, |last| by_row[last.row + last.action]);
        let mut terminals: Vec<_> = own.terminals.iter().enumerate().collect();
        terminals.sort_by_key(|(_, terminal)| sequence(terminal));
        let payoffs: Vec<_> = terminals
            .iter()
            .map(|&(row, terminal)| [terminal.base, terminal.margin, row as f64, 0.0].map(T::narrow))
            .collect();
        let starts: Vec<_> = (0..=other.all.len().next_multiple_of(BLOCK_PROBES))
            .map(|index| terminals.partition_point(|(_, terminal)| sequence(terminal) < index) as u32)
            .collect();

        let stride = plan.most_hands().into_iter().fold(0, usize::max);
        let reach = root_reach::<T>(plan, stride);
        let reach_at = [0, 1].map(|player| {
            let channel = &reach[reach_channel(hero, player) * stride..];
            let hands = &plan.root_board().hands[player];
            let mut row: Vec<T> = hands.iter().map(|hand| channel[usize::from(hand.above)]).collect();
            row.resize(padded(hands.len()), T::ZERO);
            tables.push(&row) as u32
        });
        Self {
            decisions_at: tables.push(&decisions) as u32,
            decisions: decisions.len() as u32,
            payoffs_at: tables.push(&payoffs) as u32,
            starts_at: tables.push(&starts) as u32,
            reach_at,
        }
    }
}
