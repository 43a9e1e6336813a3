//! Every way to place a Battleship fleet on its board.
//!
//! A ship may only go where the later ones still fit. Listing the complete fleets once answers that for every
//! node, and tells the size of the game before any of it is built.

use std::cmp::Reverse;

use crate::game::builtin::names::{Cell, Name};
use crate::{Error, Result};

/// The most rows or columns that a board may have.
pub(super) const MAX_SIDE: usize = 10;
/// How many berths a search may try. A game within the limits needs far fewer, but showing that a large fleet
/// just fails to fit can take years.
const MAX_TRIES: usize = 20_000_000;

/// Where one ship lies. The order is that of the actions: across before down, each row by row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Berth {
    down: bool,
    bow: Cell,
    stern: Cell,
}

/// One berth for each ship, with its cells.
pub(super) type Fleet = Vec<(Berth, Cells)>;

/// A set of cells.
pub(super) type Cells = u128;

/// The set of just this cell.
pub(super) fn only(cell: Cell) -> Cells {
    1 << (usize::from(cell.row) * MAX_SIDE + usize::from(cell.column))
}

/// The fleets of ships of these sizes, sorted. No ship may have more cells than the board. The search stops
/// early once it has more than `enough`.
pub(super) fn all(rows: u8, columns: u8, sizes: &[usize], enough: usize) -> Result<Vec<Fleet>> {
    // Placing the largest ships first meets dead ends soonest.
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    order.sort_by_key(|&ship| Reverse(sizes[ship]));
    let ships: Vec<_> =
        order.into_iter().map(|ship| (ship, berths(rows, columns, sizes[ship] as u8))).collect();
    let unplaced = (Berth { down: false, bow: Cell::default(), stern: Cell::default() }, 0);
    let mut search = Search { fleet: vec![unplaced; sizes.len()], found: Vec::new(), enough, tries: 0 };
    search.place(&ships, 0)?;
    search.found.sort_unstable();
    Ok(search.found)
}

struct Search {
    fleet: Fleet,
    found: Vec<Fleet>,
    enough: usize,
    tries: usize,
}

impl Search {
    /// `ships` has the position in the fleet and the berths of each ship that is still to place.
    fn place(&mut self, ships: &[(usize, Vec<(Berth, Cells)>)], taken: Cells) -> Result<()> {
        let Some(((ship, berths), later)) = ships.split_first() else {
            self.found.push(self.fleet.clone());
            return Ok(());
        };
        self.tries += berths.len();
        if self.tries > MAX_TRIES {
            return Err(Error::limit(
                "the search for ways to place the ships is past its limit; make the game smaller",
            ));
        }
        for &(berth, cells) in berths {
            if cells & taken == 0 && self.found.len() <= self.enough {
                self.fleet[*ship] = (berth, cells);
                self.place(later, taken | cells)?;
            }
        }
        Ok(())
    }
}

fn berths(rows: u8, columns: u8, size: u8) -> Vec<(Berth, Cells)> {
    let directions: &[bool] = if size == 1 { &[false] } else { &[false, true] };
    let berth = |down: bool, bow: Cell| {
        let along = |step: u8| match down {
            true => Cell { row: bow.row + step, ..bow },
            false => Cell { column: bow.column + step, ..bow },
        };
        let stern = along(size - 1);
        let fits = stern.row < rows && stern.column < columns;
        fits.then(|| (Berth { down, bow, stern }, (0..size).map(along).map(only).sum()))
    };
    directions
        .iter()
        .flat_map(|&down| Cell::all(rows, columns).filter_map(move |bow| berth(down, bow)))
        .collect()
}

impl Berth {
    /// Writes `a1-c1`, or `a1` for a ship of one cell.
    pub(super) fn write(self, name: &mut Name) {
        name.cell(self.bow);
        if self.stern != self.bow {
            name.text("-").cell(self.stern);
        }
    }
}
