//! `regretta compare`

use std::borrow::Cow;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use regretta::compare::{Comparison, HandComparison, Pair, PlayerComparison, Rounding};
use regretta::holdem::Range;
use regretta::{AnySolution, Device, Options, Player, SaveOptions};
use serde::Serialize;

use crate::arguments::Memory;
use crate::failure::{BAD_INPUT, Failure};
use crate::print::{self, Base};
use crate::text::{self, printable, row};
use crate::values::threads;

/// How many of each player's hands the text lists, unless it is told which.
const LISTED_HANDS: usize = 10;

#[derive(Args)]
pub(crate) struct Compare {
    /// A solution, as `solve --out` saves it
    #[arg(value_name = "A.rgt")]
    a: PathBuf,
    /// A solution of the same situation. Its sizes, locks and leaks may differ
    #[arg(value_name = "B.rgt", required_unless_present = "round", conflicts_with_all = ["round", "player", "out"])]
    b: Option<PathBuf>,
    /// For a spot: list these hands, such as 'AK, QQ+' or all [default: those that change most, or in JSON all]
    #[arg(long, value_name = "RANGE")]
    hands: Option<Range>,
    /// auto, cpu, cuda, cuda:N, or reference for the plain, slow engine
    #[arg(long, default_value_t)]
    device: Device,
    /// The most CPU threads to use [default: the cores that the process may use]
    #[arg(long, value_name = "N", value_parser = threads, allow_hyphen_values = true)]
    threads: Option<NonZeroUsize>,
    #[command(flatten)]
    memory: Memory,
    /// Print one JSON object on one line
    #[arg(long)]
    json: bool,
    /// In the place of B, take A with its frequencies rounded to multiples of this, such as 1/2 or 25%
    #[arg(long, value_name = "STEP", allow_hyphen_values = true, help_heading = "Rounding")]
    round: Option<Rounding>,
    /// Round only this player's strategy: oop, ip, or a number from 0
    #[arg(long, value_parser = player, help_heading = "Rounding")]
    player: Option<Player>,
    /// Save the rounded solution to this .rgt file
    #[arg(long, value_name = "FILE", help_heading = "Rounding")]
    out: Option<PathBuf>,
    /// Replace that file whatever it holds
    #[arg(long, requires = "out", help_heading = "Rounding")]
    overwrite: bool,
}

fn player(text: &str) -> Result<Player, &'static str> {
    match text.trim().to_ascii_lowercase().as_str() {
        "oop" => Ok(Player(0)),
        "ip" => Ok(Player(1)),
        number => number.parse().map(Player).map_err(|_| "write oop, ip, or a player's number from 0"),
    }
}

/// The JSON of `compare`.
#[derive(Serialize)]
struct Answer<'a> {
    a: Cow<'a, str>,
    /// A rounded solution that is not saved has no name.
    b: Option<Cow<'a, str>>,
    #[serde(flatten)]
    comparison: Comparison,
    #[serde(skip_serializing_if = "Option::is_none")]
    rounding_costs: Option<Vec<f64>>,
}

