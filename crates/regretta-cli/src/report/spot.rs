//! What is printed of the solution of a hold'em spot.

use std::ffi::OsStr;
use std::io::{self, Write};

use regretta::holdem::{Combo, Spot};
use regretta::{Options, Player, Solution};
use serde_json::{Value, json};

use super::Kind;
use crate::{grid, text};

impl Kind for Spot {
    const TARGET_BASE: &str = "the pot";
    const LIST: (&str, [char; 2]) = ("root_strategy", ['{', '}']);

    fn open(source: &OsStr, options: &Options) -> regretta::Result<Self> {
        Self::load(source, &options.limits)
    }

    fn players(&self) -> Vec<String> {
        vec!["OOP".into(), "IP".into()]
    }

    fn locked(&self) -> usize {
        self.locks()
    }

    fn suits_cfr(&self) -> bool {
        self.suits_cfr()
    }

    fn remarks(&self) -> &[String] {
        self.warnings()
    }

    fn equity(solution: &Solution<Self>) -> Option<&[f64]> {
        Some(solution.equity())
    }

    fn add_fields(solution: &Solution<Self>, summary: &mut Value) {
        summary["exploitability_pct_pot"] = solution.exploitability_pct_pot().into();
        summary["equity"] = solution.equity().into();
        summary["root_actions"] = text::names(solution.game().root_actions()).into();
    }

    fn list(solution: &Solution<Self>) -> impl Iterator<Item = String> {
        solution.root_strategy().map(|(hand, strategy)| format!("\"{hand}\":{}", json!(strategy)))
    }

    fn write_strategy(solution: &Solution<Self>, out: &mut dyn Write, all: bool) -> io::Result<()> {
        let (actions, range) = (solution.game().root_actions(), solution.game().range(Player(0)));
        // A hand counts by how often it is dealt, as in `show`.
        let others: Vec<_> = solution.game().range(Player(1)).combos().collect();
        let dealt = |hand: Combo| {
            let apart = others
                .iter()
                .filter(|(other, _)| !other.cards().iter().any(|card| hand.cards().contains(card)));
            range.weight(hand) * apart.map(|(_, weight)| weight).sum::<f64>()
        };
        let hands = solution.root_strategy().map(|(hand, strategy)| (hand, dealt(hand), strategy.to_vec()));
        let board = text::names(solution.game().board());
        writeln!(out, "\nOOP on {}", board.join(" "))?;
        grid::write_strategy(out, actions, &hands.collect::<Vec<_>>())?;
        if all {
            let mut rows =
                vec![std::iter::once(String::new()).chain(actions.iter().map(ToString::to_string)).collect()];
            for (hand, strategy) in solution.root_strategy() {
                let shares = strategy.iter().map(|probability| format!("{:.1}%", 100.0 * probability));
                rows.push(std::iter::once(hand.to_string()).chain(shares).collect());
            }
            rows[1..].reverse();
            writeln!(out)?;
            text::table(out, 1, &rows)?;
        }
        Ok(())
    }
}
