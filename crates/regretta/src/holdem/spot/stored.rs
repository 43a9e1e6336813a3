//! A spot as the plain tables that a solution file holds; `docs/format.md` explains them. They give the betting
//! tree node by node, so that a file means the same whatever becomes of the rules that built it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::census::{Census, MAX_NODES};
use super::config::live_ranges;
use super::state::{Stakes, State};
use super::{LockSpec, Seat, Spot, SpotConfig, SpotData};
use crate::holdem::betting::{BettingTree, Node, NodeId};
use crate::holdem::cards::parse_board;
use crate::holdem::decimal::Decimal;
use crate::holdem::line::MAX_STEPS;
use crate::holdem::lock::{self, Lock};
use crate::holdem::payout::ShowdownPayoffs;
use crate::holdem::symmetry::{Renaming, Symmetry};
use crate::holdem::{Action, Card, Combo, Range, Scope, Street};
use crate::{Error, Player, Result, mix};

const DEAL: u32 = 2;
const FOLD: u32 = 3;
const SHOWDOWN: u32 = 4;
/// What stands for no action, and for no card.
const NO_ACTION: u32 = 6;
const NO_CARD: u8 = 255;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct StoredSpot {
    pub board: String,
    pub pot: f64,
    pub stack: f64,
    pub isomorphism: bool,
    pub suits_cfr: bool,
    pub betting: String,
    /// The weight of each combo, for OOP and then for IP.
    pub ranges: Vec<f64>,
    pub hands: Vec<u8>,
    pub symmetry: Vec<Renaming>,
    pub boards: Vec<[u8; 2]>,
    /// For each node: its kind, its children, and the action that leads to it.
    pub nodes: Vec<[u32; 3]>,
    /// For each node: the amount of that action, and two payoffs.
    pub amounts: Vec<[f64; 3]>,
    pub locks: Vec<StoredLock>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StoredLock {
    line: String,
    /// Combos with commas between them; `None` is all.
    hands: Option<String>,
    strategy: Vec<f64>,
}

impl Spot {
    pub(crate) fn stored_locks(&self) -> Vec<StoredLock> {
        let list = |hands: &Vec<Combo>| hands.iter().map(Combo::to_string).collect::<Vec<_>>().join(",");
        let stored = |lock: &Lock| StoredLock {
            line: lock.line.to_string(),
            hands: lock.scope.hands.as_ref().map(list),
            strategy: lock.strategy.clone(),
        };
        self.0.locks.iter().map(|lock| stored(lock)).collect()
    }
}

impl StoredLock {
    fn to_lock(&self, spot: &SpotData) -> Result<Lock> {
        let hands = self.hands.as_deref().map(|hands| lock::hands(&hands.parse()?)).transpose()?;
        let spec = LockSpec::new(lock::parse_line(&self.line)?, hands, Vec::new());
        Lock::new(spot.walker(), &spec, |walker| match walker.actions().len() {
            1 => Err(flaw("its locks")),
            count => mix::check(&self.strategy, count).map(|()| self.strategy.clone()),
        })
    }
}

impl StoredSpot {
    pub(crate) fn new(spot: &Spot) -> Self {
        let SpotData { board, pot, ranges, tree, isomorphism, scope, summary, .. } = &*spot.0;
        let mut nodes = vec![[0, 0, NO_ACTION]; tree.nodes.len()];
        let mut amounts = vec![[0.0; 3]; tree.nodes.len()];
        for (index, node) in tree.nodes.iter().enumerate() {
            let (kind, children, payoffs) = match *node {
                Node::Decision { player, ref actions } => {
                    for &(action, child) in actions {
                        (nodes[child.0 as usize][2], amounts[child.0 as usize][0]) = encode(action);
                    }
                    (player.0 as u32, actions.len() as u32, [0.0; 2])
                }
                Node::Deal { .. } => (DEAL, 1, [0.0; 2]),
                Node::Fold { payoffs, .. } => (FOLD, 0, payoffs),
                Node::Showdown { payoffs: [oop, _], .. } => (SHOWDOWN, 0, [oop.win, oop.lose]),
            };
            nodes[index][..2].copy_from_slice(&[kind, children]);
            amounts[index][1..].copy_from_slice(&payoffs);
        }
        let held = |player: usize| {
            Combo::all().map(move |combo| scope.hands[player].binary_search(&combo).is_ok().into())
        };
        let cards = spot
            .layout()
            .boards
            .iter()
            .map(|board| [0, 1].map(|at| board.dealt.get(at).map_or(NO_CARD, |card| card.index() as u8)));
        Self {
            board: board.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "),
            pot: *pot,
            stack: summary.stack,
            isomorphism: *isomorphism,
            suits_cfr: summary.suits_cfr,
            betting: spot.betting(),
            ranges: ranges.iter().flat_map(|range| Combo::all().map(|combo| range.weight(combo))).collect(),
            hands: held(0).chain(held(1)).collect(),
            symmetry: scope.symmetry.renamings().to_vec(),
            boards: cards.collect(),
            nodes,
            amounts,
            locks: spot.stored_locks(),
        }
    }

    /// Checks the tables, which may come from anywhere.
    pub(crate) fn to_spot(&self) -> Result<Spot> {
        let board = parse_board(&self.board)?;
        let (oop, ip) = self.ranges.split_at(self.ranges.len() / 2);
        let ranges = live_ranges(&board, [&Range::from_weights(oop)?, &Range::from_weights(ip)?])
            .map_err(|(_, e)| e)?;
        let hands = [0, 1].map(|player| {
            let held = Combo::all().zip(self.hands.iter().skip(player * Combo::COUNT));
            held.filter(|&(_, &held)| held != 0).map(|(combo, _)| combo).collect()
        });
        let symmetry = Symmetry::from_renamings(&self.symmetry).ok_or_else(|| flaw("its suit classes"))?;
        let scope = Scope { hands, symmetry }.join(&Scope::least(&board, &ranges, self.isomorphism), &board);

        let config = self.config(&board, &ranges);
        let mut reader = TreeReader { stored: self, stakes: config.stakes(), nodes: Vec::new() };
        let is_read = reader.node(State::root(Street::of(&board)), Some(0), 0).is_some();
        if !(is_read && self.pot > 0.0 && matches!(reader.nodes[0], Node::Decision { .. })) {
            return Err(flaw("its betting tree"));
        }
        let root_actions = reader.nodes[0].actions().iter().map(|&(action, _)| action).collect();
        let mut spot = SpotData::new(config, ranges, scope, root_actions);
        spot.tree = Arc::new(BettingTree { nodes: reader.nodes });
        spot.stored_betting = Some(self.betting.as_str().into());
        spot.summary.suits_cfr = self.suits_cfr;
        spot.measure(Census::of(&spot.tree, Street::of(&board)));
        lock::check_count(self.locks.len())?;
        let locks = self.locks.iter().map(|lock| lock.to_lock(&spot)).collect::<Result<Vec<_>>>()?;
        spot.add_locks(locks);
        let spot = Spot(Arc::new(spot));
        // Whatever was mended or passed over on the way shows here.
        if Self::new(&spot) == *self { Ok(spot) } else { Err(flaw("its hands, boards and betting")) }
    }

    /// The config in its `betting` text. A file need not have a valid one, and its other fields count in any case.
    fn config(&self, board: &[Card], ranges: &[Range; 2]) -> SpotConfig {
        let mut config = match SpotConfig::from_betting(&self.betting) {
            Some(config) if config.check_amounts().is_ok() && config.effective_stack() == self.stack => {
                config
            }
            _ => SpotConfig::new(
                Vec::new(),
                self.pot,
                ranges.clone().map(|range| Seat::new(self.stack, range)),
            ),
        };
        config.board = board.into();
        config.pot = self.pot;
        config.isomorphism = self.isomorphism;
        config.set_ranges(ranges.each_ref());
        config
    }
}

fn flaw(what: &str) -> Error {
    Error::input(format!("the spot is not valid in {what}"))
}

fn encode(action: Action) -> (u32, f64) {
    match action {
        Action::Fold => (0, 0.0),
        Action::Check => (1, 0.0),
        Action::Call => (2, 0.0),
        Action::Bet(total) => (3, total),
        Action::Raise(total) => (4, total),
        Action::AllIn(total) => (5, total),
    }
}

fn decode(kind: u32, total: f64) -> Option<Action> {
    let all = [
        Action::Fold,
        Action::Check,
        Action::Call,
        Action::Bet(total),
        Action::Raise(total),
        Action::AllIn(total),
    ];
    all.into_iter().find(|&action| encode(action).0 == kind)
}

struct TreeReader<'a> {
    stored: &'a StoredSpot,
    stakes: Stakes,
    nodes: Vec<Node>,
}

