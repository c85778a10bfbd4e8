//! Finds the header of a table, and reads its rows one at a time.

use std::path::Path;

use csv::StringRecord;

use super::columns::{self, Column};
use super::record::{self, DecimalMark};
use super::run::Row;
use crate::catalog::Source;
use crate::finding::{Finding, codes};
use crate::sim::error::{Error, TableFault};
use crate::{files, text};

codes! {
    IGNORED_COLUMN: Warning "estimate-ignored-column",
        "A column of a CSV file is neither an input nor a measurement.",
        "The columns that are read have the names of the flags of `rcp-check estimate`, or of a \
         measured quantity. A heading that is evidently meant as one of them is refused. Every \
         other column is named, in case it holds an input that would otherwise take its default.";
}

const MAX_ROWS: usize = 100_000;
/// Titles and comments may stand above the header, on this many lines at most.
const HEADER_SEARCH_LINES: usize = 50;
const DELIMITERS: [u8; 4] = *b",;\t|";

/// A table whose header and size have been checked.
pub struct Table {
    name: String,
    /// From the header on.
    body: String,
    header: Header,
    columns: Vec<Option<Column>>,
    decimal_mark: DecimalMark,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy)]
struct Header {
    lines_above: usize,
    delimiter: u8,
}

/// All the rows of a table at once.
#[derive(Debug)]
pub struct Sheet {
    pub rows: Vec<Row>,
    pub findings: Vec<Finding>,
}

impl Sheet {
    pub fn read(path: &Path) -> Result<Self, Error> {
        Ok(Self::of(Table::read(path)?))
    }

    pub fn parse(source: &str, name: &str) -> Result<Self, Error> {
        Ok(Self::of(Table::parse(source, name)?))
    }

    /// The table at `path` among the built-in data.
    pub fn built_in(path: &'static str) -> Result<Self, Error> {
        let file = Source::built_in(path).ok_or(Error::NotBuiltIn(path))?;
        Self::parse(&file.text, &file.name)
    }

    fn of(table: Table) -> Self {
        Self {
            rows: table.rows().collect(),
            findings: table.findings,
        }
    }
}

