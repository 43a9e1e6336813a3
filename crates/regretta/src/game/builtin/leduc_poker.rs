//! Leduc poker: two suits of one rank more than there are players, a private card each, and a round of limit
//! betting before and after one public card. A pair with the public card wins, or else the highest card.

use std::fmt;

use super::inline_vec::InlineVec;
use super::names::{BettingAction, Name, Rank};
use super::{Parameters, Purpose};
use crate::{Game, Player, Result, Turn};

pub(super) const PARAMETERS: &[&str] = &["players", "starting_player", "suit_isomorphism", "action_mapping"];

const MAX_PLAYERS: usize = 10;
const ANTE: u8 = 1;
/// The size of a bet or a raise in each round.
const BET_SIZES: [u8; 2] = [2, 4];
/// A bet and one raise.
const MAX_BETS: u8 = 2;
/// A round has a lap of checks and a lap for each bet at most.
const MAX_ROUND_ACTIONS: usize = (1 + MAX_BETS as usize) * MAX_PLAYERS;

pub(super) fn open<P: Purpose>(parameters: &Parameters, purpose: P) -> Result<P::Made> {
    let players = parameters.count("players", 2, 2..=MAX_PLAYERS)?;
    let game = LeducPoker {
        players,
        starting_player: parameters.count("starting_player", 0, 0..=players - 1)?,
        suit_isomorphism: parameters.flag("suit_isomorphism", false)?,
        action_mapping: parameters.flag("action_mapping", false)?,
    };
    purpose.make(game)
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
    cards: InlineVec<Card, { MAX_PLAYERS + 1 }>,
    betting: [InlineVec<BettingAction, MAX_ROUND_ACTIONS>; 2],
    /// What each player has put in the pot besides the ante, and the most that any has.
    committed: [u8; MAX_PLAYERS],
    most_committed: u8,
    /// It has a bit set for each player who has folded.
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
    /// It is `None` where suits are not told apart.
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
    Betting(BettingAction),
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
        let actions = match state.bets {
            0 => [BettingAction::Fold, BettingAction::Check, BettingAction::Bet],
            _ => [BettingAction::Fold, BettingAction::Call, BettingAction::Raise],
        };
        let offered =
            actions.into_iter().filter(|&action| self.action_mapping || state.effect(action) == action);
        Turn::Decision(Player(state.mover.into()), offered.map(Action::Betting).collect())
    }

    fn play(&self, state: &State, action: &Action) -> State {
        let mut next = *state;
        match *action {
            Action::Deal(card) => {
                next.cards.push(card);
                if next.cards.len() >= self.players {
                    next.bets = 0;
                    next.waiting = self.active(state);
                    next.mover = self.first_active(state, self.starting_player);
                }
            }
            Action::Betting(action) => {
                let action = state.effect(action);
                let mover = usize::from(state.mover);
                let round = self.round(state);
                next.betting[round].push(action);
                if matches!(action, BettingAction::Bet | BettingAction::Raise) {
                    next.most_committed += BET_SIZES[round];
                    next.bets = state.bets + 1;
                    next.waiting = self.active(state);
                }
                match action {
                    BettingAction::Fold => next.folded |= 1 << mover,
                    _ => next.committed[mover] = next.most_committed,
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
            for action in state.betting[round].iter() {
                name.event().text(action.name());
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
        let suits: &[_] =
            if self.suit_isomorphism { &[None] } else { &[Some(Suit::Hearts), Some(Suit::Spades)] };
        let copies = 2 / suits.len();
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
        let committed = |player: usize| f64::from(ANTE + state.committed[player]);
        let pot: f64 = (0..self.players).map(committed).sum();
        let share = pot / (0..self.players).filter(|&player| wins(player)).count() as f64;
        let winnings = |player: usize| if wins(player) { share } else { 0.0 };
        (0..self.players).map(|player| winnings(player) - committed(player)).collect()
    }
}

impl State {
    fn is_active(&self, player: usize) -> bool {
        self.folded >> player & 1 == 0
    }

    /// Returns what a move counts as under `action_mapping`. A legal move counts as itself.
    fn effect(&self, action: BettingAction) -> BettingAction {
        match (action, self.bets) {
            (BettingAction::Fold, 0) => BettingAction::Check,
            (BettingAction::Raise, MAX_BETS) => BettingAction::Call,
            _ => action,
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
            Self::Betting(action) => f.write_str(action.name()),
        }
    }
}
