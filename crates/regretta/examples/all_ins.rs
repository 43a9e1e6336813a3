//! Writes the table of all-ins before the flop, `src/holdem/all_ins.bin`, to the standard output. It takes about a minute in a
//! release build.
//!
//! A card is four times its rank plus its suit, and a set has a bit for each card. The showdowns are counted on one board of each
//! class of suits, and then summed over all renamings.

use std::io::Write;

use regretta::internal::strength;

const COMBOS: usize = 1326;

fn renamed(suits: [u32; 4], cards: u64) -> u64 {
    const CLUBS: u64 = 0x1_1111_1111_1111;
    (0..4).map(|suit| (cards >> suit & CLUBS) << suits[suit]).sum()
}

/// Lists the sets of so many cards, in the order of their bits.
fn sets(size: u32) -> impl Iterator<Item = u64> {
    let next = |&set: &u64| {
        let carried = set + (1 << set.trailing_zeros());
        Some(carried | (set ^ carried) >> (set.trailing_zeros() + 2))
    };
    std::iter::successors(Some((1 << size) - 1), next).take_while(|&set| set < 1 << 52)
}

fn main() -> std::io::Result<()> {
    let all = (0..256).map(|code: u32| [0, 2, 4, 6].map(|shift| code >> shift & 3));
    let renamings: Vec<[u32; 4]> = all.filter(|suits| (0..4).all(|suit| suits.contains(&suit))).collect();
    let is_first = |cards: u64| renamings.iter().all(|&suits| renamed(suits, cards) >= cards);
    let combos: Vec<u64> = sets(2).collect();

    let mut wins = vec![0_u32; COMBOS * COMBOS];
    for board in sets(5).filter(|&board| is_first(board)) {
        let copies = 24 / renamings.iter().filter(|&&suits| renamed(suits, board) == board).count() as u32;
        let on_board =
            |&combo: &u64| if combo & board == 0 { strength(board | combo) as i32 } else { i32::MAX };
        let strengths: Vec<i32> = combos.iter().map(on_board).collect();
        for (row, &own) in wins.chunks_mut(COMBOS).zip(&strengths).filter(|(_, own)| **own != i32::MAX) {
            row.iter_mut()
                .zip(&strengths)
                .for_each(|(wins, &other)| *wins += if own > other { copies } else { 0 });
        }
    }

    let mut table = Vec::new();
    for &own in combos.iter().filter(|&&combo| is_first(combo)) {
        for &other in &combos {
            let index = |suits, combo| combos.partition_point(|&lower| lower < renamed(suits, combo));
            let sum: u32 =
                renamings.iter().map(|&suits| wins[index(suits, own) * COMBOS + index(suits, other)]).sum();
            table.extend(&(if own & other == 0 { sum / 24 } else { 0 }).to_le_bytes()[..3]);
        }
    }
    std::io::stdout().write_all(&table)
}
