//! Walks the rules of a [`Game`] depth first, on a stack of its own, and feeds a [`TreeBuilder`].

use std::time::{Duration, Instant};

use hashbrown::HashMap;

use super::budget::{Budget, Scratch};
use super::builder::TreeBuilder;
use super::estimate::Forecast;
use super::tree::{Actions, Lottery, Tree};
use super::{Game, Player, Turn};
use crate::{Error, ErrorKind, Recall, Result};

/// How far a game's probabilities may miss a sum of 1: enough for numbers that were once `f32`.
pub(crate) const PROBABILITY_SLACK: f64 = 1e-6;
/// A walk that is not over after this long checks a forecast of its size against the limits, and
/// again each time that it has taken [`FORECAST_BACKOFF`] times as long.
const FORECAST_AFTER: Duration = Duration::from_millis(250);
const FORECAST_BACKOFF: u32 = 3;
/// How many actions of a path a message shows.
const SHOWN_ACTIONS: usize = 12;

/// How far the walk of a game's rules has come.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Walked {
    /// The histories so far.
    pub histories: u64,
    /// About how many the game has. It is known once the walk has taken a moment.
    pub expected: Option<f64>,
}

pub(crate) fn tree<G: Game>(game: &G, budget: Budget, watch: &mut dyn FnMut(Walked)) -> Result<Tree> {
    if game.seeded_root(0).is_some() {
        let message =
            "the game draws its chance outcomes and does not list them, so it has no tree; solve it with ";
        return Err(Error::input(message).option("sampling"));
    }
    let budget = Budget { recall: budget.recall.or(Some(Recall::Refine)), ..budget };
    let player_names = (1..=game.players()).map(|number| format!("Player {number}")).collect();
    let walk = Walk {
        game,
        builder: TreeBuilder::new(game.title(), player_names, budget)?,
        stack: Vec::new(),
        action_lists: HashMap::new(),
        lotteries: HashMap::new(),
        listed_actions: 0,
    };
    walk.run(watch)
}

struct Walk<'a, G: Game> {
    game: &'a G,
    builder: TreeBuilder,
    stack: Vec<Frame<G>>,
    action_lists: HashMap<Vec<G::Action>, Actions>,
    /// The chance distributions so far, by their actions and the bits of their probabilities.
    lotteries: HashMap<(Actions, Vec<u64>), Lottery>,
    /// How many actions the stack and the two tables hold.
    listed_actions: usize,
}

struct Frame<G: Game> {
    state: G::State,
    actions: Vec<G::Action>,
    /// How many of the actions have been played.
    played: usize,
}

impl<G: Game> Walk<'_, G> {
    fn run(mut self, watch: &mut dyn FnMut(Walked)) -> Result<Tree> {
        let started = Instant::now();
        let mut due = FORECAST_AFTER;
        let mut forecast = Forecast::new(self.game);
        let mut state = self.game.root();
        for visited in 1u64.. {
            self.visit(state).map_err(|error| self.locate(error))?;
            while self.stack.len() > self.builder.depth() {
                self.listed_actions -= self.stack.pop().map_or(0, |frame| frame.actions.len());
            }
            let Some(frame) = self.stack.last_mut() else { break };
            state = self.game.play(&frame.state, &frame.actions[frame.played]);
            frame.played += 1;
            if visited % 256 == 0 {
                let tables = self.action_lists.allocation_size() + self.lotteries.allocation_size();
                let actions = self.listed_actions * size_of::<(G::Action, f64)>();
                let growing = size_of_val(self.stack.as_slice()) + tables + actions;
                self.builder.set_caller_memory(Scratch { fixed: 0, growing });
                if started.elapsed() >= due {
                    forecast.check(&self.builder)?;
                    due = started.elapsed() * FORECAST_BACKOFF;
                }
                watch(Walked { histories: visited, expected: forecast.expected_histories() });
            }
        }
        self.builder.finish()
    }

    fn visit(&mut self, state: G::State) -> Result<()> {
        let actions = match self.game.turn(&state) {
            Turn::Terminal(payoffs) => return self.builder.terminal(&payoffs),
            Turn::Decision(player, actions) => {
                self.decision(&state, player, &actions)?;
                actions
            }
            Turn::Chance(draws) => {
                let (actions, probabilities): (Vec<_>, Vec<_>) = draws.into_iter().unzip();
                self.chance(&actions, &probabilities)?;
                actions
            }
        };
        self.listed_actions += actions.len();
        self.stack.push(Frame { state, actions, played: 0 });
        Ok(())
    }

    fn decision(&mut self, state: &G::State, player: Player, actions: &[G::Action]) -> Result<()> {
        let players = self.builder.tree().players();
        if player.0 >= players {
            return Err(Error::input(format!(
                "{player:?} is to move, but the last is {:?}",
                Player(players - 1)
            )));
        }
        let actions = self.intern(actions)?;
        let name = self.game.infoset(state, player);
        let infoset = match self.builder.find_infoset(player, &name) {
            Some(known) => known,
            None => self.builder.new_infoset(player, &name, actions)?,
        };
        let tree = self.builder.tree();
        let expected = tree.infoset(infoset).actions;
        if actions != expected {
            let names = |list| tree.action_names(list).collect::<Vec<_>>().join(", ");
            let here = names(actions);
            let there = names(expected);
            return Err(Error::input(format!(
                "mismatched infoset: `{name}` has the actions [{here}] here and [{there}] in an earlier history"
            )));
        }
        self.builder.decision(infoset)
    }

    fn chance(&mut self, actions: &[G::Action], probabilities: &[f64]) -> Result<()> {
        let list = self.intern(actions)?;
        let key = (list, probabilities.iter().map(|p| p.to_bits()).collect());
        let lottery = match self.lotteries.get(&key) {
            Some(&known) => known,
            None => {
                let lottery = self.builder.new_lottery(list, probabilities, PROBABILITY_SLACK)?;
                self.listed_actions += actions.len();
                self.lotteries.insert(key, lottery);
                lottery
            }
        };
        self.builder.chance(lottery)
    }

    /// Stores a list of actions, unless it is known. Equal lists of actions get the same [`Actions`].
    fn intern(&mut self, actions: &[G::Action]) -> Result<Actions> {
        if let Some(&known) = self.action_lists.get(actions) {
            return Ok(known);
        }
        let list = self.builder.actions(actions)?;
        self.listed_actions += actions.len();
        self.action_lists.insert(actions.to_vec(), list);
        Ok(list)
    }

    /// Prefixes an error about the rules with the actions that lead to the flaw.
    fn locate(&self, error: Error) -> Error {
        if error.kind() != ErrorKind::Input {
            return error;
        }
        if self.stack.is_empty() {
            return error.at("at the root");
        }
        let hidden = self.stack.len().saturating_sub(SHOWN_ACTIONS);
        let shown: Vec<_> =
            self.stack[hidden..].iter().map(|f| f.actions[f.played - 1].to_string()).collect();
        error.at(format_args!("after {}{}", if hidden > 0 { "..., " } else { "" }, shown.join(", ")))
    }
}
