//! Counts a betting tree without building it, in bounded time whatever the sizes.

use hashbrown::HashMap;

use super::config::Part;
use super::rules::{Next, Rules};
use super::state::State;
use crate::holdem::Street;
use crate::holdem::betting::{BettingTree, Node, NodeId};
use crate::holdem::line::MAX_ACTIONS;
use crate::{Error, Result};

/// The most nodes of a betting tree that is built.
pub(super) const MAX_NODES: u64 = 1_000_000;
/// The count gives up after this many nodes. Subtrees that it has met before count as one.
const MAX_VISITS: u64 = 2 * MAX_NODES;
/// Sums of a few such counts still fit in 64 bits.
const MOST_COUNTED: u64 = 1 << 60;

/// The size of a betting tree, by street.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Census {
    pub streets: [Counts; Street::COUNT],
    /// The actions in the longest line.
    longest: usize,
}

/// A deal belongs to the street before its card, and every showdown to the river.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Counts {
    pub nodes: u64,
    pub decisions: u64,
    pub deals: u64,
    /// The deals after which somebody has a choice, and those that leave nobody one and are the first such of their line.
    pub open_deals: u64,
    pub settled_deals: u64,
    /// Each player's actions at decisions that have more than one.
    pub choices: [u64; 2],
    /// The most actions that are offered along one line of this street, summed over its decisions.
    pub offered: u64,
}

impl Census {
    pub(super) fn take(rules: &Rules<'_>) -> Result<Self> {
        let mut walk = Walk { rules, openings: HashMap::new(), visits: [0; Street::COUNT], line: Vec::new() };
        let mut census = Self::default();
        if rules.root.is_deal {
            census.add_after_deal(rules.root.state.street, &walk.opening(&rules.root.first_decision())?);
        } else {
            walk.decision(&rules.root.state, 0, &mut census)?;
        }
        Ok(census)
    }

    /// Counts a tree that is built, and starts on `street`.
    pub(super) fn of(tree: &BettingTree, street: Street) -> Self {
        let mut census = Self::default();
        let has_choice = tree.has_choice();
        let mut open = vec![(NodeId(0), street.index(), 0, false)];
        while let Some((id, street, offered, is_settled)) = open.pop() {
            let counts = &mut census.streets[street];
            counts.nodes += 1;
            match tree.node(id) {
                Node::Deal { next } => {
                    counts.deals += 1;
                    let is_open = has_choice[id.0 as usize];
                    counts.open_deals += u64::from(is_open);
                    counts.settled_deals += u64::from(!is_open && !is_settled);
                    open.push((*next, street + 1, 0, !is_open));
                }
                Node::Decision { player, actions } => {
                    counts.decisions += 1;
                    counts.choices[player.0] += if actions.len() > 1 { actions.len() as u64 } else { 0 };
                    let offered = offered + actions.len() as u64;
                    counts.offered = counts.offered.max(offered);
                    open.extend(actions.iter().map(|&(_, child)| (child, street, offered, is_settled)));
                }
                Node::Fold { .. } | Node::Showdown { .. } => {}
            }
        }
        census
    }

    pub(super) fn nodes(&self) -> u64 {
        self.streets.iter().map(|counts| counts.nodes).sum()
    }

    /// Returns the last street on which anybody has a choice.
    pub(super) fn last_choice(&self) -> Option<Street> {
        Street::ALL.into_iter().rfind(|street| self.streets[street.index()].choices != [0; 2])
    }

    /// Adds a deal that ends a `street`, and the `subtree` after it. Each street multiplies the nodes, so the counts stop at
    /// [`MOST_COUNTED`].
    fn add_after_deal(&mut self, street: Street, subtree: &Self) {
        let is_open = subtree.last_choice().is_some();
        self.add_deal(street);
        self.streets[street.index()].open_deals += u64::from(is_open);
        self.streets[street.index()].settled_deals += u64::from(!is_open);
        let add = |sum: &mut u64, part: u64| *sum = (*sum + part).min(MOST_COUNTED);
        for (sum, part) in self.streets.iter_mut().zip(&subtree.streets) {
            add(&mut sum.nodes, part.nodes);
            add(&mut sum.decisions, part.decisions);
            add(&mut sum.deals, part.deals);
            add(&mut sum.open_deals, part.open_deals);
            add(&mut sum.settled_deals, if is_open { part.settled_deals } else { 0 });
            (0..2).for_each(|player| add(&mut sum.choices[player], part.choices[player]));
            sum.offered = sum.offered.max(part.offered);
        }
    }

