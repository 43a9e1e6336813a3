//! Where a spot starts: at the first decision of its board's street, or after the line of its config's `after`.

use super::config::{Part, SpotConfig};
use super::rules::{Next, Rules};
use super::state::State;
use crate::holdem::{Card, Line, Step, Street};
use crate::{Error, Result};

/// A decision, or a deal after which the betting goes on.
#[derive(Debug, Clone)]
pub(super) struct Root {
    /// The line from the config's board, with each action by its own name.
    pub line: Line,
    /// The config's board and the cards of that line.
    pub board: Vec<Card>,
    /// At a deal it is as the last action has left it.
    pub state: State,
    pub is_deal: bool,
}

impl Root {
    /// The first decision on a config's board, or before the flop.
    pub(super) fn opening(config: &SpotConfig) -> Self {
        let state = match Street::of(&config.board) {
            Street::Preflop => State::after_posts(config.posts()),
            street => State::root(street),
        };
        Self { line: Line::default(), board: config.board.clone(), state, is_deal: false }
    }

    /// The first decision at or under the root.
    pub(super) fn first_decision(&self) -> State {
        match self.state.street.next() {
            Some(street) if self.is_deal => self.state.opening(street),
            _ => self.state,
        }
    }
}

impl Rules<'_> {
    /// Moves the root to the end of the config's `after`.
    pub(super) fn move_root(&mut self) -> Result<()> {
        let line = &self.config.after;
        let located = |error: Error| {
            self.config.place(Part::After).locate(error.at(format_args!("cannot start after `{line}`")))
        };
        for &step in line.steps() {
            self.root = self.step(self.root.clone(), step).map_err(located)?;
        }
        Ok(())
    }

    /// Deals a card or takes an action, which may be any legal bet or raise.
    pub(super) fn step(&self, mut root: Root, step: Step) -> Result<Root> {
        let place = root.line.place();
        if root.is_deal {
            match step {
                Step::Flop(flop) if root.board.is_empty() => root.board.extend(flop.cards()),
                _ if root.board.is_empty() => return Err(flop_comes(&root.line)),
                Step::Card(card) if !root.board.contains(&card) => root.board.push(card),
                Step::Card(card) => return Err(Error::input(format!("`{card}` is on the board already"))),
                _ => return Err(Error::input(format!("a card comes {place}; name it next"))),
            }
            root.state = root.first_decision();
            root.is_deal = false;
            root.line.push(step);
            return Ok(root);
        }
        let played = self.legal_move(&root.state, &root.line, step)?;
        root.line.push(self.stakes.action(&root.state, played));
        match self.play(&root.state, played) {
            Next::Decision(next) => root.state = next,
            Next::Deal(next) => {
                root.state = root.state.after(played);
                root.state.edited = next.edited;
                root.is_deal = true;
            }
            Next::Fold(_) | Next::Showdown(_) => {
                return Err(Error::input(format!("nobody acts {}: the betting is over", root.line.place())));
            }
        }
        Ok(root)
    }
}

/// Refuses another step than a flop at the end of a line.
pub(crate) fn flop_comes(line: &Line) -> Error {
    Error::input(format!("the flop comes {}; name it next as one step, such as `Td9d6h`", line.place()))
}
