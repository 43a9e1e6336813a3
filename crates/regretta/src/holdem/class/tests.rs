use std::collections::HashSet;

use super::*;
use crate::holdem::cards::parse_cards;

fn names(hole: &str, board: &str) -> [String; 2] {
    let class = HandClass::of(hole.parse().unwrap(), &parse_cards(board).unwrap()).unwrap();
    [class.made.to_string(), class.draw.to_string()]
}

#[test]
fn a_combo_is_classed_as_players_would_call_it() {
    for (hole, board, made, draw) in [
        ("5s As", "2s 3s 4s", "Straight flush", "No draw"),
        ("9s 6d", "2s 5s 7s 8s", "Flush", "No draw"),
        ("9s 9h", "9d 9c 4s", "Quads", "No draw"),
        ("4h 4d", "9d 9c 4s", "Full house", "No draw"),
        ("Ah 5h", "2h 3h 4s", "Straight", "Flush draw"),
        ("Qh Ks", "Ah 2d 3c", "King high", "No draw"),
        ("4h 4c", "Qd 9s 4d", "Set", "No draw"),
        ("Ad 9h", "9d 9c 4d", "Trips", "Backdoor flush"),
        ("Qh 9h", "Qd 9s 4d", "Two pair", "No draw"),
        ("Ah Qh", "Qd 4s 4d", "Top pair", "No draw"),
        ("Kh Kc", "Qd 9s 4d", "Overpair", "No draw"),
        ("Jh Jc", "Qd 9s 4d", "Underpair", "No draw"),
        ("Ad 9d", "Qd 9s 4d", "Second pair", "Flush draw"),
        ("Ah 4h", "Qd 9s 4d", "Weak pair", "No draw"),
        ("Ah Kh", "4c 4s 4d", "Ace high", "No draw"),
        ("Jd Td", "Qd 9s 4d", "No made hand", "Combo draw"),
        ("Jh Tc", "Qd 9s 4d", "No made hand", "Open-ended"),
        ("Jh 7c", "Td 8s 4d 5c", "No made hand", "Open-ended"),
        ("Ah Kc", "Qd Js 4d", "Ace high", "Gutshot"),
        ("Ah 2c", "9d 8s 7d 6c", "Ace high", "No draw"),
        ("Ad 2c", "Qd 9s 4d 7c", "Ace high", "No draw"),
        ("Jd Td", "Qd 9s 4d 2c 2h", "No made hand", "No draw"),
        // Draws that the board has too.
        ("Qh Jc", "9d 8s 7d 6c", "No made hand", "Gutshot"),
        ("Jh 2c", "9d 8s 7d 6c", "No made hand", "Gutshot"),
        ("4h 3c", "9d 8s 7d 6c", "No made hand", "No draw"),
        ("Ah Kc", "Qd 9d 4d 2d", "Ace high", "No draw"),
        // Four in a row with one end, and a double gutshot.
        ("Ah Kc", "Qd Js 2c", "Ace high", "Gutshot"),
        ("Ah 2c", "3d 4s 9c", "Ace high", "Gutshot"),
        ("9h 7c", "Jd 8s 5c", "No made hand", "Open-ended"),
        // Hands that play the board, and hands that beat it.
        ("Ah Ac", "Td 9s 8d 7c 6h", "Plays the board", "No draw"),
        ("Jh 2c", "Td 9s 8d 7c 6h", "Straight", "No draw"),
        ("2d 2c", "Kd Jd 8d 6d 4d", "Plays the board", "No draw"),
        ("5d 2c", "Kd Jd 8d 6d 4d", "Flush", "No draw"),
        ("3h 3c", "Kd Ks Kc 9d 9h", "Plays the board", "No draw"),
        ("Th Tc", "Kd Ks Kc 9d 9h", "Full house", "No draw"),
        ("3h 2c", "Ad Qs Tc 8d 6h", "Plays the board", "No draw"),
        // Kickers.
        ("Ah 2c", "9d 9s 9c 9h Kd", "Ace high", "No draw"),
        ("Qh Qc", "9d 9s 9c 9h Kd", "Plays the board", "No draw"),
        ("Qh Qc", "9d 9s 9c 9h", "No made hand", "No draw"),
        ("Kh 2c", "Qd Qs Jc Jh Ad", "Plays the board", "No draw"),
        // Counterfeits.
        ("6h 5c", "6d 5s Kc Kh", "Second pair", "No draw"),
        ("Qh 4c", "Qd 9s 4d 9h", "Top pair", "No draw"),
        ("Qh 9c", "Qd 9s 4d 4h", "Two pair", "No draw"),
        ("3h 3c", "Kd Ks 9d 9h 2c", "No made hand", "No draw"),
        ("Ah 4c", "Kd Ks 9d 9h 4d", "Ace high", "No draw"),
    ] {
        assert_eq!(names(hole, board), [made, draw], "{hole} on {board}");
    }
}

