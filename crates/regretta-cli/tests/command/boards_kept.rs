//! Reports that keep their solutions, and that are about any node.

use serde_json::json;

use crate::boards::{SPOT, column, numbers};
use crate::{Folder, assert_fields, assert_has, assert_near, reserve_gpu};

const SOLVE: &str = "solve spot.toml --boards list.txt --iterations 30 --device cpu --json";

fn turns() -> Folder {
    let spot = SPOT.replace("turn = { bet = \"allin\" }", "turn = { bet = \"50%, allin\" }");
    Folder::with(&[("spot.toml", &spot), ("list.txt", "Td 9d 6c Qc\n2c 7h Kd As")])
}

#[test]
fn kept_solutions_are_not_solved_again_and_give_the_same_table() {
    let folder = turns();
    folder.regretta(&format!("{SOLVE} --keep kept --out first.csv")).json();
    let first = folder.report("first.csv");
    assert_eq!(column(&first, "solution"), ["./kept/Td9d6cQc.rgt", "./kept/2c7hKdAs.rgt", ""]);
    let values = &folder.regretta("info kept/Td9d6cQc.rgt --json").json()["values"];
    assert_near(values, &numbers(&first[0], ["oop_ev", "ip_ev"]), 0.0);

    // A solution that is further along is taken as it is.
    folder
        .regretta(&format!("{} --keep kept --out second.csv --overwrite", SOLVE.replace("30", "10")))
        .json();
    assert_eq!(folder.report("second.csv"), first);
    let result = folder.regretta("report kept/Td9d6cQc.rgt kept/2c7hKdAs.rgt --out third.csv --json").json();
    assert_fields(&result, json!({ "boards": 2, "resumed": 2 }));
    let without_checksum = |name: &str| {
        let mut rows = folder.report(name);
        rows.iter_mut().for_each(|row| drop(row.remove("spot")));
        rows
    };
    assert_eq!(without_checksum("third.csv"), without_checksum("first.csv"));
}

#[test]
fn a_kept_solve_that_ran_out_of_time_counts_only_for_as_little_time() {
    let folder = turns();
    let iterations = |limit: &str| {
        folder.regretta(&format!("{SOLVE} --keep kept --time-limit {limit}")).json()["iterations"]
            .as_u64()
            .unwrap()
    };
    assert!(iterations("0s") < 60);
    assert_eq!(iterations("1h"), 60);
    let hasty = folder.regretta(&format!("{} --keep kept --time-limit 0s", SOLVE.replace("30", "99"))).json();
    assert_fields(&hasty, json!({ "iterations": 60 }));
}

#[test]
fn pios_layout_names_actions_in_chips_and_loses_no_board() {
    let folder = turns();
    let solve = format!("{SOLVE} --pio-csv report.csv --line r:0:b10:c:?");
    for _ in 0..2 {
        assert_fields(&folder.regretta(&solve).json(), json!({ "line": "bet 10, call, *" }));
    }
    assert_has(&String::from_utf8(folder.read("report.csv")).unwrap(), &["Action Line,Root BET 10 CALL *"]);
    folder.write("list.txt", "Td 9d 6c Qc");
    folder.regretta(&format!("{solve} --out one.csv")).assert_failed(2, &["report.csv", "such as 2c 7h Kd"]);
}

#[test]
fn what_another_spot_has_kept_stays() {
    let folder = turns();
    folder.regretta(&format!("{SOLVE} --keep kept")).json();
    let kept = folder.read("kept/Td9d6cQc.rgt");
    folder.write("spot.toml", SPOT.replace("pot = 20", "pot = 21"));
    let ran = folder.regretta(&format!("{SOLVE} --keep kept --out other.csv"));
    assert_eq!((ran.code, folder.read("kept/Td9d6cQc.rgt")), (Some(2), kept));
    assert_has(&ran.err, &["Td9d6cQc.rgt", "--overwrite"]);

    folder.regretta("solve spot.toml --board 3c7hKdAs --iterations 1 --out kept/other.rgt").text();
    folder.regretta("report kept --out mixed.csv").assert_failed(2, &["other.rgt", "pot, stack or payout"]);
}

