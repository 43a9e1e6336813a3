//! Heads-up no-limit hold'em: cards, ranges, and spots with their betting trees.

mod advice;
pub(crate) mod all_in;
pub(crate) mod betting;
pub(crate) mod board_list;
pub(crate) mod bunching;
pub(crate) mod cards;
mod class;
mod decimal;
mod decision;
pub(crate) mod flops;
mod history;
mod icm;
pub(crate) mod layout;
pub(crate) mod leak;
pub(crate) mod line;
pub(crate) mod lock;
mod node;
mod number;
pub(crate) mod payout;
mod pricing;
pub(crate) mod range;
pub(crate) mod runouts;
mod scope;
mod size;
mod spelled;
pub(crate) mod spot;
mod street;
pub(crate) mod strength;
pub(crate) mod symmetry;
mod texture;

use crate::{Error, Player, Result};
pub use betting::Action;
pub use cards::{Card, Combo};
pub use class::{Draw, HandClass, HandStrength, MadeHand};
pub use decision::Decision;
pub use flops::{Flop, Flops};
pub use history::HandHistory;
pub use line::{Line, Step};
pub use node::{HandStrategy, Node, reach_in_words};
pub use payout::{Payout, Rake, ShowdownPayoffs, Tournament, Utility};
pub use range::Range;
pub use scope::Scope;
pub use size::Size;
pub use spot::{BetSizes, BettingNode, Changes, Edit, LockSpec, Seat, Spot, SpotConfig, Summary, pio};
pub use street::Street;
pub use texture::{Connectedness, Pairing, Suits, Texture};

/// Returns the index of a player of a spot, and refuses any other player.
pub(crate) fn seat(Player(player): Player) -> Result<usize> {
    match player {
        0 | 1 => Ok(player),
        _ => Err(Error::input(format!("a spot has no player {player}; 0 is OOP, and 1 is IP"))),
    }
}
