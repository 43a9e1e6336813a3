//! A spot as the plain tables that a solution file holds; `docs/format.md` explains them. They give the betting
//! tree node by node, so that a file means the same whatever becomes of the rules that built it.

mod tree;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::census::Census;
use super::config::live_ranges;
use super::root::Root;
use super::state::State;
use super::{LockSpec, Seat, Spot, SpotConfig, SpotData};
use crate::holdem::betting::NodeId;
use crate::holdem::cards::parse_board;
use crate::holdem::cards::spaced;
use crate::holdem::decimal::Decimal;
use crate::holdem::lock::{self, Lock, Locks, Table};
use crate::holdem::symmetry::{Renaming, Symmetry};
use crate::holdem::{Card, Combo, Line, Range, Scope, Street};
use crate::{Error, Player, Result, mix};
pub(crate) use tree::{StoredBetting, StoredNode};

/// What stands for no card.
pub(crate) const NO_CARD: u8 = 255;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct StoredSpot {
    pub root: StoredRoot,
    /// The weight of each combo, for each seat in turn.
    pub ranges: Vec<f64>,
    /// The same for each player who folded.
    pub folded: Vec<f64>,
    pub hands: Vec<u8>,
    pub symmetry: Vec<Renaming>,
    /// For each run-out, the cards since the root.
    pub boards: Vec<[u8; 5]>,
    /// For each run-out, how many deals it stands for. Without them, the suit classes say.
    pub board_weights: Option<Vec<f64>>,
    pub tree: StoredBetting,
    pub locks: StoredLocks,
}

