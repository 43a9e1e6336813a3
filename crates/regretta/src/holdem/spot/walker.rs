//! Gives lines their meaning: which action a step names, and where a line leads in a betting tree.

use std::fmt::Write;
use std::sync::Arc;

use super::SpotData;
use super::root::{Root, flop_comes};
use super::state::{Move, Stakes, State};
use crate::holdem::betting::{BettingTree, Node, NodeId};
use crate::holdem::decimal::Decimal;
use crate::holdem::size::rounded;
use crate::holdem::{Action, Card, Line, Size, Step, Street};
use crate::message::{comma_hint, quote};
use crate::{Error, Player, Result};

/// A decision at which a step is read. It needs no tree, so the lines that edit a tree are read by it too.
pub(super) struct Choice<'a> {
    pub stakes: &'a Stakes,
    pub state: &'a State,
    pub actions: Vec<Action>,
    /// The line that leads here.
    pub line: &'a Line,
}

impl Choice<'_> {
    /// The index of the action that `step` names.
    pub(super) fn find(&self, step: Step) -> Result<usize> {
        let wanted = self.resolve(step);
        let is_named = |action: &Action| match (step, action) {
            (Step::Bet(None), Action::Bet(_)) | (Step::Raise(None), Action::Raise(_)) => true,
            // A stored tree's own amounts count, whatever its stack is said to be.
            (Step::AllIn, Action::AllIn(_)) => true,
            (Step::Action(named), _) if named == *action => true,
            _ => wanted == Some(*action),
        };
        let mut named = (0..self.actions.len()).filter(|&index| is_named(&self.actions[index]));
        match (named.next(), named.next(), step) {
            (Some(index), None, _) => return Ok(index),
            (Some(_), Some(_), _) => return Err(self.refusal("more than one", &step.to_string())),
            (None, ..) => {}
        }
        let refusal = || self.refusal("no", &step.to_string());
        match (step, wanted) {
            // An all-in is the bet or the raise where there is no other.
            (Step::Bet(None), _) if !self.state.has_bet() => self.find(Step::AllIn).map_err(|_| refusal()),
            (Step::Raise(None), _) if self.state.has_bet() => self.find(Step::AllIn).map_err(|_| refusal()),
            (Step::Bet(_) | Step::Raise(_) | Step::Total(_), Some(wanted)) => {
                Err(Error::input(format!("{}, and that size comes to `{wanted}`", refusal())))
            }
            _ => Err(refusal()),
        }
    }

    /// The action that `step` stands for, whether or not the decision has it.
    pub(super) fn resolve(&self, step: Step) -> Option<Action> {
        let Self { stakes, state, .. } = self;
        let all_in = stakes.all_in(state).to_f64();
        match step {
            Step::AllIn => Some(Action::AllIn(all_in)),
            Step::Action(Action::Bet(total) | Action::Raise(total)) if total == all_in => {
                Some(Action::AllIn(total))
            }
            Step::Action(action) => Some(action),
            Step::Call(amount) => [state.faced, state.faced - state.own]
                .map(Decimal::to_f64)
                .contains(&rounded(amount))
                .then_some(Action::Call),
            Step::CheckOrCall if state.faces_bet() => Some(Action::Call),
            Step::CheckOrCall => Some(Action::Check),
            Step::Total(total) => {
                Some(stakes.action(state, Move::Wager(Decimal::new(total) - state.earlier)))
            }
            Step::Bet(Some(Size::Times(_))) => None,
            Step::Bet(Some(_)) if state.has_bet() => None,
            Step::Raise(Some(_)) if !state.has_bet() => None,
            Step::Bet(size) | Step::Raise(size) => {
                let size = size.filter(|size| size.is_valid())?;
                Some(stakes.action(state, Move::Wager(stakes.amount(state, size))))
            }
            Step::Card(_) | Step::AnyCard | Step::Flop(_) | Step::AnyFlop => None,
        }
    }

    /// Says that the text of a step names `how_many` of the actions, and lists them.
    fn refusal(&self, how_many: &str, step: &str) -> Error {
        let mut message =
            format!("there is {how_many} {} {}; the actions there are", quote(step), self.line.place());
        for (index, action) in self.actions.iter().enumerate() {
            let _ = write!(message, "{} `{action}`", if index == 0 { "" } else { "," });
        }
        Error::input(message + comma_hint(step))
    }
}

/// A node of a spot's betting tree, with the line that leads to it, the board and the chips.
#[derive(Debug, Clone)]
pub(crate) struct Walker {
    tree: Arc<BettingTree>,
    stakes: Arc<Stakes>,
    id: NodeId,
    state: State,
    board: Vec<Card>,
    line: Line,
}

impl SpotData {
    /// A walker at the root.
    pub(crate) fn walker(&self) -> Walker {
        Walker {
            tree: self.tree.clone(),
            stakes: self.stakes.clone(),
            id: NodeId(0),
            state: self.root.state,
            board: self.board.clone(),
            line: Line::default(),
        }
    }
}

