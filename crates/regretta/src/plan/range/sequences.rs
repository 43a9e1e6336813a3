//! A river spot as one player sees it: a tree of that player's own sequences, with the terminals that follow each.
//!
//! A terminal's value needs only the opponent's reach in the sequence that leads to it, and a hand's update needs only
//! that hand's values. So all terminals can be evaluated side by side, and then all hands updated side by side.
//!
//! With one bet size and no raise, OOP has these sequences:
//!
//! ```text
//! index  sequence     parent  terminals                probes
//!     0  -                 -  -                             0
//!     1  check             0  IP checks                     1
//!     2  bet               0  IP folds, IP calls            1
//!     3  check, fold       1  the fold                      1
//!     4  check, call       1  the showdown                  1
//! ```

use std::ops::Range;

use super::{Node, RangePlan};

pub(crate) struct Sequences {
    /// The empty one, then the rest by length.
    pub all: Vec<Sequence>,
    /// The sequences that are the actions of each decision.
    pub decisions: Vec<Range<usize>>,
    /// There is one for each length of a sequence, from 0 on.
    pub tiers: Vec<Tier>,
    /// The node of each terminal.
    pub terminals: Vec<usize>,
    /// The same terminals, as the opponent's sweep evaluates them.
    pub probes: Vec<Probe>,
}

#[derive(Default)]
pub(crate) struct Sequence {
    /// Its place among the player's rows of state on [all levels](rows_before). The empty sequence has none.
    pub row: usize,
    pub parent: usize,
    /// The player's decisions that may come next.
    pub decisions: Range<usize>,
    /// The terminals that come with no further move of the player.
    pub terminals: Range<usize>,
    /// The probes of those terminals.
    pub probes: Range<usize>,
}

/// The sequences of one length, and the decisions whose actions they are.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Tier {
    pub decisions: Range<usize>,
    pub sequences: Range<usize>,
}

/// The nodes of up to two terminals that the same reach leads to. Only moves without a choice give a sequence more than
/// one of either kind.
#[derive(Clone, Copy, Default)]
pub(crate) struct Probe {
    pub showdown: Option<usize>,
    pub fold: Option<usize>,
}

/// A node of the plan.
#[derive(Clone, Copy)]
struct Place {
    level: usize,
    node: usize,
}

/// Returns how many rows of state a player of a river spot has on the levels above this one.
pub(crate) fn rows_before(plan: &RangePlan, level: usize, player: usize) -> usize {
    plan.levels[..level].iter().map(|level| level.rows[player]).sum()
}

impl Sequences {
    /// The plan must be [a river's](RangePlan::is_river). It may be cut.
    pub(crate) fn new(plan: &RangePlan, player: usize) -> Self {
        let mut tree = Self {
            all: vec![Sequence::default()],
            decisions: Vec::new(),
            tiers: Vec::new(),
            terminals: Vec::new(),
            probes: Vec::new(),
        };
        let mut starts = vec![Place { level: 0, node: plan.levels[0].subtrees[0].root }];
        let mut tier = Tier { decisions: 0..0, sequences: 0..1 };
        while !tier.sequences.is_empty() {
            for sequence in tier.sequences.clone() {
                tree.expand(plan, player, sequence, &mut starts);
            }
            let next = Tier {
                decisions: tier.decisions.end..tree.decisions.len(),
                sequences: tier.sequences.end..tree.all.len(),
            };
            tree.tiers.push(std::mem::replace(&mut tier, next));
        }
        tree
    }

