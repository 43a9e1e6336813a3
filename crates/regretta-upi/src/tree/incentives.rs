//! Incentives, which are leaks of the spot that hold at one decision.

use regretta::holdem::{Line, Step};
use regretta::leaks::{Change, Leak};

use super::Tree;
use crate::names::Node;
use crate::reply::Result;

impl Tree {
    /// Returns the incentive of each action at the end of a line, in our order.
    pub(crate) fn incentives(&self, line: &Node) -> Vec<f64> {
        let leaks = if self.spot.has_incentives() { self.spot.config().leaks } else { Vec::new() };
        let line_of_leaks = self.line_of_leaks(line);
        let of_action = |step: Step| {
            let own = leaks.iter().filter(|leak| leak.action == step);
            own.filter_map(|leak| incentive_at(leak, &line_of_leaks)).fold(0.0, |sum, chips| sum + chips)
        };
        line.betting.actions().into_iter().map(Step::from).map(of_action).collect()
    }

    pub(super) fn has_incentives(&self, node: &Node) -> bool {
        self.spot.has_incentives()
            && !node.is_root()
            && self.incentives(node).iter().any(|&chips| chips != 0.0)
    }

    pub(crate) fn set_incentives(&mut self, line: &Node, incentives: &[f64]) -> Result<()> {
        let player = line.player()?;
        let line_of_leaks = self.line_of_leaks(line);
        self.change_config(|config| {
            config.leaks.retain(|leak| incentive_at(leak, &line_of_leaks).is_none());
            for (action, &chips) in
                line.betting.actions().into_iter().zip(incentives).filter(|(_, chips)| **chips != 0.0)
            {
                let mut leak = Leak::new(player, action, Change::Incentive(chips));
                leak.line = line_of_leaks.clone();
                leak.only_there = true;
                config.leaks.push(leak);
            }
        })
    }

    pub(crate) fn clear_incentives(&mut self) -> Result<()> {
        if !self.spot.has_incentives() {
            return Ok(());
        }
        self.change_config(|config| config.leaks.retain(|leak| !matches!(leak.change, Change::Incentive(_))))
    }

    /// A leak's line starts before that of a subgame, and holds for every card after it.
    fn line_of_leaks(&self, node: &Node) -> Line {
        let any_card = |&step: &Step| match step {
            Step::Card(_) => Step::AnyCard,
            Step::Flop(_) => Step::AnyFlop,
            other => other,
        };
        self.spot
            .summary()
            .after
            .steps()
            .iter()
            .copied()
            .chain(node.line().steps().iter().map(any_card))
            .collect()
    }
}

fn incentive_at(leak: &Leak, line: &Line) -> Option<f64> {
    match leak.change {
        Change::Incentive(chips) if leak.only_there && leak.line == *line => Some(chips),
        _ => None,
    }
}
