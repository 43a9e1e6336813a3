//! The rules of betting: what a player may do in a state, and where it leads.

use super::decimal::Decimal;
use super::description::{Description, Menu, Part, Warning};
use super::size::Size;
use crate::Player;
use crate::holdem::Action;
use crate::holdem::Street;

pub(super) struct Rules<'a> {
    pub spot: &'a Description,
    pub pot: Decimal,
    pub stack: Decimal,
    pub chip: Decimal,
    /// The decisions along added and removed lines. The root is the first, if there are any.
    pub edited: Vec<Edited>,
}

/// A decision whose moves are listed, not derived from the sizes.
pub(super) struct Edited {
    /// In order, each with the index of the edited decision that comes next, if there is one.
    pub moves: Vec<(Move, Option<usize>)>,
}

/// An [`Action`] with an exact amount. Moves order as a decision lists them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Move {
    Fold,
    Check,
    Call,
    /// A bet or a raise to this total on the street.
    Wager(Decimal),
}

/// A decision. Equal states have equal subtrees.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct State {
    pub street: Street,
    pub player: Player,
    /// What each player put in on earlier streets, since the root.
    earlier: Decimal,
    /// The totals on this street of the player and of the opponent.
    pub own: Decimal,
    pub faced: Decimal,
    raises: u32,
    /// Whether OOP ended the street before by calling, and has yet to act on this one.
    donks: bool,
    /// An index into [`Rules::edited`].
    pub edited: Option<usize>,
}

/// What follows a move.
pub(super) enum Next {
    Decision(State),
    /// A card, and then this decision.
    Deal(State),
    /// The player has folded. Each has put in `matched`, not counting the uncalled bet.
    Fold {
        matched: Decimal,
    },
    /// Any cards that are still to come, and then the showdown.
    Showdown {
        matched: Decimal,
    },
}

impl<'a> Rules<'a> {
    /// The rules of a checked description, before its edits.
    pub(super) fn new(spot: &'a Description) -> Self {
        let [pot, stack, chip] = [spot.pot, spot.stack, spot.chip].map(Decimal::new);
        Self { spot, pot, stack, chip, edited: Vec::new() }
    }

    pub(super) fn root(&self) -> State {
        let edited = (!self.edited.is_empty()).then_some(0);
        State::opening(Street::of(&self.spot.board), Decimal::ZERO, false, edited)
    }

    /// There is at least one.
    pub(super) fn moves(&self, state: &State) -> Vec<Move> {
        if let Some(index) = state.edited {
            return self.edited[index].moves.iter().map(|&(played, _)| played).collect();
        }
        let mut moves = if state.faces_bet() { vec![Move::Fold, Move::Call] } else { vec![Move::Check] };
        let Some((menu, sizes)) = self.sizes(state) else { return moves };
        moves.extend(sizes.iter().map(|&size| Move::Wager(self.amount(state, menu, size))));
        let all_in = self.all_in(state);
        if menu.add_allin.is_some_and(|most| all_in <= state.faced + most.per_cent_of(self.called_pot(state)))
        {
            moves.push(Move::Wager(all_in));
        }
        moves.sort_unstable();
        moves.dedup();
        moves
    }

    pub(super) fn play(&self, state: &State, played: Move) -> Next {
        let edited =
            state.edited.and_then(|index| self.edited[index].moves.iter().find(|(m, _)| *m == played)?.1);
        let handed_over = State { player: Player(1 - state.player.0), donks: false, edited, ..*state };
        match played {
            Move::Fold => Next::Fold { matched: state.earlier + state.own },
            Move::Check if state.player == Player(0) => Next::Decision(handed_over),
            Move::Check | Move::Call => {
                let matched = state.earlier + state.faced;
                match state.street.next() {
                    Some(street) if matched < self.stack => {
                        Next::Deal(State::opening(street, matched, state.player == Player(0), edited))
                    }
                    _ => Next::Showdown { matched },
                }
            }
            Move::Wager(total) => {
                let raises = state.raises + u32::from(state.faces_bet());
                Next::Decision(State { own: state.faced, faced: total, raises, ..handed_over })
            }
        }
    }

