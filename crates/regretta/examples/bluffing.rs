//! Defines a game of your own and solves it: `cargo run -p regretta --example bluffing`.
//!
//! Two players ante 1. The first is dealt a winning or a losing hand, unseen by the second, and checks or
//! bets. The second folds or calls a bet. With a bet of b, the equilibrium bluffs b / (2 + b) of the losing
//! hands and calls 2 / (2 + b) of the bets, and the first player gains b / (2 + b).

use regretta::{Game, GameTree, Options, Player, Stop, Target, Turn};

pub(crate) struct Bluffing {
    pub bet: f64,
}

impl Game for Bluffing {
    /// The moves so far, from the deal on.
    type State = Vec<&'static str>;
    type Action = &'static str;

    fn players(&self) -> usize {
        2
    }

    fn root(&self) -> Self::State {
        Vec::new()
    }

    fn turn(&self, state: &Self::State) -> Turn<Self::Action> {
        let first_wins = |chips: f64| Turn::Terminal(vec![chips, -chips]);
        let showdown = |hand, stake: f64| first_wins(if hand == "winner" { stake } else { -stake });
        match state[..] {
            [] => Turn::uniform(["winner", "loser"]),
            [_] => Turn::Decision(Player(0), vec!["check", "bet"]),
            [_, "bet"] => Turn::Decision(Player(1), vec!["fold", "call"]),
            [_, "bet", "fold"] => first_wins(1.0),
            [hand, "bet", "call"] => showdown(hand, 1.0 + self.bet),
            [hand, ..] => showdown(hand, 1.0),
        }
    }

    fn play(&self, state: &Self::State, action: &Self::Action) -> Self::State {
        [&state[..], &[action]].concat()
    }

    fn infoset(&self, state: &Self::State, player: Player) -> String {
        if player == Player(0) { format!("holding a {}", state[0]) } else { "facing a bet".into() }
    }
}

fn main() -> regretta::Result<()> {
    let options = Options::default();
    let game = GameTree::build(&Bluffing { bet: 1.0 }, &options.limits)?;
    let solution = regretta::solve(&game, &options, &Stop::at_target(Target::Absolute(1e-5)))?;

    println!("The first player gains {:.3} a hand.", solution.values()[0]);
    for infoset in solution.infosets() {
        for (action, probability) in infoset.actions().zip(infoset.frequencies()) {
            println!("{}: {action} {:.1}%", infoset.name(), 100.0 * probability);
        }
    }
    Ok(())
}
