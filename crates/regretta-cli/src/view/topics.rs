//! Opens a file that is viewed, and routes the questions that it answers.

use std::path::Path;
use std::sync::Arc;

use axum::Router;
use axum::extract::{self, State};
use axum::routing::{MethodRouter, get};
use regretta::holdem::Spot;
use regretta::job::SolveSummary;
use regretta::report::Report;
use regretta::{AnySolution, Derivation, GameTree, Limits, Player, Solution, Solvable};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::answer::{Answer, NoQuery, Viewed, json, respond, topic};
use super::kept::Kept;
use super::{report, spot, tree};
use crate::failure::Failure;
use crate::print::{Base, players};
use crate::show::Shown;

const REPORT_EXTENSIONS: [&str; 3] = ["csv", "tsv", "txt"];

/// A question to a spot's solution.
pub(crate) type Reading = Box<dyn FnOnce(&Viewed<Solution<Spot>>) -> Answer + Send>;

/// Some solutions of spots, of which a key names one.
pub(crate) trait Solutions: Send + Sync + 'static {
    fn read(&self, key: &str, reading: Reading) -> Answer;
}

/// The page calls the file by `name`. Any file that it names in turn must be within the canonical folder `confined_to`.
pub(crate) fn open(
    path: &Path,
    name: &str,
    limits: Limits,
    confined_to: Option<&Path>,
) -> Result<Router, Failure> {
    let name = name.to_owned();
    if AnySolution::is_solution_file(path) {
        return Ok(match AnySolution::load(path, &limits)? {
            AnySolution::Spot(contents) => {
                // Up to the flop and without bunching, all nodes of the root's street share the work for its equities.
                if contents.game().board().len() <= 3 && contents.game().config().folded.is_empty() {
                    contents.as_solved().cursor().equity(Player(0))?;
                }
                spot_topics().with_state(Arc::new(Viewed { name, contents }))
            }
            AnySolution::Tree(contents) => tree_topics().with_state(Arc::new(Viewed { name, contents })),
        });
    }
    let extension = path.extension().unwrap_or_default();
    if !REPORT_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
        let cause =
            "`view` reads a solution or a flop report (.csv); make a solution with `solve --out FILE.rgt`";
        return Err(Failure::bad_input(format!("{name}: {cause}")));
    }
    let contents = Report::load(path)?;
    let rows = topics_by_key(Arc::new(Kept::new(&contents, path, limits, confined_to)));
    Ok(report_topics().with_state(Arc::new(Viewed { name, contents })).nest("/rows", rows))
}

fn spot_topics() -> Router<Arc<Viewed<Solution<Spot>>>> {
    Router::new()
        .route("/about", topic(|file, NoQuery {}| about_solution(file, "spot")))
        .route("/definition", topic(spot::definition))
        .route("/place", topic(spot::place))
        .route("/outline", topic(spot::outline))
        .route("/choice", topic(spot::choice))
}

/// Routes the topics of a spot behind each key.
pub(crate) fn topics_by_key(solutions: Arc<dyn Solutions>) -> Router {
    fn by_key<Q: DeserializeOwned + Send + 'static>(
        answer: fn(&Viewed<Solution<Spot>>, Q) -> Answer,
    ) -> MethodRouter<Arc<dyn Solutions>> {
        get(
            async move |State(solutions): State<Arc<dyn Solutions>>,
                        extract::Path(key): extract::Path<String>,
                        query| {
                respond(query, move |query| solutions.read(&key, Box::new(move |file| answer(file, query))))
                    .await
            },
        )
    }
    Router::new()
        .route("/{key}/about", by_key(|file, NoQuery {}| about_solution(file, "spot")))
        .route("/{key}/definition", by_key(spot::definition))
        .route("/{key}/place", by_key(spot::place))
        .route("/{key}/outline", by_key(spot::outline))
        .route("/{key}/choice", by_key(spot::choice))
        .with_state(solutions)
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
    #[cfg_attr(test, ts(type = "{ kind: 'safe' | 'rounded' | 'sampled' | 'given', only?: Maybe } | null"))]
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
