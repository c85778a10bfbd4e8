//! Logs: mllog records, console lines and power readings, as we and the official tools read them.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use logging_parsers::mllog::{Event, Reader};

use super::support::CATALOG;
use crate::assemble::Masker;
use crate::catalog::Suite;
use crate::catalog::rules::RuleBook;
use crate::check::{self, LogInput, Stage};
use crate::inspect::{Hints, Inspector};
use crate::log::output::OutputScanner;
use crate::log::{BENCHMARK_KEY, Log, PointSource, Run, SUBSTRING_KEYS};
use crate::package::official_text::{OfficialLog, OfficialText};
use crate::package::power::measurement::Readings;
use crate::report;

static BOOK: LazyLock<RuleBook> =
    LazyLock::new(|| RuleBook::load(&CATALOG, Suite::Training).expect("the built-in rules load"));

thread_local! {
    static INSPECTOR: Inspector<'static> =
        Inspector::new(&CATALOG, Hints::default()).expect("the built-in data loads");
}

/// The reader, and every check of one log. The buffer's size must make no difference.
pub fn mllog(bytes: &[u8]) -> Result<()> {
    compare_with_jiter(bytes);
    let log = read_log(bytes, 1 << 16)?;
    let piecemeal = read_log(bytes, 1 + bytes.len() % 97)?;
    assert_eq!(log.fingerprint, piecemeal.fingerprint);
    assert_eq!(log.corrupt, piecemeal.corrupt);
    assert_eq!(log.oddly_framed_line, piecemeal.oddly_framed_line);
    assert_eq!(lookalike_lines(&log), lookalike_lines(&piecemeal));
    with_input(&log, |input| {
        report::findings::render(&check::judge_log(input));
    })
}

/// A log as the official tools read it.
pub fn official(bytes: &[u8]) -> Result<()> {
    let log = read_log(bytes, 1 << 16)?;
    let official = OfficialLog::of(&OfficialText::parse(bytes), &log.path, &BOOK);
    with_input(&log, |input| {
        check::official::read_run(input, Some(&official), true);
    })
}

fn lookalike_lines(log: &Log) -> Vec<u64> {
    let records = SUBSTRING_KEYS.iter().flat_map(|key| log.lookalikes(key));
    records.map(|record| record.line).collect()
}

/// The reader's short cuts must yield what jiter does. One moved space keeps them from applying.
fn compare_with_jiter(bytes: &[u8]) {
    let usual = br#":::MLLOG {"namespace": """#;
    let moved = br#":::MLLOG {"namespace" :"""#;
    let mut respelt = bytes.to_vec();
    for start in memchr::memmem::find_iter(bytes, usual) {
        respelt[start..start + moved.len()].copy_from_slice(moved);
    }
    assert_eq!(outline(bytes), outline(&respelt));
}

/// The line and time of each record, and the lengths of its key, value and metadata.
fn outline(bytes: &[u8]) -> Vec<(u64, u64, [usize; 3])> {
    let mut records = Vec::new();
    let mut reader = Reader::new(bytes);
    while let Ok(Some(event)) = reader.next_event() {
        if let Event::Record(record) = event {
            let lengths = [
                record.key().len(),
                record.value().as_bytes().len(),
                record.metadata().as_bytes().len(),
            ];
            records.push((record.line(), record.time_ms().to_bits(), lengths));
        }
    }
    records
}

/// Finds secrets as a review does, and masks them as `assemble` does.
pub fn secrets(bytes: &[u8]) -> Result<()> {
    let mut scanner = OutputScanner::new(10);
    for chunk in bytes.chunks(1 + bytes.len() % 97) {
        scanner.feed(chunk);
    }
    scanner.finish();
    let mut masker = Masker::default();
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        let _ = masker.mask(line);
    }
    Ok(())
}

fn read_log(bytes: &[u8], capacity: usize) -> Result<Log> {
    let mut reader = Reader::with_capacity(capacity, logging_parsers::decode(bytes)?);
    let mut log = Log::new(Path::new("log"));
    while let Some(event) = reader.next_event()? {
        log.push(&event, &|key| BOOK.reads(key));
    }
    Ok(log)
}

fn with_input(log: &Log, judge: impl FnOnce(&LogInput<'_>)) -> Result<()> {
    let named = log.text_of(BENCHMARK_KEY);
    let name = named.as_deref().unwrap_or("gpt3");
    let round = CATALOG.round_for(name, None)?;
    let benchmark = CATALOG.benchmark(round, name)?;
    let input = LogInput {
        log,
        run: &Run::new(log, Some(&benchmark)),
        round,
        benchmark: Some(&benchmark),
        book: &BOOK,
        stage: Stage::Finished,
        point_source: PointSource::Evaluations,
        options: &check::Options::default(),
    };
    judge(&input);
    Ok(())
}

/// The console parsers, the printed configuration and all of `inspect`.
pub fn console(bytes: &[u8]) -> Result<()> {
    INSPECTOR.with(|inspector| {
        let reading = inspector.read_from(bytes, Path::new("log"))?;
        let inspection = inspector.inspect(&reading, reading.stage())?;
        report::inspection::render(&inspection, &inspection.findings);
        report::html::inspection(&inspection);
        Ok(())
    })
}

pub fn power(bytes: &[u8]) -> Result<()> {
    let mut node = Readings::default();
    let mut switch = Readings::default();
    let mut reader = Reader::new(bytes);
    while let Ok(Some(event)) = reader.next_event() {
        node.push(&event);
        switch.push(&event);
    }
    let _ = node.of_node();
    let _ = switch.of_switch();
    Ok(())
}
