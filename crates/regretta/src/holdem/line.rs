//! Reads the steps of a line that a user wrote, such as `check, bet 66, call, Qh`.

use super::betting::NodeId;
use super::{Action, number};
use crate::message::{comma_hint, place, quote};
use crate::{Error, Result};

/// The steps of a line such as `Check, all-in`, in lower case and with one spelling of `allin`.
pub(crate) fn steps(line: &str) -> Vec<String> {
    let line = line.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    let line = line.replace("all-in", "allin").replace("all in", "allin");
    let mut steps = Vec::<String>::new();
    for piece in line.split(',').filter(|piece| !piece.trim().is_empty()) {
        match steps.last_mut() {
            // No step is a bare number, so `bet 40,5` is one, to be refused as a whole.
            Some(last) if piece.bytes().all(|byte| byte.is_ascii_digit()) => last.extend([",", piece]),
            _ => steps.push(piece.trim().into()),
        }
    }
    steps
}

/// The word of a step and its amount, if nothing else follows the word.
pub(crate) fn verb_and_amount(step: &str) -> Option<(&str, Option<f64>)> {
    match step.split_at(step.find(|c: char| !c.is_alphabetic()).unwrap_or(step.len())) {
        (verb, "") => Some((verb, None)),
        (verb, amount) => Some((verb, Some(number::unsigned(amount.trim())?))),
    }
}

/// Whether a call may go by this amount: the total on the street, or what it adds to the caller's `own`, as hand
/// histories have it.
pub(crate) fn is_call(amount: f64, own: f64, faced: f64) -> bool {
    // Amounts have nine decimals, but their difference is rounded.
    amount == faced || (own + amount - faced).abs() <= 2.0 * f64::EPSILON * faced
}

/// The place of the action that one of the [`steps`] names, at the decision to which `path` leads. The path has
/// each action's own name.
pub(crate) fn choose(step: &str, actions: &[(Action, NodeId)], path: &[String]) -> Result<usize> {
    let mut wagers = path.iter().rev().map_while(|step| verb_and_amount(step)?.1);
    let (faced, own) = (wagers.next(), wagers.next().unwrap_or(0.0));
    let names = |verb: &str, amount: Option<f64>, action: Action| match (verb, action) {
        ("fold", Action::Fold) | ("check", Action::Check) => amount.is_none(),
        ("call", Action::Call) => amount.zip(faced).is_none_or(|(amount, faced)| is_call(amount, own, faced)),
        ("bet", Action::Bet(total)) | ("raise", Action::Raise(total)) | ("allin", Action::AllIn(total)) => {
            amount.is_none_or(|amount| amount == total)
        }
        ("bet" | "raise", Action::AllIn(total)) => amount == Some(total),
        _ => false,
    };
    let find = |verb: &str, amount| -> Vec<usize> {
        (0..actions.len()).filter(|&index| names(verb, amount, actions[index].0)).collect()
    };
    let wager = if faced.is_some() { "raise" } else { "bet" };
    let named = match verb_and_amount(step) {
        // An all-in is the bet or the raise where there is no other.
        Some((verb, None)) if verb == wager && find(verb, None).is_empty() => find("allin", None),
        Some((verb, amount)) => find(verb, amount),
        None => Vec::new(),
    };
    match named[..] {
        [index] => Ok(index),
        [] => Err(refusal("no", step, actions.iter().map(|&(action, _)| action), path)),
        _ => Err(refusal("more than one", step, actions.iter().map(|&(action, _)| action), path)),
    }
}

/// Says `how_many` of the `actions` after `path` a step names.
pub(crate) fn refusal(
    how_many: &str,
    step: &str,
    actions: impl Iterator<Item = Action>,
    path: &[String],
) -> Error {
    let all = actions.map(|action| format!("`{action}`")).collect::<Vec<_>>().join(", ");
    let (hint, step, place) = (comma_hint(step), quote(step), place(path));
    Error::input(format!("there is {how_many} {step} {place}; the actions there are {all}{hint}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_names_an_action_with_or_without_its_amount() {
        use Action::{AllIn, Bet, Call, Check, Fold, Raise};
        let (short, deep) = (&[Fold, Call, AllIn(9.0)][..], &[Fold, Call, Raise(3.0), AllIn(9.0)][..]);
        for (path, actions, step, expected) in [
            ("bet 0.1, raise 0.3", short, "call", Some(Call)),
            ("bet 0.1, raise 0.3", short, "call 0.3", Some(Call)),
            ("bet 0.1, raise 0.3", short, "Call\u{a0}0.2", Some(Call)),
            ("bet 0.1, raise 0.3", short, "call 0.1", None),
            ("bet 1, call, 9h, bet 2", short, "call 1", None),
            ("bet 1", short, "raise", Some(AllIn(9.0))),
            ("bet 1", short, "bet", None),
            ("bet 1", deep, "raise", Some(Raise(3.0))),
            ("bet 1", deep, "raise 9", Some(AllIn(9.0))),
            ("bet 1", deep, "All  in", Some(AllIn(9.0))),
            ("bet 1", deep, "fold 1", None),
            ("bet 1", deep, "raise +3", None),
            ("check", &[Check, AllIn(9.0)], "bet", Some(AllIn(9.0))),
            ("check", &[Check, AllIn(9.0)], "raise", None),
            ("", &[Bet(1.0), Bet(2.0), AllIn(9.0)], "bet", None),
        ] {
            let listed: Vec<_> = actions.iter().map(|&action| (action, NodeId(0))).collect();
            let chosen = choose(&steps(step)[0], &listed, &steps(path)).ok().map(|index| actions[index]);
            assert_eq!(chosen, expected, "`{step}` after `{path}`");
        }
    }
}
