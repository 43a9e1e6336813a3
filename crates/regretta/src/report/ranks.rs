//! A report on many ranks. They take the missing boards in turn, and only rank 0 has the progress file and the table.
//!
//! Each rank solves on other threads while its own watches. So about twenty times a second rank 0 tells each of the others whether to
//! go on, and gets the boards that it has solved since.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::agenda::{Agenda, Delivery, Solved};
use super::progress::Identity;
use super::run::Run;
use super::{BoardList, ReportEvent, ReportOptions, ReportOutcome};
use crate::error::Details;
use crate::holdem::SpotConfig;
use crate::job::Job;
use crate::ranks::Ranks;
use crate::solver::Series;
use crate::{Error, Result, SaveOptions};

/// A rank whose boards end in quick succession gathers them for this long.
const EXCHANGE_EVERY: Duration = Duration::from_millis(40);

/// A result as it crosses between ranks.
type Crossing<T> = Result<T, Box<Details>>;

/// A rank's answer to rank 0.
#[derive(Default, Serialize, Deserialize)]
struct Answer {
    boards: Vec<(usize, Crossing<Solved>)>,
    /// How its work has ended, if it has.
    end: Option<Crossing<()>>,
}

/// Does what [`Job::solve_boards_with`] does, with the boards spread over the ranks. All ranks call it. Only rank 0 has events and
/// gets the outcome.
///
/// # Errors
///
/// As for that, and if the ranks have read different files.
pub fn solve_boards_on_ranks(
    ranks: &Arc<dyn Ranks>,
    job: &Job,
    spot: &SpotConfig,
    boards: &BoardList,
    options: &ReportOptions,
    mut events: impl FnMut(ReportEvent<'_>),
) -> Result<Option<ReportOutcome>> {
    let started = Instant::now();
    let mut job = job.clone();
    let mut options = options.clone();
    if options.gpus.is_some() {
        return Err(Error::input("each rank takes a GPU of its own; leave out ").option("gpus"));
    }
    if ranks.rank() > 0 {
        (job.out, options.pio_csv) = (None, None);
        job.save = if options.keep.is_some() { job.save } else { SaveOptions::default() };
    }
    let agenda = ranks.agree(Agenda::new(&job, spot, boards, &options))?;
    let series = ranks.agree(agenda.series())?;
    if let Some((rank, _)) = ranks.odd_one(Identity::new(&agenda, series.device()).inputs()) {
        return Err(Error::input(format!(
            "rank {rank} has read another spot or list than rank 0; give every host the same files"
        )));
    }
    if ranks.rank() > 0 {
        ranks.agree(agenda.make_folder())?;
        follow(ranks, &agenda, &series);
        return Ok(None);
    }
    agenda.warn(&mut events);
    ranks.agree(Run::begin(&agenda, &series, started, &mut events))?.finish(Some(ranks)).map(Some)
}

/// Hands out the `missing` boards, solves rank 0's own, and gives `watch` the results of all.
pub(super) fn lead(
    ranks: &Arc<dyn Ranks>,
    agenda: &Agenda<'_>,
    series: &Series,
    missing: &[usize],
    watch: impl FnMut(Option<Delivery>) -> ControlFlow<()>,
) -> Result<()> {
    let share = |rank: usize| missing.iter().copied().skip(rank).step_by(ranks.count()).collect::<Vec<_>>();
    let working: Vec<usize> = (1..ranks.count()).collect();
    working.iter().for_each(|&rank| ranks.send(rank, &ranks.encode(&share(rank))));
    let mut leader = Leader { ranks, working, watch, goes_on: true, failure: None };
    let mut exchanged = Instant::now();
    let own = agenda.solve(series, &share(0), |delivery| {
        leader.tell(delivery);
        if exchanged.elapsed() >= EXCHANGE_EVERY {
            leader.exchange();
            exchanged = Instant::now();
        }
        if leader.goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    leader.goes_on &= own.is_ok();
    while !leader.working.is_empty() {
        leader.exchange();
        leader.tell(None);
    }
    own.and(leader.failure.map_or(Ok(()), Err))
}

struct Leader<'a, W> {
    ranks: &'a Arc<dyn Ranks>,
    /// The other ranks that have not ended.
    working: Vec<usize>,
    watch: W,
    goes_on: bool,
    failure: Option<Error>,
}

impl<W: FnMut(Option<Delivery>) -> ControlFlow<()>> Leader<'_, W> {
    fn tell(&mut self, delivery: Option<Delivery>) {
        self.goes_on &= (self.watch)(delivery).is_continue();
    }

    fn exchange(&mut self) {
        let ranks = self.ranks;
        self.working.iter().for_each(|&rank| ranks.send(rank, &ranks.encode(&self.goes_on)));
        for rank in std::mem::take(&mut self.working) {
            let Answer { boards, end } = ranks.decode(&ranks.receive(rank));
            boards.into_iter().for_each(|(board, result)| self.tell(Some((board, result.map_err(Error)))));
            match end {
                None => self.working.push(rank),
                Some(Ok(())) => {}
                Some(Err(details)) => {
                    self.failure.get_or_insert(Error(details).at(format_args!("rank {rank}")));
                    self.goes_on = false;
                }
            }
        }
    }
}

/// Solves this rank's share for as long as rank 0 wants it.
fn follow(ranks: &Arc<dyn Ranks>, agenda: &Agenda<'_>, series: &Series) {
    let share: Vec<usize> = ranks.decode(&ranks.receive(0));
    let exchange = |answer: Answer| {
        let goes_on: bool = ranks.decode(&ranks.receive(0));
        ranks.send(0, &ranks.encode(&answer));
        goes_on
    };
    let mut answer = Answer::default();
    let mut exchanged = Instant::now();
    let ended = agenda.solve(series, &share, |delivery| {
        answer.boards.extend(delivery.map(|(board, result)| (board, result.map_err(|error| error.0))));
        if exchanged.elapsed() < EXCHANGE_EVERY {
            return ControlFlow::Continue(());
        }
        let goes_on = exchange(std::mem::take(&mut answer));
        exchanged = Instant::now();
        if goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    exchange(Answer { end: Some(ended.map_err(|error| error.0)), ..answer });
}
