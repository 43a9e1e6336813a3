//! Solves, whole and partial.

use super::{Client, RIVER, TURN};
use crate::command;

#[test]
fn a_solve_reports_after_its_ok_and_says_why_it_stopped() {
    let mut client = Client::after(&format!("{RIVER}\nset_info_freq 1000000\nset_accuracy 0.0001 fraction"));
    client.send("go");
    let said = client.read_until(|line| line.starts_with("SOLVER: stopped"));
    let words: Vec<_> =
        said.iter().map(|line| line.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')).collect();
    let expected = "go ok!|END|SOLVER: started|SOLVER:|running time: |EV OOP: |EV IP: |OOP's MES: |IP's MES: |Exploitable for: |END|\
        SOLVER: stopped (required accuracy reached)";
    assert_eq!(words.join("|"), expected);
    assert!(client.results()[4] <= 0.01);

    client.tell("set_accuracy 0\nset_equal_strats");
    for (command, why) in
        [("go 7 steps", "(required number of steps done)"), ("go 0 seconds", "(timeout reached)")]
    {
        client.send(command);
        assert!(client.read_until(|line| line.starts_with("SOLVER: stopped")).concat().ends_with(why));
        assert!(command.ends_with("seconds") || client.ask("show_iters") == ["7"]);
    }
}

#[test]
fn a_solve_is_read_while_it_runs_and_stopped() {
    let mut client = Client::after(&format!("{RIVER}\nset_accuracy 0\ngo"));
    client.follow(
        "
        > go
        ERROR: go Can't do that when solver is running
        > lock_node r:0
        ERROR: lock_node Can't do that when solver is running",
    );
    while client.vectors("show_iters")[0][0] < 2000.0 {}
    client.assert_hand("show_strategy r:0", "3s3h", &[0.5, 0.5]);
    client.send("stop");
    let said = client.read_until(|line| line == "stop ok!");
    assert_eq!(said[said.len() - 2], "SOLVER: stopped (requested)");
    client.reply();
    client.assert_values([75.0, 25.0]);
}

#[test]
fn the_end_of_the_input_ends_a_solve_that_nobody_waits_for() {
    Client::after(&format!("{TURN}\nset_accuracy 0\ngo"));
}

#[test]
fn a_partial_solve_leaves_the_rest() {
    let mut client = Client::after(&format!("{TURN}\nset_recalc_accuracy 0.00001 0.00001 0.00001"));
    client.assert_number("explo_partial r:0:c:c:2s", 12.5);
    client.tell("solve_partial r:0:c:c:2s");
    client.assert_number("explo_partial r:0:c:c:2s", 0.0);
    client.assert_hand("show_strategy r:0:c:c:2s", "AsAh", &[1.0, 0.0]);
    client.assert_hand("show_strategy r:0:c:c:2d", "AsAh", &[0.5, 0.5]);
    client.tell("solve_all_splits rivers");
    client.assert_hand("show_strategy r:0:c:c:2d", "AsAh", &[1.0, 0.0]);
}

#[test]
#[ignore = "needs a GPU"]
fn a_gpu_solves_locks_and_solves_again() {
    let _gpu = crate::reserve_gpu();
    let mut client = Client::of(&mut command("upi --device cuda"));
    client.tell(TURN);
    client.solve();
    client.assert_hand("calc_ev OOP r:0:c:c:2s", "AsAh", &[150.0, 6.0]);
    client.tell("set_strategy r:0:c:c:2s:b100 {} {QQ}\nlock_node r:0:c:c:2s:b100");
    client.solve();
    client.assert_hand("show_strategy r:0:c:c:2s", "3s3h", &[1.0, 0.0]);
}
