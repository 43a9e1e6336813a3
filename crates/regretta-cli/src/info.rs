//! `regretta info`

use std::ffi::OsStr;
use std::io::{self, Write};

use bytesize::ByteSize;
use regretta::holdem::{Spot, Summary};
use regretta::internal::{EitherSolution, tree_precision};
use regretta::{AnySolution, GameTree, Limits, Precision, Rule, Solution};
use serde_json::{Value, json};

use crate::arguments::Info;
use crate::failure::{BAD_INPUT, Failure};
use crate::report::{self, Kind};
use crate::several;
use crate::text::{self, count, names, printable, row};

const PRECISIONS: [Precision; 3] = [Precision::F64, Precision::F32, Precision::Bits16];
const STREETS: [&str; 3] = ["flop", "turn", "river"];

enum Subject {
    Game(GameTree),
    Spot(Box<Summary>),
}

/// What a solution's file adds to the facts of its game.
struct Saved {
    precision: Precision,
    rule: Rule,
    fields: Value,
    facts: Vec<Vec<String>>,
}

pub(crate) fn run(arguments: &Info, out: &mut dyn Write) -> Result<(), Failure> {
    let limits = arguments.memory.limits();
    let inspect = |game: &OsStr| inspect(game, arguments, &limits);
    several::run(&arguments.games, arguments.json, out, inspect, |(subject, saved), name, out| {
        let precision = arguments.precision.or(saved.as_ref().map(|saved| saved.precision));
        let rule = saved.as_ref().map(|saved| saved.rule);
        let memory_bytes = match &subject {
            Subject::Game(game) => game.memory_bytes(precision),
            Subject::Spot(spot) => spot.memory_bytes(precision, rule),
        };
        if let Subject::Spot(spot) = &subject {
            spot.warnings.iter().for_each(|warning| text::warn(name, &printable(warning)));
        }
        if memory_bytes > limits.memory_bytes {
            let limit = ByteSize(limits.memory_bytes).display().si();
            text::warn(name, &format!("a solve would be past the memory limit of {limit}"));
        }
        if arguments.json {
            let mut info = match &subject {
                Subject::Game(game) => game_json(name, game, memory_bytes),
                Subject::Spot(spot) => spot_json(name, spot, rule, memory_bytes),
            };
            for (field, value) in saved.iter().filter_map(|saved| saved.fields.as_object()).flatten() {
                info[field] = value.clone();
            }
            return Ok(writeln!(out, "{}", text::json(&info))?);
        }
        match &subject {
            Subject::Game(game) => write_text(out, name, game, memory_bytes),
            Subject::Spot(spot) => write_spot_text(out, name, spot, rule, arguments.precision),
        }?;
        Ok(saved
            .iter()
            .try_for_each(|saved| writeln!(out).and_then(|()| text::table(out, 2, &saved.facts)))?)
    })
}

fn inspect(game: &OsStr, arguments: &Info, limits: &Limits) -> Result<(Subject, Option<Saved>), Failure> {
    if arguments.verify && !AnySolution::is_solution_file(game) {
        let message = format!("{}: --verify checks a solution (.rgt), and this is a game", game.display());
        return Err(Failure::new(BAD_INPUT, message));
    }
    let (subject, saved) = if AnySolution::is_solution_file(game) {
        match EitherSolution::load(game, limits)? {
            EitherSolution::Tree(solution) => (
                Subject::Game(solution.game().clone()),
                Some(Saved::new(&solution, game, arguments.verify, None)?),
            ),
            EitherSolution::Spot(solution) => {
                let saved = Saved::new(&solution, game, arguments.verify, Some(solution.has_rivers()))?;
                (Subject::Spot(solution.game().summary().clone().into()), Some(saved))
            }
        }
    } else if Spot::is_spot_file(game) {
        (Subject::Spot(Summary::load(game, limits)?.into()), None)
    } else {
        (Subject::Game(GameTree::inspect(game, limits)?), None)
    };
    if matches!(subject, Subject::Game(_)) {
        tree_precision(arguments.precision)?;
    }
    Ok((subject, saved))
}

