//! Lines of play, such as `check, bet 33%, call, Qh`, and their spelling. A `Walker` gives them their meaning.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::size::{self, Purpose};
use super::spelled::serde_as_text;
use super::{Action, Card, Flop, Size, number};
use crate::message::{comma_hint, place, quote};
use crate::{Error, Result};

/// The most actions in one line. Walks of a betting tree recurse, so this bounds their stacks.
pub(super) const MAX_ACTIONS: usize = 250;
/// The most steps in one line: its actions and three deals.
pub(super) const MAX_STEPS: usize = MAX_ACTIONS + 3;

/// The actions and cards that lead from the root of a spot to one of its nodes. The default is the empty line.
///
/// It displays as, parses from and serializes as its steps with commas between them. It also parses from PioSOLVER's name
/// of a node, such as `r:0:c:b182:c:Kd`.
///
/// ```
/// use regretta::holdem::{Action, Line, Size, Step};
///
/// let line: Line = "Check, bet 33%, all-in".parse()?;
/// assert_eq!(line.steps(), [Step::Action(Action::Check), Step::Bet(Some(Size::PerCent(33.0))), Step::AllIn]);
/// assert_eq!(line.to_string(), "check, bet 33%, allin");
/// # Ok::<(), regretta::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Line(
    /// Clones share the steps, since a file may give one line to many locks.
    Arc<Vec<Step>>,
);

/// One action or card of a [`Line`]. The lines that the library gives name every action as a [`Step::Action`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Step {
    /// `check`, `bet 66` or `allin 900`: an action with its exact total. A bet or raise of the whole stack names the
    /// all-in.
    Action(Action),
    /// `bet 33%`: the bet that this size comes to under the spot's rounding. Without a size it is the only bet.
    Bet(Option<Size>),
    /// `raise 3x`: the raise that this size comes to under the spot's rounding. Without a size it is the only raise.
    Raise(Option<Size>),
    /// `allin`: the all-in, whatever its amount.
    AllIn,
    /// `call 66`: the call, if this is its total on the street or what it adds, as hand histories have it.
    Call(f64),
    /// `check or call`: whichever of the two the player has. It is PioSOLVER's `c`.
    CheckOrCall,
    /// `total 182`: the bet or raise with which the player has put in this much over all streets. It is PioSOLVER's `b182`.
    Total(f64),
    /// `Qh`: the next card of the board.
    Card(Card),
    /// `*`: every card, in the line of a lock. Before the flop it is every flop.
    AnyCard,
    /// `Td9d6h`: the flop.
    Flop(Flop),
    /// `***`: every flop, in the line of a lock.
    AnyFlop,
}

impl Line {
    /// The steps, in order.
    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    /// Whether it leads to the root.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds an action, a card or another step at the end.
    pub fn push(&mut self, step: impl Into<Step>) {
        Arc::make_mut(&mut self.0).push(step.into());
    }

    /// Removes the last step, and returns it.
    pub fn pop(&mut self) -> Option<Step> {
        Arc::make_mut(&mut self.0).pop()
    }

    /// The cards of its deals. `None` is any card.
    pub(crate) fn cards(&self) -> impl Iterator<Item = Option<Card>> {
        self.0.iter().flat_map(|step| match *step {
            Step::Card(card) => vec![Some(card)],
            Step::AnyCard => vec![None],
            Step::Flop(flop) => flop.cards().map(Some).into(),
            Step::AnyFlop => vec![None; 3],
            _ => Vec::new(),
        })
    }

    /// How many cards it deals, named or not.
    pub(crate) fn dealt(&self) -> usize {
        self.cards().count()
    }

    /// Says where it leads, for a message.
    pub(crate) fn place(&self) -> String {
        place(&self.0.iter().map(Step::to_string).collect::<Vec<_>>())
    }
}

impl From<Action> for Step {
    fn from(action: Action) -> Self {
        Self::Action(action)
    }
}

impl Step {
    /// Whether it deals cards, and is no action.
    pub fn is_deal(self) -> bool {
        matches!(self, Self::Card(_) | Self::AnyCard | Self::Flop(_) | Self::AnyFlop)
    }
}

impl From<Flop> for Step {
    fn from(flop: Flop) -> Self {
        Self::Flop(flop)
    }
}

impl From<Card> for Step {
    fn from(card: Card) -> Self {
        Self::Card(card)
    }
}

