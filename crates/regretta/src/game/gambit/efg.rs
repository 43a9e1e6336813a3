//! The body of an `.efg` file: the nodes in prefix order, which is how [`TreeBuilder`] takes them.
//!
//! ```text
//! c "node" INFOSET [description] OUTCOME ["label" { payoffs }]
//! p "node" PLAYER INFOSET [description] OUTCOME ["label" { payoffs }]
//! t "node" OUTCOME ["label" { payoffs }]
//! ```

use hashbrown::HashMap;

use super::description::{Described, Description, Mover};
use super::numbered::Numbered;
use super::scanner::Scanner;
use super::{label, number};
use crate::game::Player;
use crate::game::budget::Scratch;
use crate::game::builder::TreeBuilder;
use crate::game::tree::{Actions, Infoset, Lottery, Tree};
use crate::{Error, Result};

/// Reads what follows the players. The file takes `file_bytes` of memory.
pub(super) fn tree(mut scanner: Scanner<'_>, builder: TreeBuilder, file_bytes: usize) -> Result<Tree> {
    let _comment = scanner.optional_label()?;
    let players = builder.tree().players();
    let reader = Reader {
        scanner,
        builder,
        players,
        infosets: (0..players).map(|_| Numbered::new()).collect(),
        chance_infosets: Numbered::new(),
        outcomes: Numbered::new(),
        payoffs: Vec::new(),
        action_lists: HashMap::new(),
        lotteries: HashMap::new(),
        totals: vec![0.0; players],
        outcome_depths: Vec::new(),
        file_bytes,
        numbered_bytes: 0,
    };
    reader.run()
}

struct Reader<'a> {
    scanner: Scanner<'a>,
    builder: TreeBuilder,
    players: usize,
    /// Each player numbers their own infosets, and so does chance.
    infosets: Vec<Numbered<Described<Infoset>>>,
    chance_infosets: Numbered<Described<Lottery>>,
    /// Where each outcome starts in `payoffs`.
    outcomes: Numbered<usize>,
    payoffs: Vec<f64>,
    /// Lists with the same text are stored once.
    action_lists: HashMap<&'a str, Actions>,
    lotteries: HashMap<&'a str, Lottery>,
    /// Outcomes add up along a path. This stack has a row of zeros, then a row of running totals for each
    /// node of the path that has an outcome.
    totals: Vec<f64>,
    /// The depths of those nodes.
    outcome_depths: Vec<usize>,
    file_bytes: usize,
    /// The memory of the numbered tables.
    numbered_bytes: usize,
}

impl<'a> Reader<'a> {
    fn run(mut self) -> Result<Tree> {
        while !self.builder.is_complete() {
            self.node()?;
            let lists = self.action_lists.allocation_size() + self.lotteries.allocation_size();
            let tables =
                self.numbered_bytes + lists + size_of::<f64>() * (self.payoffs.len() + self.totals.len());
            self.scanner.check_memory(self.file_bytes + 2 * tables)?;
            self.builder.set_caller_memory(Scratch { fixed: self.file_bytes, growing: tables });
        }
        if self.scanner.peek().is_some() {
            return Err(self.scanner.expected("the end of the file, since every action has its node"));
        }
        let end = self.scanner.next_offset();
        self.builder.finish().map_err(|error| self.scanner.locate(end, error))
    }

    fn node(&mut self) -> Result<()> {
        let depth = self.builder.depth();
        while self.outcome_depths.pop_if(|earlier| *earlier >= depth).is_some() {
            self.totals.truncate(self.totals.len() - self.players);
        }
        let start = self.scanner.next_offset();
        let added = if self.node_start("t")? {
            self.outcome()?;
            self.builder.terminal(&self.totals[self.totals.len() - self.players..])
        } else if self.node_start("p")? {
            let infoset = self.infoset()?;
            self.outcome()?;
            self.builder.decision(infoset)
        } else if self.node_start("c")? {
            let lottery = self.lottery()?;
            self.outcome()?;
            self.builder.chance(lottery)
        } else if depth == 0 {
            return Err(self.scanner.expected("the first node (`p`, `c` or `t`)"));
        } else {
            return Err(self.scanner.expected("a node (`p`, `c` or `t`) for each action"));
        };
        added.map_err(|error| self.scanner.locate(start, error))
    }

    /// Skips the letter and the label of a node of this kind if one comes next.
    fn node_start(&mut self, kind: &str) -> Result<bool> {
        let found = self.scanner.keyword(kind);
        if found {
            self.scanner.label("the node's label in quotes")?;
        }
        Ok(found)
    }

    fn infoset(&mut self) -> Result<Infoset> {
        let player = self.player()?;
        let number = self.scanner.integer("an infoset number")?;
        if let Some(known) = self.infosets[player.0].get_mut(number) {
            known.read_again(&mut self.scanner, Mover::Player)?;
            return Ok(known.id);
        }
        let start = self.scanner.next_offset();
        let Some(description) = Description::read(&mut self.scanner, Mover::Player)? else {
            return Err(self.undefined_infoset(start, number, &format!("player {}", player.0 + 1)));
        };
        let infoset = self
            .new_infoset(player, number, &description)
            .map_err(|error| self.scanner.locate(start, error))?;
        self.infosets[player.0].insert(number, Described::new(infoset, &self.scanner, start));
        self.numbered_bytes += Numbered::<Described<Infoset>>::ITEM_BYTES;
        Ok(infoset)
    }