impl TreeReader<'_> {
    /// Reads a subtree in which `mover` is next to decide, if anybody is. `None` is a tree that no spot has.
    fn node(&mut self, state: State, mover: Option<usize>, depth: usize) -> Option<()> {
        let index = self.nodes.len();
        let &[kind, children, _] = self.stored.nodes.get(index)?;
        let amounts @ [_, first, second] = *self.stored.amounts.get(index)?;
        if index as u64 >= MAX_NODES || depth > MAX_STEPS || !amounts.iter().all(|amount| amount.abs() < 1e15)
        {
            return None;
        }
        let committed = state.committed().map(Decimal::to_f64);
        match kind {
            FOLD if mover.is_some() => self.nodes.push(Node::Fold { payoffs: [first, second], committed }),
            SHOWDOWN if state.street == Street::River => {
                self.nodes
                    .push(Node::Showdown { payoffs: [ShowdownPayoffs::split(first, second); 2], committed });
            }
            DEAL => {
                self.nodes.push(Node::Deal { next: NodeId(index as u32 + 1) });
                let mover = if self.stored.nodes.get(index + 1)?[0] == 0 { Some(0) } else { None };
                self.node(state.opening(state.street.next()?), mover, depth + 1)?;
            }
            _ if Some(kind as usize) == mover && children > 0 => {
                let player = Player(kind as usize);
                self.nodes.push(Node::Decision { player, actions: Vec::new() });
                let mut actions = Vec::new();
                for _ in 0..children {
                    let child = self.nodes.len();
                    let action =
                        decode(self.stored.nodes.get(child)?[2], self.stored.amounts.get(child)?[0])?;
                    self.node(state.after(self.stakes.exact(&state, action)), Some(1 - player.0), depth + 1)?;
                    actions.push((action, NodeId(child as u32)));
                }
                self.nodes[index] = Node::Decision { player, actions };
            }
            _ => return None,
        }
        Some(())
    }
}
