//! The traversals. Each keeps its own stack, reads the tables and writes a log.
//!
//! With two players, a traversal for one adds to the other's strategy sums, since it draws the other's moves as often as they
//! are played. With any other number the third player's reach would bias them, so each player's sums get a path of their own.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fastrand::Rng;
use twox_hash::XxHash3_128;

use super::Scheme;
use super::arena::{Arena, Id, Place, Step, draw};
use super::log::{Array, Log, Target};
use super::table::Table;
use crate::{Error, ErrorKind, Result, Rule, Sampling};

/// The most histories of one traversal.
const MOST_VISITS: u32 = 2_000_000;
/// A log's memory is counted after this many, and after each iteration.
const COUNT_EVERY: u32 = 1024;
/// A fingerprint takes hands until it has this many of their decisions and payoffs.
const FINGERPRINT_EVENTS: usize = 20_000;

/// A game, whatever its types.
pub(super) trait Source: Send + Sync {
    fn players(&self) -> usize;

    /// As [`Arena::known_infosets`].
    fn known_infosets(&self) -> usize;

    /// Logs what these iterations learn. They count from 0. It is an error of the kind `Interrupted` if there is no room.
    fn learn(&self, task: &Task, iterations: Range<u64>, log: &mut Log) -> Result<()>;

    /// Plays each of these hands of a [`Role::Respond`] twice with the same draws. It gives the responder's payoff under the
    /// average strategy and under the response.
    fn play_out(&self, task: &Task, hands: Range<u64>, each: &mut dyn FnMut([f64; 2])) -> Result<()>;

    /// Hashes the infosets and the payoffs of some hands of uniform play.
    fn fingerprint(&self, task: &Task) -> Result<u64>;
}

/// What the traversals of a batch share.
pub(super) struct Task<'a> {
    pub scheme: Scheme,
    pub rule: Rule,
    pub role: Role<'a>,
    pub table: &'a Table,
    /// The memory that is left for the logs, and what they have taken.
    pub room: u64,
    pub taken: AtomicU64,
}

#[derive(Clone, Copy)]
pub(super) enum Role<'a> {
    /// All players learn. Only the iterations from `sums_from` on add to the sums.
    Solve { regrets: bool, sums_from: u64 },
    /// One player learns against the average strategy of another table, and plays that where no regret is positive.
    Respond { player: usize, to: &'a Table },
}

/// Each kind of traversal has draws of its own.
#[derive(Clone, Copy)]
enum Stream {
    Learn,
    Average,
    Respond,
    PlayOut,
}

impl<A: Arena + Send + Sync> Source for A {
    fn players(&self) -> usize {
        Arena::players(self)
    }

    fn known_infosets(&self) -> usize {
        Arena::known_infosets(self)
    }

    fn learn(&self, task: &Task, iterations: Range<u64>, log: &mut Log) -> Result<()> {
        let mut walker = Walker::new(self, task, log);
        for iteration in iterations {
            walker.iterate(iteration)?;
            walker.count_memory()?;
        }
        log.check_is_finite()
    }

    fn play_out(&self, task: &Task, hands: Range<u64>, each: &mut dyn FnMut([f64; 2])) -> Result<()> {
        let Role::Respond { player, to } = task.role else { return Ok(()) };
        let mut log = Log::default();
        let mut walker = Walker::new(self, task, &mut log);
        for hand in hands {
            let mut payoffs = [0.0; 2];
            for (payoff, responds) in payoffs.iter_mut().zip([false, true]) {
                *payoff = walker.play(Stream::PlayOut, hand, player, |walker, place, _| {
                    // The draw is made either way, so that both hands stay in step.
                    let usual = draw(&to.average(place.id, place.actions), &mut walker.random);
                    let learned = task.table.find(place.id).filter(|_| responds && place.player == player);
                    let best = learned.and_then(|(_, numbers)| most_regretted(&numbers[..numbers.len() / 2]));
                    Ok(best.unwrap_or(usual).min(place.actions - 1))
                })?;
            }
            each(payoffs);
        }
        Ok(())
    }

