//! Writes a solution to its file.

use std::path::Path;

use safetensors::Dtype;
use serde_json::{Value, json};

use super::record::{LastSave, REQUIRED, SKIPPABLE, SolveRecord, StateRecord};
use super::replace::SaveOptions;
use super::writer::{Container, Tensor};
use super::{INFOSET_VALUES, ROOT_VALUES, SECTIONS, VALUES, dtype, game, tensor_name};
use crate::disk::Draft;
use crate::engine::Evaluation;
use crate::solution::kind::{GameKind, GameRef};
use crate::solution::store::{Contents, Reader, Scales, Sink};
use crate::solution::tree::SequenceValues;
use crate::{GameTree, Limits, Precision, Result, Solution};

impl<G: GameKind> Solution<G> {
    /// Saves all that it holds to a `.rgt` file, with its game. Whatever happens on the way, `path` is then either
    /// the whole new file or the old one.
    ///
    /// It replaces a solution of the same game, with the same locks. Any other file takes
    /// [`overwrite`](SaveOptions::overwrite), and so does one with parts that this save lacks, unless the solve has
    /// come further since.
    ///
    /// # Errors
    ///
    /// If `path` does not end in `.rgt`, is not to be replaced, is being saved to by another solve, or cannot be
    /// written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_with(path, &SaveOptions::default())
    }

    /// As [`save`](Self::save), with parts left out.
    ///
    /// # Errors
    ///
    /// As for [`save`](Self::save), and if the game has no rivers to leave out.
    pub fn save_with(&self, path: impl AsRef<Path>, options: &SaveOptions) -> Result<()> {
        let path = path.as_ref();
        let (_claim, draft) = options.begin(&self.game, path)?;
        self.check_replaces(path, options, &Limits::default())?;
        self.write(draft, path, options, None)
    }

    /// Saves for a caller who has claimed the file, and has checked what it holds.
    pub(crate) fn save_claimed(&self, path: &Path, options: &SaveOptions) -> Result<()> {
        self.write(Draft::new(path)?, path, options, None)
    }

    /// As [`save_claimed`](Self::save_claimed), but it saves the whole state, and notes what `options` leaves out.
    pub(crate) fn save_checkpoint(&self, path: &Path, options: &SaveOptions) -> Result<()> {
        let whole = SaveOptions { strategy_only: false, no_rivers: false, ..*options };
        self.write(Draft::new(path)?, path, &whole, LastSave::of(options))
    }

    fn write(
        &self,
        mut draft: Draft,
        path: &Path,
        options: &SaveOptions,
        last_save: Option<LastSave>,
    ) -> Result<()> {
        let store = &self.store;
        let contents = Contents {
            arrays: if options.leaves_out_parts() {
                vec![store.strategy_array()]
            } else {
                store.contents.arrays.clone()
            },
            rivers: store.contents.rivers && !options.no_rivers,
            root_values: store.contents.root_values,
        };
        let reader = store.read();
        let notes = if options.overwrite { self.notes.clone() } else { self.notes.merged_with_file(path)? };
        let (game, mut tensors) = game::write(store.game.game_ref())?;
        tensors.extend(notes.tensor());
        tensors.extend(history_tensors(self.history(), self.values().len()));
        tensors.extend(state_tensors(&reader, &contents));
        if let GameRef::Tree(game) = store.game.game_ref() {
            tensors.push(infoset_values(game, &self.probabilities));
        }
        let Scales { regrets: regret_scale, sums: sum_scale } = store.scales;
        let records = [
            (
                "sections",
                Value::from_iter(
                    SECTIONS.map(|(name, required)| (name, if required { REQUIRED } else { SKIPPABLE })),
                ),
            ),
            ("game", json!(game)),
            ("solve", json!(SolveRecord::new(store, &self.ending, last_save))),
            ("state", json!(StateRecord { regret_scale, sum_scale, rivers: contents.rivers })),
        ];
        Container::new(&records, tensors).write(&mut draft, path)?;
        options.check_is_solution(path)?;
        draft.commit()
    }
}

/// The arrays of state, and a spot's values.
pub(in crate::solution) fn state_tensors<'a>(
    reader: &'a Reader<impl GameKind>,
    contents: &Contents,
) -> Vec<Tensor<'a>> {
    let store = reader.store;
    let rivers = contents.rivers;
    let tensor = |&array| {
        Tensor::streamed(tensor_name(array), dtype(store, array), store.len(rivers), move |sink| {
            reader.stream(array, rivers, sink)
        })
    };
    let mut tensors: Vec<_> = contents.arrays.iter().map(tensor).collect();
    if let GameRef::Spot(spot) = store.game.game_ref() {
        let dtype = if store.precision == Precision::F64 { Dtype::F64 } else { Dtype::F32 };
        tensors.push(Tensor::streamed(VALUES, dtype, spot.layout().values.iter().sum(), |sink| {
            reader.stream_values(sink)
        }));
        if contents.root_values {
            for (player, name) in ROOT_VALUES.into_iter().enumerate() {
                let hands = spot.layout().boards[0].hands[player] as u64;
                let values = move |sink: Sink| sink(&reader.root_values(player)?);
                tensors.push(Tensor::streamed(name, Dtype::F64, hands, values));
            }
        }
    }
    tensors
}

/// They let `show` answer without the rest of a large game.
fn infoset_values<'a>(game: &'a GameTree, probabilities: &'a [f64]) -> Tensor<'a> {
    let tree = &*game.tree;
    let len = tree.infosets.len() + probabilities.len() - tree.players();
    Tensor::streamed(INFOSET_VALUES, Dtype::F64, len as u64, move |sink| {
        let SequenceValues { values, reach } = SequenceValues::new(tree, probabilities);
        tree.infosets
            .iter()
            .zip(reach)
            .try_for_each(|(infoset, reach)| sink(&[reach]).and_then(|()| sink(&values[infoset.sequences()])))
    })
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
