//! Reads one row of a table.

use std::borrow::Cow;

use csv::StringRecord;

use super::columns::Column;
use super::run::{MeasuredRun, Quantity};
use crate::job::Kind;
use crate::job::values::{read_number, read_stages};
use crate::sim::error::{Error, TableFault};
use crate::text;

const WORDS_FOR_NOTHING: [&str; 6] = ["", "na", "n/a", "nan", "null", "-"];

/// What parts the whole from the fraction in a file's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
    /// The file does not show it, or shows both.
    Unknown,
}

impl DecimalMark {
    /// The mark that a number proves. `1,600` proves none, and neither does `1.600`.
    pub fn shown_by(number: &str) -> Option<Self> {
        let last = number.rfind(['.', ','])?;
        let (whole, rest) = number.split_at(last);
        let (mark, other) = if rest.starts_with('.') {
            (Self::Point, Self::Comma)
        } else {
            (Self::Comma, Self::Point)
        };
        if whole.contains(&rest[..1]) {
            return Some(other);
        }
        let digits = rest[1..].chars().take_while(char::is_ascii_digit).count();
        let could_group = digits == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
        if could_group { None } else { Some(mark) }
    }

    /// A cell of numbers with a point as its decimal mark, or `None` if it is ambiguous.
    fn with_point(self, cell: &str) -> Option<String> {
        let mut numbers = Vec::new();
        for number in cell.split('/').map(str::trim) {
            let is_plain = !number.contains(['.', ',']);
            numbers.push(match Self::shown_by(number).unwrap_or(self) {
                Self::Comma => swap_marks(number),
                Self::Point => number.to_owned(),
                Self::Unknown if is_plain => number.to_owned(),
                Self::Unknown => return None,
            });
        }
        Some(numbers.join("/"))
    }
}

fn swap_marks(number: &str) -> String {
    let swapped = number.chars().map(|letter| match letter {
        ',' => '.',
        '.' => ',',
        other => other,
    });
    swapped.collect()
}

impl Column {
    /// Whether its cells are numbers, or numbers with `/` between them.
    pub fn is_numeric(self) -> bool {
        match self {
            Self::Measured(_) => true,
            Self::Input(input) => matches!(input.kind(), Kind::Size | Kind::Number | Kind::Share),
            _ => false,
        }
    }
}

pub fn read(
    record: &StringRecord,
    columns: &[Option<Column>],
    mark: DecimalMark,
) -> Result<MeasuredRun, Error> {
    refuse_broken(record, columns.len())?;
    let mut run = MeasuredRun::default();
    let mut peak = Quantity::Peak;
    let mut counts_evaluations = false;
    for (cell, column) in record.iter().zip(columns) {
        let Some(column) = *column else { continue };
        if WORDS_FOR_NOTHING
            .iter()
            .any(|word| cell.eq_ignore_ascii_case(word))
        {
            continue;
        }
        match column {
            Column::Input(input) => run.request.read(input, &cleaned(cell, column, mark)?)?,
            Column::Measured(quantity) => {
                let values = measured_values(quantity, &cleaned(cell, column, mark)?);
                let values =
                    values.map_err(|expected| bad_cell(quantity.column(), cell, &expected))?;
                run.measured.push((quantity, values));
            }
            Column::MemoryKind => peak = peak.max(peak_of_kind(cell)?),
            Column::MemoryStage => peak = peak.max(peak_of_stage(cell)?),
            Column::EvalCount => counts_evaluations = true,
            Column::Set => cell.clone_into(&mut run.set),
            Column::Remark => {}
        }
    }
    for (quantity, _) in &mut run.measured {
        if *quantity == Quantity::Peak {
            *quantity = peak;
        }
    }
    if run.value(Quantity::StagePeak).is_some() {
        // The fullest and the last stage are among them.
        run.measured
            .retain(|(quantity, _)| !matches!(quantity, Quantity::Peak | Quantity::LastPeak));
    }
    run.measured.sort_by_key(|(quantity, _)| *quantity);
    run.step_includes_eval = counts_evaluations && run.value(Quantity::Eval).is_none();
    Ok(run)
}

fn refuse_broken(record: &StringRecord, columns: usize) -> Result<(), Error> {
    if record.iter().skip(columns).any(|cell| !cell.is_empty()) {
        let cells = record.len();
        return Err(TableFault::SurplusCells { cells, columns }.into());
    }
    if record
        .iter()
        .any(|cell| cell.contains(',') && cell.lines().count() > 2)
    {
        return Err(TableFault::UnclosedQuote.into());
    }
    Ok(())
}

/// The cell with a point as the decimal mark of its numbers, or of its round.
fn cleaned(cell: &str, column: Column, mark: DecimalMark) -> Result<Cow<'_, str>, Error> {
    let name = match column {
        Column::Input(input) if input.kind() == Kind::Round => {
            return Ok(cell.replace(',', ".").into());
        }
        Column::Input(input) if column.is_numeric() => input.name(),
        Column::Measured(quantity) => quantity.column(),
        _ => return Ok(cell.into()),
    };
    if !cell.contains(['.', ',']) {
        return Ok(cell.into());
    }
    let doubt = "the file does not show whether that is a decimal mark or a thousands separator";
    let number = mark
        .with_point(cell)
        .ok_or_else(|| bad_cell(name, cell, doubt))?;
    Ok(number.into())
}

fn measured_values(quantity: Quantity, text: &str) -> Result<Vec<f64>, String> {
    let values = match quantity {
        Quantity::StagePeak => read_stages(text, read_number)?,
        _ => vec![read_number(text)?],
    };
    if values.contains(&0.0) {
        return Err("expected a number above 0".to_owned());
    }
    Ok(values)
}

fn peak_of_kind(cell: &str) -> Result<Quantity, Error> {
    match cell.to_lowercase().as_str() {
        "allocated" => Ok(Quantity::Peak),
        "reserved" | "device" => Ok(Quantity::Reserved),
        _ => Err(bad_cell(
            "memory_kind",
            cell,
            "expected allocated, reserved or device",
        )),
    }
}

fn peak_of_stage(cell: &str) -> Result<Quantity, Error> {
    match cell.to_lowercase().as_str() {
        "max" | "each" => Ok(Quantity::Peak),
        "last" => Ok(Quantity::LastPeak),
        _ => Err(bad_cell("memory_stage", cell, "expected max, each or last")),
    }
}

fn bad_cell(column: &'static str, cell: &str, expected: &str) -> Error {
    Error::BadTable(TableFault::BadCell {
        column,
        cell: text::clipped(cell).into_owned(),
        expected: expected.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_number_that_cannot_be_read_both_ways_shows_the_mark() {
        for number in ["2.35", "0.125", "1234.567", "1,600.5", "1,600,000"] {
            assert_eq!(
                DecimalMark::shown_by(number),
                Some(DecimalMark::Point),
                "{number}"
            );
        }
        for number in ["2,35", "0,125", "1.600,5", "1.600.000"] {
            assert_eq!(
                DecimalMark::shown_by(number),
                Some(DecimalMark::Comma),
                "{number}"
            );
        }
        for number in ["1,600", "1.600", "1600"] {
            assert_eq!(DecimalMark::shown_by(number), None, "{number}");
        }
    }

    #[test]
    fn an_ambiguous_number_follows_its_file_or_is_refused() {
        assert_eq!(
            DecimalMark::Comma.with_point("1.600/2,5").unwrap(),
            "1,600/2.5"
        );
        assert_eq!(DecimalMark::Point.with_point("1,600").unwrap(), "1,600");
        assert_eq!(DecimalMark::Unknown.with_point("1,600"), None);
    }
}
