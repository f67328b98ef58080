//! Calls to the coordinator. Each has a time limit, and a failed one gives the error that a user should see.

use std::error::Error;
use std::time::Duration;

use anyhow::anyhow;
use nqueens_proto::v1::info_service_client::InfoServiceClient;
use nqueens_proto::v1::job_service_client::JobServiceClient;
use nqueens_proto::v1::trust_service_client::TrustServiceClient;
use nqueens_proto::v1::{
    ExportJobRequest, ExportJobResponse, GetInfoRequest, Job, ListJobsRequest, ListWorkersRequest, Worker,
};
use nqueens_proto::version::check_coordinator;
use nqueens_proto::{Connection, Remote};
use tonic::{Code, Response, Status};

use crate::error::bad_input;
use crate::job_id;

/// How long a call may take. A coordinator that accepts connections and says nothing must not hang a script.
const CALL_TIMEOUT: Duration = Duration::from_secs(15);
/// How long a stream may stall. A proxy answers our pings itself, so they do not show a frozen coordinator behind it.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);
const PAGE_SIZE: u32 = 1000;
/// The errors of TCP, TLS and HTTP/2 do not say which setting is wrong.
const WHAT_TO_CHECK: &str =
    "check that it is running, that this is its --listen port, and that the --tls- flags suit it";

pub(crate) type Service = JobServiceClient<Connection>;

/// One connection to a coordinator.
pub struct Client {
    pub remote: Remote,
    connection: Connection,
}

impl Client {
    pub async fn connect(remote: &Remote) -> anyhow::Result<Client> {
        let client = Client::connect_unchecked(remote).await?;
        client.check_version().await.map_err(|status| error(remote, &status))?;
        Ok(client)
    }

    pub(crate) async fn connect_unchecked(remote: &Remote) -> anyhow::Result<Client> {
        Ok(Client { remote: remote.clone(), connection: connect(remote).await? })
    }

    pub(crate) async fn check_version(&self) -> Result<(), Status> {
        let version = match reply(InfoServiceClient::new(self.connection.clone()).get_info(GetInfoRequest {})).await {
            // A coordinator that lacks the service gives no reason. A proxy that lacks the route does.
            Err(status) if status.code() == Code::Unimplemented && status.message().is_empty() => None,
            info => Some(info?.version),
        };
        check_coordinator(version.as_deref()).map_err(Status::failed_precondition)
    }

    pub fn job_service(&self) -> Service {
        Service::new(self.connection.clone())
    }

    pub fn trust_service(&self) -> TrustServiceClient<Connection> {
        TrustServiceClient::new(self.connection.clone())
    }

    /// The reply to a call on one of the services.
    pub async fn call<T>(&self, call: impl Future<Output = Result<Response<T>, Status>>) -> anyhow::Result<T> {
        reply(call).await.map_err(|status| error(&self.remote, &status))
    }

    /// The whole id of the job that a user means by `given`.
    pub async fn job_id(&self, given: &str) -> anyhow::Result<String> {
        if !job_id::is_shortened(given) {
            // If it is no id at all, the coordinator says so.
            return Ok(job_id::in_lower_case(given));
        }
        let jobs = self.jobs().await?;
        let id = job_id::find(given, jobs.iter().map(|job| job.id.as_str()))?;
        id.ok_or_else(|| bad_input(anyhow!("there is no job whose id starts with {given}; `nqueens jobs` lists them")))
    }

    /// Every job, oldest first.
    pub async fn jobs(&self) -> anyhow::Result<Vec<Job>> {
        all_pages(async |page_token| {
            let request = ListJobsRequest { page_size: PAGE_SIZE, page_token };
            let page = self.call(self.job_service().list_jobs(request)).await?;
            Ok((page.jobs, page.next_page_token))
        })
        .await
    }

    /// Passes on the messages of a job's export.
    pub async fn export(
        &self,
        id: String,
        mut take: impl FnMut(ExportJobResponse) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let mut messages = self.call(self.job_service().export_job(ExportJobRequest { id })).await?;
        while let Some(message) =
            within(STALL_TIMEOUT, messages.message()).await.map_err(|status| error(&self.remote, &status))?
        {
            take(message)?;
        }
        Ok(())
    }

    pub async fn workers(&self) -> anyhow::Result<Vec<Worker>> {
        all_pages(async |page_token| {
            let request = ListWorkersRequest { page_size: PAGE_SIZE, page_token };
            let page = self.call(self.job_service().list_workers(request)).await?;
            Ok((page.workers, page.next_page_token))
        })
        .await
    }
}

/// Runs a future on this thread.
pub fn block_on<T>(future: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(future);
    // Otherwise a name lookup that hangs would hold up the caller.
    runtime.shutdown_background();
    result
}

pub async fn connect(remote: &Remote) -> anyhow::Result<Connection> {
    remote.connect().await.map_err(|error| anyhow!("{error}; {WHAT_TO_CHECK}"))
}

/// `page` takes a page token, and returns the items and the next token.
async fn all_pages<T>(page: impl AsyncFn(String) -> anyhow::Result<(Vec<T>, String)>) -> anyhow::Result<Vec<T>> {
    let (mut all, mut token) = (Vec::new(), String::new());
    loop {
        let (items, next) = page(token).await?;
        all.extend(items);
        if next.is_empty() {
            return Ok(all);
        }
        token = next;
    }
}

/// Waits for a call's reply, though not for ever.
pub async fn reply<T>(call: impl Future<Output = Result<Response<T>, Status>>) -> Result<T, Status> {
    within(CALL_TIMEOUT, call).await.map(Response::into_inner)
}

async fn within<T>(limit: Duration, answer: impl Future<Output = Result<T, Status>>) -> Result<T, Status> {
    let silence =
        |_| Status::unavailable(format!("no answer within {}s; it may be frozen or overloaded", limit.as_secs()));
    tokio::time::timeout(limit, answer).await.map_err(silence)?
}

/// The error for a call that failed, with its exit status.
pub fn error(remote: &Remote, status: &Status) -> anyhow::Error {
    let cause = nqueens_proto::describe(status);
    match status.code() {
        _ if status.source().is_some() => anyhow!("cannot reach the coordinator at {remote}: {cause}; {WHAT_TO_CHECK}"),
        _ if nqueens_proto::is_transient(status) => anyhow!("cannot reach the coordinator at {remote}: {cause}"),
        Code::InvalidArgument | Code::NotFound => bad_input(anyhow!(cause)),
        Code::Unauthenticated | Code::PermissionDenied => {
            anyhow!("{remote} refused the call: {cause} (pass the client token with --token-file or NQUEENS_TOKEN)")
        }
        Code::Unimplemented => anyhow!("{remote} is not an nqueens coordinator, or has no route to one: {cause}"),
        _ => anyhow!(cause),
    }
}
