//! `JobService`. `jobs.proto` says what each call does.

use std::{
    path::PathBuf,
    sync::Arc,
    task::{Poll, ready},
    time::Duration,
};

use nqueens_proto::{
    v1::{self, job_service_server::JobService},
    work::JobId,
};
use prost::Message;
use tokio::{
    sync::{Semaphore, mpsc, watch},
    task::spawn_blocking,
    time::timeout,
};
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::sync::CancellationToken;
use tonic::{Request, Response, Status};
use tracing::error;

use super::{
    export::StoreReader,
    limits::Seats,
    submit,
    wire::{self, Answer, job_id},
};
use crate::{
    config::Config,
    driver::{Driver, Stopping},
    limits::{DEFAULT_PAGE_SIZE, MAX_EXPORTS, MAX_PAGE_BYTES, MAX_PAGE_SIZE, MAX_WATCHERS},
    records::RecheckShare,
    scheduler::{JobError, JobView, Outcome, Scheduler},
    store::{Fault, StoreError},
};

/// A watcher hears of progress at most this often, and of a new state at once.
const WATCH_INTERVAL: Duration = Duration::from_millis(200);
/// An export holds a snapshot, which keeps the store's log from shrinking.
const EXPORT_PATIENCE: Duration = Duration::from_secs(60);
/// A plan can take megabytes, so only a few are built at once.
const PLANNERS: usize = 2;
const LONGEST_REFUSAL: usize = 400;

type Stream<T> = ReceiverStream<Result<T, Status>>;

pub(super) struct Jobs {
    driver: Driver,
    stopping: CancellationToken,
    state: PathBuf,
    recheck: RecheckShare,
    planners: Arc<Semaphore>,
    watchers: Seats,
    exports: Seats,
}

fn store_failure(error: StoreError) -> Status {
    if matches!(error.fault, Fault::NoSuchJob(_)) {
        return Status::not_found("the job has been deleted");
    }
    error!("cannot export: {error}");
    Status::data_loss(error.to_string())
}

impl Jobs {
    pub(super) fn new(config: &Config, driver: Driver, stopping: CancellationToken) -> Self {
        Self {
            driver,
            stopping,
            state: config.state.clone(),
            recheck: config.recheck,
            planners: Arc::new(Semaphore::new(PLANNERS)),
            watchers: Seats::new(MAX_WATCHERS, "watchers"),
            exports: Seats::new(MAX_EXPORTS, "exports"),
        }
    }

    fn watch(&self, id: &str) -> Result<watch::Receiver<Arc<JobView>>, Status> {
        let id = job_id(id)?;
        Ok(self.driver.jobs.watch(id).ok_or(JobError::NotFound(id))?)
    }
}

/// Runs a command on a job, and answers with the job as the command left it.
pub(super) async fn command(
    driver: &Driver,
    id: &str,
    command: impl Fn(&mut Scheduler, JobId, Duration) -> Outcome + Clone + Send + 'static,
) -> Answer<v1::Job> {
    let id = job_id(id)?;
    let job = driver.poll(move |scheduler, now| {
        ready!(command(scheduler, id, now))?;
        Poll::Ready(scheduler.view().job(id).ok_or(JobError::NotFound(id)))
    });
    Ok(Response::new(wire::job(&job.await??)))
}

#[tonic::async_trait]
impl JobService for Jobs {
    async fn submit_job(&self, request: Request<v1::SubmitJobRequest>) -> Answer<v1::Job> {
        let (request, recheck) = (request.into_inner(), self.recheck);
        // The planner keeps its permit, because a caller that gives up does not stop it.
        let permit = Arc::clone(&self.planners).acquire_owned().await;
        let submission = spawn_blocking(move || (submit::submission(request, recheck), drop(permit)).0).await;
        let (record, plan) = submission
            .map_err(|_| Status::internal("planning the job failed"))?
            .map_err(|cause| Status::invalid_argument(cause.chars().take(LONGEST_REFUSAL).collect::<String>()))?;
        let job = self.driver.call(|scheduler, now| {
            let id = scheduler.submit(record, plan, now)?;
            scheduler.view().job(id).ok_or(JobError::NotFound(id))
        });
        Ok(Response::new(wire::job(&job.await??)))
    }

    async fn get_job(&self, request: Request<v1::GetJobRequest>) -> Answer<v1::Job> {
        let job = self.watch(&request.get_ref().id)?.borrow().clone();
        Ok(Response::new(wire::job(&job)))
    }

    type WatchJobStream = Stream<v1::Job>;

    async fn watch_job(&self, request: Request<v1::WatchJobRequest>) -> Answer<Self::WatchJobStream> {
        let views = self.watch(&request.get_ref().id)?;
        let (seat, stopping) = (self.watchers.take()?, self.stopping.clone());
        let (sender, stream) = mpsc::channel(1);
        tokio::spawn(async move {
            tokio::select! {
                _ = relay(views, &sender) => {}
                () = sender.closed() => {}
                // Without this status, the end of the stream would look like the end of the job.
                () = stopping.cancelled() => drop(sender.send(Err(Stopping.into())).await),
            }
            drop(seat);
        });
        Ok(Response::new(ReceiverStream::new(stream)))
    }

