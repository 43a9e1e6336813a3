//! Kuhn poker: a deck with one card more than there are players, an ante of 1 and at most one bet of 1.

use std::fmt;

use super::inline_vec::InlineVec;
use super::names::{BettingAction, Name, Rank};
use super::{Parameters, Purpose};
use crate::{Game, Player, Result, Turn};

pub(super) const PARAMETERS: &[&str] = &["players"];

const MAX_PLAYERS: usize = 10;

pub(super) fn open<P: Purpose>(parameters: &Parameters, purpose: P) -> Result<P::Made> {
    purpose.make(KuhnPoker { players: parameters.count("players", 2, 2..=MAX_PLAYERS)? })
}

struct KuhnPoker {
    players: usize,
}

#[derive(Clone, Copy, Default)]
struct State {
    cards: InlineVec<Rank, MAX_PLAYERS>,
    betting: InlineVec<BettingAction, { 2 * MAX_PLAYERS }>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Action {
    Deal(Rank),
    Betting(BettingAction),
}

impl Game for KuhnPoker {
    type State = State;
    type Action = Action;

    fn players(&self) -> usize {
        self.players
    }

    fn root(&self) -> State {
        State::default()
    }

    fn turn(&self, state: &State) -> Turn<Action> {
        if state.cards.len() < self.players {
            let left = Rank::deck(self.players + 1).filter(|card| !state.cards.contains(card));
            return Turn::uniform(left.map(Action::Deal));
        }
        let bet = state.betting.iter().position(|&action| action == BettingAction::Bet);
        // The last lap of the table starts with the bet or, without one, with the first move.
        let lap = bet.unwrap_or(0);
        if state.betting.len() == lap + self.players {
            return Turn::Terminal(self.payoffs(state, lap));
        }
        let actions = if bet.is_some() {
            [BettingAction::Fold, BettingAction::Call]
        } else {
            [BettingAction::Check, BettingAction::Bet]
        };
        Turn::Decision(Player(state.betting.len() % self.players), actions.map(Action::Betting).into())
    }

    fn play(&self, state: &State, action: &Action) -> State {
        let mut next = *state;
        match *action {
            Action::Deal(card) => next.cards.push(card),
            Action::Betting(action) => next.betting.push(action),
        }
        next
    }

    fn infoset(&self, state: &State, player: Player) -> String {
        let mut name = Name::new();
        name.text(state.cards[player.0].name());
        for action in state.betting.iter() {
            name.event().text(action.name());
        }
        name.finish()
    }
}

impl KuhnPoker {
    /// `lap` is the index of the move with which the last lap of the table starts.
    fn payoffs(&self, state: &State, lap: usize) -> Vec<f64> {
        let last_action =
            |player: usize| state.betting[if player < lap { player + self.players } else { player }];
        let committed = |player| {
            if matches!(last_action(player), BettingAction::Bet | BettingAction::Call) { 2.0 } else { 1.0 }
        };
        let pot: f64 = (0..self.players).map(committed).sum();
        let showdown = (0..self.players).filter(|&player| last_action(player) != BettingAction::Fold);
        let winner = showdown.max_by_key(|&player| state.cards[player]);
        let winnings = |player| if Some(player) == winner { pot } else { 0.0 };
        (0..self.players).map(|player| winnings(player) - committed(player)).collect()
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Deal(card) => card.name(),
            Self::Betting(action) => action.name(),
        })
    }
}
