//! Monte Carlo CFR.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;

use regretta::job::Job;
use regretta::sampling::{LowerBound, Sampler, Scheme};
use regretta::{
    Derivation, Game, GameTree, Limits, Options, Player, Recall, Rule, Sampling, Solution, Stop, StoppedBy,
    Target, Turn,
};

use crate::{assert_near, assert_refused, load, solve};

const BOTH: [Sampling; 2] = [Sampling::External, Sampling::Outcome];

fn options(threads: usize, has_tree: bool) -> Options {
    let mut options = Options::default();
    options.threads = NonZeroUsize::new(threads);
    if !has_tree {
        options.limits.histories = 0;
    }
    options
}

fn sampled(name: &str, sampling: Sampling, options: &Options, stops: &[u64]) -> Sampler {
    let mut sampler = Sampler::open(name, Scheme::new(sampling), options).unwrap();
    for &stop in stops {
        assert_eq!(sampler.run(&Stop::at_iterations(stop)).unwrap(), StoppedBy::Iterations);
    }
    sampler
}

/// The strategy at the infosets where it is not uniform.
fn bits(sampler: &Sampler) -> Vec<(String, Vec<String>, Vec<u64>)> {
    let learned =
        sampler.infosets().filter(|infoset| infoset.frequencies().windows(2).any(|pair| pair[0] != pair[1]));
    let mut rows: Vec<_> = learned
        .map(|infoset| {
            (
                infoset.name().to_owned(),
                infoset.actions(),
                infoset.frequencies().into_iter().map(f64::to_bits).collect(),
            )
        })
        .collect();
    rows.sort();
    assert!(!rows.is_empty());
    rows
}

fn bound(sampler: &mut Sampler, iterations: u64) -> LowerBound {
    sampler.lower_bound(iterations, 20_000, || ControlFlow::Continue(())).unwrap()
}

#[test]
fn both_samplers_approach_an_equilibrium_by_either_rule() {
    for (sampling, rule) in
        BOTH.into_iter().zip([Rule::CFR, Rule::LCFR]).chain(BOTH.into_iter().zip([Rule::LCFR, Rule::CFR]))
    {
        let mut options = options(1, true);
        options.rule = Some(rule);
        let mut sampler = sampled("kuhn_poker", sampling, &options, &[]);
        let mut stop = Stop::at_target(Target::Absolute(0.01));
        stop.iterations = Some(500_000);
        assert_eq!(sampler.run(&stop).unwrap(), StoppedBy::Target);
        let solution = sampler.solution().unwrap().unwrap();
        assert_near(solution.values(), &[-1.0 / 18.0, 1.0 / 18.0], 0.02, "Kuhn's value");
        assert_eq!(
            (solution.iterations(), solution.derivation()),
            (sampler.iterations(), Some(Derivation::Sampled))
        );
    }
}

#[test]
fn threads_stops_and_the_tree_change_no_bit() {
    // The first has batches that threads share, the second three players, and in the third they forget.
    for (name, iterations) in
        [("liars_dice(dice_sides=5)", 9000), ("kuhn_poker(players=3)", 500), ("goofspiel(num_cards=4)", 500)]
    {
        for sampling in BOTH {
            let plain = bits(&sampled(name, sampling, &options(1, true), &[iterations]));
            let broken =
                sampled(name, sampling, &options(3, false), &[1, 301, 302, 303, iterations - 1, iterations]);
            assert!(broken.tree().is_none() && bits(&broken) == plain, "{name}, {sampling}");
        }
    }
    let mut scheme = Scheme::new(Sampling::External);
    scheme.seed = 1;
    let mut other = Sampler::open("kuhn_poker", scheme, &options(1, true)).unwrap();
    other.run(&Stop::at_iterations(50)).unwrap();
    assert!(bits(&other) != bits(&sampled("kuhn_poker", Sampling::External, &options(1, true), &[50])));
}

