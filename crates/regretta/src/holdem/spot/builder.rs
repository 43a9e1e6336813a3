//! Builds the betting tree, once its census has shown that it is of a size to build.

use super::rules::{Next, Rules};
use super::state::State;
use crate::holdem::betting::{BettingTree, Node, NodeId};
use crate::holdem::decimal::Decimal;
use crate::holdem::payout::ShowdownPayoffs;

pub(super) fn tree(rules: &Rules<'_>, nodes: usize) -> BettingTree {
    let mut builder = Builder { rules, nodes: Vec::with_capacity(nodes) };
    builder.decision(&rules.root());
    debug_assert_eq!(builder.nodes.len(), nodes);
    BettingTree { nodes: builder.nodes }
}

/// Adds nodes in prefix order.
struct Builder<'a> {
    rules: &'a Rules<'a>,
    nodes: Vec<Node>,
}

impl Builder<'_> {
    fn decision(&mut self, state: &State) {
        let (index, player, moves) = (self.nodes.len(), state.player, self.rules.moves(state));
        self.nodes.push(Node::Decision { player, actions: Vec::new() });
        let mut actions = Vec::with_capacity(moves.len());
        for played in moves {
            actions.push((self.rules.stakes.action(state, played), NodeId(self.nodes.len() as u32)));
            match self.rules.play(state, played) {
                Next::Decision(next) => self.decision(&next),
                Next::Deal(next) => {
                    self.deal();
                    self.decision(&next);
                }
                Next::Fold(end) => {
                    let matched = end.committed()[player.0];
                    let (win, lose) = self.payoffs(matched);
                    let payoffs = [0, 1].map(|other| if other == player.0 { lose } else { win });
                    self.nodes.push(Node::Fold { payoffs });
                }
                Next::Showdown(end) => {
                    let matched = end.committed()[player.0];
                    state.street.onwards().skip(1).for_each(|_| self.deal());
                    let (win, lose) = self.payoffs(matched);
                    self.nodes.push(Node::Showdown { payoffs: [ShowdownPayoffs::split(win, lose); 2] });
                }
            }
        }
        self.nodes[index] = Node::Decision { player, actions };
    }

    fn deal(&mut self) {
        self.nodes.push(Node::Deal { next: NodeId(self.nodes.len() as u32 + 1) });
    }

    /// What the winner and the loser get when each has put in `matched`.
    fn payoffs(&self, matched: Decimal) -> (f64, f64) {
        let won = self.rules.stakes.pot + matched;
        // A subtraction, since negating would give the loser of a checked pot -0.
        (won.to_f64() - self.rules.config.rake.of((won + matched).to_f64()), 0.0 - matched.to_f64())
    }
}
