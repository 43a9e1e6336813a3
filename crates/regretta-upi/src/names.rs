//! Nodes and lines as PioSOLVER names and shows them.

use regretta::holdem::{Action, BettingNode, Card, Line, Spot, Step, Street};
use regretta::{NodeKind, Player};

use crate::reply::{INCORRECT_NODE, INCORRECT_PATH, Result, spaced};

/// A node, or with `?` in its name a line.
#[derive(Clone)]
pub(crate) struct Node {
    pub name: String,
    pub betting: BettingNode,
}

/// The name of the root above the first decision, which has nothing of its own.
const ROOT: &str = "r";

impl Node {
    pub(crate) fn root(spot: &Spot) -> Self {
        Self { name: ROOT.into(), betting: spot.root() }
    }

    /// Finds a node, whose name has every card.
    pub(crate) fn find(spot: &Spot, name: &str) -> Result<Self> {
        Self::follow(spot, name, |node, step| {
            if step == Step::AnyCard { Err(INCORRECT_PATH.into()) } else { node.play(step) }
        })
    }

    /// Finds a line. It stands for every run-out, whether it has `?` for a card, names the card or leaves it out.
    pub(crate) fn find_line(spot: &Spot, name: &str) -> Result<Self> {
        Self::follow(spot, name, |node, step| {
            if step.is_deal() { node.play(Step::AnyCard) } else { node.past_card()?.play(step) }
        })
    }

    fn follow(spot: &Spot, name: &str, play: impl Fn(Self, Step) -> Result<Self>) -> Result<Self> {
        let root = Self::root(spot);
        if name == ROOT {
            return Ok(root);
        }
        let line: Line = name.strip_prefix("r:0").and(name.parse().ok()).ok_or(INCORRECT_PATH)?;
        line.steps().iter().try_fold(root.first(), |node, &step| play(node, step))
    }

    /// The name of a line that ends a street also stands for the first decision of the next.
    pub(crate) fn past_card(self) -> Result<Self> {
        if self.betting.kind() == NodeKind::Chance { self.play(Step::AnyCard) } else { Ok(self) }
    }

    pub(crate) fn is_root(&self) -> bool {
        self.name == ROOT
    }

    fn first(&self) -> Self {
        Self { name: format!("{ROOT}:0"), betting: self.betting.clone() }
    }

    pub(crate) fn play(&self, step: impl Into<Step>) -> Result<Self> {
        let betting = self.betting.play(step).map_err(|_| INCORRECT_PATH)?;
        let token = match (betting.line().steps().last(), self.betting.kind()) {
            (Some(Step::Action(Action::Fold)), _) => "f".into(),
            (Some(Step::Action(Action::Check | Action::Call)), _) => "c".into(),
            (_, NodeKind::Decision(Player(player))) => format!("b{}", betting.committed()[player]),
            (Some(cards @ (Step::Card(_) | Step::Flop(_))), _) => cards.to_string(),
            _ => "?".into(),
        };
        Ok(Self { name: format!("{}:{token}", self.name), betting })
    }

    pub(crate) fn line(&self) -> &Line {
        self.betting.line()
    }

    /// Who acts. It refuses any other kind of node.
    pub(crate) fn player(&self) -> Result<Player> {
        match self.betting.kind() {
            NodeKind::Decision(player) if !self.is_root() => Ok(player),
            _ => Err(INCORRECT_NODE.into()),
        }
    }

    /// The steps to its children. PioSOLVER's order is the reverse of ours: the largest bet comes first, and so does the highest card.
    fn steps(&self) -> Vec<Step> {
        let Self { betting, .. } = self;
        let mut steps: Vec<Step> = match betting.kind() {
            NodeKind::Chance if betting.street() == Street::Preflop => {
                betting.flops().into_iter().map(Step::from).collect()
            }
            NodeKind::Chance => {
                Card::all().filter(|card| !betting.board().contains(card)).map(Step::from).collect()
            }
            _ => betting.actions().into_iter().map(Step::from).collect(),
        };
        steps.reverse();
        steps
    }

    pub(crate) fn children(&self) -> Result<Vec<Self>> {
        if self.is_root() {
            Ok(vec![self.first()])
        } else {
            self.steps().into_iter().map(|step| self.play(step)).collect()
        }
    }

    /// The lines that are one action longer, in our order.
    pub(crate) fn next_lines(&self) -> Result<Vec<Self>> {
        if self.is_root() {
            return self.children();
        }
        let decision = self.clone().past_card()?;
        decision.betting.actions().into_iter().map(|action| decision.play(action)).collect()
    }

    /// `stack` is the most that a player can put in.
    pub(crate) fn kind(&self, stack: f64) -> &'static str {
        let Self { betting, .. } = self;
        match betting.kind() {
            _ if self.is_root() => "ROOT",
            NodeKind::Decision(Player(0)) => "OOP_DEC",
            NodeKind::Decision(_) => "IP_DEC",
            NodeKind::Chance => "SPLIT_NODE",
            // A client looks for these to add the betting after the flop.
            NodeKind::Showdown if betting.street() == Street::Preflop && betting.committed()[0] < stack => {
                "SPLIT_NODE"
            }
            NodeKind::Fold | NodeKind::Showdown => "END_NODE",
        }
    }

    /// Writes its six lines and a blank one. `pot` is that before the root.
    pub(crate) fn block(&self, pot: f64, stack: f64, flags: &[&str]) -> String {
        let [oop, ip] = self.betting.committed();
        let board =
            if self.betting.board().is_empty() { "--- ".into() } else { spaced(self.betting.board()) };
        let children = if self.is_root() { 1 } else { self.steps().len() };
        let kind = self.kind(stack);
        format!(
            "{}\n{kind}\n{board}\n{oop} {ip} {pot} \n{children} children\nflags: {}\n\n",
            self.name,
            spaced(flags)
        )
    }
}
