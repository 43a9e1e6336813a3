//! Reports: one spot on many boards.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::{Folder, assert_fields, assert_has, assert_near, reserve_gpu};

/// Its own board blocks combos of both ranges, which the boards of a report must have back.
pub(crate) const SPOT: &str = r#"
board = "Qs Js 9h"
pot = 20
stack = 50
ranges = { oop = "QQ:0.25, 99, AKs, 87s", ip = "JJ, AQs:0.5, KJs" }
flop = { bet = "allin" }
turn = { bet = "allin" }
river = { bet = "75%", raise = "allin" }
"#;

type Row = HashMap<String, String>;

impl Folder {
    pub(crate) fn report(&self, name: &str) -> Vec<Row> {
        csv::Reader::from_reader(&self.read(name)[..]).deserialize().map(Result::unwrap).collect()
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), bytes).unwrap();
    }
}

pub(crate) fn numbers<const N: usize>(row: &Row, columns: [&str; N]) -> [f64; N] {
    columns.map(|column| row[column].parse().unwrap())
}

pub(crate) fn column<'a>(rows: &'a [Row], name: &str) -> Vec<&'a str> {
    rows.iter().map(|row| row[name].as_str()).collect()
}

fn assert_rows_equal_single_solves(device: &str) {
    let boards = ["Td 9d 6d", "2c 7h Kd As", "Ac Kc 8d 7d 2s", "Ah Jh 5c 5d 9s"];
    let folder = Folder::with(&[("spot.toml", SPOT), ("list.txt", &boards.join("\n"))]);
    let options = format!("--target 1% --device {device} --json");
    folder.regretta(&format!("solve spot.toml --boards list.txt --threads 3 {options}")).json();
    let rows = folder.report("spot-list.csv");
    assert_eq!(column(&rows, "board"), [&boards[..], &["total"]].concat());
    for row in &rows[..boards.len()] {
        folder.write("one.toml", SPOT.replace("Qs Js 9h", &row["board"]));
        let single = folder.regretta(&format!("solve one.toml --out one.rgt --overwrite {options}")).json();
        let expected = json!({
            "values": numbers(row, ["oop_ev", "ip_ev"]),
            "equity": numbers(row, ["oop_equity", "ip_equity"]),
            "exploitability": numbers(row, ["exploitability"])[0],
            "exploitability_pct_pot": numbers(row, ["exploitability_pct_pot"])[0],
            "iterations": row["iterations"].parse::<u64>().unwrap(),
            "stopped_by": row["stopped_by"],
        });
        assert_fields(&single, expected);
        let names = |list: &Value| serde_json::from_value::<Vec<String>>(list.clone()).unwrap();
        let mut shown = 0;
        for line in std::iter::once(String::new()).chain(names(&single["root_actions"])) {
            let node = folder.regretta_with("show one.rgt --json --as-solved --line", &line).json();
            let comma = if line.is_empty() { "" } else { ", " };
            let share = |action: &String| numbers(row, [&format!("frequency: {line}{comma}{action}")])[0];
            let shares: Vec<_> = names(&node["actions"]).iter().map(share).collect();
            assert_near(&node["frequencies"], &shares, 1e-12);
            shown += shares.len();
        }
        assert_eq!(
            row.iter().filter(|(name, cell)| name.starts_with("frequency:") && !cell.is_empty()).count(),
            shown
        );
    }
}

#[test]
fn each_row_equals_a_single_solve_of_its_board() {
    assert_rows_equal_single_solves("cpu");
}

#[test]
#[ignore = "needs a GPU"]
fn each_row_equals_a_single_solve_of_its_board_on_the_gpu() {
    let _gpu = reserve_gpu();
    assert_rows_equal_single_solves("cuda");
}

/// Aces have 81.95% against kings before the flop. Only weights that heed card removal give that.
#[test]
#[ignore = "needs a GPU"]
fn the_total_equity_over_all_flops_is_that_before_the_flop() {
    let _gpu = reserve_gpu();
    let spot =
        "board = 'As Kd 7h'\npot = 1\nstack = 1\nranges = { oop = 'AA', ip = 'KK' }\n[flop]\n[turn]\n[river]";
    let folder = Folder::with(&[("spot.toml", spot)]);
    let totals = folder.regretta("solve spot.toml --boards all --iterations 0 --device cuda --json").json();
    assert_fields(&totals, json!({ "boards": 1753, "weight": 22_092.0, "out": "spot-all.csv" }));
    assert_near(&totals["equity"], &[0.81946, 0.18054], 1e-5);
}

/// OOP has the aces on the first board, and IP a set on the second, which leaves 3 of the 6 kings.
#[test]
fn totals_weigh_a_board_by_the_hands_that_it_leaves_and_a_reply_by_how_often_it_is_called_for() {
    let spot =
        "board = 'As Kd 7h'\npot = 20\nstack = 50\nranges = { oop = 'AA', ip = 'KK' }\nriver = { bet = 50 }";
    let folder = Folder::with(&[("spot.toml", spot), ("list.txt", "2c3d7h8sJc:1.5\nKc3d7h8sJc")]);
    let totals = folder
        .regretta("solve spot.toml --boards list.txt --iterations 20 --rule ladcfr --out a.csv --json")
        .json();
    let rows = folder.report("a.csv");
    assert_eq!(column(&rows, "weight"), ["1.5", "1", "2.5"]);
    let of = |name| json!(rows.iter().map(|row| numbers(row, [name])[0]).collect::<Vec<_>>());
    assert_near(&of("probability"), &[0.75, 0.25, 1.0], 1e-12);
    assert_near(&of("oop_equity"), &[1.0, 0.0, 0.75], 1e-12);

    let [[first_bets, first_calls], [second_bets, second_calls], [bets, calls]] =
        [0, 1, 2].map(|row| numbers(&rows[row], ["frequency: bet 10", "frequency: bet 10, call"]));
    assert!(first_bets > second_bets + 0.1 && second_calls > first_calls + 0.1, "{rows:?}");
    let called = 0.75 * first_bets * first_calls + 0.25 * second_bets * second_calls;
    assert_near(&json!([bets, bets * calls]), &[0.75 * first_bets + 0.25 * second_bets, called], 1e-12);

    let values = numbers(&rows[2], ["oop_ev", "ip_ev"]);
    assert_fields(
        &totals,
        json!({ "boards": 2, "iterations": 40, "stopped_by": "iterations", "values": values }),
    );
    assert_eq!(totals["frequencies"]["bet 10, call"], calls);
    assert_eq!(folder.names(), ["a.csv", "list.txt", "spot.toml"]);
}

