//! Samples a game by its tree, which spares the calls of its rules.

use std::sync::Arc;

use fastrand::Rng;
use hashbrown::{HashMap, HashSet};

use super::arena::{Arena, Id, Place, Step, draw, list};
use crate::game::{Actions, Infoset, Node, PackedNode, key_of};
use crate::{GameTree, Result};

pub(super) struct TreeArena {
    pub game: GameTree,
    /// The histories, with the children of each side by side.
    histories: Vec<History>,
    infosets: Vec<Known>,
}

/// All that a traversal needs of a history or an infoset lies together, so that it waits for the memory once.
#[derive(Clone, Copy)]
struct History {
    node: PackedNode,
    first_child: u32,
}

#[derive(Clone, Copy)]
struct Known {
    id: Id,
    player: u32,
    actions: u32,
}

impl TreeArena {
    /// Returns the memory of the tree, its evaluation and its arena.
    pub(super) fn bytes(game: &GameTree) -> u64 {
        let tree = &*game.tree;
        // An infoset is also in a set while the ids are made, and later has a hint in two tables.
        let infoset = size_of::<Known>() + 3 * size_of::<Id>();
        game.memory_bytes(None)
            + (tree.nodes().len() * size_of::<History>() + tree.infosets.len() * infoset) as u64
    }

    /// Its infosets have the ids that the game's rules would give them, which depend on whether it is played as keyed.
    pub(super) fn new(game: &GameTree, is_keyed: bool) -> Self {
        let ids = if is_keyed { keyed_ids(game) } else { ids(game) };
        let infosets = game.tree.infosets.iter().zip(ids);
        let infosets = infosets.map(|(data, id)| Known {
            id,
            player: data.player().0 as u32,
            actions: data.actions.count,
        });
        Self { game: game.clone(), histories: histories(game), infosets: infosets.collect() }
    }

    pub(super) fn id(&self, infoset: usize) -> Id {
        self.infosets[infoset].id
    }
}

fn histories(game: &GameTree) -> Vec<History> {
    let tree = &*game.tree;
    let mut histories: Vec<History> =
        tree.nodes().map(|node| History { node: PackedNode::new(node), first_child: 0 }).collect();
    // The places of the histories that come next in prefix order, from the last to the first.
    let mut pending = vec![0];
    let mut end = 1;
    for node in tree.nodes() {
        histories[pending.pop().unwrap_or_default() as usize] =
            History { node: PackedNode::new(node), first_child: end };
        let children = match node {
            Node::Decision(infoset) => tree.infoset(infoset).actions.count,
            Node::Chance(lottery) => tree.probabilities(lottery).len() as u32,
            Node::Terminal(_) => 0,
        };
        pending.extend((end..end + children).rev());
        end += children;
    }
    histories
}

fn keyed_ids(game: &GameTree) -> Vec<Id> {
    game.infosets().map(|infoset| Id::new(infoset.player().0 as u64, infoset.key())).collect()
}

/// The infosets of a bucket have the id of its first.
fn ids(game: &GameTree) -> Vec<Id> {
    let tree = &*game.tree;
    let mut recall: Vec<u64> = (0..tree.players() as u64).collect();
    let mut ids = Vec::with_capacity(tree.infosets.len());
    let mut taken = HashSet::new();
    for (infoset, data) in game.infosets().zip(&tree.infosets) {
        let parent = recall[data.parent.0 as usize];
        let mut id = Id::new(parent, infoset.key());
        // The parts of an infoset differ in their parents, but a user's own names may only look like theirs.
        if !taken.insert(id.0) {
            id = Id::new(!parent, infoset.name());
        }
        recall.extend((0..data.actions.count as usize).map(|action| id.after(action)));
        ids.push(id);
    }
    match &game.leaders {
        Some(leaders) => leaders.iter().map(|&leader| ids[leader as usize]).collect(),
        None => ids,
    }
}

impl Arena for TreeArena {
    type State = u32;
    /// The infoset, and the history's first child.
    type Choice = (Infoset, u32);
    type Cache = HashMap<Actions, Arc<str>>;

    fn players(&self) -> usize {
        self.game.tree.players()
    }

    fn known_infosets(&self) -> usize {
        self.infosets.len()
    }

    fn root(&self, _: u64) -> u32 {
        0
    }

    #[inline(always)]
    fn step(&self, state: u32, random: &mut Rng, hero: usize) -> Result<Step<Self>> {
        let tree = &*self.game.tree;
        let History { node, first_child } = self.histories[state as usize];
        let mut by_chance = |probabilities| Step::Moved(first_child + draw(probabilities, random) as u32);
        Ok(match node.get() {
            Node::Terminal(outcome) => Step::Terminal(tree.payoffs(outcome)[hero]),
            Node::Chance(lottery) => by_chance(tree.probabilities(lottery)),
            Node::Decision(infoset) => {
                match (self.infosets[infoset.0 as usize], self.game.locks.get(&infoset.0)) {
                    (_, Some(lock)) => by_chance(lock),
                    (Known { actions: 1, .. }, None) => Step::Moved(first_child),
                    (Known { id, player, actions }, None) => {
                        let place = Place {
                            id,
                            player: player as usize,
                            actions: actions as usize,
                            infoset: Some(infoset.0),
                        };
                        Step::Decision(place, (infoset, first_child))
                    }
                }
            }
        })
    }

    fn play(&self, &(_, first_child): &Self::Choice, action: usize) -> u32 {
        first_child + action as u32
    }

    fn describe(&self, &(infoset, _): &Self::Choice, cache: &mut Self::Cache) -> (&str, Arc<str>) {
        let tree = &*self.game.tree;
        let actions = tree.infoset(infoset).actions;
        (
            key_of(tree.infoset_name(infoset)),
            cache.entry(actions).or_insert_with(|| list(tree.action_names(actions))).clone(),
        )
    }
}
