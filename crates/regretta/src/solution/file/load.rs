//! Opens a solution's file.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::record::{GameRecord, SKIPPABLE, SolveRecord, StateRecord};
use super::{Archive, SECTIONS, VALUES, tensor_name};
use crate::engine::{Evaluation, normalise};
use crate::game::{Names, StoredTree};
use crate::holdem::spot::StoredSpot;
use crate::holdem::{Spot, Street};
use crate::solution::store::{Contents, Medium};
use crate::solution::{Outcome, Store, spot};
use crate::solvable::AnyGame;
use crate::{Error, ErrorKind, GameTree, Limits, Precision, Result, Solution, Solvable};

/// The solution in a file, of whichever kind.
#[derive(Debug, Clone)]
pub enum AnySolution {
    /// Of a game tree.
    Tree(Solution<GameTree>),
    /// Of a hold'em spot.
    Spot(Solution<Spot>),
}

impl AnySolution {
    /// Whether `path` names a solution, which is to say that it ends in `.rgt`.
    pub fn is_solution_file(path: impl AsRef<Path>) -> bool {
        crate::disk::names_solution(path.as_ref())
    }

    /// Opens a file. Of a game tree it reads the game and the strategy, and of a spot only the game: the rest is
    /// read, and checked, when it is needed. The solution keeps the file open, and may be saved over it.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is damaged or is from a newer version, or its game tree is past `limits`.
    pub fn load(path: impl AsRef<Path>, limits: &Limits) -> Result<Self> {
        let (store, outcome, probabilities) = open(path.as_ref(), limits)?;
        Ok(match store.game.clone() {
            AnyGame::Tree(game) => Self::Tree(Solution::new(game, store, outcome, probabilities, Vec::new())),
            AnyGame::Spot(spot) => Self::Spot(Solution::new(spot, store, outcome, probabilities, Vec::new())),
        })
    }
}

impl<G: Solvable> Solution<G> {
    /// As [`AnySolution::load`], for a file whose kind is known.
    ///
    /// # Errors
    ///
    /// Also if it is of the other kind.
    pub fn load(path: impl AsRef<Path>, limits: &Limits) -> Result<Self> {
        let (store, outcome, probabilities) = open(path.as_ref(), limits)?;
        let Some(game) = G::from_source(store.game.source()) else {
            let kind = if matches!(store.game, AnyGame::Spot(_)) {
                "a hold'em spot, not a game tree"
            } else {
                "a game tree, not a hold'em spot"
            };
            return Err(store.located(Error::input(format!("the file solves {kind}"))));
        };
        Ok(Self::new(game, store, outcome, probabilities, Vec::new()))
    }

    /// Reads the whole of the file from which it was loaded, if any, and checks every checksum.
    ///
    /// # Errors
    ///
    /// If the file is damaged.
    pub fn verify(&self) -> Result<()> {
        self.store.read().archive().map_or(Ok(()), Archive::verify)
    }
}

/// Refuses a file that needs what this version does not know.
pub(super) fn open_known(path: &Path, limits: &Limits) -> Result<(Archive, SolveRecord)> {
    let archive = Archive::open(path, limits)?;
    let sections: BTreeMap<String, String> = archive.record("sections")?;
    let is_known = |name: &str| SECTIONS.iter().any(|(known, _)| *known == name);
    if let Some((name, _)) = sections.iter().find(|(name, need)| *need != SKIPPABLE && !is_known(name)) {
        return Err(archive.newer(format_args!("needs its section `{name}`, which this one does not know")));
    }
    let solve: SolveRecord = archive.record("solve")?;
    Ok((archive, solve))
}

fn open(path: &Path, limits: &Limits) -> Result<(Arc<Store>, Outcome, Vec<f64>)> {
    let (archive, solve) = open_known(path, limits)?;
    let state: StateRecord = archive.record("state")?;
    // The tables as they are read and what is built from them, which is two small vectors for a point of the history.
    let bytes =
        [("game", 2), ("history", 6)].map(|(name, times)| archive.section_bytes(name).saturating_mul(times));
    limits
        .check_memory("at least", bytes[0].saturating_add(bytes[1]))
        .map_err(|error| error.at(archive.name()))?;
    let game = read_game(&archive, &solve, limits)?;
    let (players, has_turn) = match &game {
        AnyGame::Tree(game) => (game.0.players(), false),
        AnyGame::Spot(spot) => (2, Street::of(spot.board()) < Street::River),
    };
    let is_spot = matches!(game, AnyGame::Spot(_));
    let is_fixed = solve.fixed_precision;
    let (algorithm, precision, mut outcome) = solve.read(&archive, players, is_spot)?;
    if archive.section_bytes("history") > 0 {
        outcome.history = read_history(&archive, players)?;
    }
    outcome.history.retain(|point| point.iteration < outcome.evaluation.iteration);
    outcome.history.push(outcome.evaluation.clone());
    let scales = [state.regret_scale, state.sum_scale];
    if !(scales.iter().all(|&scale| scale > 0.0) && (state.rivers || has_turn)) {
        return Err(archive.damaged("its state does not fit its game"));
    }

    let mut store = Store::new(game, algorithm, precision, scales, Medium::Filed(archive));
    store.is_precision_automatic = is_spot && !is_fixed && precision != Precision::Bits16;
    store.contents = read_contents(&store, state.rivers)?;
    let store = Arc::new(store);
    let probabilities = match &store.game {
        AnyGame::Spot(_) => spot::root_probabilities(&store)?,
        AnyGame::Tree(game) => {
            let mut weights = store.read().by_sequence(store.judged())?;
            weights.iter_mut().for_each(|weight| *weight = weight.max(0.0));
            game.0.infosets.iter().for_each(|infoset| normalise(&mut weights[infoset.sequences()]));
            weights
        }
    };
    Ok((store, outcome, probabilities))
}

