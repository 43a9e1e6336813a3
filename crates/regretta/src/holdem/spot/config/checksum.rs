//! The checksum by which a report's table knows its spot.
//!
//! It is the CRC-32 of a text that is fixed for good, since stored tables hold the result. The names in that text are
//! a format, and no longer those of any type. What a config gains goes at the end, and only where it is used.

use std::fmt::Display;
use std::str::FromStr;

use super::{BetSizes, Edit, LockSpec, SpotConfig};
use crate::holdem::decimal::Decimal;
use crate::holdem::{Combo, Rake, Size, Street};

impl SpotConfig {
    /// A checksum of all but the board. It changes with what a file and its range files mean and with the spelling of
    /// lines, and not with comments, layout or the version of the library.
    pub fn checksum(&self) -> u32 {
        let Self { pot, chip, seats: [oop, ip], isomorphism, .. } = self;
        let stack = oop.stack;
        let Rake { rate, cap } = self.payout.rake().unwrap_or(Rake::new(0.0, None));
        let cap = option(cap.map(float));
        let ranges = list(self.ranges().map(|range| {
            format!("Range {{ weights: {} }}", list(Combo::all().map(|combo| float(range.weight(combo)))))
        }));
        let streets = list(Street::ALL.map(|street| option(self.street_text(street))));
        let edits = list(self.edits.iter().map(edit_text));
        let locks = list(self.locks.iter().map(lock_text));
        let [pot, stack, chip, rate] = [*pot, stack, *chip, rate].map(float);
        let mut text = format!(
            "Description {{ board: [], pot: {pot}, stack: {stack}, chip: {chip}, rake: Rake {{ rate: {rate}, cap: {cap} \
             }}, ranges: {ranges}, menus: {streets}, edits: {edits}, isomorphism: {isomorphism}, locks: {locks} }}"
        );
        if ip.stack != oop.stack {
            text += &format!(" ip_stack: {}", ip.stack);
        }
        if oop.posted != 0.0 || ip.posted != 0.0 {
            text += &format!(" posted: {}, {}", oop.posted, ip.posted);
        }
        crc32fast::hash(text.as_bytes())
    }

    fn street_text(&self, street: Street) -> Option<String> {
        let [oop, ip] = self.seats.each_ref().map(|seat| seat.sizes.get(&street));
        let ip = BetSizes { donk: self.origin.0.shared_donks.get(&street).cloned(), ..ip?.clone() };
        Some(list([oop?, &ip].map(sizes_text)))
    }
}

fn sizes_text(sizes: &BetSizes) -> String {
    let all = |sizes: &[Size]| list(sizes.iter().map(|&size| size_text(size)));
    format!(
        "Menu {{ bet: {}, raise: {}, reraise: {}, donk: {}, max_raises: {}, add_allin: {}, force_allin: {} }}",
        all(&sizes.bet),
        all(&sizes.raise),
        option(sizes.reraise.as_deref().map(all)),
        option(sizes.donk.as_deref().map(all)),
        option(sizes.max_raises),
        option(sizes.add_allin.map(decimal)),
        option(sizes.force_allin.map(decimal)),
    )
}

fn size_text(size: Size) -> String {
    match size {
        Size::PerCent(share) => format!("PerCent({})", decimal(share)),
        Size::Times(factor) => format!("Times({})", decimal(factor)),
        Size::Chips(total) => format!("Chips({})", decimal(total)),
        Size::Geometric { bets, cap } => {
            format!("Geometric {{ bets: {}, cap: {} }}", option(bets), option(cap.map(decimal)))
        }
        Size::AllIn => "AllIn".into(),
    }
}

fn edit_text(edit: &Edit) -> String {
    let line = spelling(&edit.line, edit.written.0.as_ref().map(|entry| &*entry.line));
    format!("Edit {{ adds: {}, line: {line:?} }}", edit.adds)
}

fn lock_text(lock: &LockSpec) -> String {
    let entry = lock.written.0.as_deref();
    let line = spelling(&lock.line, entry.map(|entry| &*entry.line));
    let cards = list(lock.line.cards().map(option));
    let hands = option(lock.hands.as_ref().map(list));
    let mut frequencies = Vec::new();
    for (index, (step, share)) in lock.frequencies.iter().enumerate() {
        let written = entry.and_then(|entry| entry.actions.get(index)).map(String::as_str);
        frequencies.push((spelling(step, written), float(*share)));
    }
    frequencies.sort();
    let frequencies = list(frequencies.iter().map(|(action, share)| format!("({action:?}, {share})")));
    format!(
        "Wish {{ line: {line:?}, reach: Reach {{ cards: {cards}, hands: {hands} }}, frequencies: {frequencies} }}"
    )
}

/// The text as it was written, unless the value has changed since.
fn spelling<T: Display + FromStr + PartialEq>(value: &T, written: Option<&str>) -> String {
    match written {
        Some(text) if text.parse().is_ok_and(|parsed: T| parsed == *value) => text.into(),
        _ => value.to_string(),
    }
}

/// The shortest digits that read back the same, with a point or an exponent.
fn float(number: f64) -> String {
    format!("{number:?}")
}

fn decimal(number: f64) -> String {
    format!("Decimal({})", Decimal::new(number).billionths())
}

fn option(value: Option<impl Display>) -> String {
    value.map_or("None".into(), |value| format!("Some({value})"))
}

fn list(items: impl IntoIterator<Item: Display>) -> String {
    format!("[{}]", items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", "))
}