    fn fingerprint(&self, task: &Task) -> Result<u64> {
        let mut log = Log::default();
        let mut walker = Walker::new(self, task, &mut log);
        let mut words = Vec::new();
        for hand in 0.. {
            let payoff = walker.play(
                Stream::PlayOut,
                hand,
                hand as usize % Arena::players(self),
                |walker, place, _| {
                    words.push(place.id.0[0] ^ place.actions as u64);
                    Ok(walker.random.u64(..place.actions as u64) as usize)
                },
            )?;
            words.push((payoff + 0.0).to_bits());
            if words.len() >= FINGERPRINT_EVENTS {
                break;
            }
        }
        Ok(XxHash3_128::oneshot(bytemuck::cast_slice(&words)) as u64)
    }
}

#[inline(always)]
fn positive(weight: f64) -> f64 {
    if weight > 0.0 { weight } else { 0.0 }
}

#[inline(always)]
fn positive_sum(weights: &[f64]) -> f64 {
    weights.iter().fold(0.0, |sum, &weight| sum + positive(weight))
}

fn most_regretted(regrets: &[f64]) -> Option<usize> {
    (0..regrets.len())
        .filter(|&action| regrets[action] > 0.0)
        .max_by(|&a, &b| regrets[a].total_cmp(&regrets[b]))
}

struct Walker<'a, A: Arena> {
    arena: &'a A,
    task: &'a Task<'a>,
    log: &'a mut Log,
    cache: A::Cache,
    random: Rng,
    visits: u32,
    /// The bytes of the log that the task knows of.
    counted: u64,
    /// What the present iteration's regrets and sums count for, if they are wanted.
    regret_weight: Option<f64>,
    sum_weight: Option<f64>,
    /// The hero's decisions on the path.
    frames: Vec<Frame<A>>,
    /// For each frame its strategy, and then the value of each action.
    stack: Vec<f64>,
}

struct Frame<A: Arena> {
    place: Place,
    choice: A::Choice,
    row: Option<usize>,
    /// Where its numbers start on the stack.
    base: usize,
    action: usize,
    /// How likely the hero's own draws were to lead here, and to take the action.
    reach: f64,
    chance: f64,
}

impl<'a, A: Arena> Walker<'a, A> {
    fn new(arena: &'a A, task: &'a Task<'a>, log: &'a mut Log) -> Self {
        Self {
            arena,
            task,
            log,
            cache: A::Cache::default(),
            random: Rng::with_seed(0),
            visits: 0,
            counted: 0,
            regret_weight: None,
            sum_weight: None,
            frames: Vec::new(),
            stack: Vec::new(),
        }
    }

    fn iterate(&mut self, iteration: u64) -> Result<()> {
        // Under `lcfr`, as in the Linear MCCFR of Brown and Sandholm (AAAI 2019), iteration t counts t times.
        let weight = if self.task.rule == Rule::LCFR { (iteration + 1) as f64 } else { 1.0 };
        let (regrets, sums_from) = match self.task.role {
            Role::Solve { regrets, sums_from } => (regrets, sums_from),
            Role::Respond { player, .. } => {
                self.regret_weight = Some(weight);
                return self.learn(Stream::Respond, iteration, player);
            }
        };
        let players = self.arena.players();
        let sum_weight = (iteration >= sums_from).then_some(weight);
        self.regret_weight = regrets.then_some(weight);
        for hero in 0..players {
            self.sum_weight = sum_weight.filter(|_| players == 2);
            self.learn(Stream::Learn, iteration, hero)?;
            if players != 2 && sum_weight.is_some() {
                self.sum_weight = sum_weight;
                self.play(Stream::Average, iteration, hero, |walker, place, choice| {
                    match place.player == hero {
                        true => walker.follow(place, choice, 1.0),
                        false => Ok(walker.random.u64(..place.actions as u64) as usize),
                    }
                })?;
            }
        }
        Ok(())
    }

