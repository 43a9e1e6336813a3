//! Reads the tables of the streets, in which a key replaces the same key of the table above.

use toml::de::DeTable;

use super::reader::Reader;
use super::source::{Value, items};
use crate::Result;
use crate::holdem::decimal::Decimal;
use crate::holdem::size::{self, Purpose, Size};
use crate::holdem::spot::description::{Menu, PLAYERS, Part};
use crate::holdem::{Street, number};

pub(super) const SIZE_KEYS: [&str; 4] = ["bet", "raise", "reraise", "donk"];
/// These may stand at the top too, for every street.
pub(super) const LIMIT_KEYS: [&str; 3] = ["max_raises", "add_allin", "force_allin"];
/// The most sizes in one list. It bounds the time that a decision takes to count.
const MAX_SIZES: usize = 64;

impl<'a> Reader<'a> {
    pub(super) fn menus(&mut self, top: &DeTable<'a>) -> Result<[Option<[Menu; 2]>; 3]> {
        let everywhere = self.menu(top, &Menu::default())?;
        let [flop, turn, river] = Street::ALL.map(|street| {
            top.get(street.name()).map(|value| self.street(street, value, &everywhere)).transpose()
        });
        Ok([flop?, turn?, river?])
    }

    fn street(&mut self, street: Street, value: &Value<'a>, everywhere: &Menu) -> Result<[Menu; 2]> {
        self.note(Part::Street(street), value);
        let table = self.source.table(street.name(), value, &format!("[{street}]"))?;
        self.check_keys(table, &[&SIZE_KEYS[..], &LIMIT_KEYS, &PLAYERS].concat())?;
        self.note_leads(street, table);
        let both = self.menu(table, everywhere)?;
        let [oop, ip] = PLAYERS.map(|player| {
            let Some(value) = table.get(player) else { return Ok(both.clone()) };
            let own = self.source.table(player, value, &format!("[{street}.{player}]"))?;
            self.check_keys(own, &[&SIZE_KEYS[..], &LIMIT_KEYS].concat())?;
            if player == PLAYERS[0] {
                self.note_leads(street, own);
            } else if let Some(donk) = own.get("donk") {
                return self
                    .source
                    .refuse(donk, format!("only OOP can donk; move `donk` to `[{street}.oop]`"));
            }
            self.menu(own, &both)
        });
        Ok([oop?, ip?])
    }

    /// Notes the lines of the sizes with which OOP opens a street.
    fn note_leads(&mut self, street: Street, table: &DeTable<'_>) {
        for (key, part) in [("bet", Part::Bet(street)), ("donk", Part::Donk(street))] {
            if let Some(value) = table.get(key) {
                self.note(part, value);
            }
        }
    }

    fn menu(&mut self, table: &DeTable<'_>, above: &Menu) -> Result<Menu> {
        let mut menu = above.clone();
        for (key, value) in table {
            match key.get_ref().as_ref() {
                key @ "bet" => menu.bet = self.sizes(key, value, Purpose::Bet)?,
                key @ "donk" => menu.donk = Some(self.sizes(key, value, Purpose::Bet)?),
                key @ "raise" => menu.raise = self.sizes(key, value, Purpose::Raise)?,
                key @ "reraise" => menu.reraise = Some(self.sizes(key, value, Purpose::Raise)?),
                key @ "add_allin" => menu.add_allin = Some(self.threshold(key, value, f64::INFINITY)?),
                key @ "force_allin" => menu.force_allin = Some(self.threshold(key, value, 100.0)?),
                key @ "max_raises" => match self.source.number(key, value)? {
                    most if most >= 0.0 && most.fract() == 0.0 => menu.max_raises = Some(most as u32),
                    _ => return self.source.refuse(value, "`max_raises` is a whole number from 0 up"),
                },
                _ => {}
            }
        }
        Ok(menu)
    }

    fn sizes(&mut self, key: &str, value: &Value<'_>, purpose: Purpose) -> Result<Vec<Size>> {
        let (source, mut sizes) = (self.source, Vec::new());
        for (index, item) in items(value).iter().enumerate() {
            let line = source.line(item);
            let parsed =
                size::parse(&source.word(key, item)?, purpose, &mut |w| self.warnings.push((line, w)));
            sizes.extend(parsed.map_err(|error| source.at(item, error))?);
            if sizes.len() > MAX_SIZES || index == MAX_SIZES {
                return source.refuse(value, format!("`{key}` has more than {MAX_SIZES} sizes; use fewer"));
            }
        }
        // To TOML `[33,5]` is two numbers, whatever its writer meant.
        let written = source.text.get(value.span()).unwrap_or_default();
        if let Err(doubt) = size::refuse_decimal_commas(written.trim_matches(['[', ']'])) {
            self.warnings.push((source.line(value), format!("{doubt}; it is read as two")));
        }
        Ok(sizes)
    }

    /// In per cent.
    fn threshold(&self, key: &str, value: &Value<'_>, most: f64) -> Result<Decimal> {
        let word = self.source.word(key, value)?;
        let digits = word.trim().strip_suffix('%').unwrap_or(&word);
        let message = match number::plain(digits.trim()) {
            Some(number) if number > 0.0 && number < size::DOUBTFUL_BELOW && !word.contains('%') => {
                let other = Decimal::new(number).times(Decimal::HUNDRED);
                format!(
                    "`{key} = {number}` can mean {number}% or {other}%; write `\"{number}%\"` or `\"{other}%\"`"
                )
            }
            Some(number) if number >= Decimal::LEAST && number <= most => return Ok(Decimal::new(number)),
            _ if most.is_finite() => {
                format!("`{key}` is `{word}`; write per cent above 0 and up to {most}, such as `\"67%\"`")
            }
            _ => format!("`{key}` is `{word}`; write per cent above 0, such as `\"150%\"`"),
        };
        self.source.refuse(value, message)
    }
}
