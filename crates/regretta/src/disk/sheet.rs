//! A table as a spreadsheet saves it as text: with commas, semicolons or tabs between its cells, perhaps under a
//! title or Excel's `sep=;`, and with numbers as the user's country writes them.

mod number;

use csv::{ReaderBuilder, StringRecord, Trim};

pub(crate) use self::number::{DecimalMark, Number};

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// The row of titles is sought in this many lines.
const FIRST_LINES: usize = 100;

/// The rows of a table, under their titles.
#[derive(Debug)]
pub(crate) struct Sheet {
    /// The title of each column.
    pub titles: Record,
    /// The rows that are not empty.
    pub rows: Vec<Record>,
    /// What stands between the cells.
    pub delimiter: char,
}

/// The cells of one row of a [`Sheet`].
#[derive(Debug)]
pub(crate) struct Record {
    /// The line of the text on which the row starts, from 1.
    pub line: usize,
    cells: StringRecord,
}

impl Sheet {
    /// Reads the table whose row of titles is the first to have one of the titles `wanted`, in any case.
    pub(crate) fn find(text: &str, wanted: &[&str]) -> Option<Self> {
        let mut offset = 0;
        for (lines_above, line) in text.split_inclusive('\n').take(FIRST_LINES).enumerate() {
            let splits = DELIMITERS.map(|delimiter| (delimiter, rows(line, delimiter, 0).next()));
            let matching = splits.into_iter().filter_map(|(delimiter, row)| Some((delimiter, row?)));
            let matching = matching.filter(|(_, row)| row.find(wanted).next().is_some());
            if let Some((delimiter, _)) = matching.max_by_key(|(_, row)| row.width()) {
                let mut rows = rows(&text[offset..], delimiter, lines_above);
                return Some(Self {
                    titles: rows.next()?,
                    rows: rows.collect(),
                    delimiter: delimiter.into(),
                });
            }
            offset += line.len();
        }
        None
    }

    /// Finds the column that has one of these titles, in any case.
    ///
    /// # Errors
    ///
    /// If several have.
    pub(crate) fn column(&self, titles: &[&str]) -> Result<Option<usize>, String> {
        let mut found = self.titles.find(titles);
        match (found.next(), found.next()) {
            (Some(first), Some(second)) => Err(format!(
                "the columns {} and {} are called `{}` and `{}`; delete or rename one of them",
                first + 1,
                second + 1,
                self.titles.cell(first),
                self.titles.cell(second),
            )),
            (first, _) => Ok(first),
        }
    }

    /// Checks that each cell of a row is under a title.
    ///
    /// # Errors
    ///
    /// If the row is longer, as it is when a decimal comma has split a cell.
    pub(crate) fn check_width(&self, row: &Record) -> Result<(), String> {
        if row.width() <= self.titles.width() {
            return Ok(());
        }
        Err(format!(
            "the row has {} cells, and there are {} titles; write a decimal point, or give each column a title",
            row.width(),
            self.titles.width()
        ))
    }

    /// Finds the decimal mark that the numbers in these columns show, if they show one.
    ///
    /// # Errors
    ///
    /// If they show both, with the later line. A spreadsheet that expects the other mark keeps `0.573` as text, but
    /// takes `129.013` for thousands, so no number of such a table can be trusted.
    pub(crate) fn decimal_mark(&self, columns: &[usize]) -> Result<Option<DecimalMark>, (usize, String)> {
        let mut first: Option<(DecimalMark, &str)> = None;
        for row in &self.rows {
            for cell in columns.iter().map(|&column| row.cell(column)) {
                let Some(mark) = DecimalMark::shown_by(cell) else { continue };
                let (first_mark, first_cell) = *first.get_or_insert((mark, cell));
                if mark != first_mark {
                    let cause = format!(
                        "`{first_cell:.40}` and `{cell:.40}` do not agree on a decimal point or a decimal comma, so \
                         a spreadsheet may have misread some numbers; import the original again, with a point \
                         as the decimal separator"
                    );
                    return Err((row.line, cause));
                }
            }
        }
        Ok(first.map(|(mark, _)| mark))
    }
}

