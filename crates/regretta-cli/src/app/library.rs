//! The files of the folder, and the trash into which a delete moves them.

use std::fs;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use regretta::AnySolution;
use regretta::holdem::Spot;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use super::folder::{Folder, failed};
use super::{App, lock, ranges, review};
use crate::failure::Failure;
use crate::view::answer::{Answer, NoQuery, from_json, json};

const MOST_DEPTH: usize = 4;
/// The most files and folders that are looked at.
const MOST_ENTRIES: usize = 20_000;
/// The ending of the folder beside a report that has the solutions of its rows. It comes and goes with the report.
pub(super) const KEPT: &str = ".kept";
const TRASH: &str = "trash";

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Library {
    /// The newest comes first.
    files: Vec<Entry>,
    is_whole: bool,
    trash: Vec<Deleted>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Entry {
    pub name: String,
    pub kind: Kind,
    bytes: u64,
    /// In milliseconds since 1970.
    changed: u64,
}

#[derive(Serialize, Clone, Copy, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) enum Kind {
    Spot,
    Solution,
    Report,
    Range,
    Hand,
}

/// A file in the trash, where it is `trash/ID/NAME`.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Deleted {
    id: u64,
    name: String,
}

fn milliseconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

/// Lists the files under a folder, each with its name from there on. It follows no link.
fn walk(folder: &Path, depth: usize) -> impl Iterator<Item = (DirEntry, String)> {
    let is_shown = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !name.starts_with('.') && !name.ends_with(KEPT)
    };
    let entries = WalkDir::new(folder).max_depth(depth).into_iter().filter_entry(is_shown).flatten();
    entries.filter(|entry| entry.file_type().is_file()).filter_map(move |entry| {
        let name = entry.path().strip_prefix(folder).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
        Some((entry, name))
    })
}

fn kind(path: &Path, name: &str) -> Option<Kind> {
    Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "txt" | "rng" | "csv" if name.starts_with(ranges::FOLDER) && !Spot::is_spot_file(path) => Kind::Range,
        "rgt" | "cfr" if AnySolution::is_solution_file(path) => Kind::Solution,
        "toml" | "txt" if Spot::is_spot_file(path) => Kind::Spot,
        "csv" => Kind::Report,
        _ if name.ends_with(review::ENDING) => Kind::Hand,
        _ => return None,
    })
}

/// Also tells whether all files were looked at.
pub(super) fn entries(folder: &Folder) -> (Vec<Entry>, bool) {
    let mut all = walk(folder.root(), MOST_DEPTH + 1);
    let entry = |(file, name): (DirEntry, String)| {
        let kind = kind(file.path(), &name)?;
        let metadata = file.metadata().ok()?;
        Some(Entry { name, kind, bytes: metadata.len(), changed: milliseconds(metadata.modified().ok()?) })
    };
    let entries = all.by_ref().take(MOST_ENTRIES).filter_map(entry).collect();
    (entries, all.next().is_none())
}

fn trash(folder: &Folder) -> Result<Vec<Deleted>, Failure> {
    let deleted = |(_, name): (DirEntry, String)| {
        let (id, name) = name.split_once('/')?;
        Some(Deleted { id: id.parse().ok()?, name: name.into() })
    };
    Ok(walk(&folder.own(TRASH)?, usize::MAX).filter_map(deleted).collect())
}

pub(super) fn list(app: &App, _: NoQuery) -> Answer {
    let (mut files, is_whole) = entries(&app.folder);
    files.sort_by(|one, other| (other.changed, &one.name).cmp(&(one.changed, &other.name)));
    let mut trash = trash(&app.folder)?;
    trash.sort_by_key(|deleted| std::cmp::Reverse(deleted.id));
    Ok(json(&Library { files, is_whole, trash }))
}

/// Moves a file, and a report's solutions with it.
fn carry(from: &Path, to: &Path) -> Result<(), Failure> {
    fs::create_dir_all(to.parent().unwrap_or(to))
        .and_then(|()| fs::rename(from, to))
        .map_err(failed(from))?;
    let [kept, kept_there] = [from, to].map(|path| path.with_extension(&KEPT[1..]));
    if from.extension().is_some_and(|ending| ending == "csv") && kept.is_dir() {
        fs::rename(&kept, kept_there).map_err(failed(&kept))?;
    }
    Ok(())
}

/// Returns the file's id in the trash.
pub(super) fn move_to_trash(folder: &Folder, name: &str) -> Result<u64, Failure> {
    let path = folder.file(name)?;
    let id = trash(folder)?
        .iter()
        .map(|deleted| deleted.id.saturating_add(1))
        .fold(milliseconds(SystemTime::now()), u64::max);
    carry(&path, &folder.own(&format!("{TRASH}/{id}/{name}"))?).and(Ok(id))
}

#[derive(Deserialize)]
pub(super) struct Named {
    pub name: String,
}

#[derive(Deserialize)]
struct Numbered {
    id: u64,
}

pub(super) fn delete(app: &App, body: &[u8]) -> Answer {
    let Named { name } = from_json(body)?;
    let _writing = lock(&app.writing);
    if app.queue.needs(&name) {
        return Err(Failure::bad_input(format!("the queue needs `{name}`; cancel that solve first")));
    }
    app.files.close(&name);
    Ok(json(&move_to_trash(&app.folder, &name)?))
}

pub(super) fn restore(app: &App, body: &[u8]) -> Answer {
    let Numbered { id } = from_json(body)?;
    let _writing = lock(&app.writing);
    let deleted = trash(&app.folder)?.into_iter().find(|deleted| deleted.id == id);
    let name = deleted.ok_or_else(|| Failure::bad_input("that file is no longer in the trash"))?.name;
    if app.folder.path(&name)?.symlink_metadata().is_ok() || app.queue.needs(&name) {
        return Err(Failure::bad_input(format!(
            "another file is called `{name}` now; delete that one first"
        )));
    }
    carry(&app.folder.own(&format!("{TRASH}/{id}/{name}"))?, &app.folder.path(&name)?)?;
    Ok(json(&name))
}

pub(super) fn empty_trash(app: &App, _: &[u8]) -> Answer {
    let _writing = lock(&app.writing);
    let trash = app.folder.own(TRASH)?;
    if trash.exists() {
        fs::remove_dir_all(&trash).map_err(failed(&trash))?;
    }
    Ok(json(&()))
}
