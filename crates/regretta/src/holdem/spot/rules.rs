//! The rules of betting: what a player may do in a state, and where it leads.

use super::config::{BetSizes, Part, SpotConfig, Warning};
use super::root::Root;
use super::state::{Move, Stakes, State};
use crate::Result;
use crate::holdem::decimal::Decimal;
use crate::holdem::{Action, Size};

pub(super) struct Rules<'a> {
    pub config: &'a SpotConfig,
    pub stakes: Stakes,
    pub root: Root,
    /// The decisions along added and removed lines.
    pub edited: Vec<Edited>,
}

/// A decision whose moves are listed, not derived from the sizes.
pub(super) struct Edited {
    /// The moves in order, each with the index of the edited decision that comes next, if there is one.
    pub moves: Vec<(Move, Option<usize>)>,
}

/// What follows a move.
pub(super) enum Next {
    Decision(State),
    /// A card comes, and then this decision.
    Deal(State),
    /// The player has folded.
    Fold(State),
    /// Any cards that are left come, and then the showdown.
    Showdown(State),
}

impl Stakes {
    pub(super) fn play(&self, state: &State, played: Move) -> Next {
        let next = state.after(played);
        match played {
            Move::Fold => Next::Fold(next),
            Move::Wager(_) => Next::Decision(next),
            Move::Check | Move::Call if state.opens && state.faced < self.all_in(state) => {
                Next::Decision(next)
            }
            Move::Check | Move::Call => match state.street.next() {
                Some(street) if state.faced < self.all_in(state) => Next::Deal(next.opening(street)),
                _ => Next::Showdown(next),
            },
        }
    }
}

impl Next {
    /// The decision that follows, on this street or the next.
    pub(super) fn decision(self) -> Option<State> {
        match self {
            Self::Decision(state) | Self::Deal(state) => Some(state),
            Self::Fold(_) | Self::Showdown(_) => None,
        }
    }
}

impl<'a> Rules<'a> {
    /// The rules of a checked config. Warnings about its edits are added to `warnings`.
    pub(super) fn new(config: &'a SpotConfig, warnings: &mut Vec<Warning>) -> Result<Self> {
        let root = Root::opening(config);
        let mut rules = Self { config, stakes: config.stakes(), root, edited: Vec::new() };
        rules.move_root()?;
        if config.after.is_empty() {
            warnings.extend(rules.merged_at_root());
        }
        rules.apply_edits(warnings)?;
        Ok(rules)
    }

    /// What may be done at the root. A deal has no actions.
    pub(super) fn root_actions(&self) -> Vec<Action> {
        if self.root.is_deal { Vec::new() } else { self.actions(&self.root.state) }
    }

    /// The moves at a decision, in order. There is at least one.
    pub(super) fn moves(&self, state: &State) -> Vec<Move> {
        if let Some(index) = state.edited {
            return self.edited[index].moves.iter().map(|&(played, _)| played).collect();
        }
        let mut moves = state.passive_moves();
        let Some((options, sizes)) = self.sizes(state) else { return moves };
        moves.extend(sizes.iter().map(|&size| Move::Wager(self.stakes.amount(state, size))));
        if state.opens && !options.limp {
            moves.retain(|&played| played != Move::Call);
        }
        if let Some(most) = options.add_allin {
            let all_in = self.stakes.all_in(state);
            if all_in <= state.faced + Decimal::new(most).per_cent_of(self.stakes.called_pot(state)) {
                moves.push(Move::Wager(all_in));
            }
        }
        moves.sort_unstable();
        moves.dedup();
        moves
    }

    /// The same as actions.
    pub(super) fn actions(&self, state: &State) -> Vec<Action> {
        self.moves(state).into_iter().map(|played| self.stakes.action(state, played)).collect()
    }

    pub(super) fn play(&self, state: &State, played: Move) -> Next {
        let edited =
            state.edited.and_then(|index| self.edited[index].moves.iter().find(|(m, _)| *m == played)?.1);
        self.stakes.play(&State { edited, ..*state }, played)
    }

    /// Reports each size at the root that gives no action of its own.
    fn merged_at_root(&self) -> Vec<Warning> {
        let root = self.root.state;
        let Some((_, sizes)) = self.sizes(&root) else { return Vec::new() };
        let amounts: Vec<Decimal> = sizes.iter().map(|&size| self.stakes.amount(&root, size)).collect();
        let merged = amounts.iter().enumerate().filter_map(|(later, amount)| {
            let first = amounts[..later].iter().position(|other| other == amount)?;
            let action = self.stakes.action(&root, Move::Wager(*amount));
            let text = format!(
                "`{}` and `{}` both come to `{action}` at the root, and merge into one",
                sizes[first], sizes[later]
            );
            Some((
                self.config.place(Part::Option(
                    root.street,
                    root.player,
                    if root.has_bet() { "raise" } else { "bet" },
                )),
                text,
            ))
        });
        merged.collect()
    }

    /// The player's options on the street and the sizes that apply, if the player can bet or raise at all.
    fn sizes(&self, state: &State) -> Option<(&BetSizes, &[Size])> {
        let options = self.config.seats[state.player.0].sizes.get(&state.street)?;
        let is_capped = options.max_raises.is_some_and(|most| state.raises >= most);
        let sizes = match (&options.donk, &options.reraise) {
            (Some(donk), _) if state.donks => donk,
            _ if !state.has_bet() => &options.bet,
            _ if is_capped || state.faced >= self.stakes.all_in(state) => return None,
            (_, Some(reraise)) if state.raises > 0 => reraise,
            _ => &options.raise,
        };
        (!sizes.is_empty()).then_some((options, sizes))
    }
}
