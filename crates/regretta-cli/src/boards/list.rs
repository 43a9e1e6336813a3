//! The boards of a report: every distinct flop, or those of a text file.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use regretta::holdem::Card;
use regretta::internal::boards::{self, Template};

use crate::failure::{BAD_INPUT, Failure};
use crate::text;

/// Room for every turn with a weight. A device or a file of another kind is not read to its end.
const MOST_BYTES: u64 = 16 << 20;
const MOST_WEIGHT: f64 = 1e12;
/// What a spreadsheet may call its columns.
const HEADINGS: [&str; 7] = ["board", "boards", "flop", "flops", "weight", "weights", "count"];
/// In the place of a weight, these are no comments.
const SPREADSHEET_ERRORS: [&str; 6] = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!"];

#[derive(Debug)]
pub(super) struct Board {
    pub cards: Vec<Card>,
    pub weight: f64,
    /// Where a file first has it.
    line: Option<usize>,
}

impl Board {
    /// As in `As Kd 7h`.
    pub(super) fn name(&self) -> String {
        text::names(&self.cards).join(" ")
    }
}

pub(super) struct List {
    /// What messages call it.
    pub origin: String,
    /// At least one, and no two of the same cards.
    pub boards: Vec<Board>,
    pub warnings: Vec<String>,
}

impl List {
    pub(super) fn open(path: &Path, template: &Template) -> Result<Self, Failure> {
        let origin = path.display().to_string();
        if origin.eq_ignore_ascii_case("all") {
            let board = |(cards, count)| Board { cards, weight: count as f64, line: None };
            let boards = template.flops().into_iter().map(board).collect();
            return Ok(Self { origin, boards, warnings: Vec::new() });
        }
        let mut bytes = Vec::new();
        let list = match File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes)) {
            Err(cause) => {
                Err(format!("{origin}: cannot read the list of boards: {cause}; name a text file, or `all`"))
            }
            Ok(len) if len as u64 > MOST_BYTES => {
                Err(format!("{origin}: it is over 16 MiB, which no list of boards is"))
            }
            Ok(_) => Self::parse(&encoding_rs::UTF_8.decode(&bytes).0, origin),
        };
        list.map_err(|message| Failure::new(BAD_INPUT, message))
    }

    fn parse(text: &str, origin: String) -> Result<Self, String> {
        let (mut boards, mut warnings, mut places) = (Vec::<Board>::new(), Vec::new(), HashMap::new());
        for (line, text) in (1..).zip(text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r'))) {
            let text = without_comment(text).replace(['"', '\'', '\u{feff}'], "");
            let text = text.trim_matches(is_separator);
            if is_heading(text) {
                continue;
            }
            for (cards, weight) in entries(text).map_err(|fault| format!("{origin}:{line}: {fault}"))? {
                let (board, mut key) = (Board { cards: cards.clone(), weight, line: Some(line) }, cards);
                key.sort_unstable();
                match places.entry(key) {
                    Entry::Vacant(place) => {
                        place.insert((boards.len(), line));
                        boards.push(board);
                    }
                    Entry::Occupied(place) => {
                        let (name, &(index, first)) = (board.name(), place.get());
                        boards[index].weight += weight;
                        warnings.push(format!(
                            "line {line}: {name} is on line {first} too; it gets one row, with the sum of the weights"
                        ));
                    }
                }
            }
        }
        if boards.is_empty() {
            return Err(format!("{origin}: the list has no board; write one on each line, as in `AsKd7h`"));
        }
        if boards.iter().all(|board| board.weight == 0.0) {
            return Err(format!("{origin}: every weight is 0, so there could be no totals; raise one"));
        }
        Ok(Self { origin, boards, warnings })
    }

    /// A board and where it is from, for a message.
    pub(super) fn place(&self, board: &Board) -> String {
        match board.line {
            Some(line) => format!("{} ({}:{line})", board.name(), self.origin),
            None => board.name(),
        }
    }

    /// It changes with the boards, their order and their weights.
    pub(super) fn checksum(&self) -> u32 {
        let lines = self.boards.iter().map(|board| format!("{}:{}\n", board.name(), board.weight));
        crc32fast::hash(lines.collect::<String>().as_bytes())
    }
}

fn without_comment(line: &str) -> &str {
    if SPREADSHEET_ERRORS.iter().any(|error| line.trim_end().ends_with(error)) && !line.starts_with('#') {
        return line;
    }
    ["#", "//"].into_iter().fold(line, |line, mark| line.split_once(mark).map_or(line, |(text, _)| text))
}