#[test]
fn a_row_has_the_figures_of_its_node() {
    let folder = turns();
    let result =
        folder.regretta_with(&format!("{SOLVE} --keep kept --classes --line"), "check, check, *").json();
    assert_fields(&result, json!({ "boards": 2, "rows": 96, "line": "check, check, *" }));
    let rows = folder.report("spot-list-check-check-any.csv");
    let row = rows.iter().find(|row| row["board"] == "Td 9d 6c Qc 2s").unwrap();
    let node =
        folder.regretta_with("show kept/Td9d6cQc.rgt --as-solved --json --line", "check, check, 2s").json();
    assert_near(&node["frequencies"], &numbers(row, ["frequency: check", "frequency: bet 15"]), 1e-12);

    let hands = node["hands"].as_object().unwrap();
    let sum = |only: &dyn Fn(&str) -> bool, figure: &dyn Fn(&serde_json::Value) -> f64| -> f64 {
        let own = hands.iter().filter(|(name, _)| only(name));
        own.map(|(_, hand)| hand["probability"].as_f64().unwrap() * figure(hand)).sum()
    };
    let [value, equity] =
        ["value", "equity"].map(|field| sum(&|_| true, &|hand| hand[field].as_f64().unwrap()));
    let is_straight = |name: &str| name.starts_with('8');
    let straights = sum(&is_straight, &|_| 1.0);
    let betting = sum(&is_straight, &|hand| hand["strategy"][1].as_f64().unwrap()) / straights;
    let columns = ["oop_ev", "oop_equity", "oop_eqr", "class: straight", "class: straight: bet 15"];
    assert_near(
        &json!(numbers(row, columns)),
        &[value, equity, value / (20.0 * equity), straights, betting],
        1e-6,
    );
}

#[test]
fn the_total_over_all_rivers_is_the_value_before_the_card() {
    let folder = turns();
    folder.write("list.txt", "Td 9d 6c Qc");
    let rivers = folder.regretta_with(&format!("{SOLVE} --keep kept --line"), "check, check, *").json();
    let solution = regretta::Solution::<regretta::holdem::Spot>::load(
        folder.0.path().join("kept/Td9d6cQc.rgt"),
        &Default::default(),
    );
    let deal = solution.unwrap().as_solved().cursor().play_line(&"check, check".parse().unwrap()).unwrap();
    let values =
        [0, 1].map(regretta::Player).map(|player| deal.mean(player, &deal.values(player).unwrap()).unwrap());
    assert_near(&rivers["values"], &values, 1e-4);
    // A card is in neither hand 44 times out of 48.
    assert_near(&rivers["reach"], &[deal.reach() * 44.0 / 48.0], 1e-6);
}

#[test]
fn all_bets_are_added_up_and_pios_layout_has_the_largest_first() {
    let folder = turns();
    let result = folder.regretta(&format!("{SOLVE} --pio-csv report.csv")).json();
    let rows = folder.report("spot-list.csv");
    let [bets, check, equity] = numbers(&rows[2], ["all_bets", "frequency: check", "oop_equity"]);
    assert_near(&json!([bets, result["all_bets"][""]]), &[1.0 - check; 2], 1e-9);

    let text = String::from_utf8(folder.read("report.csv")).unwrap();
    let lines: Vec<_> = text.lines().collect();
    let titles = "Flop,Turn,Global %,OOP Equity,OOP EV,OOP EQR,IP Equity,IP EV,IP EQR,BET 50 freq,BET 10 freq,CHECK freq";
    assert_eq!(lines[2..4], ["Action Line,Root", titles]);
    let total = lines.last().unwrap();
    assert!(
        total.starts_with(&format!("  ,,100,{:.2},", 100.0 * equity))
            && total.ends_with(&format!(",{:.2}", 100.0 * check)),
        "{total}"
    );
    folder.write("report.csv", "mine");
    folder
        .regretta(&format!("{SOLVE} --pio-csv report.csv"))
        .assert_failed(2, &["report.csv", "--overwrite"]);
}

