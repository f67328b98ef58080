//! The workers' open streams, so that the driver can nudge or close them.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

#[derive(Default)]
pub(crate) struct Link {
    pub nudge: Notify,
    pub closed: CancellationToken,
}

/// By the worker's id.
#[derive(Default)]
pub(crate) struct Links(Mutex<HashMap<u64, Arc<Link>>>);

impl Links {
    /// Closes the worker's last stream, which it has given up.
    pub(crate) fn open(&self, worker: u64) -> Arc<Link> {
        let link = Arc::<Link>::default();
        if let Some(old) = self.lock().insert(worker, Arc::clone(&link)) {
            old.closed.cancel();
        }
        link
    }

    /// Calls `on_last` unless a newer stream has taken this one's place, and before one can.
    pub(crate) fn remove(&self, worker: u64, link: &Arc<Link>, on_last: impl FnOnce()) {
        let mut links = self.lock();
        if links.get(&worker).is_some_and(|current| Arc::ptr_eq(current, link)) {
            links.remove(&worker);
            on_last();
        }
    }

    pub(crate) fn nudge(&self, workers: impl IntoIterator<Item = u64>) {
        let links = self.lock();
        workers.into_iter().filter_map(|worker| links.get(&worker)).for_each(|link| link.nudge.notify_one());
    }

    pub(crate) fn close(&self, workers: impl IntoIterator<Item = u64>) {
        let links = self.lock();
        workers.into_iter().filter_map(|worker| links.get(&worker)).for_each(|link| link.closed.cancel());
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<u64, Arc<Link>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
