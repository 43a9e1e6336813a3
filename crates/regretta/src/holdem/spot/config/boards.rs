//! A config on other boards than its own.

use super::{SpotConfig, live_ranges};
use crate::holdem::{Card, Street};

impl SpotConfig {
    /// The same config with another board. A lock whose line deals a card of that board is never reached, and is left
    /// out. A config from another solver's file gets the betting that its rules give from that board's street on.
    #[must_use]
    pub fn on_board(&self, board: &[Card]) -> Self {
        let mut config = Self { board: board.into(), ..self.clone() };
        if let Some(Ok(betting)) = self.origin.0.bettings.get(&Street::of(board))
            && Street::of(board) != Street::of(&self.board).max(Street::Flop)
        {
            betting.apply_to(&mut config);
        }
        config.locks.retain(|lock| !lock.line.cards().flatten().any(|card| board.contains(&card)));
        config
    }

    /// A checksum of all but the board, by which a report's table knows its spot. It changes with what a file and its
    /// range files mean, and not with comments or layout.
    pub(crate) fn checksum(&self) -> u32 {
        crc32fast::hash(self.on_board(&[]).to_toml().as_bytes())
    }

    /// Why the ranges rule this board out, if they do.
    pub(crate) fn rules_out(&self, board: &[Card]) -> Option<String> {
        live_ranges(board, self.ranges()).err().map(|(_, error)| error.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;
    use crate::holdem::cards::parse_board;

    const FLOP: &str =
        "pot = 1\nstack = 1\nflop = {}\nturn.bet = 'pot'\nriver = {}\nranges = { oop = 'AA', ip = 'KK' }\n";

    #[test]
    fn the_checksum_follows_the_meaning_and_not_the_board_or_the_spelling() {
        let checksum = |text: &str| SpotConfig::from_toml(text).unwrap().checksum();
        let respelled = format!("board = 'Qs Jh 5c' # any\n{}", FLOP.replace("'pot'", "['100%']"));
        assert_eq!(checksum(&respelled), checksum(FLOP));
        for other in [FLOP.replace("KK", "KK:0.5"), FLOP.replace("stack = 1", "stack = { oop = 1, ip = 2 }")]
        {
            assert_ne!(checksum(&other), checksum(FLOP));
        }
    }

    #[test]
    fn a_lock_is_left_out_where_its_card_cannot_come_and_the_others_keep_their_lines() {
        let lock = |line| format!("[[lock]]\nline = 'check, check, {line}'\nhands = {{ 22 = 'check' }}\n");
        let config = SpotConfig::from_toml(&[FLOP, &lock("Qh"), &lock("*, check")].concat()).unwrap();
        let on = |board| config.on_board(&parse_board(board).unwrap()).build(&Limits::default()).unwrap();
        let with = on("Qs Jh 5c");
        let without = on("Qh Jh 5c");
        assert_eq!([with.locks(), without.locks()], [2, 1]);
        assert_eq!((with.warnings().len(), without.warnings()), (2, &with.warnings()[1..]));
    }
}