/// Which arrays the file has. Each must be of the length that its game implies.
fn read_contents(store: &Store, rivers: bool) -> Result<Contents> {
    let (reader, arrays) = (store.read(), store.all_arrays().iter().copied());
    let Some(archive) = reader.archive() else { unreachable!("the store was made from a file") };
    let arrays: Vec<_> = arrays
        .filter(|&array| array == store.judged() || archive.info(tensor_name(array)).is_some())
        .collect();
    let mut lens: Vec<_> = arrays.iter().map(|&array| (tensor_name(array), store.len(rivers))).collect();
    if let AnyGame::Spot(spot) = &store.game {
        lens.push((VALUES, spot.layout().values.iter().sum()));
    }
    match lens
        .into_iter()
        .find(|&(name, len)| archive.info(name).is_none_or(|info| info.shape != [len as usize]))
    {
        Some((name, _)) => Err(archive.misfit(name)),
        None => Ok(Contents { arrays, rivers }),
    }
}

fn read_game(archive: &Archive, solve: &SolveRecord, limits: &Limits) -> Result<AnyGame> {
    let game = match archive.record("game")? {
        GameRecord::Tree { title, players } => {
            let names = |text, ends| {
                Ok::<_, Error>(Names {
                    text: archive.tensor(text)?.into(),
                    ends: archive.tensor(ends)?.into(),
                })
            };
            let stored = StoredTree {
                title,
                players,
                nodes: archive.tensor("game.nodes")?.into(),
                infosets: archive.tensor("game.infosets")?,
                lotteries: archive.tensor("game.lotteries")?,
                probabilities: archive.tensor("game.probabilities")?.into(),
                payoffs: archive.tensor("game.payoffs")?.into(),
                infoset_names: names("game.infoset_names", "game.infoset_name_ends")?,
                action_names: names("game.action_names", "game.action_name_ends")?,
            };
            let locks = solve.locks(archive)?;
            stored.to_game(None, limits).and_then(|game| game.with_stored_locks(locks)).map(AnyGame::Tree)
        }
        GameRecord::Spot { board, pot, stack, isomorphism, suits_cfr, betting } => {
            let stored = StoredSpot {
                board,
                pot,
                stack,
                isomorphism,
                suits_cfr,
                betting,
                ranges: archive.tensor("game.ranges")?,
                hands: archive.tensor("game.hands")?,
                symmetry: archive.tensor("game.symmetry")?,
                boards: archive.tensor("game.boards")?,
                nodes: archive.tensor("game.nodes")?,
                amounts: archive.tensor("game.amounts")?,
                locks: solve.locks(archive)?,
            };
            stored.to_spot().map(AnyGame::Spot)
        }
        GameRecord::Unknown => return Err(archive.newer("has a kind of game that this one does not know")),
    };
    game.map_err(|error| {
        if error.kind() == ErrorKind::Input { archive.damaged(error) } else { error.at(archive.name()) }
    })
}

fn read_history(archive: &Archive, players: usize) -> Result<Vec<Evaluation>> {
    let (iterations, nash_conv) =
        (archive.tensor::<u64>("history.iterations")?, archive.tensor::<f64>("history.nash_conv")?);
    let (values, best) =
        (archive.tensor::<f64>("history.values")?, archive.tensor::<f64>("history.best_response_values")?);
    if [nash_conv.len() * players, values.len(), best.len()] != [iterations.len() * players; 3] {
        return Err(archive.misfit("history"));
    }
    let points = iterations.into_iter().zip(nash_conv).zip(values.chunks(players).zip(best.chunks(players)));
    Ok(points
        .map(|((iteration, nash_conv), (values, best))| Evaluation {
            iteration,
            values: values.into(),
            best_response_values: best.into(),
            nash_conv,
        })
        .collect())
}
