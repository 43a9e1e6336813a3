//! Commands that change a strategy, lock it or pay for it.

use regretta::NodeKind;
use regretta::compare::Rounding;
use regretta::holdem::{Action, Combo, Step};
use regretta::leaks::{self, Change, Leak, Rest};

use super::{Arguments, Command, Needs};
use crate::names::Node;
use crate::reply::{INCORRECT_NODE, Refusal, Reply, Result, spaced, vector};
use crate::session::Session;

pub(super) const COMMANDS: &[Command] = &[
    ("set_strategy", Needs::IdleTree, set_strategy),
    ("set_mes", Needs::IdleTree, set_mes),
    ("set_equal_strats", Needs::IdleTree, set_equal_strats),
    ("round_up_to", Needs::IdleTree, round_up_to),
    ("eliminate_path", Needs::IdleTree, eliminate_path),
    ("lock_node", Needs::IdleTree, lock_node),
    ("unlock_node", Needs::IdleTree, unlock_node),
    ("lock_line", Needs::IdleTree, lock_line),
    ("unlock_line", Needs::IdleTree, unlock_line),
    ("unlock_all", Needs::IdleTree, |session, _| session.tree()?.unlock_lines(None).and(Ok(Reply::Done))),
    ("combo_lock_node", Needs::IdleTree, combo_lock_node),
    ("show_locked_combos", Needs::Tree, show_locked_combos),
    ("set_incentives_node", Needs::IdleTree, set_incentives_node),
    ("set_incentives_line", Needs::IdleTree, set_incentives_line),
    ("show_incentives", Needs::Tree, show_incentives),
    ("clear_incentives", Needs::IdleTree, |session, _| {
        session.tree()?.clear_incentives().and(Ok(Reply::Done))
    }),
];

/// Each hand's numbers are scaled to a sum of 1. Those of a hand that the player cannot hold may be anything.
fn set_strategy(session: &mut Session, arguments: &Arguments) -> Result {
    let node = arguments.decision(0, session)?;
    let given = arguments.numbers(1, node.betting.actions().len() * Combo::COUNT)?;
    let rows = || given.chunks(Combo::COUNT).rev();
    let mut strategy = vec![vec![0.0; Combo::COUNT]; rows().len()];
    let tree = session.tree()?;
    for combo in tree.held(&node) {
        let shares = || rows().map(|row| row[combo.index()]);
        let total: f64 = shares().sum();
        if !total.is_finite() || shares().any(|share| share < 0.0) {
            return Err(Refusal::argument(format!("the numbers of {combo} must be finite, and from 0 up")));
        }
        for (row, share) in strategy.iter_mut().zip(shares()).filter(|_| total > 0.0) {
            row[combo.index()] = share / total;
        }
    }
    tree.set_strategy(&node, strategy).and(Ok(Reply::Done))
}

fn set_mes(session: &mut Session, arguments: &Arguments) -> Result {
    let player = arguments.player(0)?;
    session.tree()?.whole_solver()?.set_best_response(player)?;
    Ok(Reply::Done)
}

fn set_equal_strats(session: &mut Session, _: &Arguments) -> Result {
    session.tree()?.reset();
    Ok(Reply::Done)
}

fn round_up_to(session: &mut Session, arguments: &Arguments) -> Result {
    let player = arguments.player(0)?;
    let mut rounding = Rounding::new(arguments.parsed(1)?);
    rounding.player = Some(player);
    rounding.until = Some(arguments.street(2)?);
    let tree = session.tree()?;
    tree.whole_solver()?;
    let rounded = tree.solution()?.round(&rounding, tree.options())?;
    tree.replace_strategy(Some(rounded.solution));
    Ok(Reply::Done)
}

fn eliminate_path(session: &mut Session, arguments: &Arguments) -> Result {
    let mut line = arguments.line(0, session)?.line().clone();
    let Some(Step::Action(action)) = line.pop() else { return Err(INCORRECT_NODE.into()) };
    let tree = session.tree()?;
    let decision = tree.spot().root().play_line(&line)?;
    let opens_street = line.steps().last().is_none_or(|step| step.is_deal());
    let is_allowed = match action {
        Action::Fold | Action::Call => false,
        Action::Check => opens_street,
        _ => true,
    };
    let (NodeKind::Decision(player), true) = (decision.kind(), is_allowed && decision.actions().len() > 1)
    else {
        return Err(INCORRECT_NODE.into());
    };
    let mut leak = Leak::new(player, action, Change::Frequency(0.0));
    leak.line = line;
    leak.only_there = true;
    tree.whole_solver()?;
    let without = leaks::apply(&tree.solution()?, &[leak], Rest::Free, &tree.options().limits)?;
    tree.pass_through(&without, None).and(Ok(Reply::Done))
}

fn lock_node(session: &mut Session, arguments: &Arguments) -> Result {
    let node = arguments.decision(0, session)?;
    session.tree()?.lock_node(&node).and(Ok(Reply::Done))
}

fn unlock_node(session: &mut Session, arguments: &Arguments) -> Result {
    let node = arguments.decision(0, session)?;
    session.tree()?.unlock_node(&node).and(Ok(Reply::Done))
}

fn lock_line(session: &mut Session, arguments: &Arguments) -> Result {
    let line = arguments.line_to_decision(0, session)?;
    session.tree()?.lock_line(&line).and(Ok(Reply::Done))
}

fn unlock_line(session: &mut Session, arguments: &Arguments) -> Result {
    let line = arguments.line_to_decision(0, session)?;
    session.tree()?.unlock_lines(Some(&line)).and(Ok(Reply::Done))
}

fn combo_lock_node(session: &mut Session, arguments: &Arguments) -> Result {
    let node = arguments.decision(0, session)?;
    let mask = arguments.numbers(1, Combo::COUNT)?;
    if mask.iter().any(|&mark| mark != 0.0 && mark != 1.0) {
        return Err(Refusal::argument("each combo has 0 or 1"));
    }
    session.tree()?.lock_combos(&node, mask.iter().map(|&mark| mark == 1.0).collect()).and(Ok(Reply::Done))
}

fn show_locked_combos(session: &mut Session, arguments: &Arguments) -> Result {
    let node = arguments.decision(0, session)?;
    Ok(Reply::line(spaced(session.tree()?.combo_lock(&node).into_iter().map(u8::from))))
}

fn set_incentives_node(session: &mut Session, arguments: &Arguments) -> Result {
    let node = arguments.decision(0, session)?;
    if node.line().steps().iter().copied().any(Step::is_deal) {
        return Err("an incentive holds for every card that can come; use set_incentives_line".into());
    }
    set_incentives(session, arguments, &node)
}

fn set_incentives_line(session: &mut Session, arguments: &Arguments) -> Result {
    let line = arguments.line_to_decision(0, session)?;
    set_incentives(session, arguments, &line)
}

fn set_incentives(session: &mut Session, arguments: &Arguments, line: &Node) -> Result {
    let mut incentives = arguments.numbers(1, line.betting.actions().len())?;
    incentives.reverse();
    session.tree()?.set_incentives(line, &incentives).and(Ok(Reply::Done))
}

fn show_incentives(session: &mut Session, arguments: &Arguments) -> Result {
    let line = arguments.line_to_decision(0, session)?;
    let mut incentives = session.tree()?.incentives(&line);
    incentives.reverse();
    Ok(Reply::line(vector(&incentives)))
}
