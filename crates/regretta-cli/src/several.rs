//! Prints the results of several games, so that one that fails does not cost the others.

use std::ffi::OsStr;
use std::io::Write;

use serde::Serialize;

use crate::failure::Failure;
use crate::text;

/// The JSON of a game that has failed.
#[derive(Serialize)]
struct Failed<'a> {
    game: &'a str,
    error: &'a str,
}

/// Has `write` print each game's result as it comes. An error of `write` ends the command, and so does the failure of
/// a game that `is_alone`.
pub(crate) fn print<T>(
    mut results: impl Iterator<Item = (impl AsRef<OsStr>, Result<T, Failure>)>,
    is_alone: bool,
    json: bool,
    out: &mut dyn Write,
    mut write: impl FnMut(T, &str, &mut dyn Write) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let mut code = 0;
    let mut is_first = true;
    let outcome = results.try_for_each(|(game, result)| {
        let name = game.as_ref().to_string_lossy();
        match result {
            Ok(result) => {
                if !is_first && !json {
                    writeln!(out)?;
                }
                is_first = false;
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
                    text::write_json(out, &Failed { game: &name, error: &message })?;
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
