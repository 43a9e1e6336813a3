//! A save that is killed or runs out of disk leaves the file before it whole.

use std::process::{Command, Stdio};

use serde_json::json;

use crate::{Folder, Ran, TURN, assert_fields, assert_has, binary, command, command_after};

/// Its file has some megabytes.
fn wide_turn() -> Folder {
    Folder::with(&[(
        "turn.toml",
        &TURN.replace("QQ:0.25, 99, AKs, 87s", "22+, A2+, K2+").replace("JJ, AQs:0.5, KJs", "22+, Q2+, J2+"),
    )])
}

/// How much the process has written to a file in `folder` that is not yet in its place.
#[cfg(target_os = "linux")]
fn draft_bytes(process: u32, folder: &Folder) -> u64 {
    let open = std::fs::read_dir(format!("/proc/{process}/fd")).unwrap().flatten();
    let drafts = open.filter(|fd| {
        let target = std::fs::read_link(fd.path()).unwrap_or_default();
        target.parent() == folder.0.path().canonicalize().ok().as_deref()
            && !target.to_string_lossy().contains("/a.rgt")
    });
    drafts.filter_map(|fd| std::fs::metadata(fd.path()).ok()).map(|draft| draft.len()).sum()
}

#[test]
#[cfg(target_os = "linux")]
fn a_solve_that_is_killed_while_it_saves_leaves_a_whole_file() {
    let folder = wide_turn();
    folder.regretta("solve turn.toml --iterations 2 --device cpu --out a.rgt").text();
    let size = folder.read("a.rgt").len() as u64;
    for written in [1, size / 3, size * 2 / 3, size] {
        let mut solve = command("solve a.rgt --time-limit 60s --device cpu --checkpoint-every 0s");
        let mut child =
            solve.current_dir(&folder.0).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while draft_bytes(child.id(), &folder) < written {
            assert!(child.try_wait().unwrap().is_none(), "the solve ended with no save seen");
        }
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!(folder.regretta("info a.rgt --verify --json").json()["can_resume"], true);
    }
    let done = folder.regretta("info a.rgt --json").json()["iterations"].as_u64().unwrap() + 1;
    let resumed = folder.regretta(&format!("solve a.rgt --iterations {done} --device cpu --json")).json();
    let straight =
        folder.regretta(&format!("solve turn.toml --iterations {done} --device cpu --json")).json();
    assert_eq!(resumed["nash_conv"], straight["nash_conv"]);
}

#[test]
fn a_running_solve_keeps_others_off_its_file_and_after_a_kill_the_same_command_continues_it() {
    let folder = Folder::with(&[("turn.toml", TURN)]);
    folder.regretta("solve turn.toml --iterations 1 --out other.rgt").text();
    std::os::unix::fs::symlink("a.rgt", folder.0.path().join("link.rgt")).unwrap();
    let solve =
        "solve turn.toml --device cpu --out a.rgt --checkpoint-every 0s --no-rivers --json --time-limit";
    let mut first = command(&format!("{solve} 60s"));
    let mut child = first.current_dir(&folder.0).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while !folder.0.path().join("a.rgt").exists() {
        assert!(child.try_wait().unwrap().is_none(), "the solve ended with no checkpoint");
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    let others = [
        "solve turn.toml --iterations 1 --out a.rgt",
        "solve kuhn_poker --out link.rgt --overwrite",
        "solve a.rgt --iterations 1",
        "export other.rgt --out ./a.rgt --overwrite",
    ];
    let others = others.map(|arguments| folder.regretta(arguments));
    let reader = folder.regretta("show a.rgt");
    child.kill().unwrap();
    child.wait().unwrap();
    others.iter().for_each(|other| other.assert_failed(2, &["another solve is saving to this file"]));
    reader.text();

    let checkpoint = folder.regretta("info a.rgt --json").json();
    assert_ne!(checkpoint["iterations"], 0);
    assert_eq!(folder.regretta(&format!("{solve} 0s")).json()["iterations"], checkpoint["iterations"]);
    assert_eq!(folder.regretta("info a.rgt --json").json()["has_rivers"], false);
    assert_eq!(folder.names(), ["a.rgt", "link.rgt", "other.rgt", "turn.toml"]);
}

const GO_ON: &str = "solve a.rgt --iterations 20 --device cpu --checkpoint-every 0s --json";

#[track_caller]
fn assert_solved_but_not_saved(ran: &Ran, cause: &str) {
    assert_eq!(ran.code, Some(1), "{ran:?}");
    assert_has(
        &ran.err,
        &["no checkpoint, and the solve goes on", &format!("error: a.rgt: cannot write the file: {cause}")],
    );
    assert_fields(&ran.json_lines()[0], json!({ "iterations": 20 }));
}

#[test]
fn a_save_past_the_limit_on_file_sizes_leaves_the_old_file() {
    let folder = wide_turn();
    folder.regretta("solve turn.toml --iterations 2 --device cpu --out a.rgt").text();
    let before = folder.read("a.rgt");
    assert_solved_but_not_saved(
        &Ran::of(command_after("ulimit -f 600", GO_ON).current_dir(&folder.0)),
        "File too large",
    );
    let export = Ran::of(command_after("ulimit -f 600", "export a.rgt --out a.csv").current_dir(&folder.0));
    export.assert_failed(1, &["a.csv: cannot write"]);
    assert!(folder.read("a.rgt") == before && folder.names() == ["a.rgt", "turn.toml"]);
}

/// The disk is a small one in a mount namespace of the test's own.
#[test]
#[cfg(target_os = "linux")]
fn a_save_to_a_full_disk_leaves_the_old_file() {
    let folder = wide_turn();
    folder.regretta("solve turn.toml --iterations 2 --device cpu --out a.rgt").text();
    std::fs::create_dir(folder.0.path().join("disk")).unwrap();
    let on_the_disk = |script: &str| {
        let mount =
            format!("mount -t tmpfs -o size={} tmpfs disk && cd disk", folder.read("a.rgt").len() * 3 / 2);
        let mut shell = Command::new("sh");
        shell.args([
            "-c",
            r#"exec unshare --map-root-user --mount sh -c "$0" "$1""#,
            &format!("{mount} && {script}"),
        ]);
        Ran::of(shell.arg(binary()).current_dir(&folder.0))
    };
    if on_the_disk("true").code != Some(0) {
        return eprintln!("skipped: this system lets no user mount a disk in a namespace");
    }
    let check = r#"cmp a.rgt ../a.rgt && [ "$(ls -A)" = a.rgt ]"#;
    let ran =
        on_the_disk(&format!(r#"cp ../a.rgt . && "$0" {GO_ON}; code=$?; {check} && exit $code; exit 99"#));
    assert_solved_but_not_saved(&ran, "No space left");
}
