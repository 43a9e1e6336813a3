//! Where the parts of a config were written, for its errors and warnings.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hashbrown::HashMap;

use super::foreign::Betting;
use super::text::Text;
use super::{PLAYERS, SpotConfig};
use crate::holdem::Street;
use crate::{Error, Location, Player, Result};

/// What is remembered of the way in which a value was written. It does not count when values are compared.
#[derive(Clone, Default)]
pub(super) struct Written<T>(pub T);

impl<T> PartialEq for Written<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> fmt::Debug for Written<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

/// What a config remembers of its source.
#[derive(Default)]
pub(super) struct Origin {
    pub text: Option<Arc<Text>>,
    pub file: Option<PathBuf>,
    pub places: HashMap<Part, Place>,
    /// The warnings about its spelling.
    pub warnings: Vec<Warning>,
    pub range_files: Vec<PathBuf>,
    /// The canonical path of the folder in which those must be, if there is one.
    pub confined_to: Option<PathBuf>,
    /// Of another program's file: its betting if the spot starts on each street, or why it cannot start there.
    pub bettings: BTreeMap<Street, Result<Betting>>,
}

/// What an error or a warning is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::holdem::spot) enum Part {
    Board,
    Pot,
    After,
    Chip,
    RakeRate,
    RakeCap,
    Flops,
    /// An index into [`SpotConfig::folded`].
    Folded(usize),
    Utility,
    Tournament,
    /// These three are indices into the lists of a [`Tournament`](crate::holdem::Tournament).
    Payout(usize),
    Other(usize),
    Bounty(usize),
    Stack(Player),
    Posted(Player),
    Range(Player),
    Street(Street),
    /// A key of a street, such as `bet`, for one player.
    Option(Street, Player, &'static str),
    /// An index into [`SpotConfig::edits`].
    Edit(usize),
    /// An index into [`SpotConfig::locks`].
    Lock(usize),
    /// An index into [`SpotConfig::leaks`].
    Leak(usize),
}

/// The path of a key, which is empty for the whole, and its offset in the text if there is one.
#[derive(Clone)]
pub(in crate::holdem::spot) struct Place {
    pub(super) key: String,
    pub(super) text: Option<Arc<Text>>,
    pub(super) offset: usize,
}

pub(in crate::holdem::spot) type Warning = (Place, String);

impl Place {
    pub(in crate::holdem::spot) fn line(&self) -> Option<usize> {
        self.text.as_ref().map(|text| text.line(self.offset))
    }

    /// Gives `error` this place. It displays as `spot.toml:3: ...`, or as `river.bet: ...` if there is no text.
    pub(in crate::holdem::spot) fn locate(&self, error: Error) -> Error {
        let mut location = Location::default();
        if !self.key.is_empty() {
            location.key = Some(self.key.clone());
        }
        let prefix = if let Some(text) = &self.text {
            location.file = Some(text.name.clone());
            location.line = self.line();
            location.column = Some(text.column(self.offset));
            format!("{}:{}: ", text.name, text.line(self.offset))
        } else {
            self.key_prefix(&error.to_string())
        };
        error.located(location, &prefix)
    }

    pub(super) fn refusal(&self, message: impl Into<String>) -> Error {
        self.locate(Error::input(message))
    }

    /// Words a warning as `line 3: ...`, or as `river.bet: ...` if there is no text.
    pub(in crate::holdem::spot) fn warning(&self, message: &str) -> String {
        match self.line() {
            Some(line) => format!("line {line}: {message}"),
            None => self.key_prefix(message) + message,
        }
    }

    fn key_prefix(&self, message: &str) -> String {
        let key = &self.key;
        if key.is_empty() || message.starts_with(&format!("`{key}`")) {
            String::new()
        } else {
            format!("{key}: ")
        }
    }
}

impl SpotConfig {
    /// Where a part was written. One that was not has the key that it would have, and the start of any text.
    pub(in crate::holdem::spot) fn place(&self, part: Part) -> Place {
        let written = match part {
            Part::Edit(index) => self.edits[index].place.0.as_ref(),
            Part::Lock(index) => self.locks[index].place.0.as_ref(),
            _ => self.origin.0.places.get(&part),
        };
        if let Some(place) = written {
            return place.clone();
        }
        // Of what a file lacks only the board is its own fault. All else has been set since it was read.
        let text = if part == Part::Board { self.origin.0.text.clone() } else { None };
        Place { key: self.key(part), text, offset: 0 }
    }

    fn key(&self, part: Part) -> String {
        match part {
            Part::Board => "board".into(),
            Part::Pot => "pot".into(),
            Part::After => "after".into(),
            Part::Chip => "chip".into(),
            Part::RakeRate => "rake.rate".into(),
            Part::RakeCap => "rake.cap".into(),
            Part::Flops => "flops".into(),
            Part::Folded(index) => format!("ranges.folded[{index}]"),
            Part::Utility => "utility".into(),
            Part::Tournament => "icm".into(),
            Part::Payout(place) => format!("icm.payouts[{place}]"),
            Part::Other(player) => format!("icm.others[{player}]"),
            Part::Bounty(seat) => format!("icm.bounty.{}", PLAYERS[seat]),
            Part::Stack(player) => format!("stack.{}", PLAYERS[player.0]),
            Part::Posted(player) => format!("posted.{}", PLAYERS[player.0]),
            Part::Range(player) => format!("ranges.{}", PLAYERS[player.0]),
            Part::Street(street) => street.to_string(),
            Part::Option(street, player, key) => format!("{street}.{}.{key}", PLAYERS[player.0]),
            Part::Edit(index) => {
                let adds = self.edits[index].adds;
                let item = self.edits[..index].iter().filter(|edit| edit.adds == adds).count();
                format!("{}_lines[{item}]", if adds { "add" } else { "remove" })
            }
            Part::Lock(index) => format!("lock[{index}]"),
            Part::Leak(index) => format!("leak[{index}]"),
        }
    }

    /// The warnings about its spelling.
    pub(in crate::holdem::spot) fn spelling_warnings(&self) -> &[Warning] {
        &self.origin.0.warnings
    }

    /// What messages call it: the path of its file, or `spot`.
    pub(crate) fn origin(&self) -> &str {
        self.origin.0.text.as_ref().map_or("spot", |text| &text.name)
    }

    /// The file from which it was [loaded](Self::load), if it was.
    pub fn file(&self) -> Option<&Path> {
        self.origin.0.file.as_deref()
    }

    /// The files from which its ranges were read.
    pub fn range_files(&self) -> &[PathBuf] {
        &self.origin.0.range_files
    }
}
