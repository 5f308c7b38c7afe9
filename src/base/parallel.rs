//! Helpers that process items in parallel, when there are enough items to make threads worthwhile.

use std::sync::LazyLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// The minimum number of items for which threads are used. With fewer items, starting the threads
/// takes more time than it saves.
const WORTH_THREADS: usize = 16;
/// The number of batches that work is divided into, for idle threads to take.
const BATCHES: usize = 128;
const WAITING_THREADS: usize = 15;
/// The minimum number of items for which all the [`WAITING_THREADS`] are worth starting.
const WORTH_WAITING_THREADS: usize = 64;

/// The shared thread pool, or `None` if the system does not let us start threads.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| ThreadPoolBuilder::new().build().ok());

fn pool_for(items: usize) -> Option<&'static ThreadPool> {
    (items >= WORTH_THREADS).then(|| POOL.as_ref()).flatten()
}

/// Calls `work` on each item, possibly in parallel. The results are in the order of the items.
pub fn map<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync + Send,
) -> Vec<R> {
    let items: Vec<T> = items.into_iter().collect();
    map_jobs(items.len(), items, work)
}

pub fn flat_map<T: Send, R: IntoIterator<Item: Send>>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync + Send,
) -> Vec<R::Item> {
    // Collect the iterator from each `work` call into its own `Vec`, and flatten them afterwards.
    // That is cheap, because most calls yield no items and an empty `Vec` does not allocate.
    map(items, |item| Vec::from_iter(work(item))).into_iter().flatten().collect()
}

/// Calls `work` on each item, possibly in parallel, and stops at the first error.
pub fn try_for_each<T: Send, E: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<(), E> + Sync + Send,
) -> Result<(), E> {
    let items: Vec<T> = items.into_iter().collect();
    match pool_for(items.len()) {
        Some(pool) => pool.install(|| items.into_par_iter().try_for_each(work)),
        None => items.into_iter().try_for_each(work),
    }
}

/// Like [`try_for_each`], for work that mostly waits for the disk. Such work is faster with more
/// threads than there are cores.
pub fn wait_for_each<T: Sync, E: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<(), E> + Sync,
) -> Result<(), E> {
    let next = AtomicUsize::new(0);
    let take_turns =
        || std::iter::from_fn(|| items.get(next.fetch_add(1, Relaxed))).try_for_each(&work);
    // Start new threads instead of using the rayon pool. Idle rayon threads busy-wait, which takes
    // CPU time from the threads whose disk operation has finished.
    thread::scope(|scope| {
        let wanted = if items.len() >= WORTH_WAITING_THREADS { WAITING_THREADS } else { 0 };
        let others = Vec::from_iter(
            (0..wanted).map_while(|_| thread::Builder::new().spawn_scoped(scope, take_turns).ok()),
        );
        take_turns()?;
        others.into_iter().try_for_each(|thread| {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })
}

/// Runs `a` and `b`, and returns both results. They run in parallel if the number of `items` that
/// they process is large enough.
pub fn join<A: Send, B: Send>(
    items: usize,
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    match pool_for(items) {
        Some(pool) => pool.join(a, b),
        None => (a(), b()),
    }
}

/// Like [`map`], for a few large `jobs`. Whether to use threads depends on the number of `items`
/// that each job processes, and not on the number of jobs.
pub fn map_jobs<T: Send, R: Send>(
    items: usize,
    jobs: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync + Send,
) -> Vec<R> {
    let jobs: Vec<T> = jobs.into_iter().collect();
    let batch = jobs.len().div_ceil(BATCHES);
    match pool_for(items) {
        // Jobs differ widely in size. Rayon's own large batches would leave a core idle at the end.
        Some(pool) => pool.install(|| jobs.into_par_iter().with_max_len(batch).map(work).collect()),
        None => jobs.into_iter().map(work).collect(),
    }
}
