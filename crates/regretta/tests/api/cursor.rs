//! Cursors, held against closed forms, sums over pairs of hands, and the values that the engines found.

use regretta::holdem::{Action, Card, Combo, Line, Scope, Spot};
use regretta::{
    Cursor, Device, NodeKind, Player, Precision, SaveOptions, Solution, Solver, TreeCursor, TreeNodeKind,
};

use crate::{FLOP, RIVER, TURN, assert_near, assert_refused, load, on, reloaded, run, solve, spot};

const OOP: Player = Player(0);
const IP: Player = Player(1);
/// OOP shoves the aces and half of the threes, and IP calls half of the time.
const POLAR: &str = "board = 'Ks 9d 7h 4c 2s'\npot = 100\nstack = 100\nranges = { oop = 'AA, 33', ip = 'QQ' }\n\
    river.oop.bet = 'allin'";

fn exact(text: &str, iterations: u64) -> Solution<Spot> {
    let mut options = on(Device::Cpu);
    options.precision = Some(Precision::F64);
    solve(&spot(text), &options, iterations)
}

fn index(combo: &str) -> usize {
    let combo = combo.parse().unwrap();
    Combo::all().position(|other| other == combo).unwrap()
}

fn every_node(cursor: &Cursor, visit: &mut impl FnMut(&Cursor, &[Cursor])) {
    let children: Vec<Cursor> = cursor.children().map(Result::unwrap).collect();
    visit(cursor, &children);
    children.iter().for_each(|child| every_node(child, visit));
}

#[test]
fn a_polarised_river_has_its_closed_form_at_every_node() {
    let root = exact(POLAR, 2000).cursor();
    // The values are those of aces and threes for OOP, and of queens for IP.
    for (line, kind, pot, reach, values, queens_equity) in [
        ("", NodeKind::Decision(OOP), 100.0, 1.0, [150.0, 0.0, 25.0], 0.5),
        ("allin", NodeKind::Decision(IP), 200.0, 0.75, [150.0, 0.0, 0.0], 1.0 / 3.0),
        ("allin, fold", NodeKind::Fold, 200.0, 0.375, [100.0, 100.0, 0.0], 1.0 / 3.0),
        ("allin, call", NodeKind::Showdown, 300.0, 0.375, [200.0, -100.0, 0.0], 1.0 / 3.0),
        ("check, check", NodeKind::Showdown, 100.0, 0.25, [100.0, 0.0, 100.0], 1.0),
    ] {
        let cursor = root.follow(line).unwrap();
        assert_eq!((cursor.kind(), cursor.pot()), (kind, pot), "{line}");
        let [oop, ip] = [OOP, IP].map(|player| cursor.values(player).unwrap());
        assert_near(&[oop[index("AsAh")], oop[index("3d3c")], ip[index("QsQd")]], &values, 0.5, line);
        let equity = cursor.equity(IP).unwrap()[index("QsQd")];
        assert_near(&[cursor.reach(), equity], &[reach, queens_equity], 5e-3, line);
    }
    let strategy = root.strategy().unwrap();
    assert_near(&[strategy[1][index("AsAh")], strategy[1][index("3d3c")]], &[1.0, 0.5], 5e-3, "shoves");
    assert_near(&root.frequencies().unwrap(), &[0.25, 0.75], 5e-3, "frequencies");
    let queens: Vec<f64> = root.action_values(IP).unwrap().iter().map(|row| row[index("QsQd")]).collect();
    assert_near(&queens, &[100.0, 0.0], 0.5, "the waiting player's action values");
}

#[test]
fn the_ends_of_all_lines_add_up_to_the_values_of_the_solve() {
    for text in [RIVER, TURN, FLOP] {
        let solution = exact(text, 6);
        let mut totals = [0.0; 2];
        every_node(&solution.cursor(), &mut |cursor, children| {
            if !children.is_empty() {
                let reach: f64 = children.iter().map(Cursor::reach).sum();
                assert_near(&[reach], &[cursor.reach()], 1e-10, &cursor.line().to_string());
            } else if cursor.reach() > 0.0 {
                for player in [OOP, IP] {
                    totals[player.0] +=
                        cursor.reach() * cursor.mean(player, &cursor.values(player).unwrap()).unwrap();
                }
            }
        });
        assert_near(&totals, solution.values(), 1e-8, text);
    }
}

