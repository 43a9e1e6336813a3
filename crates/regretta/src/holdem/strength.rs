//! Which hand wins at a showdown.
//!
//! It needs no tables. Evaluators that have them save a few milliseconds on a flop, which is not worth a dependency.

/// Two to ace, in bits 0 to 12.
type Ranks = u32;

#[derive(Clone, Copy)]
enum Category {
    HighCard,
    Pair,
    TwoPair,
    Trips,
    Straight,
    Flush,
    FullHouse,
    Quads,
    StraightFlush,
}

/// The best five of a set of seven cards. Greater is better, and equal is a tie.
#[inline]
pub(crate) fn strength(cards: u64) -> u32 {
    debug_assert_eq!(cards.count_ones(), 7);
    let suits = by_suit(cards);
    // Five cards of a suit leave too few others for a full house or quads.
    if let Some(flush) = flush(suits) {
        return match straights(flush) {
            0 => score(Category::Flush, 0, (5..flush.count_ones()).fold(flush, |set, _| but_lowest(set))),
            tops => score(Category::StraightFlush, highest(tops), 0),
        };
    }
    let [c, d, h, s] = [0, 16, 32, 48].map(|shift| Ranks::from((suits >> shift) as u16));
    let held = c | d | h | s;
    let odd = c ^ d ^ h ^ s;
    // So do five different ranks.
    let tops = straights(held);
    if tops != 0 {
        return score(Category::Straight, highest(tops), 0);
    }
    let pairs = held ^ odd;
    let three_or_more = (c & d | h & s) & (c & h | d & s);
    if three_or_more == 0 && but_lowest(but_lowest(pairs)) == 0 {
        // Nine hands in ten come here, and a branch on the number of pairs would often be mispredicted.
        let category = [Category::HighCard, Category::Pair, Category::TwoPair]
            [usize::from(pairs != 0) + usize::from(but_lowest(pairs) != 0)];
        return score(category, pairs, but_lowest(but_lowest(odd)));
    }
    let quads = c & d & h & s;
    if quads != 0 {
        return score(Category::Quads, quads, highest(held ^ quads));
    }
    if three_or_more == 0 {
        let best = but_lowest(pairs);
        return score(Category::TwoPair, best, highest(held ^ best));
    }
    let trips = highest(three_or_more);
    match pairs | (three_or_more ^ trips) {
        0 => score(Category::Trips, trips, but_lowest(but_lowest(held ^ trips))),
        fillers => score(Category::FullHouse, trips, highest(fillers)),
    }
}

/// Packs a [`strength`] into a number above 0 that orders alike.
#[inline]
pub(crate) fn small_strength(strength: u32) -> i16 {
    /// Each set's place among those of as many ranks.
    static PLACES: [i16; 1 << 13] = {
        let mut places = [0; 1 << 13];
        let mut counts = [0; 14];
        let mut set = 0_usize;
        while set < places.len() {
            places[set] = counts[set.count_ones() as usize];
            counts[set.count_ones() as usize] += 1;
            set += 1;
        }
        places
    };
    /// By category, how many sets of kickers there are. One pair has the most hands, 13 times 286.
    const KICKERS: [i16; 9] = [1287, 286, 13, 78, 1, 1287, 13, 13, 1];
    let category = strength >> 26;
    let [made, kickers] = [strength >> 13, strength].map(|set| PLACES[(set & 0x1fff) as usize]);
    1 + category as i16 * 13 * 286 + made * KICKERS[category as usize] + kickers
}

/// Sets of equally many ranks compare as numbers just as they do at the table: by the highest that differs.
fn score(category: Category, made: Ranks, kickers: Ranks) -> u32 {
    (category as u32) << 26 | made << 13 | kickers
}

/// Moves bit `4 * rank + suit` to `16 * suit + rank`. Each step swaps two binary digits of the position.
fn by_suit(cards: u64) -> u64 {
    const STEPS: [(u32, u64); 4] = [
        (3, 0x0a0a_0a0a_0a0a_0a0a),
        (6, 0x00cc_00cc_00cc_00cc),
        (12, 0x0000_f0f0_0000_f0f0),
        (24, 0x0000_0000_ff00_ff00),
    ];
    STEPS.into_iter().fold(cards, |set, (distance, lower)| {
        let differing = (set ^ set >> distance) & lower;
        set ^ differing ^ differing << distance
    })
}

