//! A thread-safe cache that stores one computed value for each path.

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

/// A map from paths to computed values. Clones of a cache share the same map.
#[derive(Clone, Debug)]
pub struct PathCache<T>(Arc<Mutex<HashMap<OsString, T>>>);

impl<T> Default for PathCache<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T: Clone> PathCache<T> {
    /// Returns the cached value for `path`, or calls `find` and caches the result. The cache is not
    /// locked while `find` runs, so other threads are not blocked.
    pub fn get(&self, path: &Path, find: impl FnOnce() -> T) -> T {
        let answers = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = answers().get(path.as_os_str()).cloned();
        known.unwrap_or_else(|| {
            let found = find();
            answers().insert(path.into(), found.clone());
            found
        })
    }
}
