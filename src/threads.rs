//! Sizes the thread pool to what the machine allows.
//!
//! Login nodes have many cores and tight limits on processes and address space. Left to itself,
//! rayon asks for a thread on each core and panics if one does not start.

use std::sync::OnceLock;
use std::sync::mpsc::{self, Sender};
use std::{env, fs, io, mem, process, thread};

use rayon::{ThreadBuilder, ThreadPoolBuilder};

/// The address space to leave for each thread, most of which glibc reserves for its heap.
const ADDRESS_SPACE_PER_THREAD: u64 = 256 << 20;

/// Readies the calling thread for parallel work. The first call starts rayon's global pool.
pub fn start() {
    static POOL_OWNER: OnceLock<Option<u32>> = OnceLock::new();
    // A forked process, such as one of Python's `multiprocessing`, has the pool but no threads.
    if *POOL_OWNER.get_or_init(start_global_pool) != Some(process::id()) {
        work_alone();
    }
}

/// Makes the calling thread a pool of its own, which then does all the parallel work that it starts.
fn work_alone() {
    let builder = ThreadPoolBuilder::new().num_threads(1).use_current_thread();
    // This fails only if the thread is in a pool already.
    if let Ok(pool) = builder.build() {
        mem::forget(pool);
    }
}

/// Gives the id of this process, unless no thread would start.
fn start_global_pool() -> Option<u32> {
    let wanted = wanted_count();
    let mut workers = Vec::new();
    while workers.len() < wanted {
        match start_worker() {
            Ok(worker) => workers.push(worker),
            Err(_) => break,
        }
    }
    if workers.is_empty() {
        return None;
    }
    // This fails only if there is a pool, and the idle workers then end.
    let _ = ThreadPoolBuilder::new()
        .num_threads(workers.len())
        .spawn_handler(|task| {
            let worker = &workers[task.index()];
            worker.send(task).map_err(|_| io::ErrorKind::Other.into())
        })
        .build_global();
    Some(process::id())
}

/// A thread that waits to be given its place in the pool.
fn start_worker() -> io::Result<Sender<ThreadBuilder>> {
    let (sender, receiver) = mpsc::channel::<ThreadBuilder>();
    thread::Builder::new().spawn(move || {
        if let Ok(task) = receiver.recv() {
            task.run();
        }
    })?;
    Ok(sender)
}

fn wanted_count() -> usize {
    let asked = env::var("RAYON_NUM_THREADS").ok();
    let wanted = match asked.and_then(|count| count.parse().ok()) {
        Some(count @ 1..) => count,
        _ => thread::available_parallelism().map_or(1, usize::from),
    };
    let limits = fs::read_to_string("/proc/self/limits").unwrap_or_default();
    match address_space_limit(&limits) {
        Some(bytes) => wanted.min((bytes / ADDRESS_SPACE_PER_THREAD) as usize),
        None => wanted,
    }
}

fn address_space_limit(limits: &str) -> Option<u64> {
    let (_, rest) = limits.split_once("Max address space")?;
    rest.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_soft_limit_counts() {
        let limited = "Max address space         1024000000           unlimited   bytes";
        assert_eq!(address_space_limit(limited), Some(1_024_000_000));
        let unlimited = "Max address space         unlimited            unlimited   bytes";
        assert_eq!(address_space_limit(unlimited), None);
    }
}
