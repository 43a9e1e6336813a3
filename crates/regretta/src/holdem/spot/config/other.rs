//! Takes a spot's keys from any serde source, such as JSON or a Python dictionary, as the values that TOML would give.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_path_to_error::Track;
use toml::Spanned;
use toml::de::{DeArray, DeTable, DeValue};

use super::Place;
use super::lenient::Value;
use crate::Result;

/// The most lists and tables around a value. A lock's frequencies have five.
const MAX_DEPTH: usize = 8;

pub(super) fn values<'de>(source: impl Deserializer<'de>) -> Result<Value<'static>> {
    let mut track = Track::new();
    match (Nested { depth: 0 }).deserialize(serde_path_to_error::Deserializer::new(source, &mut track)) {
        Ok(top) => Ok(spanned(top.unwrap_or_else(|| DeValue::Table(DeTable::new())))),
        Err(error) => {
            let key = track.path().to_string().trim_start_matches('.').to_owned();
            Err(Place { key, text: None, offset: 0 }.refusal(error.to_string()))
        }
    }
}

fn spanned<T>(value: T) -> Spanned<T> {
    Spanned::new(0..0, value)
}

/// Reads one value. A number becomes its digits, and a null becomes `None`, so that its key is left out.
#[derive(Clone, Copy)]
struct Nested {
    depth: usize,
}

impl<'de> DeserializeSeed<'de> for Nested {
    type Value = Option<DeValue<'static>>;

    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<Self::Value, D::Error> {
        if self.depth > MAX_DEPTH {
            return Err(de::Error::custom(format!("lists and tables are nested more than {MAX_DEPTH} deep")));
        }
        source.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Nested {
    type Value = Option<DeValue<'static>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text, a number, a list or a table")
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Self::Value, E> {
        Ok(Some(DeValue::Boolean(flag)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Some(DeValue::String(text.to_owned().into())))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Self::Value, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self::Value, E> {
        self.visit_str(&number.to_string())
    }

    /// Its own digits, or 0.05 would become 0.05000000074505806.
    fn visit_f32<E: de::Error>(self, number: f32) -> Result<Self::Value, E> {
        self.visit_str(&number.to_string().to_lowercase())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Self::Value, E> {
        self.visit_str(&number.to_string().to_lowercase())
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_none<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_some<D: Deserializer<'de>>(self, source: D) -> Result<Self::Value, D::Error> {
        self.deserialize(source)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut list = DeArray::default();
        while let Some(item) = items.next_element_seed(Self { depth: self.depth + 1 })? {
            list.push(spanned(item.ok_or_else(|| de::Error::custom("an item of the list has no value"))?));
        }
        Ok(Some(DeValue::Array(list)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut table = DeTable::new();
        while let Some(key) = entries.next_key::<String>()? {
            if let Some(value) = entries.next_value_seed(Self { depth: self.depth + 1 })?
                && table.insert(spanned(key.into()), spanned(value)).is_some()
            {
                return Err(de::Error::custom("a key is given twice"));
            }
        }
        Ok(Some(DeValue::Table(table)))
    }
}