#[test]
fn an_impossible_deal_is_refused() {
    for (board, words) in [("Qd 9s", "not 2"), ("Qd 9s As", "twice"), ("Qd 9s Qd", "twice")] {
        let error = HandClass::of("AsKs".parse().unwrap(), &parse_cards(board).unwrap()).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn every_class_agrees_with_a_search_of_all_five_cards_and_all_cards_to_come() {
    // Short decks make the rare hands common: some have few ranks, some ranks in a row, and some two suits.
    let decks = [
        (RANKS, "shdc"),
        ("AK92", "shdc"),
        ("AKQ76", "shdc"),
        ("A234567", "shdc"),
        ("56789TJQ", "shdc"),
        ("AKQJT98", "sh"),
        ("A23456789", "sh"),
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut seen = HashSet::new();
    for deal in 0..6300 {
        let (ranks, suits) = decks[deal % decks.len()];
        let mut deck: Vec<Face> =
            ranks.chars().flat_map(|rank| suits.chars().map(move |suit| [rank, suit])).collect();
        random.shuffle(&mut deck);
        let (hole, board) = deck[..5 + deal % 3].split_at(2);
        let expected = [made_by_search(hole, board), draw_by_search(hole, board)];
        let [hole, board] = [hole, board].map(|cards| String::from_iter(cards.as_flattened()));
        assert_eq!(names(&hole, &board), expected, "{hole} on {board}");
        seen.extend(expected.map(String::from));
    }
    let listed = MadeHand::ALL.iter().map(MadeHand::to_string).chain(Draw::ALL.iter().map(Draw::to_string));
    assert_eq!(seen, listed.collect());
}

// The search scores every five cards and deals every card to come. It shares no code with the classes.

/// The letters of a rank and a suit. A card to come has `?` for one of them.
type Face = [char; 2];

const RANKS: &str = "23456789TJQKA";
const KINDS: [&str; 9] =
    ["Nothing", "Pair", "Two pair", "Trips", "Straight", "Flush", "Full house", "Quads", "Straight flush"];

fn height(card: &Face) -> usize {
    RANKS.find(card[0]).unwrap()
}

fn alike(card: &Face, cards: &[Face]) -> usize {
    cards.iter().filter(|other| other[0] == card[0]).count()
}

fn is_flush(five: &[Face]) -> bool {
    five.iter().all(|card| card[1] == five[0][1])
}

fn fives(cards: &[Face]) -> impl Iterator<Item = Vec<Face>> {
    let sets = (0..1u32 << cards.len()).filter(|set| set.count_ones() == 5);
    sets.map(|set| (0..cards.len()).filter(|at| set >> at & 1 == 1).map(|at| cards[at]).collect())
}

/// Numbers the straights from 0 for the wheel.
fn straight(five: &[Face]) -> Option<usize> {
    let has_all = |ranks: &str| ranks.chars().all(|rank| five.iter().any(|card| card[0] == rank));
    (0..10).find(|&low| has_all(&"A23456789TJQKA"[low..low + 5]))
}

/// Gives the place in `KINDS`, and what breaks a tie.
fn score(five: &[Face]) -> (usize, Vec<usize>) {
    let mut order: Vec<_> = five.iter().map(|card| (alike(card, five), height(card))).collect();
    order.sort_by(|one, other| other.cmp(one));
    let kind = match (order[0].0, order[3].0, straight(five)) {
        (.., Some(low)) => return (if is_flush(five) { 8 } else { 4 }, vec![low]),
        _ if is_flush(five) => 5,
        (4, ..) => 7,
        (3, 2, _) => 6,
        (3, ..) => 3,
        (2, 2, _) => 2,
        (2, ..) => 1,
        _ => 0,
    };
    (kind, order.into_iter().map(|(_, height)| height).collect())
}

/// Of equally strong fives, it takes one with the fewest hole cards.
fn best(hole: &[Face], board: &[Face]) -> Vec<Face> {
    let shared = |five: &[Face]| five.iter().filter(|card| board.contains(card)).count();
    fives(&[hole, board].concat()).max_by_key(|five| (score(five), shared(five))).unwrap()
}

fn made_by_search(hole: &[Face], board: &[Face]) -> &'static str {
    let five = best(hole, board);
    let kind = KINDS[score(&five).0];
    let used: Vec<_> = hole.iter().filter(|card| five.contains(card)).collect();
    let Some(highest) = used.iter().max_by_key(|card| height(card)) else { return "Plays the board" };
    let matched: Vec<_> = used.iter().filter(|card| alike(card, &five) > 1).collect();
    let overcards = || {
        let higher = board.iter().map(height).filter(|&rank| rank > height(matched[0]));
        higher.collect::<HashSet<_>>().len()
    };
    match (kind, matched.len()) {
        ("Straight" | "Flush" | "Full house" | "Straight flush", _) | ("Quads", 1..) => kind,
        (_, 0) if highest[0] == 'A' => "Ace high",
        (_, 0) if highest[0] == 'K' => "King high",
        (_, 0) => "No made hand",
        ("Trips", 2) => "Set",
        ("Trips", _) => "Trips",
        (_, 1) => ["Top pair", "Second pair", "Weak pair"][overcards().min(2)],
        _ if hole[0][0] != hole[1][0] => "Two pair",
        _ if overcards() == 0 => "Overpair",
        _ => "Underpair",
    }
}

fn draw_by_search(hole: &[Face], board: &[Face]) -> &'static str {
    let kind = KINDS[score(&best(hole, board)).0];
    if board.len() == 5 || KINDS[5..].contains(&kind) {
        return "No draw";
    }
    let all = [hole, board].concat();
    let best_straight = |cards: &[Face], rank: char| {
        fives(&[cards, &[[rank, '?']]].concat()).filter_map(|five| straight(&five)).max()
    };
    let is_out = |&rank: &char| kind != "Straight" && best_straight(&all, rank) > best_straight(board, rank);
    let makes_flush = |more: usize| {
        "shdc".chars().any(|suit| {
            fives(&[all.clone(), vec![['?', suit]; more]].concat())
                .any(|five| is_flush(&five) && hole.iter().any(|card| five.contains(card)))
        })
    };
    match (makes_flush(1), RANKS.chars().filter(is_out).count()) {
        (true, 0) => "Flush draw",
        (true, _) => "Combo draw",
        (false, 1) => "Gutshot",
        (false, 2..) => "Open-ended",
        _ if board.len() == 3 && makes_flush(2) => "Backdoor flush",
        _ => "No draw",
    }
}