/// An empty line is one too.
fn is_heading(line: &str) -> bool {
    let mut words = line.split(|c| is_separator(c) || c == ':').filter(|word| !word.is_empty());
    words.all(|word| HEADINGS.iter().any(|heading| heading.eq_ignore_ascii_case(word)))
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || matches!(c, ',' | ';')
}

/// One board, or several with commas between them.
fn entries(line: &str) -> Result<Vec<(Vec<Card>, f64)>, String> {
    let several: Result<_, _> = line.split([',', ';']).map(|piece| entry(piece.trim())).collect();
    several.or_else(|_| Ok(vec![entry(line)?]))
}

/// Cards, and perhaps a weight after a colon or in a column of its own.
fn entry(text: &str) -> Result<(Vec<Card>, f64), String> {
    let in_a_column = text.rsplit_once(is_separator).filter(|(_, last)| last.parse::<f64>().is_ok());
    let (board, number) = text.split_once(':').or(in_a_column).unwrap_or((text, "1"));
    let cards = boards::parse(board)
        .map_err(|error| format!("{error}; a line is a board and perhaps a weight, as in `AsKd7h:1.5`"))?;
    let bare = board.trim_end_matches(is_separator);
    // What stands before the number may also stand between the cards.
    if matches!(number.parse(), Ok(2..=10_u8)) && bare.contains(&text[bare.len()..text.len() - number.len()])
    {
        return Err(format!(
            "`{number}` can be a weight or a card without its suit; write `:{number}`, or add the suit"
        ));
    }
    match number.trim().parse::<f64>() {
        Ok(weight) if (0.0..=MOST_WEIGHT).contains(&weight) => Ok((cards, weight.abs())),
        _ => Err(format!(
            "`{}` is no weight; write a number from 0 to {MOST_WEIGHT:e} with a decimal point, as in `AsKd7h:1.5`",
            console::truncate_str(number.trim(), 40, "...")
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<String>, String> {
        let boards = List::parse(text, "list".into())?.boards;
        Ok(boards.iter().map(|board| format!("{}:{}", board.name(), board.weight)).collect())
    }

    #[test]
    fn a_list_is_read_however_it_is_written() {
        for text in [
            "AsKd7h:1.5\nTc9c2d",
            "# a subset\r\n\r\n  as kd 7h : 1.50  // dry\r\n10♣ 9♣ 2♦\r\n",
            "AsKd7h 1.5\rTc9c2d 1\r",
            "Board,Weight\n\"As Kd 7h\",1.5\n,\nTc 9c 2d,\n",
            "flop\tweight\nAs Kd 7h\t15e-1\nTc,9c,2d;1",
            "AsKd7h:1.5, Tc9c2d",
            "AsKd7h\nTc9c2d\n7hAsKd:0.5",
        ] {
            assert_eq!(read(text).unwrap(), ["As Kd 7h:1.5", "Tc 9c 2d:1"], "{text}");
        }
        assert_eq!(read("As Kd 7h, 2\nAsKd7h2c 4").unwrap(), ["As Kd 7h:2", "As Kd 7h 2c:4"]);
    }

    #[test]
    fn a_faulty_line_is_refused_with_its_number() {
        for (line, words) in [
            ("AsKd", "2 cards"),
            ("AsKdAs", "`As` twice"),
            ("AsKd7x", "`7x` is not a card"),
            ("AsKd7h:1,5", "`1,5` is no weight"),
            ("AsKd7h;1,5", "`1` is not a card"),
            ("AsKd7h:", "is no weight"),
            ("AsKd7h -1", "`-1` is no weight"),
            ("AsKd7h:nan", "`nan` is no weight"),
            ("AsKd7h:1e300", "`1e300` is no weight"),
            ("As Kd 7h 2", "a card without its suit"),
            ("AsKd7h,#DIV/0!", "`#DIV` is not a card"),
            ("Flop: AsKd7h", "is not a card"),
        ] {
            let message = read(&format!("# first\r\n2c2d2h\r\n{line}")).unwrap_err();
            assert!(message.starts_with("list:3: ") && message.contains(words), "{message}");
        }
        assert!(read("# nothing\n\n").unwrap_err().contains("no board"));
        assert!(read("AsKd7h:0").unwrap_err().contains("every weight is 0"));
    }
}
