//! Walks a solved game tree by the positions of its actions.

use super::InfosetStrategy;
use crate::game::{Infoset, Lookup, Node};
use crate::{Error, Result, Solution};

/// A history on a path.
#[derive(Debug)]
pub struct Stage<'a> {
    /// Who moves there.
    pub mover: Mover<'a>,
    /// The name of each action.
    pub actions: Vec<&'a str>,
}

/// Who moves at a [`Stage`].
#[derive(Debug)]
pub enum Mover<'a> {
    /// The owner of this infoset.
    Player(InfosetStrategy<'a>),
    /// Chance, with these probabilities.
    Chance(&'a [f64]),
    /// The game is over, with these payoffs.
    Nobody(&'a [f64]),
}

/// The root, and the history after each action of `path`. Positions count from 0.
///
/// # Errors
///
/// If an action does not exist.
pub fn stages<'a>(solution: &'a Solution, path: &[usize]) -> Result<Vec<Stage<'a>>> {
    let tree = &*solution.game.0;
    let stage = |history| -> Result<Stage<'a>> {
        let node = tree.history(history)?;
        let mover = match node {
            Node::Decision(infoset) => Mover::Player(InfosetStrategy { solution, infoset }),
            Node::Chance(lottery) => Mover::Chance(tree.probabilities(lottery)),
            Node::Terminal(outcome) => Mover::Nobody(tree.payoffs(outcome)),
        };
        let actions = tree.actions(node)?.into_iter().flat_map(|actions| tree.action_names(actions));
        Ok(Stage { mover, actions: actions.collect() })
    };
    let (mut history, mut stages) = (0, vec![stage(0)?]);
    for (depth, &action) in path.iter().enumerate() {
        let count = stages[depth].actions.len();
        if action >= count {
            return Err(Error::input(format!(
                "step {} of the path takes action {action}, counted from 0, but there are {count} actions there",
                depth + 1
            )));
        }
        history = (0..action).try_fold(history + 1, |child, _| tree.end_of(child))?;
        stages.push(stage(history)?);
    }
    Ok(stages)
}

/// The path to the first history of the infoset that has this place among [`Solution::infosets`].
///
/// # Errors
///
/// If the game has fewer infosets.
pub fn first_path(solution: &Solution, infoset: usize) -> Result<Vec<usize>> {
    let (tree, wanted) = (&*solution.game.0, u32::try_from(infoset).ok().map(Infoset).map(Node::Decision));
    // For each history above this one, the action that is taken and how many there are.
    let mut above: Vec<(u32, u32)> = Vec::new();
    for node in tree.nodes() {
        if Some(node) == wanted {
            return Ok(above.into_iter().map(|(action, _)| action as usize).collect());
        }
        if let Some(actions) = tree.actions(node)? {
            above.push((0, actions.count));
            continue;
        }
        while let Some((action, count)) = above.pop() {
            if action + 1 < count {
                above.push((action + 1, count));
                break;
            }
        }
    }
    Err(Error::input(format!("there is no infoset {infoset}: the game has {}", tree.infoset_count())))
}
