//! Measures a real coordinator process under many workers that speak the real protocol and count nothing.
//!
//! It runs one job, kills the coordinator near the end, restarts it, and checks the export. Then it sees how long
//! the commands that read the whole job keep other callers waiting. It needs Linux's `/proc`.

use std::{
    cell::Cell,
    fs,
    net::TcpListener,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use nqueens_proto::{
    Connection, Remote,
    v1::{
        self, job_service_client::JobServiceClient, trust_service_client::TrustServiceClient, work_response::Message,
        work_service_client::WorkServiceClient,
    },
    work::{Hello, MAX_BATCH},
};
use nqueens_solver::SCHEMES;
use nqueens_worker::session::{Action, Outcome, Session};
use tokio::{
    runtime,
    sync::mpsc,
    time::{sleep, timeout},
};
use tokio_stream::wrappers::UnboundedReceiverStream;

type Client = JobServiceClient<Connection>;

/// The share of the job that is done when the coordinator is killed.
const KILL_AT: f64 = 0.97;
const POLL: Duration = Duration::from_millis(5);
const TIME_LIMIT: Duration = Duration::from_secs(1800);

#[derive(Parser)]
struct Args {
    /// The binary to measure
    #[arg(long, default_value = "target/release/nqueens")]
    nqueens: PathBuf,
    #[arg(long, default_value_t = 1_000_000)]
    units: u64,
    #[arg(long, default_value_t = 1000)]
    workers: u64,
    /// Where to put the store, which is removed afterwards
    #[arg(long, default_value = "target")]
    scratch: PathBuf,
}

/// About Q(30). The coordinator fails a total that is far from it.
const PLAUSIBLE_TOTAL: u128 = 337 * 10u128.pow(18);

/// It is different for every unit, so that the total shows any mix-up.
fn subtotal(unit: u64, units: u64) -> u128 {
    8 * (PLAUSIBLE_TOTAL / 8 / u128::from(units) + u128::from(unit))
}

fn main() -> Result<()> {
    let args = Args::parse();
    rlimit::increase_nofile_limit(args.workers + 1000)?;
    let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string();
    let remote = Remote::new(&address, None, None)?;

    // The workers have a thread of their own, so that their backlog is not measured as the coordinator's latency.
    let fleet = runtime::Builder::new_current_thread().enable_all().build()?;
    (1..=args.workers).for_each(|id| drop(fleet.spawn(worker(id, remote.clone(), args.units))));
    thread::spawn(move || fleet.block_on(std::future::pending::<()>()));

    let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async { timeout(TIME_LIMIT, measure(&args, &address, &remote)).await? })
}

