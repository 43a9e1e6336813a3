//! A dense matrix game on a GPU: a kernel for each product and each update, in graphs that the host replays.

use regretta_graph::{Buffer, Graph, Launch, Module};

use super::control::NarrowDiscounts;
use crate::Result;
use crate::engine::Algorithm;
use crate::engine::gpu::{Gpu, Runnable, Tuning};
use crate::engine::real::Real;
use crate::engine::sequence::dense::{Processor, Side, narrowed};
use crate::plan::sequence::matrix::{BAND, LANES, Matrix};

/// The iterations in the long graph.
const LONG: u64 = 32;
const THREADS: u32 = 128;
/// One block updates a player.
const UPDATE_THREADS: u32 = 1024;

pub(super) struct Dense<T> {
    gpu: Gpu,
    algorithm: Algorithm,
    tuning: Tuning,
    buffers: Buffers<T>,
    /// [`LONG`] iterations, and one.
    long: Runnable,
    short: Runnable,
    /// Both products with the strategies that are asked about.
    evaluation: Runnable,
    /// The host's copy, kept so that an iteration allocates nothing.
    discounts: Vec<NarrowDiscounts<T>>,
}

struct Buffers<T> {
    module: Module,
    shape: [u32; 2],
    tables: Vec<Buffer<T>>,
    players: [PlayerBuffers<T>; 2],
    /// Each band's share of the second player's values.
    shares: Buffer<T>,
    discounts: Buffer<NarrowDiscounts<T>>,
}

struct PlayerBuffers<T> {
    regrets: Buffer<T>,
    strategy: Buffer<T>,
    sums: Buffer<f64>,
    values: Buffer<T>,
    /// The strategy that is evaluated.
    asked: Buffer<T>,
}

impl<T: Real> Dense<T> {
    pub(super) fn new(gpu: &Gpu, matrix: &Matrix, algorithm: Algorithm, tuning: Tuning) -> Result<Self> {
        let buffers = Buffers::new(gpu, matrix)?;
        let mut evaluation = Graph::new();
        for player in 0..2 {
            buffers.multiply(&mut evaluation, player, &buffers.players[1 - player].asked)?;
        }
        Ok(Self {
            gpu: gpu.clone(),
            algorithm,
            tuning,
            long: Runnable::new(gpu, buffers.iterations(&algorithm, LONG)?, tuning)?,
            short: Runnable::new(gpu, buffers.iterations(&algorithm, 1)?, tuning)?,
            evaluation: Runnable::new(gpu, evaluation, tuning)?,
            buffers,
            discounts: Vec::with_capacity(LONG as usize),
        })
    }
}

impl<T: Real> Processor for Dense<T> {
    type Number = T;

    fn set_matrix(&mut self, matrix: &Matrix) -> Result<()> {
        if matrix.tables.len() != self.buffers.tables.len() {
            *self = Self::new(&self.gpu, matrix, self.algorithm, self.tuning)?;
            return Ok(());
        }
        for (buffer, table) in self.buffers.tables.iter().zip(&matrix.tables) {
            buffer.write(0, &narrowed(table))?;
        }
        Ok(())
    }

    fn sides(&self) -> Result<[Side<T>; 2]> {
        let read = |own: &PlayerBuffers<T>| -> Result<_> {
            Ok(Side {
                regrets: own.regrets.to_vec()?,
                strategy: own.strategy.to_vec()?,
                sums: own.sums.to_vec()?,
            })
        };
        Ok([read(&self.buffers.players[0])?, read(&self.buffers.players[1])?])
    }

    fn set_sides(&mut self, sides: [Side<T>; 2]) -> Result<()> {
        for (own, side) in self.buffers.players.iter().zip(sides) {
            own.regrets.write(0, &side.regrets)?;
            own.strategy.write(0, &side.strategy)?;
            own.sums.write(0, &side.sums)?;
        }
        Ok(())
    }