/// Gives each combo's value times the opponent's weight that shares no card with it, summed pair by pair.
fn counterfactual(cursor: &Cursor, player: Player, combos: &[Combo]) -> Vec<f64> {
    let values = cursor.values(player).unwrap();
    let opposing = Combo::all().zip(cursor.range(Player(1 - player.0)).unwrap());
    let opposing: Vec<_> = opposing.filter(|&(_, weight)| weight > 0.0).collect();
    let weighed = |combo: &Combo| {
        let apart = opposing
            .iter()
            .filter(|(other, _)| !other.cards().iter().any(|card| combo.cards().contains(card)));
        let value = values[combo.index()] * apart.map(|(_, weight)| weight).sum::<f64>();
        if value.is_nan() { 0.0 } else { value }
    };
    combos.iter().map(weighed).collect()
}

#[test]
fn a_waiting_hand_has_the_values_of_its_children() {
    every_node(&exact(TURN, 6).cursor(), &mut |cursor, children| {
        // Each of 44 cards can follow a pair of hands on the turn.
        let (players, chance) = match cursor.kind() {
            NodeKind::Decision(actor) => (vec![Player(1 - actor.0)], 1.0),
            NodeKind::Chance => (vec![OOP, IP], 1.0 / 44.0),
            NodeKind::Fold | NodeKind::Showdown => return,
        };
        for player in players {
            let combos = cursor.combos(player).unwrap();
            let mut sums = vec![0.0; combos.len()];
            for child in children {
                let parts = counterfactual(child, player, &combos);
                sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += chance * part);
            }
            assert_near(&counterfactual(cursor, player, &combos), &sums, 1e-8, &cursor.line().to_string());
        }
    });
}

/// Holds both players' values at the root to those that follow from the nodes below it, which are swept.
fn assert_root_follows_from_children(root: &Cursor, tolerance: f64) {
    let children: Vec<Cursor> = root.children().map(Result::unwrap).collect();
    let node = root.node().unwrap();
    let values = root.values(OOP).unwrap();
    for hand in node.hands.iter().filter(|hand| !hand.value.is_nan()) {
        assert_near(&[values[hand.combo.index()]], &[hand.value], tolerance, "OOP");
    }
    let combos = root.combos(IP).unwrap();
    let parts: Vec<_> = children.iter().map(|child| counterfactual(child, IP, &combos)).collect();
    let sums: Vec<f64> = (0..combos.len()).map(|hand| parts.iter().map(|part| part[hand]).sum()).collect();
    assert_near(&counterfactual(root, IP, &combos), &sums, 100.0 * tolerance, "IP");
}

#[test]
fn the_values_that_a_solve_leaves_at_the_root_of_a_river_are_those_of_its_strategy() {
    let mut locked = spot(&format!("rake = {{ rate = 0.05, cap = 2 }}\n{RIVER}"));
    locked.lock("", Some(&"TT".parse().unwrap()), &[("check", 1.0)]).unwrap();
    // The aces leave only a thousandth of the other range.
    let blocking = spot(&POLAR.replace("'AA, 33', ip = 'QQ'", "'AhAd, 33', ip = 'AhKh, QcQd:0.001'"));
    for river in [spot(RIVER), locked, blocking] {
        for (precision, tolerance) in
            [(Precision::F64, 1e-11), (Precision::F32, 1e-4), (Precision::Bits16, 1e-4)]
        {
            let mut options = on(Device::Cpu);
            options.precision = Some(precision);
            let mut solver = Solver::new(&river, &options).unwrap();
            let (early, late) = (run(&mut solver, 3), run(&mut solver, 30));
            for solution in [early, late] {
                assert_root_follows_from_children(&solution.cursor(), tolerance);
                let (saved, _folder) = reloaded(&solution, &SaveOptions::default());
                let resumed = Solver::resume(&saved, &options).unwrap().solution().unwrap();
                let bits = |solution: &Solution<Spot>| {
                    let values = [OOP, IP].map(|player| solution.cursor().values(player).unwrap());
                    values.concat().into_iter().map(f64::to_bits).collect::<Vec<_>>()
                };
                assert!(bits(&saved) == bits(&solution) && bits(&resumed) == bits(&solution), "{precision}");
            }
        }
    }
}

