//! Leduc poker: two suits of one rank more than there are players, a private card each, and a round of limit
//! betting before and after one public card. A pair with the public card wins, or else the highest card.

use std::fmt;

use super::names::{Name, Rank, Wager};
use super::trail::Trail;
use super::{Builtin, Parameters, advise};
use crate::game::budget::Budget;
use crate::game::tree::Tree;
use crate::game::walk;
use crate::{Game, Player, Result, Turn};

pub(super) const GAME: Builtin = Builtin {
    name: "leduc_poker",
    parameters: &["players", "starting_player", "suit_isomorphism", "action_mapping"],
    tree,
};

const MAX_PLAYERS: usize = 10;
const ANTE: u8 = 1;
/// The size of a bet or a raise in each round.
const BET_SIZES: [u8; 2] = [2, 4];
/// A bet and one raise.
const MAX_BETS: u8 = 2;
/// A round has a lap of checks and a lap for each bet at most.
const MAX_WAGERS: usize = (1 + MAX_BETS as usize) * MAX_PLAYERS;

fn tree(parameters: &Parameters, budget: Budget) -> Result<Tree> {
    let players = parameters.count("players", 2, 2..=MAX_PLAYERS)?;
    let game = LeducPoker {
        players,
        starting_player: parameters.count("starting_player", 0, 0..=players - 1)?,
        suit_isomorphism: parameters.flag("suit_isomorphism", false)?,
        action_mapping: parameters.flag("action_mapping", false)?,
    };
    walk::tree(&game, budget).map_err(|error| advise(error, "leave out `action_mapping`"))
}

struct LeducPoker {
    players: usize,
    starting_player: usize,
    suit_isomorphism: bool,
    /// Whether moves that are not legal are offered all the same, and count as a check or a call.
    action_mapping: bool,
}

#[derive(Clone, Copy, Default)]
struct State {
    /// Each player's card, then the public one.
    cards: Trail<Card, { MAX_PLAYERS + 1 }>,
    wagers: [Trail<Wager, MAX_WAGERS>; 2],
    /// What each player has put in the pot besides the ante, and the most that any has.
    stakes: [u8; MAX_PLAYERS],
    top_stake: u8,
    /// One bit for each player.
    folded: u16,
    mover: u8,
    /// The bets and raises of this round.
    bets: u8,
    /// How many players must still move for this round to end.
    waiting: u8,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Card {
    rank: Rank,
    /// None where suits are not told apart.
    suit: Option<Suit>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Suit {
    Hearts,
    Spades,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Action {
    Deal(Card),
    Wager(Wager),
}

impl Game for LeducPoker {
    type State = State;
    type Action = Action;

    fn players(&self) -> usize {
        self.players
    }

    fn root(&self) -> State {
        State::default()
    }

    fn turn(&self, state: &State) -> Turn<Action> {
        if self.active(state) == 1 || (state.waiting == 0 && self.round(state) == 1) {
            return Turn::Terminal(self.payoffs(state));
        }
        if state.waiting == 0 {
            return self.deal(state);
        }
        let wagers = match state.bets {
            0 => [Wager::Fold, Wager::Check, Wager::Bet],
            _ => [Wager::Fold, Wager::Call, Wager::Raise],
        };
        let offered = wagers.into_iter().filter(|&wager| self.action_mapping || state.effect(wager) == wager);
        Turn::Decision(Player(state.mover.into()), offered.map(Action::Wager).collect())
    }

    fn play(&self, state: &State, action: &Action) -> State {
        let mut next = *state;
        match *action {
            Action::Deal(card) => {
                next.cards.push(card);
                if next.cards.len() >= self.players {
                    (next.bets, next.waiting) = (0, self.active(state));
                    next.mover = self.first_active(state, self.starting_player);
                }
            }
            Action::Wager(wager) => {
                let (wager, mover, round) =
                    (state.effect(wager), usize::from(state.mover), self.round(state));
                next.wagers[round].push(wager);
                if matches!(wager, Wager::Bet | Wager::Raise) {
                    next.top_stake += BET_SIZES[round];
                    (next.bets, next.waiting) = (state.bets + 1, self.active(state));
                }
                match wager {
                    Wager::Fold => next.folded |= 1 << mover,
                    _ => next.stakes[mover] = next.top_stake,
                }
                next.waiting -= 1;
                next.mover = self.first_active(state, mover + 1);
            }
        }
        next
    }

    fn infoset(&self, state: &State, player: Player) -> String {
        let mut name = Name::new();
        let cards = [Some(&state.cards[player.0]), state.cards.get(self.players)];
        for (round, card) in cards.into_iter().flatten().enumerate() {
            if round > 0 {
                name.section();
            }
            name.text(card.rank.name()).text(card.suit_name());
            for wager in state.wagers[round].iter() {
                name.event().text(wager.name());
            }
        }
        name.finish()
    }
}

impl LeducPoker {
    fn round(&self, state: &State) -> usize {
        usize::from(state.cards.len() > self.players)
    }

    /// How many players have not folded.
    fn active(&self, state: &State) -> u8 {
        self.players as u8 - state.folded.count_ones() as u8
    }

    /// The first player round the table from `seat` who has not folded.
    fn first_active(&self, state: &State, seat: usize) -> u8 {
        (seat..self.players).chain(0..seat).find(|&player| state.is_active(player)).unwrap_or(0) as u8
    }

    fn deal(&self, state: &State) -> Turn<Action> {
        let (suits, copies): (&[_], _) =
            if self.suit_isomorphism { (&[None], 2) } else { (&[Some(Suit::Hearts), Some(Suit::Spades)], 1) };
        let ranks = self.players + 1;
        let deck = Rank::deck(ranks).flat_map(|rank| suits.iter().map(move |&suit| Card { rank, suit }));
        let draw = |card| {
            let left = copies - state.cards.iter().filter(|&&dealt| dealt == card).count();
            (left > 0).then(|| (Action::Deal(card), left as f64 / (2 * ranks - state.cards.len()) as f64))
        };
        Turn::Chance(deck.filter_map(draw).collect())
    }

    fn payoffs(&self, state: &State) -> Vec<f64> {
        let public = state.cards.get(self.players).map(|card| card.rank);
        let strength = |player: usize| {
            let rank = state.cards[player].rank;
            (state.is_active(player), Some(rank) == public, rank)
        };
        let best = (0..self.players).map(strength).max();
        let wins = |player: usize| Some(strength(player)) == best;
        let stake = |player: usize| f64::from(ANTE + state.stakes[player]);
        let pot: f64 = (0..self.players).map(stake).sum();
        let share = pot / (0..self.players).filter(|&player| wins(player)).count() as f64;
        (0..self.players).map(|player| if wins(player) { share } else { 0.0 } - stake(player)).collect()
    }
}

impl State {
    fn is_active(&self, player: usize) -> bool {
        self.folded >> player & 1 == 0
    }

    /// What a move counts as: itself if it is legal.
    fn effect(&self, wager: Wager) -> Wager {
        match (wager, self.bets) {
            (Wager::Fold, 0) => Wager::Check,
            (Wager::Raise, MAX_BETS) => Wager::Call,
            _ => wager,
        }
    }
}

impl Card {
    fn suit_name(self) -> &'static str {
        match self.suit {
            Some(Suit::Hearts) => "h",
            Some(Suit::Spades) => "s",
            None => "",
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Deal(card) => write!(f, "{}{}", card.rank.name(), card.suit_name()),
            Self::Wager(wager) => f.write_str(wager.name()),
        }
    }
}