impl Table {
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(&files::read_text(path)?, &text::path(path))
    }

    pub fn parse(source: &str, name: &str) -> Result<Self, Error> {
        let Some(header) = find_header(source) else {
            return Err(Error::BadTable(TableFault::NoHeader).at(format!("{name}:1")));
        };
        let preamble: String = source
            .split_inclusive('\n')
            .take(header.lines_above)
            .collect();
        refuse_later_version(&preamble).map_err(|error| error.at(name))?;
        let mut table = Self {
            name: name.to_owned(),
            body: source[preamble.len()..].to_owned(),
            header,
            columns: Vec::new(),
            decimal_mark: DecimalMark::Point,
            findings: Vec::new(),
        };
        let checked = table.read_header().and_then(|()| table.check_size());
        checked.map_err(|error| error.at(format!("{name}:{}", header.lines_above + 1)))?;
        if header.delimiter != b',' {
            table.decimal_mark = table.find_decimal_mark();
        }
        Ok(table)
    }

    pub fn rows(&self) -> impl Iterator<Item = Row> {
        self.records().map(|record| Row {
            place: format!("{}:{}", self.name, self.line_of(&record)),
            run: record::read(&record, &self.columns, self.decimal_mark),
        })
    }

    fn headings(&self) -> StringRecord {
        let first = all_records(&self.body, self.header.delimiter).next();
        first.unwrap_or_default()
    }

    /// Those that are neither empty, a comment nor the header again.
    fn records(&self) -> impl Iterator<Item = StringRecord> {
        let headings = self.headings();
        all_records(&self.body, self.header.delimiter).filter(move |record| {
            let is_empty = record.iter().all(str::is_empty);
            !is_empty && !record[0].starts_with('#') && *record != headings
        })
    }

    fn line_of(&self, record: &StringRecord) -> usize {
        let Some(position) = record.position() else {
            return self.header.lines_above + 1;
        };
        // The position is the end of the record before, so empty lines are still to be counted.
        let rest = &self.body.as_bytes()[position.byte() as usize..];
        let empty_lines = rest.iter().take_while(|&&byte| byte == b'\n').count();
        self.header.lines_above + position.line() as usize + empty_lines
    }

    fn read_header(&mut self) -> Result<(), Error> {
        for heading in &self.headings() {
            let column = Column::named(heading);
            let heading = text::clipped(heading);
            match column {
                Some(Column::Remark) => {}
                Some(_) if self.columns.contains(&column) => {
                    return Err(TableFault::RepeatedColumn(heading.into_owned()).into());
                }
                Some(_) => {}
                None if heading.is_empty() => {}
                None => self.findings.push(self.ignore(&heading)?),
            }
            self.columns.push(column);
        }
        Ok(())
    }

    /// A column that was meant to be read cannot be ignored: its input would take the default.
    fn ignore(&self, heading: &str) -> Result<Finding, Error> {
        let given: Vec<_> = self.headings().iter().map(Column::named).collect();
        let mut candidates = columns::meant_by(heading).into_iter();
        if let Some(meant) = candidates.find(|meant| !given.contains(&Column::named(meant))) {
            let heading = heading.to_owned();
            return Err(TableFault::MisspeltColumn { heading, meant }.into());
        }
        let unread = format!("the column `{heading}` is not read");
        let finding = IGNORED_COLUMN.finding(unread).at(&self.name);
        Ok(finding.on_line(self.header.lines_above as u64 + 1))
    }

    fn check_size(&self) -> Result<(), Error> {
        match self.records().take(MAX_ROWS + 1).count() {
            0 => Err(TableFault::NoRows.into()),
            1..=MAX_ROWS => Ok(()),
            _ => Err(TableFault::TooManyRows(MAX_ROWS).into()),
        }
    }

    /// Where no comma parts the cells, a comma may be the decimal mark.
    fn find_decimal_mark(&self) -> DecimalMark {
        let mut shown = Vec::new();
        let mut has_commas = false;
        for record in self.records() {
            let cells = record.iter().zip(&self.columns);
            for (cell, _) in cells.filter(|(_, column)| column.is_some_and(Column::is_numeric)) {
                has_commas |= cell.contains(',');
                shown.extend(
                    cell.split('/')
                        .map(str::trim)
                        .filter_map(DecimalMark::shown_by),
                );
                shown.dedup();
            }
        }
        match shown[..] {
            [mark] => mark,
            // Semicolons are what spreadsheets with a decimal comma write.
            [] if !has_commas && self.header.delimiter != b';' => DecimalMark::Point,
            [] if has_commas && self.header.delimiter == b';' => DecimalMark::Comma,
            _ => DecimalMark::Unknown,
        }
    }
}

/// Text is valid UTF-8 and rows may have any length, so no record can fail.
fn all_records(source: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(source.as_bytes());
    reader.into_records().map_while(Result::ok)
}

fn refuse_later_version(preamble: &str) -> Result<(), Error> {
    let mut lines = preamble.lines();
    let version = lines.find_map(|line| line.strip_prefix("# version ")?.trim().parse().ok());
    files::Version1::try_from(version.unwrap_or(1_u32)).map_err(TableFault::LaterVersion)?;
    Ok(())
}

/// The first line, and the delimiter, that give the most known columns.
fn find_header(source: &str) -> Option<Header> {
    let mut best = None;
    let mut most = 0;
    for (lines_above, line) in source.lines().take(HEADER_SEARCH_LINES).enumerate() {
        for delimiter in DELIMITERS {
            let cells = all_records(line, delimiter).next().unwrap_or_default();
            let columns = cells.iter().filter_map(Column::named);
            let known = columns.filter(|column| *column != Column::Remark).count();
            if known > most {
                most = known;
                best = Some(Header {
                    lines_above,
                    delimiter,
                });
            }
        }
    }
    best
}
