//! A lower bound on NashConv, where there is no tree for an exact best response.
//!
//! Each player in turn learns a response to the others' average strategy, by the sampler's own traversals. No response gains
//! more than the best one, however little it has learned. What it gains is then measured on fresh hands, each of which is played
//! with and without it on the same draws.

use std::ops::ControlFlow;
use std::time::Duration;

use super::Sampler;
use super::run::stretch;
use super::table::Table;
use super::training::{Setting, Training};
use super::traverse::Role;
use crate::engine::workers::Pool;
use crate::{Error, ErrorKind, Result};

/// A normal variable is less than this many standard deviations above its mean 99 times in 100.
const DEVIATIONS: f64 = 2.326;
/// Fewer hands have a mean that is too far from normal.
const LEAST_HANDS: u64 = 1000;
/// The hands that a thread plays at once. Their sums are added in order.
const PIECE: u64 = 64;
const STRETCH: Duration = Duration::from_millis(50);

/// What sampled responses gain against a strategy. The true NashConv may be far higher.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct LowerBound {
    /// NashConv is at least this, with a confidence of 99%.
    pub nash_conv: f64,
    /// The mean of what the responses have gained, in sum.
    pub gain: f64,
    /// That of the gain.
    pub standard_error: f64,
    /// Each player's mean payoff under the strategy itself.
    pub values: Vec<f64>,
    /// The fewest iterations for which a response has learned. They are fewer than were asked for if memory ran out.
    pub iterations: u64,
    /// The hands on which each response was measured.
    pub hands: u64,
}

/// Sums over hands.
#[derive(Clone, Copy, Default)]
struct Tally {
    payoffs: f64,
    gains: f64,
    squared_gains: f64,
}

impl Sampler {
    /// Has each player learn a response to the average strategy for some `iterations`, and measures it on some `hands`. It repeats
    /// bit for bit, and changes nothing. Compare bounds only at the same effort. It calls `watch` about twenty times a second.
    ///
    /// # Errors
    ///
    /// If there are fewer than 1,000 hands, or as for [`run`](Self::run). It is [`Interrupted`](ErrorKind::Interrupted) when
    /// `watch` breaks.
    pub fn lower_bound(
        &mut self,
        iterations: u64,
        hands: u64,
        mut watch: impl FnMut() -> ControlFlow<()>,
    ) -> Result<LowerBound> {
        if hands < LEAST_HANDS {
            return Err(Error::input(format!(
                "a lower bound takes at least {LEAST_HANDS} hands, not {hands}"
            )));
        }
        let mut go_on = || {
            watch()
                .continue_value()
                .ok_or_else(|| Error::new(ErrorKind::Interrupted, "the bound was interrupted"))
        };
        let room = self.room().saturating_sub(self.table_bytes());
        let Self { source, scheme, rule, training, pool, .. } = self;
        let mut bound = LowerBound {
            nash_conv: 0.0,
            gain: 0.0,
            standard_error: 0.0,
            values: Vec::new(),
            iterations,
            hands,
        };
        let mut variance = 0.0;
        for player in 0..source.players() {
            let response = Some((player, &training.table));
            let setting = Setting {
                source: &**source,
                scheme: *scheme,
                rule: *rule,
                response,
                room,
                threads: pool.threads(),
            };
            let mut learning = Training::new(&**source);
            // Only a whole batch has regrets, so the last one is left out if it is not.
            while learning.done < iterations && stretch(&mut learning, &setting, pool, iterations, STRETCH)? {
                go_on()?;
            }
            let Tally { payoffs, gains, squared_gains } =
                measure(&setting, &learning.table, pool, hands, &mut go_on)?;
            let count = hands as f64;
            bound.iterations = bound.iterations.min(learning.done);
            bound.values.push(payoffs / count);
            bound.gain += gains / count;
            variance += (squared_gains - gains * gains / count).max(0.0) / (count - 1.0) / count;
        }
        bound.standard_error = variance.sqrt();
        bound.nash_conv = (bound.gain - DEVIATIONS * bound.standard_error).max(0.0);
        Ok(bound)
    }
}

fn measure(
    setting: &Setting,
    response: &Table,
    pool: &mut Pool,
    hands: u64,
    go_on: &mut impl FnMut() -> Result<()>,
) -> Result<Tally> {
    let task = setting.task(response, Role::Solve { regrets: false, sums_from: u64::MAX });
    let mut total = Tally::default();
    let round = 16 * setting.threads;
    for first in (0..hands).step_by(round * PIECE as usize) {
        let mut pieces = vec![Ok(Tally::default()); round];
        pool.run(|workers| {
            workers.chunks(&mut pieces, 1, &|piece, own| {
                let start = first + piece as u64 * PIECE;
                let mut tally = Tally::default();
                let played = setting.source.play_out(
                    &task,
                    start..hands.min(start + PIECE),
                    &mut |[usual, responding]| {
                        let gain = responding - usual;
                        tally.add(Tally { payoffs: usual, gains: gain, squared_gains: gain * gain });
                    },
                );
                own[0] = played.map(|()| tally);
            });
        });
        for piece in pieces {
            total.add(piece?);
        }
        go_on()?;
    }
    Ok(total)
}

impl Tally {
    fn add(&mut self, other: Self) {
        self.payoffs += other.payoffs;
        self.gains += other.gains;
        self.squared_gains += other.squared_gains;
    }
}
