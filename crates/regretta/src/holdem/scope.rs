//! The hands and the suit symmetry for which a spot is compiled.

use super::cards::bits;
use super::lock::LockScope;
use super::symmetry::{Symmetry, rename_both};
use super::{Card, Combo, Range, Spot};
use crate::Player;

/// What a solver can be [retargeted](crate::Solver::retarget) within: the hands that each range may hold, and the
/// suits that both must treat alike. More hands and less symmetry cost time and memory.
///
/// ```
/// # use regretta::{Limits, Player};
/// # use regretta::holdem::{Scope, Spot};
/// # let text = "board = 'Ks 9d 7h 4c 2s'\npot = 1\nstack = 1\nranges = { oop = 'AA', ip = 'QQ' }\n[river]";
/// # let spot = Spot::parse(text, &Limits::default())?;
/// let scope = Scope::of(&spot).with_hands(Player(1), &"22+, AK".parse()?).without_symmetry();
/// # Ok::<(), regretta::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Scope {
    /// Each player's hands, in order.
    pub(crate) hands: [Vec<Combo>; 2],
    pub(crate) symmetry: Symmetry,
}

impl Scope {
    /// The hands and the symmetry of a spot.
    pub fn of(spot: &Spot) -> Self {
        spot.data.scope.clone()
    }

    /// Also allows the combos of `range` to `player`, at any weight.
    ///
    /// # Panics
    ///
    /// If `player` is neither 0 nor 1.
    #[must_use]
    pub fn with_hands(mut self, player: Player, range: &Range) -> Self {
        let hands = &mut self.hands[player.0];
        hands.extend(range.combos().map(|(combo, _)| combo));
        hands.sort_unstable();
        hands.dedup();
        self
    }

    /// Allows ranges that tell any suits apart.
    #[must_use]
    pub fn without_symmetry(self) -> Self {
        Self { symmetry: Symmetry::none(), ..self }
    }

    /// The cheapest scope for some ranges.
    pub(crate) fn least(board: &[Card], ranges: &[Range; 2], isomorphism: bool) -> Self {
        Self {
            hands: ranges.each_ref().map(|range| range.combos().map(|(combo, _)| combo).collect()),
            symmetry: if isomorphism { Symmetry::of(board, ranges) } else { Symmetry::none() },
        }
    }

    /// Gives up the symmetry that the ranges of folded players break.
    pub(crate) fn with_folded(self, folded: &[Range]) -> Self {
        Self { symmetry: self.symmetry.keeping_ranges(folded), ..self }
    }

    /// Gives up the symmetry that some locks break.
    pub(crate) fn keeping<'a>(self, locks: impl IntoIterator<Item = &'a LockScope>, board: &[Card]) -> Self {
        let only =
            |symmetry: Symmetry, lock: &LockScope| symmetry.only(|suits| lock.is_kept_by(suits, board));
        Self { symmetry: locks.into_iter().fold(self.symmetry, only), ..self }
    }

    /// The cheapest scope on `board` that allows what either allows. A hand that is like one of its hands is one too.
    pub(crate) fn join(&self, other: &Self, board: &[Card]) -> Self {
        let symmetry = self.symmetry.common(&other.symmetry);
        let board = bits(board);
        let hands = [0, 1].map(|player| {
            let mut held = [false; Combo::COUNT];
            for &combo in self.hands[player].iter().chain(&other.hands[player]) {
                symmetry.renamings().iter().for_each(|&suits| held[rename_both(suits, combo).index()] = true);
            }
            Combo::all().filter(|combo| held[combo.index()] && combo.bits() & board == 0).collect()
        });
        Self { hands, symmetry }
    }

    /// Why a spot's ranges are outside this scope, if they are.
    pub(crate) fn excludes(&self, spot: &Spot) -> Option<String> {
        for ((hands, range), name) in self.hands.iter().zip(&spot.data.ranges).zip(["OOP", "IP"]) {
            if let Some((combo, _)) = range.combos().find(|(combo, _)| hands.binary_search(combo).is_err()) {
                return Some(format!("{name}'s range has {combo}, which is not among the declared hands"));
            }
        }
        let own = spot.data.least_scope().symmetry;
        (self.symmetry.common(&own) != self.symmetry)
            .then(|| "the spot tells suits apart that were declared alike".into())
    }
}
