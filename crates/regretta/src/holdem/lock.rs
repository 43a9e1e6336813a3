//! Decisions of a spot at which some hands play a fixed strategy.

mod index;

use std::fmt;

pub(crate) use self::index::{DecisionLocks, Locks};
use super::betting::{BettingTree, Node, NodeId};
use super::cards::bits;
use super::spot::Walker;
use super::symmetry::{Renaming, rename, rename_both};
use super::{Action, Card, Combo, Line, Range};
use crate::{Error, Player, Result, mix};

/// The most locks of a spot. Each takes memory for its hands, and time to find the symmetry that it keeps.
const MAX_LOCKS: usize = 100_000;
/// The most bytes of a lock's line. A file may give one line to many locks.
const MAX_LINE_BYTES: usize = 4096;

pub(crate) fn check_count(locks: usize) -> Result<()> {
    if locks <= MAX_LOCKS {
        return Ok(());
    }
    Err(Error::limit(format!("a spot has at most {MAX_LOCKS} locks; lock hands that play alike together")))
}

fn check_length(line: &str) -> Result<()> {
    if line.len() <= MAX_LINE_BYTES {
        return Ok(());
    }
    Err(Error::limit(format!("a lock's line has at most {MAX_LINE_BYTES} bytes, with its amounts")))
}

/// Where two locks hold for one hand, the later counts.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Lock {
    /// With each action's own name.
    pub line: Line,
    pub node: NodeId,
    pub reach: Reach,
    /// The probability of each action.
    pub strategy: Vec<f64>,
}

/// The cards and the hands for which a lock holds. They are known without the tree.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Reach {
    /// For each deal on its line; `None` is any.
    pub cards: Vec<Option<Card>>,
    /// In order; `None` is all.
    pub hands: Option<Vec<Combo>>,
}

impl Reach {
    pub(crate) fn new(line: &str, hands: Option<&Range>) -> Result<Self> {
        check_length(line)?;
        if let Some((combo, weight)) =
            hands.and_then(|hands| hands.combos().find(|&(_, weight)| weight != 1.0))
        {
            return Err(Error::input(format!(
                "a hand is locked or not, and {combo} has the weight {weight}; to mix, give its actions frequencies"
            )));
        }
        if hands.is_some_and(|hands| hands.combos().next().is_none()) {
            return Err(Error::input("a lock's hands are none; name some, or leave them out for all"));
        }
        Ok(Self {
            cards: line.parse::<Line>()?.cards().collect(),
            hands: hands.map(|hands| hands.combos().map(|(combo, _)| combo).collect()),
        })
    }

    /// Whether renaming the suits of a spot on `board` leaves it the same.
    pub(crate) fn is_kept_by(&self, suits: Renaming, board: &[Card]) -> bool {
        let named: Vec<Card> = self.cards.iter().flatten().copied().collect();
        let seen = bits(board) | bits(&named);
        let mut live = self.hands.iter().flatten().filter(|combo| combo.bits() & seen == 0);
        named.iter().all(|&card| rename(suits, card) == card)
            && live.all(|&combo| self.holds(rename_both(suits, combo)))
    }

    /// `dealt` are the cards since the root.
    pub(crate) fn is_on(&self, dealt: &[Card]) -> bool {
        self.cards.iter().zip(dealt).all(|(card, &dealt)| card.is_none_or(|card| card == dealt))
    }

    pub(crate) fn holds(&self, combo: Combo) -> bool {
        self.hands.as_ref().is_none_or(|hands| hands.binary_search(&combo).is_ok())
    }
}

impl Lock {
    /// `reach` is that of the line, and `strategy` is given the decision at the end of the line.
    pub(crate) fn new(
        root: Walker,
        line: &Line,
        reach: Reach,
        strategy: impl FnOnce(&Walker) -> Result<Vec<f64>>,
    ) -> Result<Self> {
        let walker = root.follow(line)?;
        walker.check_decision()?;
        let strategy = strategy(&walker)?;
        // This spelling is saved, and must be read again.
        check_length(&walker.line().to_string())?;
        Ok(Self { line: walker.line().clone(), node: walker.id(), reach, strategy })
    }

    /// With the frequencies of some actions, by their names.
    pub(crate) fn named(
        root: Walker,
        line: &str,
        reach: Reach,
        frequencies: &[(impl AsRef<str>, f64)],
    ) -> Result<Self> {
        let strategy = |walker: &Walker| {
            mix::from_names(frequencies, walker.actions().len(), |name| walker.choose(walker.read(name)?))
        };
        line.parse()
            .and_then(|line| Self::new(root, &line, reach, strategy))
            .map_err(|error| error.at("cannot lock"))
    }

    pub(crate) fn decision<'a>(&self, tree: &'a BettingTree) -> (Player, &'a [(Action, NodeId)]) {
        let Node::Decision { player, actions } = tree.node(self.node) else {
            unreachable!("a lock is at a decision")
        };
        (*player, actions)
    }

    pub(crate) fn hands(&self) -> Option<Range> {
        self.reach.hands.as_ref().map(|hands| Range::from_combos(hands.iter().map(|&combo| (combo, 1.0))))
    }

    /// As a table of a spot file.
    pub(crate) fn to_toml(&self, tree: &BettingTree) -> impl fmt::Display {
        let taken = self.decision(tree).1.iter().zip(&self.strategy).filter(|&(_, &share)| share > 0.0);
        let shares: Vec<_> = taken.map(|((action, _), share)| format!("\"{action}\" = {share:?}")).collect();
        let key = self.hands().map_or("strategy".into(), |hands| format!("hands.\"{hands}\""));
        format!("\n[[lock]]\nline = \"{}\"\n{key} = {{ {} }}\n", self.line, shares.join(", "))
    }
}
