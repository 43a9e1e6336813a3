//! Reads what version 1 of the format holds otherwise than version 2: a spot's tables, and the locks of both kinds.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Archive;
use super::record::{GameRecord, SolveRecord};
use crate::Result;
use crate::holdem::payout::ShowdownPayoffs;
use crate::holdem::spot::stored::{
    NO_CARD, StoredBetting, StoredLock, StoredNode, StoredRoot, StoredSeat, StoredSpot,
};

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Game {
    Tree {
        title: String,
        players: Vec<String>,
    },
    Spot {
        board: String,
        pot: f64,
        stack: f64,
        isomorphism: bool,
        guarantees_equilibrium: bool,
        betting: String,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SpotLock {
    line: String,
    /// Combos with commas between them. `None` is all.
    hands: Option<String>,
    strategy: Vec<f64>,
}

pub(super) fn game_record(archive: &Archive) -> Result<GameRecord> {
    Ok(match archive.record("game")? {
        Game::Tree { title, players } => GameRecord::Tree { title, players },
        Game::Spot { board, pot, stack, isomorphism, guarantees_equilibrium, betting } => {
            GameRecord::Spot(StoredRoot {
                board,
                pot,
                pot_value: pot,
                seats: vec![StoredSeat::with_stack(stack); 2],
                line: String::new(),
                isomorphism,
                constant_sum: guarantees_equilibrium,
                betting,
            })
        }
        Game::Unknown => GameRecord::Unknown,
    })
}

/// A lock that is read as less than it says would change the game, so one with an unknown field is refused.
pub(super) fn locks<T: DeserializeOwned>(archive: &Archive, solve: &SolveRecord) -> Result<Vec<T>> {
    let locks = solve.version_1_locks.iter().map(T::deserialize).collect::<Result<_, _>>();
    locks.map_err(|error| archive.newer(format_args!("has locked nodes that this one cannot read ({error})")))
}

pub(super) fn read_spot(archive: &Archive, root: StoredRoot, solve: &SolveRecord) -> Result<StoredSpot> {
    let boards = archive.tensor::<[u8; 2]>("game.boards")?.into_iter();
    let lock = |SpotLock { line, hands, strategy }| {
        let hands = hands.map(|hands| hands.split(',').map(str::parse).collect()).transpose();
        Ok(StoredLock { line: line.into(), hands: hands.map_err(|error| archive.damaged(error))?, strategy })
    };
    Ok(StoredSpot {
        root,
        ranges: archive.tensor("game.ranges")?,
        folded: Vec::new(),
        hands: archive.tensor("game.hands")?,
        symmetry: archive.tensor("game.symmetry")?,
        boards: boards.map(|[first, second]| [first, second, NO_CARD, NO_CARD, NO_CARD]).collect(),
        board_weights: None,
        tree: read_betting(archive)?,
        locks: locks(archive, solve)?.into_iter().map(lock).collect::<Result<_>>()?,
    })
}

fn read_betting(archive: &Archive) -> Result<StoredBetting> {
    let nodes = archive.tensor::<[u32; 3]>("game.nodes")?;
    let amounts = archive.tensor::<[f64; 3]>("game.amounts")?;
    if nodes.len() != amounts.len() {
        return Err(archive.misfit("game.amounts"));
    }
    let mut tree = StoredBetting::default();
    for ([kind, children, action], [amount, first, second]) in nodes.into_iter().zip(amounts) {
        let (kind, detail) = match kind {
            0 | 1 => (StoredNode::DECISION, kind),
            2 => (StoredNode::DEAL, 1),
            3 => {
                tree.payoffs.extend([[first; 3], [second; 3]]);
                (StoredNode::FOLD, 0)
            }
            4 => {
                let ShowdownPayoffs { win, tie, lose } = ShowdownPayoffs::split(first, second);
                tree.payoffs.extend([[win, tie, lose]; 2]);
                (StoredNode::SHOWDOWN, 0)
            }
            _ => return Err(archive.misfit("game.nodes")),
        };
        tree.nodes.push(StoredNode { kind, detail, children, action });
        tree.amounts.push(amount);
    }
    Ok(tree)
}
