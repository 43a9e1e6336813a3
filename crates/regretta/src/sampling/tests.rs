//! Both samplers are unbiased: against frozen regrets, the mean of what they log is the exact figure.

use fastrand::Rng;

use super::Scheme;
use super::arena::{Place, list};
use super::log::Log;
use super::table::Table;
use super::training::Setting;
use super::traverse::Role;
use super::tree::TreeArena;
use crate::sequences::SequenceForm;
use crate::{GameTree, Infoset, Limits, Rule, Sampling};

const BLOCKS: u64 = 40;
const BLOCK: u64 = 1500;

/// Returns a table of random regrets, of which a few are negative, and those as an array.
fn random_regrets(arena: &TreeArena, form: &SequenceForm) -> (Table, Vec<f64>) {
    let mut random = Rng::with_seed(1);
    let mut table = Table::new(arena.game.infosets().len());
    let regrets: Vec<f64> =
        (0..form.size()).map(|_| if random.f64() < 0.15 { -1.0 } else { 0.4 + random.f64() }).collect();
    for infoset in arena.game.infosets() {
        let place = Place {
            id: arena.id(infoset.index()),
            player: infoset.player().0,
            actions: infoset.actions().len(),
            infoset: None,
        };
        let shard = &mut table.shards[place.id.shard()];
        let first = shard.insert(place, infoset.name(), &list(infoset.actions()));
        shard.numbers[first..][..place.actions].copy_from_slice(&regrets[form.sequences_at(infoset.index())]);
    }
    (table, regrets)
}

/// Returns the mean of what an iteration adds to the regrets and to the sums, for each block of iterations.
fn block_means(arena: &TreeArena, form: &SequenceForm, sampling: Sampling) -> Vec<[Vec<f64>; 2]> {
    let (frozen, _) = random_regrets(arena, form);
    let setting = Setting {
        source: arena,
        scheme: Scheme::new(sampling),
        rule: Rule::CFR,
        response: None,
        room: u64::MAX,
        threads: 1,
    };
    let mean = |block: u64| {
        let mut log = Log::default();
        let task = setting.task(&frozen, Role::Solve { regrets: true, sums_from: 0 });
        setting.source.learn(&task, block * BLOCK..(block + 1) * BLOCK, &mut log).unwrap();
        let (mut total, _) = random_regrets(arena, form);
        total.shards.iter_mut().for_each(|shard| shard.numbers.fill(0.0));
        log.add_to(&mut total.shards, 0);
        let mut means = [(); 2].map(|()| vec![0.0; form.size()]);
        for infoset in 0..arena.game.infosets().len() {
            let own = form.sequences_at(infoset);
            let (_, numbers) = total.find(arena.id(infoset)).unwrap();
            for (mean, numbers) in means.iter_mut().zip(numbers.chunks(own.len())) {
                own.clone()
                    .zip(numbers)
                    .for_each(|(sequence, number)| mean[sequence] = number / BLOCK as f64);
            }
        }
        means
    };
    (0..BLOCKS).map(mean).collect()
}

/// Returns how likely chance is to lead to an infoset, summed over its histories. The others' moves count 1 each, or `1 / actions`.
fn weight(game: &GameTree, infoset: Infoset, are_others_uniform: bool) -> f64 {
    let mut pending = vec![1.0];
    let mut total = 0.0;
    for history in game.histories() {
        let reach = pending.pop().unwrap();
        match history {
            crate::History::Chance(probabilities) => {
                pending.extend(probabilities.iter().rev().map(|chance| reach * chance))
            }
            crate::History::Decision(at) => {
                total += if at.index() == infoset.index() { reach } else { 0.0 };
                let actions = at.actions().len();
                let share = if are_others_uniform && at.player() != infoset.player() {
                    1.0 / actions as f64
                } else {
                    1.0
                };
                pending.extend(vec![reach * share; actions]);
            }
            crate::History::Terminal(_) => {}
        }
    }
    total
}

#[test]
fn the_mean_of_a_sampled_regret_is_the_regret_and_that_of_a_sum_is_in_proportion_to_the_reach() {
    for name in ["kuhn_poker", "kuhn_poker(players=3)", "liars_dice(dice_sides=2)"] {
        let game = GameTree::load(name, &Limits::default()).unwrap();
        let (arena, form) =
            (TreeArena::new(&game, false), SequenceForm::new(&game, &Limits::default()).unwrap());
        let strategy = form.normalise(&random_regrets(&arena, &form).1, None);
        let (regrets, reach) = (form.regrets(&strategy, None), form.reach(&strategy, None));
        for sampling in [Sampling::External, Sampling::Outcome] {
            let means = block_means(&arena, &form, sampling);
            for infoset in game.infosets().filter(|infoset| infoset.actions().len() > 1) {
                // This factor is the same for any strategy, and so leaves the average as it is.
                let factor = weight(&game, infoset, game.player_names().len() != 2);
                for sequence in form.sequences_at(infoset.index()) {
                    for (array, exact) in
                        [regrets[sequence], factor * reach[sequence]].into_iter().enumerate()
                    {
                        let blocks = means.iter().map(|block| block[array][sequence]);
                        let mean = blocks.clone().sum::<f64>() / BLOCKS as f64;
                        let squares: f64 = blocks.map(|block| (block - mean).powi(2)).sum();
                        let error = (squares / (BLOCKS * (BLOCKS - 1)) as f64).sqrt();
                        assert!(error < 0.02, "{name}: the test is too coarse at {infoset:?}");
                        assert!(
                            (mean - exact).abs() <= 5.0 * error + 1e-12,
                            "{name}, {sampling}, {infoset:?}, {array}: {mean} for {exact}"
                        );
                    }
                }
            }
        }
    }
}
