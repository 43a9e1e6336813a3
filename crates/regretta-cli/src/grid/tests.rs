use super::*;

const ACTIONS: [Action; 3] = [Action::Check, Action::Bet(50.0), Action::Bet(100.0)];

/// By weight, aces check a quarter of the time and otherwise bet big; all hands together go 1/7, 2/7 and 4/7.
fn drawn(coloured: bool) -> String {
    let hands = [
        ("AsAh", 0.25, [1.0, 0.0, 0.0]),
        ("AdAc", 0.75, [0.0, 0.0, 1.0]),
        ("AhKh", 0.5, [0.0, 1.0, 0.0]),
        ("AhKd", 0.25, [0.0, 0.0, 1.0]),
        ("KsKh", 0.0, [1.0, 0.0, 0.0]),
    ];
    draw(&ACTIONS, &hands.map(|(combo, weight, mix)| (combo.parse().unwrap(), weight, mix.into())), coloured)
}

fn draw(actions: &[Action], hands: &[(Combo, f64, Vec<f64>)], coloured: bool) -> String {
    let hands: Vec<_> = hands
        .iter()
        .map(|(combo, weight, strategy)| Hand { combo: *combo, weight: *weight, strategy })
        .collect();
    let mut out = Vec::new();
    draw_strategy(&mut out, actions, &hands, coloured).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn without_colours_a_cell_has_its_likeliest_action_by_weight() {
    let text = drawn(false);
    let rows: Vec<Vec<_>> = text.lines().map(|line| line.split_whitespace().take(4).collect()).collect();
    assert_eq!(rows[1..3], [["A", "B2:75", "B1", "."], ["K", "B2", ".", "."]]);
    assert!(text.contains("X = check: 14.3%   B1 = bet 50: 28.6%   B2 = bet 100: 57.1%"), "{text}");
    assert!(!text.contains('\x1b'));
}

#[test]
fn with_colours_every_cell_is_labelled_and_those_out_of_range_are_dim() {
    let text = drawn(true);
    for (paint, label) in [(BETS[1], " AKs "), (BETS[3], " AKo "), (ABSENT, " KK  "), (ABSENT, " 32o ")] {
        assert!(text.contains(&paint.apply(label)), "{label} in\n{text}");
    }
}

#[test]
fn a_cell_is_split_by_its_shares() {
    let halves = painted("AKs", &[(FOLD, 0.4), (HELD, 0.0), (PASSIVE, 0.6)]);
    assert_eq!(halves, FOLD.apply(" A") + &PASSIVE.apply("Ks "));
    let edge = Paint { foreground: FOLD.background, background: PASSIVE.background };
    assert_eq!(painted("AKs", &[(FOLD, 0.05), (PASSIVE, 0.95)]), edge.apply("▎") + &PASSIVE.apply("AKs "));
}

#[test]
fn many_sizes_still_fit_in_80_columns() {
    let actions: Vec<_> = (1..=12).map(|size| Action::Raise(1000.0 * f64::from(size))).collect();
    let mix = [vec![0.05; 11], vec![0.45]].concat();
    let hands: Vec<_> = Combo::all().map(|combo| (combo, 1.0, mix.clone())).collect();
    for coloured in [false, true] {
        let text = draw(&actions, &hands, coloured);
        assert!(text.lines().all(|line| console::measure_text_width(line) <= 80), "{text}");
        assert!(text.contains("raise 12000: 45.0%"), "{text}");
    }
}

#[test]
fn hands_that_never_get_here_give_no_nan() {
    let hands = [("AsAh".parse().unwrap(), 0.0, vec![1.0, 0.0, 0.0])];
    assert!(!draw(&ACTIONS, &hands, false).contains("NaN"));
}
