//! `regretta info` and `regretta export` on hold'em spots.

use serde_json::json;

use crate::{Folder, assert_fields, assert_has, assert_near, regretta};

/// OOP has the nuts or nothing, and by betting the pot gets three quarters of it.
const POLAR: &str = r#"board = "Ks 9d 7h 4c 2s"
pot = 100
stack = 100
ranges = { oop = "AA,33", ip = "QQ" }
river.oop.bet = ["100%"]
"#;

#[test]
fn the_size_of_a_spot_comes_as_json_and_as_text() {
    let folder = Folder::with(&[("spot.TOML", POLAR)]);
    let info = folder.regretta("info spot.TOML --json").json();
    assert_fields(
        &info,
        json!({
            "players": 2, "combos": [12, 6], "decision_nodes": { "flop": 0, "turn": 0, "river": 3 },
            "root_actions": ["check", "allin 100"], "entries": 36, "suits_cfr": true,
            "guarantees_equilibrium": false,
        }),
    );
    let memory = &info["memory_bytes_by_precision"];
    assert_eq!(info["memory_bytes"], memory["f32"]);
    assert_eq!(folder.regretta("info spot.TOML --json --precision 16").json()["memory_bytes"], memory["16"]);
    assert!(memory["16"].as_u64() < memory["f64"].as_u64());
    assert_has(
        folder.regretta("info spot.TOML").text(),
        &["12 OOP, 6 IP", "check, allin 100", "precision 16"],
    );
}

#[test]
fn faults_and_warnings_name_the_line() {
    let [bad, merged] = [POLAR.replace("stack", "stak"), POLAR.replace("\"100%\"", "100, 200")];
    let folder = Folder::with(&[("bad.toml", &bad), ("merged.toml", &merged)]);
    folder.regretta("info bad.toml").assert_failed(2, &["bad.toml:3: ", "`stack`"]);
    let ran = folder.regretta("info merged.toml --memory-limit 1kB");
    ran.text();
    assert_has(&ran.err, &["warning: merged.toml: line 5: `100%` and `200%`", "memory limit"]);
}

#[test]
fn info_checks_the_locks_if_the_tree_fits() {
    let lock = |line: &str| format!("{POLAR}[[lock]]\nline = '{line}'\nstrategy = 'call 100'");
    let [good, bad, long] = ["bet", "bet 50", &"bet,".repeat(1025)].map(lock);
    let folder = Folder::with(&[("good.toml", &good), ("bad.toml", &bad), ("long.toml", &long)]);
    assert_eq!(folder.regretta("info good.toml --json").json()["entries"], 36);
    folder.regretta("info bad.toml").assert_failed(2, &["bad.toml:8: ", "no `bet 50` at the root"]);
    folder.regretta("info long.toml").assert_failed(2, &["long.toml:8: ", "4096 bytes"]);
    assert_has(&folder.regretta("info bad.toml --memory-limit 10").err, &["the locks are not checked"]);
}

#[test]
fn an_exported_spot_solves_to_its_value() {
    let folder = Folder::with(&[("spot.toml", POLAR)]);
    folder.regretta("export spot.toml --out spot.efg").text();
    assert_near(
        &folder.regretta("solve spot.efg --target 1e-4 --json").json()["values"],
        &[75.0, 25.0],
        1e-3,
    );
}

#[test]
fn sixteen_bits_are_refused_for_other_games() {
    for command in ["solve", "info", "bench"] {
        regretta(&format!("{command} kuhn_poker --precision 16")).assert_failed(2, &["hold'em spots only"]);
    }
}
