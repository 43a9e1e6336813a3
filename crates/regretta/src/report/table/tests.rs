use crate::report::Report;

/// The totals are the means by `probability`, worked out by hand. By `weight`, that of `oop_ev` would be 1050.5.
const REPORT: [&str; 5] = [
    "board|weight|oop_ev|ip_ev|oop_equity|ip_equity|exploitability|exploitability_pct_pot|iterations|stopped_by|\
     frequency: check|frequency: bet 66|frequency: check, check|frequency: check, bet 66|probability|spot",
    "As Kd 7h|4|1200.5|799.5|0.625|0.375|1.5|0.075|1000|target|0.25|0.75|0.5|0.5|0.375|7",
    "9d 8d 7d|1|600.5|1399.5|0.425|0.575|2.5|0.125|200|target|1||1||0.125|7",
    "Qs Qh 2s|3|1000.5|999.5|0.525|0.475|0.5|0.025|300|time|0|1|||0.5|7",
    "total|8|1025.5|974.5|0.55|0.45|1.125|0.05625|1500|time|0.21875|0.78125|0.7857|0.2143|1|7",
];

type Table = Vec<Vec<String>>;

fn table() -> Table {
    REPORT.iter().map(|row| row.split('|').map(String::from).collect()).collect()
}

/// The table with each number under `title`, or under any title if that is empty, written by `write`.
fn rewritten(title: &str, write: impl Fn(f64) -> String) -> Table {
    let mut table = table();
    let titles = table[0].clone();
    for (cell, own) in table.iter_mut().flat_map(|row| row.iter_mut().zip(&titles)) {
        if let Ok(number) = cell.parse()
            && (title.is_empty() || own == title)
        {
            *cell = write(number);
        }
    }
    table
}

fn without(title: &str) -> Table {
    let mut table = table();
    let column = table[0].iter().position(|own| own == title).unwrap();
    for row in &mut table {
        row.remove(column);
    }
    table
}

fn text(table: &[Vec<String>], delimiter: u8) -> String {
    let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
    for row in table {
        writer.write_record(row).unwrap();
    }
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

/// Leaves out the checksum, which a table need not have.
fn parse(text: &str) -> Result<Report, String> {
    Ok(Report { spot: None, ..super::read::Table::parse(text)?.report()? })
}

fn read(table: &[Vec<String>]) -> Result<Report, String> {
    parse(&text(table, b','))
}

#[track_caller]
fn assert_refused(table: &[Vec<String>], words: &str) {
    let cause = read(table).unwrap_err();
    assert!(cause.contains(words), "{cause}");
}

#[test]
fn a_table_that_a_spreadsheet_saved_again_is_the_same() {
    let clean = read(&table()).unwrap();
    let lines: Vec<_> = clean.lines.iter().map(ToString::to_string).collect();
    assert_eq!(lines, ["check", "bet 66", "check, check", "check, bet 66"]);
    assert_eq!(clean.rows[0].figures.values[0], 1200.5);
    assert_eq!(clean.rows[1].figures.probability, 0.125);
    assert_eq!(clean.rows[1].figures.frequencies, [Some(1.0), None, Some(1.0), None]);

    let commas = rewritten("", |number| number.to_string().replace('.', ","));
    let grouped = text(&commas, b';').replace("1200,5", "1.200,5").replace(";1000;", ";1.000;");
    let mut reversed = table();
    reversed.iter_mut().for_each(|row| row[..10].reverse());
    for saved in [
        text(&table(), b';'),
        text(&table(), b'\t'),
        text(&commas, b','),
        format!("sep=;\n{}", text(&commas, b';')),
        format!("My report;;\n;;\n{};;\n", text(&commas, b';').replace("board", "Board")),
        grouped,
        text(&rewritten("oop_equity", |share| format!("{:.2}%", 100.0 * share)), b','),
        text(&rewritten("", |number| format!("{:.3}\u{a0}%", 100.0 * number).replace('.', ",")), b'\t'),
        text(&rewritten("", |number| format!("{number:.6E}")), b','),
        text(&reversed, b','),
        text(&without("spot"), b','),
    ] {
        assert_eq!(parse(&saved), Ok(clean.clone()), "{saved}");
    }
}

#[test]
fn per_cent_of_the_pot_is_the_same_with_its_sign_as_a_unit_or_as_a_format() {
    for factor in [1.0, 100.0] {
        let table = rewritten("exploitability_pct_pot", |number| format!("{}%", factor * number));
        let number = read(&table).unwrap().rows[1].figures.exploitability_pct_pot;
        assert!((number - 0.125).abs() < 1e-12, "{number}");
    }
}

#[test]
fn rows_may_be_sorted_and_deleted_but_not_repeated() {
    let clean = read(&table()).unwrap();
    let picked = |rows: &[usize]| -> Table { rows.iter().map(|&row| table()[row].clone()).collect() };
    let flops = |rows: &[usize]| Vec::from_iter(rows.iter().map(|&row| clean.rows[row - 1].clone()));
    assert_eq!(read(&picked(&[0, 3, 4, 2, 1])).unwrap().rows, flops(&[3, 2, 1]));
    assert_eq!(read(&picked(&[0, 1, 3, 4])).unwrap().rows, flops(&[1, 3]));
    assert_eq!(read(&picked(&[0, 2, 3])).unwrap().rows, flops(&[2, 3]));
    assert_refused(&picked(&[0, 1, 2, 1]), "the rows 2 and 4 have the same board");
}

#[test]
fn a_deleted_column_that_a_total_needs_is_named() {
    for title in ["probability", "weight", "ip_ev", "board", "frequency: check"] {
        assert_refused(&without(title), &format!("no column `{title}`"));
    }
    assert_refused(&without("probability")[..4], "no column `probability`");
}

#[test]
fn a_board_still_counts_at_a_node_whose_other_columns_were_deleted() {
    let report = read(&without("frequency: check, check")).unwrap();
    assert_eq!(report.rows[1].figures.frequencies, [Some(1.0), None, Some(0.0)]);
    assert_eq!(report.rows[2].figures.frequencies, [Some(0.0), Some(1.0), None]);
}

#[test]
fn a_frequency_of_no_line_is_passed_over() {
    let mut table = table();
    table[0].push("frequency: all bets".into());
    table[1..].iter_mut().for_each(|row| row.push("0.5".into()));
    assert_eq!(read(&table), read(&self::table()));
}

#[test]
fn rounding_is_refused_only_where_it_moves_the_totals() {
    let report = read(&rewritten("oop_ev", |value| format!("{value:.0}"))).unwrap();
    assert_eq!(report.rows[0].figures.values[0], 1200.0);
    assert_refused(&rewritten("probability", |share| format!("{share:.1}")), "`probability` was rounded");
    assert_refused(&rewritten("probability", |share| format!("{share:.0}")), "`probability` is rounded to 0");
}

#[test]
fn numbers_that_a_spreadsheet_took_for_thousands_are_refused() {
    let cause = parse(&text(&table(), b';').replace("600.5", "6.005.000")).unwrap_err();
    assert!(cause.starts_with("row 3: `1200.5` and `6.005.000` do not agree"), "{cause}");
}

#[test]
fn a_cell_that_is_no_number_is_refused_with_its_row() {
    for cell in ["NaN", "inf", "1e999", "#VALUE!", "###", ""] {
        assert_refused(&rewritten("ip_ev", |_| cell.into()), &format!("row 2: `ip_ev` is `{cell}`"));
    }
}
