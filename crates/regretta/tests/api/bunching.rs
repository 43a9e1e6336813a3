//! Spots in which other players have folded.

use regretta::holdem::{Spot, SpotConfig};
use regretta::job::Job;
use regretta::report::BoardList;
use regretta::{Limits, Stop};

use crate::{assert_near, assert_refused, in_f64, solve, spot};

fn with_folded(board: &str, folded: &str) -> String {
    format!(
        "board = '{board}'\npot = 10\nstack = 10\n[turn]\n[river]\n[ranges]\noop = 'AsAh'\nip = 'KsKh'\nfolded = [{folded}]"
    )
}

#[test]
fn a_card_that_a_folded_player_holds_does_not_come() {
    let equity = |folded| solve(&spot(&with_folded("Qs 9d 7h 2c", folded)), &in_f64(), 0).equity()[1];
    let equities = ["", "'any'", "'KdKc'", "'Kd3c, 4c3c:0.5'", "'43', '65'"].map(equity);
    assert_near(&equities, &[2.0 / 44.0, 2.0 / 44.0, 0.0, 4.0 / 3.0 / 42.0, 2.0 / 40.0], 1e-12, "equities");
    let solution = solve(&spot(&with_folded("Qs 9d 7h 2c", "'KdKc'")), &in_f64(), 0);
    assert_refused(solution.node("check, check, Kd"), &["cannot come"]);
}

#[test]
fn a_report_counts_a_board_by_the_folded_hands_that_it_leaves() {
    let config = SpotConfig::from_toml(&with_folded("Qs 9d 7h 2c", "'QQ'")).unwrap();
    let mut job = Job::default();
    job.stop = Some(Stop::at_iterations(1));
    let boards = BoardList::parse("Qs9d7h2c\nJs9d7h2c", "list").unwrap();
    let report = job.solve_boards(&config, &boards, |_| {}).unwrap().into_report().unwrap();
    let shares: Vec<f64> = report.rows().iter().map(|row| row.figures.probability).collect();
    assert_near(&shares, &[1.0 / 3.0, 2.0 / 3.0], 1e-12, "three queens are left, and six");
}

#[test]
fn folded_ranges_that_leave_no_deal_are_refused_at_their_line() {
    for (folded, words) in [
        ("'QsQh'", "leaves no deal"),
        ("'AsKd'", "leave no deal"),
        ("'QQ', 'QQ'", "leave no deal"),
        ("'22', '33', '44', '55', '66'", "at most 4"),
        ("'AZ'", "AZ"),
    ] {
        assert_refused(
            Spot::parse(&with_folded("Qs 9d 7h 2c", folded), &Limits::default()),
            &["spot:9:", words],
        );
    }
}
