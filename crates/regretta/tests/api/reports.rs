//! One spot on many boards.

use std::fs;
use std::num::NonZeroUsize;

use regretta::holdem::{Card, Pairing, SpotConfig};
use regretta::job::{Cancel, Job};
use regretta::report::{BoardList, Report, ReportEvent, ReportOutcome, progress_file};
use regretta::{Device, ErrorKind, Stop, Target};
use serde_json::json;

use crate::{CUDA, assert_near, assert_refused, on, spot};

const SPOT: &str = r#"
    board = "Qs Js 9h 2d 2c"
    pot = 20
    stack = 50
    ranges = { oop = "QQ:0.25, 99, AKs, 87s", ip = "JJ, AQs:0.5, KJs" }
    river = { bet = "75%" }
"#;
const LIST: &str = "2c3d7h8sJc:1.5\nKc3d7h8s9c";
/// A table of that spot and list, with `--iterations 4`. Users keep such tables, so the checksum in `spot` must not change.
const STORED: &str = r#"board,weight,oop_ev,ip_ev,oop_equity,ip_equity,exploitability,exploitability_pct_pot,iterations,stopped_by,frequency: check,frequency: bet 15,"frequency: check, check","frequency: check, bet 15","frequency: bet 15, fold","frequency: bet 15, call",probability,spot
2c 3d 7h 8s Jc,1.5,2.5077642243483966,17.4922374871564,0.3349753694581281,0.6650246305418719,1.0234938576597306,5.117469288298652,4,iterations,0.7593072426042402,0.2406927573957599,0.32188720558722955,0.6781127944127705,0.207786231327194,0.792213768672806,0.6071784646061814,677585355
Kc 3d 7h 8s 9c,1,20.21550910121898,-0.2155085602387512,0.9543147208121827,0.04568527918781734,0.690746235363374,3.45373117681687,4,iterations,0.6704450494516514,0.3295549505483486,0.9387139821517184,0.06128601784828167,0.8570219587432686,0.1429780412567315,0.39282153539381853,677585355
total,2.5,9.463747755242723,10.536253496454815,0.5782652043868395,0.4217347956131605,0.8927834257706333,4.463917128853167,8,iterations,0.7244002594515782,0.27559974054842185,0.546142703005051,0.45385729699494903,0.5127489393182365,0.4872510606817636,1,677585355
"#;

fn cards(board: &str) -> Vec<Card> {
    board.split(' ').map(|card| card.parse().unwrap()).collect()
}

fn job() -> Job {
    let mut job = Job::default();
    job.device = Device::Cpu;
    job.stop = Some(Stop::at_iterations(4));
    job
}

fn solve_boards(
    job: &Job,
    spot: &str,
    list: &str,
    events: impl FnMut(ReportEvent<'_>),
) -> regretta::Result<ReportOutcome> {
    job.solve_boards(&SpotConfig::from_toml(spot).unwrap(), &BoardList::parse(list, "list").unwrap(), events)
}

fn run(job: &Job, spot: &str, list: &str) -> regretta::Result<Report> {
    solve_boards(job, spot, list, |_| {})?.into_report()
}

fn read(table: &str) -> Report {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, table).unwrap();
    Report::load(&file).unwrap()
}

/// Returns so many different rivers, up to 400.
fn rivers(count: usize) -> Vec<String> {
    let turns = "56789TJQKA".chars();
    let rivers =
        |turn| "56789TJQKA".chars().flat_map(move |rank| "cdhs".chars().map(move |suit| (turn, rank, suit)));
    let boards = turns.flat_map(rivers).map(|(turn, rank, suit)| match (turn == rank, suit) {
        (true, 's') => format!("2c 3d 4h {turn}s 2d"),
        (_, 's') => format!("2c 3d 4d {turn}h {rank}s"),
        _ => format!("2c 3d 4h {turn}s {rank}{suit}"),
    });
    boards.take(count).collect()
}

fn assert_rows_are_single_solves(job: &Job, text: &str, boards: &[String]) {
    let report = run(job, text, &boards.join("\n")).unwrap();
    assert_eq!(report.rows().len(), boards.len());
    for (row, board) in report.rows().iter().zip(boards) {
        let spot = spot(&text.replace("Qs Js 9h 2d 2c", board));
        let single = regretta::solve(&spot, &on(job.device), &job.stop.unwrap()).unwrap();
        assert_eq!(row.board, cards(board));
        assert_eq!(row.figures.iterations, single.iterations());
        assert_eq!(row.figures.values, single.values());
        assert_eq!(row.figures.exploitability, single.exploitability());
        let checks = single.cursor().frequencies().unwrap()[0];
        assert_eq!(row.figures.frequencies[0], Some(checks));
    }
}

