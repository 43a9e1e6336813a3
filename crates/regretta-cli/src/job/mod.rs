//! The command as one rank of a job that `mpirun` or `srun` has started. No rank exits with 0 unless its command was
//! carried out, by itself or by the job.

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
use crate::failure::{BAD_INPUT, Failure, OTHER};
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
        Err(cause) => return crate::conclude(work_apart(launch, &cause, words, out), out),
    };
    let ranks = &member.ranks;
    let builds = check_builds(ranks);
    if builds.is_ok()
        && let Some(command) = own_command(ranks, words)
    {
        let code = crate::conclude(crate::obey(command, out), out);
        // No rank exits before all are done, since a launcher ends them all when one has failed.
        ranks.exchange(());
        (member.leave)();
        return code;
    }

    let outcome = builds.and_then(|()| take_part(&member, words, out));
    // The others wait for the job's exit code, since a launcher may end rank 0 as soon as one of them has failed.
    let code = if ranks.rank() == 0 {
        let code = crate::conclude(outcome, out);
        (1..ranks.count()).for_each(|rank| ranks.send(rank, &[code]));
        code
    } else {
        ranks.receive(0).first().copied().unwrap_or(OTHER)
    };
    (member.leave)();
    code
}

/// For a rank that cannot reach the others, for the reason in `cause`. It refuses a solve, which may have been meant for
/// all ranks together, and carries out any other command.
fn work_apart(launch: Launch, cause: &str, words: &[OsString], out: &mut dyn Write) -> Result<(), Failure> {
    let message = match parse(words, true)? {
        Command::Solve(_) if launch.rank == 0 => format!("{cause}, {}", launch::WAY_OUT),
        Command::Solve(_) => format!(
            "rank {} of {} has solved nothing, since this regretta cannot join the other ranks; use one that is built \
             with `--features cluster` for this launcher, {}",
            launch.rank,
            launch.count,
            launch::WAY_OUT
        ),
        other => return crate::obey(other, out),
    };
    Err(Failure::new(BAD_INPUT, message))
}

/// This rank's command, if the ranks were given different work and none of it is a solve. All ranks call it.
fn own_command(ranks: &Arc<dyn Ranks>, words: &[OsString]) -> Option<Command> {
    let command = parse(words, false).ok().filter(|command| !matches!(command, Command::Solve(_)));
    if ranks.exchange(command.is_none()).contains(&true) {
        return None;
    }
    // The same words name other files in another folder.
    let folder = std::env::current_dir().unwrap_or_default().display().to_string();
    ranks.odd_one((folder, texts(words))).and(command)
}

/// What fails on one rank fails on rank 0 too.
fn take_part(
    Member { ranks, host, .. }: &Member,
    words: &[OsString],
    out: &mut dyn Write,
) -> Result<(), Failure> {
    check_arguments(ranks, words)?;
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
fn check_builds(ranks: &Arc<dyn Ranks>) -> Result<(), Failure> {
    let binary = std::env::current_exe().and_then(std::fs::read).unwrap_or_default();
    let build = format!("{} (build {:08x})", env!("CARGO_PKG_VERSION"), crc32fast::hash(&binary));
    if let Some((rank, [first, other])) = ranks.odd_one(build) {
        let message =
            format!("rank 0 runs version {first} and rank {rank} {other}; give every host the same binary");
        return Err(Failure::new(BAD_INPUT, message));
    }
    Ok(())
}

/// The arguments, without the program's own name.
fn texts(words: &[OsString]) -> Vec<String> {
    words.iter().skip(1).map(|word| word.to_string_lossy().into_owned()).collect()
}

fn check_arguments(ranks: &Arc<dyn Ranks>, words: &[OsString]) -> Result<(), Failure> {
    let Some((rank, [first, other])) = ranks.odd_one(texts(words)) else { return Ok(()) };
    let place = first.iter().zip(&other).take_while(|(first, other)| first == other).count();
    let [first, other] = [first, other]
        .map(|words| words.get(place).map_or("nothing more".into(), |word| format!("`{word}`")));
    let message = format!(
        "the ranks have different arguments: rank 0 has {first} where rank {rank} has {other}; give all the same, {}",
        launch::WAY_OUT
    );
    Err(Failure::new(BAD_INPUT, message))
}
