//! Opens a solution's file.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::compact::{self, CompactReader};
use super::game::{self, StoredGame};
use super::record::{SKIPPABLE, SolveRecord, StateRecord};
use super::{Archive, ROOT_VALUES, SAMPLING, SECTIONS, VALUES, locks, notes, tensor_name};
use crate::engine::{Algorithm, Evaluation, normalise};
use crate::solution::kind::{AnySolution, GameKind, GameRef};
use crate::solution::resolver::{Resolver, SolveSubgame};
use crate::solution::store::{Contents, Scales, StateReader, StoreInfo};
use crate::solution::{Ending, Store, spot};
use crate::{Error, Limits, Precision, Result, Solution};

impl<G: GameKind> Solution<G> {
    /// Reads the whole of the file from which it was loaded, if any, and checks every checksum.
    ///
    /// # Errors
    ///
    /// If the file is damaged.
    pub fn verify(&self) -> Result<()> {
        self.store.read().archive().map_or(Ok(()), Archive::verify)
    }

    /// The version of the format of the file that it is read from, if it is.
    pub fn format_version(&self) -> Option<u32> {
        self.store.read().archive().map(Archive::version)
    }
}

/// Refuses a file that needs what this version does not know.
pub(super) fn read_known(archive: &Archive, limits: &Limits) -> Result<SolveRecord> {
    let sections: BTreeMap<String, String> = archive.record("sections")?;
    if sections.get(SAMPLING).is_some_and(|need| need != SKIPPABLE) {
        let message = "the file holds a sampled solve of a game whose tree was not built; it can only be resumed and read by a sampler";
        return Err(Error::input(message).at(archive.name()));
    }
    let is_known = |name: &str| SECTIONS.iter().any(|(known, _)| *known == name);
    if let Some((name, _)) = sections.iter().find(|(name, need)| *need != SKIPPABLE && !is_known(name)) {
        return Err(archive.newer(format_args!("needs its section `{name}`, which this one does not know")));
    }
    // A few bytes of a compressed tensor can stand for many.
    // A spot's strategy and values are read a node at a time, and their sizes are held against its game.
    let read_in_parts = [compact::STRATEGY, VALUES];
    let bytes = archive.decompressed_bytes(&read_in_parts).saturating_add(locks::memory_bytes(archive));
    limits.check_memory("at least", bytes).map_err(|error| error.at(archive.name()))?;
    archive.record("solve")
}

/// Opens a file. `solve` is for the subgames that its readers need.
pub(crate) fn load(path: &Path, limits: &Limits, solve: SolveSubgame) -> Result<AnySolution> {
    read(Archive::open(path, limits)?, limits, solve)
}

/// Does the same for the bytes of a file.
pub(crate) fn load_bytes(bytes: Vec<u8>, limits: &Limits, solve: SolveSubgame) -> Result<AnySolution> {
    read(Archive::from_bytes(bytes, limits)?, limits, solve)
}

fn read(archive: Archive, limits: &Limits, solve: SolveSubgame) -> Result<AnySolution> {
    let (record, game) = read_game(&archive, limits)?;
    let resolver = Resolver::new(solve, *limits);
    let derivation = record.derivation;
    let notes = notes::read(&archive)?;
    Ok(match game {
        StoredGame::Tree(game) => {
            let (store, ending) = read_solve(archive, record, game, resolver)?;
            let mut weights = store.read().by_sequence(store.strategy_array())?;
            weights.iter_mut().for_each(|weight| *weight = weight.max(0.0));
            store.game.tree.infosets.iter().for_each(|infoset| normalise(&mut weights[infoset.sequences()]));
            AnySolution::Tree(Solution { notes, derivation, ..Solution::new(store, ending, weights) })
        }
        StoredGame::Spot(spot) => {
            let (store, ending) = read_solve(archive, record, spot, resolver)?;
            let probabilities = spot::root_probabilities(&store)?;
            let mut solution = Solution { notes, derivation, ..Solution::new(store, ending, probabilities) };
            solution.warnings.extend(solution.missed_target());
            AnySolution::Spot(solution)
        }
    })
}

