use super::try_load;
use crate::game::budget::Budget;
use crate::game::builtin::{self, games};
use crate::{ErrorKind, GameTree, Limits, Options, Precision};

/// Asserts that each game is refused with an error of this kind that has these words.
#[track_caller]
fn assert_refused(kind: ErrorKind, cases: &[(&str, &str)]) {
    for &(game, words) in cases {
        let error = try_load(game).err().unwrap_or_else(|| panic!("{game} was accepted"));
        assert!(error.kind() == kind && error.to_string().contains(words), "{game}: {error:?}");
    }
}

#[test]
fn an_unknown_name_lists_the_valid_ones() {
    assert_refused(
        ErrorKind::Input,
        &[
            (
                "kuhn",
                "`kuhn`; the built-in games are kuhn_poker, leduc_poker, liars_dice, goofspiel, battleship, dark_hex",
            ),
            ("", "unknown game"),
            ("kuhn", "or give the path of a Gambit .efg or .nfg file"),
            ("turn_based_simultaneous_game(game=chess())", "unknown game `chess`"),
            (
                "dark_hex(size=2)",
                "`size`; its parameters are board_size, num_rows, num_cols, gameversion, obstype",
            ),
            ("turn_based_simultaneous_game(game=goofspiel,players=2)", "its parameters are game"),
            ("liars_dice(bidding_rule=reset)", "must be one of `reset-face`, `reset-quantity`, not `reset`"),
        ],
    );
}

#[test]
fn a_malformed_string_is_refused_with_its_flaw() {
    assert_refused(
        ErrorKind::Input,
        &[
            ("kuhn_poker(players=3", "`(` is never closed"),
            ("kuhn_poker)", "`)` closes nothing"),
            ("kuhn_poker[(players=3)]", "unknown game"),
            ("battleship(ship_sizes=[2)", "`[` is closed by `)`"),
            ("kuhn_poker(players=3))", "`)` follows the closing bracket"),
            ("kuhn_poker(players=3)(players=4)", "follows the closing bracket"),
            ("kuhn_poker(3)", "expected `parameter=value`, found `3`"),
            ("kuhn_poker(players=)", "expected `parameter=value`"),
            ("kuhn_poker(players=3,)", "a comma too many"),
            ("kuhn_poker(players=3,players=3)", "`players` of `kuhn_poker` is given twice"),
            ("turn_based_simultaneous_game", "needs a game"),
            (
                "turn_based_simultaneous_game(game=turn_based_simultaneous_game(game=goofspiel()))",
                "write it once",
            ),
            (&"a(b=".repeat(100_000), "...`: the brackets are nested too deeply"),
        ],
    );
}

#[test]
fn a_bad_value_is_refused_with_the_good_ones() {
    assert_refused(
        ErrorKind::Input,
        &[
            (
                "kuhn_poker(players=11)",
                "`players` of `kuhn_poker` must be a whole number from 2 to 10, not `11`",
            ),
            ("kuhn_poker(players=2.0)", "must be a whole number"),
            ("leduc_poker(starting_player=2)", "from 0 to 1"),
            ("leduc_poker(suit_isomorphism=1)", "must be `True` or `False`"),
            ("liars_dice(players=3)", "must be 2, not `3`"),
            ("liars_dice(numdice=0)", "of at least 1"),
            ("liars_dice(numdice=99999999999999999999999x)", "of at least 1"),
            ("goofspiel(num_cards=3,num_turns=4)", "from 1 to `num_cards`, which is 3, or -1"),
            ("dark_hex(num_rows=1)", "of at least 2"),
            ("battleship(ship_sizes=[2,3])", "a list such as `[2;3]`"),
            ("battleship(ship_values=[1;1;1;1;-1])", "numbers of at least 0"),
            ("battleship(loss_multiplier=nan)", "a finite number"),
            ("battleship(ship_sizes=[2])", "`ship_sizes` has a length of 1 and `ship_values` of 5"),
            ("battleship(board_width=5,allow_repeated_shots=False,num_shots=51)", "room for 50"),
            ("battleship(board_width=2,board_height=2)", "the ships do not fit"),
            (
                "battleship(board_width=2,board_height=2,ship_sizes=[3],ship_values=[1])",
                "the ships do not fit",
            ),
            ("battleship(board_width=11,board_height=2,num_shots=1)", "from 1 to 10, not `11`"),
        ],
    );
}

