//! Adds single lines to the betting that the sizes give, and removes them.

use super::census::MAX_LINE;
use super::decimal::Decimal;
use super::description::{Edit, Fault, Part, Warning};
use super::rules::{Edited, Move, Next, Rules, State};
use crate::holdem::line::{is_call, refusal, steps, verb_and_amount};
use crate::message::{comma_hint, place, quote};
use crate::{Error, Result};

impl Rules<'_> {
    pub(super) fn apply_edits(&mut self, warnings: &mut Vec<Warning>) -> Result<(), Fault> {
        let mut edits: Vec<_> =
            self.spot.edits.iter().enumerate().map(|(i, e)| (i, e, steps(&e.line))).collect();
        // Growing outwards and then pruning inwards makes the order in which they are listed irrelevant.
        edits.sort_by_key(|(_, edit, steps)| if edit.adds { steps.len() } else { usize::MAX - steps.len() });
        for (index, edit, steps) in edits {
            let (part, line) = (Part::Edit(index), &edit.line);
            let verb = if edit.adds { "add" } else { "remove" };
            let changed = self
                .apply(edit, &steps)
                .map_err(|error| (part, error.at(format_args!("cannot {verb} `{line}`"))))?;
            if !changed {
                warnings.push((part, format!("`{line}` is in the tree already")));
            }
        }
        Ok(())
    }

    /// Whether that changed the tree.
    fn apply(&mut self, edit: &Edit, steps: &[String]) -> Result<bool> {
        let Some((last, path)) = steps.split_last().filter(|_| steps.len() <= MAX_LINE) else {
            return Err(Error::input(format!("a line has 1 to {MAX_LINE} actions, as in `check, bet 66`")));
        };
        let mut state = self.root();
        let mut index = self.list(&mut state);
        for (played, step) in path.iter().enumerate() {
            let (slot, chosen) = self.find(&state, step, &path[..played])?;
            state = match self.play(&state, chosen) {
                Next::Decision(next) | Next::Deal(next) => next,
                _ => return Err(Error::input(format!("nobody acts after `{}`", path[..=played].join(", ")))),
            };
            let next = self.list(&mut state);
            self.edited[index].moves[slot].1 = Some(next);
            index = next;
        }
        match self.find(&state, last, path) {
            Ok(_) if edit.adds => return Ok(false),
            Ok(_) if self.edited[index].moves.len() == 1 => {
                return Err(Error::input(format!("`{last}` is the only action left {}", place(path))));
            }
            Ok((slot, _)) => drop(self.edited[index].moves.remove(slot)),
            Err(missing) => {
                let Some(Move::Wager(total)) = self.read(&state, last)?.filter(|_| edit.adds) else {
                    return Err(missing);
                };
                self.check_wager(&state, total)?;
                self.edited[index].moves.push((Move::Wager(total), None));
                self.edited[index].moves.sort_unstable();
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

    /// The move that `step` names, and its place among those of `state`, to which `path` leads.
    fn find(&self, state: &State, step: &str, path: &[String]) -> Result<(usize, Move)> {
        let (wanted, moves) = (self.read(state, step)?, self.moves(state));
        let found = moves.iter().copied().enumerate().find(|&(_, played)| Some(played) == wanted);
        found.ok_or_else(|| refusal("no", step, moves.iter().map(|&played| self.action(state, played)), path))
    }

    /// `None` for an action that `state` cannot have, such as a raise with no bet to raise.
    fn read(&self, state: &State, step: &str) -> Result<Option<Move>> {
        let all_in = self.all_in(state);
        Ok(match verb_and_amount(step) {
            Some(("fold", None)) => Some(Move::Fold),
            Some(("check", None)) => Some(Move::Check),
            Some(("call", amount)) => amount
                .is_none_or(|amount| is_call(amount, state.own.to_f64(), state.faced.to_f64()))
                .then_some(Move::Call),
            Some(("allin", total)) => {
                total.is_none_or(|total| Decimal::new(total) == all_in).then_some(Move::Wager(all_in))
            }
            Some((verb @ ("bet" | "raise"), Some(total))) => {
                (state.faces_bet() == (verb == "raise")).then_some(Move::Wager(Decimal::new(total)))
            }
            _ => {
                return Err(Error::input(format!(
                    "{} is not an action; write `fold`, `check`, `call`, `allin`, or `bet 66` and \
                     `raise 200` with the total in chips, and leave out the cards{}",
                    quote(step),
                    comma_hint(step)
                )));
            }
        })
    }

    fn check_wager(&self, state: &State, total: Decimal) -> Result<()> {
        let (least, all_in) = (self.least(state), self.all_in(state));
        Err(Error::input(if state.faced == all_in {
            "an all-in cannot be raised".into()
        } else if !(least..=all_in).contains(&total) {
            format!("the amount there must be from {least} to {all_in}")
        } else if total != all_in && total.round_to(self.chip) != total {
            format!("{total} is not a multiple of the chip, which is {}", self.chip)
        } else {
            return Ok(());
        }))
    }
}
