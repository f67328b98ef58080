//! `WorkService`: one task for each connected worker.

use nqueens_proto::{
    v1::{self, work_response::Message, work_service_server::WorkService},
    version::{VERSION, VERSION_KEY},
    work::{Hello, Report, Violation},
};
use tokio::{sync::mpsc, time::timeout};
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::sync::CancellationToken;
use tonic::{Request, Response, Status, Streaming, metadata::MetadataValue};

use super::limits::{HANDSHAKE_TIMEOUT, Seats};
use crate::{
    driver::{Driver, Link, Stopping},
    scheduler::Refusal,
};

type Responses = mpsc::Sender<Result<v1::WorkResponse, Status>>;

pub(super) struct Work {
    driver: Driver,
    stopping: CancellationToken,
    seats: Seats,
}

impl Work {
    pub(super) fn new(driver: Driver, stopping: CancellationToken, seats: Seats) -> Self {
        Self { driver: driver.for_workers(), stopping, seats }
    }
}

fn invalid(violation: Violation) -> Status {
    Status::invalid_argument(violation.to_string())
}

#[tonic::async_trait]
impl WorkService for Work {
    type WorkStream = ReceiverStream<Result<v1::WorkResponse, Status>>;

    async fn work(&self, request: Request<Streaming<v1::WorkRequest>>) -> Result<Response<Self::WorkStream>, Status> {
        let seat = self.seats.take()?;
        let mut requests = request.into_inner();
        let first = timeout(HANDSHAKE_TIMEOUT, requests.message()).await;
        let first = first.map_err(|_| Status::deadline_exceeded("no Hello arrived"))??;
        let first = first.ok_or_else(|| Status::cancelled("the stream ended before its Hello"))?;
        let hello = Hello::try_from(first).map_err(invalid)?;

        let (driver, stopping, worker) = (self.driver.clone(), self.stopping.clone(), hello.id);
        let (responses, stream) = mpsc::channel(4);
        tokio::spawn(async move {
            let link = driver.links.open(worker);
            let ending = tokio::select! {
                ending = converse(&driver, hello, &link, requests, &responses) => ending,
                () = link.closed.cancelled() => Err(Refusal::Expired.into()),
                () = stopping.cancelled() => Err(Stopping.into()),
            };
            let on_last = || driver.tell(move |scheduler, now| scheduler.on_disconnected(worker, now));
            driver.links.remove(worker, &link, on_last);
            if let Err(status) = ending {
                // A worker that does not read is not waited for.
                let _ = responses.try_send(Err(status));
            }
            drop(seat);
        });
        let mut response = Response::new(ReceiverStream::new(stream));
        response.metadata_mut().insert(VERSION_KEY, MetadataValue::from_static(VERSION));
        Ok(response)
    }
}

async fn converse(
    driver: &Driver,
    hello: Hello,
    link: &Link,
    mut requests: Streaming<v1::WorkRequest>,
    responses: &Responses,
) -> Result<(), Status> {
    let worker = hello.id;
    driver.call(|scheduler, now| scheduler.on_hello(hello, now)).await??;
    loop {
        let message = tokio::select! {
            biased;
            request = requests.message() => {
                let Some(request) = request? else { return Ok(()) };
                let report = Report::try_from(request).map_err(invalid)?;
                let orders = driver.call(move |scheduler, now| scheduler.on_report(worker, &report, now)).await??;
                let Some(orders) = orders else { continue };
                Message::Orders(orders.into())
            }
            () = link.nudge.notified() => Message::Nudge(v1::Nudge {}),
        };
        if responses.send(Ok(v1::WorkResponse { message: Some(message) })).await.is_err() {
            return Ok(());
        }
    }
}
