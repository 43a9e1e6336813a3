//! Seeded random games with perfect recall: any number of players, general-sum payoffs with zeros among
//! them, forced moves, chance that never happens, and infosets that span depths.

use fastrand::Rng;

use crate::{Game, Player, Turn};

#[derive(Debug, Clone, Copy)]
pub(super) struct RandomGame {
    seed: u64,
    players: usize,
    depth: u32,
    most_actions: u32,
    /// How likely a player is to see another's move. Little sight makes long rows.
    sight: f64,
    /// Payoffs are `offset` plus up to `size` either way.
    offset: f64,
    pub size: f64,
}

#[derive(Clone)]
pub(super) struct History {
    /// A hash of all moves.
    path: u64,
    depth: u32,
    /// For each player, a hash of all that the player has seen and done.
    views: Vec<u64>,
}

fn mix(hash: u64, item: u64) -> u64 {
    Rng::with_seed(hash.rotate_left(17) ^ Rng::with_seed(item).u64(..)).u64(..)
}

impl RandomGame {
    pub(super) fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(mix(seed, 0));
        let (depth, most_actions) = [(1, 5), (3, 3), (3, 24), (5, 7), (7, 4), (12, 2)][seed as usize % 6];
        let (offset, size) =
            [(0.0, 1.0), (0.0, 1.0), (0.0, 1e-60), (0.0, 1e60), (-500.0, 10.0)][random.usize(..5)];
        let players = [1, 2, 2, 2, 3, 4][random.usize(..6)];
        let sight = [0.0, 0.4, 0.9, 1.0][random.usize(..4)];
        Self { seed, players, depth, most_actions, sight, offset, size }
    }

    fn actions(&self, hash: u64) -> Vec<u32> {
        let mut random = Rng::with_seed(hash);
        (0..random.u32(1..=self.most_actions).max(random.u32(1..=self.most_actions))).collect()
    }

    /// `players` stands for chance.
    fn mover(&self, history: &History) -> usize {
        (mix(history.path, 1) % (self.players as u64 + 1)) as usize
    }
}

impl Game for RandomGame {
    type State = History;
    type Action = u32;

    fn players(&self) -> usize {
        self.players
    }

    fn root(&self) -> History {
        History {
            path: self.seed,
            depth: 0,
            views: (0..self.players as u64).map(|p| mix(self.seed, p)).collect(),
        }
    }

    fn turn(&self, history: &History) -> Turn<u32> {
        let mut random = Rng::with_seed(history.path);
        if history.depth == self.depth || history.depth > 1 && random.f64() < 0.1 {
            let mut payoff = || if random.f64() < 0.2 { 0.0 } else { 2.0 * random.f64() - 1.0 };
            return Turn::Terminal((0..self.players).map(|_| self.offset + self.size * payoff()).collect());
        }
        if let Some(&view) = history.views.get(self.mover(history)) {
            return Turn::Decision(Player(self.mover(history)), self.actions(view));
        }
        let weigh = |action| (action, f64::from(random.u32(u32::from(action == 0)..8)));
        let weights: Vec<_> = self.actions(history.path).into_iter().map(weigh).collect();
        let total: f64 = weights.iter().map(|draw| draw.1).sum();
        Turn::Chance(weights.into_iter().map(|(action, weight)| (action, weight / total)).collect())
    }

    fn play(&self, history: &History, &action: &u32) -> History {
        let mut random = Rng::with_seed(mix(history.path, 2));
        let mut next = history.clone();
        for (player, view) in next.views.iter_mut().enumerate() {
            if player == self.mover(history) {
                *view = mix(*view, action.into());
            } else if random.f64() < self.sight {
                *view = mix(*view, 1000 + u64::from(action));
            }
        }
        History { path: mix(history.path, 10 + u64::from(action)), depth: history.depth + 1, ..next }
    }

    fn infoset(&self, history: &History, player: Player) -> String {
        history.views[player.0].to_string()
    }
}
