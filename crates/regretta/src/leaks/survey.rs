//! Walks a baseline over one board of each suit class, and writes what the leaks make of its strategy into tables.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hashbrown::hash_map::{Entry, HashMap};

use super::shift::{Hand, shift};
use super::{Change, Leak};
use crate::holdem::betting::{Node, NodeId};
use crate::holdem::cards::bits;
use crate::holdem::lock::{self, LockScope, Table};
use crate::holdem::runouts::Runouts;
use crate::holdem::symmetry::Symmetry;
use crate::holdem::{Card, Combo, HandClass, Scope, Spot, Step, Street};
use crate::{Cursor, Error, Limits, Player, Result, Solution};

pub(super) struct Survey<'a> {
    baseline: &'a Solution<Spot>,
    /// The decisions at which every hand is locked.
    frozen: BTreeSet<NodeId>,
    /// In the order in which they apply.
    leaks: Vec<Located<'a>>,
}

/// A leak, and where it holds in the baseline's spot.
struct Located<'a> {
    leak: &'a Leak,
    /// For each of its decisions, which actions it names.
    decisions: BTreeMap<NodeId, Vec<bool>>,
    scope: LockScope,
    /// Whether it locks its hands. If not, it only changes those that are locked anyway.
    locks: bool,
}

impl<'a> Survey<'a> {
    /// `is_frozen` is asked of each decision, with its player and its street.
    pub(super) fn new(
        baseline: &'a Solution<Spot>,
        is_frozen: impl Fn(NodeId, Player, Street) -> bool,
    ) -> Self {
        let spot = &baseline.game().data;
        let mut frozen = BTreeSet::new();
        for (id, cards_before) in (0..).map(NodeId).zip(spot.cards_before_nodes()) {
            if let Node::Decision { player, .. } = spot.tree.node(id)
                && is_frozen(id, *player, Street::after_cards(spot.board.len() + cards_before))
            {
                frozen.insert(id);
            }
        }
        Self { baseline, frozen, leaks: Vec::new() }
    }

    pub(super) fn add(&mut self, leak: &'a Leak, locks: bool) -> Result<()> {
        let spot = self.baseline.game();
        let decisions = spot.data.locate(leak)?.1.decisions;
        let hands = leak.hands.as_ref().map(lock::hands).transpose()?;
        let scope = LockScope { cards: leak.line.cards().collect(), hands };
        if !spot.range(leak.player).combos().any(|(combo, _)| scope.holds(combo)) {
            return Err(Error::input("the player has none of its hands"));
        }
        self.leaks.push(Located { leak, decisions, scope, locks });
        self.leaks.sort_by_key(|located| located.leak.change != Change::Never);
        Ok(())
    }

    /// Returns the baseline's spot with the tables.
    pub(super) fn spot(&self, limits: &Limits) -> Result<Spot> {
        let spot = self.baseline.game();
        let scope = spot.data.scope.clone().keeping(self.leaks.iter().map(|leak| &leak.scope), spot.board());
        let tables = self.empty_tables(&scope);
        let runouts = spot.data.runouts_within(&scope);
        self.check_size(&tables, &runouts, limits)?;
        let has_hands = vec![false; self.leaks.len()];
        let mut walk = Walk { survey: self, tables, runouts, classes: HashMap::new(), has_hands };
        walk.visit(&self.baseline.as_solved().cursor(), NodeId(0), &scope.symmetry)?;
        if let Some((idle, _)) =
            self.leaks.iter().zip(walk.has_hands).find(|(located, has)| located.locks && !has)
        {
            let error =
                Error::input("it holds for no hand on any board; check its hands, its classes and its cards");
            return Err(error.at(idle.leak.title()));
        }
        Ok(spot.with_tables(walk.tables.into_values().filter(|table| !table.boards.is_empty())))
    }

    /// Returns a table with no boards for each decision at which some hand may be locked.
    fn empty_tables(&self, scope: &Scope) -> BTreeMap<NodeId, Table> {
        let spot = &self.baseline.game().data;
        let hands = scope.hands.each_ref().map(|hands| Arc::<[Combo]>::from(&hands[..]));
        let mut tables = BTreeMap::new();
        for (index, cards_before) in spot.cards_before_nodes().into_iter().enumerate() {
            let node = NodeId(index as u32);
            let Node::Decision { player, actions } = spot.tree.node(node) else { continue };
            let changes = |located: &Located| {
                located.decisions.contains_key(&node) && (located.locks || spot.locks.has_table_at(node))
            };
            if actions.len() > 1 && (self.frozen.contains(&node) || self.leaks.iter().any(changes)) {
                let table = Table {
                    node,
                    cards_before,
                    actions: actions.len(),
                    symmetry: scope.symmetry.clone(),
                    hands: hands[player.0].clone(),
                    boards: BTreeMap::new(),
                };
                tables.insert(node, table);
            }
        }
        tables
    }

    fn check_size(&self, tables: &BTreeMap<NodeId, Table>, runouts: &Runouts, limits: &Limits) -> Result<()> {
        let layer = |table: &Table| {
            let street = Street::after_cards(self.baseline.game().board().len() + table.cards_before);
            &runouts.layers[street.index() - runouts.layers[0].street.index()]
        };
        if !self.baseline.has_rivers() && tables.values().any(|table| layer(table).street == Street::River) {
            return Err(Error::input("the baseline was saved without its rivers; solve its spot again"));
        }
        let entries = |table: &Table| (layer(table).runouts.len() * table.hands.len() * table.actions) as u64;
        limits.check_memory("at least", tables.values().map(entries).sum::<u64>() * size_of::<f64>() as u64)
    }
}

