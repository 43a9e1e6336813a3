//! Runs a command on several games, so that one that fails does not cost the others.

use std::ffi::{OsStr, OsString};
use std::io::Write;

use serde_json::json;

use crate::failure::Failure;
use crate::text;

/// Has `prepare` work on each game and `write` print what it gives. An error of `write` ends the command.
pub(crate) fn run<T>(
    games: &[OsString],
    json: bool,
    out: &mut dyn Write,
    mut prepare: impl FnMut(&OsStr) -> Result<T, Failure>,
    write: impl FnMut(T, &str, &mut dyn Write) -> Result<(), Failure>,
) -> Result<(), Failure> {
    print(games.iter().map(|game| (game.as_os_str(), prepare(game))), games.len() == 1, json, out, write)
}

/// Has `write` print each game's result as it comes. The failure of a game that `is_alone` is the command's own.
pub(crate) fn print<T>(
    mut results: impl Iterator<Item = (impl AsRef<OsStr>, Result<T, Failure>)>,
    is_alone: bool,
    json: bool,
    out: &mut dyn Write,
    mut write: impl FnMut(T, &str, &mut dyn Write) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let (mut code, mut first) = (0, true);
    let outcome = results.try_for_each(|(game, result)| {
        let name = game.as_ref().to_string_lossy();
        match result {
            Ok(result) => {
                if !std::mem::take(&mut first) && !json {
                    writeln!(out)?;
                }
                write(result, &name, out)?;
            }
            Err(failure) if is_alone => return Err(failure),
            Err(failure) => {
                code = code.max(failure.code);
                let message = failure.message.unwrap_or_default();
                let prefix = format!("{name}:");
                let named =
                    if message.starts_with(&prefix) { &message } else { &format!("{prefix} {message}") };
                Failure::new(failure.code, named).report();
                if json {
                    writeln!(out, "{}", text::json(&json!({ "game": name, "error": message })))?;
                }
            }
        }
        Ok(out.flush()?)
    });
    match outcome {
        Err(failure) if failure.code != 0 => Err(failure),
        // A closed pipe does not undo the failure of an earlier game.
        _ if code != 0 => Err(Failure::silent(code)),
        other => other,
    }
}
