//! The public face of a walker: a spot's betting tree, before anything is solved.

use super::{Spot, SpotData, Walker};
use crate::holdem::betting::{Node, NodeId};
use crate::holdem::{Action, Card, Combo, Flop, Line, ShowdownPayoffs, Step, Street};
use crate::{Player, Result};

/// What happens at a node of a spot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NodeKind {
    /// This player acts.
    Decision(Player),
    /// A card comes, and the betting goes on.
    Chance,
    /// A player has folded.
    Fold,
    /// The betting is over. After an all-in the board may lack cards, and the values are means over them.
    Showdown,
}

/// A node of a spot's betting tree. Unlike a [`Cursor`](crate::Cursor) it needs no solution, and its line may have `*` for a card.
///
/// ```
/// use regretta::holdem::{Action, Spot};
/// use regretta::{Limits, NodeKind};
///
/// let text = "board = 'Ks 9d 7h 4c'\npot = 100\nstack = 300\nranges = { oop = 'AA', ip = 'QQ' }\nturn.bet = 50\nriver.bet = 50";
/// let deal = Spot::parse(text, &Limits::default())?.root().play_line(&"bet 50, call".parse()?)?;
/// assert_eq!((deal.kind(), deal.committed()), (NodeKind::Chance, [50.0, 50.0]));
/// assert_eq!(deal.play_line(&"*".parse()?)?.actions(), [Action::Check, Action::Bet(100.0)]);
/// # Ok::<(), regretta::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct BettingNode {
    spot: Spot,
    walker: Walker,
}

impl Spot {
    /// The root of its betting tree.
    pub fn root(&self) -> BettingNode {
        BettingNode { spot: self.clone(), walker: self.data.walker() }
    }
}

impl SpotData {
    pub(crate) fn kind(&self, id: NodeId) -> NodeKind {
        match self.tree.node(id) {
            Node::Decision { player, .. } => NodeKind::Decision(*player),
            Node::Deal { .. } if self.is_chance(id) => NodeKind::Chance,
            Node::Fold { .. } => NodeKind::Fold,
            Node::Deal { .. } | Node::Showdown { .. } => NodeKind::Showdown,
        }
    }
}

impl BettingNode {
    /// What happens here.
    pub fn kind(&self) -> NodeKind {
        self.spot.data.kind(self.walker.id())
    }

    /// The steps that lead here, with each amount in chips.
    pub fn line(&self) -> &Line {
        self.walker.line()
    }

    /// The cards at the root, and those that the line has named.
    pub fn board(&self) -> &[Card] {
        self.walker.board()
    }

    /// The street that is being played, or that has just ended.
    pub fn street(&self) -> Street {
        Street::after_cards(self.spot.board().len() + self.line().cards().count())
    }

    /// What each player has put in since the root.
    pub fn committed(&self) -> [f64; 2] {
        self.walker.committed()
    }

    /// What the player may do. Only a decision has actions.
    pub fn actions(&self) -> Vec<Action> {
        self.walker.actions().iter().map(|&(action, _)| action).collect()
    }

    /// Where the flop comes, one of each class of suits that is solved.
    pub fn flops(&self) -> Vec<Flop> {
        let is_due = self.kind() == NodeKind::Chance && self.street() == Street::Preflop;
        if is_due { self.spot.runouts().flops().collect() } else { Vec::new() }
    }

    /// What OOP and IP get, if the hand is over. After a fold the cards do not count, so a seat's three payoffs are equal.
    pub fn payoffs(&self) -> Option<[ShowdownPayoffs; 2]> {
        matches!(self.kind(), NodeKind::Fold | NodeKind::Showdown)
            .then(|| self.spot.data.tree.checkdown(self.walker.id()))
    }

    /// Whether each of the 1,326 combos is [locked](Spot::lock) here. Where the line has `*`, none is.
    pub fn locked(&self) -> Vec<bool> {
        let dealt: Option<Vec<Card>> = self.line().cards().collect();
        let locks = self.spot.data.locks.at(self.walker.id()).zip(dealt.as_ref());
        let locks = locks.map(|(locks, dealt)| locks.on(dealt));
        Combo::all()
            .map(|combo| locks.as_ref().is_some_and(|locks| locks.strategy(combo).is_some()))
            .collect()
    }

    /// Takes an action, or deals.
    ///
    /// # Errors
    ///
    /// If the step does not exist here, with a list of what could come.
    pub fn play(&self, step: impl Into<Step>) -> Result<Self> {
        let mut next = self.clone();
        if self.payoffs().is_some() {
            // The tree may go on to deal the cards of an all-in, which no line names.
            return Err(self.walker.betting_is_over());
        }
        next.walker.play(step.into())?;
        Ok(next)
    }

    /// Plays every step of a line from here on.
    ///
    /// # Errors
    ///
    /// As for [`play`](Self::play).
    pub fn play_line(&self, line: &Line) -> Result<Self> {
        line.steps().iter().try_fold(self.clone(), |node, &step| node.play(step))
    }
}
