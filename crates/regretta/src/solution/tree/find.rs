//! Finds histories and infosets of a game tree by what users call them.

use crate::game::{Infoset, Node, Tree};
use crate::holdem::betting::place;
use crate::holdem::cards::quote;
use crate::{Error, Player, Result};

/// How many names a message lists.
const LISTED: usize = 60;
const SUGGESTED: usize = 5;

fn all(tree: &Tree) -> impl Iterator<Item = Infoset> + Clone {
    (0..tree.infosets.len() as u32).map(Infoset)
}

pub(super) fn named(tree: &Tree, player: Option<Player>, name: &str) -> Result<Infoset> {
    let own =
        all(tree).filter(|&infoset| player.is_none_or(|player| tree.infoset(infoset).player() == player));
    let found: Vec<_> = own.clone().filter(|&infoset| tree.infoset_name(infoset) == name).collect();
    match found[..] {
        [infoset] => Ok(infoset),
        [] => {
            // Comparing with millions of names would take longer than the advice is worth.
            let mut names: Vec<_> = own.take(20_000).map(|infoset| tree.infoset_name(infoset)).collect();
            let short = |text: &str| text.chars().take(100).collect::<String>();
            names.sort_by_cached_key(|known| strsim::levenshtein(&short(known), &short(name)));
            let nearest: Vec<_> = names.iter().take(SUGGESTED).map(|name| format!("`{name}`")).collect();
            let whose = player.map_or("the game".into(), |player| format!("player {}", player.0));
            let advice = if nearest.is_empty() {
                String::new()
            } else {
                format!("; the nearest names are {}", nearest.join(", "))
            };
            Err(Error::input(format!("{whose} has no infoset {}{advice}", quote(name))))
        }
        _ => {
            let players: Vec<_> =
                found.iter().map(|&infoset| tree.infoset(infoset).player().0.to_string()).collect();
            Err(Error::input(format!(
                "players {} each have an infoset {}; name the player too",
                players.join(" and "),
                quote(name)
            )))
        }
    }
}

pub(super) fn at_line(tree: &Tree, line: &str) -> Result<Infoset> {
    let (history, path) = follow(tree, line)?;
    match tree.node(history) {
        Node::Decision(infoset) => Ok(infoset),
        node @ Node::Chance(_) => {
            Err(Error::input(format!("chance moves {}; add one of {}", place(&path), list(tree, node))))
        }
        Node::Terminal(_) => Err(game_over(&path)),
    }
}

/// For each infoset, whether it has a history under `line` that is at or under one of the infoset `name`.
pub(super) fn under(
    tree: &Tree,
    line: Option<&str>,
    name: Option<(Option<Player>, &str)>,
) -> Result<Vec<bool>> {
    let top = name.map(|(player, name)| named(tree, player, name)).transpose()?;
    let first = follow(tree, line.unwrap_or_default())?.0;
    let (mut chosen, mut inside_until) =
        (vec![false; tree.infosets.len()], if top.is_some() { 0 } else { usize::MAX });
    for history in first..tree.end_of(first) {
        let Node::Decision(infoset) = tree.node(history) else { continue };
        if Some(infoset) == top {
            inside_until = tree.end_of(history);
        }
        chosen[infoset.0 as usize] |= history < inside_until;
    }
    Ok(chosen)
}

/// The history that a line leads to, and the names of its actions. A name may hold commas itself, so the longest
/// that fits is taken.
fn follow(tree: &Tree, line: &str) -> Result<(usize, Vec<String>)> {
    let (mut history, mut path, mut rest) = (0, Vec::new(), line.trim());
    while !rest.is_empty() {
        let node = tree.node(history);
        let actions = tree.actions(node).ok_or_else(|| game_over(&path))?;
        let after = |name: &str| {
            let after = rest.strip_prefix(name.trim())?.trim_start();
            if after.is_empty() { Some(after) } else { after.strip_prefix(',').map(str::trim_start) }
        };
        let names: Vec<_> = tree.action_names(actions).collect();
        let by_name = names.iter().enumerate().filter_map(|(index, name)| Some((index, after(name)?)));
        let by_position =
            || (0..names.len()).find_map(|index| Some((index, after(&format!("#{}", index + 1))?)));
        let Some((index, after)) = by_name.min_by_key(|(_, after)| after.len()).or_else(by_position) else {
            let step = quote(rest.split(',').next().unwrap_or(rest).trim());
            return Err(Error::input(format!(
                "there is no {step} {}; the actions there are {}",
                place(&path),
                list(tree, node)
            )));
        };
        history = (0..index).fold(history + 1, |child, _| tree.end_of(child));
        path.push(names[index].into());
        rest = after;
    }
    Ok((history, path))
}

fn list(tree: &Tree, node: Node) -> String {
    let names = tree.actions(node).into_iter().flat_map(|actions| tree.action_names(actions));
    let mut names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
    if names.len() > LISTED {
        let more = names.drain(LISTED..).len();
        names.push(format!("and {more} more"));
    }
    names.join(", ")
}

fn game_over(path: &[String]) -> Error {
    Error::input(format!("the game is over {}", place(path)))
}
