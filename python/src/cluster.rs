//! The classes `Cluster` and `Job`: the command line's client, for a notebook.

use std::ffi::CString;
use std::path::PathBuf;
use std::sync::atomic::Ordering;

use nqueens_client::credentials::{DEFAULT_COORDINATOR, Settings};
use nqueens_client::{BadInput, Client, News, Watch, outcome};
use nqueens_proto::v1::{self, CancelJobRequest, GetJobRequest, SubmitJobRequest};
use nqueens_proto::{Remote, Token};
use nqueens_solver::PlanOptions;
use pyo3::exceptions::{PyRuntimeError, PyRuntimeWarning};
use pyo3::prelude::*;

use crate::arguments::{Whole, in_python_terms, refusal};
use crate::board::Board;
use crate::running::{SIGNAL_INTERVAL, Watcher};

pyo3::create_exception!(
    nqueens,
    ClusterError,
    PyRuntimeError,
    "The coordinator cannot be reached, or has refused a call."
);
pyo3::create_exception!(nqueens, JobError, ClusterError, "A job failed or was cancelled, or its count is in doubt.");
pyo3::create_exception!(nqueens, JobWarning, PyRuntimeWarning, "What anyone who uses a job's count should know.");

fn raised(error: anyhow::Error) -> PyErr {
    let message = format!("{error:#}");
    if error.is::<BadInput>() { refusal(message) } else { ClusterError::new_err(in_python_terms(message)) }
}

/// Each call has a runtime of its own, so nothing is left running, and a forked process can go on.
fn call<T: Send>(py: Python, watcher: &Watcher, work: impl AsyncFnOnce() -> anyhow::Result<T> + Send) -> PyResult<T> {
    watcher.run(py, |stop| {
        let stopped = async {
            while !stop.load(Ordering::Relaxed) {
                tokio::time::sleep(SIGNAL_INTERVAL).await;
            }
        };
        let race = async {
            tokio::select! {
                outcome = work() => outcome,
                () = stopped => Err(anyhow::anyhow!("the call was stopped")),
            }
        };
        nqueens_client::block_on(race).map_err(raised)
    })
}

/// A coordinator, and the credentials for it. It connects anew for each call.
#[pyclass(module = "nqueens", frozen)]
pub(crate) struct Cluster(Remote);

#[pymethods]
impl Cluster {
    #[new]
    #[pyo3(signature = (coordinator = None, *, token = None, token_file = None, tls_ca = None, tls_cert = None, tls_key = None, tls_server_name = None))]
    fn new(
        coordinator: Option<String>,
        token: Option<&str>,
        token_file: Option<PathBuf>,
        tls_ca: Option<PathBuf>,
        tls_cert: Option<PathBuf>,
        tls_key: Option<PathBuf>,
        tls_server_name: Option<String>,
    ) -> PyResult<Self> {
        if tls_cert.is_some() != tls_key.is_some() {
            return Err(refusal("give both tls_cert and tls_key, or neither"));
        }
        let of_environment = || std::env::var("NQUEENS_COORDINATOR").ok().filter(|url| !url.is_empty());
        let coordinator = coordinator.or_else(of_environment).unwrap_or(DEFAULT_COORDINATOR.to_owned());
        let token = token.map(Token::new).transpose().map_err(refusal)?;
        let settings = Settings { coordinator, token, token_file, tls_ca, tls_cert, tls_key, tls_server_name };
        settings.remote().map(Self).map_err(raised)
    }

