//! What the queue can be asked to do.

use regretta::holdem::{Changes, Line, Range, Spot, SpotConfig, Step};
use regretta::leaks::{self, Change, Leak, Rest};
use regretta::report::BoardList;
use regretta::{Limits, Solution};
use serde::{Deserialize, Serialize};

use super::folder::{Folder, write};
use super::library::{self, KEPT};
use super::{App, lock, review, spots};
use crate::failure::Failure;
use crate::view::answer::{Answer, from_json, json};

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Task {
    pub id: u64,
    pub work: Work,
    pub target_percent: f64,
    /// The file that it saves to.
    pub out: String,
    /// Whether that is the solution for a hand's review.
    pub is_review: bool,
    pub state: TaskState,
    pub progress: Progress,
    /// Its warnings, and why it failed.
    pub messages: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) enum TaskState {
    Waiting,
    Running,
    Paused,
    Done,
    Failed,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Progress {
    pub device: Option<String>,
    pub seconds: f64,
    pub iterations: u64,
    pub exploitability_pct_pot: Option<f64>,
    /// Of a report: those that are solved, and all.
    pub boards: Option<[usize; 2]>,
}

/// A spot is solved as its file was when it was queued.
#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) enum Work {
    Solve {
        spot: String,
    },
    /// `boards` is `all`, the size of a subset, or the text of a list.
    Report {
        spot: String,
        boards: String,
    },
    Adjust(Adjustment),
}

/// A solution's spot with changes at one node.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Adjustment {
    pub solution: String,
    line: String,
    /// Whether only the subgame at the node is solved.
    from_here: bool,
    /// A bet or a raise.
    add: Option<String>,
    locks: Vec<Painted>,
    rule: Option<Rule>,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Painted {
    hands: String,
    frequencies: Vec<(String, f64)>,
}

/// How often some hands take an action at the node.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Rule {
    action: String,
    /// With none it holds for all hands.
    classes: Vec<String>,
    frequency: f64,
}

impl Adjustment {
    pub(super) fn spot(&self, folder: &Folder, limits: &Limits) -> Result<Spot, Failure> {
        let parent = Solution::<Spot>::load(folder.path(&self.solution)?, limits)?;
        let (root, node) = if self.from_here { (self.line.as_str(), "") } else { ("", self.line.as_str()) };
        let mut spot = match (&self.rule, &self.add) {
            (Some(rule), None) if root.is_empty() => {
                leaks::apply(&parent, &[rule.leak(&parent, node)?], Rest::Free, limits)?
            }
            (Some(_), _) => {
                return Err(Failure::bad_input("a rule is for the whole tree, with no size added"));
            }
            (None, None) if root.is_empty() => parent.game().clone(),
            (None, add) => {
                let mut changes = Changes::default();
                if let Some(add) = add {
                    let actions = node
                        .parse::<Line>()?
                        .steps()
                        .iter()
                        .copied()
                        .filter(|step| !step.is_deal())
                        .collect::<Vec<_>>();
                    changes.add.push(actions.into_iter().chain([add.parse::<Step>()?]).collect());
                }
                parent.subgame_with(root, &changes, limits)?
            }
        };
        for Painted { hands, frequencies } in &self.locks {
            let frequencies: Vec<_> =
                frequencies.iter().map(|(action, share)| (action.as_str(), *share)).collect();
            spot.lock(node, Some(&hands.parse::<Range>()?), &frequencies)?;
        }
        Ok(spot)
    }
}

impl Rule {
    fn leak(&self, parent: &Solution<Spot>, line: &str) -> Result<Leak, Failure> {
        let line: Line = line.parse()?;
        let player = parent.as_solved().cursor().play_line(&line)?.node()?.player;
        let mut leak = Leak::new(player, self.action.parse::<Step>()?, Change::Frequency(self.frequency));
        leak.line = parent.game().summary().after.steps().iter().chain(line.steps()).copied().collect();
        leak.only_there = true;
        leak.classes = self.classes.iter().map(|class| class.parse()).collect::<Result<_, _>>()?;
        Ok(leak)
    }
}

