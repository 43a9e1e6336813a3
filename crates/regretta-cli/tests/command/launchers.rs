//! A build without the feature `cluster`, as one of the tasks that a launcher has started.

use std::process::Command;

use crate::{Folder, Ran, binary};

/// The variables with a rank and the number of ranks: of Open MPI, and of `srun` with pmi2 and with pmix.
const LAUNCHERS: [[&str; 2]; 3] = [
    ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"],
    ["PMI_RANK", "PMI_SIZE"],
    ["PMIX_RANK", "SLURM_STEP_NUM_TASKS"],
];

fn task(folder: &Folder, [rank_name, count_name]: [&str; 2], rank: &str, arguments: &str) -> Command {
    let mut command = Command::new(binary());
    command.args(arguments.split_whitespace()).current_dir(&folder.0);
    command.env(rank_name, rank).env(count_name, "8");
    command
}

#[test]
fn every_rank_refuses_a_solve_and_names_the_way_out() {
    let folder = Folder::with(&[]);
    for launcher in LAUNCHERS {
        for rank in ["0", "3"] {
            Ran::of(&mut task(&folder, launcher, rank, "solve kuhn_poker --out k.rgt"))
                .assert_failed(2, &["--features cluster", "REGRETTA_ALONE=1"]);
        }
    }
    assert!(!folder.0.path().join("k.rgt").exists());
}

#[test]
fn a_rank_that_is_to_work_alone_solves() {
    let folder = Folder::with(&[]);
    let mut alone = task(&folder, LAUNCHERS[2], "3", "solve kuhn_poker --iterations 5 --json");
    assert_eq!(Ran::of(alone.env("REGRETTA_ALONE", "1")).json()["iterations"], 5);
}

#[test]
fn every_rank_carries_out_any_other_command() {
    for launcher in LAUNCHERS {
        let folder = Folder::with(&[]);
        Ran::of(&mut task(&folder, launcher, "3", "export kuhn_poker --out k.efg")).text();
        assert!(folder.read("k.efg").starts_with(b"EFG"));
        Ran::of(&mut task(&folder, launcher, "3", "info missing.efg")).assert_failed(2, &["missing.efg"]);
    }
}