    /// Starts a job for a board, or for the empty board of size N.
    #[pyo3(signature = (board, *, distinct = false, white_rows = None, units = None, priority = 0, recheck = None, require_rechecks = false, label = None, request_id = None))]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn submit(
        &self,
        board: &Bound<PyAny>,
        distinct: bool,
        white_rows: Option<Whole>,
        units: Option<Whole>,
        priority: i32,
        recheck: Option<Bound<PyAny>>,
        require_rechecks: bool,
        label: Option<String>,
        request_id: Option<String>,
    ) -> PyResult<Job> {
        let recheck_auto = recheck.as_ref().map(|share| share.eq("auto")).transpose()? == Some(true);
        let request = SubmitJobRequest {
            units: units.map(|units| units.within("units", 1, u64::MAX)).transpose()?,
            priority,
            recheck_percent: recheck.filter(|_| !recheck_auto).map(|share| share.extract()).transpose()?,
            recheck_auto,
            require_rechecks,
            label: label.unwrap_or_default(),
            request_id: request_id.unwrap_or_default(),
            ..SubmitJobRequest::new(&Board::problem_of(board, distinct, white_rows)?, &PlanOptions::default())
        };
        let job = call(board.py(), &Watcher::default(), async || nqueens_client::submit(&self.0, request).await)?;
        Ok(self.with_id(job.id))
    }

    /// The job with this id, or with this start of one.
    fn job(&self, py: Python, id: &str) -> PyResult<Job> {
        let id = call(py, &Watcher::default(), async || Client::connect(&self.0).await?.job_id(id).await)?;
        let job = self.with_id(id);
        job.status(py).map(|_| job)
    }

    /// Every job, oldest first.
    fn jobs(&self, py: Python) -> PyResult<Vec<Job>> {
        let jobs = call(py, &Watcher::default(), async || Client::connect(&self.0).await?.jobs().await)?;
        Ok(jobs.into_iter().map(|job| self.with_id(job.id)).collect())
    }

    fn __repr__(&self) -> String {
        format!("Cluster('{}')", self.0)
    }
}

impl Cluster {
    fn with_id(&self, id: String) -> Job {
        Job { remote: self.0.clone(), id }
    }
}

/// A job of a cluster.
#[pyclass(module = "nqueens", frozen)]
pub(crate) struct Job {
    remote: Remote,
    #[pyo3(get)]
    id: String,
}

#[pymethods]
impl Job {
    /// The job as it is now, as `nqueens status --json` prints it.
    fn status<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let json = call(py, &Watcher::default(), async || {
            let client = Client::connect(&self.remote).await?;
            let job = client.call(client.job_service().get_job(GetJobRequest { id: self.id.clone() })).await?;
            Ok(serde_json::to_string(&job)?)
        })?;
        py.import("json")?.call_method1("loads", (json,))
    }

    /// Ends the job for good.
    fn cancel(&self, py: Python) -> PyResult<()> {
        call(py, &Watcher::default(), async || {
            let client = Client::connect(&self.remote).await?;
            client.call(client.job_service().cancel_job(CancelJobRequest { id: self.id.clone() })).await.map(drop)
        })
    }

    /// Waits for the count, through any outage. After a timeout or Ctrl-C the job carries on.
    #[pyo3(signature = (timeout = None, *, progress = None))]
    fn wait(&self, py: Python, timeout: Option<f64>, progress: Option<Py<PyAny>>) -> PyResult<u128> {
        let watcher = Watcher::new(timeout, progress)?;
        let job = call(py, &watcher, async || {
            let mut watch = Watch::new(v1::Job { id: self.id.clone(), ..v1::Job::default() });
            let note = |news: News| {
                if let News::Update(job) = news {
                    watcher.note(job.percent / 100.0);
                }
            };
            watch.until_ended(&self.remote, note).await.map(|()| watch.job)
        })?;
        for warning in outcome::warnings(&job) {
            PyErr::warn(py, &py.get_type::<JobWarning>(), &CString::new(warning)?, 1)?;
        }
        let count = outcome::count(&job).map_err(|error| JobError::new_err(error.to_string()))?;
        let count = count.ok_or_else(|| JobError::new_err(format!("job {} is a part, and has no total", self.id)))?;
        watcher.finish(py, count.parse()?)
    }

    fn __repr__(&self) -> String {
        format!("<Job {} at {}>", self.id, self.remote)
    }
}
