//! Sampling, records, and games in which a player forgets.

use serde_json::json;

use crate::{Folder, assert_fields, assert_has, regretta};

#[test]
fn a_sampled_solve_is_exact_where_the_tree_fits_and_its_file_is_a_solution_that_resumes() {
    let folder = Folder::with(&[]);
    let solve = |arguments: &str| folder.regretta(&format!("solve {arguments} --json")).json();
    let whole = solve("leduc_poker --sampling outcome --seed 7 --iterations 3000");
    assert_fields(&whole, json!({"sampling": "outcome", "seed": 7, "rule": "cfr", "lower_bound": null}));
    solve("leduc_poker --sampling outcome --seed 7 --iterations 1001 --out a.rgt");
    assert_eq!(solve("a.rgt --iterations 3000")["nash_conv"], whole["nash_conv"]);
    assert_eq!(folder.regretta("info a.rgt --json").json()["nash_conv"], whole["nash_conv"]);
    assert_has(folder.regretta("show a.rgt --infoset Kh").text(), &["check", "bet"]);

    folder
        .regretta("solve a.rgt --sampling external")
        .assert_failed(2, &["outcome sampling with the seed 7"]);
    folder
        .regretta("solve leduc_poker --sampling outcome --out a.rgt")
        .assert_failed(2, &["seed 7", "--overwrite"]);
    folder.regretta("solve leduc_poker --out a.rgt").assert_failed(2, &["not replaced"]);
}

#[test]
fn a_game_that_is_too_large_names_sampling_and_then_gets_a_labelled_bound() {
    let game = "liars_dice(numdice=2)";
    regretta(&format!("solve {game}")).assert_failed(2, &["histories", "--sampling"]);
    let sample = format!("solve {game} --sampling outcome --iterations 300");
    let answer = regretta(&format!("{sample} --json")).json();
    assert_fields(&answer, json!({"nash_conv": null, "exploitability": null, "iterations": 300}));
    assert!(answer["lower_bound"]["nash_conv"].as_f64().unwrap() > 0.0);
    assert_has(
        regretta(&sample).text(),
        &["Exploitability unknown", "Sampled lower bound", "may be far more"],
    );
    regretta(&format!("{sample} --target 0.1")).assert_failed(2, &["a target", "tree"]);
    let full =
        regretta(&format!("solve {game} --sampling external --memory-limit 5MB --bound-iterations 0 --json"));
    assert_fields(&full.json(), json!({"stopped_by": "memory", "lower_bound": null}));
}

#[test]
fn a_record_has_the_figures_of_solves_that_stop_there() {
    for method in ["--rule mmd --strategy current", "--sampling external"] {
        let record = regretta(&format!("solve kuhn_poker {method} --record 1,2,30 --json")).json();
        let alone = regretta(&format!("solve kuhn_poker {method} --iterations 30 --json")).json();
        assert_fields(&record["history"][2], json!({"iteration": 30, "nash_conv": alone["nash_conv"]}));
    }
    regretta("solve kuhn_poker --record 5,2").assert_failed(2, &["ascend"]);
}

#[test]
fn a_game_that_forgets_is_refined_or_keyed_and_says_so() {
    let solve = |how: &str| regretta(&format!("solve goofspiel(num_cards=4) --iterations 3 {how}"));
    assert_has(&solve("").err, &["refined to perfect recall"]);
    assert_has(&solve("--recall keyed").err, &["share", "full game"]);
    assert_has(&regretta("info goofspiel(num_cards=4)").err, &["refined to perfect recall"]);
}
