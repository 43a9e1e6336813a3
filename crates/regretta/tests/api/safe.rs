//! Re-solving that keeps the opponent's values.

use std::ops::ControlFlow;

use regretta::holdem::{Changes, Spot};
use regretta::job::{Job, SubgameRequest};
use regretta::{
    AnySolution, Derivation, Device, Limits, Options, Player, Precision, Rule, SaveOptions, Solution,
    Solvable, Stop, StoppedBy, Target,
};
use tempfile::TempDir;

use crate::subgames::{POLAR, changes, solve, solved, to_per_cent};
use crate::{CUDA, assert_near, assert_refused, on};

const TURN: &str = r#"
    board = "Js 8d 4s 2c"
    pot = 100
    stack = 300
    ranges = { oop = "88, AJs, KJs, T9s, 76s, A5s", ip = "JJ, QQ, 99, AQs, QTs, 65s" }
    turn = { bet = "75%" }
    river = { bet = "75%", raise = "allin" }
"#;

/// Against a balanced shove every call is as good as any other, so a subgame alone cannot find the third that keeps the
/// bluffs from gaining.
#[test]
fn a_safe_re_solve_finds_the_calls_that_an_unsafe_one_loses() {
    let parent = solved(POLAR, to_per_cent(0.001));
    let calls = |solution: &Solution<Spot>| solution.node("").unwrap().frequencies[1];
    assert!((calls(&solve(&parent.subgame("allin").unwrap(), to_per_cent(0.005))) - 1.0 / 3.0).abs() > 0.1);
    for device in [Device::Cpu, Device::Reference] {
        let subgame = parent.safe_subgame("allin", &Changes::default(), &Limits::default()).unwrap();
        let safe = subgame.solve(&on(device), &to_per_cent(0.005)).unwrap();
        assert!((calls(&safe) - 1.0 / 3.0).abs() < 0.005, "{}", calls(&safe));
        assert!(matches!(safe.derivation(), Some(Derivation::Safe { tolerance, .. }) if tolerance <= 0.015));
        assert_eq!((safe.stopped_by(), safe.can_resume()), (StoppedBy::Target, false));
    }
}

/// The threes were worth nothing. A bet of half the pot keeps them there only if two thirds of the hands call.
#[test]
fn a_bet_that_the_tree_lacks_gets_the_answer_that_leaves_it_no_profit() {
    let parent = solved(POLAR, to_per_cent(0.001));
    let subgame = parent.safe_subgame("", &changes(&[], "bet 50"), &Limits::default()).unwrap();
    assert_refused(subgame.clone().only_for(Player(0)), &["cannot be made safe for the player who takes it"]);
    let safe = subgame.solve(&Options::default(), &to_per_cent(0.005)).unwrap();
    assert!(matches!(safe.derivation(), Some(Derivation::Safe { only: Some(1), .. })));
    let node = safe.node("bet 50").unwrap();
    assert!(!node.refined);
    // The aces were worth 100 + 200 / 3, which no frequency of calls gives them here.
    assert!(node.frequencies[1] > 2.0 / 3.0 - 0.005, "{:?}", node.frequencies);
}

#[test]
fn rivers_that_a_file_left_out_keep_the_whole_strategy_within_their_tolerance() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("turn.rgt");
    let whole = solved(TURN, to_per_cent(0.05));
    let mut save = SaveOptions::default();
    save.no_rivers = true;
    whole.save_with(&path, &save).unwrap();
    let without = Solution::<Spot>::load(&path, &Limits::default()).unwrap();
    let evaluation = whole.game().evaluate_policy(without.policy(), &Options::default()).unwrap();
    // The rivers are solved to 0.1% of the pot of 100.
    let exploitability = evaluation.exploitability();
    assert!(exploitability <= whole.exploitability() + 0.1, "{exploitability}");
}