pub(crate) fn run(arguments: &Compare, out: &mut dyn Write) -> Result<(), Failure> {
    let mut options = Options::with_limits(arguments.memory.limits());
    options.device = arguments.device;
    options.threads = arguments.threads;
    let a = load(&arguments.a, &options)?;
    if arguments.hands.is_some() && matches!(a, AnySolution::Tree(_)) {
        return Err(Failure::new(BAD_INPUT, "only a hold'em spot has hands"));
    }
    let (b, rounding_costs) = match (&arguments.b, arguments.round) {
        (Some(file), _) => (load(file, &options)?, None),
        (None, rounding) => {
            let mut rounding = rounding.expect("the arguments have B or a rounding");
            rounding.player = arguments.player;
            let rounded = a.round(&rounding, &options)?;
            if let Some(file) = &arguments.out {
                let mut save = SaveOptions::default();
                save.overwrite = arguments.overwrite;
                save.threads = arguments.threads;
                rounded.solution.save_with(file, &save)?;
            }
            (rounded.solution, Some(rounded.costs))
        }
    };

    let mut answer = Answer {
        a: arguments.a.to_string_lossy(),
        b: arguments.b.as_deref().or(arguments.out.as_deref()).map(Path::to_string_lossy),
        comparison: a.compare(&b, &options)?,
        rounding_costs,
    };
    for player in &mut answer.comparison.players {
        player
            .hands
            .retain(|hand| arguments.hands.as_ref().is_none_or(|range| range.weight(hand.combo) > 0.0));
    }
    if arguments.json {
        return Ok(text::write_json(out, &answer)?);
    }
    writeln!(out, "A is {}, with the exploitability {}", printable(&answer.a), print::exploitability(&a))?;
    let name = match (&answer.b, arguments.round) {
        (Some(file), None) => printable(file).to_string(),
        (Some(file), Some(_)) => format!("A rounded and saved to {}", printable(file)),
        (None, _) => "A rounded".into(),
    };
    writeln!(out, "B is {name}, with the exploitability {}", print::exploitability(&b))?;
    Ok(Page { answer: &answer, base: Base::of(&a), lists_all_hands: arguments.hands.is_some() }.write(out)?)
}

fn load(file: &Path, options: &Options) -> Result<AnySolution, Failure> {
    if !AnySolution::is_solution_file(file) {
        let message = "`compare` reads solutions; make one with `solve --out FILE.rgt`";
        return Err(Failure::new(BAD_INPUT, format!("{}: {message}", file.display())));
    }
    Ok(AnySolution::load(file, &options.limits)?)
}

/// A comparison as text.
struct Page<'a> {
    answer: &'a Answer<'a>,
    base: Base,
    lists_all_hands: bool,
}

