//! Finds the decisions of a leak, and writes into the betting tree those leaks that need no baseline.
//!
//! A spot keeps each leak with a line that starts at its config's board, before any `after`. So a subgame has its parent's
//! leaks as they are, and knows which action its root faces and which incentives were earned on the way there.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::census::Census;
use super::config::leak_table;
use super::root::Root;
use super::state::{Stakes, State};
use super::walker::Choice;
use super::{Spot, SpotData};
use crate::holdem::betting::{BettingTree, Node, NodeId};
use crate::holdem::leak::{Change, Leak};
use crate::holdem::{Action, Line, Step, Street};
use crate::{Error, Result};

/// Where a leak's action is taken.
#[derive(Default)]
pub(crate) struct Selection {
    /// For each of its decisions, which actions it names.
    pub decisions: BTreeMap<NodeId, Vec<bool>>,
    /// How often it was taken on the way to a subgame's root.
    before_the_root: u32,
}

impl Spot {
    /// The same spot with leaks that need no baseline: an action that no hand [ever takes](Change::Never), which leaves the
    /// tree, or an [incentive](Change::Incentive). The player is free in all else. [`leaks::apply`](crate::leaks::apply)
    /// takes the other kinds too.
    ///
    /// # Errors
    ///
    /// If a leak is of another kind, names hands or cards, or fits no decision; or if a lock takes an action that is removed.
    pub fn with_leaks(&self, leaks: &[Leak]) -> Result<Self> {
        Leak::check_count(self.data.config.leaks.len() + leaks.len())?;
        let mut spot = SpotData::clone(&self.data);
        for leak in leaks {
            let add = |spot: &mut SpotData| {
                let (leak, selection) = spot.locate(leak)?;
                spot.add_leak(leak, &selection)
            };
            add(&mut spot).map_err(|error| error.at(leak.title()))?;
        }
        Ok(Self { data: Arc::new(spot) })
    }

    /// Whether some player's values include an [incentive](Change::Incentive), and so are not just chips that are won.
    pub fn has_incentives(&self) -> bool {
        self.data.config.leaks.iter().any(|leak| matches!(leak.change, Change::Incentive(_)))
    }
}

impl SpotData {
    /// Checks a leak whose line starts at the root, and finds its decisions. Returns it as the spot would keep it.
    pub(crate) fn locate(&self, leak: &Leak) -> Result<(Leak, Selection)> {
        leak.check()?;
        let end = self.walker().follow(&leak.line)?;
        let line = self.root.line.steps().iter().chain(end.line().steps()).copied().collect();
        let leak = Leak { line, ..leak.clone() };
        let selection = self.select(&leak);
        if selection.decisions.is_empty() {
            return Err(Error::input(
                "no decision fits it; check that the player has that action and another, on that street and after that \
                 line and action",
            ));
        }
        Ok((leak, selection))
    }

    /// Adds a leak of the config from which it is being built. A subgame may have left the leak's decisions behind.
    pub(super) fn add_configured_leak(&mut self, leak: &Leak) -> Result<()> {
        if self.root.line.is_empty() && !self.config.allows_idle_leaks {
            let (leak, selection) = self.locate(leak)?;
            self.add_leak(leak, &selection)
        } else {
            leak.check()?;
            self.add_leak(leak.clone(), &self.select(leak))
        }
    }

    fn select(&self, leak: &Leak) -> Selection {
        let mut search =
            Search { leak, stakes: &self.stakes, trail: Vec::new(), found: Selection::default() };
        let mut state = Root::opening(&self.config).state;
        for &step in self.root.line.steps() {
            if let Step::Action(action) = step
                && search.holds_at(&state)
                && search.names(&state, leak.action, action)
            {
                search.found.before_the_root += 1;
            }
            state = search.take(state, step);
        }
        search.visit(&self.tree, NodeId(0), self.root.state);
        search.found
    }

    fn add_leak(&mut self, leak: Leak, selection: &Selection) -> Result<()> {
        let is_for_all = leak.is_for_all(self.root.line.cards().count());
        match leak.change {
            Change::Never if is_for_all => self.remove_actions(&selection.decisions)?,
            Change::Incentive(chips) if is_for_all => self.add_incentive(leak.player.0, chips, selection)?,
            Change::Incentive(_) => {
                return Err(Error::input(
                    "an incentive changes payoffs, which are the same for all hands and cards; leave out its hands, \
                     its classes and the cards of its line, or change a frequency",
                ));
            }
            _ => {
                return Err(Error::input(
                    "it needs a baseline, since it sets a frequency or holds for some hands or cards only; solve the \
                     spot, and apply the leak to that solution",
                ));
            }
        }
        if let Some(betting) = &mut self.stored_betting {
            *betting = format!("{betting}{}", leak_table(&leak)).into();
        }
        Arc::make_mut(&mut self.config).leaks.push(leak);
        Ok(())
    }

    fn add_incentive(&mut self, player: usize, chips: f64, selection: &Selection) -> Result<()> {
        let most = self.pricing().pot_value([self.stakes.stack; 2]);
        if chips.abs() > most {
            let unit = if self.pricing().is_in_chips() { "chips" } else { "of prize money" };
            return Err(Error::input(format!(
                "an incentive is at most the {most} {unit} in play, not {chips}"
            )));
        }
        let nodes = &mut Arc::make_mut(&mut self.tree).nodes;
        // How often the action has been taken on the way to each node, which comes after its parent.
        let mut taken = vec![selection.before_the_root; nodes.len()];
        for (index, node) in nodes.iter_mut().enumerate() {
            let earned = chips * f64::from(taken[index]);
            match node {
                Node::Decision { actions, .. } => {
                    let named = selection.decisions.get(&NodeId(index as u32));
                    for (action, (_, child)) in actions.iter().enumerate() {
                        let is_named = named.is_some_and(|named| named[action]);
                        taken[child.0 as usize] = taken[index] + u32::from(is_named);
                    }
                }
                Node::Deal { next } => taken[next.0 as usize] = taken[index],
                Node::Fold { payoffs, .. } => payoffs[player] += earned,
                Node::Showdown { payoffs, .. } => payoffs[player] = payoffs[player].plus(earned),
            }
        }
        self.summary.suits_cfr = false;
        Ok(())
    }

