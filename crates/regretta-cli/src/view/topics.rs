//! Opens the one file that is viewed, and routes the questions that it answers.

use std::path::Path;
use std::sync::Arc;

use axum::Router;
use regretta::holdem::Spot;
use regretta::job::SolveSummary;
use regretta::report::Report;
use regretta::{AnySolution, Derivation, GameTree, Solution, Solvable};
use serde::Serialize;

use super::answer::{Answer, NoQuery, Viewed, json, topic};
use super::kept::{Kept, topic_of_row};
use super::{report, spot, tree};
use crate::arguments::Memory;
use crate::failure::{BAD_INPUT, Failure};
use crate::print::{Base, players};
use crate::show::Shown;

const REPORT_EXTENSIONS: [&str; 3] = ["csv", "tsv", "txt"];

pub(super) fn open(path: &Path, memory: &Memory) -> Result<Router, Failure> {
    let name = path.to_string_lossy().into_owned();
    if AnySolution::is_solution_file(path) {
        return Ok(match AnySolution::load(path, &memory.limits())? {
            AnySolution::Spot(contents) => spot_topics().with_state(Arc::new(Viewed { name, contents })),
            AnySolution::Tree(contents) => tree_topics().with_state(Arc::new(Viewed { name, contents })),
        });
    }
    let extension = path.extension().unwrap_or_default();
    if !REPORT_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
        let cause =
            "`view` reads a solution or a flop report (.csv); make a solution with `solve --out FILE.rgt`";
        return Err(Failure::new(BAD_INPUT, format!("{name}: {cause}")));
    }
    let contents = Report::load(path)?;
    let rows = row_topics().with_state(Arc::new(Kept::new(&contents, path, memory.limits())));
    Ok(report_topics().with_state(Arc::new(Viewed { name, contents })).merge(rows))
}

fn spot_topics() -> Router<Arc<Viewed<Solution<Spot>>>> {
    Router::new()
        .route("/about", topic(|file, NoQuery {}| about_solution(file, "spot")))
        .route("/definition", topic(spot::definition))
        .route("/place", topic(spot::place))
        .route("/outline", topic(spot::outline))
}

fn row_topics() -> Router<Arc<Kept>> {
    Router::new()
        .route("/rows/{row}/about", topic_of_row(|file, NoQuery {}| about_solution(file, "spot")))
        .route("/rows/{row}/definition", topic_of_row(spot::definition))
        .route("/rows/{row}/place", topic_of_row(spot::place))
        .route("/rows/{row}/outline", topic_of_row(spot::outline))
}

fn tree_topics() -> Router<Arc<Viewed<Solution<GameTree>>>> {
    Router::new()
        .route("/about", topic(|file, NoQuery {}| about_solution(file, "tree")))
        .route("/definition", topic(tree::definition))
        .route("/history", topic(tree::history))
        .route("/infosets", topic(tree::search))
}

fn report_topics() -> Router<Arc<Viewed<Report>>> {
    Router::new().route("/about", topic(report::about)).route("/filtered", topic(report::filtered))
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Solved<'a> {
    #[serde(flatten)]
    summary: Shown<'a, SolveSummary>,
    #[cfg_attr(test, ts(type = "'spot' | 'tree'"))]
    kind: &'static str,
    players: Vec<String>,
    base: Base,
    history: Vec<Point>,
    compact: bool,
    incentives: bool,
    #[cfg_attr(test, ts(type = "{ kind: 'safe' | 'rounded', only?: Maybe } | null"))]
    derivation: Option<Derivation>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Point {
    iteration: u64,
    exploitability: f64,
}

fn about_solution<G: Solvable>(file: &Viewed<Solution<G>>, kind: &'static str) -> Answer {
    let solution = file.contents.to_any();
    let points = file.contents.history().iter();
    Ok(json(&Solved {
        summary: Shown { game: &file.name, fields: SolveSummary::new(&solution) },
        kind,
        players: players(&solution),
        base: Base::of(&solution),
        history: points
            .map(|point| Point { iteration: point.iteration, exploitability: point.exploitability() })
            .collect(),
        compact: solution.is_compact(),
        incentives: matches!(&solution, AnySolution::Spot(solution) if solution.game().has_incentives()),
        derivation: file.contents.derivation(),
    }))
}