/// Solves so many rivers with a turn among them, and a few with a lock.
fn assert_mixed_rows_are_single_solves(job: &Job, count: usize) {
    let mut boards = rivers(count);
    boards.insert(2, "2c 3d 7h 8s".into());
    assert_rows_are_single_solves(job, &format!("{SPOT}turn = {{ bet = '50%' }}"), &boards);
    assert_rows_are_single_solves(job, &format!("{SPOT}[[lock]]\nhands = {{ QQ = 'check' }}"), &rivers(4));
}

#[test]
fn each_row_is_a_single_solve_of_its_board() {
    assert_mixed_rows_are_single_solves(&job(), 5);
}

#[test]
#[ignore = "needs a GPU"]
fn on_the_gpu_each_row_is_a_single_solve_whether_or_not_it_joins_a_wave() {
    let mut job = job();
    job.device = CUDA;
    job.stop = Some(Stop::at_target(Target::Percent(0.2)));
    job.threads = NonZeroUsize::new(1);
    assert_rows_are_single_solves(&job, SPOT, &rivers(300));

    job.threads = NonZeroUsize::new(3);
    assert_mixed_rows_are_single_solves(&job, 60);

    // The first limit leaves room for a few rivers at a time, and the second for no wave beside the other streams'.
    job.limits.memory_bytes = 3 * (spot(SPOT).memory_bytes(None, None) + 1_000_000);
    assert_rows_are_single_solves(&job, SPOT, &rivers(60));
    job.limits.gpu_memory_bytes = Some(60_000_000);
    assert_rows_are_single_solves(&job, SPOT, &rivers(20));
}

#[test]
fn a_stored_table_is_written_again_to_the_byte_with_totals_from_its_rows() {
    let (rows, _) = STORED.split_once("total").unwrap();
    let mut written = Vec::new();
    read(rows).write_csv(&mut written).unwrap();
    assert_eq!(String::from_utf8(written).unwrap(), STORED);
}

#[test]
fn a_stored_table_is_replaced_only_by_a_report_of_its_spot_with_all_its_boards() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.csv");
    fs::write(&path, STORED).unwrap();
    let fewer = run(&job(), SPOT, "Kc3d7h8s9c").unwrap();
    assert_refused(fewer.save(&path, false), &["1 board that this table lacks", "`overwrite`"]);
    let mut job = job();
    job.out = Some(path.clone());
    assert_refused(run(&job, &SPOT.replace("75%", "70%"), LIST), &["another spot"]);
    assert_eq!(fs::read_to_string(&path).unwrap(), STORED);

    let report = run(&job, SPOT, LIST).unwrap();
    let stored = read(STORED);
    assert_eq!(report.lines(), stored.lines());
    assert_near(&report.totals().figures.values, &stored.totals().figures.values, 1e-4, "values");
    assert_eq!(Report::load(&path).unwrap(), report);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);

    fewer.save(&path, true).unwrap();
    assert_eq!(Report::load(&path).unwrap(), fewer);
}

/// The expected numbers are worked out by hand.
#[test]
fn totals_of_some_rows_go_by_probability_and_replies_also_by_reach() {
    let table = "board,weight,oop_ev,ip_ev,oop_equity,ip_equity,exploitability,exploitability_pct_pot,iterations,\
        stopped_by,frequency: check,frequency: bet 5,\"frequency: bet 5, call\",probability\n\
        As Kd 7h,4,6,4,0.75,0.25,0,0,10,target,0.25,0.75,1,0.25\n\
        9d 8d 7d,1,2,8,0.25,0.75,0,0,20,time,0.75,0.25,0,0.25\n\
        Qs Qh 2s,3,9,1,0.5,0.5,0,0,40,target,1,,,0.5";
    let report = read(table);
    let with = |pairing| report.totals_where(|row| row.texture().unwrap().pairing == pairing);
    let expected = json!({
        "boards": 2, "weight": 5.0, "values": [4.0, 6.0], "equity": [0.5, 0.5], "exploitability": 0.0,
        "exploitability_pct_pot": 0.0, "iterations": 30, "stopped_by": "time", "frequencies": [0.5, 0.5, 0.75],
        "probability": 0.5, "eqr": [null, null], "reach": 1.0, "classes": [],
    });
    assert_eq!(json!(with(Pairing::Unpaired)), expected);
    assert_eq!(with(Pairing::Paired).figures.frequencies, [Some(1.0), Some(0.0), None]);
    assert_eq!(report.totals().figures.frequencies, [Some(0.75), Some(0.25), Some(0.75)]);
    let none = with(Pairing::Trips);
    assert!(none.boards == 0 && none.figures.probability == 0.0 && none.figures.values[0].is_nan());

    let data = json!(report);
    assert_eq!(data["lines"], json!(["check", "bet 5", "bet 5, call"]));
    assert_eq!(data["rows"][2]["board"], json!(["Qs", "Qh", "2s"]));
}

