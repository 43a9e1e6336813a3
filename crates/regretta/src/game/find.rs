//! Finds histories and infosets of a game tree by what users call them.

use std::borrow::Cow;

use super::{Actions, Infoset, Lookup, Node};
use crate::message::{place, quote};
use crate::{Error, Player, Result};

/// How many names a message lists.
const LISTED: usize = 60;
/// How many near names are suggested for one that does not exist.
const SUGGESTED: usize = 5;
/// A wrong name is compared with at most so many infosets, and so many characters of each. More would be slow.
const COMPARED_INFOSETS: usize = 20_000;
const COMPARED_CHARS: usize = 100;

/// Finds the infoset with this name, among those of `player` or of all.
pub(crate) fn named(tree: &impl Lookup, player: Option<Player>, name: &str) -> Result<Infoset> {
    let mut found = Vec::new();
    let mut others = Vec::new();
    for infoset in (0..tree.infoset_count() as u32).map(Infoset) {
        let owner = tree.owner(infoset)?;
        if player.is_some_and(|player| player != owner) {
            continue;
        }
        match tree.name(infoset)? {
            known if known == name && player.is_some() => return Ok(infoset),
            known if known == name => found.push((infoset, owner.0.to_string())),
            known if others.len() < COMPARED_INFOSETS => others.push(known),
            _ => {}
        }
    }
    if let [(infoset, _)] = found[..] {
        return Ok(infoset);
    }
    if !found.is_empty() {
        let players = found.into_iter().map(|(_, owner)| owner).collect::<Vec<_>>().join(" and ");
        return Err(Error::input(format!(
            "players {players} each have an infoset {}; name the player too",
            quote(name)
        )));
    }
    let short = |text: &str| text.chars().take(COMPARED_CHARS).collect::<String>();
    others.sort_by_cached_key(|known| strsim::levenshtein(&short(known), &short(name)));
    others.truncate(SUGGESTED);
    let whose = player.map_or("the game".into(), |player| format!("player {}", player.0));
    let advice =
        if others.is_empty() { String::new() } else { format!("; the nearest names are {}", list(&others)) };
    Err(Error::input(format!("{whose} has no infoset {}{advice}", quote(name))))
}

/// Returns the index of the action with this name, or with a position such as `#2`.
pub(super) fn action(tree: &impl Lookup, actions: Actions, name: &str) -> Result<usize> {
    let names = tree.names_of(actions)?;
    let name = name.trim();
    let named: Vec<_> = (0..names.len()).filter(|&index| names[index].trim() == name).collect();
    let by_position = (0..names.len()).find(|index| name == format!("#{}", index + 1));
    match (&named[..], by_position) {
        (&[index], _) | (_, Some(index)) => Ok(index),
        _ => Err(Error::input(format!(
            "there is {} {}; the actions there are {}, or by position `#1` to `#{}`",
            if named.is_empty() { "no" } else { "more than one" },
            quote(name),
            list(&names),
            names.len()
        ))),
    }
}

/// Finds the infoset that a line of actions leads to. The empty line gives the first infoset.
pub(crate) fn at_line(tree: &impl Lookup, line: &str) -> Result<Infoset> {
    if line.trim().is_empty() {
        return if tree.infoset_count() > 0 {
            Ok(Infoset(0))
        } else {
            Err(Error::input("nobody ever moves in this game"))
        };
    }
    let (history, path) = follow(tree, 0, Vec::new(), line)?;
    let node = tree.history(history)?;
    if let Node::Decision(infoset) = node {
        return Ok(infoset);
    }
    let names = tree.names_of(tree.actions(node)?.ok_or_else(|| game_over(&path))?)?;
    Err(Error::input(format!("chance moves {}; add one of {}", place(&path), list(&names))))
}

/// Says for each infoset whether it has a history in the subtree of `line`. With a `name`, that history must also be at
/// or under a history of the named infoset.
pub(crate) fn under(
    tree: &impl Lookup,
    line: Option<&str>,
    name: Option<(Option<Player>, &str)>,
) -> Result<Vec<bool>> {
    let top = name.map(|(player, name)| named(tree, player, name)).transpose()?;
    let (first, path) = follow(tree, 0, Vec::new(), line.unwrap_or_default())?;
    if first > 0 && matches!(tree.history(first)?, Node::Terminal(_)) {
        return Err(game_over(&path));
    }
    let mut chosen = vec![false; tree.infoset_count()];
    // Histories are in prefix order, so those before this index lie in the latest subtree of `top`.
    let mut inside_until = if top.is_some() { 0 } else { usize::MAX };
    for history in first..tree.end_of(first)? {
        let Node::Decision(infoset) = tree.history(history)? else { continue };
        if Some(infoset) == top {
            inside_until = tree.end_of(history)?;
        }
        chosen[infoset.0 as usize] |= history < inside_until;
    }
    Ok(chosen)
}

/// Follows a line from `history`, which the actions in `path` lead to. Returns the history that it ends at, and the
/// path to that. An action's name may hold commas itself, so the longest name that fits is taken.
pub(crate) fn follow(
    tree: &impl Lookup,
    mut history: usize,
    mut path: Vec<String>,
    line: &str,
) -> Result<(usize, Vec<String>)> {
    let mut rest = line.trim();
    while !rest.is_empty() {
        let actions = tree.actions(tree.history(history)?)?.ok_or_else(|| game_over(&path))?;
        let names = tree.names_of(actions)?;
        // Returns the rest of the line, if it starts with this action.
        let after = |name: &str| {
            let after = rest.strip_prefix(name.trim())?.trim_start();
            if after.is_empty() { Some(after) } else { after.strip_prefix(',').map(str::trim_start) }
        };
        let by_name = names.iter().enumerate().filter_map(|(index, name)| Some((index, after(name)?)));
        let by_position =
            || (0..names.len()).find_map(|index| Some((index, after(&format!("#{}", index + 1))?)));
        let Some((index, after)) = by_name.min_by_key(|(_, after)| after.len()).or_else(by_position) else {
            let step = quote(rest.split(',').next().unwrap_or(rest).trim());
            return Err(Error::input(format!(
                "there is no {step} {}; the actions there are {}, or by position `#1` to `#{}`",
                place(&path),
                list(&names),
                names.len()
            )));
        };
        let namesakes = (0..names.len()).filter(|&other| names[other].trim() == names[index].trim());
        if rest.starts_with(names[index].trim()) && !rest.starts_with('#') && namesakes.clone().count() > 1 {
            let positions: Vec<_> = namesakes.map(|other| format!("#{}", other + 1).into()).collect();
            return Err(Error::input(format!(
                "there is more than one {} {}; write one of {}",
                quote(&names[index]),
                place(&path),
                list(&positions)
            )));
        }
        // The child for an action follows the subtrees of the actions before it.
        history = (0..index).try_fold(history + 1, |child, _| tree.end_of(child))?;
        path.push(names[index].to_string());
        rest = after;
    }
    Ok((history, path))
}

fn list(names: &[Cow<'_, str>]) -> String {
    let mut listed: Vec<_> = names.iter().take(LISTED).map(|name| format!("`{name}`")).collect();
    if names.len() > LISTED {
        listed.push(format!("and {} more", names.len() - LISTED));
    }
    listed.join(", ")
}

fn game_over(path: &[String]) -> Error {
    Error::input(format!("the game is over {}", place(path)))
}
