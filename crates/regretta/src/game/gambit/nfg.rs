//! The body of an `.nfg` file: a table with an entry for each profile of strategies. It becomes a tree in
//! which the players move in order, each at one infoset and so without seeing the others.

use std::borrow::Cow;

use super::label;
use super::scanner::Scanner;
use crate::Result;
use crate::game::Player;
use crate::game::budget::Scratch;
use crate::game::builder::TreeBuilder;
use crate::game::estimate::Counts;
use crate::game::tree::{Infoset, Tree};

/// An `.nfg` file has no infoset labels.
const INFOSET_NAME: &str = "#1";

/// Reads what follows the players. The file takes `file_bytes` bytes of memory.
pub(super) fn tree(mut scanner: Scanner<'_>, mut builder: TreeBuilder, file_bytes: usize) -> Result<Tree> {
    let players = builder.tree().players();
    let start = scanner.next_offset();
    let strategies = strategies(&mut scanner, players)?;
    let mut profiles = 1.0;
    let mut histories = 1.0;
    for player in &strategies {
        profiles *= player.count as f64;
        histories += profiles;
    }
    builder.set_caller_memory(Scratch { fixed: file_bytes, growing: 0 });
    // Past this check every count and product of counts is small.
    builder
        .check_expected(&Counts { histories, ..Counts::default() })
        .map_err(|error| scanner.locate(start, error))?;

    let _comment = scanner.optional_label()?;
    let table = Table::read(&mut scanner, players, profiles as usize, file_bytes)?;
    builder.set_caller_memory(Scratch { fixed: file_bytes + table.bytes(), growing: 0 });
    let mut profile = 0;
    add_nodes(&mut builder, &strategies, &table, &mut profile)
        .and_then(|()| builder.finish())
        .map_err(|error| scanner.locate(table.offset(&scanner, profile), error))
}

/// One player's strategies, which the file either counts or labels.
struct Strategies<'a> {
    count: u64,
    labels: Vec<Cow<'a, str>>,
}

fn strategies<'a>(scanner: &mut Scanner<'a>, players: usize) -> Result<Vec<Strategies<'a>>> {
    scanner.open("strategies")?;
    let mut all = Vec::new();
    let mut listed = 0;
    for player in 1..=players {
        let start = scanner.next_offset();
        let strategies = if scanner.peek() == Some(b'{') {
            let labels = scanner.labels("strategies")?;
            Strategies { count: labels.len() as u64, labels }
        } else {
            let what = format!("the strategies of player {player}, as a number or as names in braces");
            Strategies { count: scanner.integer(&what)?, labels: Vec::new() }
        };
        if strategies.count == 0 {
            return Err(scanner.error(start, format_args!("player {player} needs at least one strategy")));
        }
        listed += strategies.labels.len();
        scanner.check_list(listed)?;
        all.push(strategies);
    }
    if !scanner.brace(b'}') {
        return Err(scanner.expected(format_args!("`}}` after the strategies of the last player, {players}")));
    }
    Ok(all)
}

/// The payoffs of each profile. In the order of profiles, the first player's strategy changes fastest.
struct Table {
    players: usize,
    /// A row for each profile, or else for each outcome, starting with the zeros of outcome 0.
    payoffs: Vec<f64>,
    /// Each profile's outcome, if the file lists outcomes.
    outcomes: Option<Vec<usize>>,
    /// The offset of the first profile's entry.
    start: usize,
}