#[test]
fn events_tell_of_warnings_rows_and_progress() {
    let list = "2c3d7h8sJc\nJcJdJhJsAs\nKc3d7h8s9c\nJc8s7h3d2c";
    let spot = SPOT.replace("JJ, AQs:0.5, KJs", "JJ");
    let mut warnings = Vec::new();
    let mut weights = Vec::new();
    let mut counts = Vec::new();
    let outcome = solve_boards(&job(), &spot, list, |event| match event {
        ReportEvent::Warning { origin, message, .. } => warnings.push(format!("{origin}: {message}")),
        ReportEvent::Row { row, lines, .. } => {
            assert_eq!((lines.len(), row.figures.frequencies.len()), (6, 6));
            weights.push(row.figures.weight);
        }
        ReportEvent::Progress { solved, total, .. } => counts.push((solved, total)),
        _ => panic!("{event:?}"),
    });
    let outcome = outcome.unwrap();
    weights.sort_by(f64::total_cmp);
    counts.dedup();
    assert_eq!(weights, [1.0, 2.0]);
    assert_eq!(counts, [(0, 2), (1, 2), (2, 2)]);
    let [repeat, skip] = &warnings[..] else { panic!("{warnings:?}") };
    assert!(repeat.starts_with("list: line 4: Jc 8s 7h 3d 2c is on line 1 too"), "{repeat}");
    assert!(skip.contains("Jc Jd Jh Js As (list:2) is skipped"), "{skip}");
    assert_eq!(outcome.skipped[0].board, cards("Jc Jd Jh Js As"));
    assert!(!outcome.is_saved && outcome.into_report().is_ok());
}

#[test]
fn a_cancelled_job_keeps_its_rows_and_resumes_to_the_same_report() {
    assert_a_cancelled_job_resumes(Device::Cpu, 40);
}

/// The boards are two waves, and the first row cancels the second.
#[test]
#[ignore = "needs a GPU"]
fn a_job_that_is_cancelled_in_a_wave_resumes_to_the_same_report() {
    assert_a_cancelled_job_resumes(CUDA, 400);
}

fn assert_a_cancelled_job_resumes(device: Device, boards: usize) {
    let folder = tempfile::tempdir().unwrap();
    let list = rivers(boards).join("\n");
    let mut job = job();
    job.device = device;
    job.stop = Some(Stop::at_iterations(2000));
    job.threads = NonZeroUsize::new(1);
    let whole = run(&job, SPOT, &list).unwrap();

    let table = folder.path().join("a.csv");
    job.out = Some(table.clone());
    let on_event = |event: ReportEvent<'_>| {
        if matches!(event, ReportEvent::Row { .. }) {
            job.cancel.cancel();
        }
    };
    let first = solve_boards(&job, SPOT, &list, on_event).unwrap();
    let solved = first.report.rows().len();
    assert!(first.is_cancelled && !first.is_saved && solved > 0 && first.unsolved == boards - solved);
    assert_eq!(first.into_report().unwrap_err().kind(), ErrorKind::Interrupted);

    job.cancel = Cancel::new();
    let mut other = job.clone();
    other.stop = Some(Stop::at_iterations(5));
    assert_refused(
        run(&other, SPOT, &list),
        &["a.csv.progress", "`iterations` 2000 where this has `iterations` 5"],
    );

    let second = solve_boards(&job, SPOT, &list, |_| {}).unwrap();
    assert!(second.resumed == solved && second.is_saved && !progress_file(&table).exists());
    assert_eq!(second.report, whole);
}

#[test]
fn a_refused_board_is_an_error_of_the_report_that_names_it() {
    let mut job = job();
    job.limits.memory_bytes = 1000;
    let error = run(&job, SPOT, LIST).unwrap_err();
    assert!(error.kind() == ErrorKind::Limit && error.to_string().contains("(list:"), "{error}");
}

#[test]
fn cards_in_memory_are_checked_as_a_text_is() {
    let list =
        |boards: &[(&str, f64)]| BoardList::new(boards.iter().map(|&(board, weight)| (cards(board), weight)));
    let merged = list(&[("As Kd 7h", 1.0), ("7h As Kd", 0.5)]).unwrap();
    assert_eq!((merged.boards().len(), merged.boards()[0].weight, merged.warnings().len()), (1, 1.5, 1));
    assert_refused(list(&[("As Kd", 1.0)]), &["`As Kd` is no board"]);
    assert_refused(list(&[("As Kd As", 1.0)]), &["different cards"]);
    assert_refused(list(&[("As Kd 7h", f64::NAN)]), &["As Kd 7h has the weight NaN"]);
    assert_refused(list(&[("As Kd 7h", -1.0)]), &["the weight -1"]);
    assert_refused(list(&[("As Kd 7h", 0.0)]), &["every weight is 0"]);
    assert_refused(list(&[]), &["no board"]);
}

#[test]
fn all_flops_are_1755_that_stand_for_22100() {
    let flops = BoardList::all_flops(&SpotConfig::from_toml(SPOT).unwrap());
    let weight: f64 = flops.boards().iter().map(|board| board.weight).sum();
    assert_eq!((flops.boards().len(), weight), (1755, 22_100.0));
    assert_eq!(flops.boards()[0].name(), "As Ah Ad");
}
