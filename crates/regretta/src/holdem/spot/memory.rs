//! The memory that a solve of a spot takes, and the refusal of one that would not fit.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use bytesize::ByteSize;

use super::SpotData;
use super::census::{Census, busiest};
use crate::holdem::Street;
use crate::holdem::cards::bits;
use crate::holdem::symmetry::Symmetry;
use crate::{Error, Limits, Precision, Result, Rule};

/// The engines round the hands of each board up to a multiple of this.
const LANES: u64 = 16;

/// The counts on which the memory of a solve depends.
#[derive(Debug, Clone, Default)]
pub(super) struct Footprint {
    pub census: Census,
    /// By street and player, summed over one board of each suit class: the hands that the board leaves.
    hands: [[u64; 2]; 3],
    /// The same with the rounding of the engines.
    padded: [[u64; 2]; 3],
    /// The combos of the wider range.
    widest: u64,
    /// By street and player, the rows of state that locks add.
    pinned: [[u64; 2]; 3],
}

impl SpotData {
    /// Fills in what the summary says of sizes, which depend on the ranges, the scope, the locks and the tree's `census`.
    pub(super) fn measure(&mut self, census: Census) {
        self.summary.combos = self.ranges.each_ref().map(|range| range.combos().count());
        self.summary.decision_nodes = census.streets.map(|counts| counts.decisions);
        self.summary.footprint = Footprint::new(self, census);
        self.summary.entries = self.summary.footprint.entries();
        self.layout = OnceLock::new();
        self.measure_locks();
    }

    /// Each locked decision has its rows twice, and two more.
    pub(super) fn measure_locks(&mut self) {
        let nodes: BTreeMap<_, _> = self.locks.iter().map(|lock| (lock.node, lock)).collect();
        let mut pinned = [[0; 2]; 3];
        for lock in nodes.into_values() {
            let street = Street::of(&self.board).index() + lock.reach.cards.len();
            pinned[street][lock.decision(&self.tree).0.0] += lock.strategy.len() as u64 + 2;
        }
        self.summary.footprint.pinned = pinned;
    }
}

impl Footprint {
    /// Reads all of `spot` but its locks and its tree, for which `census` stands.
    fn new(spot: &SpotData, census: Census) -> Self {
        let combos =
            spot.scope.hands.each_ref().map(|hands| hands.iter().map(|combo| combo.bits()).collect());
        let widest = combos.iter().map(Vec::len).max().unwrap_or(0) as u64;
        let mut footprint = Self { census, widest, ..Self::default() };
        footprint.add_board(&combos, Street::of(&spot.board), bits(&spot.board), &spot.scope.symmetry);
        footprint
    }

    fn add_board(&mut self, combos: &[Vec<u64>; 2], street: Street, board: u64, symmetry: &Symmetry) {
        for (player, combos) in combos.iter().enumerate() {
            let hands = combos.iter().filter(|&&combo| combo & board == 0).count() as u64;
            self.hands[street.index()][player] += hands;
            self.padded[street.index()][player] += hands.next_multiple_of(LANES);
        }
        let Some(next) = street.next() else { return };
        for (card, _) in symmetry.deals(board) {
            self.add_board(combos, next, board | card.bit(), &symmetry.after(card));
        }
    }

    /// That of a rank with `fraction` of the boards after the `root`'s.
    pub(super) fn share(&self, root: Street, fraction: f64) -> Self {
        let mut share = self.clone();
        for hands in [&mut share.hands, &mut share.padded] {
            let later = hands[root.index() + 1..].as_flattened_mut();
            later.iter_mut().for_each(|hands| *hands = (*hands as f64 * fraction) as u64);
        }
        share
    }

    fn entries(&self) -> u64 {
        Street::ALL
            .into_iter()
            .map(|street| self.entries_on(street, &self.hands))
            .fold(0, u64::saturating_add)
    }

    fn entries_on(&self, street: Street, hands: &[[u64; 2]; 3]) -> u64 {
        let choices = self.census.streets[street.index()].choices;
        let [oop, ip] = [0, 1].map(|player| choices[player].saturating_mul(hands[street.index()][player]));
        oop.saturating_add(ip)
    }

    /// The share of a street in the memory. Every figure that is taken from the engines is here.
    fn bytes_on(&self, street: Street, precision: Precision, rule: Option<Rule>) -> u64 {
        const PER_HAND: u64 = 16;
        // The plan, and the programs of four sweeps.
        const PER_NODE: u64 = 1_500;
        const FIXED: u64 = 12_000_000;
        let numbers = if rule.is_some_and(|rule| rule.predicts()) { 3 } else { 2 };
        // A port has six rows on each turn board, and two on each river board of a wave: four turn boards, which
        // keep 24 threads busy.
        let turns = if self.census.streets[Street::Flop.index()].nodes > 0 { [49, 4] } else { [1, 1] };
        let per_river_deal = (6 * turns[0] + 2 * 48 * turns[1])
            * self.widest.next_multiple_of(LANES)
            * precision.bytes().max(4);
        let river = u64::from(street == Street::River);
        let pinned =
            [0, 1].map(|player| self.pinned[street.index()][player] * self.padded[street.index()][player]);
        let terms = [
            (pinned[0] + pinned[1], numbers * precision.bytes()),
            (self.entries_on(street, &self.padded), numbers * precision.bytes()),
            (self.hands[street.index()].iter().sum(), PER_HAND),
            (self.census.streets[street.index()].nodes, PER_NODE),
            (river * self.census.streets[Street::Turn.index()].deals, per_river_deal),
            (river, FIXED),
        ];
        terms.into_iter().map(|(count, each)| count.saturating_mul(each)).fold(0, u64::saturating_add)
    }

    pub(super) fn bytes(&self, precision: Precision, rule: Option<Rule>) -> u64 {
        Street::ALL
            .into_iter()
            .map(|street| self.bytes_on(street, precision, rule))
            .fold(0, u64::saturating_add)
    }

    pub(super) fn check(&self, limits: &Limits, precision: Precision, rule: Option<Rule>) -> Result<()> {
        let bytes = self.bytes(precision, rule);
        if bytes <= limits.memory_bytes {
            return Ok(());
        }
        let street = busiest(|street| self.bytes_on(street, precision, rule));
        let share = 100.0 * self.bytes_on(street, precision, rule) as f64 / bytes as f64;
        // Each line of an earlier street has its own copy of the later ones.
        let earlier = self.census.streets[..street.index()].iter().any(|counts| counts.decisions > 0);
        let narrower = [Precision::F32, Precision::Bits16]
            .into_iter()
            .map(|narrower| (narrower, self.bytes(narrower, rule)))
            .find(|&(_, bytes)| bytes <= limits.memory_bytes);
        Err(Error::limit(format!(
            "the spot needs about {} of memory and the memory limit is {}; the {street} takes {share:.0}% of \
             it, so cut bet or raise sizes on the {street}{}, set `max_raises` or narrow the ranges; {}",
            size(bytes),
            size(limits.memory_bytes),
            if earlier { " or before it" } else { "" },
            match narrower {
                Some((narrower, bytes)) => format!("precision {narrower} would fit, with {}", size(bytes)),
                None => "no narrower precision would fit".into(),
            },
        )))
    }
}

pub(super) fn size(bytes: u64) -> impl std::fmt::Display {
    ByteSize(bytes).display().si()
}