    fn add_deal(&mut self, street: Street) {
        self.streets[street.index()].nodes += 1;
        self.streets[street.index()].deals += 1;
    }
}

struct Walk<'a> {
    rules: &'a Rules<'a>,
    /// The subtrees at the start of a street. Many lines end a street with the same pot.
    openings: HashMap<State, Census>,
    visits: [u64; Street::COUNT],
    /// The street of each action that leads here.
    line: Vec<Street>,
}

impl Walk<'_> {
    /// Adds the subtree of `state` to `census`, and gives the length of its longest line. `offered` counts the actions
    /// at the decisions above it on its street.
    fn decision(&mut self, state: &State, offered: u64, census: &mut Census) -> Result<usize> {
        let street = state.street;
        let moves = self.rules.moves(state);
        self.line.push(street);
        self.check_line(0)?;
        self.visit(street, moves.len())?;
        let counts = &mut census.streets[street.index()];
        counts.nodes += 1;
        counts.decisions += 1;
        let offered = offered + moves.len() as u64;
        counts.offered = counts.offered.max(offered);
        if moves.len() > 1 {
            counts.choices[state.player.0] += moves.len() as u64;
        }
        let mut longest = 0;
        for played in moves {
            match self.rules.play(state, played) {
                Next::Decision(next) => longest = longest.max(self.decision(&next, offered, census)?),
                Next::Deal(next) => {
                    let subtree = self.opening(&next)?;
                    census.add_after_deal(street, &subtree);
                    longest = longest.max(subtree.longest);
                }
                Next::Fold(_) => census.streets[street.index()].nodes += 1,
                Next::Showdown(_) => {
                    census.streets[street.index()].settled_deals += u64::from(street < Street::River);
                    street.onwards().filter(|&s| s < Street::River).for_each(|s| census.add_deal(s));
                    census.streets[Street::River.index()].nodes += 1;
                }
            }
        }
        self.line.pop();
        Ok(longest + 1)
    }

    fn opening(&mut self, state: &State) -> Result<Census> {
        if let Some(&known) = self.openings.get(state) {
            return self.check_line(known.longest).map(|()| known);
        }
        let mut census = Census::default();
        census.longest = self.decision(state, 0, &mut census)?;
        self.openings.insert(*state, census);
        Ok(census)
    }

    fn check_line(&self, further: usize) -> Result<()> {
        if self.line.len() + further <= MAX_ACTIONS {
            return Ok(());
        }
        let street = busiest(|street| self.line.iter().filter(|&&other| other == street).count() as u64);
        let message = format!(
            "a line of betting runs to more than {MAX_ACTIONS} actions, with small raises on the {street}; \
             use larger sizes or a smaller stack, or cap the raises, as with `max_raises = 3`"
        );
        Err(self.rules.config.place(Part::Street(street)).locate(Error::limit(message)))
    }

    fn visit(&mut self, street: Street, nodes: usize) -> Result<()> {
        self.visits[street.index()] += nodes as u64;
        if self.visits.iter().sum::<u64>() <= MAX_VISITS {
            return Ok(());
        }
        let street = busiest(|street| self.visits[street.index()]);
        let message = format!(
            "the betting tree is far past the limit of {MAX_NODES} nodes, most of them on the {street}; \
             use fewer or larger sizes, or cap the raises, as with `max_raises = 3`"
        );
        Err(self.rules.config.place(Part::Street(street)).locate(Error::limit(message)))
    }
}

/// The street with the most of something.
pub(crate) fn busiest(amount: impl Fn(Street) -> u64) -> Street {
    Street::ALL.into_iter().max_by_key(|&street| amount(street)).unwrap_or(Street::River)
}