    fn iterate(&mut self, mut done: u64, count: u64) -> Result<()> {
        let until = done + count;
        while done < until {
            let (count, graph) = if until - done >= LONG { (LONG, &self.long) } else { (1, &self.short) };
            self.discounts.clear();
            self.discounts.extend(
                (1..=count).map(|ahead| NarrowDiscounts::from(self.algorithm.rule.discounts(done + ahead))),
            );
            self.buffers.discounts.write(0, &self.discounts)?;
            graph.run(1)?;
            done += count;
        }
        Ok(self.gpu.synchronize()?)
    }

    fn values(&mut self, strategies: &[Vec<T>; 2]) -> Result<[Vec<T>; 2]> {
        let [first, second] = &self.buffers.players;
        first.asked.write(0, &strategies[0])?;
        second.asked.write(0, &strategies[1])?;
        self.evaluation.run(1)?;
        Ok([first.values.to_vec()?, second.values.to_vec()?])
    }
}

impl<T: Real> Buffers<T> {
    fn new(gpu: &Gpu, matrix: &Matrix) -> Result<Self> {
        let ptx = if size_of::<T>() == 4 {
            include_str!("kernels/dense_f32.ptx")
        } else {
            include_str!("kernels/dense_f64.ptx")
        };
        let player = |width: usize| -> Result<_> {
            Ok(PlayerBuffers {
                regrets: gpu.zeroed(width)?,
                strategy: gpu.zeroed(width)?,
                sums: gpu.zeroed(width)?,
                values: gpu.zeroed(width)?,
                asked: gpu.zeroed(width)?,
            })
        };
        let widths = matrix.widths();
        Ok(Self {
            module: gpu.module(ptx)?,
            shape: matrix.shape.map(|actions| actions as u32),
            tables: matrix
                .tables
                .iter()
                .map(|table| gpu.upload(&narrowed(table)))
                .collect::<Result<_, _>>()?,
            players: [player(widths[0])?, player(widths[1])?],
            shares: gpu.zeroed(matrix.shape[0].div_ceil(BAND) * widths[1])?,
            discounts: gpu.zeroed(LONG as usize)?,
        })
    }

    fn iterations(&self, algorithm: &Algorithm, count: u64) -> Result<Graph> {
        let mut graph = Graph::new();
        for ahead in 0..count as u32 {
            for players in algorithm.passes(2) {
                for player in players.clone() {
                    self.multiply(&mut graph, player, &self.players[1 - player].strategy)?;
                }
                for player in players {
                    let own = &self.players[player];
                    let launch =
                        self.launch("update", 1, UPDATE_THREADS)?.reads(&own.values).reads(&self.discounts);
                    let launch = launch.writes(&own.regrets).writes(&own.strategy).writes(&own.sums);
                    graph.kernel("update", launch.value(self.shape[player]).value(ahead))?;
                }
            }
        }
        Ok(graph)
    }

    /// Adds the product that gives a player's values against the `other`'s strategy.
    fn multiply(&self, graph: &mut Graph, player: usize, other: &Buffer<T>) -> Result<()> {
        let table = self.tables.get(player).unwrap_or(&self.tables[0]);
        let values = &self.players[player].values;
        let rows = self.shape[0];
        let width = self.players[1].values.len() as u32;
        if player == 0 {
            let launch = self.launch("row_values", rows.div_ceil(THREADS / LANES as u32), THREADS)?;
            graph.kernel("rows", launch.reads(table).reads(other).writes(values).value(rows).value(width))?;
            return Ok(());
        }
        let launch = self.launch("band_shares", (self.shares.len() as u32).div_ceil(THREADS), THREADS)?;
        graph.kernel(
            "bands",
            launch.reads(table).reads(other).writes(&self.shares).value(rows).value(width),
        )?;
        let launch = self
            .launch("column_values", width.div_ceil(THREADS), THREADS)?
            .reads(&self.shares)
            .writes(values);
        graph.kernel("columns", launch.value(rows).value(width).value(u32::from(self.tables.len() == 1)))?;
        Ok(())
    }

    fn launch(&self, name: &str, blocks: u32, threads: u32) -> Result<Launch> {
        // SAFETY: only this file launches the kernels. Their grids and their buffers' lengths all follow from one matrix.
        let kernel = unsafe { self.module.kernel(name, |_| Ok(())) }?;
        Ok(Launch::new(&kernel, blocks, threads))
    }
}