    fn remove_actions(&mut self, removed: &BTreeMap<NodeId, Vec<bool>>) -> Result<()> {
        let mut pruned = Pruned { nodes: Vec::new(), new_ids: vec![None; self.tree.nodes.len()] };
        pruned.copy(&self.tree, NodeId(0), removed);
        let Pruned { nodes, new_ids } = pruned;
        let new_id = |id: NodeId| new_ids[id.0 as usize];
        let removed = removed.iter().filter_map(|(&id, actions)| Some((new_id(id)?, actions.clone())));
        self.locks = self.locks.moved(new_id).without_actions(&removed.collect())?;
        self.summary.root_actions = nodes[0].actions().iter().map(|&(action, _)| action).collect();
        self.tree = Arc::new(BettingTree { nodes });
        self.measure(Census::of(&self.tree, Street::of(&self.board)));
        Ok(())
    }
}

/// A walk of the betting tree in search of a leak's decisions.
struct Search<'a> {
    leak: &'a Leak,
    stakes: &'a Stakes,
    /// Each step from the config's board on, with the state before it.
    trail: Vec<(State, Step)>,
    found: Selection,
}

impl Search<'_> {
    fn visit(&mut self, tree: &BettingTree, id: NodeId, state: State) {
        let descend = |search: &mut Self, step: Step, child: NodeId| {
            let next = search.take(state, step);
            search.visit(tree, child, next);
            search.trail.pop();
        };
        match tree.node(id) {
            &Node::Deal { next } => descend(self, Step::AnyCard, next),
            Node::Decision { actions, .. } => {
                if self.holds_at(&state) {
                    let is_named = |&(action, _): &(Action, _)| self.names(&state, self.leak.action, action);
                    let named: Vec<bool> = actions.iter().map(is_named).collect();
                    // A frequency can change only if there is something else to do.
                    let can_change =
                        named.contains(&false) || matches!(self.leak.change, Change::Incentive(_));
                    if named.contains(&true) && can_change {
                        self.found.decisions.insert(id, named);
                    }
                }
                actions.iter().for_each(|&(action, child)| descend(self, action.into(), child));
            }
            Node::Fold { .. } | Node::Showdown { .. } => {}
        }
    }

    /// Adds a step to the trail, and returns the state after it.
    fn take(&mut self, state: State, step: Step) -> State {
        self.trail.push((state, step));
        match step {
            Step::Action(action) => state.after(self.stakes.exact(&state, action)),
            _ => state.opening(state.street.next().unwrap_or(state.street)),
        }
    }

    /// Whether the decision at the end of the trail fits the leak, whatever its actions.
    fn holds_at(&self, state: &State) -> bool {
        let Leak { player, street, facing, line, only_there, .. } = self.leak;
        let follows = |(&step, (before, taken)): (&Step, &(State, Step))| match (step, *taken) {
            (_, Step::Action(action)) => self.names(before, step, action),
            (Step::Card(_) | Step::Flop(_), Step::AnyCard) | (Step::AnyCard | Step::AnyFlop, _) => true,
            _ => step == *taken,
        };
        let faces = |step: Step| match self.trail.last() {
            Some((before, Step::Action(action))) => self.names(before, step, *action),
            _ => false,
        };
        state.player == *player
            && street.is_none_or(|street| street == state.street)
            && facing.is_none_or(faces)
            && line.steps().len() <= self.trail.len()
            && (!only_there || line.steps().len() == self.trail.len())
            && line.steps().iter().zip(&self.trail).all(follows)
    }

    /// Whether a step of the leak stands for this action.
    fn names(&self, state: &State, step: Step, action: Action) -> bool {
        let is_wager = matches!(action, Action::Bet(_) | Action::Raise(_) | Action::AllIn(_));
        match step {
            Step::Bet(None) => is_wager && !state.has_bet(),
            Step::Raise(None) => is_wager && state.has_bet(),
            _ => {
                let choice =
                    Choice { stakes: self.stakes, state, actions: Vec::new(), line: &Line::default() };
                step == Step::Action(action) || choice.resolve(step) == Some(action)
            }
        }
    }
}

/// A copy of a betting tree without some actions.
struct Pruned {
    nodes: Vec<Node>,
    /// What has become of each node of the original.
    new_ids: Vec<Option<NodeId>>,
}

impl Pruned {
    fn copy(&mut self, tree: &BettingTree, id: NodeId, removed: &BTreeMap<NodeId, Vec<bool>>) -> NodeId {
        let new_id = NodeId(self.nodes.len() as u32);
        self.new_ids[id.0 as usize] = Some(new_id);
        let mut node = tree.node(id).clone();
        self.nodes.push(node.clone());
        match &mut node {
            Node::Deal { next } => *next = self.copy(tree, *next, removed),
            Node::Decision { actions, .. } => {
                let mut is_removed = removed.get(&id).into_iter().flatten();
                actions.retain(|_| is_removed.next() != Some(&true));
                actions.iter_mut().for_each(|(_, child)| *child = self.copy(tree, *child, removed));
            }
            Node::Fold { .. } | Node::Showdown { .. } => {}
        }
        self.nodes[new_id.0 as usize] = node;
        new_id
    }
}
