//! The one file that is viewed, and the questions that it answers.

use std::path::Path;

use regretta::internal::EitherSolution;
use regretta::internal::disk::has_extension;
use regretta::{AnySolution, Solution};
use serde_json::{Value, json};

use super::query::Query;
use super::{report, spot, tree};
use crate::arguments::Memory;
use crate::failure::{BAD_INPUT, Failure};
use crate::report::{Kind, summary};

pub(super) struct Subject {
    name: String,
    contents: Contents,
}

enum Contents {
    Solution(EitherSolution),
    Report(Value),
}

impl Subject {
    pub(super) fn open(path: &Path, memory: &Memory) -> Result<Self, Failure> {
        let name = path.to_string_lossy().into_owned();
        let refuse = |cause: &str| Failure::new(BAD_INPUT, format!("{name}: {cause}"));
        let contents = if AnySolution::is_solution_file(path) {
            Contents::Solution(EitherSolution::load(path, &memory.limits())?)
        } else if ["csv", "tsv", "txt"].iter().any(|extension| has_extension(path, extension)) {
            if memory.is_given() {
                let message = "--memory-limit is for a solution, and a report takes none; leave it out";
                return Err(Failure::new(BAD_INPUT, message));
            }
            Contents::Report(report::read(path).map_err(|cause| refuse(&cause))?)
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
                Ok(json!({ "kind": "report", "game": name, "report": report }))
            }
            (Contents::Report(_), _) => return None,
            (Contents::Solution(solution), _) => match (solution, topic) {
                (EitherSolution::Spot(solution), "about") => Ok(about(solution, name, "spot")),
                (EitherSolution::Spot(solution), "definition") => Ok(spot::definition(solution.game())),
                (EitherSolution::Spot(solution), "place") => spot::place(solution, name, query),
                (EitherSolution::Spot(solution), "outline") => spot::outline(solution, query),
                (EitherSolution::Tree(solution), "about") => Ok(about(solution, name, "tree")),
                (EitherSolution::Tree(solution), "definition") => Ok(tree::definition(solution.game())),
                (EitherSolution::Tree(solution), "history") => tree::history(solution, name, query),
                (EitherSolution::Tree(solution), "infosets") => tree::search(solution, name, query),
                _ => return None,
            },
        })
    }
}

fn about<G: Kind>(solution: &Solution<G>, name: &str, kind: &str) -> Value {
    let history = solution
        .history()
        .iter()
        .map(|point| json!({ "iteration": point.iteration, "exploitability": point.exploitability() }));
    let mut about = summary(solution, name);
    about["kind"] = kind.into();
    about["players"] = solution.game().players().into();
    about["base"] = json!({ "name": G::TARGET_BASE, "size": solution.game().target_base() });
    about["history"] = history.collect();
    about
}