impl<S: Into<Step>> FromIterator<S> for Line {
    fn from_iter<I: IntoIterator<Item = S>>(steps: I) -> Self {
        Self(Arc::new(steps.into_iter().map(Into::into).collect()))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Action(action) => action.fmt(f),
            Self::Bet(None) => f.pad("bet"),
            Self::Bet(Some(size)) => f.pad(&format!("bet {size}")),
            Self::Raise(None) => f.pad("raise"),
            Self::Raise(Some(size)) => f.pad(&format!("raise {size}")),
            Self::AllIn => f.pad("allin"),
            Self::Call(amount) => f.pad(&format!("call {amount}")),
            Self::CheckOrCall => f.pad("check or call"),
            Self::Total(total) => f.pad(&format!("total {total}")),
            Self::Card(card) => card.fmt(f),
            Self::AnyCard => f.pad("*"),
            Self::Flop(flop) => flop.fmt(f),
            Self::AnyFlop => f.pad("***"),
        }
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.iter().map(Step::to_string).collect::<Vec<_>>().join(", "))
    }
}

impl FromStr for Step {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        read_step(&steps(text).join(", "))
    }
}

impl FromStr for Line {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let steps = steps(text);
        if steps.len() > MAX_STEPS {
            return Err(Error::input(format!("a line has at most {MAX_ACTIONS} actions")));
        }
        steps.iter().map(|step| read_step(step)).collect()
    }
}

serde_as_text!(Line, Step);

/// Splits a line such as `Check, all-in` into the texts of its steps, in lower case and with one spelling of `allin`.
pub(crate) fn steps(line: &str) -> Vec<String> {
    let line = line.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    if let Some(steps) = steps_of_pio_name(&line) {
        return steps;
    }
    let line = line.replace("all-in", "allin").replace("all in", "allin");
    let mut steps = Vec::<String>::new();
    for piece in line.split(',').filter(|piece| !piece.trim().is_empty()) {
        match steps.last_mut() {
            // No step is a bare number, so `bet 40,5` is one, to be refused as a whole.
            Some(last) if piece.bytes().all(|byte| byte.is_ascii_digit()) => last.extend([",", piece]),
            _ => steps.push(piece.trim().into()),
        }
    }
    steps
}

/// Spells the steps of a name such as `r:0:c:b182:?` in our words. Returns `None` for a text of another kind.
fn steps_of_pio_name(name: &str) -> Option<Vec<String>> {
    let mut tokens = name.split_terminator(':').map(str::trim);
    if tokens.next() != Some("r") || tokens.next().is_some_and(|root| root != "0") {
        return None;
    }
    let step = |token: &str| match (token, token.strip_prefix('b').and_then(number::plain)) {
        ("c", _) => Step::CheckOrCall.to_string(),
        ("f", _) => Action::Fold.to_string(),
        ("?", _) => Step::AnyCard.to_string(),
        (_, Some(total)) => Step::Total(total).to_string(),
        _ => token.into(),
    };
    Some(tokens.map(step).collect())
}

/// Reads one of the [`steps`].
fn read_step(text: &str) -> Result<Step> {
    let (verb, rest) = text.split_at(text.find(|c: char| !c.is_alphabetic()).unwrap_or(text.len()));
    let rest = rest.trim();
    let refusal = || {
        Error::input(format!(
            "{} is not an action or a card; write `fold`, `check`, `call`, `allin`, a bet or raise as in `bet 66`, \
             `bet 33%` and `raise 3x`, or a card such as `Qh`{}",
            quote(text),
            comma_hint(text)
        ))
    };
    Ok(match (verb, rest, number::unsigned(rest)) {
        ("", "*", _) => Step::AnyCard,
        ("", "***", _) => Step::AnyFlop,
        ("fold", "", _) => Action::Fold.into(),
        ("check", "", _) => Action::Check.into(),
        ("call", "", _) => Action::Call.into(),
        ("bet", "", _) => Step::Bet(None),
        ("raise", "", _) => Step::Raise(None),
        ("allin", "", _) => Step::AllIn,
        ("check", "or call", _) => Step::CheckOrCall,
        ("total", _, Some(total)) => Step::Total(total),
        ("call", _, Some(amount)) => Step::Call(amount),
        ("bet", _, Some(total)) => Action::Bet(total).into(),
        ("raise", _, Some(total)) => Action::Raise(total).into(),
        ("allin", _, Some(total)) => Action::AllIn(total).into(),
        // A bare number is chips in a line and per cent in a list of sizes, so it must not be read as a size.
        _ if rest.contains([',', ';']) || rest.parse::<f64>().is_ok() => return Err(refusal()),
        ("bet", ..) => Step::Bet(Some(size::parse_one(rest, Purpose::Bet)?)),
        ("raise", ..) => Step::Raise(Some(size::parse_one(rest, Purpose::Raise)?)),
        _ => text.parse().map(Step::Card).or_else(|_| text.parse().map(Step::Flop)).map_err(|_| refusal())?,
    })
}
