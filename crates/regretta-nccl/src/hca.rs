//! Picks RDMA adapters by NCCL's rules for `NCCL_IB_HCA`.

use crate::failure::{Failure, Result};

/// Where an adapter is in the fabric, if the user has said so.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Position {
    pub(crate) rail: Option<i16>,
    pub(crate) plane: Option<i16>,
}

/// A list of `NAME[:PORT[:RAIL[:PLANE]]]`, with commas. Each name is a prefix. A `^` in front of the list turns it
/// round, and then a `=` asks for whole names. An empty list takes every adapter.
pub(crate) struct Filter {
    excludes: bool,
    whole: bool,
    entries: Vec<Entry>,
}

struct Entry {
    name: String,
    port: Option<i16>,
    position: Position,
}

impl Filter {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let excludes = text.starts_with('^');
        let text = text.strip_prefix('^').unwrap_or(text);
        let whole = text.starts_with('=');
        let text = text.strip_prefix('=').unwrap_or(text);
        let mut entries = Vec::new();
        for entry in text.split(',') {
            let mut fields = entry.split(':').map(str::trim);
            let name = fields.next().unwrap_or_default().to_owned();
            let port = number(fields.next())?;
            let position = Position { rail: number(fields.next())?, plane: number(fields.next())? };
            if !name.is_empty() {
                entries.push(Entry { name, port, position });
            }
        }
        Ok(Self { excludes, whole, entries })
    }

    /// The position of an adapter, if it is to be used.
    pub(crate) fn admit(&self, name: &str, port: u8) -> Option<Position> {
        let found = self.entries.iter().find(|entry| {
            let has_name = if self.whole { name == entry.name } else { name.starts_with(&entry.name) };
            has_name && entry.port.is_none_or(|wanted| wanted == i16::from(port))
        });
        match found {
            Some(entry) => (!self.excludes).then_some(entry.position),
            None => (self.excludes || self.entries.is_empty()).then(Position::default),
        }
    }
}

fn number(field: Option<&str>) -> Result<Option<i16>> {
    match field {
        None | Some("" | "-1") => Ok(None),
        Some(text) => text.parse().map(Some).map_err(|_| {
            Failure::usage(format!(
                "`{text}` is no port, rail or plane; write a list such as mlx5_0,mlx5_1:1"
            ))
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_mean_what_they_mean_to_nccl() {
        let host = [("mlx5_1", 1), ("mlx5_1", 2), ("mlx5_10", 1), ("irdma0", 1)];
        for (list, taken) in [
            ("", [true, true, true, true]),
            ("mlx5", [true, true, true, false]),
            ("mlx5_1:1", [true, false, true, false]),
            ("=mlx5_1", [true, true, false, false]),
            ("=mlx5_1:2,,irdma0", [false, true, false, true]),
            ("^mlx5_1", [false, false, false, true]),
            ("^=mlx5_1:1,irdma", [false, true, true, true]),
        ] {
            let filter = Filter::parse(list).unwrap();
            assert_eq!(host.map(|(name, port)| filter.admit(name, port).is_some()), taken, "{list}");
        }
    }
}
