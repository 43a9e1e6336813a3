//! Builds the betting tree, once its census has shown that it is of a size to build.

use hashbrown::HashMap;

use super::rules::{Next, Rules};
use super::state::State;
use crate::holdem::betting::{BettingTree, Node, NodeId};
use crate::holdem::decimal::Decimal;
use crate::holdem::{ShowdownPayoffs, Street};

pub(super) fn build(rules: &Rules<'_>, nodes: usize) -> BettingTree {
    let mut builder = Builder { rules, nodes: Vec::with_capacity(nodes), payoffs: HashMap::new() };
    if rules.root.is_deal {
        builder.deal();
    }
    builder.decision(&rules.root.first_decision());
    debug_assert_eq!(builder.nodes.len(), nodes);
    BettingTree { nodes: builder.nodes }
}

/// Adds nodes in prefix order.
struct Builder<'a> {
    rules: &'a Rules<'a>,
    nodes: Vec<Node>,
    /// By what each player has put in, and whether that is raked. Many lines end with the same pot, and a tournament takes long to price one.
    payoffs: HashMap<(Decimal, bool), [ShowdownPayoffs; 2]>,
}

impl Builder<'_> {
    fn decision(&mut self, state: &State) {
        let index = self.nodes.len();
        let player = state.player;
        let moves = self.rules.moves(state);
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
                    let outcomes = self.payoffs(&end, state.street > Street::Preflop);
                    let mut payoffs = outcomes.map(|outcome| outcome.win);
                    payoffs[player.0] = outcomes[player.0].lose;
                    self.nodes.push(Node::Fold { payoffs, committed: end.committed().map(Decimal::to_f64) });
                }
                Next::Showdown(end) => {
                    state.street.onwards().skip(1).for_each(|_| self.deal());
                    let committed = end.committed().map(Decimal::to_f64);
                    let payoffs = self.payoffs(&end, true);
                    self.nodes.push(Node::Showdown { payoffs, committed });
                }
            }
        }
        self.nodes[index] = Node::Decision { player, actions };
    }

    fn deal(&mut self) {
        self.nodes.push(Node::Deal { next: NodeId(self.nodes.len() as u32 + 1) });
    }

    /// An uncalled bet goes back.
    fn payoffs(&mut self, end: &State, is_raked: bool) -> [ShowdownPayoffs; 2] {
        let [oop, ip] = end.committed();
        *self
            .payoffs
            .entry((oop.min(ip), is_raked))
            .or_insert_with(|| self.rules.stakes.pricing.payoffs(oop.min(ip), is_raked))
    }
}
