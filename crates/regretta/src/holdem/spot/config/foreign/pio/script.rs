//! Writes a spot as a script of PioSOLVER's, which builds the same tree.

use std::collections::BTreeMap;

use crate::holdem::symmetry::Symmetry;
use crate::holdem::{Action, BettingNode, Flops, Payout, Spot, SpotConfig, Step, Street};
use crate::{Error, NodeKind, Player, Result};

/// The largest amount that PioSOLVER holds.
const MOST_CHIPS: f64 = 65_535.0;
/// The board that is set for the lines after the flop of a preflop tree. Only its length counts.
const ANY_FLOP: &str = "AsKdQh";

/// A spot as PioSOLVER's commands.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Script {
    /// A header for PioViewer, and then the commands.
    pub text: String,
    /// The power of ten by which all amounts are multiplied, since PioSOLVER's are whole.
    pub scale: f64,
}

impl Spot {
    /// Writes a script that builds this tree in PioSOLVER, with its rake or its prizes. It leaves out any locks.
    ///
    /// # Errors
    ///
    /// If the spot is a subgame or has bunching or incentives, or its amounts cannot be made whole within 65,535 chips.
    pub fn to_pio_script(&self) -> Result<Script> {
        let config = self.config();
        let lacks = [
            (!config.after.is_empty(), "a subgame's line"),
            (!config.folded.is_empty(), "the ranges of players who have folded"),
            (self.has_incentives(), "incentives"),
        ];
        if let Some((_, what)) = lacks.into_iter().find(|&(has, _)| has) {
            return Err(Error::input(format!("a script for PioSOLVER has no place for {what}")));
        }
        let mut ends = Vec::new();
        collect_ends(&self.root(), &mut ends)?;
        let mut writer = Writer { spot: self, scale: scale(&config, &ends)?, rows: Vec::new() };
        writer.header(&config);
        if config.starts_preflop() {
            writer.preflop_tree(&config)?;
        } else {
            let board: String = config.board.iter().map(ToString::to_string).collect();
            writer.postflop_lines(&self.root(), &board, config.pot)?;
            writer.rows.push("build_tree".into());
        }
        writer.payout(&config, &ends);
        Ok(Script { text: writer.rows.join("\n") + "\n", scale: writer.scale })
    }
}

/// Lists the nodes at which the hand is over.
fn collect_ends(node: &BettingNode, ends: &mut Vec<BettingNode>) -> Result<()> {
    match node.kind() {
        NodeKind::Chance => collect_ends(&node.play(Step::AnyCard)?, ends),
        NodeKind::Decision(_) => {
            node.actions().into_iter().try_for_each(|action| collect_ends(&node.play(action)?, ends))
        }
        NodeKind::Fold | NodeKind::Showdown => {
            ends.push(node.clone());
            Ok(())
        }
    }
}

fn scale(config: &SpotConfig, ends: &[BettingNode]) -> Result<f64> {
    let [oop, ip] = &config.seats;
    let fixed = [config.pot, config.effective_stack(), oop.posted, ip.posted];
    let amounts = || fixed.into_iter().chain(ends.iter().flat_map(BettingNode::committed));
    let fits = |amount: f64| (amount - amount.round()).abs() < 1e-7 && amount <= MOST_CHIPS;
    let scale =
        (0..=4).map(|digits| 10_f64.powi(digits)).find(|scale| amounts().all(|amount| fits(amount * scale)));
    scale.ok_or_else(|| {
        Error::input(format!(
            "PioSOLVER counts whole chips up to {MOST_CHIPS}, and no power of ten makes the spot's amounts such; give it a larger `chip` or smaller amounts"
        ))
    })
}

struct Writer<'a> {
    spot: &'a Spot,
    scale: f64,
    rows: Vec<String>,
}

/// The lines of one tree, each as the totals of its actions.
#[derive(Default)]
struct Lines {
    added: Vec<String>,
    removed: Vec<String>,
    /// Where a preflop tree goes on with a flop.
    exits: Vec<BettingNode>,
}

