//! The `regretta-net` command, on loopback.

#![cfg(feature = "cli")]

#[path = "../common/mod.rs"]
mod common;
mod transfers;

use std::net::UdpSocket;
use std::process::{Child, Command, Output, Stdio};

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
        ("listen 127.0.0.1:0 --overwrite", "--out"),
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
