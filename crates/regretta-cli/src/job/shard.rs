//! One game for all ranks.

use std::ffi::OsStr;
use std::io::Write;
use std::sync::Arc;

use regretta::holdem::Spot;
use regretta::internal::EitherSolution;
use regretta::internal::cluster::{self, Ranks};
use regretta::{AnySolution, Options, Solution};

use crate::arguments::Solve;
use crate::failure::{BAD_INPUT, Failure};
use crate::solve;
use crate::task::{Start, Task};

pub(super) fn solve(
    ranks: &Arc<dyn Ranks>,
    arguments: &Solve,
    options: &Options,
    out: &mut dyn Write,
) -> Result<(), Failure> {
    let source = arguments.games[0].as_os_str();
    // Each rank sees its own files, so one may refuse what the others take.
    let task = Task::new(arguments, source, 0.0);
    if let Some(failure) = ranks.exchange(task.as_ref().err().cloned()).into_iter().flatten().next() {
        return Err(failure);
    }
    let task = task?;
    let start = ranks.agree(open(source, options))?;
    if ranks.exchange(start.is_none()).contains(&true) {
        return Err(Failure::new(BAD_INPUT, format!("{}: {}", source.display(), cluster::SHARDS)));
    }
    let Some(start) = start else { unreachable!("every rank has a spot") };
    let mut loaded = task.loaded(start, options);
    ranks.agree(if ranks.rank() == 0 { loaded.claim_out() } else { Ok(()) })?;
    if let Some(path) = loaded.task.out
        && ranks.exchange(loaded.continues_out)[0]
    {
        let further =
            if ranks.rank() > 0 { Solution::load(path, &options.limits).map(Some) } else { Ok(None) };
        if let Some(further) = ranks.agree(further)? {
            loaded.start = Start::Solution(further);
        }
    }

    let shard = |start: &Start<Spot>, options: &Options| {
        cluster::shard(ranks, start.game(), start.solution(), options)
    };
    if ranks.rank() > 0 {
        return Ok(shard(&loaded.start, &loaded.options).map(drop)?);
    }
    let solved = loaded.solve(|start, options| Ok(shard(start, options)?.expect("rank 0 gets the solver")));
    solve::print(arguments, std::iter::once((source, solved)), true, out)
}

/// `None` for a game that is no spot.
fn open(source: &OsStr, options: &Options) -> regretta::Result<Option<Start<Spot>>> {
    if AnySolution::is_solution_file(source) {
        Ok(match EitherSolution::load(source, &options.limits)? {
            EitherSolution::Spot(solution) => Some(Start::Solution(solution)),
            EitherSolution::Tree(_) => None,
        })
    } else {
        Spot::is_spot_file(source).then(|| Spot::load(source, &options.limits).map(Start::Game)).transpose()
    }
}
