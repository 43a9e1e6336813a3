//! A mistake that one player makes at many decisions, as plain data.

use std::fmt;
use std::str::FromStr;

use super::{Draw, HandClass, Line, MadeHand, Range, Step, Street, lock};
use crate::message::quote;
use crate::{Error, Player, Result};

/// The most leaks of a spot, and of one call. Each takes a walk of the betting tree.
const MAX_LEAKS: usize = 100;

/// How a player misplays an action, at every decision that has it and fits the other fields.
///
/// An action is named as in a [`Line`], but that `bet` stands for every bet and `raise` for every raise, all-ins included.
///
/// ```
/// use regretta::Player;
/// use regretta::holdem::{Action, Street};
/// use regretta::leaks::{Change, Leak};
///
/// // IP folds top pair to a bet on the river 1.3 times as often as the baseline does.
/// let mut leak = Leak::new(Player(1), Action::Fold, Change::Times(1.3));
/// leak.street = Some(Street::River);
/// leak.facing = Some("bet".parse()?);
/// leak.classes = vec!["top pair".parse()?];
/// # Ok::<(), regretta::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Leak {
    /// Who has it.
    pub player: Player,
    /// The action that is taken too often or too rarely.
    pub action: Step,
    /// What becomes of that action.
    pub change: Change,
    /// It holds on this street only.
    pub street: Option<Street>,
    /// It holds only where this is the opponent's last action, on the same street.
    pub facing: Option<Step>,
    /// It holds only at and after the end of this line, in which `*` is every card.
    pub line: Line,
    /// Whether it holds at the end of that line alone, and not after it.
    pub only_there: bool,
    /// It holds only for these hands, which have no weights.
    pub hands: Option<Range>,
    /// If there are any, it holds only for the hands that are in one of them on the board of the decision.
    pub classes: Vec<Holding>,
}

/// What a [`Leak`] does to its action.
///
/// A *frequency* is how often the leak's hands together take the action at one decision on one board, with the ranges that
/// the baseline brings there. It is changed by moving the hands that lose least against the baseline, and stops at 0 and 1.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Change {
    /// It is never taken, unless it is all that the player can do.
    Never,
    /// Its frequency becomes this.
    Frequency(f64),
    /// Its frequency is multiplied: with 1.3, the baseline's 40% becomes 52%.
    Times(f64),
    /// Its frequency is added to: with 0.3, the baseline's 40% becomes 70%.
    Plus(f64),
    /// The player gets so many chips each time, from outside the pot, or pays them if they are negative. That player's values
    /// include them, and the opponent's do not change.
    Incentive(f64),
}

/// One half of a [`HandClass`]. It displays as, and parses from, a name such as `Top pair` or `Flush draw`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Holding {
    /// The hands that have made this.
    Made(MadeHand),
    /// The hands that have this draw.
    Draw(Draw),
}

impl Leak {
    /// A leak of all hands, wherever the player has the action.
    pub fn new(player: Player, action: impl Into<Step>, change: Change) -> Self {
        Self {
            player,
            action: action.into(),
            change,
            street: None,
            facing: None,
            line: Line::default(),
            only_there: false,
            hands: None,
            classes: Vec::new(),
        }
    }

    pub(crate) fn check_count(leaks: usize) -> Result<()> {
        if leaks <= MAX_LEAKS {
            return Ok(());
        }
        Err(Error::limit(format!("a spot has at most {MAX_LEAKS} leaks")))
    }

    /// Whether it holds for all hands, and for all cards but the first that its line has `dealt` already.
    pub(crate) fn is_for_all(&self, dealt: usize) -> bool {
        self.hands.is_none()
            && self.classes.is_empty()
            && self.line.cards().skip(dealt).all(|card| card.is_none())
    }

    /// Checks all that needs no spot.
    pub(crate) fn check(&self) -> Result<()> {
        super::seat(self.player)?;
        if let Some(card) = [self.action].into_iter().chain(self.facing).find(|step| step.is_deal()) {
            return Err(Error::input(format!("`{card}` is no action; name a card in the leak's `line`")));
        }
        if let Some(hands) = &self.hands
            && lock::hands(hands)?.is_empty()
        {
            return Err(Error::input("its hands are none; name some, or leave them out for all"));
        }
        let (number, bounds, advice) = match self.change {
            Change::Never => return Ok(()),
            Change::Frequency(share) => (share, 0.0..=1.0, "a frequency is from 0 to 1"),
            Change::Times(factor) => (factor, 0.0..=f64::MAX, "a factor is a finite number from 0 up"),
            Change::Plus(share) => (share, -1.0..=1.0, "what is added to a frequency is from -1 to 1"),
            Change::Incentive(chips) => {
                (chips, f64::MIN..=f64::MAX, "an incentive is a finite number of chips")
            }
        };
        if bounds.contains(&number) { Ok(()) } else { Err(Error::input(format!("{advice}, not {number}"))) }
    }

    /// Names it, for a message.
    pub(crate) fn title(&self) -> String {
        match self.player {
            Player(0) => format!("the leak of OOP's `{}`", self.action),
            Player(1) => format!("the leak of IP's `{}`", self.action),
            _ => "a leak".into(),
        }
    }
}

impl Holding {
    /// Every made hand from the strongest down, and then every draw.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        MadeHand::ALL.iter().copied().map(Self::Made).chain(Draw::ALL.iter().copied().map(Self::Draw))
    }

    pub(crate) fn includes(self, class: HandClass) -> bool {
        self == Self::Made(class.made) || self == Self::Draw(class.draw)
    }
}

impl fmt::Display for Holding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Made(made) => made.fmt(f),
            Self::Draw(draw) => draw.fmt(f),
        }
    }
}

impl FromStr for Holding {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let all = Self::all();
        all.clone().find(|holding| holding.to_string().eq_ignore_ascii_case(text.trim())).ok_or_else(|| {
            let names: Vec<_> = all.map(|holding| holding.to_string().to_lowercase()).collect();
            Error::input(format!("{} is no class of hands; they are {}", quote(text), names.join(", ")))
        })
    }
}
