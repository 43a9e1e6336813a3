//! Reads the `[[lock]]` tables of a spot file.

use toml::de::{DeTable, DeValue};

use super::reader::Reader;
use super::source::{Value, items};
use crate::Result;
use crate::holdem::lock::{self, Reach};
use crate::holdem::spot::description::{Part, Wish};

const EXAMPLE: &str = "\"call\"` or `{ fold = 0.25, call = 0.75 }";

impl<'a> Reader<'a> {
    /// In the order in which they count: within a table, `strategy` and then the `hands` as they are written.
    pub(super) fn locks(&mut self, top: &DeTable<'a>) -> Result<Vec<Wish>> {
        let mut wishes = Vec::new();
        for value in top.get("lock").map(items).unwrap_or_default() {
            let table = self.source.table("lock", value, "[[lock]]")?;
            self.check_keys(table, &["line", "strategy", "hands"])?;
            let line = table.get("line").map_or(Ok(String::new()), |line| self.joined("line", line))?;
            let mut plays: Vec<_> = table.get("strategy").map(|play| (None, play)).into_iter().collect();
            if let Some(hands) = table.get("hands") {
                let mut listed: Vec<_> =
                    self.source.table("hands", hands, "hands = { \"QQ+\" = \"call\" }")?.iter().collect();
                listed.sort_by_key(|(key, _)| key.span().start);
                plays.extend(listed.into_iter().map(|(key, play)| (Some(key), play)));
            }
            if plays.is_empty() {
                let message =
                    format!("the lock has neither `strategy` nor `hands`; add `strategy = {EXAMPLE}`");
                return self.source.refuse(value, message);
            }
            for (hands, play) in plays {
                let reach = lock::check_count(wishes.len() + 1)
                    .and_then(|()| hands.map(|key| key.get_ref().parse()).transpose())
                    .and_then(|hands| Reach::new(&line, hands.as_ref()))
                    .map_err(|error| self.source.at(play, error))?;
                self.note(Part::Lock(wishes.len()), play);
                wishes.push(Wish { line: line.clone(), reach, frequencies: self.frequencies(play)? });
            }
        }
        Ok(wishes)
    }

    fn frequencies(&self, play: &Value<'a>) -> Result<Vec<(String, f64)>> {
        match play.get_ref() {
            DeValue::String(action) => Ok(vec![(action.to_string(), 1.0)]),
            DeValue::Table(table) => table
                .iter()
                .map(|(action, share)| {
                    Ok((action.get_ref().to_string(), self.share(action.get_ref(), share)?))
                })
                .collect(),
            _ => self
                .source
                .refuse(play, format!("a locked strategy is an action or frequencies, as in `{EXAMPLE}`")),
        }
    }
}