    async fn list_jobs(&self, request: Request<v1::ListJobsRequest>) -> Answer<v1::ListJobsResponse> {
        let page = Page::new(request.get_ref().page_size, &request.get_ref().page_token)?;
        let jobs = self.driver.jobs.list(page.after, page.size + 1);
        let (jobs, next_page_token) = page.fill(jobs.into_iter().map(|(number, job)| (number, wire::job(&job))));
        Ok(Response::new(v1::ListJobsResponse { jobs, next_page_token }))
    }

    async fn cancel_job(&self, request: Request<v1::CancelJobRequest>) -> Answer<v1::Job> {
        command(&self.driver, &request.get_ref().id, Scheduler::cancel).await
    }

    async fn pause_job(&self, request: Request<v1::PauseJobRequest>) -> Answer<v1::Job> {
        command(&self.driver, &request.get_ref().id, Scheduler::pause).await
    }

    async fn resume_job(&self, request: Request<v1::ResumeJobRequest>) -> Answer<v1::Job> {
        command(&self.driver, &request.get_ref().id, Scheduler::resume).await
    }

    async fn delete_job(&self, request: Request<v1::DeleteJobRequest>) -> Answer<v1::DeleteJobResponse> {
        let id = job_id(&request.get_ref().id)?;
        self.driver.call(move |scheduler, now| scheduler.delete(id, now)).await??;
        Ok(Response::new(v1::DeleteJobResponse {}))
    }

    type ExportJobStream = Stream<v1::ExportJobResponse>;

    async fn export_job(&self, request: Request<v1::ExportJobRequest>) -> Answer<Self::ExportJobStream> {
        let id = request.into_inner().id;
        self.watch(&id)?;
        let (seat, state, stopping) = (self.exports.take()?, self.state.clone(), self.stopping.clone());
        let opened = spawn_blocking(move || StoreReader::open(&state)?.export(&id)).await;
        let messages = opened.map_err(|_| Status::internal("opening the store failed"))?.map_err(store_failure)?;
        let (sender, stream) = mpsc::channel(2);
        tokio::spawn(async move {
            let ending = stopping.run_until_cancelled(send_export(messages, &sender)).await;
            drop(seat);
            // An export that is cut short must not end as a complete one does.
            if let Err(status) = ending.unwrap_or_else(|| Err(Stopping.into())) {
                let _ = sender.send(Err(status)).await;
            }
        });
        Ok(Response::new(ReceiverStream::new(stream)))
    }

    async fn list_workers(&self, request: Request<v1::ListWorkersRequest>) -> Answer<v1::ListWorkersResponse> {
        let page = Page::new(request.get_ref().page_size, &request.get_ref().page_token)?;
        let workers = self.driver.call(move |scheduler, now| scheduler.view().workers(page.after, page.size + 1, now));
        let (workers, next_page_token) =
            page.fill(workers.await?.into_iter().map(|(key, view)| (key, wire::worker(view))));
        Ok(Response::new(v1::ListWorkersResponse { workers, next_page_token }))
    }
}

/// Sends a job's views until it has ended. Each is read only when there is room for it, so a slow reader skips some.
async fn relay(mut views: watch::Receiver<Arc<JobView>>, sender: &mpsc::Sender<Result<v1::Job, Status>>) -> Option<()> {
    loop {
        let room = sender.reserve().await.ok()?;
        let sent = views.borrow_and_update().clone();
        room.send(Ok(wire::job(&sent)));
        if sent.record.state.has_ended() {
            return None;
        }
        let _ = timeout(WATCH_INTERVAL, views.wait_for(|job| job.record.state != sent.record.state)).await;
        let is_deleted = views.wait_for(|job| **job != *sent).await.is_err();
        if is_deleted {
            return sender.send(Err(Status::not_found("the job has been deleted"))).await.ok();
        }
    }
}

async fn send_export(
    mut messages: impl Iterator<Item = Result<v1::ExportJobResponse, StoreError>> + Send + 'static,
    sender: &mpsc::Sender<Result<v1::ExportJobResponse, Status>>,
) -> Result<(), Status> {
    loop {
        let next = spawn_blocking(move || (messages.next(), messages)).await;
        let (Some(message), rest) = next.map_err(|_| Status::internal("reading the store failed"))? else {
            return Ok(());
        };
        messages = rest;
        let sent = sender.send_timeout(Ok(message.map_err(store_failure)?), EXPORT_PATIENCE).await;
        sent.map_err(|_| Status::deadline_exceeded("the export was not read for a minute"))?;
    }
}

/// A page token is the number of the last item shown, so items that come and go do not shift the pages.
#[derive(Clone, Copy)]
struct Page {
    after: u64,
    size: usize,
}

impl Page {
    fn new(size: u32, token: &str) -> Result<Self, Status> {
        let foreign = |_| Status::invalid_argument("the page_token is not one that an earlier page gave");
        let after = if token.is_empty() { 0 } else { token.parse().map_err(foreign)? };
        Ok(Self { after, size: if size == 0 { DEFAULT_PAGE_SIZE } else { MAX_PAGE_SIZE.min(size as usize) } })
    }

    /// Returns the page and the next one's token.
    fn fill<T: Message>(self, items: impl IntoIterator<Item = (u64, T)>) -> (Vec<T>, String) {
        let (mut page, mut bytes, mut last) = (Vec::new(), 0, self.after);
        for (number, item) in items {
            if page.len() == self.size || bytes > MAX_PAGE_BYTES {
                return (page, last.to_string());
            }
            (bytes, last) = (bytes + item.encoded_len(), number);
            page.push(item);
        }
        (page, String::new())
    }
}
