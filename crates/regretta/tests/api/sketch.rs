//! Users' games in a few lines, sound or faulty.

use regretta::{Game, GameTree, Limits, Player, Result, Turn};

/// Builds a game whose actions are letters. `turn` gets the letters played so far, and the infoset is named
/// by their count: nobody sees any move, not even their own.
pub(crate) fn blind(players: usize, turn: impl Fn(&str) -> Turn<char>) -> Result<GameTree> {
    GameTree::build(&Blind { players, turn }, &Limits::default())
}

pub(crate) fn choose(player: usize, actions: &str) -> Turn<char> {
    Turn::Decision(Player(player), actions.chars().collect())
}

pub(crate) fn pay<A>(payoffs: &[f64]) -> Turn<A> {
    Turn::Terminal(payoffs.to_vec())
}

struct Blind<F> {
    players: usize,
    turn: F,
}

impl<F: Fn(&str) -> Turn<char>> Game for Blind<F> {
    type State = String;
    type Action = char;

    fn players(&self) -> usize {
        self.players
    }

    fn root(&self) -> String {
        String::new()
    }

    fn turn(&self, moves: &String) -> Turn<char> {
        (self.turn)(moves)
    }

    fn play(&self, moves: &String, action: &char) -> String {
        format!("{moves}{action}")
    }

    fn infoset(&self, moves: &String, _: Player) -> String {
        format!("move {}", moves.len() + 1)
    }
}

/// Two players in turn pass or take a prize of 1 from the other. After `depth` passes it goes to the first.
pub(crate) struct Prize {
    pub depth: u64,
}

impl Game for Prize {
    /// How often the players have passed, and whether one has taken the prize.
    type State = (u64, bool);
    type Action = &'static str;

    fn players(&self) -> usize {
        2
    }

    fn root(&self) -> Self::State {
        (0, false)
    }

    fn turn(&self, &(passes, taken): &Self::State) -> Turn<&'static str> {
        let mover = (passes % 2) as usize;
        match (taken, mover) {
            (false, _) if passes < self.depth => Turn::Decision(Player(mover), vec!["pass", "take"]),
            (true, 1) => pay(&[-1.0, 1.0]),
            _ => pay(&[1.0, -1.0]),
        }
    }

    fn play(&self, &(passes, _): &Self::State, &action: &&'static str) -> Self::State {
        if action == "take" { (passes, true) } else { (passes + 1, false) }
    }

    fn infoset(&self, (passes, _): &Self::State, _: Player) -> String {
        passes.to_string()
    }
}
