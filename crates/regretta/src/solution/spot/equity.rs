//! Finds the equity of hands by dealing all cards to come.

use super::board::{RealBoard, carried};
use super::values::least_compatible_reach;
use crate::Precision;
use crate::holdem::Card;
use crate::holdem::cards::bits;
use crate::plan::range::Board;
use crate::plan::range::showdown::Terminal;

/// Gives each of the hero's hands its chance to win plus half its chance to tie against `reach`. `cards` are all
/// those of the board.
pub(super) fn equity(board: &RealBoard, cards: &[Card], hero: usize, reach: &[f64]) -> Vec<f64> {
    let compatible = board.compatible_reach(hero, reach);
    let leads = if cards.len() == 5 {
        let leads = board.terminals.evaluate(Terminal::LEAD, hero, reach);
        leads.iter().zip(&compatible).map(|(lead, compatible)| lead / compatible).collect()
    } else {
        mean_leads(board, bits(cards), hero, reach)
    };
    let least = least_compatible_reach(reach, Precision::F64);
    let equity = |(lead, compatible): (f64, f64)| {
        if compatible > least { ((1.0 + lead) / 2.0).clamp(0.0, 1.0) } else { f64::NAN }
    };
    leads.into_iter().zip(compatible).map(equity).collect()
}

/// Gives each hand's chance to win less its chance to lose, over the showdowns on all whole boards.
fn mean_leads(board: &RealBoard, cards: u64, hero: usize, reach: &[f64]) -> Vec<f64> {
    let left: Vec<u64> = Card::all().map(Card::bit).filter(|card| card & cards == 0).collect();
    let runouts = if cards.count_ones() == 3 {
        let pairs_with = |(at, turn): (usize, u64)| left[..at].iter().map(move |river| turn | river);
        left.iter().copied().enumerate().flat_map(pairs_with).collect()
    } else {
        left
    };
    let mut leads = vec![0.0; board.combos[hero].len()];
    let mut totals = leads.clone();
    for runout in runouts {
        let (river, _) = Board::alone(&board.combos, cards | runout);
        let reach = carried(&river, 1 - hero, reach);
        for (sums, terminal) in [(&mut leads, Terminal::LEAD), (&mut totals, Terminal::COMPATIBLE_REACH)] {
            for (hand, part) in river.hands[hero].iter().zip(river.evaluate(terminal, hero, &reach)) {
                sums[usize::from(hand.above)] += part;
            }
        }
    }
    leads.iter().zip(totals).map(|(lead, total)| lead / total).collect()
}
