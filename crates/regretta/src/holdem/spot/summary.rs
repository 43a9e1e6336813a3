//! What is known of a spot before its tree is built.

use std::path::PathBuf;

use super::root::Root;
use super::state::Stakes;
use super::{SpotConfig, SpotCounts};
use crate::Player;
use crate::holdem::decimal::Decimal;
use crate::holdem::{Action, Card, Line};

/// The size of a spot, and the facts that its file shows at a glance.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Summary {
    /// The three to five cards at the root, or none before the flop.
    pub board: Vec<Card>,
    /// The pot at the root, a pending bet included.
    pub pot: f64,
    /// What that pot is worth, to which a per cent of the pot refers. In chips it is the pot. In a tournament it is the mean over the
    /// players of the prize money with all of the pot, less that with none of it.
    pub pot_value: f64,
    /// In a tournament, by how much more than half of the time each player must win an all-in for it to be as good as a split pot.
    pub risk_premiums: Option<[f64; 2]>,
    /// In a subgame, the line that leads to the root. Otherwise it is empty.
    pub after: Line,
    /// What each player has put in on that line.
    pub committed: [f64; 2],
    /// The smaller stack before that line, by which the betting goes.
    pub stack: f64,
    /// The combos of OOP and of IP that the board leaves.
    pub combos: [usize; 2],
    /// The decisions on the flop, the turn and the river. A deal counts once, not once for each card.
    pub decision_nodes: [u64; 3],
    /// Those before the flop.
    pub preflop_decision_nodes: u64,
    /// The pairs of a hand and an action at decisions with a choice, over one board of each suit class.
    pub entries: u64,
    /// Who acts at the root. That can be IP before the flop and in a subgame, or nobody if a card comes first.
    pub root_player: Option<Player>,
    /// What that player may do.
    pub root_actions: Vec<Action>,
    /// Whether CFR's proofs cover the spot, as they do in chips without rake and incentives.
    pub suits_cfr: bool,
    /// What in the spot is allowed, but may not be what was meant.
    pub warnings: Vec<String>,
    /// The files from which its ranges were read.
    pub range_files: Vec<PathBuf>,
    pub(crate) counts: SpotCounts,
}

impl Summary {
    /// It has no sizes until its spot is measured.
    pub(super) fn unmeasured(
        config: &SpotConfig,
        stakes: &Stakes,
        root: &Root,
        root_actions: Vec<Action>,
    ) -> Self {
        let committed = root.state.committed();
        Self {
            board: root.board.clone(),
            pot: root.state.pot(Decimal::new(config.pot)).to_f64(),
            pot_value: stakes.pricing.pot_value(committed),
            risk_premiums: stakes.pricing.risk_premiums(),
            after: root.line.clone(),
            committed: committed.map(Decimal::to_f64),
            root_player: (!root.is_deal).then_some(root.state.player),
            stack: config.effective_stack(),
            combos: [0; 2],
            decision_nodes: [0; 3],
            preflop_decision_nodes: 0,
            entries: 0,
            root_actions,
            suits_cfr: config.payout.is_constant_sum(config.pot + config.effective_stack()),
            warnings: Vec::new(),
            range_files: Vec::new(),
            counts: SpotCounts::default(),
        }
    }
}
