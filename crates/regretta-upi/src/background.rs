//! A solve that `go` has started. It iterates for a stretch, answers the commands that have come, and iterates again.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use regretta::holdem::Spot;
use regretta::{Evaluation, Run, Solution, Solver, Stop, StoppedBy, Target};

use crate::reply::{Refusal, Reply, Result, results};
use crate::session::Session;

/// How long commands may keep the solve waiting, unless one of them takes longer.
const TURN: Duration = Duration::from_millis(50);
/// Unless the client says otherwise, it hears of the progress so often, and so rarely that this takes at most one part in so many of the time.
const REPORT_EVERY: Duration = Duration::from_millis(500);
const TIME_PER_REPORT: u32 = 50;

/// How the client wants its trees solved.
pub(crate) struct Settings {
    /// `None` is not set, and a target of 0 is none.
    pub accuracy: Option<Target>,
    /// The iterations between two reports, or 0 to go by the clock.
    pub info_freq: u64,
    pub checks_memory: bool,
    /// The most threads that the session was started with.
    pub threads: Option<NonZeroUsize>,
    /// It is only kept to be shown.
    pub step: f64,
    /// The targets of partial solves on the flop, the turn and the river, as shares of the pot.
    pub recalc_accuracy: [f64; 3],
}

impl Settings {
    pub(crate) fn new(threads: Option<NonZeroUsize>) -> Self {
        Self {
            threads,
            accuracy: None,
            info_freq: 0,
            checks_memory: true,
            step: 1.0,
            recalc_accuracy: [0.0025, 0.001, 0.0005],
        }
    }
}

#[derive(Default)]
pub(crate) struct Background {
    /// The solve that is to start once `go` has had its reply.
    pub asked: Option<Stop>,
    pub is_running: bool,
    pub is_to_stop: bool,
    /// The command that has yet to be answered. No later one is read until then.
    pub waiting: Option<Waiting>,
}

pub(crate) struct Waiting {
    pub command: &'static str,
    /// `None` is the end of the solve.
    pub until: Option<Instant>,
}

impl Session<'_> {
    pub(crate) fn solve_if_asked(&mut self) {
        let Some(stop) = self.background.asked.take() else { return };
        let Some(mut solver) = self.tree.as_mut().and_then(|tree| tree.lend_solver()) else { return };
        self.output.write("SOLVER: started\n");
        self.background.is_running = true;
        let solved = self.solve(&mut solver, &stop);
        let why = match &solved {
            Ok(solution) => why_stopped(solution.stopped_by()),
            Err(Refusal(cause)) => cause,
        };
        if !self.has_exited {
            self.output.write(&format!("SOLVER: stopped ({why})\n"));
        }
        if let Some(tree) = &mut self.tree {
            tree.return_solver(solver, solved.ok());
        }
        if let Some(Waiting { command, until }) = std::mem::take(&mut self.background).waiting {
            std::thread::sleep(
                until.map_or(Duration::ZERO, |until| until.saturating_duration_since(Instant::now())),
            );
            self.reply(command, Ok(Reply::Done));
        }
    }

    fn solve(&mut self, solver: &mut Solver<Spot>, stop: &Stop) -> Result<Solution<Spot>> {
        let started = Instant::now();
        let mut reported = solver.iterations();
        let mut report_at = started + REPORT_EVERY;
        let mut run = solver.start(stop)?;
        while let Some(progress) = run.advance()? {
            let now = Instant::now();
            let is_due = match self.settings.info_freq {
                0 => now >= report_at,
                every => progress.iterations / every > reported / every,
            };
            if is_due {
                self.report(started, &run.evaluation()?);
                reported = progress.iterations;
                report_at = Instant::now() + REPORT_EVERY.max(now.elapsed() * TIME_PER_REPORT);
            }
            if !self.take_turn(&mut run) {
                break;
            }
        }
        let solution = run.finish()?;
        if let Some(last) = solution.history().last().filter(|_| !self.has_exited) {
            self.report(started, last);
        }
        Ok(solution)
    }

    fn report(&mut self, started: Instant, evaluation: &Evaluation) {
        let seconds = started.elapsed().as_secs_f64();
        self.write_terminated(format!("SOLVER:\nrunning time: {seconds:.3}\n{}", results(evaluation)));
    }

    /// Answers the commands that have come, and tells whether the solve is to go on.
    fn take_turn(&mut self, run: &mut Run<'_, Spot>) -> bool {
        let started = Instant::now();
        let is_over = |waiting: &mut Waiting| waiting.until.is_some_and(|until| until <= started);
        if let Some(Waiting { command, .. }) = self.background.waiting.take_if(is_over) {
            self.reply(command, Ok(Reply::Done));
        }
        while self.background.waiting.is_none()
            && !self.has_exited
            && started.elapsed() < TURN
            && let Some(next) = self.input.poll()
        {
            self.answer(next, Some(run));
        }
        // With no command to come, the solve is of use only to a client that waits to read its result.
        let is_awaited = self.background.waiting.is_some() && !self.output.is_closed();
        !self.background.is_to_stop && !self.has_exited && (is_awaited || !self.input.has_ended())
    }
}

fn why_stopped(stopped_by: StoppedBy) -> &'static str {
    match stopped_by {
        StoppedBy::Target => "required accuracy reached",
        StoppedBy::Iterations => "required number of steps done",
        StoppedBy::Time => "timeout reached",
        StoppedBy::Precision => "no memory for more precision",
        _ => "requested",
    }
}
