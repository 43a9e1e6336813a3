//! `regretta info`

use std::ffi::OsStr;
use std::io::{self, Write};

use bytesize::ByteSize;
use regretta::holdem::{Action, Card, Line, Summary as SpotSize};
use regretta::job::{Job, SolveSummary};
use regretta::{AnySolution, GameTree, Limits, Precision, Rule, Source, SourceKind, Updates};
use serde::Serialize;

use crate::arguments::Info;
use crate::failure::{BAD_INPUT, Failure};
use crate::text::{self, Pairs, count, names, printable, row};
use crate::{print, several};

const PRECISIONS: [Precision; 3] = [Precision::F64, Precision::F32, Precision::Bits16];

/// A game, and its solution if the argument is one.
struct Subject {
    game: Game,
    solution: Option<AnySolution>,
}

enum Game {
    Tree(GameTree),
    /// A spot file is only counted, since its tree may be too large to build.
    Spot(Box<SpotSize>),
}

pub(crate) fn run(arguments: &Info, out: &mut dyn Write) -> Result<(), Failure> {
    let limits = arguments.memory.limits();
    let subjects = arguments.games.iter().map(|game| (game, inspect(game, arguments, &limits)));
    several::print(subjects, arguments.games.len() == 1, arguments.json, out, |subject, name, out| {
        Ok(write(out, name, &subject, arguments, &limits)?)
    })
}

fn inspect(name: &OsStr, arguments: &Info, limits: &Limits) -> Result<Subject, Failure> {
    let kind = SourceKind::of(name);
    if arguments.verify && kind != SourceKind::Solution {
        let message = format!("{}: --verify checks a solution (.rgt), and this is a game", name.display());
        return Err(Failure::new(BAD_INPUT, message));
    }
    if kind == SourceKind::Spot || arguments.board.is_some() {
        let mut job = Job::with_limits(*limits);
        job.board = arguments.board.clone().map(|board| board.0);
        return Ok(Subject {
            game: Game::Spot(job.load_spot(name)?.summary(limits)?.into()),
            solution: None,
        });
    }
    let source = regretta::inspect(name, limits)?;
    let game = match &source {
        Source::Tree(game) => Game::Tree(game.clone()),
        Source::Spot(spot) => Game::Spot(spot.summary().clone().into()),
        Source::Solution(AnySolution::Tree(solution)) => Game::Tree(solution.game().clone()),
        Source::Solution(AnySolution::Spot(solution)) => Game::Spot(solution.game().summary().clone().into()),
    };
    if let Source::Tree(game) = &source
        && game.refined() > 0
    {
        text::warn(
            &name.to_string_lossy(),
            "a player forgets, so these are the sizes once it is refined to perfect recall",
        );
    }
    let solution = if let Source::Solution(solution) = source { Some(solution) } else { None };
    if let Some(solution) = &solution
        && arguments.verify
    {
        solution.verify()?;
    }
    if let (Game::Tree(_), Some(precision)) = (&game, arguments.precision) {
        GameTree::check_precision(precision)?;
    }
    Ok(Subject { game, solution })
}

fn write(
    out: &mut dyn Write,
    name: &str,
    subject: &Subject,
    arguments: &Info,
    limits: &Limits,
) -> io::Result<()> {
    let summary = subject.solution.as_ref().map(SolveSummary::new);
    let saved = subject
        .solution
        .as_ref()
        .zip(summary.as_ref())
        .map(|(solution, summary)| Saved::new(solution, summary));
    let precision = arguments.precision.or(summary.as_ref().map(|summary| summary.precision));
    let rule = summary.as_ref().map(|summary| summary.rule);
    let memory_bytes = match &subject.game {
        Game::Tree(game) => game.memory_bytes(precision),
        Game::Spot(spot) => spot.memory_bytes(precision, rule),
    };
    if let Game::Spot(spot) = &subject.game {
        for warning in &spot.warnings {
            text::warn(name, &printable(warning));
        }
    }
    for warning in subject.solution.iter().flat_map(AnySolution::warnings) {
        text::warn(name, &printable(warning));
    }
    if memory_bytes > limits.memory_bytes {
        let limit = ByteSize(limits.memory_bytes).display().si();
        text::warn(name, &format!("a solve would be past the memory limit of {limit}"));
    }

    match &subject.game {
        Game::Tree(game) if arguments.json => {
            return text::write_json(out, &TreeAnswer::new(name, game, memory_bytes, saved));
        }
        Game::Spot(spot) if arguments.json => {
            return text::write_json(out, &SpotAnswer::new(name, spot, rule, memory_bytes, saved));
        }
        Game::Tree(game) => write_tree(out, name, game, memory_bytes)?,
        Game::Spot(spot) => write_spot(out, name, spot, rule, arguments.precision)?,
    }
    if let Some(saved) = saved {
        writeln!(out)?;
        saved.write(out, arguments.verify)?;
    }
    Ok(())
}

