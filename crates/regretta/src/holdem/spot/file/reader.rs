//! Reads the keys of a spot file, other than those of its streets.

use std::path::{Path, PathBuf};

use hashbrown::HashMap;
use toml::de::{DeTable, DeValue};

use super::SpotFile;
use super::source::{Source, Value, items};
use super::streets::{LIMIT_KEYS, SIZE_KEYS};
use crate::disk::has_extension;
use crate::holdem::cards::parse_board;
use crate::holdem::spot::description::{Description, Edit, PLAYERS, Part, Rake};
use crate::holdem::{Card, Range, range};
use crate::{Error, Player, Result};

const TOP_KEYS: [&str; 8] =
    ["board", "pot", "stack", "chip", "rake", "isomorphism", "add_lines", "remove_lines"];
const TABLES: [&str; 5] = ["ranges", "flop", "turn", "river", "lock"];
const DEFAULT_CHIP: f64 = 0.01;
const MAX_EDITS: usize = 1000;

pub(super) struct Reader<'a> {
    pub source: Source<'a>,
    pub lines: HashMap<Part, usize>,
    pub warnings: Vec<(usize, String)>,
    range_files: Vec<PathBuf>,
}

pub(super) fn read(source: Source<'_>, folder: &Path) -> Result<SpotFile> {
    let top = source.parse()?;
    let mut reader = Reader { source, lines: HashMap::new(), warnings: Vec::new(), range_files: Vec::new() };
    reader.check_keys(&top, &[&TOP_KEYS[..], &TABLES, &LIMIT_KEYS].concat())?;
    // A key that is missing from the top has often slipped under a table, which these two point out.
    let menus = reader.menus(&top)?;
    let ranges = reader.ranges(&top, folder)?;
    let description = Description {
        board: reader.board(reader.required(&top, "board", "\"Td 9d 6h\"")?)?,
        pot: reader.number(Part::Pot, "pot", reader.required(&top, "pot", "100")?)?,
        stack: reader.number(Part::Stack, "stack", reader.required(&top, "stack", "900")?)?,
        chip: top.get("chip").map_or(Ok(DEFAULT_CHIP), |chip| reader.number(Part::Chip, "chip", chip))?,
        rake: top.get("rake").map_or(Ok(Rake::default()), |rake| reader.rake(rake))?,
        ranges,
        menus,
        edits: reader.edits(&top)?,
        locks: reader.locks(&top)?,
        isomorphism: top.get("isomorphism").map_or(Ok(true), |value| match value.get_ref() {
            DeValue::Boolean(on) => Ok(*on),
            _ => source.refuse(value, "`isomorphism` is `true` or `false`, without quotes"),
        })?,
    };
    let Reader { lines, warnings, range_files, .. } = reader;
    Ok(SpotFile { origin: source.origin.into(), description, lines, warnings, range_files })
}

impl<'a> Reader<'a> {
    pub(super) fn note(&mut self, part: Part, value: &Value<'_>) {
        self.lines.insert(part, self.source.line(value));
    }

    pub(super) fn check_keys(&self, table: &DeTable<'_>, known: &[&str]) -> Result<()> {
        self.source.check_keys(table, known, |key| match key {
            _ if TOP_KEYS.contains(&key) || LIMIT_KEYS.contains(&key) => Some("above the first table"),
            _ if SIZE_KEYS.contains(&key) => Some("in the table of a street, such as `[river]`"),
            _ if PLAYERS.contains(&key) => Some("in `[ranges]`, or after a street as in `[river.oop]`"),
            "preflop" | "icm" | "players" => {
                Some("nowhere: spots are for two players after the flop, in chips")
            }
            _ => None,
        })
    }

