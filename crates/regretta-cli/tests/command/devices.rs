//! `--device`

use serde_json::Value;

use crate::{Ran, command, regretta, reserve_gpu};

#[test]
fn a_missing_gpu_is_an_error_and_never_a_fallback() {
    for arguments in ["solve kuhn_poker --device cuda --json", "bench kuhn_poker --device cuda:0"] {
        Ran::of(command(arguments).env("CUDA_VISIBLE_DEVICES", "-1")).assert_failed(1, &[]);
    }
    regretta("solve kuhn_poker --device cuda:999").assert_failed(1, &[]);
}

#[test]
fn auto_stays_on_the_cpu_without_a_word_when_there_is_no_gpu() {
    // With a GPU, a solve of this length would move.
    let arguments = "solve liars_dice --threads 1 --time-limit 2s --quiet --json";
    let ran = Ran::of(command(arguments).env("CUDA_VISIBLE_DEVICES", "-1"));
    assert!(ran.json()["device"] == "cpu" && ran.err.is_empty(), "{ran:?}");
}

/// Alone, in a batch and in a report, each time with another fault of a mock driver.
#[test]
#[cfg(target_os = "linux")]
fn auto_says_why_it_cannot_use_a_gpu_that_is_there() {
    let mock = include_str!("../../../regretta-graph/tests/mock_driver/libcuda.c");
    // A second of solving this spot would pay for a GPU.
    let spot = "board = 'Ah Kh 7h'\npot = 10\nstack = 100\nranges = { oop = 'AA', ip = '22+,A2+,K2+' }\n\
        flop = { bet = 100 }\nturn = { bet = 100 }\nriver = { bet = 100 }";
    let folder = crate::Folder::with(&[("libcuda.c", mock), ("a.toml", spot), ("b.txt", "AsKs7s")]);
    let libraries =
        format!("{}:{}", folder.0.path().display(), std::env::var("LD_LIBRARY_PATH").unwrap_or_default());
    for (games, fault, cause) in [
        ("a.toml", "-DVERSION=12020", "12.2"),
        ("a.toml a.toml", "-DCOMPUTE_MAJOR=6", "Turing"),
        ("a.toml --boards b.txt", "-DRETAIN_RESULT=46", "busy"),
    ] {
        let mut compiler = std::process::Command::new("cc");
        compiler.args(["-shared", "-fPIC", fault, "libcuda.c", "-o", "libcuda.so.1"]).current_dir(&folder.0);
        assert!(compiler.status().unwrap().success());
        let mut solve = command(&format!("solve {games} --time-limit 1s --quiet --json"));
        let ran = Ran::of(solve.current_dir(&folder.0).env("LD_LIBRARY_PATH", &libraries));
        assert_eq!(ran.json_lines()[0]["device"], "cpu");
        crate::assert_has(&ran.err, &["warning", "solving on the CPU", cause]);
    }
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn the_driver_is_not_even_looked_for_unless_a_gpu_may_be_used() {
    let looks = |arguments: &str| {
        // The dynamic loader then names each library that it searches for.
        Ran::of(command(arguments).env("LD_DEBUG", "libs").env("CUDA_VISIBLE_DEVICES", "-1"))
            .err
            .contains("libcuda")
    };
    assert!(looks("solve kuhn_poker --device cuda"));
    assert!(!looks("solve liars_dice --device cpu --threads 1 --time-limit 2s"));
    assert!(!looks("bench kuhn_poker --device cpu --time-per-path 0"));
    assert!(!looks("solve kuhn_poker"));
    assert!(!looks("info kuhn_poker"));
}

#[test]
#[ignore = "needs a GPU"]
fn the_gpu_prints_the_same_numbers_as_the_cpu() {
    for arguments in [
        "kuhn_poker --all-infosets",
        "kuhn_poker(players=3) --rule pcfr+ --updates simultaneous --iterations 200 --all-infosets",
        "leduc_poker --precision f32 --strategy current --iterations 300 --all-infosets",
        "liars_dice --rule cfr+ --target 0.1%",
    ] {
        assert_same_numbers_as_the_cpu(arguments, "cuda", "cuda:0");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn auto_leaves_a_small_game_on_the_cpu() {
    assert_same_numbers_as_the_cpu("kuhn_poker --iterations 1000000", "auto", "cpu");
}

#[test]
#[ignore = "needs a GPU"]
fn auto_moves_a_long_solve_to_the_gpu_and_no_number_changes() {
    assert_same_numbers_as_the_cpu("liars_dice --iterations 20000 --threads 1", "auto", "cuda:0");
}

fn assert_same_numbers_as_the_cpu(arguments: &str, device: &str, ends_on: &str) {
    let _gpu = reserve_gpu();
    let [got, expected] = [(device, ends_on), ("cpu", "cpu")].map(|(device, ends_on)| {
        let Value::Object(mut fields) =
            regretta(&format!("solve {arguments} --device {device} --json")).json()
        else {
            panic!("no JSON object")
        };
        assert_eq!(fields.remove("device").unwrap(), ends_on, "{arguments}");
        fields.remove("seconds");
        fields
    });
    assert_eq!(got, expected, "{arguments}");
}
