//! The section `game`, for both kinds.

use super::locks;
use super::record::{GameRecord, SolveRecord};
use super::writer::Tensor;
use super::{Archive, version_1};
use crate::game::{Names, StoredTree};
use crate::holdem::spot::stored::{StoredBetting, StoredRoot, StoredSpot};
use crate::holdem::{Combo, Spot};
use crate::solution::kind::GameRef;
use crate::{Error, ErrorKind, GameTree, Limits, Result};

/// The section for the ranges of players who folded, and its one tensor.
pub(super) const BUNCHING: &str = "bunching";
const FOLDED: &str = "bunching.folded";
/// The section for infosets that share a strategy, and its one tensor.
pub(super) const ABSTRACTION: &str = "abstraction";
const LEADERS: &str = "abstraction.leaders";

/// The game in a file.
pub(super) enum StoredGame {
    Tree(GameTree),
    Spot(Spot),
}

/// Returns the text and the tensors of a game, with those of its locks.
pub(super) fn write(game: GameRef<'_>) -> Result<(GameRecord, Vec<Tensor<'_>>)> {
    match game {
        GameRef::Tree(game) => {
            let stored = StoredTree::new(game);
            let mut tensors = vec![
                Tensor::of("game.nodes", stored.nodes),
                Tensor::of("game.infosets", stored.infosets),
                Tensor::of("game.lotteries", stored.lotteries),
                Tensor::of("game.probabilities", stored.probabilities),
                Tensor::of("game.payoffs", stored.payoffs).in_rows(stored.players.len()),
                Tensor::of("game.infoset_names", stored.infoset_names.text),
                Tensor::of("game.infoset_name_ends", stored.infoset_names.ends),
                Tensor::of("game.action_names", stored.action_names.text),
                Tensor::of("game.action_name_ends", stored.action_names.ends),
            ];
            tensors.extend(game.leaders.as_deref().map(|leaders| Tensor::of(LEADERS, leaders)));
            tensors.extend(locks::write_tree(&game.stored_locks())?);
            Ok((GameRecord::Tree { title: stored.title, players: stored.players }, tensors))
        }
        GameRef::Spot(spot) => {
            let stored = StoredSpot::new(spot);
            let nodes: Vec<[u32; 4]> = bytemuck::cast_vec(stored.tree.nodes);
            let mut tensors = vec![
                Tensor::of("game.ranges", stored.ranges).in_rows(Combo::COUNT),
                Tensor::of("game.hands", stored.hands).in_rows(Combo::COUNT),
                Tensor::of("game.symmetry", stored.symmetry),
                Tensor::of("game.boards", stored.boards),
                Tensor::of("game.board_weights", stored.board_weights.unwrap_or_default()),
                Tensor::of("game.nodes", nodes),
                Tensor::of("game.amounts", stored.tree.amounts),
                Tensor::of("game.payoffs", stored.tree.payoffs).in_rows(stored.root.seats.len()),
            ];
            if !stored.folded.is_empty() {
                tensors.push(Tensor::of(FOLDED, stored.folded).in_rows(Combo::COUNT));
            }
            tensors.extend(locks::write_spot(&stored.locks)?);
            Ok((GameRecord::Spot(stored.root), tensors))
        }
    }
}

/// Reads the text of a file's game.
pub(super) fn record(archive: &Archive) -> Result<GameRecord> {
    if archive.version() == 1 { version_1::game_record(archive) } else { archive.record("game") }
}

pub(super) fn read(archive: &Archive, solve: &SolveRecord, limits: &Limits) -> Result<StoredGame> {
    let game = match record(archive)? {
        GameRecord::Tree { title, players } => {
            let stored = read_tree(archive, title, players)?;
            let locks = locks::read_tree(archive, solve)?;
            let mut game = stored.to_game(None, limits).and_then(|game| game.with_stored_locks(locks));
            if archive.info(LEADERS).is_some() {
                let leaders = archive.tensor(LEADERS)?;
                game = game.and_then(|game| game.with_stored_leaders(&leaders));
            }
            game.map(StoredGame::Tree)
        }
        GameRecord::Spot(root) => {
            let stored = match archive.version() {
                1 => version_1::read_spot(archive, root, solve)?,
                _ => read_spot(archive, root)?,
            };
            if let Some(what) = stored.unsupported() {
                return Err(archive.newer(format_args!("has a spot with {what}")));
            }
            stored.to_spot().map(StoredGame::Spot)
        }
        GameRecord::Unknown => return Err(archive.newer("has a kind of game that this one does not know")),
    };
    game.map_err(|error| {
        if error.kind() == ErrorKind::Input { archive.damaged(error) } else { error.at(archive.name()) }
    })
}

fn read_tree(archive: &Archive, title: String, players: Vec<String>) -> Result<StoredTree<'static>> {
    let names = |text, ends| {
        Ok::<_, Error>(Names { text: archive.tensor(text)?.into(), ends: archive.tensor(ends)?.into() })
    };
    Ok(StoredTree {
        title,
        players,
        nodes: archive.tensor("game.nodes")?.into(),
        infosets: archive.tensor("game.infosets")?,
        lotteries: archive.tensor("game.lotteries")?,
        probabilities: archive.tensor("game.probabilities")?.into(),
        payoffs: archive.tensor("game.payoffs")?.into(),
        infoset_names: names("game.infoset_names", "game.infoset_name_ends")?,
        action_names: names("game.action_names", "game.action_name_ends")?,
    })
}

fn read_spot(archive: &Archive, root: StoredRoot) -> Result<StoredSpot> {
    Ok(StoredSpot {
        root,
        ranges: archive.tensor("game.ranges")?,
        folded: if archive.info(FOLDED).is_some() { archive.tensor(FOLDED)? } else { Vec::new() },
        hands: archive.tensor("game.hands")?,
        symmetry: archive.tensor("game.symmetry")?,
        boards: archive.tensor("game.boards")?,
        board_weights: Some(archive.tensor("game.board_weights")?),
        tree: StoredBetting {
            nodes: bytemuck::cast_vec(archive.tensor::<[u32; 4]>("game.nodes")?),
            amounts: archive.tensor("game.amounts")?,
            payoffs: archive.tensor("game.payoffs")?,
        },
        locks: locks::read_spot(archive)?,
    })
}
