//! `regretta range`

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use encoding_rs::{UTF_8, WINDOWS_1252};
use regretta::holdem::{Combo, Range};
use serde_json::{Map, json};

use crate::failure::{BAD_INPUT, Failure};
use crate::{arguments, grid, text};

/// Every combo with a weight of 17 digits takes a tenth of this, even in UTF-16.
const LARGEST_FILE: usize = 1 << 20;

pub(crate) fn run(arguments: &arguments::Range, out: &mut dyn Write) -> Result<(), Failure> {
    let range: Range = match &arguments.file {
        Some(path) => {
            load(path).map_err(|reason| Failure::new(BAD_INPUT, format!("{}: {reason}", path.display())))?
        }
        None => arguments.text.as_deref().unwrap_or_default().parse()?,
    };
    let weight = range.total_weight();
    if arguments.json {
        let combos: Map<_, _> =
            range.combos().map(|(combo, weight)| (combo.to_string(), weight.into())).collect();
        let report = json!({ "weight": weight, "combos": combos, "text": range.to_string() });
        return Ok(writeln!(out, "{}", text::json(&report))?);
    }
    let (count, percent) = (range.combos().count(), 100.0 * weight / Combo::all().count() as f64);
    write!(out, "{} combo{}", text::count(count as u64), if count == 1 { "" } else { "s" })?;
    if weight != count as f64 {
        write!(out, " with a total weight of {}", text::digits(weight, 4))?;
    }
    writeln!(out, ", {}% of all hands\n", text::digits(percent, 3))?;
    Ok(grid::write_range(out, &range)?)
}

fn load(path: &Path) -> Result<Range, String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(LARGEST_FILE as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("cannot read the file: {error}"))?;
    if bytes.len() > LARGEST_FILE {
        return Err("the file is over 1 MiB, too large for a range; save one range as text".into());
    }
    // A byte order mark overrides the guess.
    let guess = if str::from_utf8(&bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    let (text, ..) = guess.decode(&bytes);
    if text.contains('\0') {
        return Err("the file is not text, or is UTF-16 without a byte order mark; save it as UTF-8".into());
    }
    text.parse::<Range>().map_err(|error| error.to_string())
}
