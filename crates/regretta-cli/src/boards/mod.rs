//! `regretta solve --boards`: one spot on many boards, and one table of the results.
//!
//! Each board of a `list` is solved and leaves a `row` in the `journal`. The `table` is made from that at the end.

mod journal;
mod list;
mod order;
mod replace;
mod row;
mod summary;
mod table;

use std::collections::HashSet;
use std::io::Write;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Instant;

use regretta::ErrorKind;
use regretta::internal::boards::Series;

use crate::arguments::Solve;
use crate::failure::{Failure, INTERRUPTED};
use crate::progress::Meter;
use crate::{interrupt, text};
use journal::{Journal, Terms};
use order::Order;
use row::Row;
use summary::Summary;
use table::Table;

pub(crate) fn run(arguments: &Solve, list: &Path, out: &mut dyn Write) -> Result<(), Failure> {
    interrupt::install();
    let started = Instant::now();
    let (order, sample) = Order::read(arguments, list)?;
    let Order { name, template, list, options, stop, .. } = &order;
    let possible: Vec<_> =
        (0..list.boards.len()).filter(|board| !order.skipped.contains_key(board)).collect();
    let series = Series::new(options, stop, &sample, possible.len())?;
    let terms = Terms::new([template.checksum(), list.checksum()], &sample, options, stop, series.device());
    let mut journal = Journal::open(&order.table, &terms, order.overwrite)?;
    if let Some(warning) = series.warning() {
        text::warn(name, warning);
    }
    let open: Vec<_> = possible.iter().copied().filter(|board| !journal.rows().contains_key(board)).collect();
    let (resumed, progress) = (possible.len() - open.len(), journal.path().display().to_string());
    if resumed > 0 && !arguments.quiet {
        text::tell(format_args!("going on from the {} in {}", boards(resumed), text::printable(&progress)));
    }

    let load_seconds = started.elapsed().as_secs_f64();
    let meter = (!arguments.quiet).then(Meter::new);
    let (solved, is_signalled) =
        interrupt::catching(|interrupted| solve(&order, &series, &open, &mut journal, meter, interrupted));
    let solve_seconds = started.elapsed().as_secs_f64() - load_seconds;

    let rows = possible.iter().filter_map(|&board| Some((&list.boards[board], journal.rows().get(&board)?)));
    let table = Table::new(rows.collect());
    let (done, unsolved) = (table.rows.len(), possible.len() - table.rows.len());
    let is_interrupted = is_signalled && unsolved > 0;
    let kept =
        format!("{progress} keeps the {} solved, and the same command goes on from there", boards(done));
    let with_kept = |failure: Failure| match failure.message {
        Some(message) if done > 0 => Failure::new(failure.code, format!("{message}; {kept}")),
        _ => failure,
    };
    let refusal = solved.map_err(with_kept)?.map(|Failure { code, message }| {
        let first = message.unwrap_or_default();
        with_kept(Failure::new(code, format!("{} could not be solved, such as {first}", boards(unsolved))))
    });
    if done == 0 {
        return Err(refusal.filter(|_| !is_interrupted).unwrap_or(Failure::silent(INTERRUPTED)));
    }
    // Boards may be missing, and another file may have taken the table's name since the start.
    let replaces = order.check_replaces(table.rows.iter().map(|&(board, _)| board));
    let is_saved = !is_interrupted && replaces.is_ok();
    if is_saved {
        table.save(&order.table, template.checksum()).map_err(|error| with_kept(error.into()))?;
    }

    let skipped: Vec<_> =
        order.skipped.iter().map(|(&board, why)| (&list.boards[board], why.clone())).collect();
    let summary = Summary {
        game: name,
        table,
        out: is_saved.then_some(&order.table),
        resumed,
        unsolved,
        skipped: &skipped,
        is_interrupted,
        device: series.device(),
        load_seconds,
        solve_seconds,
    };
    let write = if arguments.json { Summary::write_json } else { Summary::write_text };
    let written = write(&summary, out).and_then(|()| out.flush());
    if is_interrupted {
        text::warn(name, &format!("interrupted; {}", text::printable(&kept)));
        return Err(Failure::silent(INTERRUPTED));
    }
    if let Err(error) = replaces {
        let unsaved = Failure::from(error);
        let Some(refusal) = refusal else { return Err(with_kept(unsaved)) };
        unsaved.report();
        return Err(refusal);
    }
    refusal.map_or(Ok(()), Err)?;
    journal.remove();
    Ok(written?)
}

/// Enters the `open` boards in the journal. A board that is refused costs no other its row, and the first of those is
/// returned. Any other failure ends the work.
fn solve(
    order: &Order,
    series: &Series,
    open: &[usize],
    journal: &mut Journal,
    mut meter: Option<Meter>,
    interrupted: &dyn Fn() -> bool,
) -> Result<Option<Failure>, Failure> {
    let Order { name, template, list, options, .. } = order;
    let (started, total) = (Instant::now(), list.boards.len() - order.skipped.len());
    let mut refusal = None;
    let mut failure = None;
    let mut told = HashSet::new();
    series.solve(
        open,
        |&board| template.on(&list.boards[board].cards, &options.limits),
        |solution| Ok((Row::of(solution)?, solution.warnings().to_vec())),
        |result| {
            match result {
                Some((&board, Ok((row, warnings)))) => {
                    for warning in warnings {
                        if told.insert(warning.clone()) {
                            text::warn(name, &warning);
                        }
                    }
                    failure = failure.take().or(journal.add(board, row).err());
                }
                Some((&board, Err(error))) => {
                    let message = format!("{}: {error}", list.place(&list.boards[board]));
                    let is_own = matches!(error.kind(), ErrorKind::Input | ErrorKind::Limit);
                    let first = if is_own { &mut refusal } else { &mut failure };
                    first.get_or_insert(Failure::new(Failure::from(error).code, message));
                }
                None => {}
            }
            if let Some(meter) = &mut meter {
                meter.show_count(journal.rows().len(), total, "boards", started.elapsed());
            }
            if failure.is_some() || interrupted() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        },
    )?;
    failure.map_or(Ok(refusal), Err)
}

fn boards(count: usize) -> String {
    format!("{} board{}", text::count(count as u64), if count == 1 { "" } else { "s" })
}
