//! The trait with which a game is defined.

use std::fmt::Display;
use std::hash::Hash;

/// The rules of a finite game. [`GameTree::build`](crate::GameTree::build) walks them once, and the solver never calls
/// them. A [`Sampler`](crate::sampling::Sampler) plays by them if their tree is too large.
///
/// Simultaneous moves are written as moves in turn that the later players do not see. Every method must
/// give the same answer whenever it is asked the same question.
pub trait Game {
    /// All that has happened so far, hidden parts included.
    type State;
    /// A move by a player or by chance. It displays as the action's name.
    type Action: Display + Hash + Eq + Clone;

    /// The number of players, without chance.
    fn players(&self) -> usize;

    /// The state before any move.
    fn root(&self) -> Self::State;

    /// For a game that draws its own chance and cannot list it: the state before any move, with all draws following from
    /// `seed`. Such a game has no tree, and only a [`Sampler`](crate::sampling::Sampler) solves it.
    fn seeded_root(&self, _seed: u64) -> Option<Self::State> {
        None
    }

    /// Who moves in `state` and what they may do, or the payoffs if the game is over.
    fn turn(&self, state: &Self::State) -> Turn<Self::Action>;

    /// The state that follows one of the actions that [`turn`](Self::turn) listed.
    fn play(&self, state: &Self::State, action: &Self::Action) -> Self::State;

    /// What `player`, who is to move, knows in `state`. States in which one player gets the same text form
    /// one infoset, and the text is its name.
    fn infoset(&self, state: &Self::State, player: Player) -> String;

    /// The name of the game.
    fn title(&self) -> String {
        String::new()
    }
}

/// What happens next in a state of a [`Game`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Turn<A> {
    /// A player chooses one of these actions. All states of an infoset list them in the same order.
    Decision(Player, Vec<A>),
    /// Chance draws one of these actions, each with its probability.
    Chance(Vec<(A, f64)>),
    /// The game is over, with one payoff for each player.
    Terminal(Vec<f64>),
}

impl<A> Turn<A> {
    /// Chance draws one of these actions, all equally likely.
    pub fn uniform(actions: impl IntoIterator<Item = A>) -> Self {
        let mut draws: Vec<(A, f64)> = actions.into_iter().map(|action| (action, 0.0)).collect();
        let probability = 1.0 / draws.len() as f64;
        draws.iter_mut().for_each(|draw| draw.1 = probability);
        Self::Chance(draws)
    }
}

/// A player's position in the order of players, from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(transparent)]
pub struct Player(pub usize);
