//! Samples a game by its rules.

use std::sync::Arc;

use fastrand::Rng;
use hashbrown::HashMap;

use super::arena::{Arena, Id, Place, Step, draw, list};
use crate::game::PROBABILITY_SLACK;
use crate::game::checks::{check_payoffs, check_probabilities};
use crate::{Error, Game, Result, Turn};

/// Every state has a number for each.
const MOST_PLAYERS: usize = 1000;

pub(super) struct RulesArena<G> {
    game: G,
    players: usize,
    /// Whether an infoset goes by its key alone.
    is_keyed: bool,
}

pub(super) struct State<G: Game> {
    game: G::State,
    /// What each player's next [`Id`] is made with.
    recall: Vec<u64>,
}

pub(super) struct Choice<G: Game> {
    state: State<G>,
    place: Place,
    key: String,
    actions: Vec<G::Action>,
}

impl<G: Game> RulesArena<G> {
    pub(super) fn new(game: G, is_keyed: bool) -> Result<Self> {
        let players = game.players();
        if !(1..=MOST_PLAYERS).contains(&players) {
            return Err(Error::input(format!(
                "a game that is sampled has from 1 to {MOST_PLAYERS} players, not {players}"
            )));
        }
        Ok(Self { game, players, is_keyed })
    }
}

impl<G: Game> Arena for RulesArena<G> {
    type State = State<G>;
    type Choice = Choice<G>;
    type Cache = HashMap<Vec<G::Action>, Arc<str>>;

    fn players(&self) -> usize {
        self.players
    }

    fn root(&self, seed: u64) -> State<G> {
        let game = self.game.seeded_root(seed).unwrap_or_else(|| self.game.root());
        State { game, recall: (0..self.players as u64).collect() }
    }

    fn step(&self, state: State<G>, random: &mut Rng, hero: usize) -> Result<Step<Self>> {
        match self.game.turn(&state.game) {
            Turn::Terminal(payoffs) => {
                check_payoffs(&payoffs, self.players).map(|()| Step::Terminal(payoffs[hero]))
            }
            Turn::Chance(draws) => {
                let mut probabilities: Vec<f64> = draws.iter().map(|draw| draw.1).collect();
                let sum = check_probabilities(&probabilities, PROBABILITY_SLACK)?;
                probabilities.iter_mut().for_each(|probability| *probability /= sum);
                let action = &draws[draw(&probabilities, random)].0;
                Ok(Step::Moved(State { game: self.game.play(&state.game, action), ..state }))
            }
            Turn::Decision(player, actions) if player.0 >= self.players || actions.is_empty() => {
                Err(Error::input(format!(
                    "{player:?} is to choose among {} actions, but the game has {} players, and a move needs an action",
                    actions.len(),
                    self.players
                )))
            }
            Turn::Decision(player, actions) => {
                let key = self.game.infoset(&state.game, player);
                let place = Place {
                    id: Id::new(state.recall[player.0], &key),
                    player: player.0,
                    actions: actions.len(),
                    infoset: None,
                };
                let choice = Choice { state, place, key, actions };
                Ok(if place.actions > 1 {
                    Step::Decision(place, choice)
                } else {
                    Step::Moved(self.play(&choice, 0))
                })
            }
        }
    }

    fn play(&self, choice: &Choice<G>, action: usize) -> State<G> {
        let mut recall = choice.state.recall.clone();
        if !self.is_keyed {
            recall[choice.place.player] = choice.place.id.after(action);
        }
        State { game: self.game.play(&choice.state.game, &choice.actions[action]), recall }
    }

    fn describe<'a>(&'a self, choice: &'a Choice<G>, cache: &mut Self::Cache) -> (&'a str, Arc<str>) {
        let known = cache.entry_ref(&choice.actions[..]).or_insert_with(|| list(choice.actions.iter()));
        (&choice.key, known.clone())
    }
}
