//! `regretta range`

use std::io::Write;

use regretta::holdem::{Combo, Range};
use serde::Serialize;

use crate::failure::Failure;
use crate::text::{self, Pairs};
use crate::{arguments, grid};

#[derive(Serialize)]
struct Answer {
    weight: f64,
    combos: Pairs<Combo, f64>,
    text: String,
}

pub(crate) fn run(arguments: &arguments::Range, out: &mut dyn Write) -> Result<(), Failure> {
    let range: Range = match &arguments.file {
        Some(path) => Range::load(path)?,
        None => arguments.text.as_deref().unwrap_or_default().parse()?,
    };
    let weight = range.total_weight();
    if arguments.json {
        let answer = Answer { weight, combos: Pairs(range.combos().collect()), text: range.to_string() };
        return Ok(text::write_json(out, &answer)?);
    }
    let count = range.combos().count();
    let percent = 100.0 * weight / Combo::all().count() as f64;
    write!(out, "{} combo{}", text::count(count as u64), if count == 1 { "" } else { "s" })?;
    if weight != count as f64 {
        write!(out, " with a total weight of {}", text::digits(weight, 4))?;
    }
    writeln!(out, ", {}% of all hands\n", text::digits(percent, 3))?;
    Ok(grid::write_range(out, &range)?)
}
