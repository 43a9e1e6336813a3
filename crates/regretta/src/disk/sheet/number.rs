//! The number in a cell, such as `1234.5`, `1.234,5`, `1 234,5`, `57,3 %` or `1,2E-05`.

/// Spaces and apostrophes that group digits, whatever the decimal mark.
const GROUP_MARKS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// What stands between the whole part of a number and its decimals. The other of the two may group its digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum DecimalMark {
    /// As in `1,234.5`.
    Point,
    /// As in `1.234,5`.
    Comma,
}

/// A finite number, as a cell shows it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Number {
    /// What it stands for, which is 0.5 for `50%`.
    pub value: f64,
    /// How far the number may have been from that, if the cell was rounded: half a unit of its last digit.
    pub rounding: f64,
}

impl DecimalMark {
    /// Finds the mark of a cell that is a number with only one of them, as `0,5` is and `1,500` is not.
    pub(crate) fn shown_by(cell: &str) -> Option<Self> {
        match (Self::Point.read(cell), Self::Comma.read(cell)) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        }
    }

    fn read(self, cell: &str) -> Option<Number> {
        let (mark, group_mark) = match self {
            Self::Point => ('.', ','),
            Self::Comma => (',', '.'),
        };
        let (cell, shift) = cell.strip_suffix('%').map_or((cell, 0), |digits| (digits.trim_end(), -2));
        let (sign, cell) = match cell.strip_prefix(['-', '−']) {
            Some(digits) => ("-", digits),
            None => ("", cell.strip_prefix('+').unwrap_or(cell)),
        };
        let (digits, exponent) = cell.split_once(['e', 'E']).unwrap_or((cell, "0"));
        let exponent = i32::from(exponent.parse::<i16>().ok()?) + shift;
        let (whole, decimals) = digits.split_once(mark).unwrap_or((digits, ""));

        let groups: Vec<&str> = whole.split(|c| c == group_mark || GROUP_MARKS.contains(&c)).collect();
        let starts_a_group = (1..=3).contains(&groups[0].len()) && !groups[0].starts_with('0');
        if groups.len() > 1 && !(starts_a_group && groups[1..].iter().all(|group| group.len() == 3)) {
            return None;
        }
        let whole = groups.concat();
        if !whole.bytes().chain(decimals.bytes()).all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        // Per cent moves the exponent, since a division would round a second time.
        let value: f64 = format!("{sign}{whole}.{decimals}e{exponent}").parse().ok()?;
        let rounding = 0.5 * 10f64.powf(f64::from(exponent) - decimals.len() as f64);
        value.is_finite().then_some(Number { value, rounding })
    }
}

impl Number {
    /// Reads a cell of a table whose numbers show this decimal mark, or none. Then `1.500` has a decimal point, as
    /// in every other file. The result is `None` for a cell that is no number.
    ///
    /// # Errors
    ///
    /// If the cell is like `1,500`, and the table shows no mark.
    pub(crate) fn read(cell: &str, mark: Option<DecimalMark>) -> Result<Option<Self>, String> {
        let number = mark.unwrap_or(DecimalMark::Point).read(cell);
        if mark.is_none() && number.is_some() && cell.contains(',') {
            let [decimal, thousands] = [".", ""].map(|mark| cell.replace(',', mark));
            return Err(format!("`{cell}` can mean {decimal} or {thousands}; write one of those"));
        }
        Ok(number)
    }

    /// Checks a cell of a table that shows no decimal mark, and may be from a country that writes a decimal comma.
    ///
    /// # Errors
    ///
    /// If the cell is like `1.500`.
    pub(crate) fn check_no_thousands(cell: &str) -> Result<(), String> {
        let has_only_a_point = cell.contains('.') && !cell.contains(['e', 'E']);
        match (DecimalMark::Point.read(cell), DecimalMark::Comma.read(cell)) {
            (Some(decimal), Some(thousands)) if has_only_a_point => Err(format!(
                "`{cell}` can mean {} or {}; add a 0 to its decimals, or delete the point",
                decimal.value, thousands.value
            )),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, Point};
    use super::*;

    #[test]
    fn a_number_is_read_as_any_country_writes_it() {
        for (cell, mark, value, rounding) in [
            ("1234.5", Point, 1234.5, 0.05),
            ("-1,234.50", Point, -1234.5, 0.005),
            ("1’234.5", Point, 1234.5, 0.05),
            ("1.234,5", Comma, 1234.5, 0.05),
            ("−1\u{202f}234,5", Comma, -1234.5, 0.05),
            ("0,500", Comma, 0.5, 0.0005),
            ("33,3\u{a0}%", Comma, 0.333, 0.0005),
            ("1,25E-05", Comma, 1.25e-5, 5e-8),
            ("1.000.000", Comma, 1e6, 0.5),
        ] {
            assert_eq!(DecimalMark::shown_by(cell), Some(mark), "{cell}");
            let number = Number::read(cell, Some(mark)).unwrap().unwrap();
            assert!(number.value == value && (number.rounding / rounding - 1.0).abs() < 1e-9, "{number:?}");
        }
    }

    #[test]
    fn three_digits_after_a_mark_follow_the_rest_of_the_table() {
        let value = |cell, mark| Number::read(cell, mark).map(|number| number.unwrap().value);
        assert_eq!([value("1,500", Some(Point)), value("1,500", Some(Comma))], [Ok(1500.0), Ok(1.5)]);
        assert_eq!([value("1.500", None), value("1.500", Some(Comma))], [Ok(1.5), Ok(1500.0)]);
        assert!(value("1,500", None).unwrap_err().contains("1.500 or 1500"));
    }

    #[test]
    fn what_only_a_float_parser_takes_is_no_number() {
        for cell in
            ["", ".", "-", "%", "inf", "NaN", "1e999", "e5", "--1", "1,23.4", "1.2.3", "#N/A", "01.05.26"]
        {
            for mark in [None, Some(Point), Some(Comma)] {
                assert_eq!(Number::read(cell, mark), Ok(None), "{cell}");
            }
        }
    }
}
