//! Everything that has been read of one log so far.

use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::Path;

use logging_parsers::{console, mllog};

use super::blocks::TIMING_KEYS;
use super::console::Console;
use super::health::Health;
use super::tracked::{STATS_KEY, Tracked};
use crate::catalog::rules::RuleBook;
use crate::catalog::{self, Catalog, Round, Suite};
use crate::check::Stage;
use crate::config::Printed;
use crate::log::stream::{Listener, LogStream};
use crate::log::{EVALUATION_KEYS, Log};

/// Which suite's rules apply is known only once the log has named its benchmark.
pub struct RuleBooks {
    training: RuleBook,
    hpc: RuleBook,
}

impl RuleBooks {
    pub fn load(catalog: &Catalog) -> Result<Self, catalog::Error> {
        Ok(Self {
            training: RuleBook::load(catalog, Suite::Training)?,
            hpc: RuleBook::load(catalog, Suite::Hpc)?,
        })
    }

    pub fn of(&self, round: &Round) -> &RuleBook {
        match round.id.suite {
            Suite::Training => &self.training,
            Suite::Hpc => &self.hpc,
        }
    }

    /// Whether a rule of either suite reads records of this key.
    fn reads(&self, key: &str) -> bool {
        self.training.reads(key) || self.hpc.reads(key)
    }
}

pub struct Reading<'a> {
    pub books: &'a RuleBooks,
    pub log: Log,
    pub tracked: Tracked,
    pub console: Console,
    pub health: Health,
    pub printed: Printed,
}

impl<'a> Reading<'a> {
    pub fn new(path: &Path, books: &'a RuleBooks) -> Self {
        Self {
            books,
            log: Log::new(path),
            tracked: Tracked::default(),
            console: Console::default(),
            health: Health::default(),
            printed: Printed::new(path),
        }
    }

    /// Reads to the end. After an error, what has been read stays.
    pub fn read(&mut self, source: impl Read) -> io::Result<()> {
        let mut stream = LogStream::default();
        let mut text = logging_parsers::decode(source)?;
        let outcome = stream.feed_from(&mut text, self, |_, _| ControlFlow::Continue(()));
        stream.finish(!self.has_stopped(), self);
        outcome
    }

    pub fn is_mllog(&self) -> bool {
        self.has_judged_records() || self.tracked.latest_ms.is_some()
    }

    pub fn has_judged_records(&self) -> bool {
        self.log.record_count > 0 || self.log.corrupt_count > 0
    }

    pub fn has_stopped(&self) -> bool {
        self.log.first("run_stop").is_some()
    }

    pub fn has_ended(&self) -> bool {
        self.has_stopped() || self.has_counted_out() || self.health.is_certainly_dead()
    }

    pub fn stage(&self) -> Stage {
        if self.has_stopped() {
            Stage::Finished
        } else {
            Stage::Running
        }
    }

    pub fn evaluation_count(&self) -> usize {
        let recorded = EVALUATION_KEYS.map(|key| self.log.records(key).len());
        recorded.iter().sum::<usize>() + self.console.evaluations.len()
    }

    /// Whether a console log has counted its last step.
    pub fn has_counted_out(&self) -> bool {
        let latest = self.console.track().map(|track| &track.latest);
        !self.is_mllog()
            && latest.is_some_and(|latest| latest.total.is_some() && latest.number >= latest.total)
    }

    fn note_record(&mut self, record: &mllog::Record<'_>) {
        self.health.note_life();
        match record.key() {
            STATS_KEY => self.tracked.push(record, &mut self.health),
            "run_start" | "block_start" | "epoch_start" => self.health.note_progress(),
            key if key.starts_with("eval_") => {
                self.tracked.stopwatch.interrupt();
                self.console.interrupt();
            }
            _ => {}
        }
    }
}

impl Listener for Reading<'_> {
    fn mllog(&mut self, event: &mllog::Event<'_>) {
        self.printed.mllog(event);
        if let mllog::Event::Record(record) = event {
            self.note_record(record);
            if record.key() == STATS_KEY && !self.books.reads(STATS_KEY) {
                return;
            }
        }
        self.log.push(event, &|key| {
            TIMING_KEYS.contains(&key) || self.books.reads(key)
        });
    }

    fn console(&mut self, event: &console::Event) {
        match &event.kind {
            console::Kind::Failure(failure) => {
                self.health.note_failure(*failure, event.line);
                return;
            }
            console::Kind::Step(step) => {
                self.health.note_progress();
                if let Some(loss) = step.loss {
                    self.health.note_loss(loss, step.number, event.line);
                }
            }
            _ => self.health.note_life(),
        }
        self.printed.console(event);
        self.console.push(event);
    }
}
