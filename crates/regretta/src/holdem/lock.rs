//! Decisions of a spot at which some hands play a fixed strategy.
//!
//! A [`Lock`] gives some hands one strategy, and a `table` gives each hand on each board its own. A spot's `list` has both, and
//! its `index` finds the one that holds a hand.

mod index;
mod list;
mod rebase;
mod table;

use std::collections::BTreeMap;

pub(crate) use self::index::DecisionLocks;
pub(crate) use self::list::{LockedDecision, Locks};
pub(crate) use self::table::{Table, is_free};
use super::betting::{BettingTree, NodeId};
use super::cards::bits;
use super::spot::Walker;
use super::symmetry::{Renaming, rename, rename_both};
use super::{Card, Combo, Line, LockSpec, Range, Step};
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

pub(super) fn check_length(line: &str) -> Result<()> {
    if line.len() <= MAX_LINE_BYTES {
        return Ok(());
    }
    Err(Error::limit(format!("a lock's line has at most {MAX_LINE_BYTES} bytes, with its amounts")))
}

pub(super) fn parse_line(line: &str) -> Result<Line> {
    check_length(line)?;
    line.parse()
}

/// The hands of a range that is given for a lock.
pub(crate) fn hands(range: &Range) -> Result<Vec<Combo>> {
    match range.combos().find(|&(_, weight)| weight != 1.0) {
        None => Ok(range.combos().map(|(combo, _)| combo).collect()),
        Some((combo, weight)) => Err(Error::input(format!(
            "a hand is locked or not, and {combo} has the weight {weight}; to mix, give its actions frequencies"
        ))),
    }
}

/// A lock whose line has been followed to its decision. Where two hold for one hand, the later counts.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Lock {
    /// The line, with each action by its own name.
    pub line: Line,
    pub node: NodeId,
    pub player: Player,
    pub scope: LockScope,
    /// The probability of each action.
    pub strategy: Vec<f64>,
}

/// The cards and the hands for which a lock holds. They are known without the tree.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct LockScope {
    /// The card of each deal on its line. `None` is any.
    pub cards: Vec<Option<Card>>,
    /// The hands, in order. `None` is all.
    pub hands: Option<Vec<Combo>>,
}

impl LockScope {
    pub(crate) fn of(spec: &LockSpec) -> Self {
        let mut hands = spec.hands.clone();
        if let Some(hands) = &mut hands {
            hands.sort_unstable();
            hands.dedup();
        }
        Self { cards: spec.line.cards().collect(), hands }
    }

    /// Whether renaming the suits of a spot on `board` leaves it the same.
    pub(crate) fn is_kept_by(&self, suits: Renaming, board: &[Card]) -> bool {
        let named: Vec<Card> = self.cards.iter().flatten().copied().collect();
        let seen = bits(board) | bits(&named);
        let mut live = self.hands.iter().flatten().filter(|combo| combo.bits() & seen == 0);
        named.iter().all(|&card| rename(suits, card) == card)
            && live.all(|&combo| self.holds(rename_both(suits, combo)))
    }

    /// Whether it holds after the cards `dealt` since the root.
    pub(crate) fn is_on(&self, dealt: &[Card]) -> bool {
        self.cards.iter().zip(dealt).all(|(card, &dealt)| card.is_none_or(|card| card == dealt))
    }

    pub(crate) fn holds(&self, combo: Combo) -> bool {
        self.hands.as_ref().is_none_or(|hands| hands.binary_search(&combo).is_ok())
    }
}

impl Lock {
    /// Shares its line with the lock before it, if they have the same. A file may give one line to many locks.
    pub(crate) fn sharing_line_with(mut self, before: Option<&Self>) -> Self {
        if let Some(before) = before.filter(|before| before.line == self.line) {
            self.line = before.line.clone();
        }
        self
    }

    pub(crate) fn from_spec(root: Walker, spec: &LockSpec) -> Result<Self> {
        let strategy = |walker: &Walker| {
            mix::from_names(&spec.frequencies, walker.actions().len(), |step| walker.choose(step))
        };
        Self::new(root, spec, strategy).map_err(|error| error.at("cannot lock"))
    }

    /// Takes the line and the hands of `spec`, and what `strategy` gives for the decision at the end of the line.
    pub(crate) fn new(
        root: Walker,
        spec: &LockSpec,
        strategy: impl FnOnce(&Walker) -> Result<Vec<f64>>,
    ) -> Result<Self> {
        if spec.hands.as_ref().is_some_and(Vec::is_empty) {
            return Err(Error::input("a lock's hands are none; name some, or leave them out for all"));
        }
        let walker = root.follow(&spec.line)?;
        let player = walker.player()?;
        let strategy = strategy(&walker)?;
        // This spelling is saved, and must be read again.
        check_length(&walker.line().to_string())?;
        Ok(Self {
            line: walker.line().clone(),
            node: walker.id(),
            player,
            scope: LockScope { cards: walker.line().cards().collect(), ..LockScope::of(spec) },
            strategy,
        })
    }

    /// Locks each of some `hands` to its own strategy, at a decision of the root's street. `strategies` has the
    /// probabilities of each hand in turn. The line is empty.
    pub(crate) fn dense(node: NodeId, player: Player, hands: Vec<Combo>, strategies: Vec<f64>) -> Vec<Self> {
        let actions = (strategies.len() / hands.len().max(1)).max(1);
        Self::by_hand(&Line::default(), node, player, hands.into_iter().zip(strategies.chunks(actions)))
    }

    /// Makes one lock of all the hands that play alike, so that strategies which treat suits alike keep the symmetry.
    pub(crate) fn by_hand<'a>(
        line: &Line,
        node: NodeId,
        player: Player,
        strategies: impl IntoIterator<Item = (Combo, &'a [f64])>,
    ) -> Vec<Self> {
        let mut alike = BTreeMap::<Vec<u64>, Vec<Combo>>::new();
        for (combo, strategy) in strategies {
            alike.entry(strategy.iter().map(|share| share.to_bits()).collect()).or_default().push(combo);
        }
        let lock = |(strategy, mut hands): (Vec<u64>, Vec<Combo>)| {
            hands.sort_unstable();
            let scope = LockScope { cards: line.cards().collect(), hands: Some(hands) };
            let strategy = strategy.into_iter().map(f64::from_bits).collect();
            Self { line: line.clone(), node, player, scope, strategy }
        };
        alike.into_iter().map(lock).collect()
    }

    pub(crate) fn to_spec(&self, tree: &BettingTree) -> LockSpec {
        let shares = tree.node(self.node).actions().iter().zip(&self.strategy);
        let taken = shares
            .filter(|&(_, &share)| share > 0.0)
            .map(|(&(action, _), &share)| (Step::from(action), share));
        LockSpec::new(self.line.clone(), self.scope.hands.clone(), taken.collect())
    }
}