impl Page<'_> {
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let Comparison { players, notes, .. } = &self.answer.comparison;
        for (index, player) in players.iter().enumerate() {
            let opponent = if players.len() == 2 {
                printable(&players[1 - index].name).to_string()
            } else {
                "others".into()
            };
            writeln!(out)?;
            self.write_values(out, player, &opponent)?;
            writeln!(out, "{}", self.verdict(index, player))?;
            if !player.hands.is_empty() {
                writeln!(out)?;
                self.write_hands(out, player, &opponent)?;
            }
        }
        if !notes.is_empty() {
            writeln!(out, "\n{}", notes.join("\n"))?;
        }
        if players.iter().any(|player| !player.hands.is_empty()) {
            writeln!(
                out,
                "\nA hand's own EV moves with the opponent's strategy, and differs even between equilibria. What its play \
                 loses\nis the difference against one opponent."
            )?;
        }
        if !self.lists_all_hands && players.iter().any(|player| player.hands.len() > LISTED_HANDS) {
            writeln!(out, "These are the hands whose EVs change most; `--hands all` lists every one.")?;
        }
        Ok(())
    }

    fn write_values(&self, out: &mut dyn Write, player: &PlayerComparison, opponent: &str) -> io::Result<()> {
        let mut pairs = vec![
            ("in its own solution".to_string(), player.values.own),
            (format!("against A's {opponent}"), player.values.against_a),
            (format!("against B's {opponent}"), player.values.against_b),
            ("against a best response".into(), player.against_best_response),
        ];
        if !has_figure(&player.against_best_response) {
            pairs.push((format!("what {opponent}'s best response gets"), player.opponents_best_response));
        }
        let title = format!("{}'s EV", printable(&player.name));
        let mut rows = vec![row![title, "A", "B", "B - A", format!("of {}", self.base.name)]];
        for (label, pair) in pairs.iter().filter(|(_, pair)| has_figure(pair)) {
            rows.push([row![format!("  {label}")], self.cells(pair)].concat());
        }
        text::table(out, 1, &rows)
    }

    /// Says what the player's figures come to, and how far that can be trusted.
    fn verdict(&self, index: usize, player: &PlayerComparison) -> String {
        let Answer { comparison, rounding_costs, .. } = self.answer;
        let name = printable(&player.name);
        let [least, most] = player.exact_difference;
        if let Some(cost) = rounding_costs.as_ref().map(|costs| costs[index]).filter(|cost| !cost.is_nan()) {
            let share = per_cent(100.0 * cost / self.base.size);
            let cost = self.amount(cost);
            let (share, base) = (share.trim_start_matches('+'), self.base.name);
            return format!(
                "Rounding {name}'s strategy gives the best response to it {cost} more ({share} of {base})."
            );
        }
        if comparison.same_game {
            return "A and B are of the same game, so judge them by the rows in which both meet the same opposition.".into();
        }
        if least.is_nan() {
            let Pair { a, b, .. } = comparison.exploitability;
            let guide = self.amount((a + b) * comparison.players.len() as f64);
            return format!(
                "The payoffs have no constant sum, so nothing bounds the error. As a guide, distrust a first row's \
                 difference of under {guide}."
            );
        }
        let finding = if most < 0.0 {
            format!("B's game is worse for {name}")
        } else if least > 0.0 {
            format!("B's game is better for {name}")
        } else {
            format!("These solves cannot tell which game is better for {name}")
        };
        format!(
            "{finding}: solved exactly, the two would differ by {} to {}.",
            self.change(least),
            self.change(most)
        )
    }

    fn write_hands(&self, out: &mut dyn Write, player: &PlayerComparison, opponent: &str) -> io::Result<()> {
        let mut hands: Vec<&HandComparison> = player.hands.iter().rev().collect();
        if !self.lists_all_hands {
            // A hand that is never dealt has no value, and comes last.
            let change = |hand: &HandComparison| hand.values.own.difference.abs().max(-1.0);
            hands.sort_by(|one, other| change(other).total_cmp(&change(one)));
            hands.truncate(LISTED_HANDS);
        }
        let against = |side: &str| format!("B - A against {side}'s {opponent}");
        let mut rows = vec![row!["", "dealt", "A", "B", "B - A", "of the pot", against("A"), against("B")]];
        for HandComparison { combo, probability, values, .. } in hands {
            let mut row = row![format!("  {combo}"), format!("{:.2}%", 100.0 * probability)];
            row.extend(self.cells(&values.own));
            row.extend([values.against_a, values.against_b].map(|pair| self.change(pair.difference)));
            rows.push(row);
        }
        text::table(out, 1, &rows)
    }

    fn cells(&self, pair: &Pair) -> Vec<String> {
        vec![
            self.amount(pair.a),
            self.amount(pair.b),
            self.change(pair.difference),
            per_cent(pair.difference_pct),
        ]
    }

    /// Amounts get as many decimals as five digits of the pot take.
    fn decimals(&self) -> usize {
        (4.0 - self.base.size.log10().floor()).clamp(1.0, 12.0) as usize
    }

    fn amount(&self, amount: f64) -> String {
        signed(amount, self.decimals()).trim_start_matches('+').into()
    }

    fn change(&self, amount: f64) -> String {
        signed(amount, self.decimals())
    }
}

fn has_figure(pair: &Pair) -> bool {
    !(pair.a.is_nan() && pair.b.is_nan())
}

fn per_cent(number: f64) -> String {
    signed(number, 2) + if number.is_nan() { "" } else { "%" }
}

/// Writes a number with its sign, unless it shows as zero. No number is a dash.
fn signed(number: f64, decimals: usize) -> String {
    let text = format!("{number:+.decimals$}");
    match text.parse::<f64>() {
        Ok(0.0) => text[1..].into(),
        _ if number.is_nan() => "-".into(),
        _ => text,
    }
}
