//! Building a tree and reading it. Until it is solved, every action is as likely as any other.

use super::{Client, RIVER, TURN};

#[test]
fn nodes_and_lines_are_in_pios_order() {
    let mut client = Client::after(TURN);
    assert_eq!(
        client.ask("show_node r"),
        ["r", "ROOT", "Ks 9d 7h 4c ", "0 0 100 ", "1 children", "flags: ", ""]
    );
    client.follow(
        "
        > show_children r:0:c:c:As:b100
        child 0:
        r:0:c:c:As:b100:c
        END_NODE
        Ks 9d 7h 4c As
        100 100 100
        0 children
        flags:

        child 1:
        r:0:c:c:As:b100:f
        END_NODE
        Ks 9d 7h 4c As
        100 0 100
        0 children
        flags:
        > show_node r:0:c:c
        r:0:c:c
        SPLIT_NODE
        Ks 9d 7h 4c
        0 0 100
        48 children
        flags:
        > show_all_lines
        r
        r:0
        r:0:c
        r:0:c:c
        r:0:c:c:?:c
        r:0:c:c:?:c:c
        r:0:c:c:?:b100
        r:0:c:c:?:b100:f
        r:0:c:c:?:b100:c
        > show_win_evs IP r:0:c:c:As:b100:c
        200 -100 50
        > show_effective_stack
        100
        > show_board_no_iso
        Ks 9d 7h 4c",
    );
    let cards = client.ask("show_children r:0:c:c");
    assert_eq!([&cards[1], &cards[cards.len() - 7]], ["r:0:c:c:As", "r:0:c:c:2c"]);
    // The root, two checks, the deal, and six nodes on each river.
    assert_eq!(client.ask("node_count").last().unwrap(), "TOTAL: 292");
    client.tell("load_all_nodes");
    assert_eq!(client.ask("show_all_lines").last().unwrap(), "r:0:c:c:b100:c");
}

#[test]
fn hands_are_in_pios_order() {
    let mut client = Client::after("");
    let [hands, classes] =
        ["show_hand_order", "show_preflop_order"].map(|command| client.ask(command).concat());
    assert!(hands.starts_with("2d2c 2h2c 2h2d 2s2c ") && hands.ends_with(" AsAh"));
    assert!(classes.starts_with("AA AKs AKo KK AQs AQo KQo KQs QQ ") && classes.split(' ').count() == 169);
}

#[test]
fn values_and_frequencies_are_those_of_uniform_play() {
    let mut client = Client::after(RIVER);
    client.follow(
        "
        > show_strategy r:0:b100
        {QQ:0.5}
        {QQ:0.5}
        > show_range OOP r:0:b100
        {AA:0.5,33:0.5}
        > show_range IP
        {QQ}
        > calc_results
        EV OOP: 62.500
        EV IP: 37.500
        OOP's MES: 75.000
        IP's MES: 50.000
        Exploitable for: 12.500
        > calc_global_freq r:0:b100:c
        0.25
        > calc_matchups_line r:0:b100
        36
        > show_all_freqs local pp
        r - 100.000%
        r:0 - 100.000%
        r:0:c - 50.000%
        r:0:c:c - 100.000%
        r:0:b100 - 50.000%
        r:0:b100:f - 50.000%
        r:0:b100:c - 50.000%",
    );
    client.assert_hand("calc_ev OOP r:0", "AsAh", &[125.0, 6.0]);
    // What has been put in since the root counts against a hand.
    client.assert_hand("calc_ev OOP r:0:b100:c", "3s3h", &[-100.0, 1.5]);
    let values = client.vectors("calc_ev OOP r:0");
    assert!(values[0][0].is_nan() && values[1][0] == 0.0);
    assert_eq!(client.ask("calc_ev_pp OOP r:0")[..2], ["EV: 62.500", "AdAc: 125.000; 6.000"]);
}

