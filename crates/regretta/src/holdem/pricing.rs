//! What the chips of one spot are worth to each seat: themselves, a share of a tournament's prizes, or a utility.

use std::sync::OnceLock;

use super::decimal::Decimal;
use super::icm::Field;
use super::{Payout, Rake, ShowdownPayoffs, Utility};

/// The curve from chips to prize money is read off so many straight pieces.
const CURVE_PIECES: usize = 1024;

#[derive(Debug)]
pub(crate) struct Pricing {
    /// The pot and the stacks before anything was put in.
    pot: Decimal,
    stacks: [Decimal; 2],
    rake: Option<Rake>,
    prizes: Option<Prizes>,
}

#[derive(Debug)]
enum Model {
    Tournament { field: Field, bounty: [f64; 2] },
    Utility(Utility),
}

#[derive(Debug)]
struct Prizes {
    model: Model,
    /// Each seat's share of the prizes, at even steps from the most that it can lose to the most that it can win.
    curves: [OnceLock<Vec<f64>>; 2],
}

impl Pricing {
    pub(super) fn new(payout: &Payout, pot: Decimal, stacks: [Decimal; 2]) -> Self {
        let model = match payout {
            Payout::Chips { .. } => None,
            Payout::Tournament(tournament) => Some(Model::Tournament {
                field: Field::new(
                    &tournament.payouts,
                    &tournament.others,
                    (pot + stacks[0] + stacks[1]).to_f64(),
                ),
                bounty: tournament.bounty,
            }),
            Payout::Utility(utility) => Some(Model::Utility(utility.clone())),
        };
        let prizes = model.map(|model| Prizes { model, curves: Default::default() });
        Self { pot, stacks, rake: payout.rake(), prizes }
    }

    pub(crate) fn is_in_chips(&self) -> bool {
        self.prizes.is_none()
    }

    /// The payoffs of OOP and IP at the end of a hand in which each has put in `matched`.
    pub(super) fn payoffs(&self, matched: Decimal, is_raked: bool) -> [ShowdownPayoffs; 2] {
        let won = self.pot + matched;
        let Some(prizes) = &self.prizes else {
            let win = won.to_f64()
                - self.rake.filter(|_| is_raked).map_or(0.0, |rake| rake.of((won + matched).to_f64()));
            // Negating would give the loser of a checked pot -0.
            return [ShowdownPayoffs::split(win, 0.0 - matched.to_f64()); 2];
        };
        let ties = self.even_values();
        [0, 1].map(|seat| {
            let [win, lose] = self.with_and_without_the_pot(prizes, seat, [matched; 2]);
            ShowdownPayoffs { win, tie: ties[seat], lose }
        })
    }

    /// Each seat's value if the pot is split and no rake is taken. It is the same whatever was put in.
    pub(crate) fn even_values(&self) -> [f64; 2] {
        let half = self.pot.to_f64() / 2.0;
        [0, 1].map(|seat| self.prizes.as_ref().map_or(half, |prizes| self.share(prizes, seat, half)))
    }

    /// What the pot is worth once the seats have put in `committed`: the mean of what it would add to the value of each.
    pub(super) fn pot_value(&self, committed: [Decimal; 2]) -> f64 {
        let Some(prizes) = &self.prizes else { return (self.pot + committed[0] + committed[1]).to_f64() };
        let [oop, ip] = [0, 1].map(|seat| self.with_and_without_the_pot(prizes, seat, committed));
        (oop[0] - oop[1] + ip[0] - ip[1]) / 2.0
    }

    /// By how much more than half a seat must win an all-in, for that to be as good as a split pot.
    pub(super) fn risk_premiums(&self) -> Option<[f64; 2]> {
        let premium = |ShowdownPayoffs { win, tie, lose }| (tie - lose) / (win - lose) - 0.5;
        self.prizes.as_ref().map(|_| self.payoffs(self.effective_stack(), true).map(premium))
    }

    /// The chips that a seat would have to win for sure, and with no bounty, to have this value.
    pub(super) fn in_chips(&self, seat: usize, value: f64) -> f64 {
        let Some(prizes) = &self.prizes else { return value };
        let stack = self.effective_stack().to_f64();
        let span = self.pot.to_f64() + 2.0 * stack;
        let chips = |piece: f64| span * piece / CURVE_PIECES as f64 - stack;
        let curve = prizes.curves[seat].get().unwrap_or_else(|| {
            // It is made outside the lock, for which a process that is forked meanwhile would wait for ever.
            let curve =
                (0..=CURVE_PIECES).map(|piece| self.share(prizes, seat, chips(piece as f64))).collect();
            prizes.curves[seat].get_or_init(|| curve)
        });
        // Past its ends, as with a bounty, the curve goes on at its mean slope.
        let [start, end] = match curve.partition_point(|&share| share < value) {
            0 => [0, CURVE_PIECES],
            end if end > CURVE_PIECES => [0, CURVE_PIECES],
            end => [end - 1, end],
        };
        chips(start as f64 + (end - start) as f64 * (value - curve[start]) / (curve[end] - curve[start]))
    }

    /// What it is worth to a seat to win so many chips for sure, and with no bounty.
    pub(super) fn value_of(&self, seat: usize, chips: f64) -> f64 {
        self.prizes.as_ref().map_or(chips, |prizes| self.share(prizes, seat, chips))
    }

    fn effective_stack(&self) -> Decimal {
        self.stacks[0].min(self.stacks[1])
    }

    /// A seat's share of the prizes if it ends the hand with so many more `chips` than it had behind.
    fn share(&self, prizes: &Prizes, seat: usize, chips: f64) -> f64 {
        let opponents = (self.stacks[1 - seat] + self.pot).to_f64() - chips;
        match &prizes.model {
            Model::Tournament { field, .. } => {
                field.value((self.stacks[seat].to_f64() + chips).max(0.0), opponents.max(0.0))
            }
            Model::Utility(utility) => utility.of(seat, chips),
        }
    }

    /// A seat's value if it takes all that is in the pot, and if the opponent does.
    fn with_and_without_the_pot(&self, prizes: &Prizes, seat: usize, committed: [Decimal; 2]) -> [f64; 2] {
        let (field, bounty) = match &prizes.model {
            Model::Tournament { field, bounty } => (field, bounty),
            Model::Utility(utility) => {
                let chips = [(self.pot + committed[1 - seat]).to_f64(), -committed[seat].to_f64()];
                return chips.map(|chips| utility.of(seat, chips));
            }
        };
        let pot = self.pot + committed[0] + committed[1];
        let [own, opponents] = [seat, 1 - seat].map(|seat| self.stacks[seat] - committed[seat]);
        let bounty = if opponents == Decimal::ZERO { bounty[1 - seat] } else { 0.0 };
        let value = |own: Decimal, opponents: Decimal| field.value(own.to_f64(), opponents.to_f64());
        [value(own + pot, opponents) + bounty, value(own, opponents + pot)]
    }
}