#[test]
fn locks_and_keys_hold() {
    let mut game = load("kuhn_poker");
    game.lock("J: bet", Some(Player(1)), &[("call", 1.0)]).unwrap();
    let mut sampler = Sampler::of_tree(&game, Scheme::new(Sampling::External), &options(1, true)).unwrap();
    sampler.run(&Stop::at_iterations(20_000)).unwrap();
    assert_near(
        &sampler.evaluate().unwrap().unwrap().values,
        solve(&game, &Options::default(), 1000).values(),
        0.01,
        "locked",
    );

    let keyed = |has_tree| {
        let mut options = options(1, has_tree);
        options.recall = Some(Recall::Keyed);
        bits(&sampled("goofspiel(num_cards=4)", Sampling::External, &options, &[500]))
    };
    assert!(keyed(true) == keyed(false) && keyed(true).windows(2).all(|pair| pair[0].0 != pair[1].0));
}

#[test]
fn a_saved_sampler_resumes_bit_for_bit_and_loses_to_no_other_save() {
    let whole = bits(&sampled("leduc_poker", Sampling::External, &options(1, true), &[900]));
    for has_tree in [true, false] {
        let folder = tempfile::tempdir().unwrap();
        let (path, options) = (folder.path().join("a.rgt"), options(1, has_tree));
        let mut first = sampled("leduc_poker", Sampling::External, &options, &[501]);
        first.save(&path, false).unwrap();
        let mut loaded = Sampler::load(&path, &options).unwrap();
        loaded.run(&Stop::at_iterations(900)).unwrap();
        assert!(bits(&loaded) == whole);
        loaded.save(&path, false).unwrap();

        assert_refused(first.save(&path, false), &["further along"]);
        assert_refused(
            sampled("leduc_poker", Sampling::Outcome, &options, &[999]).save(&path, false),
            &["external sampling"],
        );
        assert_refused(
            sampled("kuhn_poker", Sampling::External, &options, &[999]).save(&path, false),
            &["another game"],
        );
        assert_refused(solve(&load("leduc_poker"), &Options::default(), 999).save(&path), &["not replaced"]);
        match Solution::<GameTree>::load(&path, &Limits::default()) {
            Ok(solution) => {
                assert_eq!(solution.nash_conv(), loaded.evaluate().unwrap().unwrap().nash_conv);
                assert_refused(solution.save(&path), &["a sampler's state"]);
            }
            refused => assert_refused(refused, &[if has_tree { "no error" } else { "tree was not built" }]),
        }

        let mut job = Job::default();
        job.out = Some(path);
        job.stop = Some(Stop::at_iterations(10));
        job.sample(&mut first, |_| {}).unwrap().saved.unwrap().unwrap();
        assert!(bits(&first) == whole);
    }
}

#[test]
fn a_file_without_a_tree_gets_one_where_that_fits() {
    for recall in [Recall::Refine, Recall::Keyed] {
        let folder = tempfile::tempdir().unwrap();
        let (path, name) = (folder.path().join("a.rgt"), "goofspiel(num_cards=4)");
        let [without, with] = [false, true].map(|has_tree| {
            let mut options = options(1, has_tree);
            options.recall = Some(recall);
            options
        });
        sampled(name, Sampling::External, &without, &[100]).save(&path, false).unwrap();
        let mut loaded = Sampler::load(&path, &with).unwrap();
        loaded.run(&Stop::at_iterations(200)).unwrap();
        assert!(
            loaded.tree().is_some()
                && bits(&loaded) == bits(&sampled(name, Sampling::External, &without, &[200]))
        );

        let mut other = with;
        other.recall = Some(if recall == Recall::Keyed { Recall::Refine } else { Recall::Keyed });
        assert_refused(Sampler::load(&path, &other), &["`recall` cannot change"]);
    }
}