    fn required<'v>(&self, top: &'v DeTable<'a>, key: &str, example: &str) -> Result<&'v Value<'a>> {
        top.get(key).ok_or_else(|| {
            let message = format!("`{key}` is missing; add a line like `{key} = {example}` at the top");
            self.source.at_line(1, Error::input(message))
        })
    }

    fn number(&mut self, part: Part, key: &str, value: &Value<'_>) -> Result<f64> {
        self.note(part, value);
        self.source.number(key, value)
    }

    /// The items of a list as one text, or a single value as it is.
    pub(super) fn joined(&self, key: &str, value: &Value<'_>) -> Result<String> {
        let words: Result<Vec<_>> = items(value).iter().map(|item| self.source.word(key, item)).collect();
        Ok(words?.join(", "))
    }

    /// The share that a value such as `"5%"` stands for.
    fn per_cent(&self, key: &str, value: &Value<'_>) -> Result<Option<f64>> {
        let word = self.source.word(key, value)?;
        Ok(word.trim().strip_suffix('%').and_then(|digits| format!("{}e-2", digits.trim()).parse().ok()))
    }

    /// In per cent, or as a fraction.
    pub(super) fn share(&self, key: &str, value: &Value<'_>) -> Result<f64> {
        self.per_cent(key, value)?.map_or_else(|| self.source.number(key, value), Ok)
    }

    fn board(&mut self, value: &Value<'_>) -> Result<Vec<Card>> {
        self.note(Part::Board, value);
        parse_board(&self.joined("board", value)?).map_err(|error| self.source.at(value, error))
    }

    fn rake(&mut self, value: &Value<'a>) -> Result<Rake> {
        let table = self.source.table("rake", value, "rake = { rate = 0.05, cap = 15 }")?;
        self.check_keys(table, &["rate", "cap"])?;
        let Some(rate) = table.get("rate") else {
            return self.source.refuse(value, "the rake has no `rate`; add one, as in `rate = 0.05` for 5%");
        };
        self.note(Part::RakeRate, rate);
        let rate = match self.per_cent("rate", rate)? {
            Some(share) => share,
            None => match self.source.number("rate", rate)? {
                number if number < 1.0 => number,
                number => {
                    let message = format!(
                        "`rate = {number}` can mean {number}% or {number} times the pot; write `\"{number}%\"`, \
                         or a fraction such as 0.05"
                    );
                    return self.source.refuse(rate, message);
                }
            },
        };
        let cap = table.get("cap").map(|cap| self.number(Part::RakeCap, "cap", cap)).transpose()?;
        Ok(Rake { rate, cap })
    }

    fn ranges(&mut self, top: &DeTable<'a>, folder: &Path) -> Result<[Range; 2]> {
        let Some(value) = top.get("ranges") else {
            let message = "`[ranges]` is missing; add that table, with the keys `oop` and `ip`";
            return Err(self.source.at_line(1, Error::input(message)));
        };
        let table = self.source.table("ranges", value, "[ranges]")?;
        self.check_keys(table, &PLAYERS)?;
        let [oop, ip] = [0, 1].map(|player| {
            let key = PLAYERS[player];
            let Some(range) = table.get(key) else {
                return self
                    .source
                    .refuse(value, format!("`[ranges]` lacks `{key}`, as in `{key} = \"QQ+,AKs\"`"));
            };
            self.note(Part::Range(Player(player)), range);
            match range.get_ref() {
                DeValue::Table(_) => self.range_file(key, range, folder),
                _ => self.range(key, range),
            }
        });
        Ok([oop?, ip?])
    }

    fn range(&self, key: &str, value: &Value<'_>) -> Result<Range> {
        let text = self.joined(key, value)?;
        if ["txt", "rng", "csv"].iter().any(|extension| has_extension(Path::new(&text), extension)) {
            return self.source.refuse(
                value,
                format!("to read a range from a file, write `{key} = {{ file = {text:?} }}`"),
            );
        }
        range::parse(&text).map_err(|(offset, error)| {
            self.source.at_line(self.source.line_within(value, text.get(..offset).unwrap_or_default()), error)
        })
    }

    fn range_file(&mut self, key: &str, value: &Value<'a>, folder: &Path) -> Result<Range> {
        let example = format!("{key} = {{ file = \"{key}.txt\" }}");
        let table = self.source.table(key, value, &example)?;
        self.check_keys(table, &["file"])?;
        let Some(name) = table.get("file") else {
            return self.source.refuse(value, format!("`{key}` names no file; write `{example}`"));
        };
        let path = folder.join(self.source.word("file", name)?);
        self.range_files.push(path.clone());
        Range::load(path).map_err(|error| self.source.at(name, error))
    }

    fn edits(&mut self, top: &DeTable<'_>) -> Result<Vec<Edit>> {
        let mut edits = Vec::new();
        for (key, adds) in [("add_lines", true), ("remove_lines", false)] {
            for item in top.get(key).map(items).unwrap_or_default() {
                if edits.len() == MAX_EDITS {
                    let message =
                        format!("at most {MAX_EDITS} lines can be added or removed; change the sizes");
                    return self.source.refuse(item, message);
                }
                self.note(Part::Edit(edits.len()), item);
                edits.push(Edit { adds, line: self.source.word(key, item)? });
            }
        }
        Ok(edits)
    }
}