async fn measure(args: &Args, address: &str, remote: &Remote) -> Result<()> {
    let state = tempfile::tempdir_in(&args.scratch)?;
    let coordinator = Coordinator::start(&args.nqueens, address, state.path())?;
    let mut client = connect(remote).await;
    while count_workers(&mut client).await? < args.workers {
        sleep(20 * POLL).await;
    }

    let request = v1::SubmitJobRequest {
        n: Some(30),
        method: v1::Method::Prefix.into(),
        units: Some(args.units),
        recheck_percent: Some(2.0),
        ..Default::default()
    };
    let started = Instant::now();
    let id = client.submit_job(request).await?.into_inner().id;
    let (before, mut latencies) = poll(&mut client, &id, |job| job.percent >= 100.0 * KILL_AT).await?;
    let seconds = started.elapsed().as_secs_f64();
    latencies.sort();
    let percentile = |percent: usize| latencies[(latencies.len() - 1) * percent / 100];
    println!("{} units, {} workers", args.units, args.workers);
    println!(
        "acknowledged: {} in {seconds:.1} s, {:.0} a second",
        before.units_done,
        before.units_done as f64 / seconds
    );
    println!("GetJob: median {:.1?}, 99th percentile {:.1?}, of {}", percentile(50), percentile(99), latencies.len());
    println!("peak memory: {} MB", coordinator.peak_megabytes()?);

    drop(coordinator);
    let killed = Instant::now();
    let coordinator = Coordinator::start(&args.nqueens, address, state.path())?;
    let mut client = connect(remote).await;
    let (after, _) = poll(&mut client, &id, |_| true).await?;
    println!("restart after kill -9: {:.2?}", killed.elapsed());
    ensure!(after.units_done >= before.units_done, "the restart lost units");
    let (job, _) = poll(&mut client, &id, |job| job.state().has_ended()).await?;
    let total: u128 = (0..args.units).map(|unit| subtotal(unit, args.units)).sum();
    ensure!(job.solutions == total.to_string(), "wrong total: {job:?}");

    let plan = time("export", remote, export(client.clone(), &id, args.units)).await?;
    println!("peak memory since the restart: {} MB", coordinator.peak_megabytes()?);
    let files = fs::read_dir(state.path())?.map(|file| Ok(file?.metadata()?.len()));
    println!("store: {:.1} MB", files.sum::<Result<u64>>()? as f64 / 1e6);

    let trust = || async { anyhow::Ok(TrustServiceClient::new(remote.connect().await?)) };
    let bar = |worker: u64| async move {
        let request = v1::BarMachineRequest { machine: format!("load-{worker}"), force: false };
        Ok(trust().await?.bar_machine(request).await?)
    };
    let recheck = async |percent| {
        trust().await?.recheck_job(v1::RecheckJobRequest { id: id.clone(), percent: Some(percent) }).await?;
        // A bar answers only when no job is being read, so this one waits for the draw of rechecks.
        let request = v1::BarMachineRequest { machine: format!("nobody-{percent}"), force: true };
        Ok(trust().await?.bar_machine(request).await?)
    };
    time("bar, in an ended job", remote, bar(1)).await?;
    time("recheck of an ended job", remote, recheck(50.0)).await?;
    time("bar, in a running job", remote, bar(2)).await?;
    time("recheck of a running job", remote, recheck(100.0)).await?;
    time("import", remote, import(trust().await?, &id, &plan, args.units)).await
}

/// Prints how long a command takes, and the longest that a call on the scheduler waits meanwhile.
async fn time<T>(name: &str, remote: &Remote, command: impl Future<Output = Result<T>>) -> Result<T> {
    let (mut client, started, is_done) = (connect(remote).await, Instant::now(), Cell::new(false));
    let command = async { command.await.map(|value| (value, started.elapsed())).inspect(|_| is_done.set(true)) };
    let probe = async {
        let mut longest = Duration::ZERO;
        while !is_done.get() {
            let asked = Instant::now();
            client.list_workers(v1::ListWorkersRequest { page_size: 1, page_token: String::new() }).await?;
            longest = longest.max(asked.elapsed());
            sleep(POLL).await;
        }
        Ok(longest)
    };
    let ((value, took), longest) = tokio::try_join!(command, probe)?;
    println!("{name}: {took:.1?}, longest pause {longest:.1?}");
    Ok(value)
}

/// Checks every subtotal, and returns the plan.
async fn export(mut client: Client, id: &str, units: u64) -> Result<String> {
    let mut export = client.export_job(v1::ExportJobRequest { id: id.to_owned() }).await?.into_inner();
    let (mut next, mut plan) = (0, String::new());
    while let Some(message) = export.message().await? {
        plan += &message.plan;
        for unit in message.units {
            ensure!(unit.unit == next && unit.solutions.parse() == Ok(subtotal(next, units)), "wrong export: {unit:?}");
            next += 1;
        }
    }
    ensure!(next == units, "the export has only {next} units");
    Ok(plan)
}

/// Imports one unit in each block of the store, which is the slowest kind of import.
async fn import(mut trust: TrustServiceClient<Connection>, id: &str, plan: &str, units: u64) -> Result<()> {
    let result = |&unit: &u64| v1::UnitResult {
        unit,
        solutions: subtotal(unit, units).to_string(),
        worker: "far".to_owned(),
        machine: "far".to_owned(),
        ..Default::default()
    };
    for batch in Vec::from_iter((0..units).step_by(128)).chunks(MAX_BATCH) {
        let (id, plan, units) = (id.to_owned(), plan.to_owned(), batch.iter().map(result).collect());
        trust.import_units(v1::ImportUnitsRequest { id, plan, units, ..Default::default() }).await?;
    }
    Ok(())
}