    /// Adds what follows a sequence up to the player's next move. `starts` has the node that each sequence leads to.
    fn expand(&mut self, plan: &RangePlan, player: usize, sequence: usize, starts: &mut Vec<Place>) {
        let first_decision = self.decisions.len();
        let mut showdowns = Vec::new();
        let mut folds = Vec::new();
        let mut open = vec![starts[sequence]];
        while let Some(Place { level, node }) = open.pop() {
            match &plan.nodes[node] {
                Node::Terminal(payoffs) if payoffs.is_fold => folds.push(node),
                Node::Terminal(_) => showdowns.push(node),
                Node::Both(_) => unreachable!("a wave has no matrices"),
                &Node::Port(port) => {
                    open.push(Place { level: level + 1, node: plan.levels[level + 1].subtrees[port].root });
                }
                Node::Decision { player: mover, row, children, .. } if *mover == player => {
                    self.decisions.push(self.all.len()..self.all.len() + children.len());
                    for (&node, row) in children.iter().zip(rows_before(plan, level, player) + row..) {
                        self.all.push(Sequence { row, parent: sequence, ..Sequence::default() });
                        starts.push(Place { level, node });
                    }
                }
                Node::Decision { children, .. } => {
                    open.extend(children.iter().map(|&node| Place { level, node }))
                }
            }
        }

        let first_terminal = self.terminals.len();
        let first_probe = self.probes.len();
        self.terminals.extend(showdowns.iter().chain(&folds));
        let probe =
            |index: usize| Probe { showdown: showdowns.get(index).copied(), fold: folds.get(index).copied() };
        self.probes.extend((0..showdowns.len().max(folds.len())).map(probe));
        let own = &mut self.all[sequence];
        own.decisions = first_decision..self.decisions.len();
        own.terminals = first_terminal..self.terminals.len();
        own.probes = first_probe..self.probes.len();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;
    use crate::holdem::Spot;
    use crate::plan::range::{Cut, Weights};

    fn plan(sizes: &str, cut: Cut) -> RangePlan {
        let text = format!(
            "board = 'Ks9d7h4c2s'\npot = 100\nstack = 900\nranges = {{ oop = 'AA', ip = 'QQ' }}\n[river]\n{sizes}"
        );
        let spot = Spot::parse(&text, &Limits::with_memory(u64::MAX)).unwrap();
        RangePlan::compile(&spot, Weights::new(&spot), cut, None)
    }

    /// Returns, for each sequence: its parent, whether each of its terminals is a fold, and how many probes it has.
    fn outline(plan: &RangePlan, player: usize) -> Vec<(usize, Vec<bool>, usize)> {
        let Sequences { all, terminals, .. } = Sequences::new(plan, player);
        let is_fold = |&node: &usize| matches!(plan.nodes[node], Node::Terminal(payoffs) if payoffs.is_fold);
        let row = |own: Sequence| {
            (own.parent, terminals[own.terminals].iter().map(is_fold).collect(), own.probes.len())
        };
        all.into_iter().map(row).collect()
    }

    #[test]
    fn each_terminal_follows_the_players_last_move() {
        let plan = plan("bet = ['50%']\nraise = []", Cut::EARLY);
        let [showdown, fold] = [false, true];
        let expected = [
            (0, vec![], 0),
            (0, vec![showdown], 1),
            (0, vec![showdown, fold], 1),
            (1, vec![fold], 1),
            (1, vec![showdown], 1),
        ];
        assert_eq!(outline(&plan, 0), expected);
        let tiers = [(0..0, 0..1), (0..1, 1..3), (1..2, 3..5)]
            .map(|(decisions, sequences)| Tier { decisions, sequences });
        assert_eq!(Sequences::new(&plan, 0).tiers, tiers);
    }

    #[test]
    fn a_cut_changes_no_sequence_and_each_keeps_a_row_of_its_own() {
        let sizes = "bet = ['50%', '100%']\nraise = ['100%', 'allin']";
        let [cut, whole] = [Cut::EARLY, Cut::LATE].map(|cut| plan(sizes, cut));
        assert_eq!([cut.levels.len(), whole.levels.len()], [2, 1]);
        for player in [0, 1] {
            assert_eq!(outline(&cut, player), outline(&whole, player));
            let mut rows: Vec<_> = Sequences::new(&cut, player).all[1..].iter().map(|own| own.row).collect();
            rows.sort_unstable();
            assert_eq!(rows, Vec::from_iter(0..whole.levels[0].rows[player]));
        }
    }
}
