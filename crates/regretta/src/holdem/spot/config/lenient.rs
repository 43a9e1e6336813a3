//! A deserializer for values as people write them. A number may be in quotes, a list of one needs no brackets, and
//! every error has its place and says what to write.
//!
//! It knows three wrappers: [`At`], [`Entries`], and enums whose variants are named for a value's shape.

use std::fmt;
use std::iter::once;
use std::ops::Range;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeSeed, Deserializer, IntoDeserializer, SeqAccess, Visitor};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::read::{example_table, home_of};
use super::text::{SHOWN_CHARACTERS, Text};
use super::{PLAYERS, Place};
use crate::message::{quote, shorten};
use crate::{Error, Result};

pub(super) type Value<'a> = Spanned<DeValue<'a>>;

/// A value and where it stands. [`Fields`] gives these in this order.
#[derive(Deserialize)]
pub(super) struct At<T> {
    /// The last key of its path.
    pub name: String,
    pub path: String,
    start: usize,
    end: usize,
    pub value: T,
}

impl<T> At<T> {
    pub(super) fn span(&self) -> Range<usize> {
        self.start..self.end
    }
}

/// A table with keys of the user's choice, in the order in which they are written.
#[derive(Deserialize)]
pub(super) struct Entries<T>(pub Vec<At<T>>);

/// A value that may be written in two ways.
#[derive(Deserialize)]
pub(super) enum Shape<P, T> {
    Plain(P),
    Table(T),
}

/// Reads a finite number, in quotes or not. `name` is its key.
pub(super) fn number(name: &str, word: &str) -> Result<f64> {
    match word.trim().parse::<f64>() {
        Ok(number) if number.is_finite() => Ok(number),
        _ => Err(Error::input(format!(
            "`{name}` is {}; write a plain number, such as 200 or 5.5",
            quote(word)
        ))),
    }
}

#[derive(Clone)]
pub(super) struct Lenient<'a> {
    value: &'a Value<'a>,
    name: &'a str,
    path: String,
    text: Option<&'a Arc<Text>>,
}

impl<'a> Lenient<'a> {
    pub(super) fn new(top: &'a Value<'a>, text: Option<&'a Arc<Text>>) -> Self {
        Self { value: top, name: "spot", path: String::new(), text }
    }

    fn place(&self) -> Place {
        Place { key: self.path.clone(), text: self.text.cloned(), offset: self.value.span().start }
    }

    fn child(&self, name: &'a str, value: &'a Value<'a>) -> Self {
        let dot = if self.path.is_empty() { "" } else { "." };
        let shown = shorten(name, SHOWN_CHARACTERS);
        let is_bare = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        let path = if is_bare {
            format!("{}{dot}{shown}", self.path)
        } else {
            format!("{}{dot}{shown:?}", self.path)
        };
        Self { value, name, path, text: self.text }
    }

    fn table(&self) -> Result<&'a DeTable<'a>> {
        self.value.get_ref().as_table().ok_or_else(|| {
            self.place().refusal(format!(
                "`{}` must be a table, as in `{}`",
                self.name,
                example_table(self.name, &self.path)
            ))
        })
    }

    /// A string, or the digits of a number.
    fn word(&self) -> Result<&'a str> {
        match self.value.get_ref() {
            DeValue::String(text) => Ok(text),
            DeValue::Integer(number) if number.radix() == 10 => Ok(number.as_str()),
            DeValue::Float(number) => Ok(number.as_str()),
            other => {
                let message =
                    format!("`{}` takes text or a decimal number, not this {}", self.name, other.type_str());
                Err(self.place().refusal(message))
            }
        }
    }

    /// Refuses the first key of `table` that is not among `fields`.
    fn check_keys(&self, table: &'a DeTable<'a>, fields: &[&str]) -> Result<()> {
        // A street's table and a player's are one struct, but a player's has no tables of its own.
        let is_nested = |field: &&str| PLAYERS.contains(&self.name) && PLAYERS.contains(field);
        let known: Vec<&str> = fields.iter().copied().filter(|field| !is_nested(field)).collect();
        let unknown = table.iter().filter(|(key, _)| !known.contains(&key.get_ref().as_ref()));
        let Some((key, value)) = unknown.min_by_key(|(key, _)| key.span().start) else { return Ok(()) };
        let place = Place { offset: key.span().start, ..self.child(key.get_ref(), value).place() };
        let name = shorten(key.get_ref(), SHOWN_CHARACTERS);
        if let Some(home) = home_of(&name) {
            return Err(place.refusal(format!("`{name}` does not belong here, but {home}")));
        }
        let lower = name.to_lowercase();
        let likeness = |other: &str| strsim::jaro_winkler(&lower, other);
        let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or(&"");
        let all = known.join(", ");
        Err(place.refusal(format!("unknown key `{name}`; did you mean `{nearest}`? The keys here are {all}")))
    }
}

impl<'de> Deserializer<'de> for Lenient<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_str(self.word()?)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_f64(number(self.name, self.word()?).map_err(|error| self.place().locate(error))?)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value.get_ref().as_bool() {
            Some(flag) => visitor.visit_bool(flag),
            None => {
                Err(self.place().refusal(format!("`{}` is `true` or `false`, without quotes", self.name)))
            }
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let Some(items) = self.value.get_ref().as_array() else {
            return visitor.visit_seq(SeqDeserializer::new(once(self)));
        };
        let item = |(index, value)| Self { value, path: format!("{}[{index}]", self.path), ..self };
        visitor.visit_seq(SeqDeserializer::new(items.iter().enumerate().map(item)))
    }

    /// [`Entries`] is the only newtype.
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        let entries = self.table()?.iter().map(|(key, value)| self.child(key.get_ref(), value));
        visitor.visit_newtype_struct(SeqDeserializer::new(entries))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &str,
        fields: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        if name == "At" {
            return visitor.visit_seq(Fields { of: self, given: 0 });
        }
        let table = self.table()?;
        self.check_keys(table, fields)?;
        let entries =
            table.iter().map(|(key, value)| (key.get_ref().as_ref(), self.child(key.get_ref(), value)));
        visitor.visit_map(MapDeserializer::new(entries))
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, variants: &[&str], visitor: V) -> Result<V::Value> {
        let variant = match self.value.get_ref() {
            DeValue::Table(_) => "Table",
            DeValue::String(_) => "Plain",
            _ if variants.contains(&"Other") => "Other",
            _ => "Plain",
        };
        visitor.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(once((variant, self)))))
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 u64 f32 char str string bytes byte_buf unit unit_struct tuple tuple_struct map identifier
    }
}

impl IntoDeserializer<'_, Error> for Lenient<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// The fields of an [`At`].
struct Fields<'a> {
    of: Lenient<'a>,
    given: usize,
}

impl<'de> SeqAccess<'de> for Fields<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.given += 1;
        let field = match self.given {
            1 => seed.deserialize(self.of.name.into_deserializer()),
            2 => seed.deserialize(self.of.path.as_str().into_deserializer()),
            3 => seed.deserialize(self.of.value.span().start.into_deserializer()),
            4 => seed.deserialize(self.of.value.span().end.into_deserializer()),
            _ => seed.deserialize(self.of.clone()),
        };
        field.map(Some)
    }
}

impl de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::input(message.to_string())
    }
}
