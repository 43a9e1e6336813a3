//! The result of a solve, as text and as JSON.

use std::io::{self, Write};

use regretta::{InfosetStrategy, Solution, StoppedBy};
use serde_json::{Value, json};

use crate::text::{self, digits, printable, row};

pub(crate) const NO_GUARANTEE: &str = "CFR has no guarantee of an equilibrium unless there are two players \
    whose payoffs add up to a constant; NashConv says how far from one the result is";

/// A game with more infosets than this shows only the players' first moves, and of those at most this many.
const SHOWN_INFOSETS: usize = 30;
/// A decision with more actions than this leaves out those that round to never.
const SHOWN_ACTIONS: usize = 4;

pub(crate) struct Report {
    pub solution: Solution,
    /// In payoff units.
    pub target: Option<f64>,
    pub load_seconds: f64,
    pub compile_seconds: f64,
    pub solve_seconds: f64,
}

impl Report {
    pub(crate) fn write_json(&self, out: &mut dyn Write, name: &str, all_infosets: bool) -> io::Result<()> {
        let solution = &self.solution;
        let summary = text::json(&json!({
            "game": name,
            "iterations": solution.iterations(),
            "stopped_by": solution.stopped_by().to_string(),
            "nash_conv": solution.nash_conv(),
            "exploitability": solution.exploitability(),
            "values": solution.values(),
            "best_response_values": solution.best_response_values(),
            "guarantees_equilibrium": solution.game().guarantees_equilibrium(),
            "rule": solution.rule().to_string(),
            "updates": solution.updates().to_string(),
            "strategy": solution.strategy().to_string(),
            "device": solution.device().to_string(),
            "precision": solution.precision().to_string(),
            "seconds": { "load": self.load_seconds, "compile": self.compile_seconds, "solve": self.solve_seconds },
        }));
        if !all_infosets {
            return writeln!(out, "{summary}");
        }
        // There may be millions, so they go out one by one, inside the summary's braces.
        write!(out, "{},\"infosets\":[", &summary[..summary.len() - 1])?;
        for (index, infoset) in solution.infosets().enumerate() {
            write!(out, "{}{}", if index > 0 { "," } else { "" }, text::json(&infoset_json(&infoset)))?;
        }
        writeln!(out, "]}}")
    }

    pub(crate) fn write_text(&self, out: &mut dyn Write, name: &str, all_infosets: bool) -> io::Result<()> {
        let (solution, game) = (&self.solution, self.solution.game());
        let ending = match solution.stopped_by() {
            StoppedBy::Target => "reached the target after",
            StoppedBy::Time => "ran out of time after",
            StoppedBy::Interrupt => "interrupted after",
            _ if self.target.is_some() => "stopped short of the target after",
            _ => "stopped after",
        };
        let (iterations, time) = (text::iterations(solution.iterations()), text::seconds(self.solve_seconds));
        let (rule, precision, device) = (solution.rule(), solution.precision(), solution.device());
        writeln!(out, "{}: {ending} {iterations}, {time} ({rule}, {precision}, {device})", printable(name))?;
        let (exploitability, span) = (solution.exploitability(), game.payoff_span());
        let percent = digits(if span > 0.0 { 100.0 * exploitability / span } else { 0.0 }, 2);
        let (exploitability, nash_conv) = (digits(exploitability, 3), digits(solution.nash_conv(), 3));
        writeln!(
            out,
            "Exploitability {exploitability} ({percent}% of the payoff span), NashConv {nash_conv}"
        )?;
        if !game.guarantees_equilibrium() {
            writeln!(
                out,
                "This game gives CFR no guarantee of an equilibrium: judge the result by NashConv."
            )?;
        }

        let mut rows = vec![row!["", "value", "best response"]];
        for ((name, value), best) in
            game.player_names().iter().zip(solution.values()).zip(solution.best_response_values())
        {
            rows.push(row![printable(name), digits(*value, 6), digits(*best, 6)]);
        }
        writeln!(out)?;
        text::table(out, 1, &rows)?;
        self.write_strategy(out, all_infosets)
    }

    fn write_strategy(&self, out: &mut dyn Write, all_infosets: bool) -> io::Result<()> {
        let (solution, players) = (&self.solution, self.solution.game().player_names());
        let total = solution.infosets().len();
        let whole = all_infosets || total <= SHOWN_INFOSETS;
        let most = if whole { total } else { SHOWN_INFOSETS.div_ceil(players.len()) };
        let mut shown: Vec<Vec<InfosetStrategy>> = vec![Vec::new(); players.len()];
        for infoset in solution.infosets().filter(|infoset| whole || infoset.is_first_move()) {
            let own = &mut shown[infoset.player().0];
            own.extend((own.len() < most).then_some(infoset));
        }
        for (player, infosets) in players.iter().zip(&shown).filter(|(_, infosets)| !infosets.is_empty()) {
            writeln!(out, "\n{}", printable(player))?;
            for infosets in infosets.chunks(1000) {
                let rows = infosets.iter().map(|infoset| row!["", printable(infoset.name()), mix(infoset)]);
                text::table(out, 3, &rows.collect::<Vec<_>>())?;
            }
        }
        if !whole {
            let (shown, total) = (shown.iter().map(Vec::len).sum::<usize>(), text::count(total as u64));
            writeln!(
                out,
                "\nThese are first moves, {shown} of {total} infosets; --all-infosets prints all."
            )?;
        }
        Ok(())
    }
}

/// As in `check 66.7%  bet 33.3%`.
fn mix(infoset: &InfosetStrategy) -> String {
    let probabilities = infoset.probabilities();
    let likeliest = probabilities.iter().copied().fold(0.0, f64::max);
    let least = if probabilities.len() > SHOWN_ACTIONS { likeliest.min(0.0005) } else { 0.0 };
    let shown = infoset.actions().zip(probabilities).filter(|(_, probability)| **probability >= least);
    let parts: Vec<_> =
        shown.map(|(action, p)| format!("{} {:5.1}%", printable(action), 100.0 * p)).collect();
    parts.join("   ")
}

fn infoset_json(infoset: &InfosetStrategy) -> Value {
    json!({
        "player": infoset.player().0,
        "name": infoset.name(),
        "actions": infoset.actions().collect::<Vec<_>>(),
        "probabilities": infoset.probabilities(),
    })
}
