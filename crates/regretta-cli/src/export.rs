//! `regretta export`

use std::path::Path;

use regretta::ExportOptions;
use regretta::job::{self, ExportKind, ExportWarning};

use crate::arguments::Export;
use crate::failure::{BAD_INPUT, Failure};
use crate::text;

pub(crate) fn run(arguments: &Export) -> Result<(), Failure> {
    let Export { source, out, saving, .. } = arguments;
    let refuse = |message: &str| Err(Failure::new(BAD_INPUT, format!("{}: {message}", out.display())));
    let kind = ExportKind::of(out);
    let mut part = ExportOptions::default();
    part.infoset = arguments.place.infoset.clone();
    part.player = arguments.place.player();
    part.until = arguments.until;
    part.history = arguments.history;
    let has_stray_line = arguments.place.line.is_some() && kind != ExportKind::Spot;
    if kind != ExportKind::Table && (has_stray_line || part != ExportOptions::default()) {
        return refuse(
            "--line, --infoset, --until and --history are for .csv, .json and .parquet, and --line for .toml too",
        );
    }
    part.line = arguments.place.line.clone();
    part.overwrite = saving.overwrite;
    if kind != ExportKind::Copy && saving.leaves_out_parts() {
        return refuse(
            "--strategy-only, --compact and --no-rivers are for .rgt; --until leaves streets out of a table",
        );
    }

    let warn = |about: &Path, warning: ExportWarning| {
        let warning = match warning {
            ExportWarning::RiversSolved => format!("{warning}; --until turn leaves them out"),
            _ => warning.to_string(),
        };
        text::warn(&about.to_string_lossy(), &text::printable(&warning));
    };
    Ok(job::export(source, out, &part, &saving.options(), &arguments.memory.limits(), warn)?)
}