    pub(super) fn action(&self, state: &State, played: Move) -> Action {
        match played {
            Move::Fold => Action::Fold,
            Move::Check => Action::Check,
            Move::Call => Action::Call,
            Move::Wager(total) if total == self.all_in(state) => Action::AllIn(total.to_f64()),
            Move::Wager(total) if state.faces_bet() => Action::Raise(total.to_f64()),
            Move::Wager(total) => Action::Bet(total.to_f64()),
        }
    }

    /// The largest total on this street.
    pub(super) fn all_in(&self, state: &State) -> Decimal {
        self.stack - state.earlier
    }

    /// The smallest total of a bet or raise.
    pub(super) fn least(&self, state: &State) -> Decimal {
        (state.faced + (state.faced - state.own)).max(self.chip).min(self.all_in(state))
    }

    /// Reports each size at the root that gives no action of its own.
    pub(super) fn merged_at_root(&self) -> Vec<Warning> {
        let root = self.root();
        let Some((menu, sizes)) = self.sizes(&root) else { return Vec::new() };
        let amounts: Vec<_> = sizes.iter().map(|&size| self.amount(&root, menu, size)).collect();
        let merged = amounts.iter().enumerate().filter_map(|(later, amount)| {
            let first = amounts[..later].iter().position(|other| other == amount)?;
            let (action, one, other) = (self.action(&root, Move::Wager(*amount)), sizes[first], sizes[later]);
            let text =
                format!("`{one}` and `{other}` both come to `{action}` at the root, and merge into one");
            Some((Part::Bet(root.street), text))
        });
        merged.collect()
    }

    /// The sizes that apply, if the player can bet or raise at all.
    fn sizes(&self, state: &State) -> Option<(&Menu, &[Size])> {
        let menu = &self.spot.menus[state.street.index()].as_ref()?[state.player.0];
        let sizes = if !state.faces_bet() {
            menu.donk.as_ref().filter(|_| state.donks).unwrap_or(&menu.bet)
        } else if state.faced < self.all_in(state) && menu.max_raises.is_none_or(|most| state.raises < most) {
            menu.reraise.as_ref().filter(|_| state.raises > 0).unwrap_or(&menu.raise)
        } else {
            return None;
        };
        (!sizes.is_empty()).then_some((menu, sizes))
    }

    fn amount(&self, state: &State, menu: &Menu, size: Size) -> Decimal {
        let (pot, all_in) = (self.called_pot(state), self.all_in(state));
        let exact = match size {
            Size::PerCent(share) => state.faced + share.per_cent_of(pot),
            Size::Times(factor) => state.faced.times(factor),
            Size::Chips(total) => total,
            Size::Geometric { bets, cap } => {
                let bets = bets.map_or(state.street.onwards().count(), usize::from);
                let geometric = if bets == 1 {
                    all_in
                } else {
                    let (pot, behind) = (pot.to_f64(), (all_in - state.faced).to_f64());
                    let growth = libm::pow(1.0 + 2.0 * behind / pot, 1.0 / bets as f64);
                    state.faced + Decimal::near(pot * (growth - 1.0) / 2.0)
                };
                match cap.map(|cap| state.faced + cap.per_cent_of(pot)) {
                    Some(most) if most < geometric => most,
                    _ if bets == 1 => return all_in,
                    _ => geometric,
                }
            }
            Size::AllIn => return all_in,
        };
        let total = exact.round_to(self.chip).clamp(self.least(state), all_in);
        let forced =
            menu.force_allin.is_some_and(|share| state.earlier + total >= share.per_cent_of(self.stack));
        if forced { all_in } else { total }
    }

    /// The pot once the player has called.
    fn called_pot(&self, state: &State) -> Decimal {
        let each = state.earlier + state.faced;
        self.pot + each + each
    }
}

impl State {
    fn opening(street: Street, earlier: Decimal, donks: bool, edited: Option<usize>) -> Self {
        let nothing = Decimal::ZERO;
        Self { street, player: Player(0), earlier, own: nothing, faced: nothing, raises: 0, donks, edited }
    }

    pub(super) fn faces_bet(&self) -> bool {
        self.faced > self.own
    }
}
