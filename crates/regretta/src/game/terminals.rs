//! Visits a tree's terminals with what the sequence form needs to know of each.

use super::Locks;
use super::tree::{Node, Sequence, Tree};

/// An ancestor, the action of it that is being visited, and how likely chance is to lead to it.
struct Ancestor {
    node: Node,
    action: usize,
    chance: f64,
}

impl Tree {
    /// Calls `visit` with the probability of chance, each player's sequence and the payoffs of each terminal. The
    /// moves at `locks` count among those of chance too.
    pub(crate) fn for_each_terminal(&self, locks: &Locks, mut visit: impl FnMut(f64, &[Sequence], &[f64])) {
        let mut sequences: Vec<Sequence> = (0..self.players() as u32).map(Sequence).collect();
        let mut path = Vec::<Ancestor>::new();
        let mut chance = 1.0;
        for node in self.nodes() {
            match node {
                Node::Terminal(outcome) => visit(chance, &sequences, self.payoffs(outcome)),
                _ => path.push(Ancestor { node, action: 0, chance }),
            }
            // Take the next action of the deepest ancestor that has one left.
            while let Some(ancestor) = path.last_mut() {
                let probability = match ancestor.node {
                    Node::Decision(id) => {
                        let infoset = self.infoset(id);
                        let next = infoset.sequences().nth(ancestor.action);
                        sequences[infoset.player().0] =
                            next.map_or(infoset.parent, |next| Sequence(next as u32));
                        next.map(|_| locks.get(&id.0).map_or(1.0, |strategy| strategy[ancestor.action]))
                    }
                    Node::Chance(lottery) => self.probabilities(lottery).get(ancestor.action).copied(),
                    Node::Terminal(_) => None,
                };
                if let Some(probability) = probability {
                    ancestor.action += 1;
                    chance = ancestor.chance * probability;
                    break;
                }
                path.pop();
            }
        }
    }
}
