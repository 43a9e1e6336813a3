//! `regretta solve --boards`: turns the arguments into a report's spot, list and table, and prints what it tells.

mod summary;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use regretta::holdem::{Spot, SpotConfig};
use regretta::report::{BoardList, ReportEvent, count_boards, progress_file};

use crate::arguments::Solve;
use crate::failure::{BAD_INPUT, Failure, INTERRUPTED};
use crate::progress::Meter;
use crate::{interrupt, text};
use summary::Summary;

pub(crate) fn run(arguments: &Solve, list: &Path, out: &mut dyn Write) -> Result<(), Failure> {
    interrupt::install();
    let started = Instant::now();
    let spot = match &arguments.games[..] {
        [spot] if Spot::is_spot_file(spot) => Path::new(spot),
        _ => return Err(Failure::new(BAD_INPUT, "--boards takes one game, a hold'em spot (.toml)")),
    };
    let name = &spot.to_string_lossy();
    let table = table(arguments, spot, list)?;
    let spot = SpotConfig::load(spot)?;
    let boards = match list.to_str().and_then(|name| name.parse().ok()) {
        Some(size) => BoardList::subset(size)?,
        _ if list.as_os_str().eq_ignore_ascii_case("all") => BoardList::all_flops(&spot),
        _ => BoardList::load(list)?,
    };
    let progress = progress_file(&table).display().to_string();
    let mut job = arguments.job();
    job.out = Some(table);
    let read_time = started.elapsed();

    let mut done = 0;
    let mut meter = Meter::new();
    let listening = interrupt::listen();
    let outcome = job.solve_boards(&spot, &boards, |event| match event {
        ReportEvent::Warning { origin, message, .. } => text::warn(origin, &text::printable(message)),
        ReportEvent::Resumed { boards: count, .. } if !arguments.quiet => {
            text::tell(format_args!(
                "resuming from the {} in {}",
                count_boards(count),
                text::printable(&progress)
            ));
        }
        ReportEvent::Progress { solved, total, elapsed, .. } => {
            done = solved;
            if !arguments.quiet {
                meter.show_count(solved, total, "boards", elapsed);
            }
        }
        _ => {}
    });
    drop(listening);
    drop(meter);

    let kept = format!(
        "{progress} keeps the {} solved, and the same command resumes from there",
        count_boards(done)
    );
    let with_kept = |error: &regretta::Error| {
        let mut failure = Failure::from(error.clone());
        if done > 0 {
            failure.message = failure.message.map(|message| format!("{message}; {kept}"));
        }
        failure
    };
    let outcome = outcome.map_err(|error| with_kept(&error))?;
    let mut written = Ok(());
    if done > 0 {
        let summary = Summary::new(name, &job, &outcome, read_time);
        written = if arguments.json { text::write_json(out, &summary) } else { summary.write_text(out) };
        written = written.and_then(|()| out.flush());
    }
    if outcome.is_cancelled {
        if done > 0 {
            text::warn(name, &format!("interrupted; {}", text::printable(&kept)));
        }
        return Err(Failure::silent(INTERRUPTED));
    }
    match (&outcome.refused, &outcome.not_replaced) {
        (Some(refused), Some(not_replaced)) => {
            Failure::from(not_replaced.clone()).report();
            Err(with_kept(refused))
        }
        (Some(error), None) | (None, Some(error)) => Err(with_kept(error)),
        (None, None) => Ok(written?),
    }
}

/// Names the table. By default it is in the current folder, under the names of the spot and the list.
fn table(arguments: &Solve, spot: &Path, list: &Path) -> Result<PathBuf, Failure> {
    let [spot_name, list_name] = [spot, list].map(|path| path.file_stem().unwrap_or_default().display());
    let table = arguments.out.clone().unwrap_or_else(|| format!("{spot_name}-{list_name}.csv").into());
    if !table.extension().unwrap_or_default().eq_ignore_ascii_case("csv") {
        let fault = "with --boards, --out names the table, so it must end in .csv";
        return Err(Failure::new(BAD_INPUT, format!("{}: {fault}", table.display())));
    }
    Ok(table)
}
