//! Moves through a solved game tree.

use serde::Serialize;

use super::InfosetStrategy;
use crate::game::{Lookup, Node, Tree, find};
use crate::{Error, Player, Result, Solution};

/// A history of a solved game tree. [`Solution::cursor`] gives the root.
///
/// A cursor never changes: a step gives a new one. It shares the numbers of its solution. Actions are named by their
/// position, counted from 0.
///
/// ```
/// use regretta::{GameTree, Options, Stop, TreeNodeKind};
///
/// let options = Options::default();
/// let game = GameTree::load("kuhn_poker", &options.limits)?;
/// let solution = regretta::solve(&game, &options, &Stop::at_iterations(10))?;
///
/// let end = solution.cursor().follow("K, Q, bet")?.play(1)?;
/// assert_eq!((end.kind(), end.payoffs()), (TreeNodeKind::Terminal, Some(&[2.0, -2.0][..])));
/// # Ok::<(), regretta::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct TreeCursor {
    solution: Solution,
    history: History,
    path: Vec<Edge>,
}

#[derive(Debug, Clone, Copy)]
struct History {
    /// Its place in the tree's prefix order.
    index: usize,
    node: Node,
}

/// An action that was taken on the way.
#[derive(Debug, Clone, Copy)]
struct Edge {
    from: History,
    action: usize,
}

/// What happens at a [`TreeCursor`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TreeNodeKind {
    /// This player acts.
    Decision(Player),
    /// Chance acts.
    Chance,
    /// The game is over.
    Terminal,
}

/// An action on the way to a [`TreeCursor`].
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct TreeStep<'a> {
    /// Who took it. It is `None` for chance.
    #[cfg_attr(feature = "typescript", ts(type = "Maybe"))]
    pub player: Option<Player>,
    /// Its name.
    pub name: &'a str,
    /// Its position among the actions there.
    pub position: usize,
    /// How often it is taken there.
    pub probability: f64,
}

impl Solution {
    /// A cursor at the root, from which every history can be read.
    pub fn cursor(&self) -> TreeCursor {
        let node = self.game.tree.nodes().next().expect("a game has a root");
        TreeCursor { solution: self.clone(), history: History { index: 0, node }, path: Vec::new() }
    }
}

impl InfosetStrategy<'_> {
    /// A cursor at the first of the infoset's histories. It takes a pass over the game up to there.
    pub fn first_history(&self) -> TreeCursor {
        let tree = &self.solution.game.tree;
        let history = tree.nodes().take_while(|&node| node != Node::Decision(self.infoset)).count();
        self.solution.cursor().descend(history)
    }
}

impl TreeCursor {
    /// What happens here.
    pub fn kind(&self) -> TreeNodeKind {
        match self.history.node {
            Node::Decision(infoset) => TreeNodeKind::Decision(self.tree().infoset(infoset).player()),
            Node::Chance(_) => TreeNodeKind::Chance,
            Node::Terminal(_) => TreeNodeKind::Terminal,
        }
    }

    /// The infoset of a decision. Its values are those of the whole infoset, and not of this one history.
    pub fn infoset(&self) -> Option<InfosetStrategy<'_>> {
        self.infoset_of(self.history)
    }

    /// The name of each action of a player or of chance.
    pub fn actions(&self) -> Vec<&str> {
        self.actions_of(self.history).collect()
    }

    /// The probability of each action of a player or of chance.
    pub fn frequencies(&self) -> &[f64] {
        self.frequencies_of(self.history)
    }

    /// Each player's payoff, if the game is over.
    pub fn payoffs(&self) -> Option<&[f64]> {
        let Node::Terminal(outcome) = self.history.node else { return None };
        Some(self.tree().payoffs(outcome))
    }

    /// The actions that lead here.
    pub fn steps(&self) -> impl ExactSizeIterator<Item = TreeStep<'_>> {
        self.path.iter().map(|&Edge { from, action }| TreeStep {
            player: self.infoset_of(from).map(|infoset| infoset.player()),
            name: self.actions_of(from).nth(action).unwrap_or_default(),
            position: action,
            probability: self.frequencies_of(from)[action],
        })
    }

    /// The probability that play comes to this history.
    pub fn reach(&self) -> f64 {
        self.steps().map(|step| step.probability).product()
    }

    /// The history after each action.
    pub fn children(&self) -> impl Iterator<Item = Self> + use<> {
        let parent = self.clone();
        (0..).map_while(move |action| parent.play(action).ok())
    }

    /// The history one step back. The root has none.
    pub fn parent(&self) -> Option<Self> {
        let (last, path) = self.path.split_last()?;
        Some(Self { solution: self.solution.clone(), history: last.from, path: path.into() })
    }

    /// Takes the action at a position.
    ///
    /// # Errors
    ///
    /// If there are fewer actions.
    pub fn play(&self, action: usize) -> Result<Self> {
        self.play_path(&[action])
    }

    /// Takes the actions at these positions, one after another.
    ///
    /// # Errors
    ///
    /// As for [`play`](Self::play).
    pub fn play_path(&self, actions: &[usize]) -> Result<Self> {
        let mut cursor = self.clone();
        for &action in actions {
            let from = cursor.history;
            let count = self.frequencies_of(from).len();
            if action >= count {
                return Err(Error::input(format!(
                    "step {} of the path takes action {action}, counted from 0, but there are {count} actions there",
                    cursor.path.len() + 1
                )));
            }
            let index = (0..action).try_fold(from.index + 1, |child, _| self.tree().end_of(child))?;
            cursor.history = History { index, node: self.tree().history(index)? };
            cursor.path.push(Edge { from, action });
        }
        Ok(cursor)
    }

    /// Plays a line such as `K, Q, bet` from here on, as [`Solution::infoset_at`] reads it.
    ///
    /// # Errors
    ///
    /// If an action does not exist. The message lists what could come next.
    pub fn follow(&self, line: &str) -> Result<Self> {
        let names = self.steps().map(|step| step.name.into()).collect();
        let (history, _) = find::follow(self.tree(), self.history.index, names, line)?;
        Ok(self.descend(history))
    }

    /// Moves to a history under this one, through all that lie between them in prefix order.
    fn descend(&self, target: usize) -> Self {
        let mut cursor = self.clone();
        for (index, node) in self.tree().nodes().enumerate().take(target + 1).skip(self.history.index + 1) {
            // The next history is the first child, or else the next child of the nearest history that has one left.
            let mut edge = Edge { from: cursor.history, action: 0 };
            while edge.action == self.frequencies_of(edge.from).len()
                && let Some(above) = cursor.path.pop()
            {
                edge = Edge { action: above.action + 1, ..above };
            }
            cursor.path.push(edge);
            cursor.history = History { index, node };
        }
        cursor
    }

    fn tree(&self) -> &Tree {
        &self.solution.game.tree
    }

    fn infoset_of(&self, history: History) -> Option<InfosetStrategy<'_>> {
        let Node::Decision(infoset) = history.node else { return None };
        Some(InfosetStrategy { solution: &self.solution, infoset })
    }

    fn actions_of(&self, history: History) -> impl Iterator<Item = &str> {
        // A tree in memory cannot fail to give its actions.
        let actions = self.tree().actions(history.node).ok().flatten();
        actions.into_iter().flat_map(|actions| self.tree().action_names(actions))
    }

    fn frequencies_of(&self, history: History) -> &[f64] {
        match history.node {
            Node::Decision(infoset) => InfosetStrategy { solution: &self.solution, infoset }.frequencies(),
            Node::Chance(lottery) => self.tree().probabilities(lottery),
            Node::Terminal(_) => &[],
        }
    }
}
