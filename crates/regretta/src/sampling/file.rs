//! A sampler in a `.rgt` file: the section `sampling`, beside an ordinary solution if the game has a tree. `docs/format.md`
//! describes it.

use std::path::Path;
use std::sync::Arc;

use hashbrown::HashMap;
use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use super::arena::{Id, Place};
use super::table::{Table, row_bytes};
use super::training::{LARGEST_BATCH, Setting, Training};
use super::traverse::{Role, Source};
use super::{Sampler, Scheme};
use crate::disk::{Claim, Draft, has_contents, names_solution, not_replaced};
use crate::game::{looks_like_path, other_recall};
use crate::solution::{Archive, SAMPLING, Section, Tensor, unreadable};
use crate::{Error, Limits, Options, Recall, Result, Rule, Sampling, Solution, Stop, StoppedBy};

const IDS: &str = "sampling.ids";
/// For each row its player, its number of actions, the length of its key and the number of its list of actions.
const ROWS: &str = "sampling.rows";
const NUMBERS: &str = "sampling.numbers";
const KEYS: &str = "sampling.keys";
const LISTS: &str = "sampling.lists";
/// How many rows are read at once.
const PIECE: u64 = 1 << 12;

#[derive(Serialize, Deserialize)]
struct Record {
    title: String,
    is_built_in: bool,
    has_tree: bool,
    is_keyed: bool,
    /// It tells games apart that have no tree to compare.
    fingerprint: String,
    sampling: String,
    seed: u64,
    exploration: f64,
    rule: String,
    iterations: u64,
    /// The first iteration of the batch that comes next or is under way, and that of the one after it.
    batch: [u64; 2],
    /// What a run that was cut short was after.
    target: Option<String>,
    until: Option<u64>,
}

/// The file of a sampler.
struct Saved {
    archive: Archive,
    record: Record,
    scheme: Scheme,
    rule: Rule,
}

impl Sampler {
    /// Whether the file at `path` is one that a sampler has saved.
    pub fn is_saved_in(path: impl AsRef<Path>) -> bool {
        Archive::open(path.as_ref(), &Limits::default()).is_ok_and(|archive| archive.info(IDS).is_some())
    }

    /// Opens a saved sampler, to resume it. Its scheme, its rule and its recall hold. The file of a game of your own that has no
    /// tree lacks the game: make that game's sampler, and [`resume`](Self::resume).
    ///
    /// # Errors
    ///
    /// If the file is no sampler's, is damaged, lacks its game or is past the limits, or `options` names another rule or recall.
    pub fn load(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        let path = path.as_ref();
        let saved = Saved::open(path, &options.limits)?;
        let refuse = |why: String| Err(Error::input(why).at(path.display()));
        if options.rule.is_some_and(|asked| asked != saved.rule) {
            return refuse(format!(
                "the solve used the rule `{}`, and can be resumed only with that",
                saved.rule
            ));
        }
        let recall = saved.record.is_keyed.then_some(Recall::Keyed);
        if options.recall.is_some_and(|asked| (asked == Recall::Keyed) != saved.record.is_keyed) {
            return Err(other_recall(saved.record.is_keyed).at(path.display()));
        }
        let options = Options { rule: Some(saved.rule), recall, ..options.clone() };
        let mut sampler = if saved.record.has_tree {
            Self::of_tree(Solution::load(path, &options.limits)?.game(), saved.scheme, &options)?
        } else if saved.record.is_built_in && !looks_like_path(&saved.record.title) {
            // The tree may fit now.
            Self::open(&saved.record.title, saved.scheme, &options)?
        } else {
            return refuse("the file does not hold its game's rules; make a sampler of that game, and resume the file in it".into());
        };
        if sampler.fingerprint()? != saved.record.fingerprint {
            return Err(saved.archive.damaged("its table is not of its game"));
        }
        sampler.adopt(&saved)?;
        Ok(sampler)
    }

