//! Decisions of a spot at which some hands play a fixed strategy.

mod index;

use std::fmt;

pub(crate) use self::index::{DecisionLocks, Locks};
use super::betting::{BettingTree, Node, NodeId};
use super::cards::bits;
use super::line::{choose, steps};
use super::symmetry::{Renaming, rename, rename_both};
use super::{Action, Card, Combo, Range};
use crate::message::place;
use crate::{Error, Player, Result, mix};

/// In a line it stands for every card.
pub(crate) const ANY_CARD: &str = "*";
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
    pub line: String,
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
        let card = |step: String| if step == ANY_CARD { Some(None) } else { step.parse().ok().map(Some) };
        Ok(Self {
            cards: steps(line).into_iter().filter_map(card).collect(),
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
    /// `reach` is that of the line, and `strategy` is given the actions at the end of the line.
    pub(crate) fn new(
        (tree, board): (&BettingTree, &[Card]),
        line: &str,
        reach: Reach,
        strategy: impl FnOnce(&[(Action, NodeId)], &[String]) -> Result<Vec<f64>>,
    ) -> Result<Self> {
        let (node, path) = follow(tree, board, line)?;
        let Node::Decision { actions, .. } = tree.node(node) else {
            return Err(no_decision(tree, node, &path));
        };
        let (strategy, line) = (strategy(actions, &path)?, path.join(", "));
        // This spelling is saved, and must be read again.
        check_length(&line)?;
        Ok(Self { line, node, reach, strategy })
    }

    /// With the frequencies of some actions, by their names.
    pub(crate) fn named(
        spot: (&BettingTree, &[Card]),
        line: &str,
        reach: Reach,
        frequencies: &[(impl AsRef<str>, f64)],
    ) -> Result<Self> {
        let strategy = |actions: &[_], path: &[_]| {
            mix::from_names(frequencies, actions.len(), |name| choose(&steps(name).join(", "), actions, path))
        };
        Self::new(spot, line, reach, strategy).map_err(|error| error.at("cannot lock"))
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

/// The node that a line leads to, and the names of its steps.
fn follow(tree: &BettingTree, board: &[Card], line: &str) -> Result<(NodeId, Vec<String>)> {
    let (mut node, mut path, mut seen) = (NodeId(0), Vec::new(), bits(board));
    for step in steps(line) {
        let (name, next) = match (tree.node(node), step.parse::<Card>()) {
            (Node::Decision { actions, .. }, _) => {
                let (action, child) = actions[choose(&step, actions, &path)?];
                (action.to_string(), child)
            }
            (&Node::Deal { next }, _) if step == ANY_CARD => (step, next),
            (Node::Deal { .. }, Ok(card)) if seen & card.bit() != 0 => {
                return Err(Error::input(format!(
                    "`{card}` cannot come {}: it is on the board already",
                    place(&path)
                )));
            }
            (&Node::Deal { next }, Ok(card)) => {
                seen |= card.bit();
                (card.to_string(), next)
            }
            _ => return Err(no_decision(tree, node, &path)),
        };
        path.push(name);
        node = next;
    }
    Ok((node, path))
}

fn no_decision(tree: &BettingTree, node: NodeId, path: &[String]) -> Error {
    Error::input(match *tree.node(node) {
        Node::Deal { next } if matches!(tree.node(next), Node::Decision { .. }) => {
            format!("a card comes {}; name it next, or write `{ANY_CARD}` for every card", place(path))
        }
        _ => format!("nobody acts {}: the betting is over", place(path)),
    })
}
