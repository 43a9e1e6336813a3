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
            let place = || self.config.place(Part::Edit(index));
            let verb = if *adds { "add" } else { "remove" };
            let changed = self
                .apply(*adds, line)
                .map_err(|error| place().locate(error.at(format_args!("cannot {verb} `{line}`"))))?;
            if !changed {
                warnings.push((place(), format!("`{line}` is in the tree already")));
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
        let (mut state, mut index) = self.list_root();
        for &step in path {
            check_step(step)?;
            let slot = self.choice(&state, &walked).find(step)?;
            (state, index) = self.list_next(&state, index, slot, &mut walked)?;
        }
        check_step(last)?;
        if adds {
            let played = self.legal_move(&state, &walked, last)?;
            return Ok(self.insert(index, played));
        }
        let choice = self.choice(&state, &walked);
        let slot = choice.find(last)?;
        if choice.actions.len() == 1 {
            return Err(Error::input(format!("`{last}` is the only action left {}", walked.place())));
        }
        self.edited[index].moves.remove(slot);
        Ok(true)
    }

    /// Makes each action of a line the only one at its decision, and adds those that the tree lacks. Returns the line
    /// with each action by its own name.
    pub(super) fn force(&mut self, line: &Line) -> Result<Line> {
        let mut walked = Line::default();
        let (mut state, mut index) = self.list_root();
        for &step in line.steps() {
            check_step(step)?;
            let played = self.legal_move(&state, &walked, step)?;
            self.insert(index, played);
            self.edited[index].moves.retain(|&(other, _)| other == played);
            if matches!(self.play(&state, played), Next::Fold(_) | Next::Showdown(_))
                && walked.steps().len() + 1 == line.steps().len()
            {
                walked.push(self.stakes.action(&state, played));
                break;
            }
            (state, index) = self.list_next(&state, index, 0, &mut walked)?;
        }
        Ok(walked)
    }

    /// Returns the edits that give the betting under a decision, with lines that start there.
    pub(super) fn edits_under(&self, top: &State) -> Vec<Edit> {
        let mut edits = Vec::new();
        let mut open = vec![(*top, Line::default())];
        while let Some((state, line)) = open.pop() {
            if state.edited.is_none() {
                continue;
            }
            let after = |played| {
                let mut line = line.clone();
                line.push(self.stakes.action(&state, played));
                line
            };
            let moves = self.moves(&state);
            let mut unedited = state;
            unedited.edited = None;
            let usual = self.moves(&unedited);
            for &played in &moves {
                if !usual.contains(&played) {
                    edits.push(Edit::add(after(played)));
                }
                if let Next::Decision(next) | Next::Deal(next) = self.play(&state, played) {
                    open.push((next, after(played)));
                }
            }
            let removed = usual.into_iter().filter(|played| !moves.contains(played));
            edits.extend(removed.map(|played| Edit::remove(after(played))));
        }
        edits.sort_by_key(|edit| !edit.adds);
        edits
    }

    /// Returns the move that `step` names after `line`: one of the decision's own, or any other legal bet or raise.
    pub(super) fn legal_move(&self, state: &State, line: &Line, step: Step) -> Result<Move> {
        let choice = self.choice(state, line);
        let missing = match choice.find(step) {
            Ok(slot) => return Ok(self.moves(state)[slot]),
            Err(missing) => missing,
        };
        let total = choice.resolve(step).and_then(|action| self.wager(state, action)).ok_or(missing)?;
        self.check_wager(state, total)?;
        Ok(Move::Wager(total))
    }

    /// Gives an edited decision a move, and tells whether it lacked it.
    fn insert(&mut self, index: usize, played: Move) -> bool {
        let moves = &mut self.edited[index].moves;
        let Err(slot) = moves.binary_search_by_key(&played, |&(listed, _)| listed) else { return false };
        moves.insert(slot, (played, None));
        true
    }

    /// Makes the first decision an edited one, and gives it with its index.
    fn list_root(&mut self) -> (State, usize) {
        let mut state = self.root.first_decision();
        let index = self.list(&mut state);
        self.root.state.edited = Some(index);
        (state, index)
    }

    /// Does the same for the decision after a move of the edited decision `index`, and adds that move to `walked`.
    fn list_next(
        &mut self,
        state: &State,
        index: usize,
        slot: usize,
        walked: &mut Line,
    ) -> Result<(State, usize)> {
        let played = self.edited[index].moves[slot].0;
        walked.push(self.stakes.action(state, played));
        let (Next::Decision(mut next) | Next::Deal(mut next)) = self.play(state, played) else {
            return Err(Error::input(format!("nobody acts {}", walked.place())));
        };
        let next_index = self.list(&mut next);
        self.edited[index].moves[slot].1 = Some(next_index);
        Ok((next, next_index))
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
            Action::Bet(_) => !state.has_bet(),
            Action::Raise(_) => state.has_bet(),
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
    if !step.is_deal() && !matches!(step, Step::Bet(None) | Step::Raise(None)) {
        return Ok(());
    }
    Err(Error::input(format!(
        "`{step}` is not an action; write `fold`, `check`, `call`, `allin`, or a bet or raise with its size or its \
         total in chips, as in `bet 33%` and `raise 200`, and leave out the cards"
    )))
}
