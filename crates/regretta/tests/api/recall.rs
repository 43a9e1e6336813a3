//! Games in which a player forgets, and abstractions.

use regretta::job::Job;
use regretta::sampling::{Sampler, Scheme};
use regretta::{
    Device, GameTree, Options, Recall, Rule, Sampling, SaveOptions, Solvable, Solver, Stop, Target,
};

use crate::sketch::{blind, choose, pay};
use crate::{CUDA, assert_near, assert_refused, assert_same_bits, load, on, reloaded, run, solve};

/// The driver must leave at the second of two exits that look alike.
const DRIVER: &str = r#"EFG 2 R "Driver" { "Driver" } ""
    p "" 1 1 "exit" { "leave" "go on" } 0
    t "" 1 "" { 0 }
    p "" 1 1 0
    t "" 2 "" { 4 }
    t "" 3 "" { 1 }"#;

fn with(recall: Option<Recall>) -> Options {
    let mut options = on(Device::Cpu);
    options.recall = recall;
    options
}

#[test]
fn a_player_who_forgets_their_own_move_is_given_it_back() {
    let game = blind(1, |moves| if moves.len() < 2 { choose(0, "ab") } else { pay(&[1.0]) }).unwrap();
    let names: Vec<_> = game.infosets().map(|infoset| (infoset.name(), infoset.key())).collect();
    assert_eq!(
        names,
        [("move 1", "move 1"), ("move 2 (recall 1)", "move 2"), ("move 2 (recall 2)", "move 2")]
    );
    assert_eq!((game.refined(), game.as_keyed().unwrap().buckets()), (2, Some(2)));
    let warnings = regretta::job::warnings(&game, &Options::default(), &Stop::default());
    assert!(warnings[0].contains("2 of its 3 infosets"), "{warnings:?}");
    assert_eq!(load("leduc_poker").refined(), 0);
}

#[test]
fn a_gambit_file_that_forgets_is_refused_unless_a_way_out_is_chosen() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("driver.efg");
    std::fs::write(&path, DRIVER).unwrap();
    assert_refused(
        GameTree::load_for(&path, &with(None)),
        &["perfect recall", "`exit`", "`recall`", "refine", "keyed"],
    );

    let solved = |recall| solve(&GameTree::load_for(&path, &with(Some(recall))).unwrap(), &with(None), 2000);
    assert_near(solved(Recall::Refine).values(), &[4.0], 1e-6, "with recall");
    // Going on with the probability p pays 4p(1 − p) + p², which is highest at 2/3.
    let keyed = solved(Recall::Keyed);
    for infoset in keyed.infosets() {
        assert_near(infoset.frequencies(), &[1.0 / 3.0, 2.0 / 3.0], 0.01, infoset.name());
    }
    assert_near(&[keyed.values()[0], keyed.best_response_values()[0]], &[4.0 / 3.0, 4.0], 1e-3, "as keyed");
    assert!(!keyed.guarantees_equilibrium());

    for sampling in [Sampling::External, Sampling::Outcome] {
        let mut sampler = Sampler::open(&path, Scheme::new(sampling), &with(Some(Recall::Keyed))).unwrap();
        sampler.run(&Stop::at_iterations(20_000)).unwrap();
        assert_near(&sampler.evaluate().unwrap().unwrap().values, &[4.0 / 3.0], 0.01, "sampled");
    }

    let saved = folder.path().join("driver.rgt");
    keyed.save(&saved).unwrap();
    let mut job = Job::default();
    job.method.recall = Some(Recall::Keyed);
    job.open(&saved).unwrap();
    job.method.recall = Some(Recall::Refine);
    assert_refused(job.open(&saved), &["as it is keyed", "`recall`"]);
}

#[test]
fn an_abstraction_that_loses_nothing_solves_the_game() {
    let game = load("leduc_poker")
        .abstracted(|infoset| infoset.name().replace("h:", ":").replace("s:", ":"))
        .unwrap();
    assert!(game.buckets().unwrap() < 500);
    let solution = regretta::solve(&game, &with(None), &Stop::at_target(Target::Absolute(1e-3))).unwrap();
    assert_near(solution.values(), &[-0.085606, 0.085606], 2e-3, "Leduc's value");
    let [one, other] =
        ["Kh: check, bet", "Ks: check, bet"].map(|name| solution.infoset(name, None).unwrap().frequencies());
    assert_eq!(one, other);
}

#[test]
fn an_abstraction_is_judged_in_the_full_game_and_stays_with_its_file() {
    let full = load("kuhn_poker");
    // Nobody looks at their card.
    let game = full.abstracted(|infoset| &infoset.name()[1..]).unwrap();
    let mut solver = Solver::new(&game, &with(None)).unwrap();
    let early = run(&mut solver, 20);
    let judged = full.evaluate_policy(early.policy(), &with(None)).unwrap();
    assert_near(&[early.nash_conv()], &[judged.nash_conv], 1e-12, "NashConv");
    assert!(early.nash_conv() > 0.3);

    let (loaded, folder) = reloaded(&early, &SaveOptions::default());
    let resumed = run(&mut Solver::resume(&loaded, &loaded.options()).unwrap(), 50);
    assert_same_bits(&resumed, &run(&mut solver, 50), "resumed");
    assert_refused(solve(&full, &with(None), 60).save(folder.path().join("a.rgt")), &["another game"]);
}

#[test]
fn what_an_abstraction_cannot_do_is_refused() {
    let game = load("kuhn_poker");
    assert_refused(game.abstracted(|_| 0), &["same actions", "check, bet", "fold, call"]);
    let game = game.abstracted(|infoset| &infoset.name()[1..]).unwrap();
    assert_refused(Solver::new(&game, &on(CUDA)), &["an abstraction", "CPU"]);
    let mut options = with(None);
    options.rule = Some(Rule::MMD);
    assert_refused(Solver::new(&game, &options), &["no abstraction"]);
}
