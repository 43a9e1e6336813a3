//! Prints the outcome of a solve, as text and as JSON.

mod spot;
pub(crate) mod tree;

use std::borrow::Cow;
use std::io::{self, Write};

use regretta::job::{Outcome, Seconds, SolveSummary, SpotFigures};
use regretta::{AnySolution, Derivation, GameKind, StoppedBy};
use serde::Serialize;

use crate::text::{self, digits, printable, row};

/// The form in which outcomes are printed.
#[derive(Clone, Copy)]
pub(crate) struct Style {
    pub json: bool,
    pub all_infosets: bool,
}

/// The JSON of `solve`.
#[derive(Serialize)]
struct Answer<'a> {
    game: &'a str,
    #[serde(flatten)]
    summary: SolveSummary,
    #[serde(skip_serializing_if = "Option::is_none")]
    ranks: Option<usize>,
    seconds: Seconds,
    #[serde(skip_serializing_if = "Option::is_none")]
    out: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    compact_exploitability: Option<f64>,
    #[serde(flatten)]
    strategy: Option<Strategy<'a>>,
}

/// The field that `--all-infosets` adds.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Strategy<'a> {
    Infosets(tree::Infosets<'a>),
    RootStrategy(spot::RootStrategy<'a>),
}

impl Style {
    /// Prints the outcome of the game called `name`.
    pub(crate) fn write(self, out: &mut dyn Write, name: &str, outcome: &Outcome) -> io::Result<()> {
        if !self.json {
            return write_text(out, name, outcome, self.all_infosets);
        }
        let strategy = match &outcome.solution {
            _ if !self.all_infosets => None,
            AnySolution::Tree(solution) => Some(Strategy::Infosets(tree::Infosets(solution))),
            AnySolution::Spot(solution) => Some(Strategy::RootStrategy(spot::RootStrategy(solution))),
        };
        let answer = Answer {
            game: name,
            summary: SolveSummary::new(&outcome.solution),
            ranks: (outcome.ranks > 1).then_some(outcome.ranks),
            seconds: outcome.seconds,
            out: saved_to(outcome),
            compact_exploitability: outcome.compact_exploitability,
            strategy,
        };
        text::write_json(out, &answer)
    }
}

fn saved_to(outcome: &Outcome) -> Option<Cow<'_, str>> {
    match &outcome.saved {
        Some(Ok(path)) => Some(path.to_string_lossy()),
        _ => None,
    }
}

/// Returns the name of each player.
pub(crate) fn players(solution: &AnySolution) -> Vec<String> {
    match solution {
        AnySolution::Tree(solution) => solution.game().player_names().to_vec(),
        AnySolution::Spot(_) => vec!["OOP".into(), "IP".into()],
    }
}

/// What a per cent of exploitability refers to.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Base {
    pub name: &'static str,
    pub size: f64,
}

impl Base {
    pub(crate) fn of(solution: &AnySolution) -> Self {
        match solution {
            AnySolution::Tree(solution) => {
                Self { name: "the payoff span", size: solution.game().target_base() }
            }
            AnySolution::Spot(solution) => Self { name: "the pot", size: solution.game().target_base() },
        }
    }

    /// Words an amount with its share, as in `0.0123 (0.10% of the pot)`.
    fn with_per_cent(&self, amount: f64) -> String {
        let percent = digits(if self.size > 0.0 { 100.0 * amount / self.size } else { 0.0 }, 2);
        format!("{} ({percent}% of {})", digits(amount, 3), self.name)
    }
}

/// Words the exploitability, as in `0.0123 (0.10% of the pot)`.
pub(crate) fn exploitability(solution: &AnySolution) -> String {
    let summary = SolveSummary::new(solution);
    let base = Base::of(solution);
    let locked = match summary.locks {
        0 => String::new(),
        1 => " in the locked game, with 1 decision locked".into(),
        count => format!(" in the locked game, with {count} decisions locked"),
    };
    let with_per_cent = |exploitability| format!("{}{locked}", base.with_per_cent(exploitability));
    if let AnySolution::Spot(solution) = solution
        && !solution.has_rivers()
        && let Some(whole) = solution.history().last()
    {
        let own = with_per_cent(whole.exploitability());
        return format!("unknown, since its rivers are solved on demand; with its own rivers it was {own}");
    }
    with_per_cent(summary.exploitability)
}

