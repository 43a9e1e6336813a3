//! Finds a block of one spot's layout in that of another spot: one on the same board, a subgame or a parent.
//!
//! Their scopes may differ. If the other treats hearts and spades alike and this one does not, then this one's block for
//! the turn `2s` is the other's for `2h`, with `AsKs` in the place of `AhKh`.

use crate::holdem::betting::NodeId;
use crate::holdem::cards::bits;
use crate::holdem::layout::Rows;
use crate::holdem::symmetry::{rename_both, renamed};
use crate::holdem::{Combo, Spot};

/// Where a source has the hands of a block.
pub(crate) struct Counterpart {
    /// All of the same player's rows on the source's board.
    pub rows: Rows,
    /// For each hand of the block, its place in one of those rows, if the source has it. Hands that the block's own
    /// symmetry makes alike share a place.
    places: Vec<Option<usize>>,
}

impl Counterpart {
    /// There is none if the source did not solve the block's board.
    pub(crate) fn new(spot: &Spot, block: &Rows, source: &Spot) -> Option<Self> {
        let Rows { board, player, .. } = *block;
        let cards = [spot.board(), &spot.runouts().dealt(board)].concat();
        let (first, dealt) = cards.split_at_checked(source.board().len())?;
        if bits(first) != bits(source.board()) {
            return None;
        }
        let suits = source.data.scope.symmetry.to_solved(dealt);
        let source_board = source.runouts().find(&renamed(suits, dealt))?;

        let mut source_places = vec![None; Combo::COUNT];
        for (place, combo) in hands_on(source, source_board, player).enumerate() {
            source_places[combo.index()] = Some(place);
        }
        let symmetry = &spot.runouts().all[board].symmetry;
        let place = |combo| source_places[rename_both(suits, symmetry.representative(combo)).index()];
        Some(Self {
            rows: source.layout().rows_among(source_board, player, NodeId(0)..NodeId(u32::MAX)),
            places: hands_on(spot, board, player).map(place).collect(),
        })
    }

    /// Turns one of the source's rows into one of the block. A hand that the source lacks gets 0.
    pub(crate) fn row<'a>(&'a self, source_row: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
        self.places.iter().map(|place| place.map_or(0.0, |place| source_row[place]))
    }
}

/// Lists a player's hands on a board of a spot's layout, in the order of its rows.
pub(super) fn hands_on(spot: &Spot, board: usize, player: usize) -> impl Iterator<Item = Combo> {
    let cards = spot.runouts().all[board].board;
    spot.data.scope.hands[player].iter().copied().filter(move |combo| combo.bits() & cards == 0)
}