pub(super) fn board_list(boards: &str, spot: &SpotConfig) -> regretta::Result<BoardList> {
    match boards.trim().parse() {
        Ok(size) => BoardList::subset(size),
        Err(_) if boards.trim() == "all" => Ok(BoardList::all_flops(spot)),
        Err(_) => BoardList::parse(boards, "the boards"),
    }
}

/// Names the app's copy of a task's spot.
pub(super) fn copy_of_spot(id: u64) -> String {
    format!("queue/{id}.toml")
}

/// Whether a file holds a solve of this spot that can go on.
fn can_resume(app: &App, name: &str, spot: &Spot) -> bool {
    let solved = app.folder.file(name).and_then(|path| Ok(Solution::<Spot>::load(path, &app.job.limits)?));
    solved.is_ok_and(|solved| solved.can_resume() && solved.game().to_toml() == spot.to_toml())
}

#[derive(Deserialize)]
struct Order {
    work: Work,
    target_percent: f64,
}

/// What checking some work has found.
struct Checked {
    /// The name of its result, without an ending.
    title: String,
    /// Those of the files that it makes. The first is the result's.
    endings: &'static [&'static str],
    config: Option<SpotConfig>,
    /// What a plain solve would solve.
    spot: Option<Spot>,
}

impl Work {
    /// What can be refused at once is, while the page still shows its form.
    fn check(&self, app: &App) -> Result<Checked, Failure> {
        let stem = |name: &str| name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_owned();
        Ok(match self {
            Self::Solve { spot: name } => {
                let config = spots::load(app, name)?;
                let spot = Some(config.build(&app.job.limits)?);
                Checked { title: stem(name), endings: &[".rgt"], config: Some(config), spot }
            }
            Self::Report { spot: name, boards } => {
                let config = spots::load(app, name)?;
                board_list(boards, &config)?;
                let title = format!("{} report", stem(name));
                Checked { title, endings: &[".csv", KEPT], config: Some(config), spot: None }
            }
            Self::Adjust(adjustment) => {
                adjustment.spot(&app.folder, &app.job.limits)?;
                let title = format!("{} adjusted", stem(&adjustment.solution));
                Checked { title, endings: &[".rgt"], config: None, spot: None }
            }
        })
    }
}

/// Returns the name of the file that some work will save to.
fn choose_out(app: &App, work: &Checked, is_review: bool) -> Result<String, Failure> {
    let Checked { title, endings, spot, .. } = work;
    let usual = format!("{title}{}", endings[0]);
    match (app.queue.needs(&usual), is_review) {
        (true, true) => Err(Failure::bad_input("the hand is in the queue already; cancel that solve first")),
        // A spot that has been solved before goes on from there.
        (false, _) if spot.as_ref().is_some_and(|spot| can_resume(app, &usual, spot)) => Ok(usual),
        // A review finds its solution by the name.
        (false, true) => {
            if app.folder.path(&usual)?.is_file() {
                app.files.close(&usual);
                library::move_to_trash(&app.folder, &usual)?;
            }
            Ok(usual)
        }
        _ => Ok(app.folder.free_title(title, endings, |name| app.queue.needs(name))? + endings[0]),
    }
}

pub(super) fn enqueue(app: &App, body: &[u8]) -> Answer {
    let Order { work, target_percent } = from_json(body)?;
    if !(0.0001..=100.0).contains(&target_percent) {
        return Err(Failure::bad_input("the target must be from 0.0001% to 100% of the pot"));
    }
    let checked = work.check(app)?;
    let _writing = lock(&app.writing);
    let is_review = matches!(work, Work::Solve { .. })
        && app.folder.path(&format!("{}{}", checked.title, review::ENDING))?.is_file();
    let out = choose_out(app, &checked, is_review)?;
    let id = app.queue.next_id();
    if let Some(config) = checked.config {
        write(&app.folder.own(&copy_of_spot(id))?, config.to_toml().as_bytes())?;
    }
    let task = Task {
        id,
        work,
        target_percent,
        out,
        is_review,
        state: TaskState::Waiting,
        progress: Progress::default(),
        messages: Vec::new(),
    };
    app.queue.add(task)?;
    Ok(json(&id))
}