struct Coordinator(Child);

impl Coordinator {
    fn start(binary: &Path, address: &str, state: &Path) -> Result<Self> {
        let mut command = Command::new(binary);
        command.args(["coordinator", "--listen", address, "--state"]).arg(state).stderr(Stdio::null());
        command.spawn().map(Self).with_context(|| format!("cannot run {}", binary.display()))
    }

    fn peak_megabytes(&self) -> Result<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0.id()))?;
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no VmHWM in /proc")?;
        Ok(line.trim_end_matches("kB").trim().parse::<u64>()? * 1024 / 1_000_000)
    }
}

impl Drop for Coordinator {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

async fn connect(remote: &Remote) -> Client {
    loop {
        match remote.connect().await {
            Ok(connection) => return JobServiceClient::new(connection),
            Err(_) => sleep(POLL).await,
        }
    }
}

async fn count_workers(client: &mut Client) -> Result<u64> {
    let (mut workers, mut page_token) = (0, String::new());
    loop {
        let page = client.list_workers(v1::ListWorkersRequest { page_size: 1000, page_token }).await?.into_inner();
        (workers, page_token) = (workers + page.workers.len() as u64, page.next_page_token);
        if page_token.is_empty() {
            return Ok(workers);
        }
    }
}

/// Asks for the job until `is_enough`, and returns how long each answer took.
async fn poll(client: &mut Client, id: &str, is_enough: impl Fn(&v1::Job) -> bool) -> Result<(v1::Job, Vec<Duration>)> {
    let mut latencies = Vec::new();
    loop {
        let asked = Instant::now();
        let job = client.get_job(v1::GetJobRequest { id: id.to_owned() }).await?.into_inner();
        latencies.push(asked.elapsed());
        ensure!(job.error.is_empty(), "the job failed: {}", job.error);
        if is_enough(&job) {
            return Ok((job, latencies));
        }
        sleep(POLL).await;
    }
}

async fn worker(id: u64, remote: Remote, units: u64) {
    let (origin, mut session) = (Instant::now(), Session::new(1, Duration::ZERO));
    while converse(id, &remote, &mut session, origin, units).await.is_err() {
        session.on_disconnected();
        sleep(Duration::from_millis(rand::random_range(200..2000))).await;
    }
}

async fn converse(id: u64, remote: &Remote, session: &mut Session, origin: Instant, units: u64) -> Result<()> {
    let (requests, outbound) = mpsc::unbounded_channel();
    let (name, schemes) = (format!("load-{id}"), SCHEMES.iter().map(ToString::to_string).collect());
    requests.send(
        Hello {
            id,
            machine: name.clone(),
            name,
            threads: 1,
            kernel: "none".into(),
            version: "load".into(),
            build: String::new(),
            cpu: String::new(),
            schemes,
            engines: Vec::new(),
        }
        .into(),
    )?;
    let mut client = WorkServiceClient::new(remote.connect().await?);
    let mut responses = client.work(UnboundedReceiverStream::new(outbound)).await?.into_inner();
    session.on_connected();
    loop {
        let now = origin.elapsed();
        while let Some(task) = session.start(now) {
            let outcome = Outcome::Counted {
                solutions: subtotal(task.id.unit, units),
                elapsed: Duration::from_micros(10),
                cpu_time: Duration::from_micros(10),
                engine: None,
            };
            session.finish(&task, outcome, now);
        }
        match session.poll(now) {
            Some(Action::Send(report)) => requests.send(report.into())?,
            Some(Action::Reconnect | Action::Exit) => bail!("no answer"),
            None => {}
        }
        let Ok(response) = timeout(session.deadline().saturating_sub(now), responses.message()).await else { continue };
        match response?.and_then(|response| response.message).context("the stream ended")? {
            Message::Orders(orders) => session.on_orders(orders.try_into()?, origin.elapsed()),
            Message::Nudge(_) => session.on_nudge(),
        }
    }
}
