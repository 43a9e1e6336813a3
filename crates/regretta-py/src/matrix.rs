//! A game in normal form: the players choose in turn, and none sees another's choice.

use regretta::{Game, Player, Turn};

pub(crate) struct Matrix {
    /// How many actions each player has.
    pub shape: Vec<usize>,
    /// Every player's payoff for each profile, with the last player's action changing fastest.
    pub payoffs: Vec<f64>,
}

impl Game for Matrix {
    /// How many players have chosen, and the number of their profile.
    type State = (usize, usize);
    type Action = usize;

    fn players(&self) -> usize {
        self.shape.len()
    }

    fn root(&self) -> Self::State {
        (0, 0)
    }

    fn turn(&self, &(chosen, profile): &Self::State) -> Turn<usize> {
        match self.shape.get(chosen) {
            Some(&actions) => Turn::Decision(Player(chosen), (0..actions).collect()),
            None => Turn::Terminal(self.payoffs[profile * chosen..][..chosen].to_vec()),
        }
    }

    fn play(&self, &(chosen, profile): &Self::State, action: &usize) -> Self::State {
        (chosen + 1, profile * self.shape[chosen] + action)
    }

    fn infoset(&self, _: &Self::State, player: Player) -> String {
        format!("P{}", player.0 + 1)
    }
}
