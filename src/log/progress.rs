//! How much of the logs has been read, for whoever wants to show it.

use std::io::{self, Read};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Debug, Default)]
pub struct Progress {
    read: AtomicU64,
    total: AtomicU64,
    /// Otherwise the total need not be worked out.
    pub is_shown: bool,
}

impl Progress {
    pub fn shown() -> Self {
        Self {
            is_shown: true,
            ..Self::default()
        }
    }

    pub fn expect(&self, bytes: u64) {
        self.total.fetch_add(bytes, Relaxed);
    }

    /// Counts work that is not the reading of a log.
    pub fn advance(&self, done: u64) {
        self.read.fetch_add(done, Relaxed);
    }

    /// Bytes read, and bytes in all.
    pub fn get(&self) -> (u64, u64) {
        (self.read.load(Relaxed), self.total.load(Relaxed))
    }

    pub(super) fn counting<R: Read>(&self, source: R) -> impl Read {
        Counting {
            source,
            read: &self.read,
        }
    }
}

struct Counting<'a, R> {
    source: R,
    read: &'a AtomicU64,
}

impl<R: Read> Read for Counting<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.read.fetch_add(count as u64, Relaxed);
        Ok(count)
    }
}
