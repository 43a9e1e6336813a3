//! Several games: the ranks take them in turn, and each solves its own as a process alone would. A rank solves on a
//! thread of its own, so it never waits for rank 0 to have printed.

use std::collections::VecDeque;
use std::io::Write;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::Ranks;
use crate::failure::{Failure, INTERRUPTED};
use crate::solve::{self, Request};
use crate::{progress, several, text};

/// The solving thread gets as much stack as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// What a rank has to tell rank 0.
#[derive(Serialize, Deserialize)]
enum Message {
    /// A line for standard error.
    Warning(String),
    /// The result of the game with this name.
    Ended(String, Result<Printed, Failure>),
    /// There is no more, and this is the rank's exit code.
    Done(u8),
}

/// An outcome in the form that was asked for.
#[derive(Serialize, Deserialize)]
struct Printed {
    text: String,
    unsaved: Option<Failure>,
}

pub(super) fn solve(ranks: &Arc<dyn Ranks>, request: &Request, out: &mut dyn Write) -> Result<(), Failure> {
    let games = request.games.iter().skip(ranks.rank()).step_by(ranks.count()).cloned().collect();
    let share = Request { games, job: request.job.clone(), style: request.style, quiet: true };
    let is_first = ranks.rank() == 0;
    let (sender, own) = mpsc::channel();
    thread::scope(|scope| {
        let work = move || {
            let code = solve_share(&share, &sender, is_first).map_or_else(|failure| failure.code, |()| 0);
            let _ = sender.send(Message::Done(code));
        };
        if let Err(cause) = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work) {
            ranks.abort(&format!("cannot start a thread: {cause}"));
        }
        if is_first {
            let receive = |rank| match rank {
                0 => own.recv().unwrap_or(Message::Done(0)),
                _ => ranks.decode(&ranks.receive(rank)),
            };
            return print(request, ranks.count(), receive, out);
        }
        for message in &own {
            ranks.send(0, &ranks.encode(&message));
        }
        Ok(())
    })
}

/// Solves this rank's games. Only the first rank prints its warnings itself.
fn solve_share(share: &Request, sender: &mpsc::Sender<Message>, is_first: bool) -> Result<(), Failure> {
    let warn = |line: String| {
        if is_first {
            text::tell(format_args!("{line}"));
        } else {
            let _ = sender.send(Message::Warning(line));
        }
    };
    for (game, result) in share.outcomes(&warn)? {
        let name = game.to_string_lossy().into_owned();
        let printed = result.and_then(|outcome| {
            let mut bytes = Vec::new();
            share.style.write(&mut bytes, &name, &outcome)?;
            Ok(Printed {
                text: String::from_utf8_lossy(&bytes).into(),
                unsaved: solve::save_failure(&outcome),
            })
        });
        let _ = sender.send(Message::Ended(name, printed));
    }
    if share.job.cancel.is_cancelled() { Err(Failure::silent(INTERRUPTED)) } else { Ok(()) }
}

/// Prints the results in the order of the games, and receives all of every rank's messages whatever fails.
fn print(
    request: &Request,
    ranks: usize,
    receive: impl Fn(usize) -> Message,
    out: &mut dyn Write,
) -> Result<(), Failure> {
    let mut working: VecDeque<usize> = (0..ranks).collect();
    let mut ranks_code = 0;
    let mut meter = (!request.quiet).then(progress::Meter::new);
    let mut ended = 0;
    let started = Instant::now();
    let next = || loop {
        match receive(*working.front()?) {
            Message::Warning(line) => text::tell(format_args!("{line}")),
            Message::Done(code) => {
                ranks_code = code.max(ranks_code);
                working.pop_front();
            }
            Message::Ended(name, printed) => {
                working.rotate_left(1);
                ended += 1;
                if let Some(meter) = &mut meter {
                    meter.show_count(ended, request.games.len(), "games", started.elapsed());
                }
                return Some((name, printed));
            }
        }
    };
    let mut results = std::iter::from_fn(next).peekable();
    let mut code = 0;
    while results.peek().is_some() {
        let printed =
            several::print(&mut results, false, request.style.json, out, |printed: Printed, _, out| {
                let written = out.write_all(printed.text.as_bytes());
                solve::flush(out, written, printed.unsaved)
            });
        if let Err(failure) = printed {
            failure.report();
            code = failure.code.max(code);
        }
    }
    match code.max(ranks_code) {
        0 => Ok(()),
        code => Err(Failure::silent(code)),
    }
}
