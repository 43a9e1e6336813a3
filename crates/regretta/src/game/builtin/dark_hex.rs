//! Dark Hex: Hex in which a player finds an opposing stone only by trying its cell. The first player joins
//! the top row to the bottom one, the second the left column to the right one.

use super::inline_vec::InlineVec;
use super::names::{Cell, Name};
use super::{Parameters, Purpose, check_length, win_payoffs};
use crate::game::estimate;
use crate::{Game, Player, Result, Turn};

pub(super) const PARAMETERS: &[&str] = &["board_size", "num_rows", "num_cols", "gameversion", "obstype"];

/// [`histories_at_least`] puts a larger board past the history limit.
const MAX_CELLS: usize = 25;

pub(super) fn open<P: Purpose>(parameters: &Parameters, purpose: P) -> Result<P::Made> {
    let size = parameters.count("board_size", 3, 2..)?;
    let rows = parameters.count("num_rows", size, 2..)?;
    let columns = parameters.count("num_cols", size, 2..)?;
    let abrupt = parameters.choice("gameversion", &[("cdh", false), ("adh", true)])?;
    let shows_tries =
        parameters.choice("obstype", &[("reveal-nothing", false), ("reveal-numturns", true)])?;
    purpose.check_size(|| histories_at_least(rows.saturating_mul(columns)))?;
    check_length("cells", rows as f64 * columns as f64, MAX_CELLS)?;
    let game = DarkHex::new(rows as u8, columns as u8, abrupt, shows_tries);
    purpose.check_size(|| estimate::histories(&game, 1).lower.histories)?;
    purpose.make(game)
}

/// Returns (`cells` / 2)!, a lower bound on the histories. Nobody wins while each keeps off one of their own edges,
/// which leaves each at least half the cells to try in any order.
fn histories_at_least(cells: usize) -> f64 {
    const LARGEST_FINITE_FACTORIAL: usize = 170;
    (1..=(cells / 2).min(LARGEST_FINITE_FACTORIAL)).map(|choices| choices as f64).product()
}

/// A set of cells, one bit each, row by row.
type Cells = u32;

struct DarkHex {
    board: Vec<Cell>,
    columns: u8,
    /// The two edges that each player must join.
    edges: [[Cells; 2]; 2],
    /// Whether trying a taken cell ends the turn.
    abrupt: bool,
    /// Whether a player knows when the opponent's tries fell among their own, or only how many there were.
    shows_tries: bool,
}

#[derive(Clone, Copy, Default)]
struct State {
    /// Who tried which cell.
    tries: InlineVec<(u8, Cell), { 2 * MAX_CELLS }>,
    stones: [Cells; 2],
    tried: [Cells; 2],
    mover: u8,
}

impl Game for DarkHex {
    type State = State;
    type Action = Cell;

    fn players(&self) -> usize {
        2
    }

    fn root(&self) -> State {
        State::default()
    }

    fn turn(&self, state: &State) -> Turn<Cell> {
        let mover = usize::from(state.mover);
        // A new stone passes the turn, so only the other player can have just won.
        if self.has_won(state, 1 - mover) {
            return Turn::Terminal(win_payoffs(1 - mover));
        }
        let mut cells = Vec::with_capacity(self.board.len());
        cells.extend(self.board.iter().filter(|&&cell| state.tried[mover] & self.bit(cell) == 0));
        Turn::Decision(Player(mover), cells)
    }

    fn play(&self, state: &State, &cell: &Cell) -> State {
        let mut next = *state;
        let mover = usize::from(state.mover);
        let stone = self.bit(cell) & !state.stones[1 - mover];
        next.tries.push((state.mover, cell));
        next.tried[mover] |= self.bit(cell);
        next.stones[mover] |= stone;
        if stone != 0 || self.abrupt {
            next.mover = 1 - state.mover;
        }
        next
    }

    fn infoset(&self, state: &State, player: Player) -> String {
        let mut name = Name::of(player);
        name.text("move ").number(state.tries.len() + 1);
        for &(mover, cell) in state.tries.iter() {
            if usize::from(mover) == player.0 {
                let taken = state.stones[player.0] & self.bit(cell) == 0;
                name.event().cell(cell).text(if taken { " taken" } else { "" });
            } else if self.shows_tries {
                name.event().text("?");
            }
        }
        name.finish()
    }
}

impl DarkHex {
    fn new(rows: u8, columns: u8, abrupt: bool, shows_tries: bool) -> Self {
        let top: Cells = (1 << columns) - 1;
        let left: Cells = (0..rows).map(|row| 1 << (row * columns)).sum();
        let edges = [[top, top << ((rows - 1) * columns)], [left, left << (columns - 1)]];
        Self { board: Cell::all(rows, columns).collect(), columns, edges, abrupt, shows_tries }
    }

    fn bit(&self, cell: Cell) -> Cells {
        1 << (cell.row * self.columns + cell.column)
    }

    fn has_won(&self, state: &State, player: usize) -> bool {
        let stones = state.stones[player];
        let [start, goal] = self.edges[player];
        // Flood the player's stones from one edge.
        let mut joined = stones & start;
        loop {
            let grown = stones & self.with_neighbours(joined);
            if grown == joined {
                return joined & goal != 0;
            }
            joined = grown;
        }
    }

    /// Adds their neighbours to `cells`. A cell touches the four beside, above and below it,
    /// and those to its upper right and lower left. The result may reach past the last row.
    fn with_neighbours(&self, cells: Cells) -> Cells {
        let [left, right] = self.edges[1];
        let leftward = (cells & !left) >> 1;
        let rightward = (cells & !right) << 1;
        cells
            | leftward
            | rightward
            | (cells | rightward) >> self.columns
            | (cells | leftward) << self.columns
    }
}
