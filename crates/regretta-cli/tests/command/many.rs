//! `regretta solve` with several spots, and `regretta bench --dot`.

use serde_json::Value;

use crate::{Folder, Ran, TURN, assert_has, assert_seconds, command, reserve_gpu};

fn folder() -> Folder {
    let river = |card: &str| TURN.replace("Qc\"", &format!("Qc {card}\"")).replace("turn = ", "# ");
    Folder::with(&[
        ("a.toml", &river("2s")),
        ("b.toml", &river("Ah")),
        ("turn.toml", TURN),
        ("bad.toml", "pot = 1"),
    ])
}

fn assert_lines_are_those_of_single_solves(device: &str) {
    let (folder, options) = (folder(), format!("--target 0.5% --device {device} --json --all-infosets"));
    let games = ["b.toml", "bad.toml", "turn.toml", "a.toml", "kuhn_poker", "a.toml", "missing.toml"];
    let ran = folder.regretta(&format!("solve {} {options}", games.join(" ")));
    let lines = ran.json_lines();
    assert!(ran.code == Some(2) && lines.len() == games.len(), "{ran:?}");
    for (game, mut line) in games.into_iter().zip(lines) {
        assert_eq!(line["game"], game);
        assert_eq!(line["error"].is_string(), ["bad.toml", "missing.toml"].contains(&game), "{line}");
        if line["error"].is_null() {
            assert_seconds(&line, &["load", "compile", "solve"]);
            let mut single = folder.regretta(&format!("solve {game} {options}")).json();
            (line["seconds"], single["seconds"]) = (Value::Null, Value::Null);
            assert_eq!(line, single);
        }
    }
}

#[test]
fn the_lines_are_those_of_single_solves_in_order() {
    assert_lines_are_those_of_single_solves("cpu");
}

#[test]
#[ignore = "needs a GPU"]
fn the_lines_are_those_of_single_solves_on_the_gpu() {
    let _gpu = reserve_gpu();
    assert_lines_are_those_of_single_solves("cuda");
}

#[test]
fn more_spots_than_the_memory_holds_go_in_several_batches() {
    let folder = folder();
    let limit = folder.regretta("info a.toml --json").json()["memory_bytes"].as_u64().unwrap() + 500_000;
    let ran = folder
        .regretta(&format!("solve {} --iterations 2 --memory-limit {limit} --json", "a.toml ".repeat(300)));
    assert_eq!(ran.text().lines().count(), 300);
}

#[test]
#[cfg(unix)]
fn ctrl_c_prints_the_spots_under_way_and_skips_the_rest() {
    use std::io::{BufRead, BufReader};
    use std::process::Stdio;

    let folder = folder();
    let mut solve =
        command("solve a.toml b.toml turn.toml kuhn_poker --device cpu --threads 2 --time-limit 60s --json");
    let mut child =
        solve.current_dir(&folder.0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut progress, mut line) = (BufReader::new(child.stderr.take().unwrap()), String::new());
    progress.read_line(&mut line).unwrap();
    // SAFETY: no memory is involved, and the child has not been waited for, so the id is still its own.
    assert_eq!(unsafe { libc::kill(child.id() as libc::pid_t, libc::SIGINT) }, 0);
    let output = child.wait_with_output().unwrap();
    assert_has(&line, &["0 of 3 spots solved"]);
    let ran = Ran { code: output.status.code(), out: String::from_utf8(output.stdout).unwrap(), err: line };
    let endings: Vec<_> =
        ran.json_lines().iter().map(|line| format!("{} {}", line["game"], line["stopped_by"])).collect();
    assert_eq!(endings, [r#""a.toml" "interrupt""#, r#""b.toml" "interrupt""#]);
    assert_eq!(ran.code, Some(130));
}

#[test]
fn there_is_no_graph_to_write_without_a_gpu() {
    let folder = Folder::with(&[]);
    let mut bench = command("bench kuhn_poker --dot a.dot");
    Ran::of(bench.current_dir(&folder.0).env("CUDA_VISIBLE_DEVICES", "-1"))
        .assert_failed(1, &["graph", "GPU"]);
    folder.regretta("bench kuhn_poker --dot a.dot --device cpu").assert_failed(2, &["only a GPU"]);
    assert!(folder.names().is_empty());
}

#[test]
#[ignore = "needs a GPU"]
fn the_graph_names_the_solvers_kernels() {
    let (_gpu, folder) = (reserve_gpu(), folder());
    for (game, kernel) in
        [("a.toml", "evaluate_terminals"), ("turn.toml", "collect"), ("kuhn_poker", "resident_stretch")]
    {
        folder.regretta(&format!("bench {game} --dot a.dot --time-per-path 0")).text();
        assert_has(&String::from_utf8(folder.read("a.dot")).unwrap(), &["digraph", kernel]);
    }
}