/// What is known at the root, and is no table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredRoot {
    pub board: String,
    pub pot: f64,
    /// What a per cent of the pot refers to, in the units of the payoffs.
    pub pot_value: f64,
    pub seats: Vec<StoredSeat>,
    /// The line that leads here from the root of the spot whose subgame this is.
    pub line: String,
    pub isomorphism: bool,
    pub constant_sum: bool,
    /// The spot file without its ranges and its locks.
    pub betting: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredSeat {
    pub stack: f64,
    /// What the seat has put in since its values began to count, and the part of that on the root's street.
    pub committed: f64,
    pub bet: f64,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct StoredLocks {
    pub entries: Vec<StoredLock>,
    pub tables: Vec<Table>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct StoredLock {
    pub line: Arc<str>,
    /// `None` is all.
    pub hands: Option<Vec<Combo>>,
    pub strategy: Vec<f64>,
}

impl StoredSeat {
    /// Returns a seat that has put in nothing yet.
    pub(crate) fn with_stack(stack: f64) -> Self {
        Self { stack, committed: 0.0, bet: 0.0 }
    }
}

impl StoredLocks {
    fn add_to(&self, spot: &mut SpotData) -> Result<()> {
        lock::check_count(self.entries.len())?;
        let mut locks = Vec::new();
        for entry in &self.entries {
            locks.push(entry.to_lock(spot)?.sharing_line_with(locks.last()));
        }
        spot.add_locks(locks);

        let cards = spot.cards_before_nodes();
        let fits = |table: &Table| {
            cards.get(table.node.0 as usize) == Some(&table.cards_before)
                && spot.tree.node(table.node).actions().len() == table.actions
                && table.is_valid()
        };
        if !self.tables.iter().all(fits) {
            return Err(flaw("its locks"));
        }
        spot.add_tables(self.tables.iter().cloned());
        Ok(())
    }
}

impl FromIterator<StoredLock> for StoredLocks {
    fn from_iter<I: IntoIterator<Item = StoredLock>>(entries: I) -> Self {
        Self { entries: entries.into_iter().collect(), tables: Vec::new() }
    }
}

impl StoredLock {
    /// Locks that follow each other on one line share its text.
    fn all(locks: &Locks) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for lock in locks.iter() {
            let text = lock.line.to_string();
            let line = match all.last() {
                Some(before) if *before.line == text => before.line.clone(),
                _ => text.into(),
            };
            all.push(Self { line, hands: lock.scope.hands.clone(), strategy: lock.strategy.clone() });
        }
        all
    }

    fn to_lock(&self, spot: &SpotData) -> Result<Lock> {
        let spec = LockSpec::new(lock::parse_line(&self.line)?, self.hands.clone(), Vec::new());
        Lock::new(spot.walker(), &spec, |walker| match walker.actions().len() {
            1 => Err(flaw("its locks")),
            count => mix::check(&self.strategy, count).map(|()| self.strategy.clone()),
        })
    }
}

impl StoredSpot {
    pub(crate) fn new(spot: &Spot) -> Self {
        let SpotData { board, ranges, tree, isomorphism, scope, summary, config, locks, root, .. } =
            &*spot.data;
        let held = |hands: &Vec<Combo>| {
            Combo::all().map(|combo| hands.binary_search(&combo).is_ok().into()).collect::<Vec<u8>>()
        };
        let seat = |player: usize| StoredSeat {
            stack: config.seats[player].stack,
            committed: root.state.committed()[player].to_f64(),
            bet: root.state.bets()[player].to_f64(),
        };
        let runouts = spot.runouts();
        let cards = |index| {
            let dealt = runouts.dealt(index);
            std::array::from_fn(|at| dealt.get(at).map_or(NO_CARD, |card| card.index() as u8))
        };
        Self {
            root: StoredRoot {
                board: spaced(board),
                pot: config.pot,
                pot_value: summary.pot_value,
                seats: vec![seat(0), seat(1)],
                line: root.line.to_string(),
                isomorphism: *isomorphism,
                constant_sum: summary.suits_cfr,
                betting: spot.betting(),
            },
            ranges: ranges.iter().flat_map(Range::weights).copied().collect(),
            folded: config.folded.iter().flat_map(Range::weights).copied().collect(),
            hands: scope.hands.iter().flat_map(held).collect(),
            symmetry: scope.symmetry.renamings().to_vec(),
            boards: (0..runouts.all.len()).map(cards).collect(),
            board_weights: Some(runouts.all.iter().map(|runout| runout.weight).collect()),
            tree: StoredBetting::new(tree, Street::of(board)),
            locks: StoredLocks { entries: StoredLock::all(locks), tables: locks.tables().cloned().collect() },
        }
    }

    /// Names what the format allows and a [`Spot`] cannot be, if the tables have any such thing.
    pub(crate) fn unsupported(&self) -> Option<&'static str> {
        let StoredRoot { board, pot, pot_value, seats, betting, .. } = &self.root;
        let has_board = !board.is_empty();
        if seats.len() != 2 {
            Some("other than two seats")
        } else if !has_board
            && SpotConfig::from_betting(betting).is_none_or(|config| !config.starts_preflop())
        {
            Some("play before the flop, without its posts")
        } else if (has_board && self.root.line.is_empty() && pot_value != pot || !self.tree.splits_pots())
            && SpotConfig::from_betting(betting).is_none_or(|config| config.payout.is_in_chips())
        {
            Some("payoffs that are neither chips nor a tournament's prizes")
        } else {
            self.tree.unsupported(has_board)
        }
    }

    /// Checks the tables, which may come from anywhere.
    pub(crate) fn to_spot(&self) -> Result<Spot> {
        let board = if self.root.board.is_empty() { Vec::new() } else { parse_board(&self.root.board)? };
        let (oop, ip) = self.ranges.split_at(self.ranges.len() / 2);
        let ranges = live_ranges(&board, [&Range::from_weights(oop)?, &Range::from_weights(ip)?])
            .map_err(|(_, error)| error)?;
        let hands = [0, 1].map(|player| {
            let held = Combo::all().zip(self.hands.iter().skip(player * Combo::COUNT));
            held.filter(|&(_, &held)| held != 0).map(|(combo, _)| combo).collect()
        });
        let symmetry = Symmetry::from_renamings(&self.symmetry).ok_or_else(|| flaw("its suit classes"))?;

        let root = self.to_root(&board).ok_or_else(|| flaw("its line and its seats"))?;
        let config = self.config(&root, &ranges).ok_or_else(|| flaw("its pot and its seats"))?;
        let least = Scope::least(&board, &ranges, self.root.isomorphism).with_folded(&config.folded);
        let scope = Scope { hands, symmetry }.join(&least, &board);
        let stakes = config.stakes();
        let tree = self.tree.to_tree(&root, stakes.clone()).ok_or_else(|| flaw("its betting tree"))?;
        let root_actions = tree.node(NodeId(0)).actions().iter().map(|&(action, _)| action).collect();
        let mut spot = SpotData::new(config, stakes, root, ranges, scope, root_actions);
        spot.tree = Arc::new(tree);
        spot.stored_betting = Some(self.root.betting.as_str().into());
        spot.summary.suits_cfr = self.root.constant_sum;
        if !spot.pricing().is_in_chips() {
            // The last digits of a model's figure are no part of the format.
            spot.config.check_pot_value(self.root.pot_value)?;
            spot.summary.pot_value = self.root.pot_value;
        }
        spot.measure(Census::of(&spot.tree, Street::of(&board)));
        self.locks.add_to(&mut spot)?;
        let spot = Spot { data: Arc::new(spot) };

        // Whatever was mended or passed over on the way shows here.
        let mut again = Self::new(&spot);
        if self.board_weights.is_none() {
            again.board_weights = None;
        }
        if again == *self { Ok(spot) } else { Err(flaw("its hands, boards and betting")) }
    }

    /// Returns `None` unless the board ends with the line's cards, and the seats' chips are those of a hand in play.
    fn to_root(&self, board: &[Card]) -> Option<Root> {
        let line: Line = self.root.line.parse().ok()?;
        let dealt: Vec<Card> = line.cards().collect::<Option<_>>()?;
        let seats: &[StoredSeat; 2] = self.root.seats.as_slice().try_into().ok()?;
        let is_first_after_flop = line.is_empty() && !board.is_empty();
        let is_in_play = |seat: &StoredSeat| {
            0.0 <= seat.bet
                && seat.bet <= seat.committed
                && seat.committed <= seats[0].stack.min(seats[1].stack)
                && seat.committed <= Decimal::MOST
                && (seat.committed == 0.0 || !is_first_after_flop)
        };
        if matches!(board.strip_suffix(&dealt[..])?.len(), 1 | 2) || !seats.iter().all(is_in_play) {
            return None;
        }
        let first = self.tree.nodes.first()?;
        let is_deal = first.kind == StoredNode::DEAL;
        let player = Player(usize::from(!is_deal && first.detail == 1));
        if line.is_empty() && is_deal || is_first_after_flop && player == Player(1) {
            return None;
        }
        let committed = seats.map(|seat| Decimal::new(seat.committed));
        let bets = seats.map(|seat| Decimal::new(seat.bet));
        let state = State::with_chips(Street::of(board), player, committed, bets);
        Some(Root { line, board: board.into(), state, is_deal })
    }

    /// Returns the config in its `betting` text. A file need not have a valid one, and its other fields count in any case.
    fn config(&self, root: &Root, ranges: &[Range; 2]) -> Option<SpotConfig> {
        let StoredRoot { pot, seats, betting, isomorphism, .. } = &self.root;
        let stacks = [seats.first()?.stack, seats.get(1)?.stack];
        let fits = |config: &SpotConfig| {
            config.check_amounts().is_ok() && config.seats.iter().map(|seat| seat.stack).eq(stacks)
        };
        let mut config = SpotConfig::from_betting(betting).filter(fits).unwrap_or_else(|| {
            SpotConfig::new(
                Vec::new(),
                *pot,
                [0, 1].map(|seat| Seat::new(stacks[seat], ranges[seat].clone())),
            )
        });
        config.board = root.board[..root.board.len() - root.line.cards().count()].into();
        config.after = root.line.clone();
        config.pot = *pot;
        config.isomorphism = *isomorphism;
        config.set_ranges(ranges.each_ref());
        config.folded =
            self.folded.chunks(Combo::COUNT).map(Range::from_weights).collect::<Result<_>>().ok()?;
        let is_valid = config.check_amounts().is_ok() && config.check_deals(&mut Vec::new()).is_ok();
        (is_valid && config.board.is_empty() == config.starts_preflop()).then_some(config)
    }
}

fn flaw(what: &str) -> Error {
    Error::input(format!("the spot is not valid in {what}"))
}
