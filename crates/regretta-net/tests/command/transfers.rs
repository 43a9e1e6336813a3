//! `send` and `listen`: a sender exits with 0 only if all of its file is stored.

use std::fs;
#[cfg(unix)]
use std::io::Write;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Command;
#[cfg(unix)]
use std::process::Stdio;

use crate::common::content;
use crate::{Running, command, json, text};

fn listen(folder: &Path, options: &str) -> (Running, String) {
    started(command(&format!("listen 127.0.0.1:0 {options}")).current_dir(folder))
}

/// A listener that is ready, and its address.
fn started(command: &mut Command) -> (Running, String) {
    let mut listener = Running(command.spawn().unwrap());
    let mut line = String::new();
    BufReader::new(listener.0.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    let address = line.trim().strip_prefix("Listening on ").unwrap_or_else(|| panic!("{line}")).into();
    (listener, address)
}

#[test]
fn a_file_is_stored_by_the_time_that_send_exits() {
    let folder = tempfile::tempdir().unwrap();
    let (_listener, address) = listen(folder.path(), "--out out.bin --overwrite");
    for (len, options) in
        [(9_500_001, "--paths 256 --cc eqds --engines 2"), (0, ""), (1 << 20, "--mtu 1500 --drop-rate 2%")]
    {
        fs::write(folder.path().join("in.bin"), content(1, len)).unwrap();
        let output =
            command(&format!("send {address} --file in.bin --json {options}")).current_dir(&folder).output();
        let report = &json(&output.unwrap())[0];
        assert!(fs::read(folder.path().join("out.bin")).unwrap() == content(1, len));
        assert_eq!(report["bytes"], len);
        assert!(report["seconds"].as_f64().unwrap() > 0.0);
        assert!(report["retransmitted_bytes"].as_u64().unwrap() > 0 || !options.contains("drop"));
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn listen_once_takes_filler_and_exits() {
    let folder = tempfile::tempdir().unwrap();
    let (mut listener, address) = listen(folder.path(), "--once --out out.bin");
    let output = command(&format!("send {address} --bytes 2.5MB --cc swift")).output().unwrap();
    assert!(text(&output.stdout).starts_with("Sent 2500000 bytes"), "{output:?}");
    assert_eq!(listener.finish().0, Some(0));
    assert_eq!(fs::metadata(folder.path().join("out.bin")).unwrap().len(), 2_500_000);
}

/// A sender that has sent a few megabytes from a pipe, and waits for more.
#[cfg(unix)]
fn send_from_pipe(address: &str) -> Running {
    let line = format!("send {address} --file - --timeout 2s");
    let mut sender = Running(command(&line).stdin(Stdio::piped()).spawn().unwrap());
    sender.0.stdin.as_mut().unwrap().write_all(&content(1, 3 << 20)).unwrap();
    sender
}

#[cfg(unix)]
#[test]
fn a_sender_that_is_killed_leaves_the_old_file_and_an_error() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("out.bin"), "old").unwrap();
    let (mut listener, address) = listen(folder.path(), "--once --out out.bin --overwrite");
    drop(send_from_pipe(&address));
    let (code, errors) = listener.finish();
    assert!(code == Some(1) && errors.contains("nothing heard"), "{errors}");
    assert_eq!(fs::read_to_string(folder.path().join("out.bin")).unwrap(), "old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn an_interrupted_listener_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let (mut listener, address) = listen(folder.path(), "--out out.bin");
    let _sender = send_from_pipe(&address);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    assert!(Command::new("kill").arg(listener.0.id().to_string()).status().unwrap().success());
    assert_eq!((listener.finish().0, fs::read_dir(&folder).unwrap().count()), (Some(130), 0));
}

#[cfg(unix)]
#[test]
fn transfers_to_standard_output_come_one_after_another_and_alone() {
    for name in ["-", "/dev/fd/1"] {
        let (mut listener, address) = listen(Path::new("."), &format!("--out {name}"));
        let mut stream = listener.0.stdout.take().unwrap();
        let reader = std::thread::spawn(move || {
            let mut bytes = Vec::new();
            std::io::copy(&mut stream, &mut bytes).unwrap();
            bytes
        });
        let mut first = send_from_pipe(&address);
        let mut second = Running(command(&format!("send {address} --bytes 1000")).spawn().unwrap());
        std::thread::sleep(std::time::Duration::from_millis(200));
        first.0.stdin.take().unwrap().write_all(b"end").unwrap();
        assert_eq!((first.finish().0, second.finish().0), (Some(0), Some(0)));
        drop(listener);
        assert!(reader.join().unwrap() == [content(1, 3 << 20), b"end".to_vec(), content(0, 1000)].concat());
    }
}

#[cfg(unix)]
#[test]
fn send_fails_if_the_listener_is_killed() {
    let (listener, address) = listen(Path::new("."), "--out /dev/null");
    let mut sender = send_from_pipe(&address);
    drop((listener, sender.0.stdin.take()));
    let (code, errors) = sender.finish();
    assert!(code == Some(1) && errors.contains(&address), "{errors}");
}

#[cfg(target_os = "linux")]
#[test]
fn send_fails_if_the_listener_cannot_store() {
    let (mut listener, address) = listen(Path::new("."), "--once --out /dev/full");
    let output = command(&format!("send {address} --bytes 10")).output().unwrap();
    assert!(
        output.status.code() == Some(1) && text(&output.stderr).contains("before it had stored"),
        "{output:?}"
    );
    assert!(listener.finish().1.contains("No space left"));
}

#[cfg(target_os = "linux")]
#[test]
fn idle_engines_sleep_and_every_socket_has_the_given_address() {
    let (listener, address) = listen(Path::new("."), "--engines 4 --out /dev/null");
    let sender = send_from_pipe(&address);
    let read = |process: &Running, name: &str| {
        fs::read_to_string(format!("/proc/{}/{name}", process.0.id())).unwrap()
    };
    let ticks = |process| {
        read(process, "stat").split(' ').skip(13).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum()
    };
    let before: [u64; 2] = [&listener, &sender].map(ticks);
    std::thread::sleep(std::time::Duration::from_secs(1));
    for (process, before) in [&listener, &sender].into_iter().zip(before) {
        // A second of spinning would be 100.
        assert!(ticks(process) - before < 20);

        let descriptors = fs::read_dir(format!("/proc/{}/fd", process.0.id())).unwrap();
        let links =
            descriptors.map(|entry| fs::read_link(entry.unwrap().path()).unwrap().display().to_string());
        let sockets: Vec<String> = links.filter(|link| link.starts_with("socket:")).collect();
        // The kernel lists them a page at a time, and may skip one while other tests open and close theirs.
        let table = (0..5).map(|_| read(process, "net/udp")).collect::<String>();
        let rows: Vec<Vec<&str>> = table.lines().map(|line| line.split_whitespace().collect()).collect();
        let on_loopback = |socket: &String| {
            rows.iter()
                .any(|row| *socket == format!("socket:[{}]", row[9]) && row[1].starts_with("0100007F:"))
        };
        assert!(!sockets.is_empty() && sockets.iter().all(on_loopback));
    }
}

/// The exit code and the errors of a `send` of these bytes from a file.
fn send_file(address: &str, bytes: &[u8], options: &str) -> (Option<i32>, String) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.bin"), bytes).unwrap();
    let mut command = command(&format!("send {address} --file in.bin {options}"));
    Running(command.current_dir(&folder).spawn().unwrap()).finish()
}

#[track_caller]
fn assert_failed((code, errors): (Option<i32>, String), words: &str) {
    assert!(code == Some(1) && errors.contains(words), "{code:?}: {errors}");
}

#[cfg(unix)]
fn names(folder: &Path) -> Vec<String> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_listener_without_out_takes_filler_and_refuses_a_file() {
    let (_listener, address) = listen(Path::new("."), "");
    assert_failed(send_file(&address, b"model", ""), "start it with --out");
    assert_failed(send_file(&address, b"", ""), "start it with --out");
    let output = command(&format!("send {address} --bytes 3MB --json")).output().unwrap();
    assert_eq!(json(&output)[0]["bytes"], 3_000_000);
}

#[test]
fn a_listener_does_not_start_over_a_file_unasked() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("out.bin"), "old").unwrap();
    let output = command("listen 127.0.0.1:0 --out out.bin").current_dir(&folder).output().unwrap();
    assert!(output.status.code() == Some(2) && text(&output.stderr).contains("--overwrite"), "{output:?}");
    assert_eq!(fs::read(folder.path().join("out.bin")).unwrap(), b"old");
}

