//! The tables of the streets, in which a key replaces the same key of the table above.

use serde::Deserialize;

use super::check::MAX_SIZES;
use super::lenient::At;
use super::read::{Key, Reader};
use super::{BetSizes, Part, Seat};
use crate::holdem::decimal::Decimal;
use crate::holdem::size::{self, Purpose};
use crate::holdem::{Size, Street, number};
use crate::{Player, Result};

type List = Vec<At<String>>;

/// The table of a street, or of one player on it.
#[derive(Default, Deserialize)]
pub(super) struct StreetKeys {
    limp: Key<bool>,
    bet: Key<List>,
    raise: Key<List>,
    reraise: Key<List>,
    donk: Key<List>,
    max_raises: Key<f64>,
    add_allin: Key<String>,
    force_allin: Key<String>,
    oop: Option<Box<Self>>,
    ip: Option<Box<Self>>,
}

impl StreetKeys {
    /// The keys that may stand at the top too, for every street.
    pub(super) fn limits(max_raises: Key<f64>, add_allin: Key<String>, force_allin: Key<String>) -> Self {
        Self { max_raises, add_allin, force_allin, ..Self::default() }
    }
}

impl Reader<'_> {
    /// Gives the seats their sizes.
    pub(super) fn streets(
        &mut self,
        everywhere: &StreetKeys,
        tables: impl Iterator<Item = (Street, Key<StreetKeys>)>,
        seats: &mut [Seat; 2],
    ) -> Result<()> {
        let everywhere = self.bet_sizes(everywhere, BetSizes::default())?;
        for (street, table) in tables {
            let Some(table) = &table else { continue };
            let keys = self.note(Part::Street(street), table);
            self.note_leads(street, keys);
            let mut oop = self.bet_sizes(keys, everywhere.clone())?;
            let mut ip = BetSizes { donk: None, ..oop.clone() };
            if let Some(own) = &keys.oop {
                self.note_leads(street, own);
                oop = self.bet_sizes(own, oop)?;
            }
            if let Some(own) = &keys.ip {
                if let Some(donk) = &own.donk {
                    self.note(Part::Option(street, Player(1), "donk"), donk);
                }
                ip = self.bet_sizes(own, ip)?;
            }
            seats[0].sizes.insert(street, oop);
            seats[1].sizes.insert(street, ip);
        }
        Ok(())
    }

    /// Notes the places of the sizes with which OOP opens a street.
    fn note_leads(&mut self, street: Street, keys: &StreetKeys) {
        if let Some(limp) = &keys.limp {
            self.note(Part::Option(street, Player(0), "limp"), limp);
        }
        for list in [&keys.bet, &keys.donk].into_iter().flatten() {
            let key = if list.name == "bet" { "bet" } else { "donk" };
            self.note(Part::Option(street, Player(0), key), list);
        }
    }

    fn bet_sizes(&mut self, keys: &StreetKeys, above: BetSizes) -> Result<BetSizes> {
        Ok(BetSizes {
            limp: keys.limp.as_ref().map_or(above.limp, |limp| limp.value),
            bet: self.sizes(keys.bet.as_ref(), Purpose::Bet)?.unwrap_or(above.bet),
            raise: self.sizes(keys.raise.as_ref(), Purpose::Raise)?.unwrap_or(above.raise),
            reraise: self.sizes(keys.reraise.as_ref(), Purpose::Raise)?.or(above.reraise),
            donk: self.sizes(keys.donk.as_ref(), Purpose::Bet)?.or(above.donk),
            max_raises: match &keys.max_raises {
                None => above.max_raises,
                Some(most) if most.value >= 0.0 && most.value.fract() == 0.0 => Some(most.value as u32),
                Some(most) => {
                    return Err(self.place(most).refusal("`max_raises` is a whole number from 0 up"));
                }
            },
            add_allin: self.threshold(keys.add_allin.as_ref(), f64::INFINITY)?.or(above.add_allin),
            force_allin: self.threshold(keys.force_allin.as_ref(), 100.0)?.or(above.force_allin),
        })
    }

    fn sizes(&mut self, list: Option<&At<List>>, purpose: Purpose) -> Result<Option<Vec<Size>>> {
        let Some(list) = list else { return Ok(None) };
        let mut sizes = Vec::new();
        for (index, item) in list.value.iter().enumerate() {
            let place = self.place(item);
            let mut warn = |warning| self.origin.warnings.push((place.clone(), warning));
            sizes.extend(size::parse(&item.value, purpose, &mut warn).map_err(|error| place.locate(error))?);
            if sizes.len() > MAX_SIZES || index == MAX_SIZES {
                let message = format!("`{}` has more than {MAX_SIZES} sizes; use fewer", list.name);
                return Err(self.place(list).refusal(message));
            }
        }
        // To TOML `[33,5]` is two numbers, whatever its writer meant.
        if let Some(text) = &self.origin.text
            && let Err(ambiguity) =
                size::refuse_decimal_commas(text.slice(list.span()).trim_matches(['[', ']']))
        {
            let warning = (self.place(list), format!("{ambiguity}; it is read as two"));
            self.origin.warnings.push(warning);
        }
        Ok(Some(sizes))
    }

    /// Reads per cent, above 0 and up to `most`.
    fn threshold(&self, at: Option<&At<String>>, most: f64) -> Result<Option<f64>> {
        let Some(at @ At { name: key, value: word, .. }) = at else { return Ok(None) };
        let digits = word.trim().strip_suffix('%').unwrap_or(word);
        let message = match number::plain(digits.trim()) {
            Some(number) if number > 0.0 && number < size::AMBIGUOUS_BELOW && !word.contains('%') => {
                let other = Decimal::new(number).times(Decimal::HUNDRED);
                format!(
                    "`{key} = {number}` can mean {number}% or {other}%; write `\"{number}%\"` or `\"{other}%\"`"
                )
            }
            Some(number) if number >= Decimal::LEAST && number <= most => {
                return Ok(Some(size::rounded(number)));
            }
            _ => super::check::bad_threshold(key, word, most),
        };
        Err(self.place(at).refusal(message))
    }
}