pub(super) fn read_game(archive: &Archive, limits: &Limits) -> Result<(SolveRecord, StoredGame)> {
    let solve = read_known(archive, limits)?;
    // The tables as they are read and what is built from them, which is two small vectors for a point of the history.
    let game_bytes = archive.section_bytes("game").saturating_mul(2);
    let history_bytes = archive.section_bytes("history").saturating_mul(6);
    limits
        .check_memory("at least", game_bytes.saturating_add(history_bytes))
        .map_err(|error| error.at(archive.name()))?;
    let game = game::read(archive, &solve, limits)?;
    Ok((solve, game))
}

fn read_solve<G: GameKind>(
    archive: Archive,
    solve: SolveRecord,
    game: G,
    resolver: Resolver,
) -> Result<(Arc<Store<G>>, Ending)> {
    let state: StateRecord = archive.record("state")?;
    let (players, is_spot) = match game.game_ref() {
        GameRef::Tree(game) => (game.tree.players(), false),
        GameRef::Spot(_) => (2, true),
    };
    let is_given = solve.fixed_precision;
    let (algorithm, precision, mut ending) = solve.read(&archive, players, is_spot)?;
    if archive.section_bytes("history") > 0 {
        ending.history = read_history(&archive, players)?;
    }
    ending.history.retain(|point| point.iteration < ending.evaluation.iteration);
    let rivers_fit = state.rivers || game.game_ref().has_rivers_to_come();
    if !(state.regret_scale > 0.0 && state.sum_scale > 0.0 && rivers_fit) {
        return Err(archive.damaged("its state does not fit its game"));
    }

    // No solve of version 1 chose 16 bits by itself.
    let is_fixed = is_given || archive.version() == 1 && precision == Precision::Bits16;
    let info = StoreInfo {
        algorithm,
        precision,
        is_precision_automatic: is_spot && !is_fixed,
        scales: Scales { regrets: state.regret_scale, sums: state.sum_scale },
    };
    let contents = read_contents(&archive, game.game_ref(), &algorithm, state.rivers)?;
    let reader: Box<dyn StateReader<G>> = match (contents.compact, game.game_ref()) {
        (None, _) => Box::new(archive),
        (Some(record), GameRef::Spot(spot)) => {
            Box::new(CompactReader::new(archive, spot, record, state.rivers)?)
        }
        (Some(_), GameRef::Tree(_)) => return Err(archive.newer("has a compact strategy of a game tree")),
    };
    let mut store = Store::new(game, info, reader, resolver);
    store.contents = contents;
    Ok((Arc::new(store), ending))
}

/// Finds which arrays the file has. Each must be of the length that its game implies.
fn read_contents(archive: &Archive, game: GameRef, algorithm: &Algorithm, rivers: bool) -> Result<Contents> {
    let compact = compact::read_record(archive)?;
    let is_stored = |array| compact.is_none() && archive.info(tensor_name(array)).is_some();
    let mut arrays = game.all_arrays(algorithm).to_vec();
    arrays.retain(|&array| array == game.strategy_array(algorithm) || is_stored(array));
    let mut lens = Vec::new();
    if compact.is_none() {
        lens.extend(arrays.iter().map(|&array| (tensor_name(array), game.array_len(rivers))));
    }
    if let GameRef::Spot(spot) = game {
        lens.push((VALUES, spot.layout().values.iter().sum()));
    }
    let river = game.river().filter(|_| ROOT_VALUES.iter().any(|name| archive.info(name).is_some()));
    if let Some(spot) = river {
        lens.extend(ROOT_VALUES.into_iter().zip(spot.layout().boards[0].hands.map(|hands| hands as u64)));
    }
    for (name, len) in lens {
        if archive.info(name).is_none_or(|info| info.shape != [len as usize]) {
            return Err(archive.misfit(name));
        }
    }
    Ok(Contents { arrays, rivers, root_values: river.is_some(), compact })
}

fn read_history(archive: &Archive, players: usize) -> Result<Vec<Evaluation>> {
    let iterations = archive.tensor::<u64>("history.iterations")?;
    let nash_conv = archive.tensor::<f64>("history.nash_conv")?;
    let values = archive.tensor::<f64>("history.values")?;
    let best = archive.tensor::<f64>("history.best_response_values")?;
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