#[test]
fn a_later_sender_is_refused_until_the_first_file_is_moved_away() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out.bin");
    let (_listener, address) = listen(folder.path(), "--out out.bin --engines 2 --drop-rate 20%");
    assert_eq!(send_file(&address, b"first", "").0, Some(0));
    for options in ["", "--engines 2", "--drop-rate 20%"] {
        assert_failed(send_file(&address, b"second", options), "its file exists already");
    }
    assert_eq!(fs::read(&out).unwrap(), b"first");
    fs::remove_file(&out).unwrap();
    assert_eq!(send_file(&address, b"third", "").0, Some(0));
    assert_eq!(fs::read(&out).unwrap(), b"third");
}

#[cfg(unix)]
#[test]
fn of_two_senders_at_once_the_second_is_refused() {
    for options in ["--out out.bin", "--out out.bin --overwrite"] {
        let folder = tempfile::tempdir().unwrap();
        let (_listener, address) = listen(folder.path(), options);
        let mut first = send_from_pipe(&address);
        assert_failed(send_file(&address, b"second", ""), "storing another transfer");
        drop(first.0.stdin.take());
        assert_eq!(first.finish().0, Some(0));
        assert!(fs::read(folder.path().join("out.bin")).unwrap() == content(1, 3 << 20));
    }
}