/// The ranks of the suit that has five cards or more.
fn flush(suits: u64) -> Option<Ranks> {
    const EACH_SUIT: u64 = 0x0001_0001_0001_0001;
    // Counts the four suits at once, since the baseline x86-64 has no instruction to count bits.
    let twos = suits - (suits >> 1 & (0x5555 * EACH_SUIT));
    let fours = (twos & (0x3333 * EACH_SUIT)) + (twos >> 2 & (0x3333 * EACH_SUIT));
    let eights = fours + (fours >> 4);
    let counts = (eights + (eights >> 8)) & (0xf * EACH_SUIT);
    let five_or_more = (counts + 3 * EACH_SUIT) >> 3 & EACH_SUIT;
    (five_or_more != 0).then(|| Ranks::from((suits >> five_or_more.trailing_zeros()) as u16))
}

/// A bit for each straight, higher for a higher one.
fn straights(ranks: Ranks) -> Ranks {
    let with_low_ace = ranks << 1 | ranks >> 12;
    let twos = with_low_ace & with_low_ace >> 1;
    twos & twos >> 2 & with_low_ace >> 4
}

fn highest(ranks: Ranks) -> Ranks {
    1 << ranks.ilog2()
}

fn but_lowest(ranks: Ranks) -> Ranks {
    ranks & ranks.wrapping_sub(1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::holdem::Card;

    fn of(cards: &str) -> u32 {
        strength(cards.split(' ').map(|card| card.parse::<Card>().unwrap().bit()).sum())
    }

    /// The totals are the well-known ones for seven-card poker.
    #[test]
    fn all_hands_fall_into_the_known_numbers_of_categories_and_of_distinct_strengths() {
        let (mut hands, mut seen) = ([0; 9], vec![0_u64; 9 << 20]);
        let mut cards: u64 = 0b111_1111;
        while cards < 1 << Card::COUNT {
            let strength = strength(cards) as usize;
            hands[strength >> 26] += 1;
            seen[strength / 64] |= 1 << (strength % 64);
            // The next greater number with seven bits.
            let carried = cards + (1 << cards.trailing_zeros());
            cards = carried | (cards ^ carried) >> (cards.trailing_zeros() + 2);
        }
        let distinct = seen.chunks(1 << 20).map(|words| words.iter().map(|word| word.count_ones()).sum());
        assert_eq!(
            hands,
            [23_294_460, 58_627_800, 31_433_400, 6_461_620, 6_180_020, 4_047_644, 3_473_184, 224_848, 41_584]
        );
        assert_eq!(distinct.collect::<Vec<u32>>(), [407, 1470, 763, 575, 10, 1277, 156, 156, 10]);
        let strengths = (0..).zip(&seen).filter(|(_, word)| **word != 0).flat_map(|(index, word)| {
            (0..64).filter(move |bit| word >> bit & 1 == 1).map(move |bit| 64 * index + bit)
        });
        assert!(
            strengths.map(small_strength).is_sorted_by(|weaker, stronger| 0 < *weaker && weaker < stronger)
        );
    }

    #[test]
    fn better_hands_are_stronger() {
        let ascending = [
            "As Kd Qh Jc 8s 3d 2c",
            "As Kd Qh Jc 9s 3d 2c",
            "2s 2d Ah Kc Js 9d 8c",
            "2s 2d Ah Kc Qs 4d 3c",
            "3s 3d 8h 7c 5s 4d 2c",
            "Ks Kd Qh Qc 3s 3d 2c",
            "Ks Kd Qh Qc 4s 4d 2c",
            "Ks Kd Qh Qc 2s 2d 5c",
            "As Ad 2h 2c 7s 4d 3c",
            "2s 2d 2h Ac Qs Jd 9c",
            "2s 2d 2h Ac Ks 4d 3c",
            "As 2d 3h 4c 5s Ad Ac",
            "As 2d 3h 4c 5s 6d Kc",
            "As Kd Qh Jc Ts 2d 2c",
            "As Ks Qs Js 7s 6s Td",
            "As Ks Qs Js 8s 2d 2c",
            "2s 2d 2h Ac As Kd Kc",
            "3s 3d 3h 2c 2s 2d Ac",
            "3s 3d 3h 4c 4s 2d 2c",
            "2s 2d 2h 2c Ks Kd Kc",
            "2s 2d 2h 2c As 3d 3c",
            "As 2s 3s 4s 5s 6d Ks",
            "2h 3h 4h 5h 6h 9d 9c",
            "As Ks Qs Js Ts 2d 2c",
        ];
        ascending.windows(2).for_each(|pair| assert!(of(pair[0]) < of(pair[1]), "{pair:?}"));
    }

    #[test]
    fn the_sixth_and_seventh_cards_break_no_tie() {
        assert_eq!(of("As Ad Kh Qc Js 9d 8c"), of("Ah Ac Kh Qc Js 3d 2c"));
        assert_eq!(of("As Ks Qs Js 9s 8s 7s"), of("Ah Kh Qh Jh 9h 2d 2c"));
    }
}