#[test]
#[ignore = "needs a GPU"]
fn a_gpu_solves_subgames_to_the_values_of_the_cpu_also_safely() {
    let parent = solved(TURN, to_per_cent(0.05));
    let stop = to_per_cent(0.1);
    for line in ["check", "check, check", "check, check, 3h, check"] {
        let subgame = parent.safe_subgame(line, &Changes::default(), &Limits::default()).unwrap();
        let [on_cpu, on_gpu] = [on(Device::Cpu), on(CUDA)].map(|options| {
            [
                regretta::solve(subgame.spot(), &options, &stop).unwrap(),
                subgame.solve(&options, &stop).unwrap(),
            ]
        });
        for (expected, got) in on_cpu.iter().zip(&on_gpu) {
            assert_eq!((got.device(), got.stopped_by()), (CUDA, StoppedBy::Target));
            assert_near(got.values(), expected.values(), 0.4, line);
            assert_eq!(got.root_strategy().count(), expected.root_strategy().count());
        }
    }
}

#[test]
fn an_interrupt_leaves_both_players_a_trained_strategy() {
    let parent = solved(TURN, to_per_cent(0.5));
    let subgame = parent.safe_subgame("check", &Changes::default(), &Limits::default()).unwrap();
    let watch = |progress: &regretta::Progress| {
        if progress.iterations >= 60 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let solution = subgame.solve_with(&Options::default(), &Stop::NEVER, watch).unwrap();
    assert_eq!(solution.stopped_by(), StoppedBy::Interrupt);
    assert!(solution.exploitability_pct_pot() < 5.0, "{}", solution.exploitability_pct_pot());
}

#[test]
fn a_job_saves_a_safe_re_solve_and_replaces_neither_its_parent_nor_another_file() {
    let folder = TempDir::new().unwrap();
    let [parent, out] = ["parent.rgt", "out.rgt"].map(|name| folder.path().join(name));
    solved(POLAR, to_per_cent(0.001)).save(&parent).unwrap();
    let mut request = SubgameRequest::default();
    request.line = "allin".into();
    request.safe = true;
    let mut job = Job::default();
    job.out = Some(out.clone());
    let AnySolution::Spot(solution) = job.solve_subgame(&parent, &request, |_| {}).unwrap().solution else {
        panic!("it is a spot");
    };
    let loaded = Solution::<Spot>::load(&out, &Limits::default()).unwrap();
    assert!(loaded.derivation().is_some());
    assert_eq!(loaded.derivation(), solution.derivation());
    assert_eq!(loaded.node("").unwrap().frequencies, solution.node("").unwrap().frequencies);

    let refusal = |job: &Job| job.solve_subgame(&parent, &request, |_| {}).unwrap_err().to_string();
    assert!(refusal(&job).contains("a safe re-solve resumes nothing"));
    job.out = Some(parent.clone());
    job.save.overwrite = true;
    assert!(refusal(&job).contains("the solution whose subgame is solved"));
}

#[test]
fn a_safe_job_announces_its_save_and_warns_of_a_compact_file_that_misses_the_target() {
    // The equilibrium calls with 10/17 of the queens, which is no whole number of steps.
    let text = "board = 'Ks 9d 7h 4c 2s'\npot = 10\nstack = 7\nranges = { oop = 'AA, 33', ip = 'QQ' }\nriver.oop.bet = 'allin'";
    let folder = TempDir::new().unwrap();
    let mut job = Job::default();
    job.method.precision = Some(Precision::F64);
    job.method.rule = Some(Rule::PCFR_PLUS);
    let parent =
        regretta::solve(&crate::spot(text), &job.options(), &Stop::at_target(Target::Absolute(1e-8)))
            .unwrap();
    let subgame = parent.safe_subgame("", &Changes::default(), &Limits::default()).unwrap();
    job.stop = Some(Stop::at_target(Target::Absolute(1e-6)));
    job.out = Some(folder.path().join("a.rgt"));
    job.save.compact = true;
    let mut events = Vec::new();
    job.solve_safely(&subgame, |event| events.push(format!("{event:?}"))).unwrap().saved.unwrap().unwrap();
    let [.., saving, warning] = &events[..] else { panic!("{events:?}") };
    assert!(
        saving.starts_with("Saving") && warning.contains("misses its solve's target"),
        "{saving}, {warning}"
    );

    job.save.overwrite = true;
    job.cancel.cancel();
    let outcome = job.solve_safely(&subgame, |_| {}).unwrap();
    assert!(outcome.saved.unwrap().is_ok() && outcome.compact_exploitability.is_some());
}
