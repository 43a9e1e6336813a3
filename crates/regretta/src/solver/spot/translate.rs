//! Between a spot's canonical layout and the order of its plan, or of the plans of all ranks.

use std::sync::Arc;

use crate::Result;
use crate::engine::range::{Array, Port, RangeEngine, RangeState};
use crate::holdem::Spot;
use crate::holdem::betting::{Node, NodeId};
use crate::holdem::layout::Rows;
use crate::plan::range::showdown::Terminal;
use crate::plan::range::{NodePlace, RangePlan, Span};
use crate::ranks::Ranks;
use crate::solver::cluster::requests::Request;

/// An engine rounds by all of the opponent's reach, so a hand that is compatible with less of it than this share would
/// lose too many digits.
const LEAST_ROOT_SHARE: f64 = 0.1;

#[derive(Clone, Copy)]
pub(crate) struct Translator<'a> {
    pub spot: &'a Spot,
    pub plan: &'a RangePlan,
    /// On the first rank of a sharded solve.
    pub followers: Option<&'a Arc<dyn Ranks>>,
}

/// Some rows as they have come from where they are held.
pub(super) enum Fetched {
    /// Another rank has put them in the layout's order.
    Ordered(Vec<f64>),
    /// Each span has the hands in the order of its board.
    Spans(Vec<(Span, Vec<f64>)>),
}

impl<'a> Translator<'a> {
    pub(crate) fn read(self, state: &mut dyn RangeState, array: Array, rows: &Rows) -> Result<Vec<f64>> {
        Ok(self.in_order(self.fetch(state, array, rows)?))
    }

    /// Does the part of [`Self::read`] that needs the state, so that another thread can have it during the rest.
    pub(super) fn fetch(self, state: &mut dyn RangeState, array: Array, rows: &Rows) -> Result<Fetched> {
        if let Some((ranks, owner)) = self.elsewhere(rows.board) {
            return Ok(Fetched::Ordered(ranks.ask(owner, &Request::Read(array, rows.clone()))));
        }
        let read = |span: Span| state.read(&span, array).map(|entries| (span, entries));
        self.spans(rows).into_iter().map(read).collect::<Result<_>>().map(Fetched::Spans)
    }

    /// Does the rest of [`Self::read`].
    pub(super) fn in_order(self, fetched: Fetched) -> Vec<f64> {
        let spans = match fetched {
            Fetched::Ordered(entries) => return entries,
            Fetched::Spans(spans) => spans,
        };
        let ordered = spans.into_iter().map(|(span, mut entries)| {
            let order = self.order(span.level, span.board, span.player);
            let mut unordered = vec![0.0; span.hands];
            for row in entries.chunks_mut(span.hands.max(1)) {
                unordered.copy_from_slice(row);
                row.iter_mut().zip(&order).for_each(|(entry, &hand)| *entry = unordered[hand]);
            }
            entries
        });
        let joined = ordered.reduce(|mut all, entries| {
            all.extend(entries);
            all
        });
        joined.unwrap_or_default()
    }

    pub(crate) fn write(
        self,
        engine: &mut dyn RangeEngine,
        array: Array,
        rows: &Rows,
        entries: &[f64],
    ) -> Result<()> {
        if let Some((ranks, owner)) = self.elsewhere(rows.board) {
            ranks.request(owner, &Request::Write(array, rows.clone()), entries);
            return Ok(());
        }
        // Every rank has a copy of the root's board.
        if let Some(ranks) = self.followers
            && rows.board == 0
        {
            ranks.request_all(&Request::Write(array, rows.clone()), entries);
        }
        let mut rest = entries;
        for span in self.spans(rows) {
            let order = self.order(span.level, span.board, span.player);
            let mut own = vec![0.0; span.rows.len() * span.hands];
            for (to, from) in own.chunks_mut(span.hands.max(1)).zip(rest.chunks(span.hands.max(1))) {
                order.iter().zip(from).for_each(|(&hand, &entry)| to[hand] = entry);
            }
            rest = &rest[own.len()..];
            engine.write(&span, array, &own)?;
        }
        Ok(())
    }

    /// Returns the counterfactual values of the hero's hands at a deal on a board of the layout, in the plan's units.
    pub(crate) fn at_deal(
        self,
        engine: &mut dyn RangeEngine,
        hero: usize,
        board: usize,
        deal: NodeId,
    ) -> Result<Vec<f64>> {
        engine.evaluate_ports(hero)?;
        if let Some((ranks, owner)) = self.elsewhere(board) {
            return Ok(ranks.ask(owner, &Request::AtDeal { hero, board, deal: deal.0 }));
        }
        let NodePlace { level, index } = self.place(deal);
        let board = self.board(level, board);
        let values = engine.port_values(hero, Port { level, board, index })?;
        Ok(self.order(level, board, hero).into_iter().map(|hand| values[hand]).collect())
    }

    /// Implements [`StateReader::root_values`](crate::solution::StateReader::root_values).
    pub(crate) fn root_values(self, state: &mut dyn RangeState, hero: usize) -> Result<Vec<f64>> {
        let board = self.plan.root_board();
        let reach = &board.weights(&self.plan.weights)[1 - hero];
        let compatible = self.plan.evaluate(0, 0, Terminal::COMPATIBLE_REACH, hero, reach);
        let least = LEAST_ROOT_SHARE * reach.iter().sum::<f64>();
        let counterfactual = state.root_values(hero)?;
        let units = &self.plan.units;
        let expected = |hand: usize| {
            if compatible[hand] > least {
                units.offsets[hero] + units.scale * counterfactual[hand] / compatible[hand]
            } else {
                f64::NAN
            }
        };
        Ok(self.order(0, 0, hero).into_iter().map(expected).collect())
    }

    /// Returns the rank that holds a board of the layout, if that is another.
    fn elsewhere(self, board: usize) -> Option<(&'a Arc<dyn Ranks>, usize)> {
        let ranks = self.followers?;
        let shard = self.plan.shard.as_ref()?;
        let owner = shard.owner(self.spot.runouts().first_deal(board)?);
        (owner != shard.rank).then_some((ranks, owner))
    }

    fn place(self, node: NodeId) -> NodePlace {
        self.plan.places[node.0 as usize].expect("the plan has every deal and every decision with a choice")
    }

    /// Returns the plan's rows for these, in as few runs as there can be.
    fn spans(self, rows: &Rows) -> Vec<Span> {
        let layout = self.spot.layout();
        let mut spans = Vec::<Span>::new();
        for &decision in layout.decisions(rows) {
            let Node::Decision { actions, .. } = self.spot.data.tree.node(decision) else { continue };
            let NodePlace { level, index } = self.place(decision);
            match spans.last_mut() {
                Some(last) if (last.level, last.rows.end) == (level, index) => last.rows.end += actions.len(),
                _ => spans.push(Span {
                    level,
                    board: self.board(level, rows.board),
                    player: rows.player,
                    rows: index..index + actions.len(),
                    hands: layout.boards[rows.board].hands[rows.player],
                }),
            }
        }
        spans
    }

    /// Returns the place of a run-out among the boards of its level.
    fn board(self, level: usize, runout: usize) -> usize {
        runout - self.plan.levels[level].first_runout
    }

    /// Returns the places of a player's hands on a board of the plan, in the order of their combos.
    fn order(self, level: usize, board: usize, player: usize) -> Vec<usize> {
        let hands = &self.plan.levels[level].boards[board].hands[player];
        let mut order: Vec<usize> = (0..hands.len()).collect();
        order.sort_unstable_by_key(|&hand| u16::from_be_bytes(hands[hand].cards));
        order
    }
}
