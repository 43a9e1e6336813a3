//! The keys of a spot file, other than those of its streets, and the config that they make.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::{self, IgnoredAny};
use serde::{Deserialize, Deserializer};

use super::check::MAX_EDITS;
use super::leaks::LeakKeys;
use super::lenient::{At, Entries, Lenient, Shape, Value, number};
use super::place::{Origin, Written};
use super::streets::StreetKeys;
use super::text::Text;
use super::tournament::TournamentKeys;
use super::utility::UtilityKeys;
use super::{DEFAULT_CHIP, Edit, LockSpec, PLAYERS, Part, Place, Seat, SpotConfig, foreign, other};
use crate::disk::{has_extension, read_text};
use crate::holdem::advice::or_not_plain_text;
use crate::holdem::bunching::MOST_FOLDED;
use crate::holdem::{Card, Line, Payout, Rake, Range, Street, lock, range};
use crate::{Error, Player, Result};

/// The size limit of a spot file. It has room for the most lines that can be added.
const MOST_MEBIBYTES: u64 = 8;
const STRATEGY_EXAMPLE: &str = "\"call\"` or `{ fold = 0.25, call = 0.75 }";

/// A key that may be missing. Where it must not be, the message is ours and not serde's.
pub(super) type Key<T> = Option<At<T>>;
/// One text, or a list whose items are joined by commas.
pub(super) type Joined = Vec<String>;

#[derive(Deserialize)]
struct Keys {
    board: Key<Joined>,
    pot: Key<f64>,
    stack: Key<Shape<f64, Pair<f64>>>,
    posted: Key<Pair<f64>>,
    after: Key<Joined>,
    chip: Key<f64>,
    rake: Key<RakeKeys>,
    icm: Key<TournamentKeys>,
    utility: Key<UtilityKeys>,
    isomorphism: Option<bool>,
    add_lines: Option<Vec<At<String>>>,
    remove_lines: Option<Vec<At<String>>>,
    flops: Key<Shape<Vec<String>, NamedFile>>,
    ranges: Key<RangeKeys>,
    preflop: Key<StreetKeys>,
    flop: Key<StreetKeys>,
    turn: Key<StreetKeys>,
    river: Key<StreetKeys>,
    lock: Option<Vec<At<LockKeys>>>,
    leak: Option<Vec<At<LeakKeys>>>,
    max_raises: Key<f64>,
    add_allin: Key<String>,
    force_allin: Key<String>,
}

#[derive(Deserialize)]
pub(super) struct Pair<T> {
    pub oop: Key<T>,
    pub ip: Key<T>,
}

/// A range, or the file that has it.
type RangeKey = Shape<Joined, NamedFile>;

#[derive(Deserialize)]
struct RangeKeys {
    oop: Key<RangeKey>,
    ip: Key<RangeKey>,
    folded: Option<Vec<At<RangeKey>>>,
}

#[derive(Deserialize)]
struct RakeKeys {
    rate: Key<String>,
    cap: Key<f64>,
}

#[derive(Deserialize)]
pub(super) struct NamedFile {
    file: Key<String>,
}

#[derive(Deserialize)]
struct LockKeys {
    line: Option<Joined>,
    strategy: Key<Strategy>,
    hands: Option<Entries<Strategy>>,
}

#[derive(Deserialize)]
enum Strategy {
    Plain(String),
    Table(Entries<String>),
    Other(IgnoredAny),
}

/// Says where a key belongs that is valid in some table.
pub(super) fn home_of(key: &str) -> Option<&'static str> {
    match key {
        "board" | "flops" | "pot" | "stack" | "posted" | "after" | "chip" | "rake" | "isomorphism"
        | "add_lines" | "remove_lines" | "max_raises" | "add_allin" | "force_allin" => {
            Some("above the first table")
        }
        "bet" | "raise" | "reraise" | "donk" => Some("in the table of a street, such as `[river]`"),
        "oop" | "ip" => Some("in `[ranges]`, or after a street as in `[river.oop]`"),
        "frequency" | "times" | "plus" | "classes" => {
            Some("in Rust or Python, which apply a leak to a solution")
        }
        "strategies_of_a_solution" => {
            Some("in that solution's .rgt file; this text lacks them, so it is not the whole spot")
        }
        "payouts" | "others" | "bounty" => Some("in `[icm]`"),
        "limp" => Some("in `[preflop]`"),
        "folded" => Some("in `[ranges]`"),
        "players" => Some("nowhere: spots are for two players"),
        _ => None,
    }
}

