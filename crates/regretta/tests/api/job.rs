//! A job, from its source to its last save.

use std::fs;
use std::path::Path;
use std::time::Duration;

use regretta::job::{Event, Job, Outcome, SolveSummary, Start};
use regretta::{AnySolution, Device, GameTree, Solution, Solver, Source, Stop, StoppedBy, Strategy, Updates};

use crate::{RIVER, assert_identical, assert_refused, assert_same_bits, load, on, run, solve, spot};

fn job(iterations: u64, out: Option<&Path>) -> Job {
    let mut job = Job::default();
    job.device = Device::Cpu;
    job.stop = Some(Stop::at_iterations(iterations));
    job.out = out.map(Into::into);
    job
}

fn tree(solution: AnySolution) -> Solution<GameTree> {
    match solution {
        AnySolution::Tree(solution) => solution,
        AnySolution::Spot(_) => panic!("the solution is a spot's"),
    }
}

fn saved(path: &Path) -> Solution<GameTree> {
    Solution::load(path, &on(Device::Cpu).limits).unwrap()
}

/// Solves a source, and also returns the names of the events without repeats.
fn watch(job: &Job, source: impl AsRef<std::ffi::OsStr>) -> (Outcome, Vec<String>) {
    let mut names = Vec::new();
    let note =
        |event: Event| names.push(format!("{event:?}").chars().take_while(|c| c.is_alphabetic()).collect());
    let outcome = job.solve(source, note).unwrap();
    names.dedup();
    (outcome, names)
}

#[test]
fn every_kind_of_source_opens_by_its_name() {
    let folder = tempfile::tempdir().unwrap();
    let options = on(Device::Cpu);
    let open = |name: &str| regretta::open(folder.path().join(name), &options);
    fs::write(folder.path().join("a.TOML"), RIVER).unwrap();
    load("kuhn_poker").write_efg(fs::File::create(folder.path().join("a.efg")).unwrap()).unwrap();
    solve(&spot(RIVER), &options, 3).save(folder.path().join("a.rgt")).unwrap();
    assert!(matches!(open("a.TOML"), Ok(Source::Spot(spot)) if spot.pot() == 10.0));
    assert!(matches!(open("a.efg"), Ok(Source::Tree(game)) if game.sizes().terminals == 30));
    assert!(matches!(open("a.rgt"), Ok(Source::Solution(AnySolution::Spot(old))) if old.iterations() == 3));
    assert_refused(open("missing.rgt"), &["missing.rgt"]);
}

#[test]
fn a_job_resumes_its_file_to_the_result_of_one_solve_and_refuses_another_s() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.rgt");
    assert_eq!(watch(&job(20, Some(&path)), "kuhn_poker").1, ["Started", "Progress", "Stopped", "Saving"]);
    let (outcome, events) = watch(&job(50, Some(&path)), "kuhn_poker");
    assert_eq!(events, ["Started", "Resumed", "Progress", "Stopped", "Saving"]);
    assert_eq!(outcome.saved.unwrap().unwrap(), path);
    assert_same_bits(&saved(&path), &solve(&load("kuhn_poker"), &on(Device::Cpu), 50), "resumed");
    assert_refused(job(5, Some(&path)).solve("leduc_poker", |_| {}), &["another game", "`overwrite`"]);
}

#[test]
fn a_solution_keeps_its_method_unless_another_is_asked_for_and_is_saved_back_only_in_place() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.rgt");
    let mut first = job(10, Some(&path));
    first.method.updates = Some(Updates::Simultaneous);
    first.solve("kuhn_poker", |_| {}).unwrap();

    let mut second = job(30, None);
    second.method.strategy = Some(Strategy::Current);
    let (outcome, events) = watch(&second, &path);
    let summary = SolveSummary::new(&outcome.solution);
    assert_eq!((summary.updates, summary.strategy), (Updates::Simultaneous, Strategy::Current));
    assert_eq!((events[0].as_str(), saved(&path).iterations()), ("Warning", 10));
    second.in_place = true;
    second.solve(&path, |_| {}).unwrap();
    assert_eq!(saved(&path).iterations(), 30);
}

