//! Jobs under Open MPI's `mpirun`, whose ranks talk through shared memory and loopback.

use std::fs;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::{Folder, PENNIES, Ran, TURN, assert_fields, assert_has, binary, reserve_gpu};

/// Clubs and spades are alike until one of them comes, so the cards differ in size.
const FLOP: &str = r#"
board = "Td 9d 6h"
pot = 20
stack = 40
ranges = { oop = "QQ:0.25, 99, AKs, 87s", ip = "JJ, AQs:0.5, KJs" }
flop = { bet = "50%" }
turn = { bet = "allin" }
river = { bet = "75%" }
"#;

/// A job that hangs ends after this long.
const MOST_SECONDS: &str = "120";

fn spots() -> Folder {
    let river = TURN.replace("Qc\"", "Qc 2s\"").replace("turn = { bet = \"50%\" }", "");
    let subgame =
        format!("after = 'check, bet 50%'\n{FLOP}[[lock]]\nline = 'call, *'\nhands = {{ 99 = 'check' }}");
    Folder::with(&[
        ("flop.toml", FLOP),
        ("subgame.toml", &subgame),
        ("turn.toml", TURN),
        ("river.toml", &river),
        ("pennies.efg", PENNIES),
    ])
}

impl Folder {
    /// Each rank runs `script` in a shell, where `$RANK` is its number and `regretta` replaces the shell.
    fn job(&self, ranks: usize, script: &str) -> Command {
        let mut mpirun = Command::new("mpirun");
        mpirun.args([
            "--allow-run-as-root",
            "--oversubscribe",
            "--bind-to",
            "none",
            "--timeout",
            MOST_SECONDS,
        ]);
        let settings = "pml=ob1 btl=self,vader btl_vader_single_copy_mechanism=none oob_tcp_if_include=lo \
            mpi_yield_when_idle=1";
        for (name, value) in settings.split_whitespace().filter_map(|setting| setting.split_once('=')) {
            mpirun.env(format!("OMPI_MCA_{name}"), value);
        }
        let script = format!(r#"RANK=$OMPI_COMM_WORLD_RANK; regretta() {{ exec "$0" "$@"; }}; {script}"#);
        mpirun.args(["-n", &ranks.to_string(), "sh", "-c", &script]).arg(binary());
        // Jobs that start together would race to make one folder.
        mpirun.env("OMPI_MCA_orte_tmpdir_base", self.0.path()).env("NCCL_SOCKET_IFNAME", "lo");
        mpirun.env_remove("CLICOLOR_FORCE").stdin(Stdio::null()).current_dir(&self.0);
        mpirun
    }

    fn mpirun(&self, ranks: usize, arguments: &str) -> Ran {
        Ran::of(&mut self.job(ranks, &format!("regretta {arguments}")))
    }

    /// A long solve on three ranks, once it has saved a checkpoint.
    fn checkpointing(&self, device: &str) -> Child {
        let solve =
            format!("solve turn.toml --time-limit 100s --device {device} --out a.rgt --checkpoint-every 0s");
        let mut job = self.job(3, &format!("echo $$ > pid$RANK; regretta {solve} --json --quiet"));
        let mut child = job.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        while !self.0.path().join("a.rgt").exists() {
            assert!(child.try_wait().unwrap().is_none(), "{:?}", child.wait_with_output());
            std::thread::sleep(Duration::from_millis(10));
        }
        child
    }

    fn signal(&self, rank: usize, signal: libc::c_int) {
        let pid = String::from_utf8(self.read(&format!("pid{rank}"))).unwrap().trim().parse().unwrap();
        // SAFETY: no memory is involved, and the rank is a process of this test's running job.
        assert_eq!(unsafe { libc::kill(pid, signal) }, 0);
    }
}

/// Without what differs from run to run.
fn answer(mut result: Value) -> Value {
    result.as_object_mut().unwrap().retain(|field, _| !["seconds", "out", "ranks"].contains(&field.as_str()));
    result
}

impl Ran {
    /// Rank 0 alone gave an error. The launcher adds words of its own.
    #[track_caller]
    fn assert_refused(&self, words: &[&str]) {
        assert!(
            self.code == Some(2) && self.out.is_empty() && self.err.matches("error: ").count() == 1,
            "{self:?}"
        );
        assert_has(&self.err, words);
    }
}

fn assert_ranks_equal_one_process(device: &str, counts: &[usize]) {
    let folder = spots();
    for spot in ["flop", "turn", "subgame"] {
        let solve = format!(
            "solve {spot}.toml --target 0.5% --device {device} --json --all-infosets --overwrite --out"
        );
        let alone = answer(folder.regretta(&format!("{solve} alone.rgt")).json());
        for &ranks in counts {
            let shared = folder.mpirun(ranks, &format!("{solve} shared.rgt")).json();
            assert_eq!(shared["ranks"], json!((ranks > 1).then_some(ranks)));
            assert_eq!(answer(shared), alone);
            assert!(folder.read("shared.rgt") == folder.read("alone.rgt"), "{spot} on {ranks} ranks");
        }
    }
}

#[test]
fn one_to_four_ranks_equal_one_process_bit_for_bit() {
    assert_ranks_equal_one_process("cpu", &[1, 2, 3, 4]);
}

#[test]
#[ignore = "needs a GPU"]
fn ranks_on_nccl_equal_one_process_bit_for_bit() {
    let _gpu = reserve_gpu();
    assert_ranks_equal_one_process("cuda", &[2, 3]);
}

fn assert_any_ranks_resume(device: &str, method: &str) {
    let folder = spots();
    folder
        .regretta(&format!("solve flop.toml --iterations 16 --device {device} {method} --out alone.rgt"))
        .text();
    folder
        .mpirun(3, &format!("solve flop.toml --iterations 4 --device {device} {method} --out a.rgt"))
        .text();
    folder.regretta(&format!("solve a.rgt --iterations 9 --device {device}")).text();
    let text = folder.mpirun(2, &format!("solve a.rgt --iterations 16 --device {device}")).text().to_owned();
    assert!(text.matches("2 ranks)").count() == 1 && !text.contains('\x1b'), "{text}");
    let show = |file| {
        folder.regretta_with(&format!("show {file} --json --line"), "check, check, Ks, check, check, 2c")
    };
    assert_eq!(show("a.rgt").json()["hands"], show("alone.rgt").json()["hands"]);
    assert!(show("a.rgt").json()["hands"].as_object().is_some_and(|hands| !hands.is_empty()));
}

#[test]
fn any_number_of_ranks_continues_a_file() {
    assert_any_ranks_resume("cpu", "");
}

#[test]
#[ignore = "needs a GPU"]
fn any_number_of_ranks_continues_a_file_on_nccl() {
    let _gpu = reserve_gpu();
    assert_any_ranks_resume("cuda", "--updates simultaneous --precision 16 --rule pdcfr+");
}

#[test]
fn ranks_continue_the_file_of_the_same_spot_and_refuse_another() {
    let folder = spots();
    let solve = "solve turn.toml --device cpu --json --out a.rgt --iterations";
    folder.regretta(&format!("{solve} 7")).text();
    let again = folder.mpirun(2, &format!("{solve} 9 --time-limit 0s")).json();
    assert_fields(&again, json!({ "iterations": 7, "ranks": 2 }));
    let saved = folder.read("a.rgt");
    folder.mpirun(2, "solve flop.toml --out a.rgt").assert_refused(&["another game", "--overwrite"]);
    assert!(folder.read("a.rgt") == saved);
}

#[test]
fn more_ranks_than_cards_work() {
    let folder = Folder::with(&[("turn.toml", &TURN.replace("Td 9d 6c Qc", "Td 9d 6d 2d"))]);
    let solve = "solve turn.toml --iterations 3 --device cpu --json";
    let ran = folder.mpirun(23, solve);
    assert_has(&ran.err, &["22 cards", "1 of the 23 ranks"]);
    assert_eq!(ran.json()["ranks"], 22);
    assert_eq!(answer(ran.json()), answer(folder.regretta(solve).json()));
}

#[test]
fn several_games_are_spread_and_printed_in_order() {
    let folder = spots();
    let games = "river.toml missing.toml kuhn_poker 'kuhn_poker(players=3)' turn.toml pennies.efg river.toml";
    let solve = format!("solve {games} --iterations 30 --device cpu --json");
    let alone = folder.regretta(&solve.replace('\'', ""));
    for ranks in [3, 8] {
        let spread = folder.mpirun(ranks, &solve);
        assert_eq!((spread.code, spread.json_lines().len()), (Some(2), 7), "{spread:?}");
        let [spread_lines, alone_lines] =
            [&spread, &alone].map(|ran| Vec::from_iter(ran.json_lines().into_iter().map(answer)));
        assert_eq!(spread_lines, alone_lines);
        assert!(alone.err.lines().all(|line| spread.err.matches(line).count() == 1), "{spread:?} {alone:?}");
    }
}

#[test]
fn each_rank_reads_its_own_games_and_only_the_first_prints() {
    let folder = spots();
    for (rank, file) in ["first.efg", "second.efg"].iter().enumerate() {
        fs::create_dir(folder.0.path().join(rank.to_string())).unwrap();
        fs::write(folder.0.path().join(format!("{rank}/{file}")), PENNIES).unwrap();
    }
    let solve = "solve first.efg second.efg --iterations 5 --strategy current";
    Ran::of(&mut folder.job(2, &format!("cd $RANK; regretta {solve} >out 2>err"))).text();
    let read = |name| String::from_utf8(folder.read(name)).unwrap();
    assert_has(&read("0/out"), &["first.efg: stopped", "\n\nsecond.efg: stopped"]);
    assert_has(&read("0/err"), &["warning: first.efg", "warning: second.efg"]);
    assert_eq!(read("1/out") + &read("1/err"), "");
}

#[test]
fn other_commands_and_help_run_once() {
    let folder = spots();
    assert_fields(&folder.mpirun(3, "info kuhn_poker --json").json(), json!({ "game": "kuhn_poker" }));
    assert_eq!(folder.mpirun(2, "--version").text().lines().count(), 1);
    folder.mpirun(2, "solve turn.toml --iterations many").assert_refused(&["whole number"]);
}

#[test]
fn ranks_that_are_given_their_own_exports_each_write_one() {
    let folder = spots();
    Ran::of(&mut folder.job(3, "regretta export kuhn_poker --out $RANK.efg")).text();
    Ran::of(&mut folder.job(3, "mkdir $RANK; cd $RANK; regretta export kuhn_poker --out game.efg")).text();
    for name in ["0.efg", "1.efg", "2.efg", "0/game.efg", "1/game.efg", "2/game.efg"] {
        assert!(folder.read(name).starts_with(b"EFG"), "{name}");
    }
}

#[test]
fn every_rank_of_a_job_that_is_refused_exits_with_its_code() {
    let folder = spots();
    Ran::of(&mut folder.job(3, r#""$0" solve turn.toml --out $RANK.rgt; echo $? > code$RANK"#));
    for rank in 0..3 {
        assert_eq!(folder.read(&format!("code{rank}")), b"2\n");
    }
}

#[test]
fn each_rank_has_the_whole_of_its_own_ulimit() {
    let too_large = r#"
        board = "Td 9d 6h"
        pot = 20
        stack = 400
        ranges = { oop = "22+, A2+, K2+, Q2+, J2+", ip = "22+, A2+, K2+, Q2+, J2+" }
        flop = { bet = ["33%", "75%"], raise = "3x" }
        turn = { bet = ["33%", "75%"], raise = "3x" }
        river = { bet = ["33%", "75%"], raise = "3x" }
    "#;
    let folder = Folder::with(&[("large.toml", too_large)]);
    // Three quarters of a million KiB are 768 MB.
    Ran::of(&mut folder.job(2, "ulimit -d 1000000; regretta solve large.toml --device cpu"))
        .assert_refused(&["memory limit is 768.0 MB"]);
}

#[test]
fn a_game_that_cannot_be_sharded_is_refused_unless_the_ranks_are_to_work_alone() {
    let folder = spots();
    folder.regretta("solve kuhn_poker --iterations 1 --out kuhn.rgt").text();
    for game in ["kuhn_poker", "river.toml", "kuhn.rgt"] {
        folder.mpirun(2, &format!("solve {game}")).assert_refused(&["on the flop or the turn is sharded"]);
    }
    let alone = Ran::of(
        folder.job(2, "regretta solve kuhn_poker --iterations $RANK --json").env("REGRETTA_ALONE", "1"),
    );
    assert_eq!(alone.text().lines().count(), 2);
}

fn assert_ranks_share_a_report(device: &str) {
    let folder = spots();
    folder.write("list.txt", "Td9d6cQc\n2c7hKdAs:2\nAcKc8d7d2s\nAhJh5c5d\n");
    let solve = format!(
        "solve turn.toml --boards list.txt --iterations 20 --device {device} --classes --keep kept --json"
    );
    let shared = folder.mpirun(3, &format!("{solve} --out shared.csv")).json();
    fs::remove_dir_all(folder.0.path().join("kept")).unwrap();
    let alone = folder.regretta(&format!("{solve} --out alone.csv")).json();
    assert_eq!((answer(shared), folder.read("shared.csv")), (answer(alone), folder.read("alone.csv")));
}

#[test]
fn ranks_share_a_report() {
    assert_ranks_share_a_report("cpu");
}

#[test]
#[ignore = "needs a GPU"]
fn ranks_share_a_report_on_a_gpu() {
    let _gpu = reserve_gpu();
    assert_ranks_share_a_report("cuda:0");
}

#[test]
fn ranks_with_different_inputs_or_versions_are_refused() {
    let folder = spots();
    fs::create_dir(folder.0.path().join("other")).unwrap();
    fs::write(folder.0.path().join("other/turn.toml"), TURN.replace("AQs:0.5", "AQs:0.51")).unwrap();
    let run = |script: &str| Ran::of(&mut folder.job(3, script));
    run("[ $RANK = 2 ] && cd other; regretta solve turn.toml")
        .assert_refused(&["rank 2 has read another spot"]);
    run("[ $RANK = 1 ] && cd other; regretta solve flop.toml").assert_refused(&["rank 1: flop.toml"]);
    run("regretta solve turn.toml --iterations 1$((RANK / 2))")
        .assert_refused(&["`10` where rank 2 has `11`"]);
    let other_build = r#"[ $RANK = 1 ] && cp "$0" built && echo >> built && exec ./built solve turn.toml"#;
    run(&format!("{other_build}; regretta solve turn.toml"))
        .assert_refused(&["rank 0 runs version", "rank 1"]);
}

fn assert_a_death_ends_the_job(device: &str, rank: usize) {
    let folder = spots();
    let job = folder.checkpointing(device);
    folder.signal(rank, libc::SIGKILL);
    let (killed, output) = (Instant::now(), job.wait_with_output().unwrap());
    // The solve would go on for over three times as long.
    assert!(!output.status.success() && killed.elapsed() < Duration::from_secs(30), "{output:?}");
    assert_eq!(folder.regretta("info a.rgt --verify --json").json()["can_resume"], true);
}

#[test]
fn the_death_of_a_rank_ends_the_job_and_leaves_the_checkpoint_whole() {
    [0, 2].into_iter().for_each(|rank| assert_a_death_ends_the_job("cpu", rank));
}

#[test]
#[ignore = "needs a GPU"]
fn the_death_of_a_rank_ends_a_job_on_nccl() {
    let _gpu = reserve_gpu();
    assert_a_death_ends_the_job("cuda", 1);
}

#[test]
fn a_signal_to_all_ranks_saves_the_solve_so_far() {
    let folder = spots();
    let job = folder.checkpointing("cpu");
    (0..3).rev().for_each(|rank| folder.signal(rank, libc::SIGTERM));
    let output = job.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130), "{output:?}");
    let result: Value = serde_json::from_slice(&output.stdout).unwrap();
    let expected =
        json!({ "iterations": result["iterations"], "stopped_by": "interrupt", "can_resume": true });
    assert_fields(&folder.regretta("info a.rgt --verify --json").json(), expected);
}

#[test]
fn a_signal_also_saves_a_spread_solve_that_rank_0_is_waiting_for() {
    let folder = spots();
    folder.regretta("solve turn.toml --iterations 1 --device cpu --out a.rgt").text();
    let solve = "solve missing.toml a.rgt --time-limit 100s --device cpu --strategy current --json";
    let mut job = folder.job(2, &format!("echo $$ > pid$RANK; regretta {solve} 2>err$RANK"));
    let mut job = job.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // Rank 1 warns as it begins, and rank 0 passes that on once its own game has failed.
    while !fs::read_to_string(folder.0.path().join("err0")).is_ok_and(|said| said.contains("warning: a.rgt"))
    {
        assert!(job.try_wait().unwrap().is_none(), "{:?}", job.wait_with_output());
        std::thread::sleep(Duration::from_millis(10));
    }
    folder.signal(0, libc::SIGTERM);
    std::thread::sleep(Duration::from_millis(300));
    folder.signal(1, libc::SIGTERM);
    let output = job.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130), "{output:?}");
    assert_has(&String::from_utf8_lossy(&output.stdout), &[r#""stopped_by":"interrupt""#]);
    assert_fields(
        &folder.regretta("info a.rgt --verify --json").json(),
        json!({ "stopped_by": "interrupt" }),
    );
}

#[test]
fn a_gpu_that_is_missing_fails_once() {
    let folder = spots();
    let ran =
        Ran::of(folder.job(2, "regretta solve turn.toml --device cuda").env("CUDA_VISIBLE_DEVICES", ""));
    assert!(ran.code == Some(1) && ran.err.matches("error: ").count() == 1, "{ran:?}");
}

#[test]
fn a_file_that_cannot_be_written_fails_once_and_before_the_solve() {
    let ran = spots().mpirun(2, "solve turn.toml --time-limit 200s --out nowhere/a.rgt");
    assert!(
        ran.code == Some(1) && ran.err.matches("error: nowhere/a.rgt: cannot write").count() == 1,
        "{ran:?}"
    );
}