impl Writer<'_> {
    fn chips(&self, amount: f64) -> f64 {
        (amount * self.scale).round()
    }

    fn header(&mut self, config: &SpotConfig) {
        let [oop, ip] = &config.seats;
        let mut keys = vec![
            ("Type", "NoLimit".into()),
            ("Range0", oop.range.spelled_out()),
            ("Range1", ip.range.spelled_out()),
        ];
        if !config.starts_preflop() {
            keys.push(("Board", joined(&config.board, " ")));
            keys.push(("Pot", self.chips(config.pot).to_string()));
            keys.push(("EffectiveStacks", self.chips(config.effective_stack()).to_string()));
        }
        if let Some(tournament) =
            config.payout.tournament().filter(|tournament| tournament.bounty == [0.0; 2])
        {
            let others = tournament.others.iter().map(|chips| chips * self.scale);
            let stacks: Vec<f64> =
                [oop, ip].map(|seat| self.chips(seat.stack)).into_iter().chain(others).collect();
            keys.extend([("ICM.Enabled", "True".into()), ("ICM.ICMFormat", "Pio ICM structure".into())]);
            keys.extend([
                ("ICM.Payouts", joined(&tournament.payouts, "\\n")),
                ("ICM.Stacks", joined(&stacks, "\\n")),
            ]);
        }
        self.rows.extend(keys.into_iter().map(|(key, value)| format!("#{key}#{value}")));
        for (seat, name) in config.seats.iter().zip(["OOP", "IP"]) {
            let weights: Vec<f32> = seat.range.weights().iter().map(|&weight| weight as f32).collect();
            self.rows.push(format!("set_range {name} {}", joined(&weights, " ")));
        }
    }

    fn preflop_tree(&mut self, config: &SpotConfig) -> Result<()> {
        let [oop, ip, dead] =
            [config.seats[0].posted, config.seats[1].posted, config.pot].map(|amount| self.chips(amount));
        self.rows.push(format!("set_eff_stack {}", self.chips(config.effective_stack())));
        self.rows.push(format!("set_pot {oop} {ip} {dead}"));
        let exits = self.lines(&self.spot.root(), "preflop_line")?;
        self.rows.push("build_preflop_tree".into());
        let flops = match &config.flops {
            Some(Flops::Subset(flops)) if !exits.is_empty() => flops.clone(),
            Some(all) if !exits.is_empty() => all.classes(&Symmetry::all()),
            _ => return Ok(()),
        };
        self.rows.push("reset_subset".into());
        self.rows.extend(
            flops
                .iter()
                .map(|(flop, weight)| format!("add_to_subset {weight} {}", joined(&flop.cards(), " "))),
        );
        for exit in exits {
            self.postflop_lines(
                &exit.play(Step::AnyFlop)?,
                ANY_FLOP,
                config.pot + 2.0 * exit.committed()[0],
            )?;
            self.rows.push(format!("add_schematic_tree {}", self.name(&exit)));
        }
        self.rows.push("add_all_flops".into());
        Ok(())
    }

    /// Names a node before the flop, where a total on the street is one since the root.
    fn name(&self, node: &BettingNode) -> String {
        let token = |step: &Step| match step {
            Step::Action(Action::Raise(total)) => format!(":b{}", self.chips(*total)),
            _ => ":c".into(),
        };
        format!("r:0{}", node.line().steps().iter().map(token).collect::<String>())
    }

    fn postflop_lines(&mut self, top: &BettingNode, board: &str, pot: f64) -> Result<()> {
        let stack = self.spot.summary().stack - top.committed()[0];
        self.rows.push(format!("set_board {board}"));
        self.rows.push(format!("set_eff_stack {}", self.chips(stack)));
        self.rows.push(format!("set_pot 0 0 {}", self.chips(pot)));
        self.lines(top, "line").map(drop)
    }

    /// Writes the commands for a `kind` of line, and returns the exits.
    fn lines(&mut self, top: &BettingNode, kind: &str) -> Result<Vec<BettingNode>> {
        let before = if top.street() == Street::Preflop { 0.0 } else { top.committed()[0] };
        let mut lines = Lines::default();
        self.collect_lines(top, before, "", &mut lines)?;
        if lines.added.is_empty() && top.street() > Street::Preflop {
            lines.added.push(" 0".into());
        }
        self.rows.push(format!("clear_{kind}s"));
        self.rows.extend(lines.added.iter().map(|line| format!("add_{kind}{line}")));
        self.rows.extend(lines.removed.iter().map(|line| format!("remove_{kind}{line}")));
        Ok(lines.exits)
    }

    /// Adds the longest lines that end in a wager, and removes the checks, calls and folds that the tree lacks. The totals leave
    /// out what was put in `before` the tree's top.
    fn collect_lines(&self, node: &BettingNode, before: f64, line: &str, lines: &mut Lines) -> Result<()> {
        let player = match node.kind() {
            NodeKind::Decision(Player(player)) => player,
            NodeKind::Chance if node.street() > Street::Preflop => {
                return self.collect_lines(&node.play(Step::AnyCard)?, before, line, lines);
            }
            NodeKind::Chance => {
                lines.exits.push(node.clone());
                return Ok(());
            }
            NodeKind::Fold | NodeKind::Showdown => return Ok(()),
        };
        let after = |total: f64| format!("{line} {}", self.chips(total - before));
        let actions = node.actions();
        let [own, opponents] = [player, 1 - player].map(|seat| node.committed()[seat]);
        if own < opponents && !actions.contains(&Action::Fold) {
            lines.removed.push(after(own));
        }
        if !actions.contains(&Action::Check) && !actions.contains(&Action::Call) {
            lines.removed.push(after(opponents));
        }
        for action in actions {
            let child = node.play(action)?;
            let total = child.committed()[player];
            let added = lines.added.len();
            self.collect_lines(&child, before, &after(total), lines)?;
            if total > opponents && lines.added.len() == added {
                lines.added.push(after(total));
            }
        }
        Ok(())
    }

    fn payout(&mut self, config: &SpotConfig, ends: &[BettingNode]) {
        match &config.payout {
            Payout::Chips { rake: None } => {}
            Payout::Chips { rake: Some(rake) } => {
                let cap = rake.cap.map_or(MOST_CHIPS, |cap| cap * self.scale);
                self.rows.push(format!("set_rake {} {cap}", rake.rate));
            }
            Payout::Tournament(_) | Payout::Utility(_) => {
                self.rows.push("reset_icm_tables".into());
                let stacks = config.seats.each_ref().map(|seat| self.chips(seat.stack));
                for (seat, name) in ["OOP", "IP"].into_iter().enumerate() {
                    for (won, value) in self.utility(config, seat, ends) {
                        self.rows.push(format!("set_icm_point {name} {} {value}", stacks[seat] + won as f64));
                    }
                }
                self.rows.push(format!("set_icm {} {}", stacks[0], stacks[1]));
            }
        }
    }

    /// Returns a seat's value by the chips that it wins, for every way in which the hand can end and for the start.
    fn utility(&self, config: &SpotConfig, seat: usize, ends: &[BettingNode]) -> BTreeMap<i64, f64> {
        let half = self.chips(config.pot) / 2.0;
        let value_of = |won: f64| (won as i64, self.spot.data.pricing().value_of(seat, won / self.scale));
        let mut points = BTreeMap::from([0.0, half.floor(), half.ceil()].map(value_of));
        for end in ends {
            let matched = end.committed()[0].min(end.committed()[1]);
            let won = self.chips(config.pot + matched) as i64;
            if !points.contains_key(&won) || won == half.ceil() as i64 {
                let payoffs = self.spot.data.payoffs(matched)[seat];
                points.extend([(won, payoffs.win), (-self.chips(matched) as i64, payoffs.lose)]);
            }
        }
        points
    }
}

fn joined(items: &[impl ToString], between: &str) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(between)
}