    /// Takes the state of a saved sampler of the same game, scheme and rule in the place of its own.
    ///
    /// # Errors
    ///
    /// If the file is another's, or is past the limits. If it proves to be damaged, the sampler is back at iteration 0.
    pub fn resume(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let saved = Saved::open(path, &self.options.limits)?;
        match self.difference(&saved, path)? {
            Some(difference) => Err(Error::input(difference).at(path.display())),
            None => self.adopt(&saved),
        }
    }

    /// Saves all that it has learned. With a tree, the file is an ordinary [`solution`](Self::solution) too. It replaces an earlier
    /// stage of this solve, and any other file only if it is to `overwrite`.
    ///
    /// # Errors
    ///
    /// If `path` does not end in `.rgt`, is not to be replaced, is being saved to by another solve, or cannot be written.
    pub fn save(&mut self, path: impl AsRef<Path>, overwrite: bool) -> Result<()> {
        let path = path.as_ref();
        let _claim = claim(path)?;
        if !overwrite && self.own_file(path)?.is_some_and(|saved| saved.record.iterations > self.iterations())
        {
            return Err(not_replaced(path, "the file holds this solve further along"));
        }
        self.save_claimed(path)
    }

    /// Claims the file of a run, and resumes it if it is further along. Also returns whether it was.
    pub(crate) fn claim_and_catch_up(&mut self, path: &Path, overwrite: bool) -> Result<(Claim, bool)> {
        let claim = claim(path)?;
        // Rules that have failed in a run cannot be asked for it when that run is to be saved.
        self.fingerprint()?;
        let saved = if overwrite { None } else { self.own_file(path)? };
        let further = saved.filter(|saved| saved.record.iterations > self.iterations());
        further.as_ref().map_or(Ok(()), |saved| self.adopt(saved))?;
        Ok((claim, further.is_some()))
    }

    pub(crate) fn save_claimed(&mut self, path: &Path) -> Result<()> {
        let solution = self.solution()?;
        let goal = self.remaining().unwrap_or(Stop::NEVER);
        let record = Record {
            title: self.title.clone(),
            is_built_in: self.is_built_in,
            has_tree: solution.is_some(),
            is_keyed: self.options.recall == Some(Recall::Keyed),
            fingerprint: self.fingerprint()?,
            sampling: self.scheme.sampling.to_string(),
            seed: self.scheme.seed,
            exploration: self.scheme.exploration,
            rule: self.rule.spelled_out(),
            iterations: self.iterations(),
            batch: [self.training.batch.start, self.training.batch.end],
            target: goal.target.map(|target| target.to_string()),
            until: goal.iterations,
        };
        Section { record: serde_json::json!(record), tensors: tensors(&self.training.table) }
            .save(path, solution.as_ref())
    }

    /// Returns what a file that is there holds of this solve, and refuses to replace any other.
    fn own_file(&self, path: &Path) -> Result<Option<Saved>> {
        if !has_contents(path) {
            return Ok(None);
        }
        let saved = Saved::open(path, &self.options.limits).map_err(|error| unreadable(path, &error))?;
        match self.difference(&saved, path)? {
            Some(difference) => Err(not_replaced(path, difference)),
            None => Ok(Some(saved)),
        }
    }

    fn difference(&self, saved: &Saved, path: &Path) -> Result<Option<String>> {
        let is_same_game = self.fingerprint()? == saved.record.fingerprint
            && match self.tree().filter(|_| saved.record.has_tree) {
                Some(tree) => {
                    Solution::<crate::GameTree>::load(path, &self.options.limits)?.game().is_the_game_of(tree)
                }
                None => self.title == saved.record.title,
            };
        let Scheme { sampling, seed, exploration } = saved.scheme;
        Ok(if !is_same_game {
            Some("the file holds a solve of another game".into())
        } else if (saved.scheme, saved.rule) != (self.scheme, self.rule) {
            let rule = saved.rule;
            Some(format!(
                "the file holds a solve by {sampling} sampling with the seed {seed}, `{rule}` and the exploration {exploration}"
            ))
        } else {
            None
        })
    }

