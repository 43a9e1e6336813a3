//! What both players hold at any place of a solved spot.

use super::position::chips;
use super::values::equity;
use super::view::times;
use super::{HandStrategy, Node, Position};
use crate::holdem::betting::{self, NodeId};
use crate::holdem::line::steps;
use crate::holdem::{Card, Combo, Spot};
use crate::{Player, Result, Solution};

/// The end of a line. The fields are as those of a [`Node`].
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Place {
    pub steps: Vec<Step>,
    pub board: Vec<Card>,
    pub pot: f64,
    pub committed: [f64; 2],
    pub next: Next,
    /// For each player, the hands of the range at the root that the board leaves.
    pub hands: [Vec<Holding>; 2],
    /// The product of both players' weights here, summed over the pairs of hands that can be dealt together. Among
    /// places with as many cards, it is in proportion to how often play comes to each.
    pub joint_reach: f64,
    /// Whether a hand is locked at any decision of this street, with these cards and the earlier streets' actions.
    pub street_has_locks: bool,
    pub solved_on_demand: bool,
}

/// An action or a card of a line.
#[derive(Debug)]
pub struct Step {
    /// Who took the action. `None` for a card.
    pub player: Option<Player>,
    /// As a line spells it.
    pub name: String,
}

/// What happens at a [`Place`].
#[derive(Debug)]
pub enum Next {
    /// A player acts.
    Decision(Box<Node>),
    /// One of these cards comes, and the betting goes on.
    Card(Vec<Card>),
    /// A player has folded.
    Fold,
    /// The betting is over, and the hands are shown once the board is whole.
    Showdown,
}

/// A [`HandStrategy`] without the choice.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Holding {
    pub combo: Combo,
    pub weight: f64,
    pub probability: f64,
    pub value: f64,
    pub equity: f64,
}

/// Follows a line such as `check, bet 66, call`.
///
/// # Errors
///
/// If a step does not exist, or the part of the file that is needed is damaged.
pub fn place(solution: &Solution<Spot>, line: &str) -> Result<Place> {
    let (mut position, mut players) = (Position::root(&solution.store), Vec::new());
    let mut street_start = position.id;
    for step in steps(line) {
        let player = match position.here() {
            betting::Node::Decision { player, .. } => Some(*player),
            _ => None,
        };
        position = position.follow(&step)?;
        if player.is_none() {
            street_start = position.id;
        }
        players.push(player);
    }
    let next = match position.node()? {
        Some(node) => Next::Decision(node.into()),
        None if position.after_deal().is_some() => {
            Next::Card(Card::all().filter(|&card| position.can_deal(card)).collect())
        }
        None if matches!(position.here(), betting::Node::Fold { .. }) => Next::Fold,
        None => Next::Showdown,
    };
    let hands = |player| match &next {
        Next::Decision(node) if node.player.0 == player => Ok(node.hands.iter().map(Holding::of).collect()),
        _ => position.holdings(player),
    };
    let hands = [hands(0)?, hands(1)?];
    let joint_reach = times(&position.reach[0], &position.view.met(0, &position.reach[1])).iter().sum();
    let street_has_locks = position.has_locks_from(street_start);
    let Position { spot, steps, board, committed, is_on_demand, .. } = position;
    Ok(Place {
        steps: players.into_iter().zip(steps).map(|(player, name)| Step { player, name }).collect(),
        board,
        pot: chips(spot.pot() + committed[0] + committed[1]),
        committed,
        next,
        hands,
        joint_reach,
        street_has_locks,
        solved_on_demand: is_on_demand,
    })
}

impl Holding {
    fn of(&HandStrategy { combo, weight, probability, value, equity, .. }: &HandStrategy) -> Self {
        Self { combo, weight, probability, value, equity }
    }
}

impl Position {
    /// Whether a hand is locked on this board, at `start` or at a later decision before the next card.
    fn has_locks_from(&self, start: NodeId) -> bool {
        let spot = &self.store.spot().0;
        let locked_nodes = spot.locked_nodes();
        let mut open = vec![start];
        while let Some(id) = open.pop() {
            let betting::Node::Decision { player, actions } = spot.tree.node(id) else { continue };
            open.extend(actions.iter().map(|&(_, child)| child));
            if locked_nodes.binary_search(&id).is_err() {
                continue;
            }
            let locks = spot.locks_at(id, &self.view.dealt);
            let range = &self.spot.0.ranges[player.0];
            let mut combos = self.view.combos[player.0].iter();
            if combos.any(|&combo| range.weight(combo) > 0.0 && locks[combo.index()].is_some()) {
                return true;
            }
        }
        false
    }

    /// Those of a player who does not act here.
    fn holdings(&self, hero: usize) -> Result<Vec<Holding>> {
        let (own, other) = (&self.reach[hero], &self.reach[1 - hero]);
        let met = self.view.met(hero, other);
        let values = self.values(self.id, hero, &met)?;
        let equities = equity(self.store.read().spot(), &self.view, hero, other);
        let mut joint = times(own, &met);
        joint
            .iter_mut()
            .zip(&equities)
            .filter(|(_, equity)| equity.is_nan())
            .for_each(|(joint, _)| *joint = 0.0);
        let total: f64 = joint.iter().sum();
        let holdings = self.view.combos[hero].iter().enumerate().map(|(index, &combo)| Holding {
            combo,
            weight: own[index],
            probability: if total > 0.0 { joint[index] / total } else { 0.0 },
            value: values[index],
            equity: equities[index],
        });
        let mut holdings: Vec<_> =
            holdings.filter(|hand| self.spot.0.ranges[hero].weight(hand.combo) > 0.0).collect();
        holdings.sort_unstable_by_key(|hand| hand.combo);
        Ok(holdings)
    }
}
