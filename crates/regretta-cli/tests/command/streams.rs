//! What goes to standard output and standard error, and what happens when it cannot.

use std::io;

use crate::{Folder, PENNIES, Ran, assert_has, command, regretta};

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    for arguments in [
        "solve leduc_poker --iterations 1 --all-infosets",
        "solve kuhn_poker leduc_poker --json",
        "info kuhn_poker",
        "bench kuhn_poker --device cpu --time-per-path 0",
        "--help",
    ] {
        let ran = Ran::of(command(arguments).stdout(closed_pipe()));
        assert!(ran.code == Some(0) && ran.err.is_empty(), "{arguments}: {ran:?}");
    }
}

#[test]
fn a_closed_pipe_does_not_hide_a_game_that_failed() {
    assert_eq!(Ran::of(command("solve chess kuhn_poker").stdout(closed_pipe())).code, Some(2));
}

#[test]
fn a_warning_that_cannot_be_written_does_not_cost_the_result() {
    let ran = Ran::of(command("solve kuhn_poker(players=3) --iterations 1 --json").stderr(closed_pipe()));
    assert_eq!(ran.json()["iterations"], 1);
}

#[test]
#[cfg(target_os = "linux")]
fn a_result_that_cannot_be_written_is_a_failure() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    Ran::of(command("solve kuhn_poker").stdout(full)).assert_failed(1, &["standard output"]);
}

#[test]
fn progress_off_a_terminal_is_plain_lines_on_standard_error() {
    // The first line is due after a second.
    let arguments = "solve kuhn_poker --time-limit 1.2s --json";
    let ran = regretta(arguments);
    assert_eq!(ran.json()["stopped_by"], "time");
    assert_has(&ran.err, &["exploitability", "iterations", "on cpu\n"]);
    assert_plain(&ran.err);
    assert_eq!(regretta(&format!("{arguments} --quiet")).err, "");
}

#[test]
fn labels_cannot_steer_the_terminal() {
    let steer = "\x1b[2J\x07\u{9b}\u{202e}";
    let labels = ["Pennies", "Even", "guess", "heads"];
    let game =
        labels.iter().fold(PENNIES.to_owned(), |text, label| text.replace(label, &format!("{label}{steer}")));
    let (forgetful, broken) = (game.replace("2 1 \"guess", "1 2 \"guess"), PENNIES.replace("-2", steer));
    let folder = Folder::with(&[("game.efg", &game), ("forgetful.efg", &forgetful), ("broken.efg", &broken)]);
    for arguments in
        ["solve game.efg", "info game.efg", "solve forgetful.efg", "solve broken.efg", "solve \x1b[2J"]
    {
        let ran = folder.regretta(arguments);
        let printed = ran.out + &ran.err;
        assert_has(&printed, &["[2J"]);
        assert_plain(&printed);
    }

    // JSON has its own escapes, and gives the label back as it was.
    let ran = folder.regretta("solve game.efg --all-infosets --json");
    assert_eq!(ran.json()["infosets"][0]["actions"][0], format!("heads{steer}"));
    assert_plain(&ran.out);
}

fn closed_pipe() -> io::PipeWriter {
    io::pipe().unwrap().1
}

#[track_caller]
fn assert_plain(text: &str) {
    assert!(!text.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'), "{text:?}");
}

#[test]
fn the_log_goes_to_standard_error_only_if_it_is_asked_for() {
    let solve =
        |level| Ran::of(command("solve kuhn_poker --iterations 5 --json -q").env("REGRETTA_LOG", level));
    let logged = solve("debug");
    assert_eq!(logged.json()["iterations"], 5);
    assert!(logged.err.contains("DEBUG") && logged.err.contains("iterations=5"), "{logged:?}");
    assert_eq!(solve("").err, "");
    assert!(solve("loud").err.contains("REGRETTA_LOG: this is no level"));
}
