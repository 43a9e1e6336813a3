//! A hand that was played. Its history is saved beside the spot that was made for it, and the solution of that prices its decisions.

use std::fs;

use regretta::holdem::{HandHistory, Line, Spot};
use regretta::{Choice, Device, Solution, Stop, Target};
use serde::{Deserialize, Serialize};

use super::App;
use super::folder::failed;
use crate::failure::Failure;
use crate::text::names;
use crate::view::answer::{Answer, from_json, json};

pub(super) const ENDING: &str = ".hand";
/// More than a history may have.
const MOST_BYTES: u64 = 2 << 20;
const RIVER_TARGET: Target = Target::Percent(0.01);
const MOST_RIVER_ITERATIONS: u64 = 5000;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Review {
    names: [String; 2],
    hands: [Option<String>; 2],
    flop: Vec<String>,
    pot: f64,
    stacks: [f64; 2],
    steps: Vec<String>,
    /// Those of the players whose cards are known. It is empty before the solve.
    choices: Vec<Choice>,
}

impl Review {
    fn new(hand: &HandHistory, choices: Vec<Choice>) -> Self {
        Self {
            names: hand.names.clone(),
            hands: hand.hands.map(|hand| hand.map(|hand| hand.to_string())),
            flop: names(&hand.flop),
            pot: hand.pot,
            stacks: hand.stacks,
            steps: names(hand.line.steps()),
            choices,
        }
    }
}

pub(super) fn read(_: &App, body: &[u8]) -> Answer {
    Ok(json(&Review::new(&HandHistory::parse(&from_json::<String>(body)?)?, Vec::new())))
}

#[derive(Deserialize)]
pub(super) struct Titled {
    title: String,
}

pub(super) fn price(app: &App, Titled { title }: Titled) -> Answer {
    let history = app.folder.path(&format!("{title}{ENDING}"))?;
    let solved = app.folder.path(&format!("{title}.rgt"))?;
    if !history.metadata().is_ok_and(|file| file.is_file() && file.len() <= MOST_BYTES) {
        return Err(Failure::bad_input(format!("there is no history of one hand in `{title}{ENDING}`")));
    }
    if !solved.is_file() {
        return Err(Failure::bad_input(format!("the hand is not solved yet; solve the spot `{title}.toml`")));
    }
    let hand = HandHistory::parse(&fs::read_to_string(&history).map_err(failed(&history))?)?;
    let solution = Solution::<Spot>::load(solved, &app.job.limits)?;
    if (solution.game().board(), solution.game().pot()) != (&hand.flop, hand.pot) {
        return Err(Failure::bad_input(format!("`{title}.rgt` is the solution of another spot")));
    }
    let mut cursor = solution.cursor();
    let mut played = Line::default();
    let mut choices = Vec::new();
    for &step in hand.line.steps() {
        if let Some(cards) = cursor.player().and_then(|player| hand.hand(player)) {
            let mut choice = cursor.choice(cards, step)?;
            choice.line.clone_from(&played);
            choices.push(choice);
        }
        cursor = cursor.play(step)?;
        played.push(step);
        if step.is_deal() && cursor.board().len() == 5 {
            cursor = solve_river(app, &solution, &played)?.cursor();
        }
    }
    Ok(json(&Review::new(&hand, choices)))
}

/// One river counts for too little in the whole solve for its values to be exact, and it takes only a moment by itself.
fn solve_river(app: &App, solution: &Solution<Spot>, line: &Line) -> regretta::Result<Solution<Spot>> {
    let mut options = app.job.options();
    options.device = Device::Cpu;
    let mut stop = Stop::at_target(RIVER_TARGET);
    stop.iterations = Some(MOST_RIVER_ITERATIONS);
    regretta::solve(&solution.subgame(&line.to_string())?, &options, &stop)
}
