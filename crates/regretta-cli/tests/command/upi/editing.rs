//! Strategies that are set, locked or paid for.

use super::{Client, RIVER, TURN};

fn flags(client: &mut Client, node: &str) -> String {
    client.ask(&format!("show_node {node}"))[5].trim().into()
}

#[test]
fn a_strategy_that_is_set_holds_only_while_it_is_locked() {
    let mut client =
        Client::after(&format!("{RIVER}\nset_strategy r:0:b100 {{}} {{QQ}}\nlock_node r:0:b100"));
    assert_eq!(flags(&mut client, "r:0:b100"), "flags: LOCKED");
    client.solve();
    client.assert_values([100.0, 0.0]);
    assert!(client.results()[4] < 0.01, "a best response keeps to the lock");
    client.tell("unlock_node r:0:b100");
    client.assert_values([100.0, 0.0]);
    assert!(client.results()[4] > 20.0);
    client.solve();
    client.assert_values([75.0, 25.0]);
}

#[test]
fn locked_combos_outlast_unlock_all() {
    let mut client = Client::after(&format!(
        "{RIVER}\nset_strategy r:0 {{AA}} {{33}}\ncombo_lock_node r:0 {{33}}\nunlock_all"
    ));
    assert_eq!(flags(&mut client, "r:0"), "flags: COMBO_LOCKED");
    client.follow(
        "
        > show_locked_combos r:0
        {33}",
    );
    client.solve();
    client.assert_values([50.0, 50.0]);
    client.tell("combo_lock_node r:0 {}");
    client.solve();
    client.assert_values([75.0, 25.0]);
}

#[test]
fn a_line_is_locked_on_every_card() {
    let mut client = Client::after(&format!("{TURN}\nlock_line r:0:c:c:?:b100"));
    client.solve();
    client.assert_hand("show_strategy r:0:c:c:3s:b100", "QsQh", &[0.5, 0.5]);
    client.tell("unlock_line r:0:c:c:?:b100");
    client.solve();
    client.assert_hand("show_strategy r:0:c:c:3s:b100", "QsQh", &[0.0, 1.0]);
}

#[test]
fn a_strategy_is_replaced_rounded_or_cut() {
    let mut client = Client::after(&format!("{RIVER}\nset_mes IP"));
    client.assert_values([50.0, 50.0]);
    client
        .tell("set_equal_strats\nset_strategy r:0 {AA:0.9,33:0.3} {AA:0.1,33:0.7}\nround_up_to OOP 3 river");
    client.assert_hand("show_strategy r:0", "3s3h", &[1.0 / 3.0, 2.0 / 3.0]);
    client.tell("eliminate_path r:0:b100");
    client.assert_hand("show_strategy r:0", "AsAh", &[0.0, 1.0]);
    client.solve();
    client.assert_values([75.0, 25.0]);
}

#[test]
fn an_incentive_steers_and_counts() {
    // A call that earns 300 is right against any hand, so only the aces bet.
    let mut client = Client::after(&format!("{RIVER}\nset_incentives_node r:0:b100 300 0"));
    assert_eq!(
        [client.ask("show_incentives r:0:b100").concat(), flags(&mut client, "r:0:b100")],
        ["300 0 ", "flags: INCENTIVES"]
    );
    client.solve();
    client.assert_values([100.0, 150.0]);
    client.tell("clear_incentives r:0");
    client.solve();
    client.assert_values([75.0, 25.0]);
}
