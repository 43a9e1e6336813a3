//! Sharded solves of random spots, on ranks that are threads.

use std::num::NonZeroUsize;
use std::path::Path;

use fastrand::Rng;

use super::{Host, divide_host, shard};
use crate::engine::range::tests::random_spot;
use crate::holdem::Spot;
use crate::ranks::threads;
use crate::{
    Device, ErrorKind, Limits, Options, Precision, Result, Rule, Solution, Solver, Stop, Strategy, Updates,
};

fn options() -> Options {
    Options { device: Device::Cpu, ..Options::with_limits(Limits::with_memory(u64::MAX)) }
}

/// A turn or, for every fourth seed, a flop, and a way to solve it.
fn case(seed: u64) -> (Spot, Options) {
    let (cards, hands) = [(4, 2), (4, 20), (4, 100), (3, 6)][seed as usize % 4];
    let text = random_spot::text(seed, cards, hands, seed / 4 % 2 == 1);
    let mut random = Rng::with_seed(seed);
    let options = Options {
        rule: random.choice(Rule::for_spots()),
        updates: random.choice([Updates::Alternating, Updates::Simultaneous]).unwrap(),
        strategy: random.choice([Strategy::Average, Strategy::Current]).unwrap(),
        precision: random.choice([Precision::F64, Precision::F32, Precision::Bits16]),
        threads: NonZeroUsize::new(random.usize(1..4)),
        ..options()
    };
    (Spot::parse(&text, &options.limits).unwrap(), options)
}

/// Solves to `iterations` on `count` ranks, saves to `path`, and returns how many had work.
fn solve(
    count: usize,
    start: (&Spot, Option<&Solution<Spot>>),
    options: &Options,
    iterations: u64,
    path: &Path,
) -> usize {
    let working = threads::run(count, |ranks| {
        let (mut solver, working) = shard(&ranks, start.0, start.1, options).unwrap()?;
        solver.run(&Stop::at_iterations(iterations)).unwrap().save(path).unwrap();
        Some(working)
    });
    working[0].unwrap()
}

/// A solve on the first count of ranks, resumed on the second, saves what one process saves.
fn assert_as_one_process(spot: &Spot, options: &Options, counts: [usize; 2], what: &str) {
    let folder = tempfile::tempdir().unwrap();
    let [alone, shared] = ["alone.rgt", "shared.rgt"].map(|name| folder.path().join(name));
    let mut solver = Solver::new(spot, options).unwrap();
    for (step, count) in counts.into_iter().enumerate() {
        let iterations = 4 * (step as u64 + 1);
        solver.run(&Stop::at_iterations(iterations)).unwrap().save(&alone).unwrap();
        let from = (step > 0).then(|| Solution::<Spot>::load(&shared, &options.limits).unwrap());
        let start = (from.as_ref().map_or(spot, Solution::game), from.as_ref());
        assert_eq!(solve(count, start, options, iterations, &shared), count);
        let [alone, shared] = [&alone, &shared].map(|path| std::fs::read(path).unwrap());
        assert!(alone == shared, "{what}, {count} ranks, {iterations} iterations");
    }
}

#[test]
fn any_ranks_save_the_bytes_of_one_process_and_go_on_from_each_other_s_files() {
    for seed in 0..16 {
        let ((spot, options), counts) = (case(seed), [1 + seed as usize % 5, [3, 2, 7][seed as usize % 3]]);
        assert_as_one_process(&spot, &options, counts, &format!("seed {seed}"));
    }
}

#[test]
fn flops_and_bunched_cards_are_shared_out_like_any_others() {
    for seed in [1, 2, 4, 5, 6, 7] {
        let spot = Spot::parse(&random_spot::with_matrices(seed), &options().limits).unwrap();
        assert_as_one_process(&spot, &case(seed).1, [2, 2], &format!("seed {seed}"));
    }
}

/// Before the cards that are shared out, on all of them, and on one alone, which also breaks a symmetry.
#[test]
fn locks_hold_on_every_rank() {
    let mut spot = Spot::parse(MONOTONE_TURN, &options().limits).unwrap();
    spot.lock("", Some(&"QQ".parse().unwrap()), &[("check", 0.75), ("bet", 0.25)]).unwrap();
    spot.lock("check, check, *", Some(&"T9s".parse().unwrap()), &[("bet", 1.0)]).unwrap();
    spot.lock("check, check, 3s, bet", None, &[("fold", 0.5), ("call", 0.5)]).unwrap();
    for (rule, precision) in [(Rule::DCFR, Precision::F32), (Rule::PCFR_PLUS, Precision::Bits16)] {
        let options = Options { rule: Some(rule), precision: Some(precision), ..options() };
        assert_as_one_process(&spot, &options, [3, 2], rule.name());
    }
}

