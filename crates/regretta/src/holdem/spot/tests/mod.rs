mod betting;
mod errors;
mod explicit;
mod files;
mod measures;
mod options;
mod sizes;

use std::path::PathBuf;

use super::Spot;
use crate::holdem::betting::{Node, NodeId};
use crate::{Error, Limits};

const FLOP: &str = "Ks 9d 7h";
const TURN: &str = "Ks 9d 7h 4c";
const RIVER: &str = "Ks 9d 7h 4c 2s";

fn limits() -> Limits {
    Limits::with_memory(1 << 40)
}

/// A spot file in which `rest` starts on line 5.
fn text(board: &str, pot: f64, stack: f64, rest: &str) -> String {
    format!(
        "board = '{board}'\npot = {pot}\nstack = {stack}\nranges = {{ oop = 'AA,33', ip = 'QQ' }}\n{rest}\n"
    )
}

#[track_caller]
fn parse(text: &str) -> Spot {
    Spot::parse(text, &limits()).unwrap()
}

#[track_caller]
fn spot(board: &str, pot: f64, stack: f64, rest: &str) -> Spot {
    parse(&text(board, pot, stack, rest))
}

/// A pot of 100, with 1,000 behind.
#[track_caller]
fn river(rest: &str) -> Spot {
    spot(RIVER, 100.0, 1000.0, rest)
}

/// Read when the test runs, so that a bundle can name its own copy.
fn crate_folder() -> PathBuf {
    std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into()).into()
}

fn fixture(name: &str) -> PathBuf {
    crate_folder().join(format!("tests/spots/{name}.toml"))
}

/// The node after a line, in which `deal` stands for a card.
#[track_caller]
fn node<'a>(spot: &'a Spot, line: &str) -> &'a Node {
    let mut node = spot.data.tree.node(NodeId(0));
    for step in line.split(", ").filter(|step| !step.is_empty()) {
        let next = match node {
            Node::Decision { actions, .. } => {
                actions.iter().find(|(a, _)| a.to_string() == step).map(|a| a.1)
            }
            Node::Deal { next } => (step == "deal").then_some(*next),
            _ => None,
        };
        let Some(next) = next else { panic!("no `{step}` at {node:?}") };
        node = spot.data.tree.node(next);
    }
    node
}

#[track_caller]
fn actions(spot: &Spot, line: &str) -> String {
    let Node::Decision { actions, .. } = node(spot, line) else { panic!("no decision after `{line}`") };
    actions.iter().map(|(action, _)| action.to_string()).collect::<Vec<_>>().join(", ")
}

#[track_caller]
fn assert_has(error: &Error, words: &[&str]) {
    assert!(words.iter().all(|word| error.to_string().contains(word)), "not all of {words:?} in: {error}");
}

#[track_caller]
fn assert_refused(text: &str, line: usize, words: &[&str]) {
    let Err(error) = Spot::parse(text, &limits()) else { panic!("accepted:\n{text}") };
    assert!(error.to_string().starts_with(&format!("spot:{line}: ")), "not at line {line}: {error}");
    assert_has(&error, words);
}

/// As [`river`], for a spot that is not valid.
#[track_caller]
fn assert_river_refused(rest: &str, line: usize, words: &[&str]) {
    assert_refused(&text(RIVER, 100.0, 1000.0, rest), line, words);
}
