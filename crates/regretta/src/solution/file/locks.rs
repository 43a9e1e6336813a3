//! The section `locks`. A game without locks has none of its tensors.

use std::collections::BTreeMap;
use std::sync::Arc;

use safetensors::Dtype;

use super::record::SolveRecord;
use super::writer::Tensor;
use super::{Archive, version_1};
use crate::holdem::betting::NodeId;
use crate::holdem::lock::{self, Table};
use crate::holdem::spot::stored::{NO_CARD, StoredLock, StoredLocks};
use crate::holdem::symmetry::{Renaming, Symmetry};
use crate::holdem::{Card, Combo};
use crate::solution::threads::Threads;
use crate::{Result, game};

/// For each entry of the section: the combos that it lists, its strategies, and the actions of each.
const SIZES: &str = "locks.sizes";
const STRATEGIES: &str = "locks.strategies";
const INFOSETS: &str = "locks.infosets";
const COMBOS: &str = "locks.combos";
const LINES: &str = "locks.lines";
/// For each table: its node, the cards before it, and how many actions, renamings, combos and boards it has.
const TABLES: &str = "locks.tables";
const TABLE_SYMMETRY: &str = "locks.table_symmetry";
const TABLE_COMBOS: &str = "locks.table_combos";
const TABLE_BOARDS: &str = "locks.table_boards";
const TABLE_STRATEGIES: &str = "locks.table_strategies";

/// Returns the memory that the section takes once it is read, beyond its tensors. A lock takes far more than its entry,
/// and the strategies of a table as much again.
pub(super) fn memory_bytes(archive: &Archive) -> u64 {
    let strategies =
        archive.info(TABLE_STRATEGIES).map_or(0, |info| info.data_offsets.1 - info.data_offsets.0);
    let entries = archive.section_bytes("locks").saturating_sub(strategies as u64);
    entries.saturating_mul(8).saturating_add(strategies as u64)
}

pub(super) fn write_tree(locks: &[game::StoredLock]) -> Result<Vec<Tensor<'static>>> {
    let sizes: Vec<_> = locks.iter().map(|lock| [0, 1, lock.strategy.len() as u32]).collect();
    let infosets: Vec<_> = locks.iter().map(|lock| lock.infoset).collect();
    let strategies: Vec<_> = locks.iter().flat_map(|lock| &lock.strategy).copied().collect();
    compressed(
        locks.len(),
        [Tensor::of(SIZES, sizes), Tensor::of(INFOSETS, infosets), Tensor::of(STRATEGIES, strategies)],
    )
}

pub(super) fn write_spot(locks: &StoredLocks) -> Result<Vec<Tensor<'static>>> {
    let mut tensors = write_entries(&locks.entries)?;
    tensors.extend(write_tables(&locks.tables)?);
    Ok(tensors)
}

/// Locks of single combos that follow each other at one decision become one *dense* entry, with a strategy for each.
fn write_entries(locks: &[StoredLock]) -> Result<Vec<Tensor<'static>>> {
    let is_single = |lock: &StoredLock| lock.hands.as_ref().is_some_and(|hands| hands.len() == 1);
    let mut sizes = Vec::new();
    let mut lines = String::new();
    for entry in locks.chunk_by(|one, next| one.line == next.line && is_single(one) && is_single(next)) {
        let combos = entry.iter().flat_map(|lock| lock.hands.iter().flatten()).count();
        sizes.push([combos, entry.len(), entry[0].strategy.len()].map(|count| count as u32));
        lines.push_str(&entry[0].line);
        lines.push('\n');
    }
    let combos = locks.iter().flat_map(|lock| lock.hands.iter().flatten());
    let combos: Vec<_> = combos.map(|combo| combo.index() as u16).collect();
    let strategies: Vec<_> = locks.iter().flat_map(|lock| &lock.strategy).copied().collect();
    let tensors = [
        Tensor::of(SIZES, sizes),
        Tensor::of(LINES, lines.into_bytes()),
        Tensor::of(COMBOS, combos),
        Tensor::of(STRATEGIES, strategies),
    ];
    compressed(locks.len(), tensors)
}

