//! `regretta info`

use std::ffi::OsStr;
use std::io::{self, Write};

use bytesize::ByteSize;
use regretta::GameTree;
use serde_json::json;

use crate::arguments::Info;
use crate::batch;
use crate::failure::Failure;
use crate::text::{self, count, printable, row};

pub(crate) fn run(arguments: &Info, out: &mut dyn Write) -> Result<(), Failure> {
    let limits = arguments.memory.limits();
    let inspect = |game: &OsStr| Ok(GameTree::inspect(game, &limits)?);
    batch::run(&arguments.games, arguments.json, out, inspect, |game, name, out| {
        let memory_bytes = game.memory_bytes(arguments.precision);
        if memory_bytes > limits.memory_bytes {
            let limit = ByteSize(limits.memory_bytes).display().si();
            text::warn(name, &format!("a solve would be past the memory limit of {limit}"));
        }
        let write = if arguments.json { write_json } else { write_text };
        Ok(write(out, name, &game, memory_bytes)?)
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
