//! The one file that is viewed, and the questions that it answers.

use std::path::Path;

use regretta::job::Summary;
use regretta::{AnySolution, Solution, Solvable};
use serde_json::{Value, json};

use super::query::Query;
use super::{report, spot, tree};
use crate::arguments::{Memory, has_extension};
use crate::failure::{BAD_INPUT, Failure};
use crate::print::{Base, players};

pub(super) struct Subject {
    name: String,
    contents: Contents,
}

enum Contents {
    Solution(AnySolution),
    Report(report::Report),
}

impl Subject {
    pub(super) fn open(path: &Path, memory: &Memory) -> Result<Self, Failure> {
        let name = path.to_string_lossy().into_owned();
        let refuse = |cause: &str| Failure::new(BAD_INPUT, format!("{name}: {cause}"));
        let contents = if AnySolution::is_solution_file(path) {
            Contents::Solution(AnySolution::load(path, &memory.limits())?)
        } else if ["csv", "tsv", "txt"].iter().any(|extension| has_extension(path, extension)) {
            if memory.is_given() {
                let message = "--memory-limit is for a solution, and a report takes none; leave it out";
                return Err(Failure::new(BAD_INPUT, message));
            }
            Contents::Report(report::Report::read(path)?)
        } else {
            return Err(refuse(
                "`view` reads a solution or a flop report (.csv); make a solution with `solve --out FILE.rgt`",
            ));
        };
        Ok(Self { name, contents })
    }

    /// `None` if there is no such topic.
    pub(super) fn answer(&self, topic: &str, query: Query<'_>) -> Option<Result<Value, Failure>> {
        let name = &self.name;
        Some(match (&self.contents, topic) {
            (Contents::Report(report), "about") => {
                Ok(json!({ "kind": "report", "game": name, "report": report.page() }))
            }
            (Contents::Report(report), "totals") => {
                let [suits, pairing, straights, high] =
                    ["suits", "pairing", "straights", "high"].map(|field| query.text(field).into_owned());
                Ok(json!(report.totals(&report::Filter { suits, pairing, straights, high })))
            }
            (Contents::Report(_), _) => return None,
            (Contents::Solution(solution), _) => match (solution, topic) {
                (AnySolution::Spot(solution), "about") => Ok(about(solution, name, "spot")),
                (AnySolution::Spot(solution), "definition") => Ok(spot::definition(solution.game())),
                (AnySolution::Spot(solution), "place") => spot::place(solution, name, query),
                (AnySolution::Spot(solution), "outline") => spot::outline(solution, query),
                (AnySolution::Tree(solution), "about") => Ok(about(solution, name, "tree")),
                (AnySolution::Tree(solution), "definition") => Ok(tree::definition(solution.game())),
                (AnySolution::Tree(solution), "history") => tree::history(solution, name, query),
                (AnySolution::Tree(solution), "infosets") => tree::search(solution, name, query),
                _ => return None,
            },
        })
    }
}

fn about<G: Solvable>(solution: &Solution<G>, name: &str, kind: &str) -> Value {
    let history = solution
        .history()
        .iter()
        .map(|point| json!({ "iteration": point.iteration, "exploitability": point.exploitability() }));
    let any = solution.to_any();
    let mut about = json!(Summary::new(&any));
    about["game"] = name.into();
    about["kind"] = kind.into();
    about["players"] = players(&any).into();
    about["base"] = json!(Base::of(&any));
    about["history"] = history.collect();
    about
}
