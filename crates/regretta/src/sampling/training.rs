//! Iterations in batches, which threads share without changing a bit.
//!
//! All traversals of a *batch* read the regrets as they were at its start, and each takes its draws from its own number. Their
//! logs are then added in order. A batch has half the square root of the iterations before it, or of the infosets that were met if
//! those are fewer, whatever the threads. So its regrets are hardly stale, and a large game has much work to share.
//!
//! A run may stop within a batch. Traversals never read the sums, so those are added at once, and the regrets when the batch ends.
//! The iterations before the stop are then traversed again for their regrets alone.

use std::ops::Range;
use std::sync::atomic::AtomicU64;

use super::Scheme;
use super::log::Log;
use super::table::{SHARDS, Table};
use super::traverse::{Role, Source, Task};
use crate::engine::workers::Workers;
use crate::{ErrorKind, Result, Rule};

pub(super) const LARGEST_BATCH: u64 = 2048;
/// A batch gets a thread for each time that the last one has logged this many numbers.
const THREAD_WORK: usize = 4096;
/// A log counts its numbers in 32 bits.
const MOST_LOG_BYTES: u64 = 32 << 30;

pub(super) struct Training {
    pub table: Table,
    pub done: u64,
    /// The batch that comes next, or is under way.
    pub batch: Range<u64>,
    logs: Vec<(Log, Option<crate::Error>)>,
    /// The numbers that the last batch has logged.
    work: usize,
}

/// What stays the same from batch to batch.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub source: &'a dyn Source,
    pub scheme: Scheme,
    pub rule: Rule,
    /// The player who learns a response, and the table that it is to.
    pub response: Option<(usize, &'a Table)>,
    /// The memory for the table and the logs.
    pub room: u64,
    pub threads: usize,
}

impl Setting<'_> {
    pub(super) fn task<'a>(&'a self, table: &'a Table, solving: Role<'a>) -> Task<'a> {
        let role = self.response.map_or(solving, |(player, to)| Role::Respond { player, to });
        let room = self.room.saturating_sub(table.bytes()).min(MOST_LOG_BYTES);
        Task { scheme: self.scheme, rule: self.rule, role, table, room, taken: AtomicU64::new(0) }
    }
}

impl Training {
    pub(super) fn new(source: &dyn Source) -> Self {
        Self::resumed(Table::new(source.known_infosets()), 0, 0..1)
    }

    pub(super) fn resumed(table: Table, done: u64, batch: Range<u64>) -> Self {
        Self { table, done, batch, logs: Vec::new(), work: 0 }
    }

    /// Iterates to the end of the batch, or `until` if that is sooner. If there is no room for that it returns `false`, and then
    /// and after an error nothing has changed.
    pub(super) fn advance(&mut self, setting: &Setting, workers: Workers, until: u64) -> Result<bool> {
        let end = self.batch.end;
        let is_whole = until >= end;
        let iterations = if is_whole { self.batch.clone() } else { self.done..until };
        let task = setting.task(&self.table, Role::Solve { regrets: is_whole, sums_from: self.done });

        let count = iterations.end - iterations.start;
        let threads = (self.work / THREAD_WORK).clamp(1, setting.threads);
        // Traversals differ in length, so each thread gets several pieces.
        let pieces = if threads > 1 { count.min(4 * threads as u64) } else { 1 };
        self.logs.resize_with(pieces as usize, Default::default);
        let learn = |piece: usize, own: &mut [(Log, Option<crate::Error>)]| {
            let [start, end] =
                [piece, piece + 1].map(|piece| iterations.start + count * piece as u64 / pieces);
            let (log, error) = &mut own[0];
            log.clear();
            *error = setting.source.learn(&task, start..end, log).err();
        };
        if pieces > 1 {
            workers.chunks(&mut self.logs, 1, &learn)
        } else {
            learn(0, &mut self.logs)
        }

        if let Some(error) = self.logs.iter_mut().find_map(|(_, error)| error.take()) {
            self.logs.clear();
            return if error.kind() == ErrorKind::Interrupted { Ok(false) } else { Err(error) };
        }
        let share = SHARDS.div_ceil(threads);
        let add = |part: usize, shards: &mut [_]| {
            self.logs.iter().for_each(|(log, _)| log.add_to(shards, part * share))
        };
        if threads > 1 {
            workers.chunks(&mut self.table.shards, share, &add)
        } else {
            add(0, &mut self.table.shards)
        }
        self.work = self.logs.iter().map(|(log, _)| log.len()).sum();
        self.done = iterations.end;
        if is_whole {
            self.batch = end..end + (end.min(self.table.len() as u64).isqrt() / 2).clamp(1, LARGEST_BATCH);
        }
        Ok(true)
    }
}
