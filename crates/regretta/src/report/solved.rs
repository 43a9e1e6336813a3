//! What a report keeps of each board's solution, and how those pieces become one report.

use serde::{Deserialize, Serialize};

use super::agenda::check_node;
use super::{ClassFigures, Figures, Report, ReportOptions, Row};
use crate::holdem::leak::Holding;
use crate::holdem::{Card, HandClass, Line, Spot, Step};
use crate::{Cursor, Player, Result, Solution};

/// Any less is the rounding of none.
const LEAST_EQUITY: f64 = 1e-9;

/// One board's result, before the other boards are known.
#[derive(Serialize, Deserialize)]
pub(super) struct SolvedBoard {
    /// One for each run-out on which play comes to the node. Their frequencies are those of `lines`, and their probabilities
    /// are not yet divided by the sum of all.
    pub rows: Vec<Row>,
    /// The line to the node, with each action in chips.
    pub node: Line,
    /// The lines that this board has.
    pub lines: Vec<Line>,
    /// How many decisions are locked.
    pub locks: usize,
}

impl SolvedBoard {
    /// Reads a solution as a board of this `weight` in the list.
    pub(super) fn of(solution: &Solution<Spot>, weight: f64, options: &ReportOptions) -> Result<Self> {
        let root = solution.as_solved().cursor();
        let node = check_node(solution.game(), &options.line)?;
        let mut board = Self { rows: Vec::new(), node, lines: Vec::new(), locks: solution.game().locks() };
        let probability = probability(solution.game(), &root, weight);
        for_each_runout(&root, options.line.steps(), &mut |node| {
            let (lines, frequencies) = frequencies(node)?;
            let [values, equity] = values_and_equity(solution, node)?;
            if !values.iter().chain(&equity).all(|figure| figure.is_finite()) {
                // Play never comes here.
                return Ok(());
            }
            // A file without rivers has no figure of its own, so that of its solve stands in.
            let own = Some(solution.exploitability()).filter(|exploitability| !exploitability.is_nan());
            let exploitability =
                own.or(solution.history().last().map(|last| last.exploitability())).unwrap_or(0.0);
            let figures = Figures {
                weight,
                values,
                equity,
                eqr: [0, 1]
                    .map(|player| realisation(solution.game(), node, player, values[player], equity[player])),
                reach: node.matchups() / root.matchups(),
                exploitability,
                exploitability_pct_pot: 100.0 * exploitability / solution.game().pot_value(),
                iterations: solution.iterations(),
                stopped_by: solution.stopped_by().to_string(),
                frequencies,
                classes: if options.classes { classes(node)? } else { Vec::new() },
                probability: probability * node.reach(),
            };
            board.rows.push(Row { board: node.board().to_vec(), solution: None, figures });
            board.lines = lines;
            Ok(())
        })?;
        Ok(board)
    }
}

/// Returns a number that is proportional to how likely a spot's board is, given that the players hold hands of their ranges.
///
/// A board is dealt from 48 cards, and not 52, to each pair of hands that it leaves. That matters only in a list
/// with several streets: there a board that blocks an average share of the pairs counts by its weight, on any
/// street.
fn probability(spot: &Spot, root: &Cursor, weight: f64) -> f64 {
    let pairs = root.matchups() * spot.data.bunching.as_ref().map_or(1.0, |folded| folded.odds_of_board());
    let left = (0..spot.board().len()).map(|dealt| (Card::COUNT - dealt) as f64);
    weight * pairs * left.map(|left| left / (left - 4.0)).product::<f64>()
}

/// Calls `visit` at the end of some steps, on every run-out that they allow.
fn for_each_runout(
    cursor: &Cursor,
    steps: &[Step],
    visit: &mut dyn FnMut(&Cursor) -> Result<()>,
) -> Result<()> {
    match *steps {
        [] => visit(cursor),
        [Step::AnyCard, ref later @ ..] => cursor
            .cards()
            .into_iter()
            .rev()
            .try_for_each(|card| for_each_runout(&cursor.play(card)?, later, visit)),
        [step, ..] if cursor.rules_out(step) => Ok(()),
        [step, ref later @ ..] => for_each_runout(&cursor.play(step)?, later, visit),
    }
}