impl Table {
    fn read(scanner: &mut Scanner<'_>, players: usize, profiles: usize, file_bytes: usize) -> Result<Self> {
        let mut table = Self { players, payoffs: Vec::new(), outcomes: None, start: 0 };
        if scanner.brace(b'{') {
            table.payoffs.resize(players, 0.0);
            table.outcomes = Some(Vec::new());
            while !scanner.brace(b'}') {
                scanner.open("label and payoffs of an outcome, or `}` after the outcomes")?;
                scanner.optional_label()?;
                scanner.payoffs(players, &mut table.payoffs)?;
                scanner.check_memory(file_bytes + 2 * table.bytes())?;
            }
        }

        table.start = scanner.next_offset();
        let wanted = profiles.saturating_mul(table.numbers_per_profile());
        let mut found = 0;
        let mut end = None;
        while scanner.peek().is_some() {
            if found == wanted {
                end = Some(scanner.next_offset());
            }
            table.read_number(scanner)?;
            scanner.check_memory(file_bytes + 2 * table.bytes())?;
            found += 1;
        }
        if found == wanted {
            table.payoffs.shrink_to_fit();
            table.outcomes.iter_mut().for_each(Vec::shrink_to_fit);
            return Ok(table);
        }
        let entries = if table.outcomes.is_some() { "outcome numbers" } else { "payoffs" };
        let each = table.numbers_per_profile();
        let hint = if found > wanted { scanner.comma_hint(table.start) } else { "" };
        let cause = format!(
            "expected {wanted} {entries}, {each} for each of {profiles} strategy profiles, found {found}{hint}"
        );
        let end = end.unwrap_or_else(|| scanner.next_offset());
        Err(scanner.error(end, cause))
    }

    fn read_number(&mut self, scanner: &mut Scanner<'_>) -> Result<()> {
        let Some(outcomes) = &mut self.outcomes else {
            self.payoffs.push(scanner.number("a payoff")?.0);
            return Ok(());
        };
        let start = scanner.next_offset();
        let listed = self.payoffs.len() / self.players - 1;
        let outcome = scanner.integer("an outcome number")?;
        if outcome > listed as u64 {
            let cause = format!("outcome {outcome} is not defined: the file lists {listed}");
            return Err(scanner.error(start, cause));
        }
        outcomes.push(outcome as usize);
        Ok(())
    }

    fn payoffs(&self, profile: usize) -> &[f64] {
        let row = self.outcomes.as_ref().map_or(profile, |outcomes| outcomes[profile]);
        &self.payoffs[row * self.players..][..self.players]
    }

    fn numbers_per_profile(&self) -> usize {
        if self.outcomes.is_some() { 1 } else { self.players }
    }

    /// Finds a profile's entry again, for a message.
    fn offset(&self, scanner: &Scanner<'_>, profile: usize) -> usize {
        let mut scanner = scanner.at(self.start);
        for _ in 0..profile * self.numbers_per_profile() {
            // All of these were read once without an error.
            let _ = scanner.number("");
        }
        scanner.next_offset()
    }

    fn bytes(&self) -> usize {
        size_of_val(self.payoffs.as_slice()) + self.outcomes.as_deref().map_or(0, size_of_val)
    }
}

/// Adds every node, where the last player's strategy changes fastest. After an error, `profile` is the one
/// that was being added.
fn add_nodes(
    builder: &mut TreeBuilder,
    strategies: &[Strategies<'_>],
    table: &Table,
    profile: &mut usize,
) -> Result<()> {
    struct Mover {
        infoset: Infoset,
        strategy: usize,
        count: usize,
        /// How many profiles apart two of the player's strategies are.
        stride: usize,
    }

    let mut movers = Vec::new();
    let mut stride = 1;
    for (player, Strategies { count, labels }) in strategies.iter().enumerate() {
        let actions = if labels.is_empty() {
            builder.actions(1..=*count)?
        } else {
            builder.actions(label::or_numbers(labels))?
        };
        let infoset = builder.new_infoset(Player(player), INFOSET_NAME, actions)?;
        movers.push(Mover { infoset, strategy: 0, count: *count as usize, stride });
        stride *= *count as usize;
    }
    while !builder.is_complete() {
        for mover in &movers[builder.depth()..] {
            builder.decision(mover.infoset)?;
        }
        builder.terminal(table.payoffs(*profile))?;
        // Count up like an odometer whose last digit is the last player's strategy.
        for mover in movers.iter_mut().rev() {
            *profile -= mover.strategy * mover.stride;
            mover.strategy = (mover.strategy + 1) % mover.count;
            *profile += mover.strategy * mover.stride;
            if mover.strategy > 0 {
                break;
            }
        }
    }
    Ok(())
}
