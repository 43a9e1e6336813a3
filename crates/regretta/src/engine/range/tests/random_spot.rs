//! Seeded random spots: any street, ranges of one combo to all, weights, rake, suit symmetry, forced checks and
//! runouts after an all-in.

use fastrand::Rng;

use crate::holdem::{Card, Combo};

/// With `cards` on the board and at most `hands` in a range. `symmetric` ranges treat all suits alike, and are
/// then up to a class of hands larger.
pub(crate) fn text(seed: u64, cards: usize, hands: usize, symmetric: bool) -> String {
    let mut random = Rng::with_seed(seed ^ 0x5eed);
    let suits = if symmetric { random.u8(1..=2) } else { 4 };
    let board = random.choose_multiple(Card::all().filter(|card| card.suit() < suits), cards);
    // Few ranks make hands share cards and tie.
    let lowest = if hands < 30 { random.u8(5..9) } else { 0 };
    let free =
        |combo: &Combo| combo.cards().iter().all(|card| !board.contains(card) && card.rank() >= lowest);
    let range = |random: &mut Rng, held: Combo| {
        let class = |combo: Combo| {
            (combo.cards().map(Card::rank), combo.cards()[0].suit() == combo.cards()[1].suit())
        };
        let count = random.usize(..hands) / if symmetric { 8 } else { 1 };
        let mut chosen = random.choose_multiple(Combo::all().filter(free), count);
        chosen.push(held);
        let weights: Vec<f64> =
            chosen.iter().map(|_| [1.0, 1.0, 0.5, 0.125, 0.003][random.usize(..5)]).collect();
        let weight = |combo| chosen.iter().position(|&c| c == combo || symmetric && class(c) == class(combo));
        Combo::all()
            .filter_map(|combo| Some(format!("{combo}:{}", weights[weight(combo)?])))
            .collect::<Vec<_>>()
            .join(",")
    };
    let held =
        random.choose_multiple(Card::all().filter(|card| !board.contains(card) && card.rank() >= lowest), 4);
    let [oop, ip] = [0, 2].map(|first| range(&mut random, Combo::new(held[first], held[first + 1]).unwrap()));
    let rake = if random.u8(..3) == 0 { "rake = { rate = 0.05, cap = 9 }" } else { "" };
    let board = board.iter().map(Card::to_string).collect::<String>();
    let stack = [40, 150, 600][random.usize(..3)];
    let mut text = format!(
        "board = '{board}'\npot = 100\nstack = {stack}\n{rake}\nranges = {{ oop = '{oop}', ip = '{ip}' }}\n"
    );
    let bets = ["[]", "['60%']", "['allin']", "['30%', '100%']", "['20%', '40%', '70%', '110%', 'allin']"];
    let raises = ["[]", "['allin']", "['2.5x', 'allin']"];
    for street in &["flop", "turn", "river"][cards - 3..] {
        for player in ["oop", "ip"] {
            let bet = bets[random.usize(..cards)];
            let raise = raises[random.usize(..cards - 2)];
            text += &format!("[{street}.{player}]\nbet = {bet}\nraise = {raise}\n");
        }
    }
    text
}

/// Mostly rivers, which are quick, and the wider the range the later the street.
pub(crate) fn any(seed: u64) -> String {
    let (cards, hands) =
        [(5, 1), (5, 20), (5, 300), (5, 1326), (4, 3), (4, 20), (4, 150), (3, 12)][seed as usize % 8];
    text(seed, cards, hands, seed / 8 % 2 == 1)
}

/// A spot of [`text`] with up to `folded` players who folded. Their ranges are narrow, and often hold the players' cards.
pub(crate) fn with_folded(seed: u64, text: &str, folded: usize) -> String {
    let ranges =
        ["'99+:0.5, AQ+, 65s'", "'KK, 88:0.3, JTs, 32o:0.1'", "'AsKs, QdJc:0.4, 44-22'", "'T9, 54:0.25'"];
    let chosen: Vec<_> = ranges.into_iter().cycle().skip(seed as usize % 4).take(folded).collect();
    text.replace("ranges = { ", &format!("ranges = {{ folded = [{}], ", chosen.join(", ")))
}

/// A spot of [`text`] or [`preflop`] on the bubble, with a bounty and with no rake.
pub(crate) fn in_tournament(text: &str) -> String {
    let icm = "icm = { payouts = [50, 30, 20], others = [90, 400], bounty = { oop = 3, ip = 8 } }";
    format!("{icm}\n{}", text.replace("rake = {", "# {"))
}

/// It starts before the flop, and has bets on so many `streets` after that.
pub(crate) fn preflop(seed: u64, streets: usize) -> String {
    let mut random = Rng::with_seed(seed ^ 0x5eed);
    let ranges =
        ["QQ+:0.5, AKs, 76s", "JJ, AQo:0.25, KQs", "99, A5s:0.75", "AsKs, AhKh, QdQc:0.3, 8h7h, 8s7s"];
    let [oop, ip] = [0; 2].map(|_| ranges[random.usize(..if streets > 1 { 3 } else { 4 })]);
    let posted = ["oop = 2, ip = 1", "oop = 1, ip = 2", "oop = 2, ip = 2", "oop = 2"][random.usize(..4)];
    let rake = if random.u8(..3) == 0 { "rake = { rate = 0.05, cap = 2 }" } else { "" };
    let flops = ["'Ks9d4c: 2', 'Ah7h7d', 'QsJs8s: 0.5'", "'AsAdAh', 'Qh9h5d: 3'"][random.usize(..2)];
    let mut text = format!(
        "stack = {}\npot = 1\nposted = {{ {posted} }}\n{rake}\nflops = [{flops}]\nranges = {{ oop = '{oop}', ip = '{ip}' }}\n\
         preflop = {{ limp = {}, raise = ['3x', 'allin'], reraise = 'allin' }}\n",
        random.u8(12..60),
        random.bool(),
    );
    for (index, street) in ["flop", "turn", "river"].into_iter().enumerate() {
        let bets = ["", "oop.bet = '50%'", "ip.bet = 'allin'", "bet = '70%', raise = 'allin'"];
        let choice = if index >= streets {
            0
        } else {
            random.usize(usize::from(index + 1 == streets)..4 - index.min(1))
        };
        text += &format!("{street} = {{ {} }}\n", bets[choice]);
    }
    text
}

/// Each has matrices: it has bunching or starts before the flop. Some are in a tournament.
pub(crate) fn with_matrices(seed: u64) -> String {
    let bunched = |cards, hands| {
        with_folded(seed, &text(seed, cards, hands, seed / 8 % 2 == 1), 1 + seed as usize / 3 % 2)
    };
    let text = match seed % 8 {
        0 => bunched(5, 300),
        1 => bunched(4, 40),
        2 => bunched(3, 6),
        3 => preflop(seed, 0).replace("ranges = {", "ranges = { oop = 'any', ip = '22+:0.5, K2+' }\n# "),
        4 | 5 => preflop(seed, 1),
        6 => preflop(seed, 2),
        _ => preflop(seed, 3),
    };
    if seed % 3 == 2 { in_tournament(&text) } else { text }
}
