//! The warnings before a report.

use regretta::{Options, Solvable, Stop};

pub(crate) fn warn(name: &str, game: &impl Solvable, options: &Options, stop: &Stop) {
    regretta::job::warnings(game, options, stop).iter().for_each(|warning| crate::text::warn(name, warning));
}
