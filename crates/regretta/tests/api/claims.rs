//! A solution claims no more than is known of it.

use regretta::{Device, SaveOptions, Strategy};

use crate::{RIVER, TURN, load, on, reloaded, solve, spot};

#[test]
fn an_equilibrium_is_guaranteed_only_where_the_game_the_rule_and_the_strategy_have_a_proof() {
    let with = |rule: &str| {
        let mut options = on(Device::Cpu);
        options.rule = Some(rule.parse().unwrap());
        options
    };
    let kuhn = load("kuhn_poker");
    assert!(solve(&kuhn, &on(Device::Cpu), 1).guarantees_equilibrium());
    assert!(solve(&kuhn, &with("cfr+(gamma=3)"), 1).guarantees_equilibrium());
    assert!(!solve(&kuhn, &with("dcfr(alpha=-inf)"), 1).guarantees_equilibrium());
    assert!(!solve(&load("kuhn_poker(players=3)"), &on(Device::Cpu), 1).guarantees_equilibrium());
    let mut current = on(Device::Cpu);
    current.strategy = Strategy::Current;
    assert!(!solve(&kuhn, &current, 1).guarantees_equilibrium());
    assert!(!solve(&spot(RIVER), &on(Device::Cpu), 1).guarantees_equilibrium());
    assert!(solve(&spot(RIVER), &with("dcfr"), 1).guarantees_equilibrium());
}

#[test]
fn a_file_without_rivers_claims_no_exploitability_and_keeps_that_of_its_solve_in_the_history() {
    let whole = solve(&spot(TURN), &on(Device::Cpu), 50);
    let mut options = SaveOptions::default();
    options.no_rivers = true;
    let (small, _folder) = reloaded(&whole, &options);
    assert!(small.exploitability().is_nan() && small.exploitability_pct_pot().is_nan());
    assert!(small.nash_conv().is_nan() && small.best_response_values().iter().all(|value| value.is_nan()));
    assert_eq!(small.history().last().unwrap().nash_conv, whole.nash_conv());
}
