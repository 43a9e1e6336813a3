//! Every way to place a Battleship fleet on its board.
//!
//! A ship may only go where the later ones still fit. Listing the complete fleets once answers that for every
//! node, and tells the size of the game before any of it is built.

use std::cmp::Reverse;

use crate::game::builtin::names::{Cell, Name};
use crate::{Error, Result};

/// The most rows or columns that a board may have.
pub(super) const MAX_SIDE: usize = 10;
/// How many placements a search may try. A game within the limits needs far fewer, but showing that a large fleet
/// just fails to fit can take years.
const MAX_TRIES: usize = 20_000_000;

/// Where one ship lies. The order is that of the actions: across before down, each row by row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Placement {
    down: bool,
    bow: Cell,
    stern: Cell,
}

/// A ship on the board.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ship {
    pub placement: Placement,
    pub cells: Cells,
}

/// All the ships of one player, in the order of `ship_sizes`.
pub(super) type Fleet = Vec<Ship>;

/// A set of cells.
pub(super) type Cells = u128;

/// The set of just this cell.
pub(super) fn bit(cell: Cell) -> Cells {
    1 << (usize::from(cell.row) * MAX_SIDE + usize::from(cell.column))
}

/// Lists the fleets of ships of these sizes, sorted. No ship may have more cells than the board. The search stops
/// early once it has more than `enough`.
pub(super) fn all(rows: u8, columns: u8, sizes: &[usize], enough: usize) -> Result<Vec<Fleet>> {
    // Placing the largest ships first meets dead ends soonest.
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    order.sort_by_key(|&ship| Reverse(sizes[ship]));
    let ships: Vec<_> = order
        .into_iter()
        .map(|index| Unplaced { index, options: placements(rows, columns, sizes[index] as u8) })
        .collect();
    let unplaced =
        Ship { placement: Placement { down: false, bow: Cell::default(), stern: Cell::default() }, cells: 0 };
    let mut search = Search { fleet: vec![unplaced; sizes.len()], found: Vec::new(), enough, tries: 0 };
    search.place(&ships, 0)?;
    search.found.sort_unstable();
    Ok(search.found)
}

/// A ship that is still to be placed.
struct Unplaced {
    /// Its position in the fleet.
    index: usize,
    /// Every way to put it on the empty board.
    options: Vec<Ship>,
}

struct Search {
    fleet: Fleet,
    found: Vec<Fleet>,
    enough: usize,
    tries: usize,
}

impl Search {
    /// Places `ships` in every way that avoids the `taken` cells, by backtracking.
    fn place(&mut self, ships: &[Unplaced], taken: Cells) -> Result<()> {
        let Some((Unplaced { index, options }, later)) = ships.split_first() else {
            self.found.push(self.fleet.clone());
            return Ok(());
        };
        self.tries += options.len();
        if self.tries > MAX_TRIES {
            return Err(Error::limit(
                "the search for ways to place the ships is past its limit; make the game smaller",
            ));
        }
        for &ship in options {
            if ship.cells & taken == 0 && self.found.len() <= self.enough {
                self.fleet[*index] = ship;
                self.place(later, taken | ship.cells)?;
            }
        }
        Ok(())
    }
}

fn placements(rows: u8, columns: u8, size: u8) -> Vec<Ship> {
    let directions: &[bool] = if size == 1 { &[false] } else { &[false, true] };
    let placement = |down: bool, bow: Cell| {
        let along = |step: u8| {
            if down { Cell { row: bow.row + step, ..bow } } else { Cell { column: bow.column + step, ..bow } }
        };
        let stern = along(size - 1);
        let fits = stern.row < rows && stern.column < columns;
        fits.then(|| Ship {
            placement: Placement { down, bow, stern },
            cells: (0..size).map(along).map(bit).sum(),
        })
    };
    directions
        .iter()
        .flat_map(|&down| Cell::all(rows, columns).filter_map(move |bow| placement(down, bow)))
        .collect()
}

impl Placement {
    /// Writes `a1-c1`, or `a1` for a ship of one cell.
    pub(super) fn write(self, name: &mut Name) {
        name.cell(self.bow);
        if self.stern != self.bow {
            name.text("-").cell(self.stern);
        }
    }
}