struct Walk<'a> {
    survey: &'a Survey<'a>,
    tables: BTreeMap<NodeId, Table>,
    /// Those of the tables' scope.
    runouts: Runouts,
    /// By the cards of a board and a hand. Many decisions ask for the same.
    classes: HashMap<(u64, Combo), HandClass>,
    /// For each leak, whether it has held for some hand.
    has_hands: Vec<bool>,
}

impl Walk<'_> {
    /// `symmetry` is what the cards so far have left of the tables'.
    fn visit(&mut self, cursor: &Cursor, id: NodeId, symmetry: &Symmetry) -> Result<()> {
        let tree = &self.survey.baseline.game().data.tree;
        let leads_to_a_table = |walk: &Self, top: NodeId| walk.tables.range(tree.under(top)).next().is_some();
        match *tree.node(id) {
            Node::Deal { next } if leads_to_a_table(self, next) => {
                let deals: Vec<Step> = match cursor.board() {
                    [] => self.runouts.flops().map(Step::from).collect(),
                    board => symmetry.deals(bits(board)).map(|(card, _)| card.into()).collect(),
                };
                for deal in deals.into_iter().filter(|&deal| !cursor.rules_out(deal)) {
                    let child = cursor.play(deal)?;
                    self.visit(&child, next, &symmetry.after(&child.board()[cursor.board().len()..]))?;
                }
            }
            Node::Decision { player, ref actions } => {
                if self.tables.contains_key(&id) {
                    self.record(cursor, id, player, symmetry)?;
                }
                for &(action, child) in actions {
                    if leads_to_a_table(self, child) {
                        self.visit(&cursor.play(action)?, child, symmetry)?;
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Adds the cursor's board to the table of its decision, if any hand is locked there.
    fn record(&mut self, cursor: &Cursor, id: NodeId, player: Player, symmetry: &Symmetry) -> Result<()> {
        let Survey { baseline, frozen, leaks } = self.survey;
        let spot = &baseline.game().data;
        let dealt = &cursor.board()[spot.board.len()..];
        let combos = &spot.scope.hands[player.0];
        let earlier = spot.locks.at(id).map(|locks| locks.on(dealt));
        let is_live = |combo: Combo| combo.bits() & bits(dealt) == 0;
        let stays_locked = |combo| earlier.as_ref().is_some_and(|earlier| earlier.strategy(combo).is_some());
        let mut is_locked: Vec<bool> = combos
            .iter()
            .map(|&combo| is_live(combo) && (frozen.contains(&id) || stays_locked(combo)))
            .collect();

        // Hands that suits make alike are read as one, so that no rounding tells them apart.
        let places: Vec<usize> = combos.iter().map(|&combo| symmetry.representative(combo).index()).collect();
        let mut strategies = by_hand(&cursor.strategy()?, &places);
        let actions = cursor.actions().len();
        let applies = |(_, located): &(usize, &Located)| {
            located.decisions.contains_key(&id) && located.scope.is_on(dealt)
        };
        let leaks: Vec<(usize, &Located)> = leaks.iter().enumerate().filter(applies).collect();
        if !leaks.is_empty() {
            let weights = cursor.probabilities(player)?;
            let mut values = by_hand(&cursor.action_values(player)?, &places);
            values.iter_mut().for_each(|value| *value /= spot.summary.pot_value);
            let mut barred = vec![false; values.len()];
            for (index, located) in leaks {
                let mut hands = Vec::new();
                let rows = strategies
                    .chunks_mut(actions)
                    .zip(values.chunks(actions))
                    .zip(barred.chunks_mut(actions));
                for (hand, ((strategy, values), barred)) in rows.enumerate() {
                    let combo = combos[hand];
                    if is_live(combo) && self.selects(located, combo, cursor.board())? {
                        is_locked[hand] |= located.locks;
                        let is_fixed = earlier.as_ref().is_some_and(|earlier| earlier.given(combo).is_some());
                        hands.push(Hand {
                            weight: weights[places[hand]],
                            strategy,
                            values,
                            barred,
                            is_fixed,
                        });
                    }
                }
                self.has_hands[index] |= !hands.is_empty();
                shift(&mut hands, &located.decisions[&id], located.leak.change);
            }
        }

        for (strategy, _) in
            strategies.chunks_mut(actions).zip(&is_locked).filter(|(_, is_locked)| !**is_locked)
        {
            strategy.fill(0.0);
        }
        if let Some(table) = self.tables.get_mut(&id)
            && is_locked.contains(&true)
        {
            table.boards.insert(dealt.to_vec(), strategies.into());
        }
        Ok(())
    }

    /// Whether a leak holds for a hand that the board leaves.
    fn selects(&mut self, located: &Located, combo: Combo, board: &[Card]) -> Result<bool> {
        let classes = &located.leak.classes;
        if !located.scope.holds(combo) || classes.is_empty() {
            return Ok(located.scope.holds(combo));
        }
        if board.is_empty() {
            return Ok(false);
        }
        let class = match self.classes.entry((bits(board), combo)) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => *new.insert(HandClass::of(combo, board)?),
        };
        Ok(classes.iter().any(|holding| holding.includes(class)))
    }
}

/// Takes an array with a row for each action, and returns the entries at each of some places in turn.
fn by_hand(by_action: &[Vec<f64>], places: &[usize]) -> Vec<f64> {
    places.iter().flat_map(|&place| by_action.iter().map(move |row| row[place])).collect()
}