#[test]
fn a_cursor_plays_steps_lines_and_text_alike_and_goes_back() {
    let root = exact(TURN, 3).cursor();
    let card: Card = "2s".parse().unwrap();
    let chance = root.play(Action::Bet(6.6)).unwrap().play(Action::Call).unwrap();
    assert_eq!((chance.kind(), chance.cards().len(), chance.actions()), (NodeKind::Chance, 48, vec![]));
    let line: Line = "bet 33%, call, 2s".parse().unwrap();
    for river in [chance.play(card), root.play_line(&line), root.follow("bet").unwrap().follow("call, 2s")] {
        let river = river.unwrap();
        assert_eq!(river.line().to_string(), "bet 6.6, call, 2s");
        assert_eq!((river.board()[4], river.pot(), river.committed()), (card, 33.2, [6.6, 6.6]));
        assert_eq!(river.parent().unwrap().line(), chance.line());
    }
    assert!(root.parent().is_none());
    let all_in = root.follow("bet, allin, call").unwrap();
    assert_eq!((all_in.kind(), all_in.children().count()), (NodeKind::Showdown, 0));

    assert_refused(root.play(card), &["no `2s` at the root", "`check`"]);
    assert_refused(chance.follow("*"), &["the river comes", "name its card"]);
    assert_refused(chance.node(), &["the river comes"]);
    assert_refused(root.values(Player(2)), &["no player 2"]);
    assert_refused(root.mean(OOP, &[1.0]), &["1,326"]);
}

#[test]
fn a_combo_outside_the_range_has_a_value_only_within_the_scope() {
    let polar = spot(POLAR);
    let scope = Scope::of(&polar).with_hands(OOP, &"KK".parse().unwrap());
    let solution = run(&mut Solver::with_scope(&polar, &on(Device::Cpu), &scope).unwrap(), 50);
    let showdown = solution.cursor().follow("allin, call").unwrap();
    let values = showdown.values(OOP).unwrap();
    assert_near(
        &[values[index("KhKd")], showdown.range(OOP).unwrap()[index("KhKd")]],
        &[200.0, 0.0],
        1e-9,
        "kings",
    );
    assert!(values.len() == 1326 && values[index("KsKd")].is_nan() && values[index("JhJd")].is_nan());
    assert_eq!(showdown.combos(OOP).unwrap().len(), 12);
}

#[test]
fn a_cursor_knows_its_locks_and_a_river_that_is_solved_on_demand() {
    let mut turn = spot(TURN);
    turn.lock("check, check, 2s, check", Some(&"JJ".parse().unwrap()), &[("check", 1.0)]).unwrap();
    let mut small = SaveOptions::default();
    small.no_rivers = true;
    let (solution, _folder) = reloaded(&solve(&turn, &on(Device::Cpu), 20), &small);
    let chance = solution.cursor().follow("check, check").unwrap();
    let locked = chance.follow("2s, check").unwrap();
    assert!(locked.is_solved_on_demand() && !chance.is_solved_on_demand());
    assert_eq!(locked.locked().iter().filter(|&&locked| locked).count(), 6);
    assert_eq!(locked.strategy().unwrap()[0][index("JsJh")], 1.0);
    let has_locks = ["", "2s", "2s, bet", "3s"].map(|line| chance.follow(line).unwrap().street_has_locks());
    assert_eq!(has_locks, [false, true, true, false]);
}

fn terminals(cursor: TreeCursor) -> Vec<TreeCursor> {
    match cursor.kind() {
        TreeNodeKind::Terminal => vec![cursor],
        _ => cursor.children().flat_map(terminals).collect(),
    }
}

#[test]
fn the_terminals_of_a_game_tree_add_up_to_the_values_of_the_solve() {
    let mut options = on(Device::Cpu);
    options.precision = Some(Precision::F64);
    let solution = solve(&load("kuhn_poker"), &options, 7);
    let ends = terminals(solution.cursor());
    let value = |player: usize| ends.iter().map(|end| end.reach() * end.payoffs().unwrap()[player]).sum();
    assert_eq!(ends.len(), 30);
    assert_near(&[value(0), value(1)], solution.values(), 1e-12, "values");
}

#[test]
fn a_tree_cursor_follows_names_and_finds_the_first_history_of_an_infoset() {
    let solution = solve(&load("kuhn_poker"), &on(Device::Cpu), 7);
    let names = |cursor: &TreeCursor| cursor.steps().map(|step| step.name).collect::<Vec<_>>().join(" ");
    let dealt = solution.cursor().follow("K").unwrap();
    assert_eq!(
        (dealt.kind(), dealt.actions(), dealt.frequencies()),
        (TreeNodeKind::Chance, vec!["J", "Q"], &[0.5; 2][..])
    );
    let facing = dealt.follow("Q, bet").unwrap();
    assert_eq!((facing.kind(), names(&facing).as_str()), (TreeNodeKind::Decision(IP), "K Q bet"));
    assert_eq!(names(&facing.parent().unwrap()), "K Q");
    assert_eq!(names(&facing.infoset().unwrap().first_history()), "J Q bet");
    assert_refused(dealt.follow("K"), &["no `K` after `K`"]);
    assert_refused(facing.play(2), &["step 4", "2 actions"]);
}
