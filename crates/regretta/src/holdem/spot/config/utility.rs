//! The table `[utility]`: how it is read, checked and written.

use std::fmt::{self, Formatter};

use super::lenient::At;
use super::read::{Pair, Reader};
use super::{PLAYERS, Part, SpotConfig};
use crate::Result;
use crate::holdem::Utility;
use crate::holdem::decimal::Decimal;

/// One for each of PioSOLVER's amounts, and more.
pub(in crate::holdem::spot) const MOST_POINTS: usize = 100_000;

pub(super) type UtilityKeys = Pair<Vec<At<Vec<f64>>>>;

impl Reader<'_> {
    pub(super) fn utility(&mut self, table: &At<UtilityKeys>) -> Result<Utility> {
        let Pair { oop, ip } = self.note(Part::Utility, table);
        let curves = self.both(table, [oop, ip], "`[utility]`", "[[-900, -12], [0, 0], [1100, 9]]")?;
        let point = |point: &At<Vec<f64>>| {
            let refusal =
                |_| self.place(point).refusal("a point is some chips and their value, as in `[1100, 9]`");
            point.value[..].try_into().map_err(refusal)
        };
        let [oop, ip] = curves.map(|curve| curve.value.iter().map(point).collect::<Result<_>>());
        Ok(Utility::new([oop?, ip?]))
    }
}

impl SpotConfig {
    pub(super) fn check_utility(&self, utility: &Utility) -> Result<()> {
        for (curve, player) in utility.curves.iter().zip(PLAYERS) {
            let rises = |piece: &[[f64; 2]]| {
                piece[0][0] + Decimal::LEAST <= piece[1][0] && piece[0][1] <= piece[1][1]
            };
            let fault = if !(2..=MOST_POINTS).contains(&curve.len()) {
                format!("has {} points; give it from 2 to {MOST_POINTS}", curve.len())
            } else if !curve.as_flattened().iter().all(|number| number.abs() <= Decimal::MOST) {
                format!("has a number beyond {:e}", Decimal::MOST)
            } else if let Some(piece) = curve.windows(2).find(|piece| !rises(piece)) {
                format!(
                    "goes from {:?} to {:?}; the chips must rise, and the value may not fall",
                    piece[0], piece[1]
                )
            } else {
                continue;
            };
            return self.refuse(Part::Utility, format!("the utility of `{player}` {fault}"));
        }
        let stack = self.effective_stack();
        let mut ends = [0, 1]
            .into_iter()
            .flat_map(|seat| [-stack, self.pot + stack].map(|chips| utility.of(seat, chips)));
        if ends.any(|value| value.abs() > Decimal::MOST) {
            return self.refuse(
                Part::Utility,
                format!("an all-in is worth more than {:e}; use another unit", Decimal::MOST),
            );
        }
        Ok(())
    }
}

pub(super) fn write(f: &mut Formatter<'_>, Utility { curves: [oop, ip] }: &Utility) -> fmt::Result {
    writeln!(f, "\n[utility]\noop = {oop:?}\nip = {ip:?}")
}
