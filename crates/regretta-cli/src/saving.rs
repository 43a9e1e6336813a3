//! The files that a report must not replace.

use std::path::Path;

use regretta::holdem::Spot;
use regretta::internal::disk::check_not_input;
use regretta::internal::output::check_not_range;

/// Refuses an output that is the `file` of this spot, or a range file that it names.
pub(crate) fn check_not_spot_input(out: &Path, file: &Path, spot: &Spot) -> regretta::Result<()> {
    check_not_input(out, file, "the spot's own file")?;
    check_not_range(out, spot)
}
