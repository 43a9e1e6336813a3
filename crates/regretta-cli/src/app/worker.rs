//! The thread that does one task of the queue after another.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use regretta::holdem::{Spot, SpotConfig};
use regretta::job::{Cancel, Event, Job, Running};
use regretta::report::{ReportEvent, ReportOptions};
use regretta::{AnySolution, Source, Stop, StoppedBy, Target};

use super::App;
use super::library::KEPT;
use super::queue::Question;
use super::task::{Task, TaskState, Work, board_list, copy_of_spot};
use crate::failure::{Failure, INTERRUPTED, OTHER};
use crate::view::answer::Viewed;
use crate::{interrupt, text};

/// A page asks several questions in a row. The solve waits this long for the next, and answers for at most that long.
const NEXT_QUESTION: Duration = Duration::from_millis(60);
const ALL_QUESTIONS: Duration = Duration::from_secs(2);
/// With rake or prizes a target may never be met.
const MOST_ITERATIONS: u64 = 20_000;
const MOST_MESSAGES: usize = 20;

pub(super) fn start(app: Arc<App>) -> Result<(), Failure> {
    let started = std::thread::Builder::new().spawn(move || {
        yield_to_the_page();
        loop {
            do_next(&app);
        }
    });
    started.map(drop).map_err(|cause| Failure::new(OTHER, format!("cannot start a thread: {cause}")))
}

/// On Linux a priority is a thread's own, and passes to the threads that it starts.
fn yield_to_the_page() {
    #[cfg(target_os = "linux")]
    // SAFETY: no memory is involved.
    unsafe {
        libc::setpriority(libc::PRIO_PROCESS, 0, 5)
    };
}

fn do_next(app: &App) {
    let (sender, questions) = channel();
    let mut job = app.job.clone();
    job.cancel = Cancel::new();
    let task = app.queue.take(job.cancel.clone(), sender);
    // Ctrl-C now waits for the save.
    let listening = interrupt::listen();
    let worker = Worker { app, task: &task, job, questions };
    let done = catch_unwind(AssertUnwindSafe(|| worker.work()));
    let state = match done.unwrap_or_else(|_| Err(Failure::new(OTHER, "the solver has crashed"))) {
        Ok(is_done) => is_done.then_some(TaskState::Done),
        Err(failure) => {
            let copy = app.folder.own(&copy_of_spot(task.id)).unwrap_or_default();
            let message =
                failure.message.map(|message| message.replace(&*copy.to_string_lossy(), "the spot"));
            app.queue.note(task.id, |task| task.messages.extend(message));
            Some(TaskState::Failed)
        }
    };
    if let Err(failure) = app.queue.end(task.id, state) {
        text::warn(&task.out, &failure.message.unwrap_or_default());
    }
    drop(listening);
    if interrupt::flag().is_cancelled() {
        std::process::exit(INTERRUPTED.into());
    }
}

struct Worker<'a> {
    app: &'a App,
    task: &'a Task,
    job: Job,
    questions: Receiver<Question>,
}

