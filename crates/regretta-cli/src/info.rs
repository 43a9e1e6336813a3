//! `regretta info`

use std::io::Write;

use bytesize::ByteSize;
use regretta::GameTree;
use serde_json::json;

use crate::arguments::Info;
use crate::failure::Failure;
use crate::text::{self, count, printable, row};

pub(crate) fn run(arguments: &Info, out: &mut dyn Write) -> Result<(), Failure> {
    let limits = arguments.memory.limits();
    let game = GameTree::inspect(&arguments.game, &limits)?;
    let (sizes, memory_bytes) = (game.sizes(), game.memory_bytes(arguments.precision));
    let size = |bytes| ByteSize(bytes).display().si();
    if memory_bytes > limits.memory_bytes {
        text::tell(format_args!(
            "warning: a solve would be past the memory limit of {}",
            size(limits.memory_bytes)
        ));
    }
    if arguments.json {
        let info = json!({
            "game": arguments.game.to_string_lossy(),
            "players": sizes.players,
            "histories": sizes.histories,
            "terminals": sizes.terminals,
            "infosets": sizes.infosets,
            "sequences": sizes.sequences,
            "payoff_span": game.payoff_span(),
            "guarantees_equilibrium": game.guarantees_equilibrium(),
            "memory_bytes": memory_bytes,
        });
        return Ok(writeln!(out, "{info}")?);
    }
    let guarantee = if game.guarantees_equilibrium() { "yes" } else { "no" };
    let facts = [
        row!["Game", printable(game.title())],
        row!["Histories", count(sizes.histories)],
        row!["Terminals", count(sizes.terminals)],
        row!["Payoff span", text::digits(game.payoff_span(), 4)],
        row!["Guarantee of an equilibrium", guarantee],
        row!["Memory to solve", size(memory_bytes)],
    ];
    text::table(out, 2, &facts)?;
    let mut players = vec![row!["", "infosets", "sequences"]];
    for ((name, &infosets), &sequences) in
        game.player_names().iter().zip(&sizes.infosets).zip(&sizes.sequences)
    {
        players.push(row![printable(name), count(infosets), count(sequences)]);
    }
    writeln!(out)?;
    Ok(text::table(out, 1, &players)?)
}
