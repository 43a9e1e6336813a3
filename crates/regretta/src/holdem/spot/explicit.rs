//! A spot as an ordinary game, with every deal spelled out. It shares nothing with the range plan but the
//! betting tree and the ranking of hands, so that each checks the other.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use super::SpotData;
use crate::game::Budget;
use crate::holdem::Street;
use crate::holdem::betting::{Node, NodeId};
use crate::holdem::cards::bits;
use crate::holdem::strength::strength;
use crate::holdem::{Action, Card, Combo};
use crate::{Error, Game, GameTree, Player, Result, Turn};

/// Past this an `.efg` file takes gigabytes and minutes.
const MAX_HISTORIES: u64 = 50_000_000;
/// About what a history takes in a game tree and a solve of it.
const BYTES_PER_HISTORY: u64 = 32;

pub(super) fn game_tree(spot: &SpotData, budget: Budget) -> Result<GameTree> {
    if spot.board.is_empty() {
        return Err(Error::limit(
            "a spot that starts before the flop is too large to be a game tree; start on a later street",
        ));
    }
    let game = Explicit(spot);
    let histories = game.histories();
    if histories > MAX_HISTORIES {
        return Err(Error::limit(format!(
            "as a game tree the spot has {histories} histories, and the limit is {MAX_HISTORIES}; narrow the \
             ranges, use fewer sizes or start on a later street"
        )));
    }
    budget.limits.check_memory("about", histories * BYTES_PER_HISTORY)?;
    let mut tree = GameTree::build_within(&game, budget, &mut |_| {})?;
    if !spot.locks.is_empty() {
        tree.locks = Arc::new(locks(spot, &tree)?.into_iter().collect());
    }
    Ok(tree)
}

/// The index and the strategy of each infoset that a lock holds.
fn locks(spot: &SpotData, tree: &GameTree) -> Result<Vec<(u32, Vec<f64>)>> {
    let mut walkers = HashMap::new();
    let mut locked = Vec::new();
    for infoset in tree.infosets() {
        let (hand, line) = infoset.name().split_once(": ").unwrap_or((infoset.name(), ""));
        let walker = match walkers.entry(line) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(spot.walker().follow(&line.parse()?)?),
        };
        if let Some(locks) = spot.locks.at(walker.id())
            && let Some(strategy) = locks.on(&walker.board()[spot.board.len()..]).strategy(hand.parse()?)
        {
            locked.push((infoset.index() as u32, strategy.to_vec()));
        }
    }
    Ok(locked)
}

struct Explicit<'a>(&'a SpotData);

#[derive(Clone)]
struct State {
    /// `None` at the root.
    hands: Option<[Combo; 2]>,
    board: u64,
    node: NodeId,
    /// All that both players have seen, as in `: check, bet 66, call, Qh`.
    line: String,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Event {
    Hands([Combo; 2]),
    Card(Card),
    /// The name of an action, and its place among those of its node.
    Action(String, usize),
}

impl Explicit<'_> {
    /// Each pair of hands that can be dealt, with its weight.
    fn deals(&self) -> impl Iterator<Item = ([Combo; 2], f64)> {
        // Against its heaviest combo, the weights of a faint range do not vanish in a product.
        let [oop, ip] = self.0.ranges.each_ref().map(|range| {
            let heaviest = range.combos().map(|(_, weight)| weight).fold(0.0, f64::max);
            range.combos().map(move |(combo, weight)| (combo, weight / heaviest))
        });
        oop.flat_map(move |(one, weight)| ip.clone().map(move |(other, w)| ([one, other], weight * w)))
            .filter(|([one, other], _)| one.bits() & other.bits() == 0)
            .map(|(hands, weight)| {
                (
                    hands,
                    weight * self.0.weight_of_cards(bits(&self.0.board) | hands[0].bits() | hands[1].bits()),
                )
            })
            .filter(|&(_, weight)| weight > 0.0)
    }

    fn histories(&self) -> u64 {
        let mut histories = 1;
        let mut runouts = self.deals().count() as u64;
        for (street, seen) in Street::of(&self.0.board).onwards().zip(self.0.board.len() + 4..) {
            histories += runouts * self.0.summary.counts.census.streets[street.index()].nodes;
            runouts *= (Card::COUNT - seen) as u64;
        }
        histories
    }
}

impl Game for Explicit<'_> {
    type State = State;
    type Action = Event;

    fn players(&self) -> usize {
        2
    }

    fn root(&self) -> State {
        State { hands: None, board: bits(&self.0.board), node: NodeId(0), line: String::new() }
    }

    fn turn(&self, state: &State) -> Turn<Event> {
        let Some(hands) = state.hands else {
            let total: f64 = self.deals().map(|(_, weight)| weight).sum();
            return Turn::Chance(self.deals().map(|(hands, w)| (Event::Hands(hands), w / total)).collect());
        };
        match *self.0.tree.node(state.node) {
            Node::Decision { player, ref actions } => {
                let event =
                    |(place, (action, _)): (usize, &(Action, _))| Event::Action(action.to_string(), place);
                Turn::Decision(player, actions.iter().enumerate().map(event).collect())
            }
            Node::Deal { .. } => {
                let seen = state.board | hands[0].bits() | hands[1].bits();
                let cards = Card::all().filter(|card| card.bit() & seen == 0);
                let weights = cards
                    .map(|card| (card, self.0.weight_of_cards(seen | card.bit())))
                    .filter(|&(_, w)| w > 0.0);
                let total: f64 = weights.clone().map(|(_, weight)| weight).sum();
                Turn::Chance(weights.map(|(card, weight)| (Event::Card(card), weight / total)).collect())
            }
            Node::Fold { payoffs, .. } => Turn::Terminal(payoffs.into()),
            Node::Showdown { payoffs: [first, second], .. } => {
                let [oop, ip] = hands.map(|hand| strength(state.board | hand.bits()));
                Turn::Terminal(match oop.cmp(&ip) {
                    Ordering::Greater => vec![first.win, second.lose],
                    Ordering::Less => vec![first.lose, second.win],
                    Ordering::Equal => vec![first.tie, second.tie],
                })
            }
        }
    }

    fn play(&self, state: &State, event: &Event) -> State {
        let (board, node) = match *event {
            Event::Hands(hands) => return State { hands: Some(hands), ..state.clone() },
            // The nodes are in prefix order, so a deal's only child comes next.
            Event::Card(card) => (state.board | card.bit(), NodeId(state.node.0 + 1)),
            Event::Action(_, index) => (state.board, self.0.tree.node(state.node).actions()[index].1),
        };
        let line = format!("{}{} {event}", state.line, if state.line.is_empty() { ':' } else { ',' });
        State { hands: state.hands, board, node, line }
    }

    fn infoset(&self, state: &State, player: Player) -> String {
        state.hands.map_or_else(String::new, |hands| format!("{}{}", hands[player.0], state.line))
    }

    fn title(&self) -> String {
        let board: Vec<_> = self.0.board.iter().map(Card::to_string).collect();
        format!("Hold'em on {}, pot {}, stack {}", board.join(" "), self.0.pot, self.0.summary.stack)
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hands([oop, ip]) => write!(f, "{oop} {ip}"),
            Self::Card(card) => write!(f, "{card}"),
            Self::Action(name, _) => f.write_str(name),
        }
    }
}