#[test]
fn a_line_that_leads_to_no_decision_is_refused_before_anything_is_solved() {
    let folder = turns();
    for (line, words) in [("bet 7", "bet 7"), ("check, check", "`*`"), ("allin, fold", "nobody acts")] {
        folder.regretta_with(&format!("{SOLVE} --line"), line).assert_failed(2, &[words]);
    }
    assert_eq!(folder.names(), ["list.txt", "spot.toml"]);
}

#[test]
fn a_report_of_too_many_rows_is_refused_before_anything_is_solved() {
    let folder = turns();
    // Each of the 1,755 flops has 49 turns, and each of those 48 rivers.
    folder
        .regretta_with("solve spot.toml --boards all --line", "check, check, *, check, check, *")
        .assert_failed(2, &["4,127,760 rows", "limit is 300,000"]);
    assert_eq!(folder.names(), ["list.txt", "spot.toml"]);
}

#[test]
#[ignore = "needs a GPU"]
fn gpus_share_the_boards_and_give_the_table_of_one() {
    let _gpu = reserve_gpu();
    let folder = turns();
    let solve = "solve spot.toml --boards 25 --iterations 30 --json";
    folder.regretta(&format!("{solve} --device cuda --out one.csv")).json();
    for gpus in ["0,0", "all"] {
        folder.regretta(&format!("{solve} --gpus {gpus} --out shared.csv --keep {gpus}")).json();
        assert_eq!(
            column(&folder.report("shared.csv"), "oop_ev"),
            column(&folder.report("one.csv"), "oop_ev")
        );
    }
}

#[test]
fn a_report_of_kept_solutions_has_the_weights_of_their_list() {
    let folder = turns();
    folder.write("list.txt", "Td 9d 6c Qc:0.5\n2c 7h Kd As:20");
    let solved = folder.regretta(&format!("{SOLVE} --keep kept")).json();
    let read = folder.regretta("report kept --out a.csv --overwrite --json").json();
    assert_fields(&read, json!({ "weight": 20.5, "values": solved["values"] }));

    folder.regretta("solve spot.toml --board 3c7hKdAs --iterations 1 --out kept/other.rgt").text();
    folder
        .regretta("report kept --out b.csv")
        .assert_failed(2, &["other.rgt", "no weight", "report.weights"]);
}

#[test]
fn later_reports_into_a_folder_keep_the_weights_of_its_other_boards() {
    let folder = turns();
    for (list, total) in [
        ("Td 9d 6c Qc:0.5\n2c 7h Kd As:20", 20.5),
        ("3c 7h Kd As:4", 24.5),
        ("2c 7h Kd As\n4c 7h Kd As", 25.5),
        ("2c 7h Kd As:10\nTd 9d 6c Qc:0", 15.0),
    ] {
        folder.write("list.txt", list);
        folder.regretta(&format!("{SOLVE} --keep kept --out {total}.csv")).json();
        let read = folder.regretta("report kept --out a.csv --overwrite --json").json();
        assert_fields(&read, json!({ "weight": total }));
    }
    folder.regretta("report kept/Td9d6cQc.rgt --out b.csv").assert_failed(2, &["the weight 0", "no totals"]);
}

#[test]
fn a_rougher_report_of_the_same_boards_replaces_a_table_only_if_asked() {
    let folder = turns();
    folder.regretta(&format!("{SOLVE} --out a.csv --pio-csv pio.csv")).json();
    for (file, outputs) in [("a.csv", "--out a.csv"), ("pio.csv", "--out b.csv --pio-csv pio.csv")] {
        let rough = format!("{} {outputs}", SOLVE.replace("30", "2"));
        let accurate = folder.read(file);
        let ran = folder.regretta(&rough);
        assert_has(&ran.err, &[file, "more accurate", "--overwrite"]);
        assert_eq!((ran.code, folder.read(file)), (Some(2), accurate.clone()));
        folder.regretta(&format!("{rough} --overwrite")).json();
        assert_ne!(folder.read(file), accurate);
    }
}
