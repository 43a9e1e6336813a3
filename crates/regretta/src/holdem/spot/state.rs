//! The chips on the table at a node, and what a size comes to there.

use std::sync::Arc;

use crate::Player;
use crate::holdem::decimal::Decimal;
use crate::holdem::pricing::Pricing;
use crate::holdem::{Action, Size, Street};

/// An [`Action`] with an exact amount. Moves order as a decision lists them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Move {
    Fold,
    Check,
    Call,
    /// A bet or a raise to this total on the street.
    Wager(Decimal),
}

/// The state of the betting. Decisions with equal states have equal subtrees.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct State {
    pub street: Street,
    /// Who is next to act, if the street goes on.
    pub player: Player,
    /// What each player put in on earlier streets, since the root.
    pub earlier: Decimal,
    /// The player's total on this street.
    pub own: Decimal,
    /// The opponent's total on this street.
    pub faced: Decimal,
    pub raises: u32,
    /// Whether nobody has acted on this street yet.
    pub opens: bool,
    /// Whether the last action was a call of OOP's, if need be on the street before.
    pub donks: bool,
    /// The decision's index among the edited ones, if a line that is added or removed passes through it.
    pub edited: Option<usize>,
}

impl State {
    pub(super) fn root(street: Street) -> Self {
        let zero = Decimal::ZERO;
        Self {
            street,
            player: Player(0),
            earlier: zero,
            own: zero,
            faced: zero,
            raises: 0,
            opens: true,
            donks: false,
            edited: None,
        }
    }

    /// The first decision before the flop. It is that of whoever has `posted` less, or else OOP's.
    pub(super) fn after_posts(posted: [Decimal; 2]) -> Self {
        let first = usize::from(posted[1] < posted[0]);
        Self {
            player: Player(first),
            own: posted[first],
            faced: posted[1 - first],
            ..Self::root(Street::Preflop)
        }
    }

    /// Whether a wager here is a raise. Before the flop every one is, since a post is the first bet.
    pub(super) fn has_bet(&self) -> bool {
        self.faces_bet() || self.street == Street::Preflop
    }

    pub(super) fn faces_bet(&self) -> bool {
        self.faced > self.own
    }

    /// The moves that are no bet or raise.
    pub(super) fn passive_moves(&self) -> Vec<Move> {
        if self.faces_bet() { vec![Move::Fold, Move::Call] } else { vec![Move::Check] }
    }

    /// How many bets and raises this street has had.
    pub(super) fn wagers(&self) -> u32 {
        self.raises + u32::from(self.has_bet())
    }

    /// The state after a move, from the opponent's side.
    pub(super) fn after(&self, played: Move) -> Self {
        let (total, raises) = match played {
            Move::Fold | Move::Check => (self.own, self.raises),
            Move::Call => (self.faced, self.raises),
            Move::Wager(total) => (total, self.raises + u32::from(self.has_bet())),
        };
        Self {
            player: Player(1 - self.player.0),
            own: self.faced,
            faced: total,
            raises,
            opens: false,
            donks: played == Move::Call && self.player == Player(0),
            ..*self
        }
    }

    /// The first decision of the next street, after a check or a call has ended this one.
    pub(super) fn opening(&self, street: Street) -> Self {
        Self {
            earlier: self.earlier + self.faced,
            donks: self.donks,
            edited: self.edited,
            ..Self::root(street)
        }
    }

    /// What OOP and IP have put in since the root.
    pub(super) fn committed(&self) -> [Decimal; 2] {
        let mut committed = [self.earlier + self.faced; 2];
        committed[self.player.0] = self.earlier + self.own;
        committed
    }

    /// The pot, which was `first` before anything was put in.
    pub(super) fn pot(&self, first: Decimal) -> Decimal {
        let [oop, ip] = self.committed();
        first + oop + ip
    }

    /// What OOP and IP have put in on this street.
    pub(super) fn bets(&self) -> [Decimal; 2] {
        self.committed().map(|committed| committed - self.earlier)
    }

    /// A state with these [`committed`](Self::committed) chips and [`bets`](Self::bets), for following lines in a tree
    /// that is built. It knows nothing that only the rules need.
    pub(super) fn with_chips(
        street: Street,
        player: Player,
        committed: [Decimal; 2],
        bets: [Decimal; 2],
    ) -> Self {
        let earlier = committed[0] - bets[0];
        Self { player, earlier, own: bets[player.0], faced: bets[1 - player.0], ..Self::root(street) }
    }
}

