//! The progress of a report, from which it goes on after a kill.
//!
//! The file has a title line, and then records: first what the rows depend on, and then a row for each board as it is
//! solved. A record is a line with a checksum and JSON, so one that a kill has torn is known and solved again.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use regretta::holdem::Spot;
use regretta::internal::boards::resolved_rule;
use regretta::internal::disk::{cannot_write, not_replaced, open_locked};
use regretta::{Device, Options, Stop};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::row::Row;
use crate::failure::{BAD_INPUT, Failure};
use crate::text;

const TITLE: &[u8] = b"The progress of regretta solve --boards\n";

/// All that the rows depend on.
#[derive(serde::Serialize, serde::Deserialize)]
pub(super) struct Terms {
    spot: u32,
    list: u32,
    /// Each in the words of a message. The rule is spelled out, since versions may differ in their default.
    settings: Vec<String>,
}

impl Terms {
    /// Threads, memory and the number of a GPU change no result.
    pub(super) fn new(
        [spot, list]: [u32; 2],
        sample: &Spot,
        options: &Options,
        stop: &Stop,
        device: Device,
    ) -> Self {
        fn option(name: &str, value: Option<impl ToString>) -> String {
            value.map_or_else(|| format!("no --{name}"), |value| format!("--{name} {}", value.to_string()))
        }
        let settings = vec![
            format!("version {}", env!("CARGO_PKG_VERSION")),
            option("target", stop.target),
            option("iterations", stop.iterations),
            option("time-limit", stop.time_limit.map(humantime::format_duration)),
            format!("--rule {}", resolved_rule(sample, options)),
            option("updates", Some(options.updates)),
            option("strategy", Some(options.strategy)),
            option("precision", options.precision),
            option("device", device.to_string().split(':').next()),
        ];
        Self { spot, list, settings }
    }

    /// What these had that `now` has not.
    fn difference(&self, now: &Self) -> Option<String> {
        let changed = self.settings.iter().zip(&now.settings).filter(|(then, now)| then != now);
        let changes: Vec<_> = changed.map(|(then, now)| format!("{then} where this has {now}")).collect();
        if !changes.is_empty() {
            Some(changes.join(", and "))
        } else if self.spot != now.spot {
            Some("another spot".into())
        } else {
            (self.list != now.list).then(|| "another list of boards".into())
        }
    }
}

/// While it is open, no other process can open it. Without a row it is removed when it is dropped.
pub(super) struct Journal {
    path: PathBuf,
    file: File,
    /// By the board's place in the list.
    rows: BTreeMap<usize, Row>,
}

impl Journal {
    /// Begins the progress of `table`, or goes on with it. That of another report is refused and stays as it
    /// is, unless it is to `overwrite`.
    pub(super) fn open(table: &Path, terms: &Terms, overwrite: bool) -> Result<Self, Failure> {
        let path = table.with_added_extension("progress");
        let refuse = |fault: &str| Failure::new(BAD_INPUT, format!("{}: {fault}", path.display()));
        let failed = |cause: io::Error| Failure::from(cannot_write(&path, &cause));
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return Err(refuse("a folder or a device is in the way of the progress; name another --out"));
        }
        // It does not append, since Windows cannot shorten a file that is open for that. The lock keeps other writers
        // off, so the end of the file is where this one last read or wrote.
        let opened =
            open_locked(&path, File::options().read(true).write(true).create(true)).map_err(failed)?;
        let Some(mut file) = opened else {
            return Err(refuse("another process is making this report; let it end, or name another --out"));
        };
        let mut bytes = Vec::new();
        (&file).take(TITLE.len() as u64).read_to_end(&mut bytes).map_err(failed)?;
        if !TITLE.starts_with(&bytes) {
            return Err(refuse("this is not the progress of a report; move it, or name another --out"));
        }
        file.read_to_end(&mut bytes).map_err(failed)?;
        let rows = match read_rows(&bytes, terms) {
            Ok(rows) => rows,
            Err(_) if overwrite => BTreeMap::new(),
            Err(why) => return Err(not_replaced(&path, why).into()),
        };

        let mut journal = Self { path: path.clone(), file, rows };
        if journal.rows.is_empty() {
            journal.begin(terms).map_err(failed)?;
        } else if !bytes.ends_with(b"\n") {
            journal.file.write_all(b"\n").map_err(failed)?;
        }
        Ok(journal)
    }

    fn begin(&mut self, terms: &Terms) -> io::Result<()> {
        self.file.set_len(0)?;
        self.file.rewind()?;
        self.file.write_all(TITLE)?;
        append(&mut self.file, terms)
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn rows(&self) -> &BTreeMap<usize, Row> {
        &self.rows
    }

    pub(super) fn add(&mut self, board: usize, row: Row) -> Result<(), Failure> {
        append(&mut self.file, &(board, &row)).map_err(|cause| cannot_write(&self.path, &cause))?;
        self.rows.insert(board, row);
        Ok(())
    }

    /// For when the table is complete and on the disk.
    pub(super) fn remove(mut self) {
        self.rows.clear();
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        if self.rows.is_empty()
            && let Err(cause) = fs::remove_file(&self.path)
        {
            text::warn(&self.path.to_string_lossy(), &format!("cannot remove the file: {cause}"));
        }
    }
}

/// The rows of a file, or why they are not those of a report on these terms.
fn read_rows(bytes: &[u8], terms: &Terms) -> Result<BTreeMap<usize, Row>, String> {
    let mut lines = bytes.split(|&byte| byte == b'\n').skip(1);
    let earlier: Option<Terms> = lines.next().and_then(decode);
    let rows: BTreeMap<usize, Row> = lines.filter_map(decode).collect();
    if rows.is_empty() {
        return Ok(rows);
    }
    match earlier.ok_or("this progress is from another version, or its start is damaged")?.difference(terms) {
        Some(difference) => Err(format!(
            "it holds {} of an unfinished report that had {difference}",
            super::boards(rows.len())
        )),
        None => Ok(rows),
    }
}

fn append(file: &mut File, record: &impl Serialize) -> io::Result<()> {
    let json = serde_json::to_string(record)?;
    file.write_all(format!("{:08x} {json}\n", crc32fast::hash(json.as_bytes())).as_bytes())
}

fn decode<T: DeserializeOwned>(line: &[u8]) -> Option<T> {
    let (checksum, json) = str::from_utf8(line).ok()?.trim_end().split_once(' ')?;
    let is_whole = u32::from_str_radix(checksum, 16) == Ok(crc32fast::hash(json.as_bytes()));
    serde_json::from_str(json).ok().filter(|_| is_whole)
}
