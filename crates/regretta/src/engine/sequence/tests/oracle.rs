//! Holds whole solves to values and best responses worked out on the rules themselves, with no plan.

use std::collections::{BTreeMap, HashMap};

use super::random_game::{History, RandomGame};
use crate::{Device, Game, GameTree, Options, Player, Stop, Strategy, Turn, solve};

struct Oracle<'a> {
    game: RandomGame,
    strategy: HashMap<(Player, &'a str), &'a [f64]>,
}

/// Histories, each with how likely the others and chance are to lead there.
type Belief = Vec<(History, f64)>;

impl Oracle<'_> {
    /// What `player` gets from these histories by following the strategy, or by the best response to it.
    fn value(&self, player: Player, mut pending: Belief, responds: bool) -> f64 {
        let mut value = 0.0;
        let mut infosets = BTreeMap::<String, (Vec<u32>, Belief)>::new();
        while let Some((history, reach)) = pending.pop() {
            let moves = match self.game.turn(&history) {
                Turn::Terminal(payoffs) => {
                    value += reach * payoffs[player.0];
                    continue;
                }
                Turn::Decision(mover, actions) if responds && mover == player => {
                    let infoset = infosets.entry(self.game.infoset(&history, player));
                    infoset.or_insert((actions, Vec::new())).1.push((history, reach));
                    continue;
                }
                Turn::Decision(mover, actions) => {
                    let probabilities = self.strategy[&(mover, self.game.infoset(&history, mover).as_str())];
                    actions.into_iter().zip(probabilities.iter().copied()).collect()
                }
                Turn::Chance(draws) => draws,
            };
            pending.extend(moves.iter().map(|(action, p)| (self.game.play(&history, action), reach * p)));
        }
        for (actions, belief) in infosets.values() {
            let after = |action| {
                belief.iter().map(|(history, reach)| (self.game.play(history, action), *reach)).collect()
            };
            value +=
                actions.iter().map(|action| self.value(player, after(action), true)).fold(f64::MIN, f64::max);
        }
        value
    }
}

#[test]
fn the_reported_values_are_those_of_the_reported_strategy() {
    for seed in 0..120 {
        let game = RandomGame::new(seed);
        let options = Options {
            device: [Device::Cpu, Device::Reference][seed as usize / 6 % 2],
            strategy: [Strategy::Average, Strategy::Current][seed as usize / 12 % 2],
            ..Options::default()
        };
        let solution =
            solve(&GameTree::build(&game, &options.limits).unwrap(), &options, &Stop::at_iterations(7))
                .unwrap();
        let strategy =
            solution.infosets().map(|infoset| ((infoset.player(), infoset.name()), infoset.frequencies()));
        let oracle = Oracle { game, strategy: strategy.collect() };
        for player in 0..game.players() {
            for (responds, got) in [(false, solution.values()), (true, solution.best_response_values())] {
                let want = oracle.value(Player(player), vec![(game.root(), 1.0)], responds);
                assert!(
                    (got[player] - want).abs() <= 1e-10 * game.size,
                    "{game:?}: {} for {want}",
                    got[player]
                );
            }
        }
    }
}
