//! A situation to solve: a board, two ranges and the bets that are allowed.
//!
//! A `config` is plain data. Its `rules` are counted in a `census`, and only then does `build` make the `tree`. A
//! `walker` follows lines through that tree, with the same `state` of the chips that the rules use. The `root` of a
//! `subgame` lies after a line, and a `gadget` puts a choice in front of one.

mod betting_node;
mod build;
mod census;
mod config;
mod counts;
mod derived;
mod edits;
mod explicit;
mod gadget;
mod leaks;
mod locking;
mod root;
mod rules;
mod state;
pub(crate) mod stored;
mod subgame;
mod summary;
#[cfg(test)]
mod tests;
mod tree;
mod walker;

use std::path::Path;
use std::sync::{Arc, OnceLock};

pub use self::betting_node::{BettingNode, NodeKind};
pub(crate) use self::build::SolveMemory;
pub(crate) use self::census::busiest;
pub use self::config::foreign::pio;
pub use self::config::{BetSizes, Edit, LockSpec, Seat, SpotConfig};
pub(crate) use self::counts::SpotCounts;
use self::root::Root;
pub(crate) use self::root::flop_comes;
use self::state::Stakes;
pub use self::subgame::Changes;
pub use self::summary::Summary;
pub(crate) use self::walker::Walker;
use super::betting::BettingTree;
use super::bunching::Bunching;
use super::decimal::Decimal;
use super::layout::Layout;
use super::lock::Locks;
use super::pricing::Pricing;
use super::{Action, Card, Payout, Range, Scope, ShowdownPayoffs};
use crate::game::Budget;
use crate::{GameTree, Player, Result};

/// A heads-up hold'em spot, checked and ready to solve. Clones share it.
///
/// Player 0 is out of position (OOP), and player 1 is in position (IP).
#[derive(Debug, Clone)]
pub struct Spot {
    pub(crate) data: Arc<SpotData>,
}

#[derive(Debug, Clone)]
pub(crate) struct SpotData {
    /// Three to five different cards, or none.
    pub board: Vec<Card>,
    /// At the root, with all that has been put in on the way there.
    pub pot: f64,
    /// The ranges without the combos that the board blocks. Some pair of hands can be dealt.
    pub ranges: [Range; 2],
    /// If any players have folded. It is for the board of the config, so that a subgame has that of its parent.
    pub bunching: Option<Arc<Bunching>>,
    pub tree: Arc<BettingTree>,
    /// Whether boards that differ only by suits which both ranges treat alike are solved once.
    pub isomorphism: bool,
    /// What is solved: at least the hands of the ranges, and at most their symmetry.
    pub scope: Scope,
    pub locks: Locks,
    pub summary: Summary,
    /// All of its config but the locks.
    config: Arc<SpotConfig>,
    /// The text that its solution file had for the betting, which is kept as it is.
    stored_betting: Option<Arc<str>>,
    root: Root,
    stakes: Arc<Stakes>,
    layout: OnceLock<Layout>,
}

impl SpotData {
    pub(crate) fn pricing(&self) -> &Pricing {
        &self.stakes.pricing
    }

    /// What the smaller stack is worth: half of what an all-in adds to the value of the pot.
    pub(crate) fn stack_value(&self) -> f64 {
        let [none, all] =
            [Decimal::ZERO, self.stakes.stack].map(|chips| self.pricing().pot_value([chips; 2]));
        (all - none) / 2.0
    }

    /// What OOP and IP get at a showdown after each has put in `matched`.
    fn payoffs(&self, matched: f64) -> [ShowdownPayoffs; 2] {
        self.pricing().payoffs(Decimal::new(matched), true)
    }

    /// What the players' payoffs add up to, if they have a constant sum.
    pub(crate) fn sum_of_payoffs(&self) -> f64 {
        self.pricing().even_values().iter().sum()
    }

    /// Whether some pair of hands can be dealt beside a set of cards.
    pub(crate) fn can_deal(&self, cards: u64) -> bool {
        let hands = |player: usize| {
            self.ranges[player].combos().map(|(combo, _)| combo.bits()).filter(move |hand| hand & cards == 0)
        };
        hands(0).any(|oop| hands(1).any(|ip| oop & ip == 0 && self.weight_of_cards(cards | oop | ip) > 0.0))
    }

    /// How likely the folded players leave it that some cards are not theirs.
    pub(crate) fn weight_of_cards(&self, cards: u64) -> f64 {
        self.bunching.as_ref().map_or(1.0, |bunching| bunching.weights().of(cards))
    }

