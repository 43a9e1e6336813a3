//! What becomes of a solution or an export that is there already.

use std::fs;

use serde_json::json;

use crate::{Folder, PENNIES, TURN, assert_fields, assert_has};

impl Folder {
    /// The command is refused with these words, and no file changes, comes or goes.
    #[track_caller]
    pub(crate) fn assert_keeps(&self, arguments: &str, words: &[&str]) {
        let contents = || Vec::from_iter(self.names().into_iter().map(|name| (self.read(&name), name)));
        let before = contents();
        self.regretta(arguments).assert_failed(2, words);
        assert!(contents() == before, "{arguments}");
    }

    /// The command leaves `file` alone and names `--overwrite`, with which it then replaces it.
    #[track_caller]
    pub(crate) fn assert_takes_overwrite(&self, arguments: &str, file: &str, why: &str) {
        let before = self.read(file);
        self.assert_keeps(arguments, &[why, "--overwrite"]);
        self.regretta(&format!("{arguments} --overwrite")).text();
        assert!(self.read(file) != before, "{arguments}");
        self.write(file, before);
    }
}

#[test]
fn the_same_game_and_method_continue_the_file() {
    let locked = format!("{TURN}[[lock]]\nhands = {{ '99' = {{ check = 0.3, bet = 0.7 }} }}");
    let folder = Folder::with(&[("game.efg", PENNIES), ("turn.toml", TURN), ("locked.toml", &locked)]);
    for (index, game) in
        ["game.efg", "leduc_poker", "turn.toml", "locked.toml", "turn.toml --rule cfr+ --precision 16"]
            .iter()
            .enumerate()
    {
        let solve =
            |stop| folder.regretta(&format!("solve {game} --device cpu --json --out {index}.rgt {stop}"));
        solve("--iterations 30").text();
        // With no time to iterate, only a solve that resumes has anything to show.
        let again = solve("--iterations 60 --time-limit 0s");
        assert_fields(&again.json(), json!({ "iterations": 30, "stopped_by": "time" }));
        assert_has(&again.err, &[&format!("resuming from the 30 iterations in {index}.rgt")]);
        let straight = folder.regretta(&format!("solve {game} --device cpu --json --iterations 60")).json();
        assert_eq!(solve("--iterations 60").json()["nash_conv"], straight["nash_conv"]);
        assert_eq!(solve("--iterations 10 --overwrite").json()["iterations"], 10);
    }
}

#[test]
fn another_title_makes_no_other_game() {
    let folder = Folder::with(&[("a.efg", PENNIES), ("b.efg", &PENNIES.replace("Pennies", "Coins"))]);
    for (first, second) in [
        ("a.efg", "b.efg"),
        ("leduc_poker", "leduc_poker(players=2)"),
        ("goofspiel(num_cards=3,imp_info=True)", "goofspiel(imp_info=True,num_cards=3)"),
    ] {
        folder.regretta(&format!("solve {first} --iterations 7 --out a.rgt --overwrite")).text();
        let again =
            folder.regretta(&format!("solve {second} --iterations 9 --time-limit 0s --out a.rgt --json"));
        assert_eq!(again.json()["iterations"], 7);
    }
}

#[test]
fn a_refusal_names_only_the_parts_of_the_method_that_differ() {
    let folder = Folder::with(&[("turn.toml", TURN)]);
    for (first, second, difference) in [
        ("--precision f32", "", "(precision f32 was given, and this solve gives none)"),
        ("", "--precision 16", "(precision f32)"),
        ("--rule cfr+", "", "(the rule cfr+)"),
        ("", "--updates simultaneous --strategy current", "(alternating updates, and the average strategy)"),
    ] {
        let solve = "solve turn.toml --iterations 2 --out a.rgt";
        folder.regretta(&format!("{solve} {first} --overwrite")).text();
        folder.assert_keeps(&format!("{solve} {second}"), &[difference]);
    }
}

