//! The command as one of the ranks that `mpirun` or `srun` has started. No rank exits with 0 unless its command was
//! carried out, by itself or by all ranks together.

mod environment;
#[cfg(feature = "cluster")]
mod mpi;
mod spread;

use std::ffi::OsString;
use std::io::Write;
use std::sync::Arc;

use clap::Parser;
use regretta::internal::cluster::{Host, Ranks, share_host, solve_sharded};

use crate::arguments::{Arguments, Command};
use crate::events::Listener;
use crate::failure::{BAD_INPUT, Failure, OTHER};
use crate::solve::Request;
use crate::{boards, interrupt, text};
pub(crate) use environment::Launch;

/// A rank's place among the others.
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
        let code = crate::conclude(crate::execute(command, out), out);
        // No rank exits before all are done, since a launcher ends them all when one has failed.
        ranks.exchange(());
        (member.leave)();
        return code;
    }

    let outcome = builds.and_then(|()| take_part(&member, words, out));
    // The others wait for rank 0's exit code, since a launcher may end rank 0 as soon as one of them has failed.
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

/// Works as a rank that cannot reach the others, for the reason in `cause`. It refuses a solve, which may have been meant for
/// all ranks together, and carries out any other command.
fn work_apart(launch: Launch, cause: &str, words: &[OsString], out: &mut dyn Write) -> Result<(), Failure> {
    let message = match parse(words, true)? {
        Command::Solve(_) if launch.rank == 0 => format!("{cause}, {}", environment::WAY_OUT),
        Command::Solve(_) => format!(
            "rank {} of {} has solved nothing, since this regretta cannot join the other ranks; use one that is built \
             with `--features cluster` for this launcher, {}",
            launch.rank,
            launch.count,
            environment::WAY_OUT
        ),
        other => return crate::execute(other, out),
    };
    Err(Failure::new(BAD_INPUT, message))
}

/// Returns this rank's command, if the ranks were given different work and none of it is a solve. All ranks call it.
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
        Command::Solve(arguments) => *arguments,
        other if ranks.rank() == 0 => return crate::execute(other, out),
        _ => return Ok(()),
    };
    if arguments.subgame.request().is_some() {
        let message = "--from works in one process; save the subgame without the launcher, with --iterations 0 and \
            --out, and resume that file on the ranks";
        return Err(Failure::new(BAD_INPUT, message));
    }
    if !arguments.record.is_empty() || crate::sampled::is_asked(&arguments) {
        return Err(Failure::new(
            BAD_INPUT,
            "--sampling and --record work in one process; run them without the launcher",
        ));
    }
    let mut request = Request::begin(&arguments)?;
    let games = request.games.len();
    if ranks.rank() > 0 || games > 1 {
        interrupt::hold();
    }
    let host = Host {
        name: host,
        cpus: &environment::cpus(),
        working_ranks: if games > 1 { games } else { ranks.count() },
        has_memory_limit: arguments.method.limits_memory(),
    };
    share_host(ranks, &mut request.job, host);
    match &arguments.boards {
        Some(list) => boards::run(&arguments, list, Some((ranks, request.job)), out),
        None if games > 1 => spread::solve(ranks, &request, out),
        None => shard(ranks, &request, out),
    }
}

/// Solves one spot on all ranks, and prints it on rank 0.
fn shard(ranks: &Arc<dyn Ranks>, request: &Request, out: &mut dyn Write) -> Result<(), Failure> {
    let game = request.games[0].as_os_str();
    let warn = |line| text::tell(format_args!("{line}"));
    let mut listener = Listener::new(request.quiet, &warn);
    let outcome = solve_sharded(ranks, &request.job, game, |event| listener.handle(game, event))?;
    drop(listener);
    match outcome {
        Some(outcome) => request.print(std::iter::once((game, Ok(outcome))), out),
        None => Ok(()),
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

/// Returns the arguments, without the program's own name.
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
        environment::WAY_OUT
    );
    Err(Failure::new(BAD_INPUT, message))
}