const MONOTONE_TURN: &str = "board = 'Ah Kh 7h 2h'\npot = 10\nstack = 30\nranges = { oop = 'QQ,T9s', ip = 'JJ,AQs' }\n\
    turn = { bet = '50%' }\nriver = { bet = '50%' }";

#[test]
fn ranks_beyond_the_cards_stay_idle() {
    let (spot, folder) =
        (Spot::parse(MONOTONE_TURN, &options().limits).unwrap(), tempfile::tempdir().unwrap());
    let [alone, shared] = ["alone.rgt", "shared.rgt"].map(|name| folder.path().join(name));
    crate::solve(&spot, &options(), &Stop::at_iterations(5)).unwrap().save(&alone).unwrap();
    // Nine hearts, and one card of each rank for the other suits.
    assert_eq!(solve(25, (&spot, None), &options(), 5, &shared), 9 + 13);
    assert!(std::fs::read(alone).unwrap() == std::fs::read(shared).unwrap());
}

fn refusal(count: usize, start: impl Fn(usize) -> (Spot, Options) + Sync) -> Result<()> {
    let outcomes = threads::run(count, |ranks| {
        let (spot, options) = start(ranks.rank());
        shard(&ranks, &spot, None, &options).map(drop)
    });
    let messages: Vec<_> =
        outcomes.iter().map(|outcome| outcome.as_ref().err().map(ToString::to_string)).collect();
    assert!(messages.iter().all(|message| *message == messages[0]), "{messages:?}");
    outcomes[0].clone()
}

#[test]
fn the_memory_limit_is_for_a_rank_s_share() {
    let text = include_str!("../../../tests/spots/flop_3bet.toml");
    let spot = Spot::parse(text, &options().limits).unwrap();
    let limits = Limits::with_memory(spot.memory_bytes(None, None) * 2 / 5);
    let start = |_| (spot.clone(), Options { limits, ..options() });
    assert_eq!(refusal(2, start).unwrap_err().kind(), ErrorKind::Limit);
    refusal(4, start).unwrap();
}

#[test]
fn a_failure_on_one_rank_is_the_same_error_on_all() {
    let spot = Spot::parse(MONOTONE_TURN, &options().limits).unwrap();
    let limits = |rank| Limits::with_memory(if rank == 2 { 1000 } else { u64::MAX });
    let error = refusal(3, |rank| (spot.clone(), Options { limits: limits(rank), ..options() })).unwrap_err();
    assert!(error.kind() == ErrorKind::Limit && error.to_string().starts_with("rank 2: "), "{error}");
}

#[test]
fn ranks_whose_trunks_part_say_so() {
    let spot = Spot::parse(MONOTONE_TURN, &options().limits).unwrap();
    let errors = threads::run(2, |ranks| {
        let options = Options { rule: Some([Rule::DCFR, Rule::CFR_PLUS][ranks.rank()]), ..options() };
        let (mut solver, _) = shard(&ranks, &spot, None, &options).unwrap()?;
        solver.run(&Stop::at_iterations(10)).err()
    });
    assert!(errors[0].as_ref().unwrap().to_string().contains("rank 1 has other values"));
}

#[test]
fn the_ranks_of_a_host_divide_its_memory_and_the_cores_that_they_share() {
    let hosts = [["a", "all"], ["b", "first"], ["a", "all"], ["b", "second"], ["c", "all"], ["c", "all"]];
    let taken = threads::run(hosts.len(), |ranks| {
        let mut options = Options::with_limits(Limits::with_memory(u64::MAX));
        let [name, cpus] = hosts[ranks.rank()];
        divide_host(&ranks, &mut options, Host { name, cpus, working_ranks: 5, has_memory_limit: false });
        ((options.local_rank, options.threads.unwrap().get()), options.limits.memory_bytes)
    });
    let (places, memory): (Vec<_>, Vec<_>) = taken.into_iter().unzip();
    let cores = std::thread::available_parallelism().unwrap().get();
    let half = (cores / 2).max(1);
    assert_eq!(places[..5], [(0, half), (0, cores), (1, half), (1, cores), (0, cores)]);
    let mut host = sysinfo::System::new().unwrap();
    host.refresh_memory();
    assert!(memory[..4].iter().all(|&bytes| bytes <= host.total_memory() / 2), "{memory:?}");
}