/// Says how a strategy was made, if not by one solve of its game.
pub(crate) fn write_derivation(out: &mut dyn Write, solution: &AnySolution) -> io::Result<()> {
    match solution.derivation() {
        None => Ok(()),
        Some(Derivation::Safe { tolerance, only, .. }) => {
            let tolerance = Base::of(solution).with_per_cent(tolerance);
            let whose = match only {
                Some(0) => "OOP alone",
                Some(_) => "IP alone",
                None => "both players",
            };
            let other = if only.is_some() { " The other player's strategy is no advice." } else { "" };
            writeln!(
                out,
                "Safe for {whose}, to a tolerance of {tolerance}, to which its target refers.{other}"
            )
        }
        Some(Derivation::Sampled) => writeln!(out, "Sampled: it is the average strategy of Monte Carlo CFR."),
        Some(Derivation::Given) => {
            writeln!(out, "Given: the strategy was made by a program, and not by a solve.")
        }
        Some(_) => writeln!(out, "Rounded: the strategy that it holds has simple frequencies."),
    }
}

/// Says so if some values are not just chips that are won.
pub(crate) fn write_incentives(out: &mut dyn Write, spot: &regretta::holdem::Spot) -> io::Result<()> {
    if spot.has_incentives() {
        writeln!(out, "Incentives: a player's values include those of that player's leaks.")?;
    }
    Ok(())
}

fn write_text(out: &mut dyn Write, name: &str, outcome: &Outcome, all_infosets: bool) -> io::Result<()> {
    let solution = &outcome.solution;
    let summary = SolveSummary::new(solution);
    let ending = ending(summary.stopped_by, outcome.target.is_some());
    let iterations = text::iterations(summary.iterations);
    let time = text::seconds(outcome.seconds.solve);
    let SolveSummary { rule, precision, device, .. } = summary;
    let ranks = if outcome.ranks > 1 { format!(", {} ranks", outcome.ranks) } else { String::new() };
    writeln!(
        out,
        "{}: {ending} {iterations}, {time} ({rule}, {precision}, {device}{ranks})",
        printable(name)
    )?;
    write_figures(out, solution)?;
    match solution {
        AnySolution::Tree(solution) => tree::write_strategy(out, solution, all_infosets)?,
        AnySolution::Spot(solution) => spot::write_strategy(out, solution, all_infosets)?,
    }
    if let Some(path) = saved_to(outcome) {
        writeln!(out, "\nSaved to {}", printable(&path))?;
    }
    if let Some(exploitability) = outcome.compact_exploitability {
        let figure = Base::of(solution).with_per_cent(exploitability);
        writeln!(out, "The file is compact, and its rounded strategy has the exploitability {figure}")?;
    }
    Ok(())
}

/// Words what ended a run, to stand before its iterations.
pub(crate) fn ending(stopped_by: StoppedBy, has_target: bool) -> &'static str {
    match stopped_by {
        StoppedBy::Target => "reached the target after",
        StoppedBy::Time => "ran out of time after",
        StoppedBy::Interrupt => "interrupted after",
        StoppedBy::Precision => "stalled by its precision after",
        StoppedBy::Memory => "came to the memory limit after",
        _ if has_target => "stopped short of the target after",
        _ => "stopped after",
    }
}

/// Prints the exploitability, and each player's value.
pub(crate) fn write_figures(out: &mut dyn Write, solution: &AnySolution) -> io::Result<()> {
    let summary = SolveSummary::new(solution);
    writeln!(out, "Exploitability {}, NashConv {}", exploitability(solution), digits(summary.nash_conv, 3))?;
    write_derivation(out, solution)?;
    if let AnySolution::Spot(solution) = solution {
        write_incentives(out, solution.game())?;
    }

    let mut rows = vec![row!["", "value", "best response"]];
    if summary.spot.is_some() {
        rows[0].push("equity".into());
    }
    for (player, name) in players(solution).iter().enumerate() {
        let best = summary.best_response_values[player];
        let mut row = row![printable(name), digits(summary.values[player], 6), digits(best, 6)];
        if let Some(spot) = &summary.spot {
            row.push(format!("{:.2}%", 100.0 * spot.equity[player]));
        }
        rows.push(row);
    }
    if let Some(SpotFigures { values_in_chips: Some(chips), risk_premiums: Some(premiums), .. }) =
        summary.spot
    {
        rows[0][1] = "prize money".into();
        rows[0].insert(2, "in chips".into());
        rows[0].push("risk premium".into());
        for (player, row) in rows[1..].iter_mut().enumerate() {
            row.insert(2, digits(chips[player], 4));
            row.push(format!("{:.1}%", 100.0 * premiums[player]));
        }
    }
    writeln!(out)?;
    text::table(out, 1, &rows)
}