#[test]
fn a_goal_that_is_met_already_leaves_the_file_as_good_as_it_was() {
    let folder = Folder::with(&[("turn.toml", TURN)]);
    let solve =
        |stop| folder.regretta(&format!("solve turn.toml --device cpu --out a.rgt --json {stop}")).json();
    let first = solve("--target 0.1%");
    let saved = folder.read("a.rgt");
    solve("--target 0.1%");
    assert!(folder.read("a.rgt") == saved);
    // A comment and another wording of a bet make no other game.
    folder.write("turn.toml", format!("# edited{}", TURN.replace("50%", "10c")));
    for stop in ["--target 5%", "--iterations 1"] {
        solve(stop);
        let kept =
            json!({ "iterations": first["iterations"], "nash_conv": first["nash_conv"], "can_resume": true });
        assert_fields(&folder.regretta("info a.rgt --json").json(), kept);
    }
}

#[test]
fn a_solution_that_resumes_in_another_file_starts_from_the_further_of_the_two() {
    let folder = Folder::with(&[("turn.toml", TURN)]);
    let iterations =
        |arguments| folder.regretta(&format!("solve {arguments} --json")).json()["iterations"].clone();
    iterations("turn.toml --iterations 10 --rule cfr+ --precision 16 --out a.rgt");
    iterations("a.rgt --iterations 20 --out b.rgt");
    assert_eq!(iterations("a.rgt --iterations 40 --time-limit 0s --out b.rgt"), 20);
    iterations("a.rgt --iterations 30");
    assert_eq!(iterations("a.rgt --iterations 40 --time-limit 0s --out b.rgt"), 30);
}

#[test]
fn the_solution_of_another_game_or_method_is_refused_before_the_solve() {
    let lock = |check: f64| {
        format!("{TURN}[[lock]]\nhands = {{ '99' = {{ check = {check}, bet = {} }} }}", 1.0 - check)
    };
    let folder = Folder::with(&[("a.efg", PENNIES), ("a.toml", &lock(0.25))]);
    folder.regretta("solve a.efg --iterations 5 --out tree.rgt").text();
    folder.regretta("solve a.toml --iterations 5 --out spot.rgt").text();
    for (game, text, file) in [
        ("b.efg", PENNIES.replace("2, -2", "3, -3"), "tree.rgt"),
        ("b.efg", PENNIES.replace("heads", "up"), "tree.rgt"),
        ("b.efg", PENNIES.into(), "spot.rgt"),
        ("b.toml", TURN.into(), "spot.rgt"),
        ("b.toml", lock(0.5), "spot.rgt"),
        ("b.toml", lock(0.25).replace("stack = 50", "stack = 60"), "spot.rgt"),
        ("b.toml", lock(0.25).replace("QQ:0.25", "QQ:0.26"), "spot.rgt"),
        ("b.toml", lock(0.25).replace("75%", "70%"), "spot.rgt"),
    ] {
        folder.write(game, text);
        folder.assert_takes_overwrite(
            &format!("solve {game} --iterations 9 --out {file}"),
            file,
            "another game",
        );
    }
    for method in ["--rule cfr", "--updates simultaneous", "--strategy current", "--precision 16"] {
        let solve = format!("solve a.toml --iterations 9 --out spot.rgt {method}");
        folder.assert_takes_overwrite(&solve, "spot.rgt", "another method");
    }
    folder.assert_takes_overwrite("solve tree.rgt --iterations 9 --out spot.rgt", "spot.rgt", "another game");
    folder.assert_takes_overwrite("export tree.rgt --out spot.rgt", "spot.rgt", "another game");
}

