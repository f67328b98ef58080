//! The jobs as users see them. The driver posts a view only once what it shows is on disk.
//!
//! Readers come here and not to the driver, so a busy store does not slow them and they cannot slow it.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, PoisonError, RwLock},
};

use nqueens_proto::work::JobId;
use tokio::sync::watch;

use crate::scheduler::JobView;

#[derive(Default)]
pub(crate) struct JobViews(RwLock<Posts>);

#[derive(Default)]
struct Posts {
    numbers: HashMap<JobId, u64>,
    jobs: BTreeMap<u64, watch::Sender<Arc<JobView>>>,
}

impl JobViews {
    /// Returns the view that this one replaces.
    pub(crate) fn post(&self, view: Arc<JobView>) -> Option<Arc<JobView>> {
        let (id, number) = (view.record.id(), view.record.number);
        let mut posts = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(post) = posts.jobs.get(&number) {
            return Some(post.send_replace(view));
        }
        posts.numbers.insert(id, number);
        posts.jobs.insert(number, watch::Sender::new(view));
        None
    }

    pub(crate) fn remove(&self, id: JobId) {
        let mut posts = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(number) = posts.numbers.remove(&id) {
            posts.jobs.remove(&number);
        }
    }

    pub(crate) fn watch(&self, id: JobId) -> Option<watch::Receiver<Arc<JobView>>> {
        let posts = self.0.read().unwrap_or_else(PoisonError::into_inner);
        Some(posts.jobs.get(posts.numbers.get(&id)?)?.subscribe())
    }

    /// Up to `limit` jobs whose numbers follow `after`, each with its number.
    pub(crate) fn list(&self, after: u64, limit: usize) -> Vec<(u64, Arc<JobView>)> {
        let posts = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let jobs = posts.jobs.range(after.saturating_add(1)..).take(limit);
        jobs.map(|(&number, post)| (number, post.borrow().clone())).collect()
    }
}