/// Shows how the table with this name and path is written.
pub(super) fn example_table(name: &str, path: &str) -> String {
    match name {
        "spot" => "{ pot = 100, stack = 900 }".into(),
        "rake" => "rake = { rate = 0.05, cap = 15 }".into(),
        "posted" => "posted = { oop = 1, ip = 0.5 }".into(),
        "bounty" => "bounty = { oop = 60, ip = 125 }".into(),
        "lock" | "leak" => format!("[[{name}]]"),
        "hands" => "hands = { \"QQ+\" = \"call\" }".into(),
        _ => format!("[{path}]"),
    }
}

impl SpotConfig {
    /// Reads a spot file, which may leave out the board. The range files that it names are sought beside it. It may also be
    /// a configuration or a script of PioSOLVER, or an input of TexasSolver, which are known by their content.
    ///
    /// # Errors
    ///
    /// If a file cannot be read, or a key is unknown, missing or misspelled.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_confined(path.as_ref(), None)
    }

    /// As [`load`](Self::load), for a file that may name no other outside a folder, not even by a link.
    ///
    /// # Errors
    ///
    /// As for that, and if it does.
    pub fn load_within(path: impl AsRef<Path>, folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        let real =
            folder.canonicalize().map_err(|cause| Error::input(cause.to_string()).at(folder.display()))?;
        Self::load_confined(path.as_ref(), Some(real))
    }

    fn load_confined(path: &Path, confined_to: Option<PathBuf>) -> Result<Self> {
        let name = path.display().to_string();
        let content = read_text(path, MOST_MEBIBYTES)
            .map_err(|error| Error::input(format!("{name}: cannot read the file: {error}")))?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let text = Text::new(&name, &content);
        foreign::read(&text, Some(path))
            .unwrap_or_else(|| {
                read(
                    &text.parse()?,
                    Origin {
                        text: Some(text.clone()),
                        file: Some(path.into()),
                        confined_to,
                        ..Origin::default()
                    },
                    Some(folder),
                )
            })
            .map_err(|error| or_not_plain_text(error, &name, &content))
    }

    /// Reads the text of a spot file, which messages call `spot`. The range files that it names are sought in the
    /// current folder.
    ///
    /// # Errors
    ///
    /// As for [`load`](Self::load).
    pub fn from_toml(text: &str) -> Result<Self> {
        read_toml(&Text::new("spot", text), Some(Path::new("")))
    }

    /// As [`from_toml`](Self::from_toml), for any text that [`load`](Self::load) takes.
    ///
    /// # Errors
    ///
    /// As for that.
    pub fn parse(text: &str) -> Result<Self> {
        foreign::read(&Text::new("spot", text), None).unwrap_or_else(|| Self::from_toml(text))
    }

    /// Reads the keys of a spot file from any self-describing serde source. A key whose value is null is left out.
    /// Range files are sought in `folder`, and refused if there is none, as they are by `Deserialize`.
    ///
    /// ```
    /// # use regretta::holdem::SpotConfig;
    /// let keys = serde_json::json!({
    ///     "board": "Ks 9d 7h 4c 2s", "pot": 100, "stack": { "oop": 300, "ip": 800 },
    ///     "ranges": { "oop": "AA,33", "ip": "QQ" }, "river": { "bet": [50, "half"] },
    /// });
    /// let error = SpotConfig::from_keys(&keys, None).unwrap_err();
    /// assert_eq!(error.location().unwrap().key.as_deref(), Some("river.bet[1]"));
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`load`](Self::load), with the key's path for a place.
    pub fn from_keys<'de>(keys: impl Deserializer<'de>, folder: Option<&Path>) -> Result<Self> {
        read(&other::values(keys)?, Origin::default(), folder)
    }

    /// Reads the text that a solution file keeps of its spot, which has no ranges. They are left as any two cards.
    pub(in crate::holdem::spot) fn from_betting(betting: &str) -> Option<Self> {
        if betting.len() as u64 > 2 * (MOST_MEBIBYTES << 20) {
            return None;
        }
        let text = Text::new("spot", &format!("{betting}\n[ranges]\noop = 'any'\nip = 'any'"));
        Some(read_toml(&text, None).ok()?.kept())
    }
}

