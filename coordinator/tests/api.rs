//! The gRPC API, as a program calls it: a real coordinator and store, over loopback.

use std::{num::NonZeroUsize, time::Duration};

use nqueens_coordinator::{Config, CoordinatorError};
use nqueens_proto::{
    Connection, Remote, Token,
    v1::{self, JobState, job_service_client::JobServiceClient, work_service_client::WorkServiceClient},
    work::{Hello, JobId, MAX_BATCH, Report},
};
use nqueens_solver::SCHEMES;
use nqueens_worker::WorkerError;
use tempfile::TempDir;
use tokio::{net::TcpListener, task::JoinHandle, time::timeout};
use tokio_util::sync::CancellationToken;
use tonic::{Code, Status};

type Client = JobServiceClient<Connection>;

/// Only there to turn a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);

struct Cluster {
    address: String,
    stop: CancellationToken,
    coordinator: JoinHandle<Result<(), CoordinatorError>>,
    _state: TempDir,
}

impl Cluster {
    async fn start(configure: impl FnOnce(&mut Config)) -> Self {
        let (state, stop) = (tempfile::tempdir().unwrap(), CancellationToken::new());
        let mut config = Config::new(state.path());
        configure(&mut config);
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let coordinator =
            tokio::spawn(nqueens_coordinator::run(config, listener, None, stop.clone().cancelled_owned()));
        Self { address, stop, coordinator, _state: state }
    }

    fn remote(&self, token: Option<&str>) -> Remote {
        Remote::new(&self.address, token.map(|token| Token::new(token).unwrap()), None).unwrap()
    }

    async fn client(&self, token: Option<&str>) -> Client {
        JobServiceClient::new(self.remote(token).connect().await.unwrap())
    }

    fn worker(&self, name: &str, token: Option<&str>) -> JoinHandle<Result<(), WorkerError>> {
        let mut config = nqueens_worker::Config::new(self.remote(token));
        (config.name, config.threads) = (name.to_owned(), NonZeroUsize::MIN);
        tokio::spawn(nqueens_worker::run(config, self.stop.clone().cancelled_owned()))
    }

    /// Sends these messages as a worker would, and returns the first orders.
    async fn speak(&self, messages: Vec<v1::WorkRequest>) -> Result<v1::Orders, Status> {
        let mut client = WorkServiceClient::new(self.remote(None).connect().await.unwrap());
        let mut responses = client.work(tokio_stream::iter(messages)).await?.into_inner();
        loop {
            if let Some(v1::work_response::Message::Orders(orders)) = responses.message().await?.unwrap().message {
                return Ok(orders);
            }
        }
    }
}

fn request(n: u32) -> v1::SubmitJobRequest {
    v1::SubmitJobRequest { n: Some(n), method: v1::Method::Prefix.into(), units: Some(40), ..Default::default() }
}

fn hello(name: &str) -> v1::WorkRequest {
    let schemes = SCHEMES.iter().map(ToString::to_string).collect();
    Hello {
        id: 7,
        name: name.into(),
        threads: 1,
        kernel: "none".into(),
        version: "0".into(),
        build: String::new(),
        cpu: String::new(),
        schemes,
        machine: name.into(),
        engines: Vec::new(),
    }
    .into()
}

async fn submit(client: &mut Client, request: v1::SubmitJobRequest) -> String {
    client.submit_job(request).await.unwrap().into_inner().id
}

async fn last_view(client: &mut Client, id: &str) -> v1::Job {
    let mut views = client.watch_job(v1::WatchJobRequest { id: id.into() }).await.unwrap().into_inner();
    let mut last = None;
    while let Some(view) = timeout(PATIENCE, views.message()).await.unwrap().unwrap() {
        assert_eq!(view.solutions.is_empty(), view.state() != JobState::Succeeded);
        last = Some(view);
    }
    last.unwrap()
}

fn refusal<T: std::fmt::Debug>(answer: Result<T, Status>, code: Code, words: &str) {
    let status = answer.unwrap_err();
    assert!(status.code() == code && status.message().contains(words), "{status:?}");
}

#[tokio::test]
async fn jobs_are_counted_exported_and_deleted() {
    let cluster = Cluster::start(|_| {}).await;
    let mut client = cluster.client(None).await;
    let _workers = ["ann", "bo"].map(|name| cluster.worker(name, None));
    let nauck = v1::SubmitJobRequest { queens: vec!["b4".into(), "d5".into()], ..request(8) };
    let distinct = v1::SubmitJobRequest { distinct: true, ..request(8) };
    for (request, solutions) in [(nauck, "2"), (distinct, "12"), (request(0), "1"), (request(3), "0")] {
        let id = submit(&mut client, request).await;
        assert_eq!(last_view(&mut client, &id).await.solutions, solutions);
    }

    let id = submit(&mut client, request(11)).await;
    assert_eq!(last_view(&mut client, &id).await.check(), v1::Check::MatchesOeis);
    let mut export = client.export_job(v1::ExportJobRequest { id: id.clone() }).await.unwrap().into_inner();
    assert_eq!(export.message().await.unwrap().unwrap().job.unwrap().units_done, 40);
    let units = export.message().await.unwrap().unwrap().units;
    assert_eq!(units.iter().map(|unit| unit.solutions.parse::<u32>().unwrap()).sum::<u32>(), 2680);

    refusal(client.cancel_job(v1::CancelJobRequest { id: id.clone() }).await, Code::FailedPrecondition, "succeeded");
    client.delete_job(v1::DeleteJobRequest { id: id.clone() }).await.unwrap();
    refusal(client.get_job(v1::GetJobRequest { id: id.clone() }).await, Code::NotFound, &id);
}

