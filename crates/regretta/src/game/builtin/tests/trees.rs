use super::load;
use crate::game::budget::Budget;
use crate::game::builtin;
use crate::game::tree::{Node, Tree};
use crate::{GameTree, Limits, Precision};

/// Hashes the nodes in prefix order: a terminal's payoffs, a chance node's probabilities, and a decision's
/// player, number of actions and infoset. Infosets are numbered by first visit, so this covers the partition
/// and no name. Numbers count to nine decimals.
fn fingerprint(tree: &Tree) -> u64 {
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    let mut add = |kind: u8, numbers: &[f64]| {
        let rounded = numbers.iter().map(|number| (number * 1e9).round() as i64 as u64);
        for word in [kind.into(), numbers.len() as u64].into_iter().chain(rounded) {
            hash = (hash ^ word).wrapping_mul(0x100_0000_01b3);
            hash ^= hash >> 32;
        }
    };
    for node in tree.nodes() {
        match node {
            Node::Terminal(outcome) => add(b't', tree.payoffs(outcome)),
            Node::Chance(lottery) => add(b'c', tree.probabilities(lottery)),
            Node::Decision(infoset) => {
                let data = tree.infoset(infoset);
                add(b'd', &[data.player().0 as f64, data.actions.count.into(), infoset.0.into()]);
            }
        }
    }
    hash
}

/// A row of `open_spiel.txt`, without its game.
fn measure(tree: &Tree) -> String {
    let sizes = tree.sizes();
    let [infosets, sequences] = [sizes.infosets, sizes.sequences]
        .map(|counts| counts.iter().map(u64::to_string).collect::<Vec<_>>().join(","));
    format!("{} {} {infosets} {sequences} {:016x}", sizes.histories, sizes.terminals, fingerprint(tree))
}

fn open_spiel() -> impl Iterator<Item = (&'static str, &'static str)> {
    let rows = include_str!("open_spiel.txt").lines().filter(|row| !row.starts_with('#'));
    rows.map(|row| row.split_once(' ').unwrap())
}

#[test]
fn every_game_has_the_tree_that_open_spiel_gives_it() {
    for (game, expected) in open_spiel() {
        assert_eq!(measure(&load(game)), expected, "{game}");
    }
    for game in builtin::games::<Budget>() {
        assert!(open_spiel().any(|(row, _)| row.starts_with(game.name)), "{} has no row", game.name);
    }
}

#[test]
fn counting_ahead_refuses_no_game_that_fits() {
    for (game, _) in open_spiel() {
        let needed = GameTree::from_tree(load(game)).memory_bytes(Some(Precision::F32));
        let loaded = builtin::tree(game, Budget::to_solve(&Limits::with_memory(needed)));
        assert!(loaded.is_ok(), "{game}: {:?}", loaded.err());
    }
}

#[test]
fn other_spellings_give_the_same_tree_and_a_tidy_title() {
    let goofspiel = "goofspiel(num_cards=3,imp_info=True)";
    let ships = "battleship(board_width=2,board_height=2,ship_sizes=[1;2],ship_values=[1;2],num_shots=1)";
    for (spelling, title) in [
        ("kuhn_poker()", "kuhn_poker"),
        (" kuhn_poker ( ) ", "kuhn_poker"),
        ("turn_based_simultaneous_game(game=kuhn_poker)", "kuhn_poker"),
        ("turn_based_simultaneous_game( game = goofspiel( num_cards = 3, imp_info = True ) )", goofspiel),
        (&ships.replace(';', " ; ").replace('[', " [ "), ships),
    ] {
        let tree = load(spelling);
        assert_eq!((tree.title.as_str(), measure(&tree)), (title, measure(&load(title))));
    }
    assert_eq!(measure(&load("goofspiel(imp_info=true,num_cards=3)")), measure(&load(goofspiel)));
}

#[test]
fn each_player_of_liars_dice_may_have_their_own_number_of_dice() {
    // Three dice of two sides: 7 chance nodes, 8 rolls, and under each 2^6 sets of bids, of which half are
    // each player's turn. One die makes 2 hands and two make 3.
    for (game, infosets) in [
        ("liars_dice(dice_sides=2,numdice0=2)", [3 * 32, 2 * 32]),
        ("liars_dice(dice_sides=2,numdice=2,numdice0=1)", [2 * 32, 3 * 32]),
        ("liars_dice(dice_sides=2,numdice1=2)", [2 * 32, 3 * 32]),
    ] {
        let sizes = load(game).sizes();
        assert_eq!((sizes.histories, sizes.infosets), (7 + 8 * 127, infosets.into()), "{game}");
    }
}

#[test]
fn goofspiel_of_one_turn_less_than_its_cards_leaves_the_last_prize() {
    let tree = load("goofspiel(num_cards=3,num_turns=2,points_order=descending,returns_type=total_points)");
    assert_eq!(tree.sizes().terminals, 6 * 6);
    assert_eq!(tree.payoff_sums.highest, 3.0 + 2.0);
}
