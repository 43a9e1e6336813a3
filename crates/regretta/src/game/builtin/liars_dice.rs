//! Liar's Dice: two players roll in secret, then make ever higher claims on how many of all the dice show a
//! face, until one calls the other a liar. The highest face is wild.

use std::fmt;

use super::inline_vec::InlineVec;
use super::names::Name;
use super::{Parameters, Purpose, check_length, win_payoffs};
use crate::{Game, Player, Result, Turn};

pub(super) const PARAMETERS: &[&str] =
    &["players", "numdice", "numdice0", "numdice1", "dice_sides", "bidding_rule"];

/// These are the bids of the usual game, with five dice each. They bound the dice too.
const MAX_BIDS: usize = 60;

pub(super) fn open<P: Purpose>(parameters: &Parameters, purpose: P) -> Result<P::Made> {
    parameters.count("players", 2, 2..=2)?;
    let each = parameters.count("numdice", 1, 1..)?;
    let dice = [parameters.count("numdice0", each, 1..)?, parameters.count("numdice1", each, 1..)?];
    let sides = parameters.count("dice_sides", 6, 1..)?;
    let face_first = parameters.choice("bidding_rule", &[("reset-face", false), ("reset-quantity", true)])?;

    // Under each roll, every set of bids is a decision and, but for the empty one, a terminal.
    let all_dice = dice[0] as f64 + dice[1] as f64;
    let bids = all_dice * sides as f64;
    purpose.check_size(|| (sides as f64).powf(all_dice) * (2.0 * bids.exp2() - 1.0))?;
    check_length("bids", bids, MAX_BIDS)?;

    let all_dice = all_dice as u8;
    let sides = sides as u8;
    let mut bids: Vec<_> =
        (1..=all_dice).flat_map(|quantity| (1..=sides).map(move |face| Bid { quantity, face })).collect();
    if face_first {
        bids.sort_by_key(|bid| (bid.face, bid.quantity));
    }
    purpose.make(LiarsDice { dice, sides, bids })
}

struct LiarsDice {
    /// How many dice each player has.
    dice: [usize; 2],
    sides: u8,
    /// Every possible bid, lowest first.
    bids: Vec<Bid>,
}

#[derive(Clone, Copy, Default)]
struct State {
    /// The first player's dice, then the second's, each hand sorted.
    faces: InlineVec<u8, MAX_BIDS>,
    /// Indexes into [`LiarsDice::bids`].
    bids: InlineVec<u8, MAX_BIDS>,
    called: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Bid {
    quantity: u8,
    face: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Action {
    Roll(u8),
    Bid(Bid),
    Liar,
}

impl Game for LiarsDice {
    type State = State;
    type Action = Action;

    fn players(&self) -> usize {
        2
    }

    fn root(&self) -> State {
        State::default()
    }

    fn turn(&self, state: &State) -> Turn<Action> {
        if state.faces.len() < self.dice[0] + self.dice[1] {
            return Turn::uniform((1..=self.sides).map(Action::Roll));
        }
        let mover = state.bids.len() % 2;
        let last = state.bids.last().map(|&index| usize::from(index));
        if state.called
            && let Some(last) = last
        {
            let bid = self.bids[last];
            let shown = state.faces.iter().filter(|&&face| face == bid.face || face == self.sides).count();
            return Turn::Terminal(win_payoffs(if shown < bid.quantity.into() { mover } else { 1 - mover }));
        }
        let higher = self.bids[last.map_or(0, |last| last + 1)..].iter().copied().map(Action::Bid);
        Turn::Decision(Player(mover), higher.chain(last.map(|_| Action::Liar)).collect())
    }

    fn play(&self, state: &State, action: &Action) -> State {
        let mut next = *state;
        match *action {
            Action::Roll(face) => {
                next.faces.push(face);
                let hand = if state.faces.len() < self.dice[0] { 0 } else { self.dice[0] };
                next.faces[hand..].sort_unstable();
            }
            Action::Bid(bid) => {
                let index = self.bids.iter().take_while(|&&lower| lower != bid).count();
                next.bids.push(index as u8);
            }
            Action::Liar => next.called = true,
        }
        next
    }

    fn infoset(&self, state: &State, player: Player) -> String {
        let hand = &state.faces[player.0 * self.dice[0]..][..self.dice[player.0]];
        let mut name = Name::new();
        name.text("[").numbers(hand.iter().map(|&face| face.into())).text("]");
        for &index in state.bids.iter() {
            let bid = self.bids[usize::from(index)];
            name.event().number(bid.quantity.into()).text("x").number(bid.face.into());
        }
        name.finish()
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Roll(face) => write!(f, "roll {face}"),
            Self::Bid(Bid { quantity, face }) => write!(f, "{quantity}x{face}"),
            Self::Liar => f.write_str("liar"),
        }
    }
}
