//! Answers that are worked out once for each path, on any thread.

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

/// Its clones share what they know.
#[derive(Clone, Debug)]
pub struct PathCache<T>(Arc<Mutex<HashMap<OsString, T>>>);

impl<T> Default for PathCache<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T: Clone> PathCache<T> {
    /// Nothing is locked while `find` runs.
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
