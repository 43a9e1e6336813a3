//! Writes a source to another file: its game, a copy of its solution, or a table.

use std::ffi::OsStr;
use std::fmt;
use std::path::Path;

use super::output::copy_solution;
use crate::disk::{check_not_input, has_extension, is_same_file, names_solution, not_replaced, write_text};
use crate::holdem::SpotConfig;
use crate::solution::check_not_range;
use crate::{
    AnySolution, Error, ExportOptions, GameTree, Limits, Result, SaveOptions, Solution, Source, SourceKind,
};

/// What [`export`] writes to a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExportKind {
    /// The game, as a Gambit `.efg` file.
    Game,
    /// A spot, as a `.toml` file. Of a solution it may be the subgame after a [line](ExportOptions::line).
    Spot,
    /// A spot, as a `.txt` file with a script for PioSOLVER.
    PioScript,
    /// A copy of the solution, as a `.rgt` file.
    Copy,
    /// A table, as [`Solution::export`](crate::Solution::export) writes it: any name that is not of the other kinds.
    Table,
}

impl ExportKind {
    /// Tells the kind by the name alone.
    pub fn of(out: impl AsRef<Path>) -> Self {
        let out = out.as_ref();
        let games = [("efg", Self::Game), ("toml", Self::Spot), ("txt", Self::PioScript)];
        let game = games.into_iter().find(|(extension, _)| has_extension(out, extension));
        game.map_or(if names_solution(out) { Self::Copy } else { Self::Table }, |(_, kind)| kind)
    }
}

/// What the user should hear of, though the [`export`] is written.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum ExportWarning<'a> {
    /// One of the spot's own [warnings](crate::holdem::Spot::warnings).
    Spot(&'a str),
    /// The game has locks, and its file does not.
    LocksLeftOut,
    /// A script's amounts are the spot's times this.
    Scaled(f64),
    /// The table needs rivers that the solution left out. [`ExportOptions::until`] can end it before them.
    RiversSolved,
    /// The copy is compact, and this says by how much it misses the target that its solve has met.
    TargetMissed(&'a str),
}

impl fmt::Display for ExportWarning<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Spot(warning) | Self::TargetMissed(warning) => warning,
            Self::LocksLeftOut => "such a file has no place for locks, so this is the game without them",
            Self::Scaled(scale) => {
                return write!(f, "PioSOLVER counts whole chips, so all amounts are multiplied by {scale}");
            }
            Self::RiversSolved => "each river is solved as it is exported, which takes time",
        })
    }
}

