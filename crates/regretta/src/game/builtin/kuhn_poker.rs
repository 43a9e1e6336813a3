//! Kuhn poker: a deck with one card more than there are players, an ante of 1 and at most one bet of 1.

use std::fmt;

use super::names::{Name, Rank, Wager};
use super::trail::Trail;
use super::{Builtin, Parameters};
use crate::game::budget::Budget;
use crate::game::tree::Tree;
use crate::game::walk;
use crate::{Game, Player, Result, Turn};

pub(super) const GAME: Builtin = Builtin { name: "kuhn_poker", parameters: &["players"], tree };

const MAX_PLAYERS: usize = 10;

fn tree(parameters: &Parameters, budget: Budget) -> Result<Tree> {
    walk::tree(&KuhnPoker { players: parameters.count("players", 2, 2..=MAX_PLAYERS)? }, budget)
}

struct KuhnPoker {
    players: usize,
}

#[derive(Clone, Copy, Default)]
struct State {
    cards: Trail<Rank, MAX_PLAYERS>,
    wagers: Trail<Wager, { 2 * MAX_PLAYERS }>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Action {
    Deal(Rank),
    Wager(Wager),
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
        let bet = state.wagers.iter().position(|&wager| wager == Wager::Bet);
        // The last lap of the table starts with the bet or, without one, with the first move.
        let lap = bet.unwrap_or(0);
        if state.wagers.len() == lap + self.players {
            return Turn::Terminal(self.payoffs(state, lap));
        }
        let wagers = if bet.is_some() { [Wager::Fold, Wager::Call] } else { [Wager::Check, Wager::Bet] };
        Turn::Decision(Player(state.wagers.len() % self.players), wagers.map(Action::Wager).into())
    }

    fn play(&self, state: &State, action: &Action) -> State {
        let mut next = *state;
        match *action {
            Action::Deal(card) => next.cards.push(card),
            Action::Wager(wager) => next.wagers.push(wager),
        }
        next
    }

    fn infoset(&self, state: &State, player: Player) -> String {
        let mut name = Name::new();
        name.text(state.cards[player.0].name());
        for wager in state.wagers.iter() {
            name.event().text(wager.name());
        }
        name.finish()
    }
}

impl KuhnPoker {
    fn payoffs(&self, state: &State, lap: usize) -> Vec<f64> {
        let last_wager =
            |player: usize| state.wagers[if player < lap { player + self.players } else { player }];
        let stake = |player| if matches!(last_wager(player), Wager::Bet | Wager::Call) { 2.0 } else { 1.0 };
        let pot: f64 = (0..self.players).map(stake).sum();
        let showdown = (0..self.players).filter(|&player| last_wager(player) != Wager::Fold);
        let winner = showdown.max_by_key(|&player| state.cards[player]);
        let winnings = |player| if Some(player) == winner { pot } else { 0.0 };
        (0..self.players).map(|player| winnings(player) - stake(player)).collect()
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Deal(card) => card.name(),
            Self::Wager(wager) => wager.name(),
        })
    }
}