#[test]
fn a_lock_holds_on_every_board() {
    let lock = "[[lock]]\nline = 'check'\nstrategy = { check = 0.25, 'bet 15' = 0.75 }";
    let folder =
        Folder::with(&[("spot.toml", &[SPOT, lock].concat()), ("list.txt", "2c3d7h8sJc\nKc3d7h8s9c")]);
    let totals = folder.regretta("solve spot.toml --boards list.txt --iterations 5 --json").json();
    assert_eq!(totals["locks"], 1);
    let bets = |row: &Row| numbers(row, ["frequency: check, bet 15"])[0];
    assert_near(&folder.report("spot-list.csv").iter().map(bets).collect(), &[0.75; 3], 1e-6);
}

#[test]
fn a_board_that_cannot_come_or_does_not_fit_costs_no_other_its_row() {
    let spot = SPOT.replace("JJ, AQs:0.5, KJs", "JJ");
    let list = "\u{feff}# From Windows\r\nJcJdJh2c3c\r\n\r\n2c3d7h8sJc\r\nTd9d6d\r\n2C 3D 7H 8S JC\r\n";
    let folder = Folder::with(&[("spot.toml", &spot)]);
    folder.write("list.txt", list.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let solve = "solve spot.toml --boards list.txt --iterations 2 --device cpu --out a.csv";
    folder.write("river.toml", spot.replace("Qs Js 9h", "2c3d7h8sJc"));
    let bytes = &folder.regretta("info river.toml --json").json()["memory_bytes"];

    let short = folder.regretta(&format!("{solve} --memory-limit {bytes}"));
    assert_eq!(short.code, Some(2));
    assert_has(&short.out, &["1 board solved, 1 still to solve, 1 skipped", "Saved to a.csv"]);
    assert_has(&short.err, &["Jc Jd Jh 2c 3c (list.txt:2) is skipped: the board empties the range `ip`"]);
    assert_has(&short.err, &["line 6", "on line 4 too", "Td 9d 6d (list.txt:5): the spot needs about"]);
    assert_eq!(column(&folder.report("a.csv"), "weight"), ["2", "2"]);

    let totals = folder.regretta(&format!("{solve} --json")).json();
    assert_fields(&totals, json!({ "boards": 2, "resumed": 1, "unsolved": 0 }));
    assert_eq!(totals["skipped"][0]["board"], "Jc Jd Jh 2c 3c");
    assert_eq!(column(&folder.report("a.csv"), "board"), ["2c 3d 7h 8s Jc", "Td 9d 6d", "total"]);
}

#[test]
fn a_faulty_job_is_refused_before_anything_is_written() {
    let files = [
        ("bad.txt", "AsKd7h\nAsKd7x"),
        ("jacks.toml", &SPOT.replace("JJ, AQs:0.5, KJs", "JJ")),
        ("list.csv", "2c3d7h8s\nAsKd7h"),
        ("notes.csv.progress", "my notes"),
        ("spot.toml", SPOT),
        ("trips.txt", "JcJdJh"),
        ("turn.toml", crate::TURN),
    ];
    let folder = Folder::with(&files);
    for (arguments, code, words) in [
        ("spot.toml --boards bad.txt", 2, "bad.txt:2: `7x` is not a card"),
        ("spot.toml --boards none.txt", 2, "none.txt: cannot read the list"),
        ("kuhn_poker --boards all", 2, "a hold'em spot"),
        ("spot.toml turn.toml --boards all", 2, "one game"),
        ("turn.toml --boards all", 2, "the flop is still to be played and has no table"),
        ("turn.toml --boards list.csv", 2, "As Kd 7h (list.csv:2)"),
        ("jacks.toml --boards trips.txt", 2, "no board of the list can come"),
        ("spot.toml --boards all --out a.rgt", 2, "must end in .csv"),
        ("spot.toml --boards list.csv --out ./list.csv", 2, "would replace the list"),
        ("spot.toml --boards list.csv --out notes.csv", 2, "not the progress of a report"),
        ("spot.toml --boards list.csv --out no/a.csv", 1, "cannot write"),
        ("spot.toml --boards list.csv --memory-limit 1MB", 2, "2 boards could not be solved"),
        ("spot.toml --boards list.csv --device cuda:99", 1, ""),
        ("spot.toml --boards all --no-rivers", 2, "for the solutions of --keep"),
    ] {
        folder.regretta(&format!("solve {arguments}")).assert_failed(code, &[words]);
        assert_eq!(folder.names(), files.map(|(name, _)| name));
        assert!(files.iter().all(|(name, text)| folder.read(name) == text.as_bytes()));
    }
}
