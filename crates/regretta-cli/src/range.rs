//! `regretta range`

use std::io::Write;

use regretta::holdem::{Combo, Range};
use serde_json::{Map, json};

use crate::failure::Failure;
use crate::{arguments, grid, text};

pub(crate) fn run(arguments: &arguments::Range, out: &mut dyn Write) -> Result<(), Failure> {
    let range: Range = match &arguments.file {
        Some(path) => Range::load(path)?,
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
