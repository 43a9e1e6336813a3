//! Finds the equity of hands by dealing all cards to come.

use super::board::{RealBoard, carried};
use super::values::least_compatible_reach;
use crate::holdem::all_in::completions;
use crate::holdem::cards::bits;
use crate::holdem::{Card, ShowdownPayoffs, Spot};
use crate::plan::range::Board;
use crate::plan::range::showdown::Terminal;
use crate::{Precision, Result};

/// Gives each of the hero's hands its chance to win plus half its chance to tie against `reach`. `cards` are all
/// those of the board.
pub(super) fn equity(
    spot: &Spot,
    board: &RealBoard,
    cards: &[Card],
    hero: usize,
    reach: &[f64],
) -> Result<Vec<f64>> {
    let compatible = board.compatible_reach(hero, reach);
    let per_matchup =
        |leads: Vec<f64>| leads.iter().zip(&compatible).map(|(lead, compatible)| lead / compatible).collect();
    let leads: Vec<f64> = match cards.len() {
        0 => per_matchup(board.check_down(spot, ShowdownPayoffs::split(1.0, -1.0), hero, reach)),
        3 if spot.data.bunching.is_none() => per_matchup(board.leads(spot, hero, reach)?),
        5 => per_matchup(board.terminals.evaluate(Terminal::LEAD, hero, reach)),
        _ => mean_leads(spot, board, bits(cards), hero, reach),
    };
    let least = least_compatible_reach(reach, Precision::F64);
    let equity = |(lead, compatible): (f64, f64)| {
        if compatible > least { ((1.0 + lead) / 2.0).clamp(0.0, 1.0) } else { f64::NAN }
    };
    Ok(leads.into_iter().zip(compatible).map(equity).collect())
}

/// Gives each hand's chance to win less its chance to lose, over the showdowns on all whole boards.
fn mean_leads(spot: &Spot, board: &RealBoard, cards: u64, hero: usize, reach: &[f64]) -> Vec<f64> {
    let mut leads = vec![0.0; board.combos[hero].len()];
    let mut totals = leads.clone();
    for runout in completions(cards) {
        let (river, _) = Board::in_spot(spot, &board.combos, runout);
        let reach = carried(&river, 1 - hero, reach);
        for (sums, terminal) in [(&mut leads, Terminal::LEAD), (&mut totals, Terminal::COMPATIBLE_REACH)] {
            for (hand, part) in river.hands[hero].iter().zip(river.evaluate(terminal, hero, &reach)) {
                sums[usize::from(hand.above)] += part;
            }
        }
    }
    leads.iter().zip(totals).map(|(lead, total)| lead / total).collect()
}