    fn player(&mut self) -> Result<Player> {
        let start = self.scanner.next_offset();
        let number = self.scanner.integer("a player number")?;
        if !(1..=self.players as u64).contains(&number) {
            let cause =
                format!("there is no player {number}: the players are numbered 1 to {}", self.players);
            return Err(self.scanner.error(start, cause));
        }
        Ok(Player(number as usize - 1))
    }

    fn new_infoset(&mut self, player: Player, number: u64, description: &Description<'a>) -> Result<Infoset> {
        let actions = match self.action_lists.get(description.list) {
            Some(&known) => known,
            None => {
                let actions = self.builder.actions(label::or_numbers(&description.actions))?;
                self.action_lists.insert(description.list, actions);
                actions
            }
        };
        // An empty label, or one that the player already has, gets the infoset's number, as in `raise #3`.
        let mut name = description.label.clone();
        while name.is_empty() || self.builder.find_infoset(player, &name).is_some() {
            name = format!("{name}{}#{number}", if name.is_empty() { "" } else { " " }).into();
        }
        self.builder.new_infoset(player, &name, actions)
    }

    fn lottery(&mut self) -> Result<Lottery> {
        let number = self.scanner.integer("an infoset number")?;
        if let Some(known) = self.chance_infosets.get_mut(number) {
            known.read_again(&mut self.scanner, Mover::Chance)?;
            return Ok(known.id);
        }
        let start = self.scanner.next_offset();
        let Some(description) = Description::read(&mut self.scanner, Mover::Chance)? else {
            return Err(self.undefined_infoset(start, number, "chance"));
        };
        let lottery = self.new_lottery(&description).map_err(|error| self.scanner.locate(start, error))?;
        self.chance_infosets.insert(number, Described::new(lottery, &self.scanner, start));
        self.numbered_bytes += Numbered::<Described<Lottery>>::ITEM_BYTES;
        Ok(lottery)
    }

    fn new_lottery(&mut self, description: &Description<'a>) -> Result<Lottery> {
        if let Some(&known) = self.lotteries.get(description.list) {
            return Ok(known);
        }
        let actions = self.builder.actions(label::or_numbers(&description.actions))?;
        let slack = number::slack(&description.words);
        let lottery = self.builder.new_lottery(actions, &description.probabilities, slack)?;
        self.lotteries.insert(description.list, lottery);
        Ok(lottery)
    }

    fn undefined_infoset(&mut self, start: usize, number: u64, owner: &str) -> Error {
        if !self.scanner.peek().is_some_and(|next| next.is_ascii_digit()) {
            return self.scanner.expected("the infoset's label in quotes and its actions in braces");
        }
        let cause =
            format!("infoset {number} of {owner} is not defined: its first node must list its actions");
        self.scanner.error(start, cause)
    }

    /// Reads a node's outcome and adds it to the running totals.
    fn outcome(&mut self) -> Result<()> {
        let Some(first) = self.outcome_payoffs()? else { return Ok(()) };
        let row = self.totals.len();
        self.totals.extend_from_within(row - self.players..);
        self.totals[row..]
            .iter_mut()
            .zip(&self.payoffs[first..])
            .for_each(|(total, payoff)| *total += payoff);
        self.outcome_depths.push(self.builder.depth());
        Ok(())
    }

    /// Reads a node's outcome. Returns where it starts in `payoffs`, or `None` for outcome 0.
    fn outcome_payoffs(&mut self) -> Result<Option<usize>> {
        let start = self.scanner.next_offset();
        let number = self.scanner.integer("an outcome number, or 0 for none")?;
        self.scanner.optional_label()?;
        let described = self.scanner.brace(b'{');
        let fresh = self.payoffs.len();
        if described {
            self.scanner.payoffs(self.players, &mut self.payoffs)?;
        }
        // Payoffs that the node lists now lie at `fresh`. They stay there only if the outcome is new.
        let cause = match (self.outcomes.get_mut(number).copied(), described) {
            (_, false) if number == 0 => return Ok(None),
            (_, true) if number == 0 => {
                "outcome 0 means no outcome and takes no payoffs; number it from 1".into()
            }
            (None, false) => format!("outcome {number} is not defined: its first node must list its payoffs"),
            (None, true) => {
                self.outcomes.insert(number, fresh);
                self.numbered_bytes += Numbered::<usize>::ITEM_BYTES;
                return Ok(Some(fresh));
            }
            (Some(known), _) => {
                let here = &self.payoffs[fresh..];
                let earlier = &self.payoffs[known..][..self.players];
                if !described || here == earlier {
                    self.payoffs.truncate(fresh);
                    return Ok(Some(known));
                }
                format!(
                    "mismatched outcome: outcome {number} pays {here:?} here and {earlier:?} earlier; \
                     give it another number"
                )
            }
        };
        Err(self.scanner.error(start, cause))
    }
}
