//! Goofspiel: each player holds the cards 1 to N, and so does a deck of prizes. Each round a prize is shown
//! and all bid one card in secret. The highest bid takes the prize; if it is tied, nobody does.

use std::fmt;

use super::inline_vec::InlineVec;
use super::names::Name;
use super::{Parameters, Purpose, check_length, parameters};
use crate::{Game, Limits, Player, Result, Turn};

pub(super) const PARAMETERS: &[&str] =
    &["players", "num_cards", "num_turns", "imp_info", "points_order", "returns_type", "egocentric"];

const MAX_PLAYERS: usize = 10;
const MAX_CARDS: usize = 60_000;
/// Bounds the length of a state. A bid that is not forced at least doubles the histories, so their limit bounds
/// such bids. Then come a forced round, and the prizes: at most one for every two bids.
const MAX_CARDS_PLAYED: usize = (Limits::MAX_HISTORIES.ilog2() as usize + MAX_PLAYERS) * 3 / 2;

pub(super) fn open<P: Purpose>(parameters: &Parameters, purpose: P) -> Result<P::Made> {
    let cards = parameters.count("num_cards", 13, 1..)?;
    let rounds = |text| match text {
        "-1" => Some(cards),
        _ => parameters::count(text).filter(|rounds| (1..=cards).contains(rounds)),
    };
    let expected = format!("a whole number from 1 to `num_cards`, which is {cards}, or -1 for all the cards");
    let orders =
        [("random", Order::Random), ("descending", Order::Descending), ("ascending", Order::Ascending)];
    let returns = [
        ("win_loss", Returns::WinLoss),
        ("point_difference", Returns::PointDifference),
        ("total_points", Returns::TotalPoints),
    ];
    // This one only rearranges OpenSpiel's tensors: the tree is the same either way.
    parameters.flag("egocentric", false)?;
    let game = Goofspiel {
        players: parameters.count("players", 2, 2..=MAX_PLAYERS)?,
        cards,
        rounds: parameters.read("num_turns", cards, rounds, &expected)?,
        hidden_bids: parameters.flag("imp_info", false)?,
        order: parameters.choice("points_order", &orders)?,
        returns: parameters.choice("returns_type", &returns)?,
    };
    purpose.check_size(|| game.histories())?;
    check_length("cards", cards as f64, MAX_CARDS)?;
    check_length("prizes and bids", game.seats() as f64 * game.rounds as f64, MAX_CARDS_PLAYED)?;
    purpose.make(game)
}

struct Goofspiel {
    players: usize,
    cards: usize,
    rounds: usize,
    /// Whether a player learns only who took each prize, and not which cards the others have left.
    hidden_bids: bool,
    order: Order,
    returns: Returns,
}

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Random,
    Descending,
    Ascending,
}

#[derive(Clone, Copy)]
enum Returns {
    WinLoss,
    PointDifference,
    TotalPoints,
}

/// The cards played, round by round: the prize, then each player's bid.
type State = InlineVec<u16, MAX_CARDS_PLAYED>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Action {
    Prize(u16),
    Bid(u16),
}

impl Game for Goofspiel {
    type State = State;
    type Action = Action;

    fn players(&self) -> usize {
        self.players
    }

    fn root(&self) -> State {
        self.with_forced_moves(State::default())
    }

    fn turn(&self, state: &State) -> Turn<Action> {
        let (round, seat) = self.position(state);
        if round == self.rounds {
            return Turn::Terminal(self.payoffs(state));
        }
        let Some(player) = seat.checked_sub(1) else {
            return Turn::uniform(self.hand(state, seat).map(Action::Prize));
        };
        let mut bids = Vec::with_capacity(self.cards - round);
        bids.extend(self.hand(state, seat).map(Action::Bid));
        Turn::Decision(Player(player), bids)
    }

    fn play(&self, state: &State, &(Action::Prize(card) | Action::Bid(card)): &Action) -> State {
        let mut next = *state;
        next.push(card);
        self.with_forced_moves(next)
    }