impl Walker {
    pub(crate) fn id(&self) -> NodeId {
        self.id
    }

    pub(crate) fn node(&self) -> &Node {
        self.tree.node(self.id)
    }

    /// The steps so far, with each action by its own name.
    pub(crate) fn line(&self) -> &Line {
        &self.line
    }

    /// The cards at the root, and those that the line has named.
    pub(crate) fn board(&self) -> &[Card] {
        &self.board
    }

    /// What OOP and IP have put in since the root. The sums are decimal, so 0.1 and 0.2 make 0.3.
    pub(crate) fn committed(&self) -> [f64; 2] {
        match *self.node() {
            Node::Fold { committed, .. } | Node::Showdown { committed, .. } => committed,
            _ => self.state.committed().map(Decimal::to_f64),
        }
    }

    /// The pot at the root and all that has been put in since, a pending bet included.
    pub(crate) fn pot(&self) -> f64 {
        self.state.pot(self.stakes.pot).to_f64()
    }

    /// What that pot is [worth](super::Summary::pot_value).
    pub(crate) fn pot_value(&self) -> f64 {
        self.stakes.pricing.pot_value(self.state.committed())
    }

    /// What must be added to each player's values for them to count from here on. Prize money counts from nowhere.
    pub(crate) fn sunk(&self) -> [f64; 2] {
        if self.stakes.pricing.is_in_chips() { self.committed() } else { [0.0; 2] }
    }

    /// The root of the subgame that starts here, in a spot whose own root is `above`.
    pub(super) fn as_root(&self, above: &Root) -> Root {
        Root {
            line: above.line.steps().iter().chain(self.line.steps()).copied().collect(),
            board: self.board.clone(),
            state: self.state,
            is_deal: matches!(self.node(), Node::Deal { .. }),
        }
    }

    /// The actions of the node, each with its child. Only a decision has any.
    pub(crate) fn actions(&self) -> &[(Action, NodeId)] {
        self.node().actions()
    }

    /// Parses the text of a step. At a decision the error for a word that is no step lists the actions.
    pub(crate) fn read(&self, step: &str) -> Result<Step> {
        step.parse().or_else(|_| Err(self.choice()?.refusal("no", step)))
    }

    /// The index of the action that `step` names.
    pub(crate) fn choose(&self, step: Step) -> Result<usize> {
        self.choice()?.find(step)
    }

    /// Takes the action at this index of [`Self::actions`].
    pub(crate) fn act(&mut self, index: usize) {
        let (action, child) = self.actions()[index];
        self.state = self.state.after(self.stakes.exact(&self.state, action));
        self.line.push(action);
        self.id = child;
    }

    /// Takes an action or deals a card. After an error the walker is where it was.
    pub(crate) fn play(&mut self, step: Step) -> Result<()> {
        let (&Node::Deal { next }, true, Some(street)) =
            (self.node(), step.is_deal(), self.state.street.next())
        else {
            return self.choose(step).map(|index| self.act(index));
        };
        let place = || self.line.place();
        let step = if (street, step) == (Street::Flop, Step::AnyCard) { Step::AnyFlop } else { step };
        match (street, step) {
            (Street::Flop, Step::Flop(flop)) => self.board.extend(flop.cards()),
            (Street::Flop, Step::AnyFlop) | (_, Step::AnyCard) => {}
            (Street::Flop, _) => return Err(flop_comes(&self.line)),
            (_, Step::Card(card)) if !self.board.contains(&card) => self.board.push(card),
            (_, Step::Card(card)) => {
                return Err(Error::input(format!(
                    "`{card}` cannot come {}: it is on the board already",
                    place()
                )));
            }
            _ => return Err(Error::input(format!("one card comes {}, and not a flop", place()))),
        }
        self.state = self.state.opening(street);
        self.line.push(step);
        self.id = next;
        Ok(())
    }

    /// Plays every step of a line.
    pub(crate) fn follow(mut self, line: &Line) -> Result<Self> {
        line.steps().iter().try_for_each(|&step| self.play(step))?;
        Ok(self)
    }

    /// Who acts. It refuses a node that is no decision.
    pub(crate) fn player(&self) -> Result<Player> {
        match *self.node() {
            Node::Decision { player, .. } => Ok(player),
            Node::Deal { next } if matches!(self.tree.node(next), Node::Decision { .. }) => {
                Err(Error::input(format!(
                    "a card comes {}; name it next, or write `*` for every card",
                    self.line.place()
                )))
            }
            _ => Err(self.betting_is_over()),
        }
    }

    pub(super) fn betting_is_over(&self) -> Error {
        Error::input(format!("nobody acts {}: the betting is over", self.line.place()))
    }

    fn choice(&self) -> Result<Choice<'_>> {
        self.player()?;
        let actions = self.actions().iter().map(|&(action, _)| action).collect();
        Ok(Choice { stakes: &self.stakes, state: &self.state, actions, line: &self.line })
    }
}