#[test]
fn a_file_that_cannot_be_resumed_is_refused_before_the_solve() {
    let folder = Folder::with(&[("turn.toml", TURN), ("notes.rgt", "my notes")]);
    folder.regretta("solve turn.toml --iterations 5 --out whole.rgt").text();
    folder.regretta("export whole.rgt --out alone.rgt --strategy-only").text();
    folder.regretta("export whole.rgt --out small.rgt --no-rivers").text();
    let mut bytes = folder.read("whole.rgt");
    folder.write("cut.rgt", &bytes[..bytes.len() / 2]);
    let version = bytes.windows(11).position(|text| text == br#""version":""#).unwrap();
    bytes[version + 11] = b'9';
    folder.write("newer.rgt", bytes);
    for (file, why) in [
        ("alone.rgt", "cannot be resumed"),
        ("small.rgt", "cannot be resumed"),
        ("cut.rgt", "cut short"),
        ("newer.rgt", "newer Regretta"),
        ("notes.rgt", "not a solution"),
    ] {
        folder.assert_takes_overwrite(&format!("solve turn.toml --iterations 9 --out {file}"), file, why);
    }
}

#[test]
fn damage_deep_in_a_large_file_is_found_before_the_solve() {
    let folder = Folder::with(&[("turn.toml", include_str!("../../../../examples/turn.toml"))]);
    folder.regretta("solve turn.toml --iterations 0 --precision f32 --out a.rgt").text();
    let mut bytes = folder.read("a.rgt");
    let deep = bytes.len() * 3 / 4;
    bytes[deep] ^= 1;
    folder.write("a.rgt", bytes);
    // It opens, since only what is read is checked.
    folder.regretta("info a.rgt").text();
    folder.assert_takes_overwrite(
        "solve turn.toml --iterations 1 --precision f32 --out a.rgt",
        "a.rgt",
        "checksum",
    );
}

#[test]
fn an_export_onto_its_input_does_not_shrink_it() {
    let folder = Folder::with(&[("turn.toml", TURN)]);
    folder.regretta("solve turn.toml --iterations 9 --out a.rgt").text();
    folder.assert_takes_overwrite("export a.rgt --out a.rgt --no-rivers", "a.rgt", "holds the rivers");
    folder.assert_takes_overwrite(
        "export a.rgt --out ./a.rgt --strategy-only",
        "a.rgt",
        "the solver's state",
    );
}

#[test]
fn a_solution_is_not_replaced_with_less_than_it_holds() {
    let folder = Folder::with(&[("turn.toml", TURN)]);
    folder.regretta("solve turn.toml --iterations 5 --out early.rgt").text();
    folder.regretta("solve turn.toml --iterations 9 --out a.rgt").text();
    for (arguments, why) in [
        ("export early.rgt --out a.rgt", "further along"),
        ("solve a.rgt --iterations 12 --strategy-only", "the solver's state"),
        ("solve a.rgt --iterations 12 --no-rivers --out ./a.rgt", "the solver's state"),
        ("solve a.rgt --iterations 12 --precision 16", "precision f32"),
        ("solve turn.toml --iterations 12 --no-rivers --out a.rgt", "its own solve was to keep"),
    ] {
        folder.assert_takes_overwrite(arguments, "a.rgt", why);
    }
    for arguments in [
        "export a.rgt --out early.rgt",
        "export a.rgt --out small.rgt --no-rivers",
        "export a.rgt --out small.rgt --no-rivers",
        "export a.rgt --out small.rgt",
        "solve a.rgt --iterations 12 --precision f64 --strategy current",
    ] {
        folder.regretta(arguments).text();
    }
}

#[test]
#[cfg(unix)]
fn an_input_is_known_under_any_name() {
    let spot = TURN.replace(r#""JJ, AQs:0.5, KJs""#, "{ file = 'ip.csv' }");
    let folder = Folder::with(&[
        ("turn.toml", &spot),
        ("ip.csv", "JJ, AQs"),
        ("list.csv", "Td9d6cQc"),
        ("g.efg", PENNIES),
    ]);
    folder.regretta("solve turn.toml --iterations 5 --out a.rgt").text();
    let path = |name: &str| folder.0.path().join(name);
    for is_symbolic in [true, false] {
        let report = "solve turn.toml --boards list.csv --overwrite --out";
        for (input, link, arguments, why) in [
            ("a.rgt", "link.rgt", "export a.rgt --no-rivers --out", "holds the rivers"),
            ("a.rgt", "link.rgt", "solve a.rgt --precision 16 --out", "precision f32"),
            ("g.efg", "link.efg", "export g.efg --out", "the game itself"),
            ("g.efg", "link.rgt", "solve g.efg --overwrite --out", "the game's own file"),
            ("ip.csv", "link.csv", report, "a range of the spot"),
            ("list.csv", "link.csv", report, "the list of boards"),
            ("turn.toml", "link.csv", report, "the spot's own file"),
            ("ip.csv", "link.rgt", "solve turn.toml --overwrite --out", "a range of the spot"),
            ("ip.csv", "link.efg", "export turn.toml --overwrite --out", "a range of the spot"),
            ("ip.csv", "link.dot", "bench turn.toml --overwrite --dot", "a range of the spot"),
        ] {
            let make = if is_symbolic { std::os::unix::fs::symlink } else { fs::hard_link };
            make(path(input), path(link)).unwrap();
            folder.assert_keeps(&format!("{arguments} {link}"), &[link, why]);
            fs::remove_file(path(link)).unwrap();
        }
    }
}

#[test]
fn a_game_s_file_is_not_replaced_with_another_text() {
    let folder =
        Folder::with(&[("turn.toml", TURN), ("g.efg", PENNIES), ("notes.dot", "digraph { a -> b }")]);
    folder.regretta("solve turn.toml --iterations 1 --out a.rgt").text();
    folder.assert_takes_overwrite("export a.rgt --out turn.toml", "turn.toml", "something else");
    folder.assert_takes_overwrite("export kuhn_poker --out g.efg", "g.efg", "something else");
    folder.assert_takes_overwrite("export g.efg --out g.efg", "g.efg", "the game itself");
    folder.assert_keeps("bench kuhn_poker --dot notes.dot", &["not a graph", "--overwrite"]);
    for (export, file) in
        [("export a.rgt --out new.toml", "new.toml"), ("export kuhn_poker --out new.efg", "new.efg")]
    {
        folder.regretta(export).text();
        folder.regretta(export).text();
        folder.write(file, [&folder.read(file)[..], b"# mine"].concat());
        folder.assert_takes_overwrite(export, file, "something else");
    }
}

#[test]
fn a_table_replaces_only_one_of_its_kind_and_loses_none_of_its_rows() {
    let folder = Folder::with(&[
        ("turn.toml", TURN),
        ("narrow.toml", &TURN.replace("JJ, ", "")),
        ("odd.efg", &PENNIES.replace("guess", "=guess")),
    ]);
    for (game, file) in
        [("turn.toml", "spot"), ("narrow.toml", "narrow"), ("kuhn_poker", "kuhn"), ("odd.efg", "odd")]
    {
        folder.regretta(&format!("solve {game} --iterations 2 --out {file}.rgt")).text();
    }
    folder.regretta("solve spot.rgt --iterations 7 --out later.rgt").text();
    for file in ["t.csv", "t.json", "t.parquet"] {
        let export = |what: &str| format!("export {what} --out {file}");
        for text in ["name,phone\nAda,1\n", "[\n{\"name\":\"Ada\"}\n]\n"] {
            folder.write(file, text);
            folder.assert_takes_overwrite(&export("kuhn.rgt"), file, "not a table");
        }
        let lacks = "the file holds rows that this export lacks";
        for (old, new, why) in [
            ("spot.rgt", "spot.rgt --until turn", lacks),
            ("spot.rgt", "spot.rgt --line check", lacks),
            ("spot.rgt --until turn", "spot.rgt --line check", lacks),
            ("spot.rgt --line check", "spot.rgt --line check --until turn", lacks),
            ("spot.rgt --line check", "spot.rgt --until turn", lacks),
            ("spot.rgt --line check", "spot.rgt --line check,bet", lacks),
            ("spot.rgt --line check,check", "spot.rgt --line check,check,2c", lacks),
            ("kuhn.rgt --line K", "kuhn.rgt --line K,J", lacks),
            ("kuhn.rgt", "kuhn.rgt --infoset K", lacks),
            ("spot.rgt --line check --until turn", "spot.rgt --line bet", lacks),
            ("spot.rgt --until turn", "narrow.rgt --until turn", lacks),
            ("odd.rgt", "kuhn.rgt", lacks),
            ("odd.rgt", "kuhn.rgt --line K,J", lacks),
            ("later.rgt --history", "spot.rgt --history", lacks),
            ("narrow.rgt --history", "spot.rgt --history", lacks),
            ("kuhn.rgt", "kuhn.rgt --history", "not a table"),
            ("spot.rgt --until turn", "kuhn.rgt", "not a table"),
        ] {
            folder.regretta(&export(&format!("{old} --overwrite"))).text();
            folder.assert_takes_overwrite(&export(new), file, why);
        }
        for series in [
            &[
                "spot.rgt --line check --until turn",
                "spot.rgt --until turn",
                "later.rgt --until turn",
                "spot.rgt",
            ][..],
            &["spot.rgt --line check,check,2c", "later.rgt --line check"],
            &["kuhn.rgt --line K,J", "kuhn.rgt --infoset K", "kuhn.rgt", "kuhn.rgt"],
            &["odd.rgt --line heads", "odd.rgt"],
            &["spot.rgt --history", "later.rgt --history"],
        ] {
            folder.write(file, "");
            for what in series {
                folder.regretta(&export(what)).text();
            }
        }
    }
}

#[test]
fn a_report_replaces_only_a_table_of_its_spot_and_loses_none_of_its_boards() {
    let folder = Folder::with(&[
        ("spot.toml", TURN),
        ("list.txt", "2c3d7h8s\nKc3d7h8s"),
        ("notes.csv", "name\nAda\n"),
    ]);
    let report = "solve spot.toml --boards list.txt --iterations 2 --device cpu";
    folder.assert_takes_overwrite(&format!("{report} --out notes.csv"), "notes.csv", "not a table");
    folder.regretta(report).text();
    let table = String::from_utf8(folder.read("spot-list.csv")).unwrap();
    folder.write("spot-list.csv", table.replace("total", "Total"));
    folder.write("list.txt", "3d2c7h8s\nKc3d7h8s\nKc3d7h9s");
    folder.regretta(report).text();

    folder.write("spot.toml", TURN.replace("75%", "70%"));
    folder.assert_takes_overwrite(report, "spot-list.csv", "another spot");
    folder.write("spot.toml", TURN);
    folder.write("list.txt", "2c3d7h8s");
    folder.assert_takes_overwrite(report, "spot-list.csv", "2 boards that this table lacks");

    let table = String::from_utf8(folder.read("spot-list.csv")).unwrap();
    // The two columns of equity realisation follow it.
    let without_spot: Vec<_> = table.lines().map(|row| row.rsplitn(4, ',').last().unwrap()).collect();
    folder.write("spot-list.csv", without_spot.join("\n"));
    folder.assert_takes_overwrite(report, "spot-list.csv", "does not say of which spot");
    folder.write("spot-list.csv", table.replace('\n', ",note\n"));
    folder.assert_takes_overwrite(report, "spot-list.csv", "not a table");
}

#[test]
fn a_report_that_misses_boards_leaves_the_whole_table() {
    let river = crate::boards::SPOT.replace("Qs Js 9h", "2c3d7h8sJc");
    let folder = Folder::with(&[("spot.toml", &river), ("list.txt", "2c3d7h8sJc\nTd9d6d")]);
    let report = "solve spot.toml --boards list.txt --iterations 1 --device cpu --out a.csv --json";
    folder.regretta(report).text();
    let whole = folder.read("a.csv");
    let bytes = &folder.regretta("info spot.toml --json").json()["memory_bytes"];
    let short = folder.regretta(&format!("{report} --memory-limit {bytes}"));
    assert_eq!(short.code, Some(2));
    assert_fields(&short.json_lines()[0], json!({ "boards": 1, "unsolved": 1, "out": null }));
    assert_has(&short.err, &["1 board that this table lacks", "1 board could not be solved"]);
    assert!(folder.read("a.csv") == whole);
    assert_fields(&folder.regretta(report).json(), json!({ "boards": 2, "resumed": 1 }));
}

#[test]
fn the_next_run_clears_abandoned_drafts_and_nothing_else() {
    let kept =
        [".a.rgt.250131", ".a.rgt.Old001", ".a.rgt.backup", ".a.rgt.inUse7", ".a.rgt.xY", ".b.rgt.x7Qk2P"];
    let abandoned = [".a.rgt.x7Qk2P", ".a.rgt.lock", ".t.csv.0aBcDe"];
    let files: Vec<_> = kept.iter().chain(&abandoned).map(|&name| (name, "")).collect();
    let folder = Folder::with(&files);
    let in_use = fs::File::open(folder.0.path().join(".a.rgt.inUse7")).unwrap();
    in_use.lock().unwrap();
    folder.regretta("solve kuhn_poker --iterations 1 --out a.rgt").text();
    folder.regretta("export a.rgt --out t.csv").text();
    assert_eq!(folder.names(), [&kept[..], &["a.rgt", "t.csv"]].concat());
}
