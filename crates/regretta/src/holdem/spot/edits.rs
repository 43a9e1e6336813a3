//! Adds single lines to the betting that the sizes give, and removes them.

use super::config::{Edit, Part, Warning};
use super::rules::{Edited, Next, Rules};
use super::state::{Move, State};
use super::walker::Choice;
use crate::holdem::decimal::Decimal;
use crate::holdem::line::MAX_ACTIONS;
use crate::holdem::{Action, Line, Step};
use crate::{Error, Result};

impl Rules<'_> {
    pub(super) fn apply_edits(&mut self, warnings: &mut Vec<Warning>) -> Result<()> {
        let mut edits: Vec<_> = self.config.edits.iter().enumerate().collect();
        // Growing outwards and then pruning inwards makes the order in which they are listed irrelevant.
        edits.sort_by_key(|(_, edit)| {
            let length = edit.line.steps().len();
            if edit.adds { length } else { usize::MAX - length }
        });
        for (index, Edit { adds, line, .. }) in edits {
            let place = self.config.place(Part::Edit(index));
            let verb = if *adds { "add" } else { "remove" };
            let changed = self
                .apply(*adds, line)
                .map_err(|error| place.locate(error.at(format_args!("cannot {verb} `{line}`"))))?;
            if !changed {
                warnings.push((place, format!("`{line}` is in the tree already")));
            }
        }
        Ok(())
    }

    /// Adds or removes the last action of a line, and tells whether that changed the tree.
    fn apply(&mut self, adds: bool, line: &Line) -> Result<bool> {
        let (last, path) = match line.steps() {
            [path @ .., last] if path.len() < MAX_ACTIONS => (*last, path),
            _ => {
                return Err(Error::input(format!(
                    "a line has 1 to {MAX_ACTIONS} actions, as in `check, bet 66`"
                )));
            }
        };
        let mut walked = Line::default();
        let mut state = self.root();
        let mut index = self.list(&mut state);
        for &step in path {
            check_step(step)?;
            let slot = self.choice(&state, &walked).find(step)?;
            let played = self.edited[index].moves[slot].0;
            walked.push(self.stakes.action(&state, played));
            state = match self.play(&state, played) {
                Next::Decision(next) | Next::Deal(next) => next,
                _ => return Err(Error::input(format!("nobody acts {}", walked.place()))),
            };
            let next = self.list(&mut state);
            self.edited[index].moves[slot].1 = Some(next);
            index = next;
        }
        check_step(last)?;
        let choice = self.choice(&state, &walked);
        match choice.find(last) {
            Ok(_) if adds => return Ok(false),
            Ok(_) if choice.actions.len() == 1 => {
                return Err(Error::input(format!("`{last}` is the only action left {}", walked.place())));
            }
            Ok(slot) => drop(self.edited[index].moves.remove(slot)),
            Err(missing) => {
                let total = match choice.resolve(last) {
                    Some(action) if adds => self.wager(&state, action).ok_or(missing)?,
                    _ => return Err(missing),
                };
                self.check_wager(&state, total)?;
                let moves = &mut self.edited[index].moves;
                // An amount with more than nine decimals may round to one that is there.
                let Err(slot) = moves.binary_search_by_key(&Move::Wager(total), |&(played, _)| played) else {
                    return Ok(false);
                };
                moves.insert(slot, (Move::Wager(total), None));
            }
        }
        Ok(true)
    }

    /// Makes `state` an edited decision, if it is not one yet, and gives its index.
    fn list(&mut self, state: &mut State) -> usize {
        let index = state.edited.unwrap_or_else(|| {
            let moves = self.moves(state).into_iter().map(|played| (played, None)).collect();
            self.edited.push(Edited { moves });
            self.edited.len() - 1
        });
        *state.edited.insert(index)
    }

    fn choice<'a>(&'a self, state: &'a State, line: &'a Line) -> Choice<'a> {
        Choice { stakes: &self.stakes, state, actions: self.actions(state), line }
    }

    /// The total of an action, if it is the kind of bet or raise that `state` can have.
    fn wager(&self, state: &State, action: Action) -> Option<Decimal> {
        let Move::Wager(total) = self.stakes.exact(state, action) else { return None };
        let fits = match action {
            Action::Bet(_) => !state.faces_bet(),
            Action::Raise(_) => state.faces_bet(),
            _ => total == self.stakes.all_in(state),
        };
        fits.then_some(total)
    }

    fn check_wager(&self, state: &State, total: Decimal) -> Result<()> {
        let least = self.stakes.least(state);
        let all_in = self.stakes.all_in(state);
        let chip = self.stakes.chip;
        if state.faced == all_in {
            Err(Error::input("an all-in cannot be raised"))
        } else if !(least..=all_in).contains(&total) {
            Err(Error::input(format!("the amount there must be from {least} to {all_in}")))
        } else if total != all_in && total.round_to(chip) != total {
            Err(Error::input(format!("{total} is not a multiple of the chip, which is {chip}")))
        } else {
            Ok(())
        }
    }
}

/// Refuses a card, and a bet without its size, whose meaning would depend on the order of the edits.
fn check_step(step: Step) -> Result<()> {
    if !matches!(step, Step::Card(_) | Step::AnyCard | Step::Bet(None) | Step::Raise(None)) {
        return Ok(());
    }
    Err(Error::input(format!(
        "`{step}` is not an action; write `fold`, `check`, `call`, `allin`, or a bet or raise with its size or its \
         total in chips, as in `bet 33%` and `raise 200`, and leave out the cards"
    )))
}
