use std::collections::HashSet;

use super::load;
use crate::game::tree::{Infoset, Tree};

const SHIPS: &str = "battleship(board_width=2,board_height=2,ship_sizes=[2;1],ship_values=[2;1],num_shots=2)";

fn infosets(tree: &Tree) -> impl Iterator<Item = Infoset> {
    (0..tree.infosets.len() as u32).map(Infoset)
}

/// Asserts that `game` has each of these infosets, with these actions.
#[track_caller]
fn assert_names(game: &str, expected: &[(&str, &str)]) {
    let tree = load(game);
    for &(name, actions) in expected {
        let infoset = infosets(&tree).find(|&infoset| tree.infoset_name(infoset) == name);
        let found =
            infoset.map(|infoset| tree.action_names(tree.infoset(infoset).actions).collect::<Vec<_>>());
        assert_eq!(found.map(|names| names.join(", ")).as_deref(), Some(actions), "`{name}` of {game}");
    }
}

#[test]
fn poker_names_give_the_cards_and_the_betting() {
    assert_names("kuhn_poker", &[("J", "check, bet"), ("K: check, bet", "fold, call")]);
    assert_names("kuhn_poker(players=3)", &[("A: bet, fold", "fold, call")]);
    assert_names(
        "leduc_poker",
        &[
            ("Kh: check, bet", "fold, call, raise"),
            ("Js: check, check / Jh", "check, bet"),
            ("Kh: bet, call / Qs: bet, raise", "fold, call"),
        ],
    );
    assert_names("leduc_poker(suit_isomorphism=True)", &[("K: bet, call / K: check", "check, bet")]);
}

#[test]
fn liars_dice_names_give_the_hand_and_the_bids() {
    assert_names("liars_dice", &[("[3]: 1x2, 2x5", "2x6, liar")]);
    assert_names("liars_dice(numdice=2,dice_sides=2)", &[("[1 2]: 3x2", "4x1, 4x2, liar")]);
    assert_names("liars_dice(dice_sides=2,bidding_rule=reset-quantity)", &[("[2]", "1x1, 2x1, 1x2, 2x2")]);
}

#[test]
fn goofspiel_names_give_the_prize_and_the_earlier_rounds() {
    assert_names(
        "goofspiel(num_cards=4,imp_info=True,points_order=descending)",
        &[
            ("P2 prize 4", "bid 1, bid 2, bid 3, bid 4"),
            ("P1 prize 2: won 4 with 3, tied 3 with 1", "bid 2, bid 4"),
        ],
    );
    assert_names("goofspiel(num_cards=3)", &[("P1 prize 1: lost 3; played 1 / 2", "bid 2, bid 3")]);
    assert_names(
        "goofspiel(num_cards=3,players=3,imp_info=True)",
        &[("P1 prize 1: lost 3 to P2 with 1", "bid 2, bid 3")],
    );
}

#[test]
fn battleship_names_give_the_fleet_and_the_shots() {
    assert_names(
        SHIPS,
        &[
            ("P1 []", "place a1-b1, place a2-b2, place a1-a2, place b1-b2"),
            ("P2 [a1-b1]", "place a2, place b2"),
            ("P2 [a1-b1 b2]: (a2), a1 hit, (b2)", "shoot a1, shoot b1, shoot a2, shoot b2"),
            ("P1 [a1-a2 b1]: b1 sunk, (a1)", "shoot a1, shoot b1, shoot a2, shoot b2"),
            ("P1 [a1-a2 b1]: b1 miss, (a1)", "shoot a1, shoot b1, shoot a2, shoot b2"),
        ],
    );
}

#[test]
fn dark_hex_names_give_the_move_and_the_cells_tried() {
    assert_names(
        "dark_hex(board_size=2)",
        &[("P1 move 1", "a1, b1, a2, b2"), ("P1 move 4: a1, b2 taken", "b1, a2")],
    );
    assert_names("dark_hex(board_size=2,obstype=reveal-numturns)", &[("P1 move 4: a1, ?, ?", "b1, a2, b2")]);
}

#[test]
fn a_name_belongs_to_one_player() {
    for game in [
        "kuhn_poker(players=3)",
        "leduc_poker",
        "liars_dice(dice_sides=3)",
        "goofspiel(num_cards=3)",
        "dark_hex(board_size=2)",
        SHIPS,
    ] {
        let tree = load(game);
        let names: HashSet<_> = infosets(&tree).map(|infoset| tree.infoset_name(infoset)).collect();
        assert_eq!(names.len(), tree.infosets.len(), "{game}");
    }
}
