//! The flops on which a spot that starts before the flop is played.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use super::Card;
use super::board_list::BoardList;
use super::cards::{bits, parse_cards};
use super::spelled::serde_as_text;
use super::symmetry::{Symmetry, renamed};
use crate::{Error, Result};

/// The number of flops, and of those that two hands leave.
pub(crate) const ALL_FLOPS: f64 = 22_100.0;
pub(crate) const FLOPS_BESIDE_TWO_HANDS: f64 = 17_296.0;

/// `scripts/flop_subsets.py` writes them.
const BUILT_IN: [&str; 5] = [
    include_str!("10.txt"),
    include_str!("25.txt"),
    include_str!("50.txt"),
    include_str!("100.txt"),
    include_str!("200.txt"),
];

/// Three different cards, in no order. It displays as, and parses from, `Td9d6h`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Flop([Card; 3]);

impl Flop {
    /// The flop of these cards, unless they are more or fewer than three, or two are the same.
    pub fn new(cards: &[Card]) -> Option<Self> {
        let mut cards: [Card; 3] = cards.try_into().ok()?;
        cards.sort_unstable_by(|one, other| other.cmp(one));
        (bits(&cards).count_ones() == 3).then_some(Self(cards))
    }

    /// Its cards, from the highest down.
    pub fn cards(self) -> [Card; 3] {
        self.0
    }

    /// All 22,100, in order.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let below = |card: Card| Card::all().take(card.index());
        Card::all().flat_map(move |high| {
            below(high).flat_map(move |middle| below(middle).map(move |low| Self([high, middle, low])))
        })
    }

    /// Returns the lowest flop that a symmetry makes like this one.
    pub(crate) fn first_of_its_class(self, symmetry: &Symmetry) -> Self {
        Self::new(&renamed(symmetry.to_solved(&self.0), &self.0)).unwrap_or(self)
    }
}

impl fmt::Display for Flop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.map(|card| card.to_string()).concat())
    }
}

impl FromStr for Flop {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let refusal = || {
            Error::input(format!("`{}` is no flop; write three different cards, as in `Td9d6h`", text.trim()))
        };
        Self::new(&parse_cards(text)?).ok_or_else(refusal)
    }
}

serde_as_text!(Flop);

/// Which flops are solved, where there are bets after the flop.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Flops {
    /// Every flop.
    All,
    /// These, with weights above 0. Each stands for all flops that differ from it only by suits.
    Subset(Vec<(Flop, f64)>),
}

impl Flops {
    /// The numbers of flops in the built-in subsets.
    pub const BUILT_IN_SIZES: [usize; 5] = [10, 25, 50, 100, 200];

    /// The built-in subset of so many flops.
    ///
    /// # Errors
    ///
    /// If there is none of that size.
    pub fn built_in(size: usize) -> Result<Self> {
        Self::of_list(&BoardList::subset(size)?)
    }

    /// Reads a subset from a file, as [`BoardList::load`] does.
    ///
    /// # Errors
    ///
    /// As for that, and if a board is no flop.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::of_list(&BoardList::load(path)?)
    }

    pub(crate) fn parse(text: &str) -> Result<Self> {
        Self::of_list(&BoardList::parse(text, "flops")?)
    }

    fn of_list(list: &BoardList) -> Result<Self> {
        let flops = list.boards().iter().filter(|board| board.weight > 0.0).map(|board| {
            let refusal = || {
                Error::input(format!(
                    "{}: `{}` is no flop; list three cards a line",
                    list.place(board),
                    board.name()
                ))
            };
            Ok((Flop::new(&board.cards).ok_or_else(refusal)?, board.weight))
        });
        flops.collect::<Result<_>>().map(Self::Subset)
    }

    /// Returns one flop of each class of a `symmetry`, in order, with how many of all flops it stands for.
    pub(crate) fn classes(&self, symmetry: &Symmetry) -> Vec<(Flop, f64)> {
        let mut classes = BTreeMap::new();
        let mut add = |flop: Flop, weight: f64| {
            *classes.entry(flop.first_of_its_class(symmetry)).or_insert(0.0) += weight
        };
        match self {
            Self::All => Flop::all().for_each(|flop| add(flop, 1.0)),
            Self::Subset(flops) => {
                let total: f64 = flops.iter().map(|(_, weight)| weight).sum();
                let renamings = Symmetry::all();
                for &(flop, weight) in flops {
                    for &suits in renamings.renamings() {
                        add(
                            Flop::new(&renamed(suits, &flop.0)).unwrap_or(flop),
                            weight / total * ALL_FLOPS / 24.0,
                        );
                    }
                }
            }
        }
        classes.into_iter().collect()
    }
}

impl BoardList {
    /// The built-in subset of so many flops. Their weights add up to about 22,100, the number of all flops.
    ///
    /// # Errors
    ///
    /// If that is none of [`Flops::BUILT_IN_SIZES`].
    pub fn subset(size: usize) -> Result<Self> {
        let Some(index) = Flops::BUILT_IN_SIZES.iter().position(|&known| known == size) else {
            let sizes = Flops::BUILT_IN_SIZES.map(|size| size.to_string()).join(", ");
            return Err(Error::input(format!(
                "the built-in subsets have {sizes} flops; take one of them, all, or a file"
            )));
        };
        Self::parse(BUILT_IN[index], &size.to_string())
    }
}