#[test]
fn a_cancelled_job_saves_and_the_next_resumes_towards_its_goal() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.rgt");
    let first = job(500, Some(&path));
    let cancel = |event: Event| {
        if matches!(event, Event::Progress(..)) {
            first.cancel.cancel();
        }
    };
    first.solve("kuhn_poker", cancel).unwrap();
    assert_eq!(saved(&path).stopped_by(), StoppedBy::Interrupt);
    assert_eq!(tree(Job::default().solve(&path, |_| {}).unwrap().solution).iterations(), 500);
}

#[test]
fn checkpoints_and_reads_on_the_way_are_those_of_shorter_solves_and_change_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.rgt");
    let shorter = |iterations| solve(&load("kuhn_poker"), &on(Device::Cpu), iterations);
    let mut job = job(40, Some(&path));
    job.checkpoint_every = Some(Duration::ZERO);
    let mut checkpoints = 0;
    let check = |event: Event| match event {
        Event::Progress(progress, mut running) => {
            assert_same_bits(&tree(running.solution().unwrap()), &shorter(progress.iterations), "running");
        }
        Event::Checkpoint { path, iterations, .. } => {
            checkpoints += 1;
            assert_same_bits(&saved(path), &shorter(iterations), "checkpoint");
        }
        _ => {}
    };
    assert_same_bits(&tree(job.solve("kuhn_poker", check).unwrap().solution), &shorter(40), "end");
    assert!(checkpoints > 0);
    job.out = None;
    assert_refused(job.solve("kuhn_poker", |_| {}), &["needs a file to save to"]);
}

#[test]
fn a_solver_that_runs_several_times_catches_up_with_a_file_that_is_further_along() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.rgt");
    let game = load("kuhn_poker");
    let mut solver = Solver::new(&game, &on(Device::Cpu)).unwrap();
    for iterations in [10, 20] {
        let (prepared, further) = job(iterations, Some(&path)).prepare_solver(&solver, None).unwrap();
        assert!(further.is_none());
        assert_refused(job(5, Some(&path)).prepare(Start::Game(game.clone())), &["another solve"]);
        prepared.run(&mut solver, |_| {}).unwrap();
        assert_eq!(saved(&path).iterations(), iterations);
    }
    solver.reset().unwrap();
    run(&mut solver, 5);
    let (_, further) = job(30, Some(&path)).prepare_solver(&solver, None).unwrap();
    assert_eq!(further.unwrap().iterations(), 20);
}

#[test]
fn a_queue_batches_small_spots_and_returns_every_outcome_in_order() {
    let folder = tempfile::tempdir().unwrap();
    let [river, missing] = ["a.toml", "missing.toml"].map(|name| folder.path().join(name));
    fs::write(&river, RIVER).unwrap();
    let names = [&river, &missing, &river, Path::new("kuhn_poker"), Path::new("leduc_poker")];
    let job = job(5, None);
    let mut queue = job.queue(names).unwrap();
    let mut starts = Vec::new();
    let mut next = || {
        queue.solve_next(|index, event| {
            if matches!(event, Event::Started { .. }) {
                starts.push(index);
            }
        })
    };
    let alone = solve(&spot(RIVER), &on(Device::Cpu), 5);
    for expected in 0..4 {
        let (index, result) = next().unwrap();
        assert_eq!(index, expected);
        match (index, result.map(|outcome| outcome.solution)) {
            (0 | 2, Ok(AnySolution::Spot(solution))) => assert_identical(&solution, &alone, "batched"),
            (1, result) => assert_refused(result, &["missing.toml"]),
            (3, Ok(AnySolution::Tree(solution))) => assert_eq!(solution.iterations(), 5),
            other => panic!("{other:?}"),
        }
    }
    job.cancel.cancel();
    assert!(next().is_none());
    assert_eq!(starts, [0, 3]);
    assert_refused(self::job(5, Some(&folder.path().join("a.rgt"))).queue(names), &["one file"]);
}