#[test]
fn no_parameter_is_ignored() {
    for game in games::<Budget>() {
        for key in game.parameters {
            let words = format!("`{key}` of `{}` must be", game.name);
            assert_refused(ErrorKind::Input, &[(&format!("{}({key}=nonsense)", game.name), &words)]);
        }
    }
}

#[test]
fn games_in_which_open_spiel_forgets_are_refined() {
    for game in [
        "leduc_poker(action_mapping=True)",
        "goofspiel(num_cards=4)",
        "goofspiel(num_cards=5,num_turns=3)",
        "dark_hex(num_rows=2,num_cols=3)",
    ] {
        assert!(crate::GameTree::load(game, &Limits::default()).unwrap().refined() > 0, "{game}");
    }
}

#[test]
fn a_game_past_the_limits_is_refused_before_it_is_built() {
    let histories = "the limit is 500 million";
    let fours = format!("[{}]", ["4"; 25].join(";"));
    let strip = |width, shots| {
        format!(
            "battleship(board_width={width},board_height=1,ship_sizes=[{width}],ship_values=[1],num_shots={shots})"
        )
    };
    assert_refused(
        ErrorKind::Limit,
        &[
            ("kuhn_poker(players=10)", histories),
            ("leduc_poker(players=5)", histories),
            ("liars_dice(numdice=5)", histories),
            ("liars_dice(numdice0=13,numdice1=14,dice_sides=1)", "memory limit"),
            ("goofspiel", histories),
            ("goofspiel(num_cards=70000,num_turns=1,points_order=ascending)", histories),
            ("dark_hex", histories),
            ("dark_hex(board_size=5)", histories),
            ("dark_hex(board_size=1000)", histories),
            ("battleship", histories),
            ("battleship(num_shots=1)", histories),
            ("battleship(board_width=1000,board_height=1000)", histories),
            (&format!("battleship(ship_sizes={fours},ship_values={fours})"), "ways to place the ships"),
            (&strip(2, 100_000), "past the limit of 1000"),
            (&strip(3, 12), "memory limit"),
        ],
    );
}

#[test]
fn loading_for_a_solve_counts_its_precision() {
    let narrow = GameTree::from_tree(try_load("leduc_poker").unwrap()).memory_bytes(Some(Precision::F32));
    let limits = Limits::with_memory(narrow);
    let load =
        |precision| GameTree::load_for("leduc_poker", &Options { precision, limits, ..Options::default() });
    assert!(load(Some(Precision::F32)).is_ok());
    assert_eq!(load(Some(Precision::F64)).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn an_extreme_value_neither_panics_nor_wraps_round() {
    let small = [
        "kuhn_poker(players=2",
        "leduc_poker(players=2",
        "liars_dice(dice_sides=2",
        "goofspiel(num_cards=3,imp_info=True",
        "battleship(board_width=2,board_height=2,ship_sizes=[2],ship_values=[2],num_shots=2",
        "dark_hex(board_size=2",
    ];
    let numbers = ["-1", "0", "1", "13", "256", "65537", "4294967298", "99999999999999999999", "1e308", "é"];
    let budget = Budget::to_solve(&Limits::with_memory(1_000_000));
    for (game, small) in games::<Budget>().iter().zip(small) {
        let given = small.split(['(', ',']).skip(1);
        for key in game.parameters {
            let others: String =
                given.clone().filter(|item| !item.starts_with(key)).flat_map(|item| [",", item]).collect();
            let is_real = ["ship_values", "loss_multiplier"].contains(key);
            for number in numbers {
                for value in [number.to_string(), format!("[{number}]")] {
                    let game = format!("{}({key}={value}{others})", game.name);
                    let accepted = builtin::tree(&game, budget).is_ok();
                    assert!(!accepted || is_real || number.len() <= 2, "{game} was accepted");
                }
            }
        }
    }
}
