use std::cell::Cell;

use super::{Counts, Forecast, histories, with_infosets};
use crate::game::budget::Budget;
use crate::game::builder::TreeBuilder;
use crate::{ErrorKind, Game, GameTree, Limits, Player, Turn};

/// Chance deals each of two players one of `cards`. In turn they stop, or name a higher number up to `top`.
/// Stopping pays both if the last number is odd. Half of the tree lies under the first action of the first move.
struct Auction {
    cards: u32,
    top: u32,
    turns: Cell<usize>,
}

impl Auction {
    fn new(cards: u32, top: u32) -> Self {
        Self { cards, top, turns: Cell::new(0) }
    }

    /// Under each deal, every set of numbers is a decision and a terminal. The odd last numbers 1, 3, 5, ... end
    /// 1, 4, 16, ... sets, and the half of all sets that hold `top` leave no choice.
    fn exact(&self) -> [f64; 5] {
        let cards = f64::from(self.cards);
        let sets = f64::from(self.top).exp2();
        let paying = (4f64.powi(self.top.div_ceil(2) as i32) - 1.0) / 3.0;
        [
            1.0 + cards + cards * cards * 2.0 * sets,
            cards * cards * 2.0 * paying,
            cards * sets,
            cards * sets / 2.0,
            cards * (1.5 * sets - 1.0),
        ]
    }
}

impl Game for Auction {
    /// The two cards, then the numbers, with 0 for stopping.
    type State = Vec<u32>;
    type Action = u32;

    fn players(&self) -> usize {
        2
    }

    fn root(&self) -> Vec<u32> {
        Vec::new()
    }

    fn turn(&self, state: &Vec<u32>) -> Turn<u32> {
        self.turns.set(self.turns.get() + 1);
        let higher = |last: u32| (last + 1..=self.top).chain([0]).collect();
        match state[..] {
            [] | [_] => Turn::uniform(0..self.cards),
            [_, _] => Turn::Decision(Player(0), higher(0)),
            [_, _, .., last, 0] if last % 2 == 1 => Turn::Terminal(vec![1.0, -1.0]),
            [.., 0] => Turn::Terminal(vec![0.0; 2]),
            [.., last] => Turn::Decision(Player(state.len() % 2), higher(last)),
        }
    }

    fn play(&self, state: &Vec<u32>, action: &u32) -> Vec<u32> {
        [&state[..], &[*action]].concat()
    }

    fn infoset(&self, state: &Vec<u32>, player: Player) -> String {
        format!("{} {:?}", state[player.0], &state[2..])
    }
}

/// A game that never ends, in which the player always has this many actions.
struct Endless(u32);

impl Game for Endless {
    type State = u64;
    type Action = u32;

    fn players(&self) -> usize {
        1
    }

    fn root(&self) -> u64 {
        0
    }

    fn turn(&self, _: &u64) -> Turn<u32> {
        Turn::Decision(Player(0), (0..self.0).collect())
    }

    fn play(&self, state: &u64, action: &u32) -> u64 {
        state.wrapping_mul(self.0.into()).wrapping_add(u64::from(*action) + 1)
    }

    fn infoset(&self, state: &u64, _: Player) -> String {
        state.to_string()
    }
}

fn estimate(game: &impl Game) -> Counts {
    with_infosets(game, 1, histories(game, 1)).lower
}

#[test]
fn the_counts_of_a_lopsided_game_are_close_to_the_truth_and_below_it() {
    for (cards, top) in [(1, 3), (3, 8), (2, 16), (50, 10), (4, 24)] {
        let game = Auction::new(cards, top);
        let Counts { histories, payoffs, infosets, decisions, slots, .. } = estimate(&game);
        for (estimate, exact) in
            [histories, payoffs, infosets, decisions, slots].into_iter().zip(game.exact())
        {
            assert!((0.7 * exact..=exact).contains(&estimate), "{cards}, {top}: {estimate} for {exact}");
        }
    }
}

#[test]
fn the_same_game_gets_the_same_estimate() {
    assert_eq!(estimate(&Auction::new(3, 12)), estimate(&Auction::new(3, 12)));
}

#[test]
fn a_game_that_never_ends_gets_an_estimate() {
    assert!(histories(&Endless(1), 1).lower.histories > 50_000.0);
    assert!(histories(&Endless(2), 1).lower.histories > Limits::MAX_HISTORIES as f64);
    assert!(histories(&Endless(10_000), 1).lower.histories > Limits::MAX_HISTORIES as f64);
    assert!(estimate(&Endless(1)).infosets > 50_000.0);
}

#[test]
fn a_forecast_passes_a_game_at_its_memory_and_refuses_it_at_half() {
    let game = Auction::new(3, 13);
    let needed = GameTree::build(&game, &Limits::with_memory(u64::MAX)).unwrap().memory_bytes(None);
    let check = |memory_bytes| {
        let budget = Budget::to_solve(&Limits::with_memory(memory_bytes));
        let builder = TreeBuilder::new(String::new(), vec![String::new(); 2], budget).unwrap();
        builder.check_expected(&estimate(&game)).map_err(|error| error.kind())
    };
    assert_eq!((check(needed), check(needed / 2)), (Ok(()), Err(ErrorKind::Limit)));
}

#[test]
fn a_game_whose_infosets_alone_overrun_the_memory_is_refused_long_before_they_do() {
    // Its 134 million histories and 45 million payoffs take under 2 GB, and its 67 million infosets 15 more.
    let game = Auction::new(1, 26);
    let error = GameTree::build(&game, &Limits::with_memory(8_000_000_000)).unwrap_err();
    assert!(error.to_string().contains("the memory limit is 8.0 GB"), "{error}");
    assert!(game.turns.get() < 20_000_000, "{} turns", game.turns.get());
}

#[test]
fn infosets_are_not_estimated_for_a_game_with_room_to_spare() {
    let game = Auction::new(2, 10);
    let budget = Budget::to_solve(&Limits::with_memory(1 << 30));
    let mut builder = TreeBuilder::new(String::new(), vec![String::new(); 2], budget).unwrap();
    builder.terminal(&[1.0, -1.0]).unwrap();
    let mut forecast = Forecast::new(&game);
    forecast.check(&builder).unwrap();
    assert!(forecast.all.is_none());
}
