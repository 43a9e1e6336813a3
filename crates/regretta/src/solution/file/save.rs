//! Writes a solution to its file.

use std::io;
use std::path::Path;

use safetensors::Dtype;
use serde_json::{Value, json};

use super::record::{GameRecord, REQUIRED, SKIPPABLE, SolveRecord, StateRecord};
use super::writer::{Container, Tensor};
use super::{INFOSET_VALUES, SECTIONS, VALUES, archive, dtype, tensor_name};
use crate::disk::{Draft, cannot_write, names_solution};
use crate::engine::Evaluation;
use crate::game::StoredTree;
use crate::holdem::spot::StoredSpot;
use crate::holdem::{Combo, Street};
use crate::solution::store::{Contents, Reader};
use crate::solution::tree::Worth;
use crate::solvable::{AnyGame, Source};
use crate::{Error, GameTree, Precision, Result, Solution, Solvable};

/// What to leave out of a file. Start from the default, which is nothing, and set fields. A file that lacks
/// anything cannot be continued.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SaveOptions {
    /// Keep the strategy without the rest of the solver's state: half the size or less.
    pub strategy_only: bool,
    /// Keep the strategy of a spot's flop and turn alone: about a hundredth of the size. Each river is then solved
    /// when it is asked for.
    pub no_rivers: bool,
}

impl SaveOptions {
    /// Finds out before a solve whether its solution could be saved to `path`. It changes nothing there.
    ///
    /// # Errors
    ///
    /// As for [`Solution::save_with`], but for a disk that is too full.
    pub fn check(&self, game: &impl Solvable, path: impl AsRef<Path>) -> Result<()> {
        self.draft(game.source(), path.as_ref()).map(drop)
    }

    fn draft(&self, game: Source, path: &Path) -> Result<Draft> {
        if self.no_rivers && !matches!(game, Source::Spot(spot) if Street::of(spot.board()) < Street::River) {
            return Err(Error::input("only a hold'em spot on the flop or the turn has rivers to leave out"));
        }
        if !names_solution(path) {
            let message = "a solution is saved as .rgt; name such a file, and export that for other formats";
            return Err(Error::input(message).at(path.display()));
        }
        let draft = Draft::new(path)?;
        check_replaceable(path)?;
        Ok(draft)
    }
}

fn check_replaceable(path: &Path) -> Result<()> {
    match archive::is_solution(path) {
        Ok(false) => {
            Err(Error::input("the file is not a solution, so it is not replaced; remove it or name another")
                .at(path.display()))
        }
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(cannot_write(path, &error)),
        _ => Ok(()),
    }
}

impl<G: Solvable> Solution<G> {
    /// Saves all that it holds to a `.rgt` file, with its game. Whatever happens on the way, `path` is then either
    /// the whole new file or the old one.
    ///
    /// # Errors
    ///
    /// If `path` does not end in `.rgt`, is a file that is no solution, or cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_with(path, &SaveOptions::default())
    }

    /// As [`save`](Self::save), with parts left out.
    ///
    /// # Errors
    ///
    /// As for [`save`](Self::save), and if the game has no rivers to leave out.
    pub fn save_with(&self, path: impl AsRef<Path>, options: &SaveOptions) -> Result<()> {
        let (path, store) = (path.as_ref(), &self.store);
        let mut draft = options.draft(self.game.source(), path)?;
        let contents = Contents {
            arrays: if options.strategy_only || options.no_rivers {
                vec![store.judged()]
            } else {
                store.contents.arrays.clone()
            },
            rivers: store.contents.rivers && !options.no_rivers,
        };
        let reader = store.read();
        let (game, mut tensors) = game_section(&store.game);
        tensors.extend(history_tensors(self.history(), self.values().len()));
        tensors.extend(state_tensors(&reader, &contents));
        if let AnyGame::Tree(game) = &store.game {
            tensors.push(infoset_values(game, &self.probabilities));
        }
        let [regret_scale, sum_scale] = store.scales;
        let records = [
            (
                "sections",
                Value::from_iter(
                    SECTIONS.map(|(name, required)| (name, if required { REQUIRED } else { SKIPPABLE })),
                ),
            ),
            ("game", json!(game)),
            ("solve", json!(SolveRecord::new(store, &self.outcome))),
            ("state", json!(StateRecord { regret_scale, sum_scale, rivers: contents.rivers })),
        ];
        Container::new(&records, tensors).write(&mut draft, path)?;
        check_replaceable(path)?;
        draft.commit()
    }
}

