//! Spots that are made from plain data.

use regretta::holdem::{
    Action, BetSizes, Card, Edit, LockSpec, Payout, Rake, Seat, Size, Spot, SpotConfig, Step, Street,
};
use regretta::{Device, Error, Limits, SaveOptions};
use serde_json::json;

use crate::{assert_identical, assert_refused, on, reloaded, solve, spot};

const RIVER: &str = "\
board = 'Ks 9d 7h 4c 2s'
pot = 100
stack = 300
ranges = { oop = 'AA,33', ip = 'QQ' }
river.bet = ['50%', 'allin']
";

/// It has every key, in odd spellings.
const FULL: &str = "\
board = 'Ks 9d 7h 4c'
pot = 100.5
stack = 400
chip = 0.5
rake = { rate = '5%', cap = 15 }
isomorphism = false
max_raises = 2
add_lines = ['Check,  bet 20.0']
remove_lines = 'check, bet 20, FOLD'
ranges = { oop = 'AA,33:1e-7', ip = 'QQ:0.25,KK' }
flop.bet = 33.3333333333333
turn = { bet = '50c, 2e200%', raise = '2.5x', reraise = 'e', add_allin = 150 }
river = { bet = [75, 'allin'], donk = 25, force_allin = '67%', oop.donk = [] }

[[lock]]
line = ['check', 'Bet 50']
strategy = { fold = 0.25, Call = '75%' }
hands = { 'AsAh, 3c3d' = 'call 50' }

[[lock]]
line = 'check, check, qh'
strategy = 'all-in'

[[lock]]
line = 'check,check,*'
hands.AA = 'check'
";

fn config(text: &str) -> SpotConfig {
    SpotConfig::from_toml(text).unwrap()
}

fn build(config: &SpotConfig) -> regretta::Result<Spot> {
    config.build(&Limits::default())
}

/// [`RIVER`], from no text.
fn plain() -> SpotConfig {
    let mut sizes = BetSizes::default();
    sizes.bet = vec![Size::PerCent(50.0), Size::AllIn];
    let mut seats = ["AA,33", "QQ"].map(|range| Seat::new(300.0, range.parse().unwrap()));
    seats.iter_mut().for_each(|seat| drop(seat.sizes.insert(Street::River, sizes.clone())));
    SpotConfig::new(Card::parse_board("Ks 9d 7h 4c 2s").unwrap(), 100.0, seats)
}

fn river_sizes(config: &mut SpotConfig, player: usize) -> &mut BetSizes {
    config.seats[player].sizes.get_mut(&Street::River).unwrap()
}

fn key(error: &Error) -> &str {
    error.location().unwrap().key.as_deref().unwrap()
}

#[test]
fn plain_data_text_and_other_sources_make_the_same_config() {
    let keys = json!({
        "board": ["Ks", "9d", "7h", "4c", "2s"], "pot": 100, "stack": 300.0, "chip": null,
        "ranges": { "oop": "AA,33", "ip": "QQ" }, "river": { "bet": [50, "allin"] },
    });
    assert_eq!(config(RIVER), plain());
    assert_eq!(serde_json::from_value::<SpotConfig>(keys).unwrap(), plain());
    assert_eq!(SpotConfig::from_keys(FULL.parse::<toml::Table>().unwrap(), None).unwrap(), config(FULL));
    assert_eq!(
        build(&plain()).unwrap().root_actions(),
        [Action::Check, Action::Bet(50.0), Action::AllIn(300.0)]
    );
}

#[test]
fn a_config_reads_back_from_what_it_writes() {
    let mut full = config(FULL);
    full.seats[1].stack = 900.25;
    full.seats[0].posted = 0.5;
    full.board.clear();
    assert_eq!(config(&full.to_toml()), full);
    let json = serde_json::to_value(&full).unwrap();
    assert_eq!(json["stack"], json!({ "oop": 400, "ip": 900.25 }));
    assert_eq!(serde_json::from_value::<SpotConfig>(json).unwrap(), full);
}

#[test]
fn a_spot_gives_back_its_config_with_its_present_ranges_and_locks() {
    let mut expected = plain();
    expected.seats[1].range = "KK".parse().unwrap();
    let frequencies = vec![(Step::Action(Action::Call), 1.0)];
    expected.locks.push(LockSpec::new("bet 50".parse().unwrap(), None, frequencies));

    let mut changed = spot(RIVER).with_ranges(&expected.seats[0].range, &expected.seats[1].range).unwrap();
    changed.lock("bet 50%", None, &[("call", 1.0)]).unwrap();
    assert_eq!(changed.config(), expected);
    changed.unlock();
    assert!(changed.config().locks.is_empty());
}

#[test]
fn the_config_of_a_saved_spot_builds_it_again() {
    let text = FULL.replace("stack = 400", "stack = { oop = 400, ip = 700 }");
    let solved = solve(&spot(&text), &on(Device::Cpu), 3);
    let (saved, _folder) = reloaded(&solved, &SaveOptions::default());
    let config = saved.game().config();
    assert_eq!(config.seats.each_ref().map(|seat| seat.stack), [400.0, 700.0]);
    assert_identical(&solve(&build(&config).unwrap(), &on(Device::Cpu), 3), &solved, "built again");
}

