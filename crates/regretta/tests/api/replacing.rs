//! What a save or an export does with a file that is there already.

use std::fs;

use regretta::holdem::{Scope, Spot, Street};
use regretta::{Device, ExportOptions, GameTree, Limits, Player, SaveOptions, Solution, Solver};

use crate::{TURN, assert_refused, load, on, run, solve, spot};

#[test]
fn a_save_replaces_a_solution_of_its_game_and_another_s_only_if_asked() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.rgt");
    let iterations = || Solution::<GameTree>::load(&path, &Limits::default()).unwrap().iterations();
    let locked = |bet: f64| {
        let mut game = load("kuhn_poker");
        game.lock("K", Some(Player(0)), &[("check", 1.0 - bet), ("bet", bet)]).unwrap();
        game
    };
    for count in [10, 200, 200] {
        solve(&locked(0.5), &on(Device::Cpu), count).save(&path).unwrap();
        assert_eq!(iterations(), count);
    }
    assert_refused(solve(&locked(0.5), &on(Device::Cpu), 5).save(&path), &["further along", "`overwrite`"]);
    for other in [load("leduc_poker"), load("kuhn_poker"), locked(0.25)] {
        assert_refused(SaveOptions::default().check(&other, &path), &["a.rgt", "another game"]);
        assert_refused(solve(&other, &on(Device::Cpu), 7).save(&path), &["another game", "`overwrite`"]);
        assert_eq!(iterations(), 200);
    }
    let mut overwriting = SaveOptions::default();
    overwriting.overwrite = true;
    solve(&load("leduc_poker"), &on(Device::Cpu), 7).save_with(&path, &overwriting).unwrap();
    assert_eq!(iterations(), 7);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_save_leaves_out_what_the_file_holds_only_once_the_solve_has_gone_on() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.rgt");
    let saved = || Solution::<Spot>::load(&path, &Limits::default()).unwrap();
    let mut small = SaveOptions::default();
    small.no_rivers = true;
    let game = spot(TURN);
    solve(&game, &on(Device::Cpu), 5).save(&path).unwrap();
    assert_refused(saved().save_with(&path, &small), &["holds the rivers", "`overwrite`"]);
    assert!(saved().can_resume());

    // A wider scope makes no other game.
    let scope = Scope::of(&game).without_symmetry();
    let mut solver = Solver::with_scope(&game, &on(Device::Cpu), &scope).unwrap();
    run(&mut solver, 6).save_with(&path, &small).unwrap();
    assert!(!saved().has_rivers());
}

#[test]
fn an_export_replaces_a_whole_table_with_a_part_only_if_asked() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.csv");
    let solution = solve(&spot(TURN), &on(Device::Cpu), 1);
    let mut export = ExportOptions::default();
    solution.export(&path, &export).unwrap();
    let whole = fs::read(&path).unwrap();
    export.until = Some(Street::Turn);
    assert_refused(solution.export(&path, &export), &["rows that this export lacks", "`overwrite`"]);
    assert!(fs::read(&path).unwrap() == whole);
    export.overwrite = true;
    solution.export(&path, &export).unwrap();
    assert!(fs::read(&path).unwrap().len() < whole.len());
}

#[test]
fn a_file_that_takes_the_name_during_an_export_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.csv");
    let write_notes = || {
        fs::write(&path, "notes").unwrap();
        std::ops::ControlFlow::Continue(())
    };
    let exported =
        solve(&spot(TURN), &on(Device::Cpu), 1).export_with(&path, &ExportOptions::default(), write_notes);
    assert_refused(exported, &["written during the export"]);
    assert_eq!(fs::read_to_string(&path).unwrap(), "notes");
}

#[test]
#[cfg(feature = "parquet")]
fn a_damaged_parquet_table_is_kept_unless_its_rows_can_be_read() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.parquet");
    let solution = solve(&load("kuhn_poker"), &on(Device::Cpu), 20);
    solution.export(&path, &ExportOptions::default()).unwrap();
    let whole = fs::read(&path).unwrap();
    // The footer has the offsets, and the lowest bit of each is its sign.
    for index in whole.len() / 2..whole.len() {
        let mut damaged = whole.clone();
        damaged[index] ^= 1;
        fs::write(&path, &damaged).unwrap();
        let exported = solution.export(&path, &ExportOptions::default());
        let expected = if exported.is_ok() { &whole } else { &damaged };
        assert!(fs::read(&path).unwrap() == *expected, "byte {index}");
        if exported.is_err() {
            assert_refused(exported, &["a.parquet", "not replaced"]);
        }
    }
}
