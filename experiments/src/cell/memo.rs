//! Work that several cells share, done by whichever needs it first.

use std::sync::{Arc, Mutex, OnceLock};

use super::guard::guarded;
use crate::Failure;

type Slot<V> = Arc<OnceLock<Result<Arc<V>, Failure>>>;

/// The outcome for each key. One shader has few keys, or cheap ones, so a list will do.
pub(crate) struct Memo<K, V>(Mutex<Vec<(K, Slot<V>)>>);

impl<K: PartialEq, V> Memo<K, V> {
    pub fn new() -> Self {
        Memo(Mutex::new(Vec::new()))
    }

    /// Waits if another thread is at work on the same key. A panic is remembered like any failure.
    pub fn get(&self, key: K, work: impl FnOnce() -> Result<V, Failure>) -> Result<Arc<V>, Failure> {
        self.slot(key).get_or_init(|| guarded(work).map(Arc::new)).clone()
    }

    /// Forgets the oldest keys but so many.
    pub fn trim(&self, most: usize) {
        let mut slots = self.0.lock().expect("no work is done under the lock");
        let surplus = slots.len().saturating_sub(most);
        slots.drain(..surplus);
    }

    fn slot(&self, key: K) -> Slot<V> {
        let mut slots = self.0.lock().expect("no work is done under the lock");
        let index = slots.iter().position(|(other, _)| *other == key).unwrap_or_else(|| {
            slots.push((key, Slot::default()));
            slots.len() - 1
        });
        slots[index].1.clone()
    }
}