impl Worker<'_> {
    /// Tells whether the task is done, and was not only stopped.
    fn work(mut self) -> Result<bool, Failure> {
        let App { folder, files, .. } = self.app;
        files.close(&self.task.out);
        self.job.out = Some(folder.path(&self.task.out)?);
        let mut stop = Stop::at_target(Target::Percent(self.task.target_percent));
        stop.iterations = Some(MOST_ITERATIONS);
        self.job.stop = Some(stop);
        let config = || {
            Ok::<_, Failure>(SpotConfig::load_within(
                folder.own(&copy_of_spot(self.task.id))?,
                folder.root(),
            )?)
        };
        match &self.task.work {
            Work::Solve { .. } => self.solve(config()?.build(&self.app.job.limits)?),
            Work::Adjust(adjustment) => self.solve(adjustment.spot(folder, &self.app.job.limits)?),
            Work::Report { boards, .. } => self.report(&config()?, boards),
        }
    }

    fn solve(&mut self, spot: Spot) -> Result<bool, Failure> {
        self.job.checkpoint_every = Some(self.app.checkpoint_every);
        let in_percent = 100.0 / spot.pot_value();
        let before = self.task.progress.seconds;
        let outcome = self.job.solve_source(Source::Spot(spot), |event| match event {
            Event::Warning(warning) => self.warn(warning),
            Event::CheckpointFailed(error) => self.warn(&error.to_string()),
            Event::Progress(now, mut running) => {
                self.note(|Task { progress, .. }| {
                    progress.device = Some(now.device.to_string());
                    progress.seconds = before + now.elapsed.as_secs_f64();
                    progress.iterations = now.iterations;
                    progress.exploitability_pct_pot = now.exploitability.map(|chips| chips * in_percent);
                });
                self.answer(&mut running);
            }
            _ => {}
        })?;
        outcome.saved.transpose()?;
        let AnySolution::Spot(solution) = outcome.solution else { return Ok(true) };
        self.note(|Task { progress, .. }| {
            progress.device = Some(solution.device().to_string());
            progress.iterations = solution.iterations();
            progress.exploitability_pct_pot = Some(solution.exploitability() * in_percent);
        });
        if matches!(solution.stopped_by(), StoppedBy::Iterations | StoppedBy::Precision) {
            self.warn("the solve has ended short of its target; `regretta solve` can take the file further");
        }
        Ok(solution.stopped_by() != StoppedBy::Interrupt)
    }

    /// Lets the page read the strategy in the solver's own memory.
    fn answer(&self, running: &mut Running<'_>) {
        let Ok(first) = self.questions.try_recv() else { return };
        let Ok(AnySolution::Spot(solution)) = running.solution() else { return };
        let viewed = Viewed { name: self.task.out.clone(), contents: solution.as_solved() };
        let started = Instant::now();
        let next = || {
            (started.elapsed() < ALL_QUESTIONS).then(|| self.questions.recv_timeout(NEXT_QUESTION).ok())?
        };
        for (reading, asker) in std::iter::once(first).chain(std::iter::from_fn(next)) {
            // Whoever asked may have left.
            let _ = asker.send(reading(&viewed));
        }
    }

    fn report(&mut self, spot: &SpotConfig, boards: &str) -> Result<bool, Failure> {
        let mut options = ReportOptions::default();
        options.classes = true;
        options.keep = Some(
            self.app
                .folder
                .path(&format!("{}{KEPT}", self.task.out.strip_suffix(".csv").unwrap_or_default()))?,
        );
        self.job.save.no_rivers = true;
        let before = self.task.progress.seconds;
        let outcome =
            self.job.solve_boards_with(spot, &board_list(boards, spot)?, &options, |event| match event {
                ReportEvent::Warning { message, .. } => self.warn(message),
                ReportEvent::Progress { solved, total, elapsed, .. } => {
                    // A report has no one strategy to read.
                    self.questions.try_iter().for_each(drop);
                    self.note(|Task { progress, .. }| {
                        progress.boards = Some([solved, total]);
                        progress.seconds = before + elapsed.as_secs_f64();
                    });
                }
                _ => {}
            })?;
        self.note(|task| task.progress.device = Some(outcome.device.to_string()));
        if outcome.is_cancelled {
            return Ok(false);
        }
        outcome.not_replaced.or(outcome.refused).map_or(Ok(true), |error| Err(error.into()))
    }

    /// It also passes Ctrl-C on to the job.
    fn note(&self, note: impl FnOnce(&mut Task)) {
        self.app.queue.note(self.task.id, note);
        if interrupt::flag().is_cancelled() {
            self.job.cancel.cancel();
        }
    }

    fn warn(&self, warning: &str) {
        self.note(|task| task.messages.extend((task.messages.len() < MOST_MESSAGES).then(|| warning.into())));
    }
}