fn write_tables(tables: &[Table]) -> Result<Vec<Tensor<'static>>> {
    let sizes = |table: &Table| {
        let Table { node, cards_before, actions, symmetry, hands, boards } = table;
        [node.0 as usize, *cards_before, *actions, symmetry.renamings().len(), hands.len(), boards.len()]
            .map(|count| count as u32)
    };
    let cards = |dealt: &Vec<Card>| {
        [0, 1, 2, 3, 4].map(|deal| dealt.get(deal).map_or(NO_CARD, |card| card.index() as u8))
    };
    let renamings: Vec<_> = tables.iter().flat_map(|table| table.symmetry.renamings()).copied().collect();
    let combos = tables.iter().flat_map(|table| table.hands.iter().map(|combo| combo.index() as u16));
    let boards: Vec<_> = tables.iter().flat_map(|table| table.boards.keys().map(cards)).collect();
    let strategies = || tables.iter().flat_map(|table| table.boards.values());
    let len = strategies().map(|board| board.len() as u64).sum();
    let tensors = [
        Tensor::of(TABLES, tables.iter().map(sizes).collect::<Vec<_>>()),
        Tensor::of(TABLE_SYMMETRY, renamings),
        Tensor::of(TABLE_COMBOS, combos.collect::<Vec<_>>()),
        Tensor::of(TABLE_BOARDS, boards),
        Tensor::filled(TABLE_STRATEGIES, Dtype::F64, len, |put| {
            strategies().try_for_each(|board| put(bytemuck::cast_slice(board)))
        }),
    ];
    compressed(tables.len(), tensors)
}

fn compressed<'a>(
    locks: usize,
    tensors: impl IntoIterator<Item = Tensor<'a>>,
) -> Result<Vec<Tensor<'static>>> {
    let mut all = Vec::new();
    if locks > 0 {
        for tensor in tensors {
            all.extend(tensor.compressed(&Threads::none())?);
        }
    }
    Ok(all)
}

pub(super) fn read_tree(archive: &Archive, solve: &SolveRecord) -> Result<Vec<game::StoredLock>> {
    if archive.version() == 1 {
        return version_1::locks(archive, solve);
    }
    if archive.info(SIZES).is_none() {
        return Ok(Vec::new());
    }
    let sizes = archive.tensor::<[u32; 3]>(SIZES)?;
    let infosets = archive.tensor::<u32>(INFOSETS)?;
    let strategies = archive.tensor::<f64>(STRATEGIES)?;
    let mut unread = &strategies[..];
    let lock = |(&[combos, rows, actions], &infoset): (&[u32; 3], &u32)| {
        let strategy = unread.split_off(..actions as usize)?.into();
        ([combos, rows] == [0, 1]).then_some(game::StoredLock { infoset, strategy })
    };
    let locks: Option<Vec<_>> = sizes.iter().zip(&infosets).map(lock).collect();
    match locks {
        Some(locks) if unread.is_empty() && sizes.len() == infosets.len() => Ok(locks),
        _ => Err(archive.misfit(SIZES)),
    }
}

pub(super) fn read_spot(archive: &Archive) -> Result<StoredLocks> {
    Ok(StoredLocks { entries: read_entries(archive)?, tables: read_tables(archive)? })
}

fn read_combos(archive: &Archive, name: &str) -> Result<Vec<Combo>> {
    let all: Vec<_> = Combo::all().collect();
    let combos = archive.tensor::<u16>(name)?.into_iter().map(|index| all.get(usize::from(index)).copied());
    combos.collect::<Option<_>>().ok_or_else(|| archive.misfit(name))
}

