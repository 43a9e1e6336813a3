//! Shares the tasks of one half of a sweep over one level among the threads.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::interpreter::{BoardPorts, CpuProgram, Interpreter};
use super::play::Play;
use super::scratch::Scratch;
use super::state::SweptState;
use super::tile::{Number, Stored, Tile};
use super::walk::Walk;
use crate::aligned::Aligned;
use crate::engine::workers::Workers;
use crate::plan::range::Level;
use crate::plan::range::program::{Direction, Piece, VALUE_CHANNELS};

/// What is the same on every level of a sweep.
pub(super) struct Context<'a, T: Number> {
    pub workers: Workers,
    /// Each thread has its own.
    pub scratch: &'a [Mutex<Scratch<T>>],
    /// The tiles from one row at a port to the next.
    pub stride: usize,
    pub play: &'a Play<T>,
}

impl<T: Number> Context<'_, T> {
    pub(super) fn scratch(&self) -> MutexGuard<'_, Scratch<T>> {
        self.scratch[self.workers.index()].lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One piece on some boards.
pub(super) struct Task {
    /// They have one parent.
    pub boards: Range<usize>,
    pub piece: usize,
    /// Its boards' place in what the level sends up.
    pub slot: usize,
    /// The length of each player's rows.
    pub tiles: [usize; 2],
    /// Where it starts in each player's arrays of state.
    pub starts: [usize; 2],
}

/// What a sweep only reads of a level.
pub(super) struct Compiled<T: Number> {
    pub pieces: Vec<Piece>,
    /// By slot, and then by piece.
    pub tasks: Vec<Task>,
    /// Whether a slot has all boards of a parent, and not one.
    pub is_by_parent: bool,
    /// The ports of a board of the level above.
    pub ports_above: usize,
    /// For each piece and hero: down, then up.
    pub programs: Vec<[[CpuProgram<T>; 2]; 2]>,
    /// For each board and hero.
    pub walks: Vec<[Walk; 2]>,
    /// For each parent and player, the weights of the range as a row.
    pub ranges: Aligned<Tile<T>>,
}

/// One half of a sweep over one level.
pub(super) struct Pass<'a, T: Number> {
    pub compiled: &'a Compiled<T>,
    pub level: &'a Level,
    pub direction: Direction,
    pub ports: usize,
    /// The reach at the ports of the level above.
    pub above: &'a [Tile<T>],
    /// The values at this level's ports.
    pub below: &'a [Tile<T>],
    pub context: &'a Context<'a, T>,
}

impl<T: Number> Pass<'_, T> {
    /// Runs some tasks, with their `state` and the rows that they write.
    pub(super) fn run<C: Stored<Real = T>>(
        &self,
        tasks: &[Task],
        mut state: SweptState<C>,
        out: &mut [Tile<T>],
    ) {
        match tasks {
            [] => {}
            [task] => self.run_task(task, state, out),
            _ => {
                let (left, right) = tasks.split_at(tasks.len() / 2);
                let hero = self.context.play.sweep.hero;
                let tiles = |player: usize| right[0].starts[player] - left[0].starts[player];
                let left_state = state.take_front(tiles(hero), tiles(1 - hero));
                let (left_out, right_out) =
                    out.split_at_mut(self.out_start(&right[0]) - self.out_start(&left[0]));
                self.context
                    .workers
                    .join(|| self.run(left, left_state, left_out), || self.run(right, state, right_out));
            }
        }
    }

    fn out_start(&self, task: &Task) -> usize {
        let piece = &self.compiled.pieces[task.piece];
        let row = match self.direction {
            Direction::Down => task.slot * self.ports + piece.ports.start,
            Direction::Up => (task.slot * self.level.subtrees.len() + piece.subtrees.start) * VALUE_CHANNELS,
        };
        row * self.context.stride
    }

    fn run_task<C: Stored<Real = T>>(&self, task: &Task, mut state: SweptState<C>, out: &mut [Tile<T>]) {
        let Context { workers, stride, play, .. } = *self.context;
        let hero = play.sweep.hero;
        let opponent = 1 - hero;
        let piece = &self.compiled.pieces[task.piece];
        let state_tiles = |player: usize| piece.rows[player].len() * task.tiles[player];
        let scratch = &mut *self.context.scratch();
        for index in task.boards.clone() {
            let board = &self.level.boards[index];
            let mut interpreter = Interpreter {
                simd: workers.level,
                play,
                program: &self.compiled.programs[task.piece][hero][self.direction as usize],
                piece,
                board,
                walk: &self.compiled.walks[index][hero],
                range: &self.compiled.ranges[(2 * board.parent + opponent) * stride..]
                    [..task.tiles[opponent]],
                tiles: task.tiles,
                state: state.take_front(state_tiles(hero), state_tiles(opponent)),
                ports: BoardPorts {
                    stride,
                    above: &self.above[board.parent * self.compiled.ports_above * stride..],
                    below: &self.below[index * self.ports * VALUE_CHANNELS * stride..],
                    out,
                    is_fresh: index == task.boards.start,
                },
                scratch,
            };
            interpreter.run();
        }
    }
}
