//! Refuses a config that is no spot, however it was made.

use super::{BetSizes, PLAYERS, Part, Seat, SpotConfig, Warning};
use crate::holdem::cards::bits;
use crate::holdem::decimal::Decimal;
use crate::holdem::{Card, Payout, Range, Size, Street, lock};
use crate::{Error, Player, Result};

/// The most sizes in one list. It bounds the time that a decision takes to count.
pub(super) const MAX_SIZES: usize = 64;
pub(super) const MAX_EDITS: usize = 50_000;

impl SpotConfig {
    /// Checks all but its lines and its ranges.
    pub(in crate::holdem::spot) fn check(&self, warnings: &mut Vec<Warning>) -> Result<()> {
        if let Some(Err(refusal)) = self.origin.0.bettings.get(&Street::of(&self.board)) {
            return Err(refusal.clone());
        }
        if self.board.is_empty() && !self.starts_preflop() {
            return self.refuse(
                Part::Board,
                "`board` is missing; add a line like `board = \"Td 9d 6h\"` at the top, or `posted` and `[preflop]` to start \
                 before the flop",
            );
        }
        if !matches!(self.board.len(), 0 | 3..=5)
            || bits(&self.board).count_ones() as usize != self.board.len()
        {
            return self.refuse(Part::Board, "the board needs 3, 4 or 5 different cards");
        }
        self.check_deals(warnings)?;
        self.check_amounts()?;
        self.check_streets(warnings)?;
        if self.edits.len() > MAX_EDITS {
            let message = format!("at most {MAX_EDITS} lines can be added or removed; change the sizes");
            return self.refuse(Part::Edit(MAX_EDITS), message);
        }
        lock::check_count(self.locks.len())
            .map_err(|error| self.place(Part::Lock(self.locks.len() - 1)).locate(error))
    }

    pub(super) fn refuse<T>(&self, part: Part, message: impl Into<String>) -> Result<T> {
        Err(self.place(part).refusal(message))
    }

    pub(in crate::holdem::spot) fn check_amounts(&self) -> Result<()> {
        let no_stack = "with nothing behind there is no decision to solve";
        for (part, name, amount, meaning) in [
            (Part::Pot, "pot", self.pot, "it is what the players have put in so far"),
            (Part::Stack(Player(0)), "stack", self.seats[0].stack, no_stack),
            (Part::Stack(Player(1)), "stack", self.seats[1].stack, no_stack),
            (Part::Chip, "chip", self.chip, "it is the smallest unit of a bet"),
        ] {
            if (part, amount) == (Part::Pot, 0.0) && self.seats.iter().any(|seat| seat.posted != 0.0) {
                continue;
            }
            if amount <= 0.0 {
                return self.refuse(part, format!("`{name}` is {amount} and must be above 0: {meaning}"));
            }
            if !(Decimal::LEAST..=Decimal::MOST).contains(&amount) {
                let message = format!(
                    "`{name}` must be from {:e} to {:e}; use another unit",
                    Decimal::LEAST,
                    Decimal::MOST
                );
                return self.refuse(part, message);
            }
        }
        self.check_posts()?;
        match &self.payout {
            Payout::Chips { .. } => {}
            Payout::Tournament(tournament) => self.check_tournament(tournament)?,
            Payout::Utility(utility) => self.check_utility(utility)?,
        }
        let Some(rake) = self.payout.rake() else { return Ok(()) };
        if !(0.0..1.0).contains(&rake.rate) {
            return self
                .refuse(Part::RakeRate, "the rake's `rate` must be from 0 to under 1, as in 0.05 for 5%");
        }
        match rake.cap {
            Some(cap) if !(0.0..f64::INFINITY).contains(&cap) => self.refuse(
                Part::RakeCap,
                format!("the rake's `cap` is {cap}; write 0 or more, or leave it out"),
            ),
            _ => Ok(()),
        }
    }

    fn check_posts(&self) -> Result<()> {
        let stack = self.effective_stack();
        for (player, &Seat { posted, stack: own_stack, .. }) in self.seats.iter().enumerate() {
            let message = if posted == 0.0 {
                continue;
            } else if !self.board.is_empty() {
                "a blind is posted before the flop, and this spot has a board; count it in `pot`, and leave out `posted`".into()
            } else if posted.is_nan() || posted < Decimal::LEAST {
                format!("a post is 0, or from {:e} up to the stack, not {posted}", Decimal::LEAST)
            } else if posted > own_stack {
                format!(
                    "the post of {posted} is above the stack of {own_stack}, which is counted before posting"
                )
            } else if posted > stack {
                format!(
                    "the post of {posted} is above the other player's stack of {stack}; post {stack}, since the rest goes back"
                )
            } else if self.seats.iter().all(|seat| seat.posted == stack) {
                "the posts leave nothing behind, so there is no decision to solve".into()
            } else {
                continue;
            };
            return self.refuse(Part::Posted(Player(player)), message);
        }
        Ok(())
    }

