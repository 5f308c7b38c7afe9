//! Work on many items, on every core where that pays.

use std::sync::LazyLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Threads cost more than they save on the few files of most projects.
const WORTH_THREADS: usize = 64;
const WAITING_THREADS: usize = 15;

/// `None` where no thread can be started.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| ThreadPoolBuilder::new().build().ok());

fn pool_for(items: usize) -> Option<&'static ThreadPool> {
    (items >= WORTH_THREADS).then(|| POOL.as_ref()).flatten()
}

/// The results, in order.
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
    // Most results are empty, and so cost three words each.
    map(items, |item| Vec::from_iter(work(item))).into_iter().flatten().collect()
}

/// Stops at the first error that is met.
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

/// Like [`try_for_each`], for work that mostly waits for the disk, and so gains from more threads than there are cores.
pub fn wait_for_each<T: Sync, E: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<(), E> + Sync,
) -> Result<(), E> {
    let next = AtomicUsize::new(0);
    let take_turns =
        || std::iter::from_fn(|| items.get(next.fetch_add(1, Relaxed))).try_for_each(&work);
    // A pool's idle threads would spin, and take the cores from those that the disk has answered.
    thread::scope(|scope| {
        let wanted = if items.len() >= WORTH_THREADS { WAITING_THREADS } else { 0 };
        let others = Vec::from_iter(
            (0..wanted).map_while(|_| thread::Builder::new().spawn_scoped(scope, take_turns).ok()),
        );
        take_turns()?;
        others
            .into_iter()
            .try_for_each(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Both results, worked out side by side where `items` are enough for that to pay.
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

/// Like [`join`], where `wait` needs no core, and so takes no thread from the `work`.
pub fn while_waiting<A: Send, B>(
    items: usize,
    work: impl FnOnce() -> A + Send,
    wait: impl FnOnce() -> B,
) -> (A, B) {
    let Some(pool) = pool_for(items) else { return (work(), wait()) };
    let mut done = None;
    let waited = pool.in_place_scope(|scope| {
        scope.spawn(|_| done = Some(work()));
        wait()
    });
    (done.expect("a scope waits for its work"), waited)
}

/// Like [`map`], for a few large jobs that each go through this many `items`.
pub fn map_jobs<T: Send, R: Send>(
    items: usize,
    jobs: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync + Send,
) -> Vec<R> {
    let jobs: Vec<T> = jobs.into_iter().collect();
    match pool_for(items) {
        Some(pool) => pool.install(|| jobs.into_par_iter().map(work).collect()),
        None => jobs.into_iter().map(work).collect(),
    }
}
