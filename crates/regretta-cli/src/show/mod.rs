//! `regretta show`

pub(crate) mod spot;
pub(crate) mod tree;

use std::io::Write;

use regretta::holdem::Spot;
use regretta::internal::peek;
use regretta::{AnySolution, Solution};

use crate::arguments::Show;
use crate::failure::{BAD_INPUT, Failure};
use crate::text;

pub(crate) fn run(arguments: &Show, out: &mut dyn Write) -> Result<(), Failure> {
    let (name, place) = (arguments.file.to_string_lossy(), &arguments.place);
    let (line, refuse) =
        (place.line.as_deref().unwrap_or_default(), |message| Failure::new(BAD_INPUT, message));
    if !AnySolution::is_solution_file(&arguments.file) {
        return Err(refuse(format!("{name}: `show` reads a solution; make one with `solve --out FILE.rgt`")));
    }
    let named = place.infoset.as_deref().map(|name| (place.player(), name));
    let limits = arguments.memory.limits();
    let json = if let Some(infoset) = peek::infoset(&arguments.file, line, named, &limits)? {
        if arguments.hands.is_some() {
            return Err(refuse("only a hold'em spot has hands".into()));
        }
        if !arguments.json {
            return Ok(tree::write(out, &infoset)?);
        }
        tree::json(&name, &infoset)
    } else {
        if named.is_some() {
            return Err(refuse(
                "a hold'em spot has no named infosets; use --line, as in `check, bet 66`".into(),
            ));
        }
        let solution = Solution::<Spot>::load(&arguments.file, &limits)?;
        let (node, hands) = (solution.node(line)?, arguments.hands.as_ref());
        if !arguments.json {
            return Ok(spot::write(out, &node, hands)?);
        }
        spot::json(&name, &node, hands)
    };
    Ok(writeln!(out, "{}", text::json(&json))?)
}

/// In per cent, or a dash for no number.
fn percent(share: f64) -> String {
    if share.is_nan() { "-".into() } else { format!("{:.1}%", 100.0 * share) }
}
