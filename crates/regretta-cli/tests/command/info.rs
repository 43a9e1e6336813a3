//! `regretta info`. The sizes are OpenSpiel's.

use serde_json::json;

use crate::{assert_fields, assert_has, regretta};

#[test]
fn the_sizes_come_as_json_and_as_text() {
    assert_fields(
        &regretta("info leduc_poker --json").json(),
        json!({
            "game": "leduc_poker", "players": 2, "histories": 9457, "terminals": 5520, "infosets": [468, 468],
            "sequences": [1093, 1093], "payoff_span": 26.0, "guarantees_equilibrium": true,
        }),
    );
    assert_has(regretta("info leduc_poker").text(), &["9,457", "5,520", "468", "1,093"]);
}

#[test]
fn the_memory_given_is_what_a_solve_is_held_to() {
    let bytes =
        |options| regretta(&format!("info leduc_poker --json {options}")).json()["memory_bytes"].as_u64();
    let needed = bytes("").unwrap();
    assert!(bytes("--precision f32").unwrap() < needed);
    regretta(&format!("solve leduc_poker --iterations 1 --memory-limit {needed}")).text();

    let short = format!("leduc_poker --memory-limit {}", needed - 1);
    regretta(&format!("solve {short}")).assert_failed(2, &["memory limit"]);
    let info = regretta(&format!("info {short} --json"));
    assert_eq!(info.json()["memory_bytes"], needed);
    assert_has(&info.err, &["warning", "memory limit"]);
}

#[test]
fn several_games_get_a_line_each() {
    let ran = regretta("info chess kuhn_poker --json");
    let [chess, kuhn] = &ran.json_lines()[..] else { panic!("{ran:?}") };
    assert!(ran.code == Some(2) && chess["game"] == "chess" && chess["error"].is_string(), "{ran:?}");
    assert_fields(kuhn, json!({ "game": "kuhn_poker", "histories": 58 }));
}
