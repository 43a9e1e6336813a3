//! A situation to solve: a board, two ranges and the bets that are allowed.

use std::sync::Arc;

use super::betting::BettingTree;
use super::{Card, Range};

/// A heads-up hold'em spot on the flop, the turn or the river, checked and ready to solve. Clones share it.
#[derive(Debug, Clone)]
pub struct Spot(pub(crate) Arc<SpotData>);

#[derive(Debug)]
pub(crate) struct SpotData {
    /// Three to five different cards.
    pub board: Vec<Card>,
    pub pot: f64,
    /// Without the combos that the board blocks. Some pair of hands can be dealt.
    pub ranges: [Range; 2],
    pub tree: BettingTree,
    /// Whether boards that differ only by suits which both ranges treat alike are solved once.
    pub isomorphism: bool,
}
