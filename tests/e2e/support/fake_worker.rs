//! A worker that speaks the real protocol and says whatever a test wants.

use std::sync::atomic::AtomicBool;

use nqueens_proto::v1::work_service_client::WorkServiceClient;
use nqueens_proto::v1::{Hello, Orders, Report, Subtotal, WorkRequest, WorkResponse, work_request, work_response};
use nqueens_proto::{Remote, Token};
use nqueens_solver::{Counter, Kernel, Plan, SCHEMES};
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Status, Streaming};

use super::PATIENCE;

pub(crate) fn hello(name: &str) -> Hello {
    Hello {
        id: rand::random_range(1..u64::MAX),
        name: name.to_owned(),
        machine: name.to_owned(),
        threads: 4,
        kernel: "fake".to_owned(),
        version: "0".to_owned(),
        schemes: SCHEMES.iter().map(ToString::to_string).collect(),
        ..Hello::default()
    }
}

pub(crate) struct FakeWorker {
    pub hello: Hello,
    requests: mpsc::UnboundedSender<WorkRequest>,
    responses: Streaming<WorkResponse>,
    sequence: u64,
}

impl FakeWorker {
    /// Says hello and reports once.
    pub(crate) async fn join(address: &str, token: Option<&str>, hello: Hello) -> Result<(FakeWorker, Orders), Status> {
        let remote = Remote::new(address, token.map(|token| Token::new(token).unwrap()), None).unwrap();
        let (requests, stream) = mpsc::unbounded_channel();
        requests.send(WorkRequest { message: Some(work_request::Message::Hello(hello.clone())) }).unwrap();
        let mut service = WorkServiceClient::new(remote.connect().await.unwrap());
        let responses = service.work(UnboundedReceiverStream::new(stream)).await?.into_inner();
        let mut worker = FakeWorker { hello, requests, responses, sequence: 0 };
        let orders = worker.report(Vec::new()).await?;
        Ok((worker, orders))
    }

    /// Returns subtotals, and gives up every other lease.
    pub(crate) async fn report(&mut self, subtotals: Vec<Subtotal>) -> Result<Orders, Status> {
        self.send(Report { subtotals, ..Report::default() }).await
    }

    pub(crate) async fn leave(&mut self) {
        self.send(Report { leaving: true, ..Report::default() }).await.unwrap();
    }

    async fn send(&mut self, mut report: Report) -> Result<Orders, Status> {
        self.sequence += 1;
        report.sequence = self.sequence;
        // If the coordinator has hung up, the responses say why.
        let _ = self.requests.send(WorkRequest { message: Some(work_request::Message::Report(report)) });
        loop {
            let response = tokio::time::timeout(PATIENCE, self.responses.message()).await.unwrap()?;
            if let Some(work_response::Message::Orders(orders)) = response.expect("an answer or an error").message {
                return Ok(orders);
            }
        }
    }

    /// Counts the leased units of one job, and adds `error` to each subtotal.
    pub(crate) fn count(orders: &Orders, error: u128) -> Vec<Subtotal> {
        FakeWorker::count_with(orders, |_| error)
    }

    /// Counts the leased units of one job, and adds to each subtotal the `error` for its unit.
    pub(crate) fn count_with(orders: &Orders, error: impl Fn(u64) -> u128) -> Vec<Subtotal> {
        let Some(plan) = orders.plans.first() else { return Vec::new() };
        let plan = Plan::from_spec(&serde_json::from_str(&plan.plan).unwrap()).unwrap();
        let mut counter = Counter::new(Kernel::best()).unwrap();
        let count = |lease: &nqueens_proto::v1::Lease| {
            let unit = lease.id.unwrap().unit;
            let subtotal = counter.count(&plan, unit, &AtomicBool::new(false)).unwrap() + error(unit);
            Subtotal { id: lease.id, solutions: subtotal.to_string(), micros: 1000, ..Subtotal::default() }
        };
        orders.leases.iter().map(count).collect()
    }

    /// Joins, and counts until it has returned `most` subtotals or gets no more units. Returns how many it returned.
    pub(crate) async fn work(
        address: &str,
        hello: Hello,
        most: usize,
        error: impl Fn(u64) -> u128,
    ) -> (FakeWorker, usize) {
        let (mut worker, mut orders) = FakeWorker::join(address, None, hello).await.unwrap();
        let mut returned = 0;
        while returned < most && !orders.leases.is_empty() {
            orders.leases.truncate(most - returned);
            returned += orders.leases.len();
            orders = worker.report(FakeWorker::count_with(&orders, &error)).await.unwrap();
        }
        (worker, returned)
    }
}