    /// One traversal for `hero`. It goes down to a terminal, and then up to the deepest of the hero's decisions that has another
    /// action to visit, which under outcome sampling none has.
    fn learn(&mut self, stream: Stream, iteration: u64, hero: usize) -> Result<()> {
        let mut state = self.begin(stream, iteration, hero);
        loop {
            let mut value = self.descend(state, hero)?;
            state = loop {
                let Some(frame) = self.frames.last_mut() else { return Ok(()) };
                self.stack[frame.base + frame.place.actions + frame.action] = value / frame.chance;
                frame.action += 1;
                if self.task.scheme.sampling == Sampling::External && frame.action < frame.place.actions {
                    break self.arena.play(&frame.choice, frame.action);
                }
                value = self.close_frame();
            };
        }
    }

    /// Returns the hero's payoff at the terminal that it comes to.
    #[inline(always)]
    fn descend(&mut self, mut state: A::State, hero: usize) -> Result<f64> {
        loop {
            let (place, choice) = match self.step(state, hero)? {
                Step::Terminal(payoff) => return Ok(payoff),
                Step::Decision(place, choice) => (place, choice),
                Step::Moved(next) => {
                    state = next;
                    continue;
                }
            };
            let reach = self.frames.last().map_or(1.0, |above| above.reach * above.chance);
            if place.player != hero {
                let action = self.follow(place, &choice, reach)?;
                state = self.arena.play(&choice, action);
                continue;
            }
            let base = self.stack.len();
            let row = self.push_strategy(place, &choice)?;
            let (action, chance) = match self.task.scheme.sampling {
                Sampling::External => (0, 1.0),
                Sampling::Outcome => self.explore(base),
            };
            self.stack.resize(base + 2 * place.actions, 0.0);
            state = self.arena.play(&choice, action);
            self.frames.push(Frame { place, choice, row, base, action, reach, chance });
        }
    }

    /// Draws from the strategy at the top of the stack, mixed with uniform play. Also returns how likely the action was.
    fn explore(&mut self, base: usize) -> (usize, f64) {
        let exploration = self.task.scheme.exploration;
        let strategy = &self.stack[base..];
        let action = if self.random.f64() < exploration {
            self.random.u64(..strategy.len() as u64) as usize
        } else {
            draw(strategy, &mut self.random)
        };
        (action, exploration / strategy.len() as f64 + (1.0 - exploration) * strategy[action])
    }

    /// Logs the regrets of the deepest frame, and returns its value.
    #[inline(always)]
    fn close_frame(&mut self) -> f64 {
        let Some(Frame { place, choice, row, base, reach, .. }) = self.frames.pop() else { return 0.0 };
        let (strategy, values) = self.stack[base..].split_at(place.actions);
        let value: f64 = strategy.iter().zip(values).map(|(probability, value)| probability * value).sum();
        if let Some(mut weight) = self.regret_weight {
            // As in `engine/sequence/pooled.rs`, for a player who comes to one infoset twice.
            for above in self.frames.iter().filter(|above| above.place.id == place.id) {
                weight *= self.stack[above.base + above.action];
            }
            let target = self.target(place, &choice, row);
            let regrets =
                self.stack[base + place.actions..].iter().map(|action| (action - value) * (weight / reach));
            self.log.add(place, target, Array::Regrets, regrets);
        }
        self.stack.truncate(base);
        value
    }

    /// Draws a player's action, and adds the strategy to the sums. The hero's draws have led here with the probability `reach`.
    #[inline(always)]
    fn follow(&mut self, place: Place, choice: &A::Choice, reach: f64) -> Result<usize> {
        let base = self.stack.len();
        let row = self.push_strategy(place, choice)?;
        if let Some(weight) = self.sum_weight {
            let target = self.target(place, choice, row);
            self.log.add(
                place,
                target,
                Array::Sums,
                self.stack[base..].iter().map(|probability| probability * (weight / reach)),
            );
        }
        let action = draw(&self.stack[base..], &mut self.random);
        self.stack.truncate(base);
        Ok(action)
    }

