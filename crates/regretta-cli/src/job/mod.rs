//! The command as one rank of a job that `mpirun` or `srun` has started. Only rank 0 prints, and its exit code is the
//! job's.

mod launch;
#[cfg(feature = "cluster")]
mod mpi;
mod shard;
mod spread;

use std::ffi::OsString;
use std::io::Write;
use std::sync::Arc;

use clap::Parser;
use regretta::internal::cluster::{self, Ranks};

use crate::arguments::{Arguments, Command};
use crate::failure::{BAD_INPUT, Failure};
use crate::{interrupt, solve};
pub(crate) use launch::Launch;

/// A rank's place in its job.
struct Member {
    ranks: Arc<dyn Ranks>,
    host: String,
    /// All ranks call it last.
    leave: Box<dyn FnOnce()>,
}

/// Returns the exit code.
pub(crate) fn run(launch: Launch, words: &[OsString], out: &mut dyn Write) -> u8 {
    // A launcher may pass for a terminal, wherever its own output goes.
    if std::env::var_os("CLICOLOR_FORCE").is_none() {
        console::set_colors_enabled(false);
    }
    #[cfg(feature = "cluster")]
    let member = mpi::join(launch);
    #[cfg(not(feature = "cluster"))]
    let member: Result<Member, _> = Err(format!(
        "this regretta was built without the feature `cluster`, so its {} ranks would each do the same solve; \
         build it with `--features cluster`",
        launch.count
    ));
    let member = match member {
        Ok(member) => member,
        // A failure here could have the launcher end rank 0 before it has spoken.
        Err(_) if launch.rank > 0 => return 0,
        Err(cause) => {
            let outcome = parse(words, true).and_then(|command| match command {
                Command::Solve(_) => Err(Failure::new(BAD_INPUT, format!("{cause}, {}", launch::WAY_OUT))),
                other => crate::obey(other, out),
            });
            return crate::conclude(outcome, out);
        }
    };

    let (outcome, ranks) = (take_part(&member, words, out), &member.ranks);
    let code = if ranks.rank() == 0 {
        let code = crate::conclude(outcome, out);
        (1..ranks.count()).for_each(|rank| ranks.send(rank, &[]));
        code
    } else {
        ranks.receive(0);
        0
    };
    (member.leave)();
    code
}

/// What fails on one rank fails on rank 0 too.
fn take_part(
    Member { ranks, host, .. }: &Member,
    words: &[OsString],
    out: &mut dyn Write,
) -> Result<(), Failure> {
    check_alike(ranks, words)?;
    let arguments = match parse(words, ranks.rank() == 0)? {
        Command::Solve(arguments) => arguments,
        other if ranks.rank() == 0 => return crate::obey(other, out),
        _ => return Ok(()),
    };
    if arguments.boards.is_some() {
        let message = "--boards works in one process; start it without the launcher, or split the list and run one \
            command on each part";
        return Err(Failure::new(BAD_INPUT, message));
    }
    solve::begin(&arguments)?;
    let (mut options, games) = (arguments.method.options(), arguments.games.len());
    if ranks.rank() > 0 || games > 1 {
        interrupt::hold();
    }
    let working = if games > 1 { games } else { ranks.count() };
    cluster::take_seat(
        ranks,
        &mut options,
        [host, &launch::cpus()],
        working,
        arguments.method.limits_memory(),
    );
    match games {
        1 => shard::solve(ranks, &arguments, &options, out),
        _ => spread::solve(ranks, arguments, &options, out),
    }
}

fn parse(words: &[OsString], may_print: bool) -> Result<Command, Failure> {
    Arguments::try_parse_from(words).map(|arguments| arguments.command).map_err(|error| {
        if may_print {
            let _ = error.print();
        }
        Failure::silent(error.exit_code() as u8)
    })
}

/// The first exchange is the same in every version.
fn check_alike(ranks: &Arc<dyn Ranks>, words: &[OsString]) -> Result<(), Failure> {
    let binary = std::env::current_exe().and_then(std::fs::read).unwrap_or_default();
    let build = format!("{} (build {:08x})", env!("CARGO_PKG_VERSION"), crc32fast::hash(&binary));
    if let Some((rank, [first, other])) = ranks.odd_one(build) {
        let message =
            format!("rank 0 runs version {first} and rank {rank} {other}; give every host the same binary");
        return Err(Failure::new(BAD_INPUT, message));
    }
    let words: Vec<_> = words.iter().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let Some((rank, [first, other])) = ranks.odd_one(words) else { return Ok(()) };
    let place = first.iter().zip(&other).take_while(|(first, other)| first == other).count();
    let [first, other] = [first, other]
        .map(|words| words.get(place).map_or("nothing more".into(), |word| format!("`{word}`")));
    let message = format!(
        "the ranks have different arguments: rank 0 has {first} where rank {rank} has {other}; give all the same, {}",
        launch::WAY_OUT
    );
    Err(Failure::new(BAD_INPUT, message))
}