    /// The cheapest scope for its ranges and its locks.
    pub(crate) fn least_scope(&self) -> Scope {
        let scope =
            Scope::least(&self.board, &self.ranges, self.isomorphism).with_folded(&self.config.folded);
        self.locks.narrow(scope, &self.board)
    }
}

impl Spot {
    /// Whether `path` is a spot file: it ends in `.toml`, or the file there begins as one of PioSOLVER or TexasSolver does.
    pub fn is_spot_file(path: impl AsRef<Path>) -> bool {
        let path = path.as_ref();
        crate::disk::has_extension(path, "toml") || config::foreign::is_at(path)
    }

    /// The three to five cards at the root, or none before the flop.
    pub fn board(&self) -> &[Card] {
        &self.data.board
    }

    /// The pot at the root. In a subgame it has all that was put in on the way there, a pending bet included.
    pub fn pot(&self) -> f64 {
        self.data.pot
    }

    /// What that pot is [worth](Summary::pot_value), to which a per cent of the pot refers.
    pub fn pot_value(&self) -> f64 {
        self.data.summary.pot_value
    }

    /// What the players play for, which is the unit of all values.
    pub fn payout(&self) -> &Payout {
        &self.data.config.payout
    }

    /// Turns a player's value in a tournament into chips: as many as the player would have to win for sure, and with no
    /// bounty, to be as well off. Any other value is in chips already.
    ///
    /// # Panics
    ///
    /// If `player` is neither 0 nor 1.
    pub fn in_chips(&self, player: Player, value: f64) -> f64 {
        self.data.pricing().in_chips(player.0, value)
    }

    /// A player's range, without the combos that the board blocks.
    ///
    /// # Panics
    ///
    /// If `player` is neither 0 nor 1.
    pub fn range(&self, player: Player) -> &Range {
        &self.data.ranges[player.0]
    }

    /// Who acts at the root. That can be IP before the flop and in a subgame, or nobody if a card comes first.
    pub fn root_player(&self) -> Option<Player> {
        self.data.summary.root_player
    }

    /// What [that player](Self::root_player) may do.
    pub fn root_actions(&self) -> &[Action] {
        &self.data.summary.root_actions
    }

    /// What in the spot is allowed, but may not be what was meant.
    pub fn warnings(&self) -> &[String] {
        &self.data.summary.warnings
    }

    /// Whether CFR's proofs cover the spot, as they do in chips without rake and incentives. A
    /// [guarantee](crate::Solution::guarantees_equilibrium) also takes a rule that has a proof, which the default lacks.
    pub fn suits_cfr(&self) -> bool {
        self.data.summary.suits_cfr
    }

    /// The size of the spot.
    pub fn summary(&self) -> &Summary {
        &self.data.summary
    }

    /// The pairs of a hand and an action at decisions with a choice, over one board of each suit class. The
    /// time of an iteration and the memory of a solve grow with it.
    pub fn entries(&self) -> u64 {
        self.data.summary.entries
    }

    /// The config that builds this spot, with its present ranges and locks.
    ///
    /// A solution file keeps neither the combos that the board blocks nor the sizes of past streets, so the config of
    /// a spot from one lacks them. If another program wrote the file with no valid `betting`, it has no sizes at all.
    pub fn config(&self) -> SpotConfig {
        self.data.locked_config()
    }

    /// The text of a spot file that stands on its own, and parses to this spot. It leaves out what has no effect on
    /// this board. See [`check_fits_toml`](Self::check_fits_toml) for the spots that have no such text.
    pub fn to_toml(&self) -> String {
        let mut config = self.config();
        config.set_ranges(self.data.ranges.each_ref());
        self.betting() + &config.ranges_and_locks()
    }

    /// That text up to its ranges.
    fn betting(&self) -> String {
        if let Some(stored) = &self.data.stored_betting {
            return stored.to_string();
        }
        let mut config = SpotConfig::clone(&self.data.config);
        config.drop_unused_sizes();
        config.betting()
    }

    pub(crate) fn layout(&self) -> &Layout {
        if let Some(layout) = self.data.layout.get() {
            return layout;
        }
        // It is made outside the lock, for which a process that is forked meanwhile would wait for ever.
        let layout = Layout::new(&self.data);
        self.data.layout.get_or_init(|| layout)
    }

    /// Implements [`to_game_tree`](Self::to_game_tree).
    pub(crate) fn to_game_tree_within(&self, budget: Budget) -> Result<GameTree> {
        explicit::game_tree(&self.data, budget)
    }
}
