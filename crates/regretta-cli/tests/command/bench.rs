//! `regretta bench`: what it reports, and not how fast anything is.

use serde_json::{Value, json};

use crate::{Ran, assert_fields, assert_has, assert_seconds, command, regretta, reserve_gpu};

#[test]
fn the_cpu_ladder_separates_loading_compiling_warm_up_and_steady_state() {
    let report = regretta("bench kuhn_poker --device cpu --rule cfr+ --time-per-path 10ms --json").json();
    assert_fields(
        &report,
        json!({ "game": "kuhn_poker", "rule": "cfr+", "precision": "f64", "gpu": null, "break_even_iterations": null }),
    );
    assert_seconds(&report, &["load", "compile"]);
    assert_eq!(names(&report), ["reference", "cpu"]);
    for path in paths(&report) {
        assert_seconds(path, &["setup", "warm_up", "iteration", "evaluation"]);
        assert_fields(path, json!({ "threads": 1, "launches_per_iteration": 0.0 }));
    }
}

#[test]
fn a_large_game_is_also_timed_on_threads() {
    let report = regretta("bench liars_dice --device cpu --threads 2 --time-per-path 0 --json").json();
    assert_eq!(paths(&report).map(|path| &path["threads"]).collect::<Vec<_>>(), [1, 1, 2]);
}

#[test]
fn without_a_gpu_its_paths_are_shown_as_skipped() {
    let ran = Ran::of(command("bench kuhn_poker --time-per-path 10ms").env("CUDA_VISIBLE_DEVICES", "-1"));
    assert_has(ran.text(), &["reference", "CPU", "launches/iteration", "GPU paths were skipped"]);
}

#[test]
fn a_solution_is_no_game_to_time() {
    regretta("bench a.rgt").assert_failed(2, &["a.rgt: `bench` takes a game"]);
}

#[test]
#[ignore = "needs a GPU"]
fn replaying_and_fusing_save_launches() {
    let _gpu = reserve_gpu();
    let report = regretta("bench leduc_poker --device cuda --threads 1 --time-per-path 200ms --json").json();
    assert_eq!(names(&report), ["reference", "cpu", "gpu_eager", "gpu_replay", "gpu_fused"]);
    assert!(report["gpu"].is_string(), "{report}");
    assert_seconds(&report, &["gpu_start"]);
    let launches: Vec<_> =
        paths(&report).filter_map(|path| path["launches_per_iteration"].as_f64()).collect();
    let [.., eager, replay, fused] = launches[..] else { panic!("{report}") };
    // On a busy GPU a timed stretch may be one iteration, which is one launch either way.
    assert!(eager > replay && replay >= fused && fused > 0.0, "{report}");
}

fn paths(report: &Value) -> impl Iterator<Item = &Value> {
    report["paths"].as_array().unwrap().iter()
}

fn names(report: &Value) -> Vec<&Value> {
    paths(report).map(|path| &path["path"]).collect()
}