fn read_entries(archive: &Archive) -> Result<Vec<StoredLock>> {
    if archive.info(SIZES).is_none() {
        return Ok(Vec::new());
    }
    let sizes = archive.tensor::<[u32; 3]>(SIZES)?;
    lock::check_count(sizes.iter().map(|&[_, rows, _]| rows.max(1) as usize).sum())
        .map_err(|error| error.at(archive.name()))?;
    let lines = String::from_utf8(archive.tensor(LINES)?).map_err(|_| archive.misfit(LINES))?;
    let combos = read_combos(archive, COMBOS)?;
    let strategies = archive.tensor::<f64>(STRATEGIES)?;
    spot_locks(&sizes, &lines, &combos, &strategies).ok_or_else(|| archive.misfit(SIZES))
}

/// Returns `None` unless the tables fit together.
fn spot_locks(
    sizes: &[[u32; 3]],
    lines: &str,
    mut combos: &[Combo],
    mut strategies: &[f64],
) -> Option<Vec<StoredLock>> {
    let mut lines = lines.lines();
    let mut locks = Vec::new();
    for size in sizes {
        let [listed, rows, actions] = size.map(|count| count as usize);
        let line: Arc<str> = lines.next()?.into();
        let listed = combos.split_off(..listed)?;
        let hands_of_each_row = match rows {
            1 if listed.is_empty() => vec![None],
            1 => vec![Some(listed.to_vec())],
            2.. if rows == listed.len() => listed.iter().map(|&combo| Some(vec![combo])).collect(),
            _ => return None,
        };
        for hands in hands_of_each_row {
            locks.push(StoredLock {
                line: line.clone(),
                hands,
                strategy: strategies.split_off(..actions)?.into(),
            });
        }
    }
    (lines.next().is_none() && combos.is_empty() && strategies.is_empty()).then_some(locks)
}

fn read_tables(archive: &Archive) -> Result<Vec<Table>> {
    if archive.info(TABLES).is_none() {
        return Ok(Vec::new());
    }
    let mut unread = UnreadTables {
        renamings: &archive.tensor(TABLE_SYMMETRY)?,
        combos: &read_combos(archive, TABLE_COMBOS)?,
        boards: &archive.tensor(TABLE_BOARDS)?,
        strategies: &archive.tensor(TABLE_STRATEGIES)?,
    };
    let tables: Option<Vec<_>> =
        archive.tensor(TABLES)?.into_iter().map(|sizes| unread.table(sizes)).collect();
    let UnreadTables { renamings, combos, boards, strategies } = unread;
    let left = renamings.len() + combos.len() + boards.len() + strategies.len();
    tables.filter(|_| left == 0).ok_or_else(|| archive.misfit(TABLES))
}

/// What the tables so far have left of their tensors.
struct UnreadTables<'a> {
    renamings: &'a [Renaming],
    combos: &'a [Combo],
    boards: &'a [[u8; 5]],
    strategies: &'a [f64],
}

impl UnreadTables<'_> {
    /// Returns `None` unless the tensors have what `sizes` says.
    fn table(&mut self, sizes: [u32; 6]) -> Option<Table> {
        let [_, cards_before, actions, renamings, combos, count] = sizes.map(|count| count as usize);
        let symmetry = Symmetry::from_renamings(self.renamings.split_off(..renamings)?)?;
        let hands = self.combos.split_off(..combos)?.into();
        let mut boards = BTreeMap::new();
        for cards in self.boards.split_off(..count)? {
            let dealt = cards.get(..cards_before)?.iter().map(|&card| Card::all().nth(card.into()));
            let strategies = self.strategies.split_off(..combos.checked_mul(actions)?)?;
            boards.insert(dealt.collect::<Option<_>>()?, strategies.into());
        }
        (boards.len() == count).then_some(Table {
            node: NodeId(sizes[0]),
            cards_before,
            actions,
            symmetry,
            hands,
            boards,
        })
    }
}
