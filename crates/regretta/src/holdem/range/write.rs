//! Writes a range as a short text that reads back the same.

use std::fmt;

use super::Range;
use super::hands::{ACE, Hand, Suits};

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut entries = Vec::new();
        self.push_line(&mut entries, (0..=ACE).map(|rank| Hand { high: rank, low: rank, suits: Suits::Any }));
        for high in (1..=ACE).rev() {
            let line = |suits| (0..high).map(move |low| Hand { high, low, suits });
            let mut together = Vec::new();
            let mut apart = Vec::new();
            self.push_line(&mut together, line(Suits::Any));
            self.push_line(&mut apart, line(Suits::Suited));
            self.push_line(&mut apart, line(Suits::Offsuit));
            entries.extend(if together.len() < apart.len() { together } else { apart });
        }
        f.pad(&entries.join(","))
    }
}

impl Range {
    /// Names every class of hands by itself, or its combos if their weights differ. Any program reads that.
    pub(crate) fn spelled_out(&self) -> String {
        let mut entries = Vec::new();
        for high in (0..=ACE).rev() {
            let unpaired = (0..high)
                .rev()
                .flat_map(|low| [Suits::Suited, Suits::Offsuit].map(|suits| Hand { high, low, suits }));
            for hand in [Hand { high, low: high, suits: Suits::Any }].into_iter().chain(unpaired) {
                self.push_line(&mut entries, [hand].into_iter());
            }
        }
        entries.join(",")
    }

    /// `line` is the pairs, or the hands of one high card, from the lowest up.
    fn push_line(&self, entries: &mut Vec<String>, line: impl DoubleEndedIterator<Item = Hand>) {
        let line: Vec<_> = line.rev().map(|hand| (hand, self.common_weight(hand))).collect();
        for run in line.chunk_by(|(_, one), (_, other)| one.is_some() && one == other) {
            let (first, weight) = run[0];
            let (last, _) = run[run.len() - 1];
            match weight {
                None => entries.extend(first.combos().filter_map(|combo| entry(combo, self.weight(combo)))),
                Some(weight) if first == last => entries.extend(entry(first, weight)),
                Some(weight) if first == line[0].0 => entries.extend(entry(format_args!("{last}+"), weight)),
                Some(weight) => entries.extend(entry(format_args!("{first}-{last}"), weight)),
            }
        }
    }

    fn common_weight(&self, hand: Hand) -> Option<f64> {
        let mut weights = hand.combos().map(|combo| self.weight(combo));
        weights.next().filter(|&first| weights.all(|weight| weight == first))
    }
}

fn entry(hands: impl fmt::Display, weight: f64) -> Option<String> {
    // `Debug` gives a tiny weight an exponent.
    (weight > 0.0).then(|| if weight == 1.0 { hands.to_string() } else { format!("{hands}:{weight:?}") })
}