#[test]
fn a_large_game_stops_at_the_memory_limit_and_goes_on_with_more() {
    let name = "liars_dice(numdice=2)";
    assert_refused(GameTree::load(name, &Limits::default()), &["histories", "`sampling`"]);
    let within = |bytes, threads| {
        let mut options = options(threads, true);
        options.limits = Limits::with_memory(bytes);
        let mut sampler = sampled(name, Sampling::External, &options, &[]);
        assert_eq!(sampler.run(&Stop::NEVER).unwrap(), StoppedBy::Memory);
        assert!((bytes / 4..bytes * 3 / 4).contains(&sampler.table_bytes()));
        sampler
    };
    let mut small = within(10_000_000, 1);
    assert_eq!(within(10_000_000, 3).iterations(), small.iterations());
    assert_refused(small.run(&Stop::default()), &["a target", "tree"]);

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.rgt");
    small.save(&path, false).unwrap();
    assert_refused(Sampler::load(&path, &Options::with_limits(Limits::with_memory(1_000_000))), &["memory"]);
    let until = small.iterations() + 20;
    let mut larger = Sampler::load(&path, &Options::default()).unwrap();
    larger.run(&Stop::at_iterations(until)).unwrap();
    assert!(bits(&larger) == bits(&sampled(name, Sampling::External, &Options::default(), &[until])));
}

#[test]
fn the_lower_bound_is_under_nash_conv_and_close_to_it_with_enough_effort() {
    for sampling in BOTH {
        let mut sampler = sampled("kuhn_poker", sampling, &options(1, true), &[20]);
        let exact = sampler.evaluate().unwrap().unwrap();
        let found = bound(&mut sampler, 5000);
        assert!(
            found.nash_conv <= exact.nash_conv && found.nash_conv < found.gain,
            "{found:?} for {exact:?}"
        );
        assert_near(&[found.gain], &[exact.nash_conv], 4.0 * found.standard_error + 0.01, "the gain");
        assert_near(&found.values, &exact.values, 0.05, "the values");
        assert_eq!(found, bound(&mut sampled("kuhn_poker", sampling, &options(3, false), &[20]), 5000));
    }
}

/// One player sees a die that the game rolls by itself, and should say whether it is high.
struct Guess {
    payoffs: usize,
}

impl Game for Guess {
    type State = (u64, Option<bool>);
    type Action = bool;

    fn players(&self) -> usize {
        1
    }

    fn root(&self) -> Self::State {
        unreachable!("the root takes a seed")
    }

    fn seeded_root(&self, seed: u64) -> Option<Self::State> {
        Some((seed % 6, None))
    }

    fn turn(&self, &(die, guess): &Self::State) -> Turn<bool> {
        match guess {
            None => Turn::Decision(Player(0), vec![false, true]),
            Some(is_high) => Turn::Terminal(vec![f64::from(is_high == (die > 2)); self.payoffs]),
        }
    }

    fn play(&self, &(die, _): &Self::State, &guess: &bool) -> Self::State {
        (die, Some(guess))
    }

    fn infoset(&self, (die, _): &Self::State, _: Player) -> String {
        die.to_string()
    }
}

#[test]
fn a_game_that_draws_its_own_chance_is_only_sampled() {
    assert_refused(GameTree::build(&Guess { payoffs: 1 }, &Limits::default()), &["no tree", "`sampling`"]);
    let new = |payoffs| {
        Sampler::new(Guess { payoffs }, Scheme::new(Sampling::Outcome), &Options::default(), |_| {}).unwrap()
    };
    let mut sampler = new(1);
    sampler.run(&Stop::at_iterations(2000)).unwrap();
    assert_eq!(sampler.infosets().len(), 6);
    assert!(
        sampler.infosets().all(|infoset| infoset.frequencies()[usize::from(infoset.name() > "2")] > 0.99)
    );
    assert_refused(new(2).run(&Stop::at_iterations(1)), &["2 payoffs for 1 players"]);
}

#[test]
fn what_cannot_be_sampled_says_why() {
    let open = |name, options: &Options| Sampler::open(name, Scheme::new(Sampling::External), options);
    let mut dcfr = Options::default();
    dcfr.rule = Some(Rule::DCFR);
    assert_refused(open("kuhn_poker", &dcfr), &["`lcfr`", "not `dcfr`"]);
    for (name, what) in [
        ("liars_dice(numdice=6)", "bids"),
        ("goofspiel(num_cards=30)", "prizes and bids"),
        ("dark_hex(board_size=6)", "cells"),
    ] {
        assert_refused(open(name, &Options::default()), &[what, "even to be sampled"]);
    }
    assert_refused(
        open("goofspiel", &Options::default()).unwrap().run(&Stop::at_iterations(1)),
        &["use outcome sampling"],
    );
}
