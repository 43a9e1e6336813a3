//! A sampler's run as a job: with events, checkpoints and a last save.

use std::ffi::OsStr;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::warnings::{NO_GUARANTEE, about_infosets};
use super::{Event, Job, Running, Seconds};
use crate::sampling::{Sampler, Scheme};
use crate::{AnySolution, Error, Result, SourceKind, Stop, StoppedBy};

/// A sampler with no stop and no goal does this many iterations in all.
const ITERATIONS: u64 = 100_000;

/// How a sampler's run has ended.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Sampled {
    /// What ended it.
    pub stopped_by: StoppedBy,
    /// Where the time went. Loading is reading what the output file holds.
    pub seconds: Seconds,
    /// The file that holds the sampler, or why the last save failed. It is `None` if the job has no file.
    pub saved: Option<Result<PathBuf>>,
}

impl Job {
    /// Opens a built-in game or a Gambit file to sample it, or a saved sampler. That keeps its own scheme, which `scheme` gets to
    /// confirm. For a game `scheme` gets `None`. Also returns the job that saves to the source's file, if it is to be [in
    /// place](Self::in_place).
    ///
    /// # Errors
    ///
    /// As for [`Sampler::open`] and [`Sampler::load`], and if the source is a spot or was sampled by another scheme.
    pub fn open_sampler(
        &self,
        name_or_path: impl AsRef<OsStr>,
        scheme: impl FnOnce(Option<Scheme>) -> Scheme,
    ) -> Result<(Sampler, Self)> {
        let name = name_or_path.as_ref();
        let job = self.for_source(name)?;
        let refuse = |why: String| Err(Error::input(why).at(name.display()));
        let sampler = match SourceKind::of(name) {
            SourceKind::Tree => Sampler::open(name, scheme(None), &self.options())?,
            SourceKind::Spot => return refuse("a hold'em spot is not sampled; solve it as it is".into()),
            SourceKind::Solution => {
                let sampler = Sampler::load(name, &self.options())?;
                let own @ Scheme { sampling, seed, .. } = sampler.scheme();
                if scheme(Some(own)) != own {
                    return refuse(format!(
                        "the solve used {sampling} sampling with the seed {seed}, and can be resumed only so"
                    ));
                }
                sampler
            }
        };
        Ok((sampler, job))
    }

    /// Runs a sampler until it is time to stop, its memory is full or the job is cancelled, and saves on the way and at the end. It
    /// first resumes [`out`](Self::out), if that holds the same solve further along. With no stop, it does 100,000 iterations.
    ///
    /// # Errors
    ///
    /// As for [`Sampler::run`], after what was learned has been saved, and if `out` is in use or holds anything else. A last save
    /// that fails is in [`Sampled::saved`].
    pub fn sample(&self, sampler: &mut Sampler, mut events: impl FnMut(Event<'_>)) -> Result<Sampled> {
        self.check_saving()?;
        if self.save.leaves_out_parts() || self.method.updates.is_some() {
            return Err(Error::input(
                "a sampler has no order of updates to choose, and is always saved whole",
            ));
        }
        let started = Instant::now();
        let goal = sampler.remaining();
        let stop =
            self.stop.map_or(goal.unwrap_or(Stop::at_iterations(ITERATIONS)), |asked| asked.towards(goal));
        let target = sampler.target(&stop)?;
        let claimed = self
            .out
            .as_ref()
            .map(|path| sampler.claim_and_catch_up(path, self.save.overwrite))
            .transpose()?;
        if let Some(game) = sampler.tree() {
            let no_guarantee = (!game.suits_cfr()).then(|| NO_GUARANTEE.into());
            about_infosets(game)
                .into_iter()
                .chain(no_guarantee)
                .for_each(|warning: String| events(Event::Warning(&warning)));
        }
        events(Event::Started { stop, target });
        if let (Some(path), Some((_, true))) = (&self.out, &claimed) {
            events(Event::Resumed { path, iterations: sampler.iterations() });
        }
        let mut seconds = Seconds { load: started.elapsed().as_secs_f64(), ..Seconds::default() };

        let started = Instant::now();
        let before = sampler.iterations();
        let (ran, checkpoint_time) = self.run_sampler(sampler, &stop, &mut events);
        seconds.solve = started.elapsed().saturating_sub(checkpoint_time).as_secs_f64();
        events(Event::Stopped);
        let out = self.out.as_ref().filter(|_| ran.is_ok() || sampler.iterations() > before);
        let saved = out.map(|path| {
            let stopped_by = ran.clone().unwrap_or(StoppedBy::Interrupt);
            events(Event::Saving { path, stopped_by, keeps_more_than_asked: false });
            let started = Instant::now();
            sampler.save_claimed(path)?;
            seconds.save = Some((checkpoint_time + started.elapsed()).as_secs_f64());
            Ok(path.clone())
        });
        if matches!(ran, Ok(StoppedBy::Memory)) {
            events(Event::Warning(
                "the table of infosets has come to the memory limit; with a higher limit the solve can go on",
            ));
        }
        Ok(Sampled { stopped_by: ran?, seconds, saved })
    }

    /// Also returns the time that checkpoints took.
    fn run_sampler(
        &self,
        sampler: &mut Sampler,
        stop: &Stop,
        events: &mut dyn FnMut(Event<'_>),
    ) -> (Result<StoppedBy>, Duration) {
        let mut checkpoint_time = Duration::ZERO;
        let mut last_save = Instant::now();
        let ran = sampler.run_with(stop, |sampler, progress| {
            let mut solution = || {
                sampler.solution()?.map(AnySolution::Tree).ok_or_else(|| Error::input("the game has no tree"))
            };
            events(Event::Progress(*progress, Running(&mut solution)));
            if self.cancel.is_cancelled() {
                return ControlFlow::Break(());
            }
            if let Some(path) = &self.out
                && self.checkpoint_every.is_some_and(|every| last_save.elapsed() >= every)
            {
                let started = Instant::now();
                match sampler.save_claimed(path) {
                    Ok(()) => events(Event::Checkpoint { path, iterations: progress.iterations }),
                    Err(error) => {
                        events(Event::CheckpointFailed(&error.at("no checkpoint, and the solve goes on")))
                    }
                }
                checkpoint_time += started.elapsed();
                last_save = Instant::now();
            }
            ControlFlow::Continue(())
        });
        (ran, checkpoint_time)
    }
}
