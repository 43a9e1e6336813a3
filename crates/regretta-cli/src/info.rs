//! `regretta info`

use std::ffi::OsStr;
use std::io::{self, Write};

use bytesize::ByteSize;
use regretta::holdem::{Spot, Summary};
use regretta::{GameTree, Precision};
use serde_json::{Value, json};

use crate::arguments::Info;
use crate::batch;
use crate::failure::{BAD_INPUT, Failure};
use crate::text::{self, count, printable, row};

const PRECISIONS: [Precision; 3] = [Precision::F64, Precision::F32, Precision::Bits16];
const STREETS: [&str; 3] = ["flop", "turn", "river"];

enum Subject {
    Game(GameTree),
    Spot(Box<Summary>),
}

pub(crate) fn run(arguments: &Info, out: &mut dyn Write) -> Result<(), Failure> {
    let limits = arguments.memory.limits();
    let inspect = |game: &OsStr| {
        if Spot::is_spot_file(game) {
            Ok(Subject::Spot(Box::new(Summary::load(game)?)))
        } else if arguments.precision == Some(Precision::Bits16) {
            Err(Failure::new(
                BAD_INPUT,
                "precision 16 is for hold'em spots only; choose f32 or f64 for this game",
            ))
        } else {
            Ok(Subject::Game(GameTree::inspect(game, &limits)?))
        }
    };
    batch::run(&arguments.games, arguments.json, out, inspect, |subject, name, out| {
        let memory_bytes = match &subject {
            Subject::Game(game) => game.memory_bytes(arguments.precision),
            Subject::Spot(spot) => spot.memory_bytes(arguments.precision, None),
        };
        if let Subject::Spot(spot) = &subject {
            spot.warnings.iter().for_each(|warning| text::warn(name, &printable(warning)));
        }
        if memory_bytes > limits.memory_bytes {
            let limit = ByteSize(limits.memory_bytes).display().si();
            text::warn(name, &format!("a solve would be past the memory limit of {limit}"));
        }
        Ok(match (&subject, arguments.json) {
            (Subject::Game(game), true) => write_json(out, name, game, memory_bytes),
            (Subject::Game(game), false) => write_text(out, name, game, memory_bytes),
            (Subject::Spot(spot), true) => write_spot_json(out, name, spot, memory_bytes),
            (Subject::Spot(spot), false) => write_spot_text(out, name, spot),
        }?)
    })
}

fn write_json(out: &mut dyn Write, name: &str, game: &GameTree, memory_bytes: u64) -> io::Result<()> {
    let sizes = game.sizes();
    let info = json!({
        "game": name,
        "players": sizes.players,
        "histories": sizes.histories,
        "terminals": sizes.terminals,
        "infosets": sizes.infosets,
        "sequences": sizes.sequences,
        "payoff_span": game.payoff_span(),
        "guarantees_equilibrium": game.guarantees_equilibrium(),
        "memory_bytes": memory_bytes,
    });
    writeln!(out, "{}", text::json(&info))
}

fn write_text(out: &mut dyn Write, name: &str, game: &GameTree, memory_bytes: u64) -> io::Result<()> {
    let (sizes, title) = (game.sizes(), if game.title().is_empty() { name } else { game.title() });
    let guarantee = if game.guarantees_equilibrium() { "yes" } else { "no" };
    let facts = [
        row!["Game", printable(title)],
        row!["Histories", count(sizes.histories)],
        row!["Terminals", count(sizes.terminals)],
        row!["Payoff span", text::digits(game.payoff_span(), 4)],
        row!["Guarantee of an equilibrium", guarantee],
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

fn write_spot_json(out: &mut dyn Write, name: &str, spot: &Summary, memory_bytes: u64) -> io::Result<()> {
    let memory =
        PRECISIONS.map(|precision| (precision.to_string(), spot.memory_bytes(Some(precision), None)));
    let info = json!({
        "game": name,
        "players": spot.combos.len(),
        "board": names(&spot.board),
        "pot": spot.pot,
        "stack": spot.stack,
        "combos": spot.combos,
        "decision_nodes": Value::from_iter(STREETS.into_iter().zip(spot.decision_nodes)),
        "root_actions": names(&spot.root_actions),
        "entries": spot.entries,
        "guarantees_equilibrium": spot.guarantees_equilibrium,
        "memory_bytes": memory_bytes,
        "memory_bytes_by_precision": Value::from_iter(memory),
    });
    writeln!(out, "{}", text::json(&info))
}

fn write_spot_text(out: &mut dyn Write, name: &str, spot: &Summary) -> io::Result<()> {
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
        row![
            "Guarantee of an equilibrium",
            if spot.guarantees_equilibrium { "yes" } else { "no, due to the rake" }
        ],
    ];
    for precision in PRECISIONS {
        let bytes = ByteSize(spot.memory_bytes(Some(precision), None));
        facts.push(row![format!("Memory at precision {precision}"), bytes.display().si()]);
    }
    text::table(out, 2, &facts)
}

fn names(things: &[impl ToString]) -> Vec<String> {
    things.iter().map(ToString::to_string).collect()
}