/// Returns the actions at a node and the replies to each, with their frequencies.
fn frequencies(node: &Cursor) -> Result<(Vec<Line>, Vec<Option<f64>>)> {
    let children = node.children().collect::<Result<Vec<_>>>()?;
    let mut lines = Vec::new();
    let mut frequencies = Vec::new();
    for decision in std::iter::once(node).chain(&children) {
        frequencies.extend(decision.frequencies()?.into_iter().map(Some));
        let before = &decision.line().steps()[node.line().steps().len()..];
        lines.extend(
            decision
                .actions()
                .into_iter()
                .map(|action| before.iter().copied().chain([action.into()]).collect::<Line>()),
        );
    }
    Ok((lines, frequencies))
}

/// What a player has put in before the node no longer counts against the value.
fn values_and_equity(solution: &Solution<Spot>, node: &Cursor) -> Result<[[f64; 2]; 2]> {
    let sunk = if solution.game().payout().is_in_chips() { node.committed() } else { [0.0; 2] };
    let of = |seat: usize| -> Result<[f64; 2]> {
        let player = Player(seat);
        if node.line().is_empty() {
            return Ok([solution.values()[seat] + sunk[seat], solution.equity()[seat]]);
        }
        Ok([
            node.mean(player, &node.values(player)?)? + sunk[seat],
            node.mean(player, &node.equity(player)?)?,
        ])
    };
    let [[oop_value, oop_equity], [ip_value, ip_equity]] = [of(0)?, of(1)?];
    Ok([[oop_value, ip_value], [oop_equity, ip_equity]])
}

fn realisation(spot: &Spot, node: &Cursor, seat: usize, value: f64, equity: f64) -> Option<f64> {
    let committed = node.committed();
    let chips = if spot.payout().is_in_chips() {
        value
    } else {
        spot.in_chips(Player(seat), value) + committed[seat]
    };
    let matched_pot = node.pot() + committed[seat] - committed[1 - seat];
    Some(chips / (equity * matched_pot)).filter(|realised| realised.is_finite() && equity > LEAST_EQUITY)
}

fn classes(node: &Cursor) -> Result<Vec<ClassFigures>> {
    let player = node.player().ok_or_else(|| node.nobody_acts())?;
    let strategy = node.strategy()?;
    let probabilities = node.probabilities(player)?;
    let classed = node
        .combos(player)?
        .into_iter()
        .map(|combo| Ok((combo.index(), HandClass::of(combo, node.board())?)));
    let classed = classed.collect::<Result<Vec<_>>>()?;
    let figures = |holding: Holding| {
        let hands =
            || classed.iter().filter(move |(_, class)| holding.includes(*class)).map(|&(combo, _)| combo);
        let share = hands().fold(0.0, |share, combo| share + probabilities[combo]);
        let frequency = |row: &Vec<f64>| {
            (share > 0.0).then(|| hands().map(|combo| probabilities[combo] * row[combo]).sum::<f64>() / share)
        };
        ClassFigures { share, frequencies: strategy.iter().map(frequency).collect() }
    };
    Ok(Holding::all().map(figures).collect())
}

impl Report {
    /// Gives all rows the same lines, and probabilities that add up to 1.
    pub(super) fn assemble(boards: &[&SolvedBoard], node: &Line, spot: u32) -> Self {
        let node = boards.first().map_or(node, |first| &first.node).clone();
        let mut report = Self { node, lines: Vec::new(), rows: Vec::new(), spot: Some(spot) };
        for line in boards.iter().flat_map(|board| &board.lines) {
            if !report.lines.contains(line) {
                report.lines.push(line.clone());
            }
        }
        report.lines.sort_by_key(|line| line.steps().len());
        let whole: f64 = boards.iter().flat_map(|board| &board.rows).map(|row| row.figures.probability).sum();
        for board in boards {
            let aligned = |own: &[Option<f64>], lines: &[Line]| {
                lines
                    .iter()
                    .map(|line| *board.lines.iter().zip(own).find(|&(own, _)| own == line)?.1)
                    .collect()
            };
            for mut row in board.rows.iter().cloned() {
                let Figures { frequencies, classes, probability, .. } = &mut row.figures;
                *frequencies = aligned(frequencies, &report.lines);
                classes
                    .iter_mut()
                    .for_each(|class| class.frequencies = aligned(&class.frequencies, report.actions()));
                *probability /= whole;
                report.rows.push(row);
            }
        }
        report
    }
}