    fn fingerprint(&self) -> Result<String> {
        if let Some(known) = self.fingerprint.get() {
            return Ok(known.clone());
        }
        let scheme = Scheme::new(Sampling::Outcome);
        let setting =
            Setting { source: &*self.source, scheme, rule: self.rule, response: None, room: 0, threads: 1 };
        let task = setting.task(&self.training.table, Role::Solve { regrets: false, sums_from: u64::MAX });
        let hash = self.source.fingerprint(&task)?;
        Ok(self.fingerprint.get_or_init(|| format!("{hash:016x}")).clone())
    }

    fn adopt(&mut self, saved: &Saved) -> Result<()> {
        let Saved { archive, record, .. } = saved;
        let arrays = archive.len::<u8>(KEYS)?
            + archive.len::<u8>(LISTS)?
            + size_of::<f64>() * archive.len::<f64>(NUMBERS)?;
        let bytes = (archive.len::<[u64; 2]>(IDS)? as u64)
            .saturating_mul(row_bytes(0, 0))
            .saturating_add(arrays as u64 / 4 * 5);
        let beside = self.options.limits.memory_bytes - self.room();
        self.options
            .limits
            .check_memory("about", beside.saturating_add(bytes))
            .map_err(|error| error.at(archive.name()))?;
        let target =
            record.target.as_deref().map(str::parse).transpose().map_err(|error| archive.damaged(error))?;
        // There may be no memory for two tables.
        self.training = Training::new(&*self.source);
        let table = read_table(archive, &*self.source)?;
        self.training = Training::resumed(table, record.iterations, record.batch[0]..record.batch[1]);
        self.ending = match (Stop { target, iterations: record.until, time_limit: None }) {
            Stop::NEVER => (Stop::at_iterations(record.iterations), StoppedBy::Iterations),
            goal => (goal, StoppedBy::Interrupt),
        };
        Ok(())
    }
}

/// Claims a file that can be written.
fn claim(path: &Path) -> Result<Claim> {
    if !names_solution(path) {
        return Err(Error::input("a sampler is saved as .rgt; name such a file").at(path.display()));
    }
    let claim = Claim::new(path)?;
    Draft::new(path)?;
    Ok(claim)
}

impl Saved {
    fn open(path: &Path, limits: &Limits) -> Result<Self> {
        let archive = Archive::open(path, limits)?;
        if archive.info(IDS).is_none() {
            return Err(Error::input("the file holds a solve that was not sampled").at(path.display()));
        }
        let record: Record = archive.record(SAMPLING)?;
        let unknown =
            |error: Error| archive.newer(format_args!("has a solve that this one cannot read ({error})"));
        let sampling = record.sampling.parse().map_err(unknown)?;
        let rule = record.rule.parse().map_err(unknown)?;
        let [start, end] = record.batch;
        if !(start..end).contains(&record.iterations) || end - start > LARGEST_BATCH || end > u64::MAX / 2 {
            return Err(archive.damaged("its iterations do not lie in their batch"));
        }
        Ok(Self {
            scheme: Scheme { sampling, seed: record.seed, exploration: record.exploration },
            rule,
            record,
            archive,
        })
    }
}