#[tokio::test]
async fn bad_requests_are_refused_with_their_cause() {
    let cluster = Cluster::start(|_| {}).await;
    let mut client = cluster.client(None).await;
    let spoilt = |spoil: fn(&mut v1::SubmitJobRequest)| {
        let mut request = request(8);
        spoil(&mut request);
        request
    };
    for (request, words) in [
        (spoilt(|request| request.n = None), "n is missing"),
        (request(33), "33"),
        (spoilt(|request| request.prefix_depth = Some(9)), "too deep"),
        (spoilt(|request| request.method = 77), "77"),
        (spoilt(|request| request.queens = vec!["z9".into()]), "z9"),
        (spoilt(|request| request.units = Some(0)), "0 units"),
        (spoilt(|request| request.recheck_percent = Some(f64::NAN)), "NaN"),
        (spoilt(|request| request.request_id = "a\nb".into()), "control characters"),
    ] {
        refusal(client.submit_job(request).await, Code::InvalidArgument, words);
    }
    refusal(
        client.submit_job(spoilt(|request| request.request_id = "x".repeat(70_000))).await,
        Code::OutOfRange,
        "65536",
    );
    refusal(client.get_job(v1::GetJobRequest { id: "nonesuch".into() }).await, Code::NotFound, "nonesuch");
    let page = v1::ListJobsRequest { page_token: "x".into(), ..Default::default() };
    refusal(client.list_jobs(page).await, Code::InvalidArgument, "page_token");
}

#[tokio::test]
async fn pages_list_each_job_once() {
    let cluster = Cluster::start(|_| {}).await;
    let mut client = cluster.client(None).await;
    let mut ids = Vec::new();
    for _ in 0..5 {
        ids.push(submit(&mut client, request(8)).await);
    }

    let (mut listed, mut page_token) = (Vec::new(), String::new());
    for _ in 0..3 {
        let page = client.list_jobs(v1::ListJobsRequest { page_size: 2, page_token }).await.unwrap().into_inner();
        listed.extend(page.jobs.into_iter().map(|job| job.id));
        page_token = page.next_page_token;
    }
    assert_eq!((listed, page_token.as_str()), (ids, ""));
}

#[tokio::test]
async fn a_wrong_token_is_told_from_that_of_the_other_role() {
    let cluster = Cluster::start(|config| {
        (config.client_token, config.worker_token) = (Token::new("for-clients").ok(), Token::new("for-workers").ok());
    })
    .await;
    for (token, code) in [
        (None, Code::Unauthenticated),
        (Some("for-client"), Code::Unauthenticated),
        (Some("for-workers"), Code::PermissionDenied),
    ] {
        refusal(cluster.client(token).await.submit_job(request(8)).await, code, "token");
    }
    for token in [None, Some("for-clients")] {
        assert!(matches!(cluster.worker("stranger", token).await.unwrap(), Err(WorkerError::Refused { .. })));
    }
}

#[tokio::test]
async fn a_worker_that_breaks_the_rules_is_told_which() {
    let cluster = Cluster::start(|_| {}).await;
    let oversized = Report { sequence: 1, known_jobs: vec![JobId(1); MAX_BATCH + 1], ..Report::default() };
    for (messages, words) in [
        (vec![hello("a\nINFO job finished")], "control characters"),
        (vec![Report::default().into()], "must be a Hello"),
        (vec![hello("ann"), oversized.into()], "at most 8192"),
    ] {
        refusal(cluster.speak(messages).await, Code::InvalidArgument, words);
    }
}

#[tokio::test]
async fn watchers_are_limited_and_those_that_never_read_hold_nothing_up() {
    let cluster = Cluster::start(|_| {}).await;
    let mut client = cluster.client(None).await;
    let (watched, other) = (submit(&mut client, request(8)).await, submit(&mut client, request(9)).await);
    client.pause_job(v1::PauseJobRequest { id: watched.clone() }).await.unwrap();
    let (mut deaf, mut watchers) = (cluster.client(None).await, Vec::new());
    for _ in 0..4096 {
        watchers.push(deaf.watch_job(v1::WatchJobRequest { id: watched.clone() }).await.unwrap());
    }
    refusal(
        deaf.watch_job(v1::WatchJobRequest { id: watched.clone() }).await,
        Code::ResourceExhausted,
        "4096 watchers",
    );

    let _worker = cluster.worker("ann", None);
    let get = v1::GetJobRequest { id: other };
    while client.get_job(get.clone()).await.unwrap().into_inner().solutions != "352" {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    cluster.stop.cancel();
    timeout(PATIENCE, cluster.coordinator).await.unwrap().unwrap().unwrap();
}

#[tokio::test]
async fn a_watcher_can_tell_a_stopping_coordinator_from_an_ending_job() {
    let cluster = Cluster::start(|_| {}).await;
    let mut client = cluster.client(None).await;
    let id = submit(&mut client, request(8)).await;
    let mut views = client.watch_job(v1::WatchJobRequest { id }).await.unwrap().into_inner();
    cluster.stop.cancel();
    let ending = loop {
        match views.message().await {
            Ok(view) => assert_eq!(view.unwrap().state(), JobState::Running),
            Err(status) => break status,
        }
    };
    assert!(nqueens_proto::is_transient(&ending), "{ending:?}");
}
