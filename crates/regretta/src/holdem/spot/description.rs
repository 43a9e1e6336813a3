//! A spot as plain data, and the checks that do not depend on how it was written down.

use super::state::Stakes;
use crate::holdem::Size;
use crate::holdem::cards::bits;
use crate::holdem::decimal::Decimal;
use crate::holdem::lock::Reach;
use crate::holdem::{Card, Range, Street};
use crate::{Error, Player};

pub(super) const PLAYERS: [&str; 2] = ["oop", "ip"];

#[derive(Debug, Clone)]
pub(super) struct Description {
    pub board: Vec<Card>,
    pub pot: f64,
    /// What each player has behind.
    pub stack: f64,
    pub chip: f64,
    pub rake: Rake,
    /// As given, with any combos that the board blocks.
    pub ranges: [Range; 2],
    /// By street and player.
    pub menus: [Option<[Menu; 2]>; 3],
    pub edits: Vec<Edit>,
    pub isomorphism: bool,
    pub locks: Vec<Wish>,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Rake {
    pub rate: f64,
    pub cap: Option<f64>,
}

impl Rake {
    pub(super) fn of(self, matched_pot: f64) -> f64 {
        (self.rate * matched_pot).min(self.cap.unwrap_or(f64::INFINITY))
    }
}

/// What one player may bet on one street.
#[derive(Debug, Clone, Default)]
pub(super) struct Menu {
    pub bet: Vec<Size>,
    pub raise: Vec<Size>,
    /// Replaces `raise` from the second raise of the street on.
    pub reraise: Option<Vec<Size>>,
    /// Replaces OOP's `bet` after OOP has ended the street before by calling.
    pub donk: Option<Vec<Size>>,
    /// The player does not raise once the street has had this many raises.
    pub max_raises: Option<u32>,
    /// An all-in of at most this many per cent of the pot joins the sizes, if there are any.
    pub add_allin: Option<Decimal>,
    /// A size becomes an all-in if the player has then put in at least this many per cent of the stack.
    pub force_allin: Option<Decimal>,
}

/// A line, such as `check, bet 66`, whose last action is added to the tree or removed from it.
#[derive(Debug, Clone)]
pub(super) struct Edit {
    pub adds: bool,
    pub line: String,
}

/// A lock as it is written, before its line has been followed.
#[derive(Debug, Clone)]
pub(super) struct Wish {
    pub line: String,
    pub reach: Reach,
    pub frequencies: Vec<(String, f64)>,
}

/// What an error or a warning is about, so that the reader of a file can point at its line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Board,
    Pot,
    Stack,
    Chip,
    RakeRate,
    RakeCap,
    Range(Player),
    Street(Street),
    /// OOP's `bet` on a street.
    Bet(Street),
    Donk(Street),
    /// By its index in [`Description::edits`].
    Edit(usize),
    /// By its index in [`Description::locks`].
    Lock(usize),
}

pub(super) type Fault = (Part, Error);
pub(super) type Warning = (Part, String);

fn refuse<T>(part: Part, message: impl Into<String>) -> Result<T, Fault> {
    Err((part, Error::input(message)))
}

impl Description {
    pub(super) fn stakes(&self) -> Stakes {
        let [pot, stack, chip] = [self.pot, self.stack, self.chip].map(Decimal::new);
        let force_allin = self
            .menus
            .each_ref()
            .map(|menus| [0, 1].map(|player| Some(menus.as_ref()?[player].force_allin?.per_cent_of(stack))));
        Stakes { pot, stack, chip, force_allin }
    }

    /// Checks all but the edits, and gives the ranges without the combos that the board blocks.
    pub(super) fn check(&self, warnings: &mut Vec<Warning>) -> Result<[Range; 2], Fault> {
        if !(3..=5).contains(&self.board.len()) || bits(&self.board).count_ones() as usize != self.board.len()
        {
            return refuse(Part::Board, "the board needs 3, 4 or 5 different cards");
        }
        self.check_amounts()?;
        self.check_streets(warnings)?;
        live_ranges(&self.board, self.ranges.each_ref())
    }

    fn check_amounts(&self) -> Result<(), Fault> {
        for (part, name, amount, meaning) in [
            (Part::Pot, "pot", self.pot, "it is what the players have put in so far"),
            (Part::Stack, "stack", self.stack, "with nothing behind there is no decision to solve"),
            (Part::Chip, "chip", self.chip, "it is the smallest unit of a bet"),
        ] {
            if amount <= 0.0 {
                return refuse(part, format!("`{name}` is {amount} and must be above 0: {meaning}"));
            }
            if !(Decimal::LEAST..=Decimal::MOST).contains(&amount) {
                let (least, most) = (Decimal::LEAST, Decimal::MOST);
                return refuse(
                    part,
                    format!("`{name}` must be from {least:e} to {most:e}; use another unit"),
                );
            }
        }
        if !(0.0..1.0).contains(&self.rake.rate) {
            return refuse(Part::RakeRate, "the rake's `rate` must be from 0 to under 1, as in 0.05 for 5%");
        }
        match self.rake.cap {
            Some(cap) if !(0.0..).contains(&cap) => {
                refuse(Part::RakeCap, format!("the rake's `cap` is {cap}; write 0 or more, or leave it out"))
            }
            _ => Ok(()),
        }
    }

    fn check_streets(&self, warnings: &mut Vec<Warning>) -> Result<(), Fault> {
        let first = Street::of(&self.board);
        for (street, menus) in Street::ALL.into_iter().zip(&self.menus) {
            match menus {
                None if street >= first => {
                    let message = format!(
                        "the {street} is still to be played and has no table; add `[{street}]` with its \
                         sizes, or with none if it is checked through"
                    );
                    return refuse(Part::Board, message);
                }
                Some(_) if street < first => warnings.push((
                    Part::Street(street),
                    format!("`[{street}]` has no effect, since the spot starts on the {first}"),
                )),
                Some([oop, _]) if street == first && oop.donk.is_some() => warnings.push((
                    Part::Donk(street),
                    format!("`donk` has no effect on the {street}, where the spot starts; OOP uses `bet`"),
                )),
                _ => {}
            }
        }
        Ok(())
    }
}

/// The ranges without the combos that the board blocks, if they leave a deal.
pub(super) fn live_ranges(board: &[Card], ranges: [&Range; 2]) -> Result<[Range; 2], Fault> {
    let board = bits(board);
    let live = ranges.map(|range| {
        Range::from_fn(|combo| if combo.bits() & board == 0 { range.weight(combo) } else { 0.0 })
    });
    for (player, name) in PLAYERS.into_iter().enumerate() {
        let part = Part::Range(Player(player));
        if ranges[player].combos().next().is_none() {
            return refuse(part, format!("the range `{name}` is empty; give a hand a weight above 0"));
        }
        if live[player].combos().next().is_none() {
            let message =
                format!("the board empties the range `{name}`: each of its hands holds a card of the board");
            return refuse(part, message);
        }
    }
    if live[0].combos().any(|(oop, _)| live[1].combos().any(|(ip, _)| oop.bits() & ip.bits() == 0)) {
        return Ok(live);
    }
    refuse(
        Part::Range(Player(1)),
        "no deal is possible: each hand of `ip` shares a card with each hand of `oop`; widen a range",
    )
}
