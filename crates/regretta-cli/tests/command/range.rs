//! `regretta range`

use std::fs;

use serde_json::json;

use crate::{Folder, Ran, assert_fields, assert_has, command, regretta};

#[test]
fn json_has_the_total_and_each_combo_that_is_held() {
    assert_fields(
        &regretta("range KhAh,QcQd:0.25,JJ:0 --json").json(),
        json!({ "weight": 1.25, "combos": { "AhKh": 1.0, "QdQc": 0.25 }, "text": "QdQc:0.25,AhKh" }),
    );
}

#[test]
fn a_pipe_gets_a_plain_grid_with_suited_hands_above_the_diagonal() {
    let ran = regretta("range AA,AKs,AQs:0.001,AKo:0.5,KsKh,KQs:0.999");
    assert_has(ran.text(), &["31 combos with a total weight of 21.00, 1.58% of all hands"]);
    let rows: Vec<Vec<_>> = ran.out.lines().map(|line| line.split_whitespace().take(5).collect()).collect();
    assert_eq!(rows[3..5], [["A", "AA", "AKs", "<1%", "."], ["K", "50%", "17%", ">99%", "."]]);
    assert!(!ran.out.contains('\x1b'));
}

#[test]
fn colours_can_be_forced_and_fit_in_80_columns() {
    let ran = Ran::of(command("range 22+,AKs:0.5").env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR"));
    assert_has(ran.text(), &["\x1b[", "AQo", "32s"]);
    assert!(ran.out.lines().all(|line| console::measure_text_width(line) <= 80), "{ran:?}");
}

#[test]
fn an_empty_text_and_one_with_a_leading_hyphen_reach_the_parser() {
    Ran::of(command("range").arg("")).assert_failed(2, &["empty"]);
    regretta("range -AA --json").assert_failed(2, &["`-AA` is not a hand"]);
    regretta("range --json --AA").assert_failed(2, &["`--AA` is not a hand"]);
}

#[test]
fn a_file_may_be_in_any_encoding_that_windows_saves() {
    let marked = "\u{feff}QQ–JJ\r\nAKs\r\n";
    let folder = Folder::with(&[]);
    for bytes in [
        marked.as_bytes().to_vec(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        b"QQ\x96JJ\r\nAKs\r\n".to_vec(),
    ] {
        fs::write(folder.0.path().join("open.txt"), bytes).unwrap();
        assert_fields(
            &folder.regretta("range --file open.txt --json").json(),
            json!({ "text": "QQ-JJ,AKs" }),
        );
    }
}

#[test]
fn a_faulty_file_is_named() {
    let huge = "AA,".repeat(400_000);
    let folder = Folder::with(&[("plus.txt", "AA\nT9s+"), ("unmarked.txt", "A\0A\0"), ("huge.txt", &huge)]);
    for (name, words) in [
        ("plus.txt", "`T9s+`"),
        ("unmarked.txt", "UTF-16"),
        ("huge.txt", "over 1 MiB"),
        ("lost.txt", "cannot read"),
    ] {
        folder.regretta(&format!("range --file {name}")).assert_failed(2, &[name, words]);
    }
}