    /// Puts the strategy of an infoset on the stack, and returns where the table has its numbers.
    #[inline(always)]
    fn push_strategy(&mut self, place: Place, choice: &A::Choice) -> Result<Option<usize>> {
        let found = self.find(self.task.table, place, choice)?;
        let mut weights = found.map_or(&[][..], |(_, numbers)| &numbers[..place.actions]);
        let mut total = positive_sum(weights);
        if let Role::Respond { to, .. } = self.task.role
            && total == 0.0
            && let Some((_, numbers)) = self.find(to, place, choice)?
        {
            weights = &numbers[place.actions..];
            total = positive_sum(weights);
        }
        if total > 0.0 {
            self.stack.extend(weights.iter().map(|&weight| positive(weight) / total));
        } else {
            self.stack.resize(self.stack.len() + place.actions, 1.0 / place.actions as f64);
        }
        Ok(found.map(|(start, _)| start))
    }

    #[inline(always)]
    fn find<'t>(
        &mut self,
        table: &'t Table,
        place: Place,
        choice: &A::Choice,
    ) -> Result<Option<(usize, &'t [f64])>> {
        match table.at(place) {
            Some((_, numbers)) if numbers.len() != 2 * place.actions => {
                let (key, _) = self.arena.describe(choice, &mut self.cache);
                let (here, there) = (place.actions, numbers.len() / 2);
                Err(Error::input(format!(
                    "mismatched infoset: `{key}` has {here} actions here and {there} in another history"
                )))
            }
            found => Ok(found),
        }
    }

    #[inline(always)]
    fn target(&mut self, place: Place, choice: &A::Choice, row: Option<usize>) -> Target {
        row.map(Target::Known).unwrap_or_else(|| {
            let (key, list) = self.arena.describe(choice, &mut self.cache);
            self.log.new_row(place, key, list)
        })
    }

    /// Plays one hand with the actions that `choose` picks, and returns the hero's payoff.
    fn play(
        &mut self,
        stream: Stream,
        number: u64,
        hero: usize,
        mut choose: impl FnMut(&mut Self, Place, &A::Choice) -> Result<usize>,
    ) -> Result<f64> {
        let mut state = self.begin(stream, number, hero);
        loop {
            state = match self.step(state, hero)? {
                Step::Terminal(payoff) => return Ok(payoff),
                Step::Moved(next) => next,
                Step::Decision(place, choice) => self.arena.play(&choice, choose(self, place, &choice)?),
            };
        }
    }

    /// Seeds a traversal by its number, and so whichever thread makes it.
    fn begin(&mut self, stream: Stream, number: u64, hero: usize) -> A::State {
        let words = [self.task.scheme.seed, stream as u64, number, hero as u64];
        let Id([own, games]) = Id::of_bytes(0, bytemuck::cast_slice(&words));
        self.random = Rng::with_seed(own);
        self.visits = 0;
        self.arena.root(games)
    }

    #[inline(always)]
    fn step(&mut self, state: A::State, hero: usize) -> Result<Step<A>> {
        self.visits += 1;
        if self.visits.is_multiple_of(COUNT_EVERY) {
            self.count_memory()?;
            if self.visits > MOST_VISITS {
                return Err(self.too_long());
            }
        }
        self.arena.step(state, &mut self.random, hero)
    }

    fn too_long(&self) -> Error {
        let error = Error::limit(format!("one traversal visits more than {MOST_VISITS} histories"));
        match self.task.scheme.sampling {
            Sampling::External if self.frames.len() < 1000 => error.text("; use outcome sampling"),
            _ => error.text(", so the game may never end"),
        }
    }

    fn count_memory(&mut self) -> Result<()> {
        let more = self.log.bytes - std::mem::replace(&mut self.counted, self.log.bytes);
        if more > 0 && self.task.taken.fetch_add(more, Relaxed) + more > self.task.room {
            return Err(Error::new(ErrorKind::Interrupted, "the memory limit has no room for this batch"));
        }
        Ok(())
    }
}
