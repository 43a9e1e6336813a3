//! Several games: the ranks take them in turn, and each solves its own as a process alone would. A rank solves on a
//! thread of its own, so it never waits for rank 0 to have printed.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, Write};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Instant;

use regretta::Options;
use regretta::internal::cluster::Ranks;
use serde::{Deserialize, Serialize};

use crate::arguments::Solve;
use crate::failure::Failure;
use crate::report::Printable;
use crate::task::Solved;
use crate::{progress, solve, text};

/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// What a rank has to tell rank 0.
#[derive(Serialize, Deserialize)]
enum News {
    /// A line for standard error.
    Said(String),
    /// The result of the game with this name.
    Ended(String, Result<Written, Failure>),
    /// There is no more, and this is the rank's exit code.
    Done(u8),
}

/// A [`Solved`] whose report is in the form that was asked for.
#[derive(Serialize, Deserialize)]
struct Written {
    report: String,
    interrupted: bool,
    unsaved: Option<Failure>,
}

impl Printable for String {
    fn write(&self, out: &mut dyn Write, _: &str, _: &Solve) -> io::Result<()> {
        out.write_all(self.as_bytes())
    }
}

pub(super) fn solve(
    ranks: &Arc<dyn Ranks>,
    mut arguments: Solve,
    options: &Options,
    out: &mut dyn Write,
) -> Result<(), Failure> {
    let (games, quiet) =
        (std::mem::take(&mut arguments.games), std::mem::replace(&mut arguments.quiet, true));
    arguments.games = games.iter().skip(ranks.rank()).step_by(ranks.count()).cloned().collect();
    let (arguments, (sender, own)) = (&arguments, mpsc::channel());
    thread::scope(|scope| {
        let work = move || work(arguments, options, &sender, ranks.rank() > 0);
        if let Err(cause) = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work) {
            ranks.abort(&format!("cannot start a thread: {cause}"));
        }
        if ranks.rank() == 0 {
            let news = |rank| match rank {
                0 => own.recv().unwrap_or(News::Done(0)),
                _ => ranks.decode(&ranks.receive(rank)),
            };
            return print(arguments, &games, ranks.count(), news, quiet, out);
        }
        for news in &own {
            ranks.send(0, &ranks.encode(&news));
            if matches!(news, News::Done(_)) {
                break;
            }
        }
        Ok(())
    })
}

/// Solves this rank's games.
fn work(arguments: &Solve, options: &Options, sender: &mpsc::Sender<News>, is_mute: bool) {
    if is_mute {
        let sender = sender.clone();
        text::divert(move |line| drop(sender.send(News::Said(line))));
    }
    let outcome = solve::each(arguments, options, |results| {
        for (source, result) in results {
            let name = source.to_string_lossy().into_owned();
            let written = result.and_then(|Solved { report, interrupted, unsaved }| {
                let mut bytes = Vec::new();
                report.write(&mut bytes, &name, arguments)?;
                Ok(Written { report: String::from_utf8_lossy(&bytes).into(), interrupted, unsaved })
            });
            let is_last = written.as_ref().is_ok_and(|written| written.interrupted);
            let _ = sender.send(News::Ended(name, written));
            if is_last {
                break;
            }
        }
        Ok(())
    });
    let _ = sender.send(News::Done(outcome.map_or_else(|failure| failure.code, |()| 0)));
}

/// Prints the results in the order of the games, and hears every rank out whatever fails.
fn print(
    arguments: &Solve,
    games: &[OsString],
    ranks: usize,
    news: impl Fn(usize) -> News,
    quiet: bool,
    out: &mut dyn Write,
) -> Result<(), Failure> {
    let (mut working, mut code, mut last_code): (VecDeque<usize>, _, _) = ((0..ranks).collect(), 0, 0);
    let (mut meter, started, mut ended) = ((!quiet).then(progress::Meter::new), Instant::now(), 0);
    let next = || loop {
        let rank = *working.front()?;
        match news(rank) {
            News::Said(line) => text::tell(format_args!("{line}")),
            News::Done(own) => {
                last_code = own.max(last_code);
                working.pop_front();
            }
            News::Ended(name, written) => {
                working.rotate_left(1);
                ended += 1;
                meter
                    .iter_mut()
                    .for_each(|meter| meter.show_count(ended, games.len(), "games", started.elapsed()));
                let solved = written.map(|Written { report, interrupted, unsaved }| Solved {
                    report: Box::new(report),
                    interrupted,
                    unsaved,
                });
                return Some((OsString::from(name), solved));
            }
        }
    };
    let mut results = std::iter::from_fn(next).peekable();
    while results.peek().is_some() {
        if let Err(failure) = solve::print(arguments, &mut results, false, out) {
            failure.report();
            code = failure.code.max(code);
        }
    }
    match code.max(last_code) {
        0 => Ok(()),
        code => Err(Failure::silent(code)),
    }
}