/// The arrays of state, and a spot's values.
pub(in crate::solution) fn state_tensors<'a>(reader: &'a Reader, contents: &Contents) -> Vec<Tensor<'a>> {
    let (store, rivers) = (reader.store, contents.rivers);
    let tensor = |&array| {
        Tensor::streamed(tensor_name(array), dtype(store, array), store.len(rivers), move |sink| {
            reader.stream(array, rivers, sink)
        })
    };
    let mut tensors: Vec<_> = contents.arrays.iter().map(tensor).collect();
    if let AnyGame::Spot(spot) = &store.game {
        let dtype = if store.precision == Precision::F64 { Dtype::F64 } else { Dtype::F32 };
        tensors.push(Tensor::streamed(VALUES, dtype, spot.layout().values.iter().sum(), |sink| {
            reader.stream_values(sink)
        }));
    }
    tensors
}

/// They let `show` answer without the rest of a large game.
fn infoset_values<'a>(game: &'a GameTree, probabilities: &'a [f64]) -> Tensor<'a> {
    let tree = &*game.0;
    let len = tree.infosets.len() + probabilities.len() - tree.players();
    Tensor::streamed(INFOSET_VALUES, Dtype::F64, len as u64, move |sink| {
        let Worth { values, reach } = Worth::new(tree, probabilities);
        tree.infosets
            .iter()
            .zip(reach)
            .try_for_each(|(infoset, reach)| sink(&[reach]).and_then(|()| sink(&values[infoset.sequences()])))
    })
}

fn game_section(game: &AnyGame) -> (GameRecord, Vec<Tensor<'_>>) {
    match game {
        AnyGame::Tree(game) => {
            let StoredTree {
                title,
                players,
                nodes,
                infosets,
                lotteries,
                probabilities,
                payoffs,
                infoset_names,
                action_names,
            } = StoredTree::new(game);
            let tensors = vec![
                Tensor::of("game.nodes", nodes),
                Tensor::of("game.infosets", infosets),
                Tensor::of("game.lotteries", lotteries),
                Tensor::of("game.probabilities", probabilities),
                Tensor::of("game.payoffs", payoffs).in_rows(players.len()),
                Tensor::of("game.infoset_names", infoset_names.text),
                Tensor::of("game.infoset_name_ends", infoset_names.ends),
                Tensor::of("game.action_names", action_names.text),
                Tensor::of("game.action_name_ends", action_names.ends),
            ];
            (GameRecord::Tree { title, players }, tensors)
        }
        AnyGame::Spot(spot) => {
            let stored = StoredSpot::new(spot);
            let tensors = vec![
                Tensor::of("game.ranges", stored.ranges).in_rows(Combo::COUNT),
                Tensor::of("game.hands", stored.hands).in_rows(Combo::COUNT),
                Tensor::of("game.symmetry", stored.symmetry),
                Tensor::of("game.boards", stored.boards),
                Tensor::of("game.nodes", stored.nodes),
                Tensor::of("game.amounts", stored.amounts),
            ];
            let StoredSpot { board, pot, stack, isomorphism, guarantees_equilibrium, betting, .. } = stored;
            (GameRecord::Spot { board, pot, stack, isomorphism, guarantees_equilibrium, betting }, tensors)
        }
    }
}

fn history_tensors(history: &[Evaluation], players: usize) -> [Tensor<'static>; 4] {
    let each =
        |list: fn(&Evaluation) -> &Vec<f64>| history.iter().flat_map(list).copied().collect::<Vec<_>>();
    [
        Tensor::of("history.iterations", history.iter().map(|point| point.iteration).collect::<Vec<_>>()),
        Tensor::of("history.nash_conv", history.iter().map(|point| point.nash_conv).collect::<Vec<_>>()),
        Tensor::of("history.values", each(|point| &point.values)).in_rows(players),
        Tensor::of("history.best_response_values", each(|point| &point.best_response_values))
            .in_rows(players),
    ]
}