/// They are written a shard at a time, so a save takes little memory.
fn tensors(table: &Table) -> Vec<Tensor<'_>> {
    let shards = &table.shards;
    let mut numbers_of_lists = HashMap::<&str, u32>::new();
    let mut lists = Vec::new();
    for row in shards.iter().flat_map(|shard| &shard.rows) {
        let next = numbers_of_lists.len() as u32;
        numbers_of_lists.entry(&row.list).or_insert_with(|| {
            lists.extend(row.list.bytes().chain([b'\n']));
            next
        });
    }
    let rows = table.len() as u64;
    let numbers = shards.iter().map(|shard| shard.numbers.len() as u64).sum();
    let keys = shards.iter().map(|shard| shard.keys.len() as u64).sum();
    vec![
        Tensor::filled(IDS, Dtype::U64, 2 * rows, move |put| {
            shards.iter().try_for_each(|shard| {
                put(bytemuck::cast_slice(&Vec::from_iter(shard.rows.iter().map(|row| row.id.0))))
            })
        })
        .in_rows(2),
        Tensor::filled(ROWS, Dtype::U32, 4 * rows, move |put| {
            shards.iter().try_for_each(|shard| {
                let rows = shard.rows.iter().enumerate();
                let fields = rows.map(|(index, row)| {
                    [row.player, row.actions, shard.key(index).len() as u32, numbers_of_lists[&*row.list]]
                });
                put(bytemuck::cast_slice(&Vec::from_iter(fields)))
            })
        })
        .in_rows(4),
        Tensor::filled(NUMBERS, Dtype::F64, numbers, move |put| {
            shards.iter().try_for_each(|shard| put(bytemuck::cast_slice(&shard.numbers)))
        }),
        Tensor::filled(KEYS, Dtype::U8, keys, move |put| {
            shards.iter().try_for_each(|shard| put(&shard.keys))
        }),
        Tensor::of(LISTS, lists),
    ]
}

fn read_table(archive: &Archive, source: &dyn Source) -> Result<Table> {
    let text = String::from_utf8(archive.tensor(LISTS)?).map_err(|_| archive.misfit(LISTS))?;
    let count_actions = |list: &str| Ok((Arc::from(list), serde_json::from_str::<Vec<String>>(list)?.len()));
    let lists: Vec<(Arc<str>, usize)> = text
        .lines()
        .map(count_actions)
        .collect::<serde_json::Result<_>>()
        .map_err(|_| archive.misfit(LISTS))?;
    let count = archive.len::<[u64; 2]>(IDS)? as u64;
    let mut table = Table::new(source.known_infosets());
    let (mut numbers_read, mut keys_read) = (0, 0);
    for first in (0..count).step_by(PIECE as usize) {
        let piece = first..count.min(first + PIECE);
        let rows = archive.part::<[u32; 4]>(ROWS, piece.clone())?;
        let [actions, key_bytes] =
            [1, 2].map(|field| rows.iter().map(|row| u64::from(row[field])).sum::<u64>());
        let numbers = archive.finite(NUMBERS, numbers_read..numbers_read + 2 * actions)?;
        let keys = archive.part::<u8>(KEYS, keys_read..keys_read + key_bytes)?;
        (numbers_read, keys_read) = (numbers_read + 2 * actions, keys_read + key_bytes);
        let (mut numbers, mut keys) = (&numbers[..], &keys[..]);
        for (id, [player, actions, key_len, list]) in archive.part(IDS, piece)?.into_iter().map(Id).zip(rows)
        {
            let place = Place { id, player: player as usize, actions: actions as usize, infoset: None };
            let shard = &mut table.shards[id.shard()];
            let own = numbers.split_off(..2 * place.actions).unwrap_or_default();
            let key = str::from_utf8(keys.split_off(..key_len as usize).unwrap_or_default());
            let is_sound = place.player < source.players()
                && shard.find(id).is_none()
                && own[place.actions..].iter().all(|&sum| sum >= 0.0);
            let (Ok(key), Some((list, _))) = (
                key,
                lists.get(list as usize).filter(|(_, len)| is_sound && *len == place.actions && *len > 1),
            ) else {
                return Err(archive.misfit(ROWS));
            };
            let start = shard.insert(place, key, list);
            shard.numbers[start..].copy_from_slice(own);
        }
    }
    Ok(table)
}