impl<'de> Deserialize<'de> for SpotConfig {
    fn deserialize<D: Deserializer<'de>>(keys: D) -> Result<Self, D::Error> {
        Self::from_keys(keys, None).map_err(de::Error::custom)
    }
}

/// `origin` says where `top` comes from, and `folder` where range files are, if they are allowed.
fn read(top: &Value<'_>, origin: Origin, folder: Option<&Path>) -> Result<SpotConfig> {
    let keys = Keys::deserialize(Lenient::new(top, origin.text.as_ref()))?;
    Reader { origin, folder }.config(keys)
}

fn read_toml(text: &Arc<Text>, folder: Option<&Path>) -> Result<SpotConfig> {
    read(&text.parse()?, Origin { text: Some(text.clone()), ..Origin::default() }, folder)
}

/// Reads the values of the keys, and notes their places.
pub(super) struct Reader<'a> {
    pub origin: Origin,
    folder: Option<&'a Path>,
}

impl Reader<'_> {
    pub(super) fn place<T>(&self, at: &At<T>) -> Place {
        Place { key: at.path.clone(), text: self.origin.text.clone(), offset: at.span().start }
    }

    pub(super) fn note<'v, T>(&mut self, part: Part, at: &'v At<T>) -> &'v T {
        self.origin.places.insert(part, self.place(at));
        &at.value
    }

    fn missing(&self, key: &str, message: String) -> Error {
        Place { key: key.into(), text: self.origin.text.clone(), offset: 0 }.refusal(message)
    }

    fn required<T>(&self, key: &str, value: Key<T>, example: &str) -> Result<At<T>> {
        value.ok_or_else(|| {
            self.missing(key, format!("`{key}` is missing; add a line like `{key} = {example}` at the top"))
        })
    }

    fn config(mut self, keys: Keys) -> Result<SpotConfig> {
        let Some(ranges) = keys.ranges else {
            return Err(self.missing(
                "ranges",
                "`[ranges]` is missing; add that table, with the keys `oop` and `ip`".into(),
            ));
        };
        let RangeKeys { oop, ip, folded } = &ranges.value;
        let [oop, ip] = self.both(&ranges, [oop, ip], "`[ranges]`", "\"QQ+,AKs\"")?;
        let ranges = [self.range(Part::Range(Player(0)), oop)?, self.range(Part::Range(Player(1)), ip)?];
        // One more than the limit is enough for the check to refuse them.
        let folded = folded.iter().flatten().take(MOST_FOLDED + 1).enumerate();
        let folded =
            folded.map(|(index, range)| self.range(Part::Folded(index), range)).collect::<Result<_>>()?;
        let mut seats = ranges.map(|range| Seat::new(0.0, range));

        let everywhere = StreetKeys::limits(keys.max_raises, keys.add_allin, keys.force_allin);
        let tables = Street::ALL.into_iter().zip([keys.preflop, keys.flop, keys.turn, keys.river]);
        self.streets(&everywhere, tables, &mut seats)?;

        let board = match &keys.board {
            Some(board) => Card::parse_board(&self.note(Part::Board, board).join(", "))
                .map_err(|error| self.place(board).locate(error))?,
            None => Vec::new(),
        };
        let pot = match keys.pot {
            None if keys.posted.is_some() && board.is_empty() => 0.0,
            pot => *self.note(Part::Pot, &self.required("pot", pot, "100")?),
        };
        let stack = self.required("stack", keys.stack, "900")?;
        self.chips_behind(&stack, keys.posted.as_ref(), &mut seats)?;
        let after = match &keys.after {
            Some(line) => self
                .note(Part::After, line)
                .join(", ")
                .parse()
                .map_err(|error| self.place(line).locate(error))?,
            None => Line::default(),
        };
        let payout = match (&keys.icm, &keys.rake, &keys.utility) {
            (Some(_), Some(rake), _) => {
                return Err(self
                    .place(rake)
                    .refusal("a tournament's pots are not raked; leave out `rake` or `[icm]`"));
            }
            (Some(table), None, None) => Payout::Tournament(self.tournament(table)),
            (None, rake, None) => {
                Payout::Chips { rake: rake.as_ref().map(|rake| self.rake(rake)).transpose()? }
            }
            (None, None, Some(table)) => Payout::Utility(self.utility(table)?),
            (.., Some(table)) => {
                return Err(self
                    .place(table)
                    .refusal("a utility says all that chips are worth; leave out `rake` and `[icm]`"));
            }
        };
        let mut edits = Vec::new();
        for (adds, lines) in [(true, keys.add_lines), (false, keys.remove_lines)] {
            // One more than the limit is enough for the check to refuse them.
            for line in lines.into_iter().flatten().take(MAX_EDITS + 1) {
                edits.push(self.edit(adds, &line)?);
            }
        }
        let mut locks = Vec::new();
        for lock in keys.lock.iter().flatten() {
            self.locks(lock, &mut locks)?;
        }
        let mut leaks = Vec::new();
        for leak in keys.leak.iter().flatten() {
            leaks.push(self.leak(leaks.len(), leak)?);
        }
        Ok(SpotConfig {
            board,
            pot,
            after,
            chip: keys.chip.map_or(DEFAULT_CHIP, |chip| *self.note(Part::Chip, &chip)),
            seats,
            folded,
            flops: keys.flops.map(|flops| self.flops(&flops)).transpose()?,
            payout,
            edits,
            locks,
            leaks,
            allows_idle_leaks: false,
            tables: None,
            isomorphism: keys.isomorphism.unwrap_or(true),
            origin: Written(self.origin.into()),
        })
    }

    /// The values of a table that needs one for each player.
    pub(super) fn both<'v, T, U>(
        &self,
        at: &At<U>,
        pair: [&'v Key<T>; 2],
        title: &str,
        example: &str,
    ) -> Result<[&'v At<T>; 2]> {
        if let [Some(oop), Some(ip)] = pair {
            return Ok([oop, ip]);
        }
        let key = PLAYERS[usize::from(pair[0].is_some())];
        Err(self.place(at).refusal(format!("{title} lacks `{key}`, as in `{key} = {example}`")))
    }

    fn chips_behind(
        &mut self,
        stack: &At<Shape<f64, Pair<f64>>>,
        posted: Option<&At<Pair<f64>>>,
        seats: &mut [Seat; 2],
    ) -> Result<()> {
        for (player, seat) in seats.iter_mut().enumerate() {
            let part = Part::Stack(Player(player));
            seat.stack = match self.note(part, stack) {
                Shape::Plain(both) => *both,
                Shape::Table(pair) => {
                    let own = self.both(stack, [&pair.oop, &pair.ip], "`stack`", "900")?[player];
                    *self.note(part, own)
                }
            };
            if let Some(own) =
                posted.and_then(|posted| [&posted.value.oop, &posted.value.ip][player].as_ref())
            {
                seat.posted = *self.note(Part::Posted(Player(player)), own);
            }
        }
        Ok(())
    }

    fn rake(&mut self, rake: &At<RakeKeys>) -> Result<Rake> {
        let Some(rate) = &rake.value.rate else {
            return Err(self
                .place(rake)
                .refusal("the rake has no `rate`; add one, as in `rate = 0.05` for 5%"));
        };
        let share = self.share(rate)?;
        if share >= 1.0 && !rate.value.contains('%') {
            return Err(self.place(rate).refusal(format!(
                "`rate = {share}` can mean {share}% or {share} times the pot; write `\"{share}%\"`, or a fraction \
                 such as 0.05"
            )));
        }
        self.note(Part::RakeRate, rate);
        Ok(Rake::new(share, rake.value.cap.as_ref().map(|cap| *self.note(Part::RakeCap, cap))))
    }

    /// Reads a fraction, or per cent such as `"5%"`.
    fn share(&self, word: &At<String>) -> Result<f64> {
        // Dividing by 100 would round twice.
        match word.value.trim().strip_suffix('%').map(|digits| format!("{}e-2", digits.trim()).parse()) {
            Some(Ok(share)) => Ok(share),
            _ => number(&word.name, &word.value).map_err(|error| self.place(word).locate(error)),
        }
    }

    fn range(&mut self, part: Part, at: &At<RangeKey>) -> Result<Range> {
        let key = &at.name;
        let written = match self.note(part, at) {
            Shape::Plain(words) => words.join(", "),
            Shape::Table(table) => {
                let path = self.named_file(at, table)?;
                let place = table.file.as_ref().map_or_else(|| self.place(at), |file| self.place(file));
                return Range::load(path).map_err(|error| place.locate(error));
            }
        };
        let mut place = self.place(at);
        if ["txt", "rng", "csv"].iter().any(|extension| has_extension(Path::new(&written), extension)) {
            return Err(place
                .refusal(format!("to read a range from a file, write `{key} = {{ file = {written:?} }}`")));
        }
        range::parse(&written).map_err(|(offset, error)| {
            if let Some(text) = &place.text {
                place.offset = text.offset_within(at.span(), written.get(..offset).unwrap_or_default());
            }
            place.locate(error)
        })
    }

    /// Returns the path that the `table` of a key names, and notes that the spot depends on that file.
    pub(super) fn named_file<T>(&mut self, at: &At<T>, table: &NamedFile) -> Result<PathBuf> {
        let key = &at.name;
        let Some(file) = &table.file else {
            return Err(self
                .place(at)
                .refusal(format!("`{key}` names no file; write `{key} = {{ file = \"{key}.txt\" }}`")));
        };
        let Some(folder) = self.folder else {
            return Err(self
                .place(file)
                .refusal(format!("`{key}` cannot be read from a file here; give what the file holds")));
        };
        let path = folder.join(&file.value);
        if let Some(root) = &self.origin.confined_to
            && !path.canonicalize().is_ok_and(|real| real.starts_with(root))
        {
            return Err(self.place(file).refusal(format!("`{key}` names no file within {}", root.display())));
        }
        self.origin.range_files.push(path.clone());
        Ok(path)
    }

    fn edit(&self, adds: bool, line: &At<String>) -> Result<Edit> {
        let place = self.place(line);
        let parsed = line.value.parse().map_err(|error| place.locate(error))?;
        Ok(Edit { adds, line: parsed, place: Written(Some(place)) })
    }

    /// Adds the locks of one table in the order in which they count: `strategy`, and then `hands` as they are written.
    fn locks(&self, table: &At<LockKeys>, locks: &mut Vec<LockSpec>) -> Result<()> {
        let LockKeys { line, strategy, hands } = &table.value;
        let for_all = strategy.iter().map(|strategy| (None, strategy));
        let for_some =
            hands.iter().flat_map(|hands| &hands.0).map(|strategy| (Some(&strategy.name), strategy));
        let strategies: Vec<_> = for_all.chain(for_some).collect();
        let Some(&(_, first)) = strategies.first() else {
            let message =
                format!("the lock has neither `strategy` nor `hands`; add `strategy = {STRATEGY_EXAMPLE}`");
            return Err(self.place(table).refusal(message));
        };
        let spelled = line.as_deref().unwrap_or_default().join(", ");
        let line: Line = lock::parse_line(&spelled).map_err(|error| self.place(first).locate(error))?;
        for (hands, strategy) in strategies {
            let place = self.place(strategy);
            let (actions, shares): (Vec<String>, Vec<f64>) = self.frequencies(strategy)?.into_iter().unzip();
            let read = || {
                lock::check_count(locks.len() + 1)?;
                let hands = hands.map(|hands| lock::hands(&hands.parse()?)).transpose()?;
                let steps = actions.iter().map(|action| action.parse()).collect::<Result<Vec<_>>>()?;
                Ok(LockSpec::new(line.clone(), hands, steps.into_iter().zip(shares).collect()))
            };
            let mut lock = read().map_err(|error| place.locate(error))?;
            lock.place = Written(Some(place));
            locks.push(lock);
        }
        Ok(())
    }

    fn frequencies(&self, strategy: &At<Strategy>) -> Result<Vec<(String, f64)>> {
        match &strategy.value {
            Strategy::Plain(action) => Ok(vec![(action.clone(), 1.0)]),
            Strategy::Table(Entries(shares)) => {
                shares.iter().map(|share| Ok((share.name.clone(), self.share(share)?))).collect()
            }
            Strategy::Other(_) => {
                let message =
                    format!("a locked strategy is an action or frequencies, as in `{STRATEGY_EXAMPLE}`");
                Err(self.place(strategy).refusal(message))
            }
        }
    }
}
