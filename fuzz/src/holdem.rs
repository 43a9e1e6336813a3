//! Ranges, sizes, spot files, lines and lists of boards.

use std::sync::LazyLock;

use regretta::holdem::{HandHistory, Range, Spot, SpotConfig};
use regretta::report::BoardList;
use regretta::{GameTree, Solution, Stop};
use serde_json::json;

use crate::{file, options};

const TURN: &str =
    "board = 'Ks 9d 7h 4c'\npot = 100\nstack = 400\nranges = { oop = 'AhAd', ip = 'QsQh, 8c8d' }\n";
const BETTING: &str = "turn = { bet = '33, allin', raise = '3x' }\nriver = { bet = '50', raise = 'allin' }\n";

pub(crate) fn range(bytes: &[u8]) {
    if let Ok(range) = Range::load(file("range.txt", bytes)) {
        assert!(range.combos().all(|(_, weight)| weight <= 1.0));
        assert_eq!(range.to_string().parse::<Range>().unwrap(), range);
    }
}

pub(crate) fn sizes(bytes: &[u8]) {
    // A string of JSON is one of TOML too.
    let sizes = json!(String::from_utf8_lossy(bytes));
    for key in ["bet", "raise"] {
        let text = format!("{TURN}max_raises = 1\nturn = {{ bet = 50, ip.{key} = {sizes} }}\n[river]");
        Spot::parse(&text, &options(16).limits).iter().for_each(reads_back);
    }
}

pub(crate) fn spot(bytes: &[u8]) {
    // The fuzzer is to open no file but its own, and a key may be spelled with escapes or in UTF-16.
    if bytes.windows(4).any(|word| word == b"file") || bytes.contains(&b'\\') || bytes.contains(&0) {
        return;
    }
    let options = options(16);
    let Ok(spot) = Spot::load(file("spot.toml", bytes), &options.limits) else { return };
    reads_back(&spot);
    if spot.board().len() == 5
        && let Ok(solution) = regretta::solve(&spot, &options, &Stop::at_iterations(1))
    {
        assert!(solution.nash_conv().is_finite());
    }
}

/// What is written of a spot is the same spot.
pub(crate) fn reads_back(spot: &Spot) {
    let again = Spot::parse(&spot.to_toml(), &options(16).limits).unwrap();
    assert_eq!((again.to_toml(), again.entries()), (spot.to_toml(), spot.entries()));
}

/// As a place in both kinds of solution, as a lock, and as a line to add or to remove.
pub(crate) fn line(bytes: &[u8]) {
    static SOLVED: LazyLock<(Solution<Spot>, Solution)> = LazyLock::new(|| {
        let (options, stop) = (options(64), Stop::at_iterations(3));
        let spot = Spot::parse(&format!("{TURN}{BETTING}"), &options.limits).unwrap();
        let game = GameTree::load("leduc_poker", &options.limits).unwrap();
        (regretta::solve(&spot, &options, &stop).unwrap(), regretta::solve(&game, &options, &stop).unwrap())
    });
    let (line, (spot, game)) = (String::from_utf8_lossy(bytes), &*SOLVED);
    let _ = (spot.node(&line), game.infoset_at(&line));
    let (path, action) = line.rsplit_once(',').unwrap_or(("", &line));
    let mut locked = spot.game().clone();
    if locked.lock(path, None, &[(action, 1.0)]).is_ok() {
        reads_back(&locked);
    }
    let key = if bytes.len().is_multiple_of(2) { "add_lines" } else { "remove_lines" };
    let edited = format!("{TURN}{BETTING}{key} = {}", json!(line));
    Spot::parse(&edited, &options(16).limits).iter().for_each(reads_back);
}

pub(crate) fn boards(bytes: &[u8]) {
    let Ok(list) = BoardList::parse(&String::from_utf8_lossy(bytes), "list") else { return };
    for board in list.boards() {
        assert!((3..=5).contains(&board.cards.len()) && board.weight.is_finite() && board.weight >= 0.0);
    }
}

pub(crate) fn hand(bytes: &[u8]) {
    let Ok(hand) = HandHistory::parse(&String::from_utf8_lossy(bytes)) else { return };
    let limits = options(16).limits;
    let sizes = SpotConfig::from_toml(&format!("{TURN}flop = {{}}\nturn = {{}}\nriver = {{}}")).unwrap();
    if let Ok(config) = hand.fit(&sizes, &limits) {
        config.build(&limits).unwrap().root().play_line(&hand.line).unwrap();
    }
}