    fn infoset(&self, state: &State, player: Player) -> String {
        let rounds = state.chunks_exact(self.seats());
        let mut name = Name::of(player);
        name.text("prize ").number(rounds.remainder()[0].into());
        for round in rounds.clone() {
            let winner = winner(round);
            let result = winner.map_or("tied ", |winner| if winner == player { "won " } else { "lost " });
            name.event().text(result).number(round[0].into());
            if let Some(winner) = winner
                && winner != player
                && self.players > 2
            {
                name.text(" to ").player(winner);
            }
            if self.hidden_bids {
                name.text(" with ").number(round[1 + player.0].into());
            }
        }
        // Open play shows which cards are gone, but not in which order they went.
        if !self.hidden_bids && rounds.len() > 0 {
            for seat in 1..self.seats() {
                let mut gone = State::default();
                rounds.clone().for_each(|round| gone.push(round[seat]));
                gone.sort_unstable();
                name.text(if seat == 1 { "; played " } else { " / " });
                name.numbers(gone.iter().map(|&card| card.into()));
            }
        }
        name.finish()
    }
}

impl Goofspiel {
    /// Counts the seats. The prizes take seat 0, and the players follow.
    fn seats(&self) -> usize {
        1 + self.players
    }

    /// The round and the seat that plays the next card.
    fn position(&self, state: &State) -> (usize, usize) {
        (state.len() / self.seats(), state.len() % self.seats())
    }

    /// The cards that a seat has left, lowest first.
    fn hand(&self, state: &State, seat: usize) -> impl Iterator<Item = u16> {
        let played = state[seat..].iter().step_by(self.seats());
        (1..=self.cards as u16).filter(move |card| !played.clone().any(|gone| gone == card))
    }

    /// Plays the cards that get no node: prizes in a fixed order, and everyone's last card unless it is the
    /// only one of the game.
    fn with_forced_moves(&self, mut state: State) -> State {
        let (round, seat) = self.position(&state);
        if seat > 0 || round == self.rounds {
            return state;
        }
        if round > 0 && round == self.cards - 1 {
            // A seat's last card is the sum of all cards less those that it has played.
            let total = self.cards * (self.cards + 1) / 2;
            for seat in 0..self.seats() {
                let played: u16 = (0..round).map(|earlier| state[earlier * self.seats() + seat]).sum();
                state.push(total as u16 - played);
            }
            return state;
        }
        match self.order {
            Order::Random => {}
            Order::Descending => state.push((self.cards - round) as u16),
            Order::Ascending => state.push(round as u16 + 1),
        }
        state
    }

    fn payoffs(&self, state: &State) -> Vec<f64> {
        let mut points = vec![0.0; self.players];
        for round in state.chunks_exact(self.seats()) {
            if let Some(winner) = winner(round) {
                points[winner.0] += f64::from(round[0]);
            }
        }
        match self.returns {
            Returns::TotalPoints => {}
            Returns::PointDifference => {
                let mean = points.iter().sum::<f64>() / self.players as f64;
                points.iter_mut().for_each(|points| *points -= mean);
            }
            Returns::WinLoss => {
                let most = points.iter().copied().fold(0.0, f64::max);
                let winners = points.iter().filter(|&&points| points == most).count();
                let (win, loss) = match self.players - winners {
                    0 => (0.0, 0.0),
                    losers => (1.0 / winners as f64, -1.0 / losers as f64),
                };
                points.iter_mut().for_each(|points| *points = if *points == most { win } else { loss });
            }
        }
        points
    }

    /// Counts the histories, apart from the forced moves of a game of one card.
    fn histories(&self) -> f64 {
        let moves = self.players + usize::from(self.order == Order::Random);
        let mut level = 1.0;
        let mut total = 1.0_f64;
        for left in (2..=self.cards).rev().take(self.rounds) {
            for _ in 0..moves {
                level *= left as f64;
                total += level;
            }
            if total.is_infinite() {
                break;
            }
        }
        total
    }
}

/// Who takes the prize of a complete round.
fn winner(round: &[u16]) -> Option<Player> {
    let mut top = 0;
    let mut winner = None;
    for (player, &bid) in round[1..].iter().enumerate() {
        if bid >= top {
            winner = if bid > top { Some(Player(player)) } else { None };
            top = bid;
        }
    }
    winner
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Prize(card) => write!(f, "prize {card}"),
            Self::Bid(card) => write!(f, "bid {card}"),
        }
    }
}