/// Writes what the [name](ExportKind) of `out` asks for, as `regretta export` does. A table goes by `table` and a copy by
/// `copy`. A game leaves a file with the same text alone, and replaces any other only if `table` says to overwrite.
/// `warn` gets each warning with the source or the file that it is about.
///
/// # Errors
///
/// If the source cannot be [opened](crate::inspect) or has no such form, or `out` is not to be replaced, is a file from
/// which the source is read, or cannot be written.
pub fn export(
    name_or_path: impl AsRef<OsStr>,
    out: impl AsRef<Path>,
    table: &ExportOptions,
    copy: &SaveOptions,
    limits: &Limits,
    mut warn: impl FnMut(&Path, ExportWarning<'_>),
) -> Result<()> {
    let name = Path::new(name_or_path.as_ref());
    let out = out.as_ref();
    let kind = ExportKind::of(out);
    if matches!(kind, ExportKind::Spot | ExportKind::PioScript) {
        return export_spot(name, out, table, limits, warn);
    }
    if kind == ExportKind::Game || SourceKind::of(name) != SourceKind::Solution {
        return export_game(name, out, table.overwrite, limits, warn);
    }
    match AnySolution::load(name, limits)? {
        AnySolution::Tree(solution) if kind == ExportKind::Copy => {
            copy_solution(&solution, out, copy, limits).map(drop)
        }
        AnySolution::Spot(solution) if kind == ExportKind::Copy => {
            let compact = copy_solution(&solution, out, copy, limits)?;
            for warning in compact.iter().flat_map(Solution::warnings) {
                warn(out, ExportWarning::TargetMissed(warning));
            }
            Ok(())
        }
        AnySolution::Tree(solution) => solution.export(out, table),
        AnySolution::Spot(solution) => {
            if !solution.has_rivers() && !table.history && table.until.is_none() {
                warn(name, ExportWarning::RiversSolved);
            }
            solution.export(out, table)
        }
    }
}

/// Writes a spot file or a script.
fn export_spot(
    name: &Path,
    out: &Path,
    &ExportOptions { overwrite, ref line, .. }: &ExportOptions,
    limits: &Limits,
    mut warn: impl FnMut(&Path, ExportWarning<'_>),
) -> Result<()> {
    let no_spot = || {
        Error::input("only a hold'em spot is exported as .toml or .txt; name an .efg file").at(out.display())
    };
    let is_toml = ExportKind::of(out) == ExportKind::Spot;
    let write = |text: &str| write_text(out, overwrite, |file| file.write_all(text.as_bytes()));
    let spot = match SourceKind::of(name) {
        SourceKind::Tree => return crate::inspect(name, limits).and(Err(no_spot())),
        SourceKind::Solution => {
            let AnySolution::Spot(solution) = AnySolution::load(name, limits)? else { return Err(no_spot()) };
            line.as_ref().map_or_else(|| Ok(solution.game().clone()), |line| solution.subgame(line))?
        }
        SourceKind::Spot if line.is_some() => {
            return Err(Error::input(
                "a subgame has the ranges of a solution; solve the spot, and export that",
            )
            .at(name.display()));
        }
        SourceKind::Spot => {
            let config = SpotConfig::load(name)?;
            check_not_input(out, name, "the spot's own file")?;
            config
                .range_files()
                .iter()
                .try_for_each(|range| check_not_input(out, range, "a range of the spot"))?;
            // Its text keeps the hands that the board blocks, and it need have no board, so that it serves for others too.
            if is_toml && config.board.is_empty() && !config.starts_preflop() {
                return write(&config.to_toml());
            }
            let warnings = config.summary(limits)?.warnings;
            warnings.iter().for_each(|warning| warn(name, ExportWarning::Spot(warning)));
            if is_toml {
                return write(&config.to_toml());
            }
            config.build(limits)?
        }
    };
    if is_toml {
        spot.check_fits_toml().map_err(|error| error.at(out.display()))?;
        return write(&spot.to_toml());
    }
    let script = spot.to_pio_script().map_err(|error| error.at(out.display()))?;
    write(&script.text)?;
    if script.scale != 1.0 {
        warn(out, ExportWarning::Scaled(script.scale));
    }
    if spot.locks() > 0 {
        warn(out, ExportWarning::LocksLeftOut);
    }
    Ok(())
}

fn export_game(
    name: &Path,
    out: &Path,
    overwrite: bool,
    limits: &Limits,
    mut warn: impl FnMut(&Path, ExportWarning<'_>),
) -> Result<()> {
    let kind = SourceKind::of(name);
    if !has_extension(out, "efg") {
        let message = "a game is exported as .efg, and a spot also as .toml or .txt; for a table, export the .rgt file that \
            `solve --out` saves";
        return Err(Error::input(message).at(out.display()));
    }
    if kind == SourceKind::Tree && is_same_file(name, out) && !overwrite {
        let why = "the file is the game itself, whose comments and names of nodes an export leaves out";
        return Err(not_replaced(out, why));
    }

    let tree: GameTree = match crate::inspect(name, limits)? {
        Source::Solution(AnySolution::Spot(solution)) => solution.game().to_game_tree(limits)?,
        Source::Solution(AnySolution::Tree(solution)) => solution.game().clone(),
        Source::Spot(spot) => {
            for warning in spot.warnings() {
                warn(name, ExportWarning::Spot(warning));
            }
            check_not_input(out, name, "the spot's own file")?;
            check_not_range(out, &spot)?;
            spot.to_game_tree(limits)?
        }
        Source::Tree(tree) => tree,
    };
    write_text(out, overwrite, |file| tree.write_efg(file))?;
    if tree.locks() > 0 {
        warn(out, ExportWarning::LocksLeftOut);
    }
    Ok(())
}