/// What a solution's file adds to the facts of its game. It lacks the fields of a [`SolveSummary`] that those have already.
#[derive(Serialize)]
struct Saved<'a> {
    #[serde(skip)]
    solution: &'a AnySolution,
    #[serde(skip)]
    guarantees_equilibrium: bool,
    iterations: u64,
    stopped_by: String,
    nash_conv: f64,
    exploitability: f64,
    values: &'a [f64],
    best_response_values: &'a [f64],
    locks: usize,
    rule: String,
    updates: String,
    strategy: String,
    device: String,
    precision: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    exploitability_pct_pot: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    equity: Option<&'a [f64]>,
    can_resume: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    has_rivers: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    compact: Option<bool>,
}

impl<'a> Saved<'a> {
    fn new(solution: &'a AnySolution, summary: &'a SolveSummary) -> Self {
        Self {
            solution,
            guarantees_equilibrium: summary.guarantees_equilibrium,
            iterations: summary.iterations,
            stopped_by: summary.stopped_by.to_string(),
            nash_conv: summary.nash_conv,
            exploitability: summary.exploitability,
            values: &summary.values,
            best_response_values: &summary.best_response_values,
            locks: summary.locks,
            rule: summary.rule.to_string(),
            updates: summary.updates.to_string(),
            strategy: summary.strategy.to_string(),
            device: summary.device.to_string(),
            precision: summary.precision.to_string(),
            exploitability_pct_pot: summary.spot.as_ref().map(|spot| spot.exploitability_pct_pot),
            equity: summary.spot.as_ref().map(|spot| &spot.equity[..]),
            can_resume: solution.can_resume(),
            has_rivers: if let AnySolution::Spot(spot) = solution { Some(spot.has_rivers()) } else { None },
            compact: summary.spot.is_some().then(|| solution.is_compact()),
        }
    }

    fn write(&self, out: &mut dyn Write, is_verified: bool) -> io::Result<()> {
        let Self { iterations, stopped_by, rule, updates, strategy, precision, .. } = self;
        let holds = match (self.solution.is_compact(), self.has_rivers) {
            _ if self.can_resume => "the solver's state, so it can be resumed",
            (true, Some(false)) => "a compact strategy, without the rivers",
            (true, _) => "a compact strategy: it is rounded, and the figures are of the rounded one",
            (false, Some(false)) => "the strategy alone, without the rivers",
            (false, _) => "the strategy alone",
        };
        let mut facts = vec![
            row!["Iterations", format!("{}, stopped by {stopped_by}", count(*iterations))],
            row!["Exploitability", print::exploitability(self.solution)],
            row!["Method", format!("{rule}, {updates} updates, {strategy} strategy, {precision}")],
            row!["The file holds", holds],
        ];
        if is_verified {
            facts.push(row!["Checksums", "all match"]);
        }
        text::table(out, 2, &facts)?;
        print::write_derivation(out, self.solution)
    }
}

#[derive(Serialize)]
struct TreeAnswer<'a> {
    game: &'a str,
    players: usize,
    histories: u64,
    terminals: u64,
    infosets: Vec<u64>,
    sequences: Vec<u64>,
    payoff_span: f64,
    suits_cfr: bool,
    guarantees_equilibrium: bool,
    memory_bytes: u64,
    #[serde(flatten)]
    saved: Option<Saved<'a>>,
}

impl<'a> TreeAnswer<'a> {
    fn new(name: &'a str, game: &GameTree, memory_bytes: u64, saved: Option<Saved<'a>>) -> Self {
        let sizes = game.sizes();
        let by_default = game.suits_cfr() && Rule::tree_default(Updates::default()).has_proof();
        Self {
            game: name,
            players: sizes.players,
            histories: sizes.histories,
            terminals: sizes.terminals,
            infosets: sizes.infosets,
            sequences: sizes.sequences,
            payoff_span: game.payoff_span(),
            suits_cfr: game.suits_cfr(),
            guarantees_equilibrium: saved.as_ref().map_or(by_default, |saved| saved.guarantees_equilibrium),
            memory_bytes,
            saved,
        }
    }
}