#[test]
fn betting_goes_by_the_smaller_stack() {
    for stacks in ["{ oop = 300, ip = 4300 }", "{ oop = 1800, ip = 300 }"] {
        let text = format!("force_allin = 60\n{}", RIVER.replace("300", stacks).replace("'allin'", "180"));
        let spot = spot(&text);
        assert_eq!(spot.root_actions(), [Action::Check, Action::Bet(50.0), Action::AllIn(300.0)]);
        assert_eq!(spot.summary().stack, 300.0);
    }
    let parse = |stack: &str| Spot::parse(&RIVER.replace("300", stack), &Limits::default());
    assert_refused(parse("{ oop = 300 }"), &["spot:3: `stack` lacks `ip`"]);
    assert_eq!(key(&parse("{ oop = 300, ip = 0 }").unwrap_err()), "stack.ip");
    assert_refused(parse("300\nposted.ip = 0.5"), &["spot:4: ", "before the flop"]);
    assert!(parse("300\nposted = { oop = 0, ip = 0 }").is_ok());
}

#[test]
fn a_config_without_a_board_is_built_on_any() {
    let config = config(&RIVER.replace("board", "# board"));
    assert_refused(build(&config), &["spot:1: `board` is missing"]);
    let board = Card::parse_board("As 9d 7h 4c 2s").unwrap();
    assert_eq!(build(&config.on_board(&board)).unwrap().summary().combos, [3 + 6, 6]);
}

#[test]
fn an_error_in_a_file_has_its_key_line_and_column_as_data() {
    for (old, new, path, line, column, start) in [
        ("'allin'", "'hälf'", "river.bet[1]", 5, 21, "`hälf` is not a size"),
        ("pot = 100", "pot =   -1", "pot", 2, 9, "`pot` is -1"),
        ("ip =", "pi =", "ranges.pi", 4, 27, "unknown key `pi`"),
        ("AA,33", "AA,T9s+", "ranges.oop", 4, 22, "`T9s+` can mean"),
        (
            "'allin']",
            "'allin']\n[[lock]]\nhands.'QQ+' = 'call'",
            "lock[0].hands.\"QQ+\"",
            7,
            15,
            "cannot lock",
        ),
    ] {
        let error = Spot::parse(&RIVER.replace(old, new), &Limits::default()).unwrap_err();
        let location = serde_json::to_value(error.location()).unwrap();
        assert_eq!(location, json!({ "key": path, "file": "spot", "line": line, "column": column }));
        assert!(error.message().starts_with(start), "{error}");
        assert_eq!(error.to_string(), format!("spot:{line}: {}", error.message()));
    }
}

#[test]
fn without_text_errors_and_warnings_name_the_key() {
    let with = |name: &str, value| {
        let mut keys = serde_json::to_value(plain()).unwrap();
        keys[name] = value;
        SpotConfig::from_keys(keys, None).and_then(|config| build(&config))
    };
    for (name, value, start) in [
        ("river", json!({ "ip": { "raise": [0.5] } }), "river.ip.raise[0]: `0.5` can mean"),
        ("river", json!({ "ip": { "oop": {} } }), "river.ip.oop: `oop` does not belong here"),
        ("river", json!({ "bet": [50, null] }), "river.bet: an item of the list has no value"),
        ("pot", json!(null), "`pot` is missing"),
        ("pot", json!([[[[[[[[[1]]]]]]]]]), "pot[0][0][0][0][0][0][0][0]: lists and tables are nested"),
        ("ranges", json!({ "oop": "AA", "ip": { "file": "ip.txt" } }), "ranges.ip.file: `ip` cannot be read"),
        ("remove_lines", json!(["check, bet 50", "bet 7"]), "remove_lines[1]: cannot remove"),
    ] {
        let error = with(name, value).unwrap_err();
        assert!(error.to_string().starts_with(start) && key(&error).starts_with(name), "{error}");
        assert_eq!(error.location().unwrap().line, None);
    }
    let warned = with("turn", json!({})).unwrap();
    assert_eq!(warned.warnings(), ["turn: `[turn]` has no effect, since the spot starts on the river"]);
    assert_refused(SpotConfig::from_keys(json!(5), None), &["must be a table"]);
}

#[test]
fn plain_data_is_checked_as_a_file_is() {
    type Spoil = fn(&mut SpotConfig);
    let cases: [(Spoil, &str); 12] = [
        (|config| config.board[1] = config.board[0], "board"),
        (|config| config.pot = f64::NAN, "pot"),
        (|config| config.chip = 0.0, "chip"),
        (|config| config.seats[1].stack = f64::NAN, "stack.ip"),
        (|config| config.seats[1].sizes.clear(), "board"),
        (|config| config.payout = Payout::Chips { rake: Some(Rake::new(1.0, None)) }, "rake.rate"),
        (|config| river_sizes(config, 0).bet.push(Size::Times(2.0)), "river.oop.bet"),
        (|config| river_sizes(config, 1).raise.push(Size::Chips(-1.0)), "river.ip.raise"),
        (|config| river_sizes(config, 1).bet = vec![Size::AllIn; 65], "river.ip.bet"),
        (|config| river_sizes(config, 0).force_allin = Some(101.0), "river.oop.force_allin"),
        (|config| config.edits = vec![Edit::add("bet 20".parse().unwrap()); 50_001], "add_lines[50000]"),
        (|config| config.locks.push(LockSpec::new("bet 50".parse().unwrap(), None, Vec::new())), "lock[0]"),
    ];
    for (spoil, expected) in cases {
        let mut config = plain();
        spoil(&mut config);
        assert_eq!(key(&build(&config).unwrap_err()), expected);
    }
}

#[test]
fn the_payout_rakes_the_matched_pot_and_returns_an_uncalled_bet() {
    let mut config = plain();
    config.payout = Payout::Chips { rake: Some(Rake::new(0.125, Some(30.0))) };
    for (committed, expected) in [([50.0, 150.0], [125.0, 37.5, -50.0]), ([300.0; 2], [370.0, 35.0, -300.0])]
    {
        assert_eq!(config.payoffs(committed).map(|seat| [seat.win, seat.tie, seat.lose]), [expected; 2]);
    }
}