#[cfg(unix)]
#[test]
fn a_second_sender_to_a_listener_that_takes_one_fails() {
    let folder = tempfile::tempdir().unwrap();
    let (_listener, address) = listen(folder.path(), "--once --out out.bin");
    let mut first = send_from_pipe(&address);
    assert_failed(send_file(&address, b"second", "--timeout 1s"), &address);
    drop(first.0.stdin.take());
    assert_eq!(first.finish().0, Some(0));
    assert!(fs::read(folder.path().join("out.bin")).unwrap() == content(1, 3 << 20));
}

#[cfg(unix)]
#[test]
fn a_file_that_appears_during_a_transfer_is_not_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let (_slow, slow_address) = listen(folder.path(), "--out out.bin");
    let mut sender = send_from_pipe(&slow_address);
    // This listener must also leave the draft of the other alone.
    let (_quick, quick_address) = listen(folder.path(), "--out out.bin");
    assert_eq!(names(folder.path()).len(), 1);
    assert_eq!(send_file(&quick_address, b"quick", "").0, Some(0));
    drop(sender.0.stdin.take());
    assert_failed(sender.finish(), "before it had stored");
    assert_eq!(fs::read(folder.path().join("out.bin")).unwrap(), b"quick");
    assert_eq!(names(folder.path()), ["out.bin"]);
}

#[cfg(unix)]
#[test]
fn the_draft_of_a_killed_listener_is_removed_by_the_next() {
    let folder = tempfile::tempdir().unwrap();
    let (listener, address) = listen(folder.path(), "--out out.bin");
    let _sender = send_from_pipe(&address);
    drop(listener);
    let left = names(folder.path());
    assert!(left.len() == 1 && left[0].starts_with('.'), "{left:?}");
    fs::write(folder.path().join(".regretta-net-settings"), "").unwrap();
    let _next = listen(folder.path(), "--out out.bin");
    assert_eq!(names(folder.path()), [".regretta-net-settings"]);
}

