//! Commands that solve, and that say how.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use regretta::holdem::{Spot, Street};
use regretta::{Solution, Solver, Stop, Target};

use super::{Arguments, Command, Needs, accept};
use crate::background::Waiting;
use crate::names::Node;
use crate::reply::{INCORRECT_ARGUMENT, INCORRECT_NODE, Refusal, Reply, Result, number, results};
use crate::session::Session;
use crate::tree::partial_stop;

/// The longest time that a command takes, in seconds: about thirty years.
const MOST_SECONDS: f64 = 1e9;

pub(super) const COMMANDS: &[Command] = &[
    ("go", Needs::IdleTree, go),
    ("stop", Needs::Nothing, stop),
    ("wait_for_solver", Needs::Nothing, wait_for_solver),
    ("take_a_break", Needs::Nothing, take_a_break),
    ("set_accuracy", Needs::Nothing, set_accuracy),
    ("set_threads", Needs::Nothing, set_threads),
    ("set_info_freq", Needs::Nothing, set_info_freq),
    ("set_recalc_accuracy", Needs::Nothing, set_recalc_accuracy),
    ("change_step", Needs::Nothing, change_step),
    ("show_step", Needs::Nothing, |session, _| Ok(Reply::line(session.settings.step))),
    ("show_iters", Needs::Strategy, |session, _| Ok(Reply::line(session.tree()?.iterations()))),
    ("set_always_recalc", Needs::Nothing, accept),
    ("set_first_iteration_player", Needs::Nothing, accept),
    ("calc_results", Needs::Strategy, calc_results),
    ("solve_partial", Needs::IdleTree, solve_partial),
    ("explo_partial", Needs::IdleTree, explo_partial),
    ("solve_all_splits", Needs::IdleTree, solve_all_splits),
    ("rebuild_tree", Needs::IdleTree, rebuild_tree),
    ("rebuild_forgotten_streets", Needs::IdleTree, rebuild_tree),
];

fn seconds(arguments: &Arguments) -> Result<Duration> {
    Ok(Duration::from_secs_f64(arguments.amount(0)?.min(MOST_SECONDS)))
}

fn go(session: &mut Session, arguments: &Arguments) -> Result {
    let mut stop = Stop::NEVER;
    let mut steps = None;
    match arguments.words {
        [] if session.settings.accuracy.is_none() => stop = Stop::default(),
        [] => {}
        [_, "seconds"] => stop.time_limit = Some(seconds(arguments)?),
        [_, "steps"] => steps = Some(arguments.parsed::<u32>(0)?.into()),
        _ => return Err(INCORRECT_ARGUMENT.into()),
    }
    let is_some = |target: &Target| !matches!(target, Target::Absolute(0.0) | Target::Percent(0.0));
    stop.target = session.settings.accuracy.filter(is_some).or(stop.target);
    let options = session.options.clone();
    session.tree()?.set_options(&options);
    session.foresee();
    let tree = session.tree()?;
    let done = tree.solver()?.iterations();
    stop.iterations = steps.or(stop.iterations).map(|steps| done.saturating_add(steps));
    session.background.asked = Some(stop);
    Ok(Reply::Done)
}

fn stop(session: &mut Session, arguments: &Arguments) -> Result {
    session.background.is_to_stop = session.background.is_running;
    wait_for_solver(session, arguments)
}

fn wait_for_solver(session: &mut Session, arguments: &Arguments) -> Result {
    if !session.background.is_running {
        return Ok(Reply::Done);
    }
    session.background.waiting = Some(Waiting { command: arguments.command, until: None });
    Ok(Reply::Later)
}

fn take_a_break(session: &mut Session, arguments: &Arguments) -> Result {
    let time = seconds(arguments)?;
    if !session.background.is_running {
        std::thread::sleep(time);
        return Ok(Reply::Done);
    }
    session.background.waiting =
        Some(Waiting { command: arguments.command, until: Some(Instant::now() + time) });
    Ok(Reply::Later)
}

fn set_accuracy(session: &mut Session, arguments: &Arguments) -> Result {
    let accuracy = arguments.amount(0)?;
    session.settings.accuracy = Some(match arguments.words {
        [_] | [_, "chips"] => Target::Absolute(accuracy),
        [_, "fraction"] => Target::Percent((100.0 * accuracy).min(f64::MAX)),
        _ => return Err(INCORRECT_ARGUMENT.into()),
    });
    Ok(Reply::Done)
}

/// Clients start with 0, so that keeps any limit that the session was started with.
fn set_threads(session: &mut Session, arguments: &Arguments) -> Result {
    session.options.threads =
        NonZeroUsize::new(arguments.parsed::<u16>(0)?.into()).or(session.settings.threads);
    Ok(Reply::Done)
}

fn set_info_freq(session: &mut Session, arguments: &Arguments) -> Result {
    session.settings.info_freq = arguments.parsed(0)?;
    Ok(Reply::Done)
}

fn set_recalc_accuracy(session: &mut Session, arguments: &Arguments) -> Result {
    session.settings.recalc_accuracy =
        [arguments.amount(0)?, arguments.amount(1)?, arguments.amount(2)?].map(|share| share.min(1.0));
    Ok(Reply::Done)
}

fn change_step(session: &mut Session, arguments: &Arguments) -> Result {
    session.settings.step = arguments.amount(0)?;
    Ok(Reply::Done)
}

/// A file without rivers has the figures of the solve that it comes from.
fn calc_results(session: &mut Session, _: &Arguments) -> Result {
    let solution = session.tree()?.solution()?;
    Ok(Reply::Text(results(solution.history().last().ok_or("the tree has not been evaluated")?)))
}

/// Returns the target of a partial solve from a street on, in per cent of the pot.
fn recalc_target(session: &Session, street: Street) -> f64 {
    let [flop, turn, river] = session.settings.recalc_accuracy;
    100.0
        * match street {
            Street::River => river,
            Street::Turn => turn,
            _ => flop,
        }
}

/// Returns the subgame at a node with the ranges that come there, and the solution that it comes from.
fn subgame(session: &mut Session, node: &Node) -> Result<(Spot, Solution<Spot>)> {
    if node.betting.payoffs().is_some() {
        return Err(Refusal::from(INCORRECT_NODE));
    }
    let tree = session.tree()?;
    tree.whole_solver()?;
    let solution = tree.solution()?;
    Ok((solution.subgame(&node.line().to_string())?, solution))
}

fn solve_partial(session: &mut Session, arguments: &Arguments) -> Result {
    let node = arguments.node(0, session)?;
    let (spot, _) = subgame(session, &node)?;
    let stop = partial_stop(recalc_target(session, node.betting.street()), 0);
    let solved = regretta::solve(&spot, &session.options, &stop)?;
    session.tree()?.solver()?.set_subgame(&solved)?;
    Ok(Reply::Done)
}

fn explo_partial(session: &mut Session, arguments: &Arguments) -> Result {
    let node = arguments.node(0, session)?;
    let (spot, whole) = subgame(session, &node)?;
    let part = Solver::with_strategy(&spot, &whole, &session.options)?.solution()?;
    Ok(Reply::line(number(part.exploitability())))
}

fn solve_all_splits(session: &mut Session, arguments: &Arguments) -> Result {
    let street = arguments.street(0)?;
    let target = recalc_target(session, street);
    let tree = session.tree()?;
    if street > Street::of(tree.spot().board()) {
        tree.solve_from(street, target)?;
    }
    Ok(Reply::Done)
}

fn rebuild_tree(session: &mut Session, _: &Arguments) -> Result {
    session.tree()?.solver()?;
    Ok(Reply::Done)
}