impl Saved {
    /// Only a spot has `rivers` to lack.
    fn new<G: Kind>(
        solution: &Solution<G>,
        path: &OsStr,
        verify: bool,
        rivers: Option<bool>,
    ) -> Result<Self, Failure> {
        if verify {
            solution.verify()?;
        }
        let (precision, rule) = (solution.precision(), solution.rule());
        let mut fields = report::summary(solution, &path.to_string_lossy());
        fields["can_resume"] = solution.can_resume().into();
        rivers.inspect(|&rivers| fields["has_rivers"] = rivers.into());
        let holds = match rivers {
            _ if solution.can_resume() => "the solver's state, so it can be continued",
            Some(false) => "the strategy alone, without the rivers",
            _ => "the strategy alone",
        };
        let mut facts = vec![
            row![
                "Iterations",
                format!("{}, stopped by {}", count(solution.iterations()), solution.stopped_by())
            ],
            row!["Exploitability", report::exploitability(solution)],
            row![
                "Method",
                format!(
                    "{rule}, {} updates, {} strategy, {precision}",
                    solution.updates(),
                    solution.strategy()
                )
            ],
            row!["The file holds", holds],
        ];
        facts.extend(verify.then(|| row!["Checksums", "all match"]));
        Ok(Self { precision, rule, fields, facts })
    }
}

fn game_json(name: &str, game: &GameTree, memory_bytes: u64) -> Value {
    let sizes = game.sizes();
    json!({
        "game": name,
        "players": sizes.players,
        "histories": sizes.histories,
        "terminals": sizes.terminals,
        "infosets": sizes.infosets,
        "sequences": sizes.sequences,
        "payoff_span": game.payoff_span(),
        "suits_cfr": game.suits_cfr(),
        // The default rules for game trees have a proof.
        "guarantees_equilibrium": game.suits_cfr(),
        "memory_bytes": memory_bytes,
    })
}

fn write_text(out: &mut dyn Write, name: &str, game: &GameTree, memory_bytes: u64) -> io::Result<()> {
    let (sizes, title) = (game.sizes(), if game.title().is_empty() { name } else { game.title() });
    let suits_cfr = if game.suits_cfr() { "yes" } else { "no" };
    let facts = [
        row!["Game", printable(title)],
        row!["Histories", count(sizes.histories)],
        row!["Terminals", count(sizes.terminals)],
        row!["Payoff span", text::digits(game.payoff_span(), 4)],
        row!["One player, or two with a constant sum", suits_cfr],
        row!["Memory to solve", ByteSize(memory_bytes).display().si()],
    ];
    text::table(out, 2, &facts)?;
    let mut players = vec![row!["", "infosets", "sequences"]];
    for ((name, &infosets), &sequences) in
        game.player_names().iter().zip(&sizes.infosets).zip(&sizes.sequences)
    {
        players.push(row![printable(name), count(infosets), count(sequences)]);
    }
    writeln!(out)?;
    text::table(out, 1, &players)
}

fn spot_json(name: &str, spot: &Summary, rule: Option<Rule>, memory_bytes: u64) -> Value {
    let memory =
        PRECISIONS.map(|precision| (precision.to_string(), spot.memory_bytes(Some(precision), rule)));
    json!({
        "game": name,
        "players": spot.combos.len(),
        "board": names(&spot.board),
        "pot": spot.pot,
        "stack": spot.stack,
        "combos": spot.combos,
        "decision_nodes": Value::from_iter(STREETS.into_iter().zip(spot.decision_nodes)),
        "root_actions": names(&spot.root_actions),
        "entries": spot.entries,
        "suits_cfr": spot.suits_cfr,
        // The default rule for spots has no proof.
        "guarantees_equilibrium": false,
        "memory_bytes": memory_bytes,
        "memory_bytes_by_precision": Value::from_iter(memory),
    })
}

/// It gives the memory at every precision, unless one is `asked` for.
fn write_spot_text(
    out: &mut dyn Write,
    name: &str,
    spot: &Summary,
    rule: Option<Rule>,
    asked: Option<Precision>,
) -> io::Result<()> {
    let [oop, ip] = spot.combos.map(|combos| count(combos as u64));
    let played = STREETS.into_iter().zip(spot.decision_nodes).skip(spot.board.len() - 3);
    let decisions: Vec<_> =
        played.map(|(street, nodes)| format!("{} on the {street}", count(nodes))).collect();
    let mut facts = vec![
        row!["Spot", printable(name)],
        row!["Board", names(&spot.board).join(" ")],
        row!["Pot", spot.pot],
        row!["Stack", spot.stack],
        row!["Combos", format!("{oop} OOP, {ip} IP")],
        row!["Root actions", names(&spot.root_actions).join(", ")],
        row!["Decision nodes", decisions.join(", ")],
        row!["Entries", count(spot.entries)],
        row!["Constant sum", if spot.suits_cfr { "yes" } else { "no, due to the rake" }],
    ];
    for precision in asked.map_or(PRECISIONS.to_vec(), |precision| vec![precision]) {
        let bytes = ByteSize(spot.memory_bytes(Some(precision), rule));
        facts.push(row![format!("Memory at precision {precision}"), bytes.display().si()]);
    }
    text::table(out, 2, &facts)
}