/// All that decides the amount of a bet, and what it is worth.
#[derive(Debug, Clone)]
pub(super) struct Stakes {
    pub pot: Decimal,
    /// The effective stack.
    pub stack: Decimal,
    pub chip: Decimal,
    pub larger_post: Decimal,
    pub pricing: Arc<Pricing>,
    /// By street and player: a size that commits this many chips since the root becomes an all-in.
    pub force_allin: [[Option<Decimal>; 2]; Street::COUNT],
}

impl Stakes {
    pub(super) fn action(&self, state: &State, played: Move) -> Action {
        match played {
            Move::Fold => Action::Fold,
            Move::Check => Action::Check,
            Move::Call => Action::Call,
            Move::Wager(total) if total == self.all_in(state) => Action::AllIn(total.to_f64()),
            Move::Wager(total) if state.has_bet() => Action::Raise(total.to_f64()),
            Move::Wager(total) => Action::Bet(total.to_f64()),
        }
    }

    /// The inverse of [`Self::action`].
    pub(super) fn exact(&self, state: &State, action: Action) -> Move {
        match action {
            Action::Fold => Move::Fold,
            Action::Check => Move::Check,
            Action::Call => Move::Call,
            // The stack may have more digits left than an `f64` holds.
            Action::AllIn(total) if total == self.all_in(state).to_f64() => Move::Wager(self.all_in(state)),
            Action::Bet(total) | Action::Raise(total) | Action::AllIn(total) => {
                Move::Wager(Decimal::new(total))
            }
        }
    }

    /// The largest total on this street.
    pub(super) fn all_in(&self, state: &State) -> Decimal {
        self.stack - state.earlier
    }

    /// The smallest total of a bet or raise.
    pub(super) fn least(&self, state: &State) -> Decimal {
        let blind = if state.street == Street::Preflop { self.larger_post } else { Decimal::ZERO };
        (state.faced + (state.faced - state.own).max(blind)).max(self.chip).min(self.all_in(state))
    }

    /// The pot once the player has called.
    pub(super) fn called_pot(&self, state: &State) -> Decimal {
        let each = state.earlier + state.faced;
        self.pot + each + each
    }

    /// The total on the street that a size comes to: rounded to the chip, made legal, and perhaps forced all-in.
    pub(super) fn amount(&self, state: &State, size: Size) -> Decimal {
        let all_in = self.all_in(state);
        let exact = self.unrounded(state, size);
        // The stack need not be a multiple of the chip.
        if exact == all_in && matches!(size, Size::AllIn | Size::Geometric { .. }) {
            return all_in;
        }
        let total = exact.round_to(self.chip).clamp(self.least(state), all_in);
        match self.force_allin[state.street.index()][state.player.0] {
            Some(threshold) if state.earlier + total >= threshold => all_in,
            _ => total,
        }
    }

    /// The total on the street that a size names, whether or not that is legal.
    pub(super) fn unrounded(&self, state: &State, size: Size) -> Decimal {
        let of_pot = |share: f64| state.faced + Decimal::new(share).per_cent_of(self.called_pot(state));
        match size {
            Size::PerCent(share) => of_pot(share),
            Size::Times(factor) => state.faced.times(Decimal::new(factor)),
            Size::Chips(total) => Decimal::new(total),
            Size::Geometric { bets, cap } => {
                let bets = bets.map_or(state.street.onwards().count(), usize::from);
                let geometric = if bets <= 1 { self.all_in(state) } else { self.geometric(state, bets) };
                cap.map_or(geometric, |cap| of_pot(cap).min(geometric))
            }
            Size::AllIn => self.all_in(state),
        }
    }

    /// The first of so many bets that, all called, grow the pot by one factor each and end all-in. With a pot of
    /// 100 and 1,300 behind the pot ends at 2,700, so three bets each triple it, and the first is 100.
    fn geometric(&self, state: &State, bets: usize) -> Decimal {
        let pot = self.called_pot(state).to_f64();
        let behind = (self.all_in(state) - state.faced).to_f64();
        let growth = libm::pow(1.0 + 2.0 * behind / pot, 1.0 / bets as f64);
        state.faced + Decimal::near(pot * (growth - 1.0) / 2.0)
    }
}
