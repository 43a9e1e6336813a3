//! The spot of the page's form, which is the keys of a spot file as JSON.

use std::fs;
use std::io::Write;

use regretta::holdem::{HandHistory, Line, SpotConfig, Step, Street};
use regretta::{Error, Limits, NodeKind, Player};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::folder::{check_title, failed, write};
use super::library::{self, Named};
use super::{App, lock, review};
use crate::failure::Failure;
use crate::text::names;
use crate::view::answer::{Answer, from_json, json};

/// The form as it stands.
#[derive(Deserialize)]
struct Form {
    keys: Value,
    /// The history of a hand that is to be reviewed in the spot.
    hand: Option<String>,
}

impl Form {
    fn config(&self, limits: &Limits) -> regretta::Result<SpotConfig> {
        let mut config = SpotConfig::from_keys(&self.keys, None)?;
        // The form has sizes for every street, whatever its board.
        let first = Street::of(&config.board);
        for seat in &mut config.seats {
            seat.sizes.retain(|&street, _| street >= first);
            seat.sizes.entry(first).and_modify(|sizes| sizes.donk = None);
        }
        match &self.hand {
            Some(text) => HandHistory::parse(text)?.fit(&config, limits),
            None => Ok(config),
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Opened {
    #[cfg_attr(test, ts(type = "Keys"))]
    keys: SpotConfig,
}

pub(super) fn load(app: &App, name: &str) -> Result<SpotConfig, Failure> {
    Ok(SpotConfig::load_within(app.folder.file(name)?, app.folder.root())?)
}

pub(super) fn open(app: &App, Named { name }: Named) -> Answer {
    Ok(json(&Opened { keys: load(app, &name)? }))
}

/// The body is the bytes of a file that was dropped on the page.
pub(super) fn import(app: &App, body: &[u8]) -> Answer {
    let root = app.folder.root();
    let mut file = tempfile::NamedTempFile::new_in(root).map_err(failed(root))?;
    file.write_all(body).map_err(failed(root))?;
    let unnamed = |error: Error| {
        Failure::bad_input(error.to_string().replace(&file.path().display().to_string(), "the file"))
    };
    Ok(json(&Opened { keys: SpotConfig::load_within(file.path(), root).map_err(unnamed)? }))
}

#[derive(Deserialize)]
struct Question {
    #[serde(flatten)]
    form: Form,
    /// The node of the tree that is looked at, without any cards.
    line: Vec<String>,
    target_percent: f64,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) enum Checked {
    Fault {
        /// Such as `river.oop.bet[1]`. It is empty if the fault is not at one key.
        key: String,
        message: String,
    },
    Sound {
        decisions: u64,
        memory_bytes: u64,
        memory_limit: u64,
        seconds: f64,
        warnings: Vec<String>,
        /// The nodes from the root on, as far as the tree has the line.
        nodes: Vec<Fork>,
    },
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Fork {
    street: String,
    /// Nobody acts at the end of a hand.
    #[cfg_attr(test, ts(type = "Maybe"))]
    player: Option<Player>,
    pot: f64,
    actions: Vec<String>,
}

pub(super) fn check(app: &App, body: &[u8]) -> Answer {
    Ok(json(&measure(app, &from_json(body)?).unwrap_or_else(|error| Checked::Fault {
        key: error.location().and_then(|place| place.key.clone()).unwrap_or_default(),
        message: error.message().into(),
    })))
}

fn measure(app: &App, Question { form, line, target_percent }: &Question) -> regretta::Result<Checked> {
    let config = form.config(&app.job.limits)?;
    let options = app.job.options();
    let spot = config.build(&options.limits)?;
    let mut nodes = Vec::new();
    let mut steps = line.iter();
    let mut next = Some(spot.root());
    while let Some(mut node) = next {
        if node.kind() == NodeKind::Chance {
            node = node.play(Step::AnyCard)?;
        }
        nodes.push(Fork {
            street: node.street().to_string(),
            player: if let NodeKind::Decision(player) = node.kind() { Some(player) } else { None },
            pot: config.pot + node.committed().iter().sum::<f64>(),
            actions: names(&node.actions()),
        });
        next = steps.next().and_then(|step| {
            node.play_line(&step.parse::<Line>().ok().filter(|line| line.steps().len() == 1)?).ok()
        });
    }
    let summary = spot.summary();
    Ok(Checked::Sound {
        decisions: summary.preflop_decision_nodes + summary.decision_nodes.iter().sum::<u64>(),
        memory_bytes: spot.memory_bytes(options.precision, options.rule),
        memory_limit: options.limits.memory_bytes,
        seconds: options.expected_time(summary, *target_percent).as_secs_f64(),
        warnings: spot.warnings().into(),
        nodes,
    })
}

#[derive(Deserialize)]
struct Saving {
    #[serde(flatten)]
    form: Form,
    title: String,
    /// The file that the form was read from or last saved to.
    own: Option<String>,
}

/// Saves a spot file, and returns its name. Under the name of another file it gets a number. Its own older text goes to the trash.
pub(super) fn save(app: &App, body: &[u8]) -> Answer {
    let Saving { form, title, own } = from_json(body)?;
    let config = form.config(&app.job.limits)?;
    config.summary(&app.job.limits)?;
    let text = config.to_toml();
    let mut title = check_title(&title)?.to_owned();
    let _writing = lock(&app.writing);
    if form.hand.is_some() {
        title = app
            .folder
            .free_title(&title, &[".toml", ".rgt", review::ENDING], |name| app.queue.needs(name))?;
    } else if own != Some(format!("{title}.toml")) {
        title = app.folder.free_title(&title, &[".toml"], |_| false)?;
    }
    let name = format!("{title}.toml");
    let path = app.folder.path(&name)?;
    if path.is_file() && fs::read(&path).map_err(failed(&path))? != text.as_bytes() {
        library::move_to_trash(&app.folder, &name)?;
    }
    write(&path, text.as_bytes())?;
    if let Some(hand) = &form.hand {
        write(&app.folder.path(&format!("{title}{}", review::ENDING))?, hand.as_bytes())?;
    }
    Ok(json(&name))
}