    fn check_streets(&self, warnings: &mut Vec<Warning>) -> Result<()> {
        let first = Street::of(&self.board);
        for (player, seat) in self.seats.iter().enumerate() {
            for (&street, sizes) in &seat.sizes {
                self.check_sizes(street, Player(player), sizes)?;
            }
            if let Some(street) = first.onwards().find(|street| !seat.sizes.contains_key(street)) {
                let message = format!(
                    "the {street} is still to be played and has no table; add `[{street}]` with its sizes, or with \
                     none if it is checked through"
                );
                return self.refuse(Part::Board, message);
            }
        }
        for (&street, sizes) in &self.seats[0].sizes {
            if street < first {
                let warning = format!("`[{street}]` has no effect, since the spot starts on the {first}");
                warnings.push((self.place(Part::Street(street)), warning));
            } else if street == first && sizes.donk.is_some() {
                let warning =
                    format!("`donk` has no effect on the {street}, where the spot starts; OOP uses `bet`");
                warnings.push((self.place(Part::Option(street, Player(0), "donk")), warning));
            }
        }
        Ok(())
    }

    fn check_sizes(&self, street: Street, player: Player, sizes: &BetSizes) -> Result<()> {
        let refuse = |key, message: String| self.refuse(Part::Option(street, player, key), message);
        if street == Street::Preflop && (!sizes.bet.is_empty() || sizes.donk.is_some()) {
            let key = if sizes.bet.is_empty() { "donk" } else { "bet" };
            return refuse(
                key,
                format!("before the flop a post is the first bet; write `raise` in the place of `{key}`"),
            );
        }
        if street != Street::Preflop && !sizes.limp {
            return refuse(
                "limp",
                "only before the flop can a player limp; move `limp` to `[preflop]`".into(),
            );
        }
        if player == Player(1) && sizes.donk.is_some() {
            return refuse("donk", format!("only OOP can donk; move `donk` to `[{street}.oop]`"));
        }
        for (key, list) in sizes.lists() {
            let list = list.unwrap_or_default();
            if list.len() > MAX_SIZES {
                return refuse(key, format!("`{key}` has more than {MAX_SIZES} sizes; use fewer"));
            }
            for size in list {
                if !size.is_valid() {
                    return refuse(
                        key,
                        format!("`{size}` is no size, since its numbers must be finite and above 0"),
                    );
                }
                if matches!((key, size), ("bet" | "donk", Size::Times(_))) {
                    return refuse(
                        key,
                        format!("`{size}` multiplies a bet, and a first bet has none to multiply"),
                    );
                }
            }
        }
        for (key, share, most) in
            [("add_allin", sizes.add_allin, f64::INFINITY), ("force_allin", sizes.force_allin, 100.0)]
        {
            if let Some(share) = share
                && !(share.is_finite() && (Decimal::LEAST..=most).contains(&share))
            {
                return refuse(key, bad_threshold(key, &share.to_string(), most));
            }
        }
        Ok(())
    }
}

impl BetSizes {
    /// Its lists of sizes, by their keys.
    pub(super) fn lists(&self) -> [(&'static str, Option<&[Size]>); 4] {
        [
            ("bet", Some(&self.bet)),
            ("raise", Some(&self.raise)),
            ("reraise", self.reraise.as_deref()),
            ("donk", self.donk.as_deref()),
        ]
    }
}

pub(super) fn bad_threshold(key: &str, word: &str, most: f64) -> String {
    if most.is_finite() {
        format!("`{key}` is `{word}`; write per cent above 0 and up to {most}, such as `\"67%\"`")
    } else {
        format!("`{key}` is `{word}`; write per cent above 0, such as `\"150%\"`")
    }
}

/// The ranges without the combos that the board blocks, if they leave a deal. An error comes with the player whose
/// range is at fault.
pub(in crate::holdem::spot) fn live_ranges(
    board: &[Card],
    ranges: [&Range; 2],
) -> Result<[Range; 2], (Player, Error)> {
    let refuse = |player, message: String| Err((Player(player), Error::input(message)));
    let board = bits(board);
    let live = ranges.map(|range| {
        Range::from_fn(|combo| if combo.bits() & board == 0 { range.weight(combo) } else { 0.0 })
    });
    for (player, name) in PLAYERS.into_iter().enumerate() {
        if ranges[player].combos().next().is_none() {
            return refuse(player, format!("the range `{name}` is empty; give a hand a weight above 0"));
        }
        if live[player].combos().next().is_none() {
            let message =
                format!("the board empties the range `{name}`: each of its hands holds a card of the board");
            return refuse(player, message);
        }
    }
    if live[0].combos().any(|(oop, _)| live[1].combos().any(|(ip, _)| oop.bits() & ip.bits() == 0)) {
        return Ok(live);
    }
    refuse(
        1,
        "no deal is possible: each hand of `ip` shares a card with each hand of `oop`; widen a range".into(),
    )
}