impl Record {
    /// The text of a cell, which is empty past the end of the row.
    pub(crate) fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default()
    }

    /// The text of each cell, up to the last that is not empty.
    pub(crate) fn cells(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().take(self.width())
    }

    /// Whether the row goes as far as this column, if only with empty cells.
    pub(crate) fn reaches(&self, column: usize) -> bool {
        column < self.cells.len()
    }

    /// How many cells the row has, up to the last that is not empty.
    pub(crate) fn width(&self) -> usize {
        (0..self.cells.len()).rfind(|&column| !self.cell(column).is_empty()).map_or(0, |last| last + 1)
    }

    fn find(&self, titles: &[&str]) -> impl Iterator<Item = usize> {
        let is_wanted = |cell: &str| titles.iter().any(|title| title.eq_ignore_ascii_case(cell));
        (0..self.cells.len()).filter(move |&column| is_wanted(self.cell(column)))
    }
}

/// Reads the rows of `text` that are not empty.
fn rows(text: &str, delimiter: u8, lines_above: usize) -> impl Iterator<Item = Record> {
    let mut line = lines_above + 1;
    let mut counted = 0;
    let rows = records(text, delimiter).map(move |cells| {
        // A record's position is before the empty lines above it.
        let position = cells.position().map_or(counted, |position| position.byte() as usize);
        let start = position + text.as_bytes()[position..].iter().take_while(|&&byte| byte == b'\n').count();
        line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..start]).count();
        counted = start;
        // A spreadsheet that expects another delimiter puts each whole line into its first column.
        let is_whole_line = cells.len() == 1 && cells[0].contains(char::from(delimiter));
        let inner = if is_whole_line { records(&cells[0], delimiter).next() } else { None };
        Record { line, cells: inner.unwrap_or(cells) }
    });
    rows.filter(|row| row.width() > 0)
}

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let mut reader = ReaderBuilder::new();
    reader.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
    // The reader fails only on bytes that are not UTF-8, on rows of a fixed length, and on a failing source.
    reader.from_reader(text.as_bytes()).into_records().map_while(Result::ok)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_is_found_under_a_title_with_any_delimiter() {
        for text in [
            "My flops\n\nn,Board,\"a, b\"\n\n1,x,y\n",
            "sep=;\n;;\nn;board;a, b\n;;\n1; x ;y;;\n",
            "\n\nn\tBOARD\ta, b\n\n\"1\"\t\"x\"\t\"y\"",
            "\n\n\"n,board,\"\"a, b\"\"\"\n\n\"1,x,y\"\n",
        ] {
            let sheet = Sheet::find(text, &["board"]).unwrap();
            assert_eq!((sheet.titles.line, sheet.column(&["a, b"])), (3, Ok(Some(2))), "{text}");
            let [row] = &sheet.rows[..] else { panic!("{text}: {sheet:?}") };
            assert_eq!((row.line, row.width(), row.cell(1), row.cell(7)), (5, 3, "x", ""), "{text}");
        }
        assert!(Sheet::find("my board,weight\n", &["board"]).is_none());
    }

    #[test]
    fn a_title_on_two_columns_is_refused() {
        let error = Sheet::find("board,n,Board", &["board"]).unwrap().column(&["board"]).unwrap_err();
        assert!(error.contains("columns 1 and 3"), "{error}");
    }

    #[test]
    fn only_the_columns_that_are_read_must_agree_on_their_decimal_mark() {
        let sheet = Sheet::find("a;b;c\n1,000;0.5;7\n2,5;1;8", &["a"]).unwrap();
        assert_eq!(sheet.decimal_mark(&[0, 2]), Ok(Some(DecimalMark::Comma)));
        assert_eq!(sheet.decimal_mark(&[2]), Ok(None));
        let (line, cause) = sheet.decimal_mark(&[0, 1]).unwrap_err();
        assert!(line == 3 && cause.starts_with("`0.5` and `2,5`"), "{cause}");
    }
}
