//! The `regretta-net` command, on loopback.

#![cfg(feature = "cli")]

mod common;

use std::fs;
#[cfg(unix)]
use std::io::Write;
use std::io::{BufRead, BufReader};
use std::net::UdpSocket;
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};

use common::content;
use serde_json::Value;

fn command(line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_regretta-net"));
    command.args(line.split_whitespace()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap()
}

fn json(output: &Output) -> Vec<Value> {
    assert!(output.status.success(), "{}", text(&output.stderr));
    text(&output.stdout).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A process that is killed if the test ends first.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Running {
    /// Its exit code and the rest of its standard error.
    fn finish(&mut self) -> (Option<i32>, String) {
        let errors = std::io::read_to_string(self.0.stderr.take().unwrap()).unwrap();
        (self.0.wait().unwrap().code(), errors)
    }
}

fn listen(folder: &Path, options: &str) -> (Running, String) {
    let mut listener =
        Running(command(&format!("listen 127.0.0.1:0 {options}")).current_dir(folder).spawn().unwrap());
    let mut line = String::new();
    BufReader::new(listener.0.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    let address = line.trim().strip_prefix("Listening on ").unwrap_or_else(|| panic!("{line}")).into();
    (listener, address)
}

#[test]
fn a_file_is_stored_by_the_time_that_send_exits() {
    let folder = tempfile::tempdir().unwrap();
    let (_listener, address) = listen(folder.path(), "--out out.bin");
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
    let (mut listener, address) = listen(folder.path(), "--once --out out.bin");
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
    let (listener, address) = listen(Path::new("."), "");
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
    let (listener, address) = listen(Path::new("."), "--engines 4");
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

#[test]
fn every_collective_is_right_on_2_to_8_processes() {
    for collective in ["all-reduce", "all-gather", "all-to-all"] {
        for ranks in 2..=8 {
            let line = format!(
                "collective {collective} --ranks {ranks} --min-bytes 4 --max-bytes 1MB --step-factor 50 --iterations 2 --json"
            );
            let rows = json(&command(&line).output().unwrap());
            assert_eq!(
                rows.iter().map(|row| row["wrong"].as_u64().unwrap()).collect::<Vec<_>>(),
                [0; 4],
                "{line}"
            );
            assert!(rows[3]["size"].as_u64().unwrap().abs_diff(500_000) < 4 * ranks);
        }
    }
}

#[test]
fn a_collective_under_loss_prints_the_columns_of_nccl_tests() {
    let output = command(
        "collective all-reduce --ranks=4 --min-bytes 1MiB --max-bytes 1MiB --drop-rate 1% --mtu 1500",
    )
    .output()
    .unwrap();
    let rows: Vec<Vec<&str>> =
        text(&output.stdout).lines().map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(rows[0], ["#", "size", "count", "type", "redop", "root", "time", "algbw", "busbw", "#wrong"]);
    assert_eq!((&rows[2][..5], rows[2][8]), (&["1048576", "262144", "float", "sum", "-1"][..], "0"));
    let [time, algbw, busbw] = [5, 6, 7].map(|column| rows[2][column].parse::<f64>().unwrap());
    assert!((algbw - 1048.576 / time).abs() < 0.002 && (busbw - 1.5 * algbw).abs() < 0.002);
}

#[test]
fn ranks_that_are_started_apart_must_agree() {
    let ports =
        [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap()).map(|socket| socket.local_addr().unwrap());
    let run = |second: &str| {
        let start = |rank, collective| {
            let line = format!(
                "collective {collective} --rank {rank} --peers {},{} --max-bytes 1KiB",
                ports[0], ports[1]
            );
            Running(command(&line).spawn().unwrap())
        };
        [start(0, "all-gather"), start(1, second)].map(|mut rank| rank.finish())
    };
    assert_eq!(run("all-gather"), [(Some(0), String::new()), (Some(0), String::new())]);
    assert!(run("all-to-all").iter().all(|(code, errors)| *code == Some(2) && errors.contains("AllToAll")));
}

#[test]
fn the_simulator_reports_each_scenario() {
    let run = |line: &str| json(&command(&format!("sim {line} --json")).output().unwrap()).remove(0);
    for scenario in ["permutation", "all-to-all", "all-reduce", "incast --senders 3"] {
        let report = run(&format!(
            "{scenario} --leaves 2 --hosts-per-leaf 4 --spines 4 --messages 4 --link-rate 100G"
        ));
        assert!((0.3..1.0).contains(&report["share_of_line_rate"]["slowest"].as_f64().unwrap()), "{report}");
        assert_eq!(report["latency_seconds"]["p99_9"].is_f64(), scenario.starts_with("incast"));
    }
    assert_eq!(run("stress --seeds 2")["messages"], 5600);
    for options in ["", "--data-path udp --cc eqds"] {
        assert_eq!(run(&format!("core --connections 3 --paths 5 --chunks 2000 {options}"))["paths"], 15);
    }
}

#[test]
fn bad_input_exits_with_2_and_names_the_cause() {
    let cases = [
        ("send 127.0.0.1:9", "--file"),
        ("send 127.0.0.1 --bytes 1", "port"),
        ("send 127.0.0.1:9 --bytes lots", "size"),
        ("send 127.0.0.1:9 --file missing.bin", "missing.bin"),
        ("send 127.0.0.1:9 --file .", "directory"),
        ("send 127.0.0.1:9 --bytes 1 --paths 257", "256"),
        ("send 127.0.0.1:9 --bytes 1 --cc bbr", "cubic, swift or eqds"),
        ("listen 127.0.0.1:0 --out missing/out.bin", "missing/out.bin"),
        ("sim incast --data-path rc", "no RC"),
        ("sim incast --link-rate 10GBps", "means bytes"),
        ("listen 127.0.0.1:0 --data-path tcp", "udp, uc, rc or ud"),
        ("collective all-reduce --ranks 1", "ranks"),
        ("collective all-reduce --rank 2 --peers 127.0.0.1:9,127.0.0.1:10", "rank"),
        ("collective all-reduce --min-bytes 2 --max-bytes 1", "--max-bytes"),
        ("sim incast --senders 1000", "senders"),
    ];
    for (line, word) in cases {
        let output = command(line).output().unwrap();
        assert!(output.status.code() == Some(2) && text(&output.stderr).contains(word), "{line}: {output:?}");
        assert!(output.stdout.is_empty());
    }
}