#[cfg(unix)]
#[test]
fn a_disk_that_fills_fails_the_sender_and_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let script = r#"trap '' XFSZ; ulimit -f 100; exec "$0" listen 127.0.0.1:0 --once --out out.bin"#;
    let mut shell = Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_regretta-net")]);
    let (mut listener, address) = started(shell.current_dir(&folder).stderr(Stdio::piped()));
    assert_failed(send_file(&address, &content(1, 1 << 20), ""), "before it had stored");
    assert_failed(listener.finish(), "File too large");
    assert_eq!(names(folder.path()), [""; 0]);
}

/// More than a sender reads ahead.
#[cfg(unix)]
const LARGE: usize = 24 << 20;

/// Sends a file, by its name or as standard input, and calls `disturb` with its path once the first byte has arrived.
/// The listener prints to a pipe that is not read meanwhile, which holds the sender back.
///
/// Returns how the sender ended, the listener, and what it printed.
#[cfg(unix)]
fn send_disturbed(
    name: &str,
    options: &str,
    disturb: fn(&Path),
) -> ((Option<i32>, String), Running, Vec<u8>) {
    use std::io::Read;

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("in.bin");
    fs::write(&path, content(1, LARGE)).unwrap();
    let (mut listener, address) = listen(folder.path(), &format!("--out - {options}"));
    let mut send = command(&format!("send {address} --file {name}"));
    let mut sender =
        Running(send.current_dir(&folder).stdin(fs::File::open(&path).unwrap()).spawn().unwrap());
    let mut stream = listener.0.stdout.take().unwrap();
    let mut printed = vec![0];
    stream.read_exact(&mut printed).unwrap();
    disturb(&path);
    stream.read_to_end(&mut printed).unwrap();
    (sender.finish(), listener, printed)
}

#[cfg(unix)]
fn edit(path: &Path) -> fs::File {
    fs::File::options().write(true).open(path).unwrap()
}

#[cfg(unix)]
#[test]
fn a_file_that_shrinks_grows_or_is_rewritten_fails_at_both_ends() {
    let shrink: fn(&Path) = |path| edit(path).set_len(LARGE as u64 - 1).unwrap();
    let grow: fn(&Path) = |path| edit(path).set_len(LARGE as u64 + 1).unwrap();
    let rewrite: fn(&Path) = |path| edit(path).write_all(b"new").unwrap();
    let rewrite_keeping_its_time: fn(&Path) = |path| {
        let modified = fs::metadata(path).unwrap().modified().unwrap();
        edit(path).write_all(b"new").unwrap();
        edit(path).set_modified(modified).unwrap();
    };
    let cases = [
        ("in.bin", shrink),
        ("in.bin", grow),
        ("in.bin", rewrite),
        ("in.bin", rewrite_keeping_its_time),
        ("-", shrink),
    ];
    for (name, disturb) in cases {
        let (sender, mut listener, _) = send_disturbed(name, "--once", disturb);
        assert_failed(sender, "changed while it was being sent");
        assert_failed(listener.finish(), "in the middle of its transfer");
    }
}

#[cfg(unix)]
#[test]
fn a_file_whose_name_another_takes_arrives_as_it_was() {
    let (sender, mut listener, printed) = send_disturbed("in.bin", "--once", |path| {
        fs::write(path.with_extension("new"), "new").unwrap();
        fs::rename(path.with_extension("new"), path).unwrap();
    });
    assert_eq!((sender.0, listener.finish().0), (Some(0), Some(0)));
    assert!(printed == content(1, LARGE));
}

#[cfg(unix)]
#[test]
fn a_listener_that_has_printed_a_part_of_a_transfer_ends_with_an_error() {
    let (_, mut listener, printed) = send_disturbed("in.bin", "", |path| edit(path).set_len(0).unwrap());
    assert!(printed.len() < LARGE);
    assert_failed(listener.finish(), "ends in a part of a transfer");
}