#[test]
fn equities_count_the_ordered_run_outs() {
    let mut client = Client::after(TURN);
    // Two of 44 rivers are a queen, and two a three.
    client.assert_hand("calc_eq_node OOP r:0", "AsAh", &[42.0 / 44.0, 6.0 * 44.0, 0.5]);
    client.assert_hand("calc_eq OOP", "3s3h", &[2.0 / 44.0, 6.0 * 44.0]);
    client.assert_number("calc_line_freq r:0:c:c:?:b100:f", 0.25);
    client.assert_number("calc_global_freq r:0:c:c:As", 0.75);
    client.tell("set_range OOP {AA}\nset_range IP {KK}");
    let preflop = client.vectors("calc_eq_preflop OOP");
    assert!((preflop[0][0] - 0.8195).abs() < 1e-4 && preflop[1][1] == 0.0, "{preflop:?}");
    assert_eq!(client.ask("show_nuts IP Ks9d7h4c2s"), ["KdKc - 0", "KhKc - 0", "KhKd - 0"]);
}

#[test]
fn lines_are_removed_and_forced() {
    let mut client = Client::after(&RIVER.replace("add_line 100", "add_line 50 100\nadd_line 0   100"));
    client.tell("force_line 50\nremove_line 50 0\nbuild_tree");
    assert_eq!(
        client.ask("show_all_lines").join(" "),
        "r r:0 r:0:b50 r:0:b50:c r:0:b50:b100 r:0:b50:b100:f r:0:b50:b100:c"
    );
}

#[test]
fn rake_and_icm_replace_each_other_and_a_build_ends_both() {
    let mut client = Client::after(&RIVER.replace("stack 100", "stack 200").replace("line 100", "line 200"));
    let payoffs = |client: &mut Client| client.ask("show_win_evs OOP r:0:b200:c").concat();
    client.tell("set_rake 0.05 3");
    assert_eq!(payoffs(&mut client), "297 -200 48.5");
    assert_eq!(client.ask("set_icm 200 200"), ["ERROR: set_icm ICM points not defined.", "set_icm ok!"]);
    for player in ["OOP", "IP"] {
        client.tell(&format!(
            "set_icm_point {player} 0 0\nset_icm_point {player} 200 40\nset_icm_point {player} 500 70"
        ));
    }
    client.tell("set_icm 200 200");
    assert_eq!(payoffs(&mut client), "30 -40 5");
    client.tell("reset_icm_tables");
    client.ask("set_icm 0 0");
    assert_eq!(payoffs(&mut client), "300 -200 50");
    client.tell("set_rake 0.05 3\nbuild_tree");
    assert_eq!(payoffs(&mut client), "300 -200 50");
}

#[test]
fn a_preflop_tree_goes_on_with_its_flops() {
    let mut client = Client::after(
        "set_range OOP {QQ}\nset_range IP {AA,33}\nset_pot 10 5 0\nset_eff_stack 50\nadd_preflop_line 25 25\nbuild_preflop_tree
        add_to_subset 1 7c 7d 2h\nadd_to_subset 2 Ks 9d 4h
        set_board AsKdQh\nset_pot 0 0 50\nset_eff_stack 25\nclear_lines\nadd_line 25\nadd_schematic_tree r:0:b25:c\nadd_all_flops",
    );
    assert_eq!(client.ask("show_node r:0")[..5], ["r:0", "IP_DEC", "--- ", "10 5 0 ", "3 children"]);
    assert_eq!(client.ask("show_node r:0:b25:c:7c7d2h:b50")[1..4], ["IP_DEC", "7d 7c 2h ", "50 25 0 "]);
    client.tell("set_accuracy 0.05\ngo\nwait_for_solver");
    assert!(client.results()[4] <= 0.05);
    client.assert_hand("show_strategy r:0:b25:c:Ks9d4h:b50", "AsAh", &[1.0, 0.0]);
}
