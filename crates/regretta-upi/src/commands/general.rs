//! Commands about the session and the machine.

use std::thread::available_parallelism;
use std::time::Instant;

use regretta::Solver;
use regretta::holdem::{Combo, Spot};
use sysinfo::System;

use super::{Arguments, Command, Needs, accept};
use crate::reply::{Refusal, Reply, Result, megabytes};
use crate::session::Session;

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The most that `repeat` writes.
const MOST_REPEATED_BYTES: usize = 16 << 20;

const BENCH_SPOT: &str = "board = 'Td 9d 6h'\npot = 100\nstack = 400\nranges = { oop = '22+,A2+,K9+,QT+', ip = '22+,A2+,K9+,QT+' }\n\
    flop.bet = 50\nturn.bet = 50\nriver.bet = 50";
const BENCH_ITERATIONS: u64 = 6;

pub(super) const COMMANDS: &[Command] = &[
    ("is_ready", Needs::Nothing, accept),
    ("set_end_string", Needs::Nothing, set_end_string),
    ("reset_end_string", Needs::Nothing, reset_end_string),
    ("exit", Needs::Nothing, exit),
    ("show_version", Needs::Nothing, |_, _| Ok(Reply::line(VERSION))),
    ("show_build_version", Needs::Nothing, |_, _| Ok(Reply::line(format!("Regretta {VERSION}")))),
    ("show_settings", Needs::Nothing, show_settings),
    ("echo", Needs::Nothing, |_, arguments| arguments.word(0).map(Reply::line)),
    ("repeat", Needs::Nothing, repeat),
    ("show_hand_order", Needs::Nothing, show_hand_order),
    ("show_memory", Needs::Nothing, show_memory),
    ("show_cpu_info", Needs::Nothing, show_cpu_info),
    ("bench", Needs::Idle, bench),
    ("solver_time", Needs::Nothing, |session, _| {
        Ok(Reply::line(format!("{:.6}", session.started.elapsed().as_secs_f64())))
    }),
    ("clear_cache", Needs::Nothing, accept),
    ("deactivate", Needs::Nothing, accept),
];

fn set_end_string(session: &mut Session, arguments: &Arguments) -> Result {
    session.output.terminator = Some(arguments.word(0)?.into());
    Ok(Reply::Done)
}

fn reset_end_string(session: &mut Session, _: &Arguments) -> Result {
    session.output.terminator = None;
    Ok(Reply::Done)
}

fn exit(session: &mut Session, _: &Arguments) -> Result {
    session.has_exited = true;
    Ok(Reply::Nothing)
}

fn show_settings(session: &mut Session, _: &Arguments) -> Result {
    let Session { options, settings, .. } = session;
    let [flop, turn, river] = settings.recalc_accuracy;
    Ok(Reply::lines([
        format!("accuracy: {}", settings.accuracy.map_or("not set".into(), |target| target.to_string())),
        format!("threads: {}", options.threads.map_or(0, usize::from)),
        format!("info_freq: {}", settings.info_freq),
        format!("recalc_accuracy: {flop} {turn} {river}"),
        format!("device: {}", options.device),
        format!("memory_limit: {}", megabytes(options.limits.memory_bytes)),
    ]))
}

fn repeat(_: &mut Session, arguments: &Arguments) -> Result {
    let times: usize = arguments.parsed(0)?;
    let line = format!("{}\n", arguments.text_from(1));
    if times.saturating_mul(line.len()) > MOST_REPEATED_BYTES {
        return Err(Refusal::argument("the reply would be over 16 MiB, which is the limit"));
    }
    Ok(Reply::Text(line.repeat(times)))
}

fn show_hand_order(_: &mut Session, _: &Arguments) -> Result {
    Ok(Reply::line(Combo::all().map(|combo| combo.to_string()).collect::<Vec<_>>().join(" ")))
}

fn show_memory(_: &mut Session, _: &Arguments) -> Result {
    let mut system = System::new().map_err(|cause| Refusal(cause.to_string()))?;
    system.refresh_memory();
    let [total, available] = [system.total_memory(), system.available_memory()].map(megabytes);
    Ok(Reply::lines([
        format!("Total Physical Memory: {total}"),
        format!("Available Phys Memory: {available}"),
    ]))
}

fn show_cpu_info(_: &mut Session, _: &Arguments) -> Result {
    Ok(Reply::line(format!(
        "{}, {} threads",
        std::env::consts::ARCH,
        available_parallelism().map_or(1, usize::from)
    )))
}

fn bench(session: &mut Session, _: &Arguments) -> Result {
    let mut solver = Solver::new(&Spot::parse(BENCH_SPOT, &session.options.limits)?, &session.options)?;
    let started = Instant::now();
    solver.step(BENCH_ITERATIONS)?;
    Ok(Reply::line(format!("Time taken: {:.6}", started.elapsed().as_secs_f64())))
}