#[derive(Serialize)]
struct SpotAnswer<'a> {
    game: &'a str,
    players: usize,
    board: &'a [Card],
    pot: f64,
    stack: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pot_value: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    risk_premiums: Option<[f64; 2]>,
    #[serde(skip_serializing_if = "Line::is_empty")]
    after: &'a Line,
    combos: [usize; 2],
    decision_nodes: Pairs<&'static str, u64>,
    root_actions: &'a [Action],
    entries: u64,
    suits_cfr: bool,
    guarantees_equilibrium: bool,
    memory_bytes: u64,
    memory_bytes_by_precision: Pairs<Precision, u64>,
    #[serde(flatten)]
    saved: Option<Saved<'a>>,
}

impl<'a> SpotAnswer<'a> {
    fn new(
        name: &'a str,
        spot: &'a SpotSize,
        rule: Option<Rule>,
        memory_bytes: u64,
        saved: Option<Saved<'a>>,
    ) -> Self {
        let by_default = spot.suits_cfr && Rule::SPOT_DEFAULT.has_proof();
        let by_precision = PRECISIONS.map(|precision| (precision, spot.memory_bytes(Some(precision), rule)));
        Self {
            game: name,
            players: spot.combos.len(),
            board: &spot.board,
            pot: spot.pot,
            stack: spot.stack,
            pot_value: spot.risk_premiums.map(|_| spot.pot_value),
            risk_premiums: spot.risk_premiums,
            after: &spot.after,
            combos: spot.combos,
            decision_nodes: Pairs(decision_nodes(spot)),
            root_actions: &spot.root_actions,
            entries: spot.entries,
            suits_cfr: spot.suits_cfr,
            guarantees_equilibrium: saved.as_ref().map_or(by_default, |saved| saved.guarantees_equilibrium),
            memory_bytes,
            memory_bytes_by_precision: Pairs(by_precision.into()),
            saved,
        }
    }
}

/// Lists the streets after the flop, and before them the preflop if the spot has one.
fn decision_nodes(spot: &SpotSize) -> Vec<(&'static str, u64)> {
    let preflop = spot.board.is_empty().then_some(("preflop", spot.preflop_decision_nodes));
    preflop.into_iter().chain(["flop", "turn", "river"].into_iter().zip(spot.decision_nodes)).collect()
}

fn write_tree(out: &mut dyn Write, name: &str, game: &GameTree, memory_bytes: u64) -> io::Result<()> {
    let sizes = game.sizes();
    let title = if game.title().is_empty() { name } else { game.title() };
    let facts = [
        row!["Game", printable(title)],
        row!["Histories", count(sizes.histories)],
        row!["Terminals", count(sizes.terminals)],
        row!["Payoff span", text::digits(game.payoff_span(), 4)],
        row!["One player, or two with a constant sum", if game.suits_cfr() { "yes" } else { "no" }],
        row!["Memory to solve", ByteSize(memory_bytes).display().si()],
    ];
    text::table(out, 2, &facts)?;
    let mut players = vec![row!["", "infosets", "sequences"]];
    for (player, name) in game.player_names().iter().enumerate() {
        players.push(row![printable(name), count(sizes.infosets[player]), count(sizes.sequences[player])]);
    }
    writeln!(out)?;
    text::table(out, 1, &players)
}

/// Gives the memory at every precision, unless one is `asked` for.
fn write_spot(
    out: &mut dyn Write,
    name: &str,
    spot: &SpotSize,
    rule: Option<Rule>,
    asked: Option<Precision>,
) -> io::Result<()> {
    let [oop, ip] = spot.combos.map(|combos| count(combos as u64));
    let played = decision_nodes(spot).into_iter().skip(spot.board.len().saturating_sub(3));
    let decisions: Vec<_> =
        played.map(|(street, nodes)| format!("{} on the {street}", count(nodes))).collect();
    let mut facts = vec![
        row!["Spot", printable(name)],
        row!["Board", text::board(&spot.board) + &text::after(&spot.after)],
        row!["Pot", spot.pot],
        row!["Stack", spot.stack],
        row!["Combos", format!("{oop} OOP, {ip} IP")],
        row!["Root actions", names(&spot.root_actions).join(", ")],
        row!["Decision nodes", decisions.join(", ")],
        row!["Entries", count(spot.entries)],
    ];
    match spot.risk_premiums {
        Some(premiums) => facts.extend([
            row!["The pot in prize money", text::digits(spot.pot_value, 4)],
            row!["Risk premium", text::per_cents(premiums)],
        ]),
        None => facts.push(row![
            "Constant sum",
            if spot.suits_cfr { "yes" } else { "no, due to rake or an incentive" }
        ]),
    }
    for precision in asked.map_or(PRECISIONS.to_vec(), |precision| vec![precision]) {
        let bytes = ByteSize(spot.memory_bytes(Some(precision), rule));
        facts.push(row![format!("Memory at precision {precision}"), bytes.display().si()]);
    }
    text::table(out, 2, &facts)
}
