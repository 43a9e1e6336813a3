//! Every command, in a table for each topic.

mod arguments;
mod building;
mod editing;
mod equity;
mod files;
mod general;
mod lines;
mod reading;
mod solving;

pub(crate) use self::arguments::Arguments;
use crate::reply::{Reply, Result};
use crate::session::Session;

/// What must hold for a command to be carried out.
#[derive(Clone, Copy)]
pub(crate) enum Needs {
    Nothing,
    /// There is a tree.
    Tree,
    /// There is a tree, whose strategy the command reads. It may be that of a solve under way.
    Strategy,
    /// As `Strategy`, for a command that may do without a tree.
    StrategyIfAny,
    /// No solve is under way.
    Idle,
    /// There is a tree, and no solve is under way.
    IdleTree,
}

type Command = (&'static str, Needs, fn(&mut Session, &Arguments) -> Result);

const TOPICS: [&[Command]; 8] = [
    general::COMMANDS,
    building::COMMANDS,
    solving::COMMANDS,
    reading::COMMANDS,
    lines::COMMANDS,
    equity::COMMANDS,
    editing::COMMANDS,
    files::COMMANDS,
];

pub(crate) fn find(name: &str) -> Option<&'static Command> {
    TOPICS.into_iter().flatten().find(|(own, ..)| *own == name)
}

/// For a command that only tunes PioSOLVER. A client would hang on an error.
fn accept(_: &mut Session, _: &Arguments) -> Result {
    Ok(Reply::Done)
}

fn reply_is_unknown(_: &mut Session, _: &Arguments) -> Result {
    Err("is not supported, since what PioSOLVER answers is not known".into())
}
