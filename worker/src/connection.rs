//! Carries the session's messages over gRPC, and connects again whenever that fails.

use std::time::Duration;

use nqueens_proto::{
    Remote, describe, is_transient,
    v1::{work_response::Message, work_service_client::WorkServiceClient},
    work::{Hello, Orders},
};
use tokio::{
    sync::mpsc,
    time::{sleep, timeout},
};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tokio_util::sync::CancellationToken;
use tonic::{Code, Status};
use tracing::{error, info, warn};

use crate::{WorkerError, bench::Bench, session::Action};

const FIRST_BACKOFF: Duration = Duration::from_millis(50);
const LONGEST_BACKOFF: Duration = Duration::from_secs(2);
const OPEN_TIMEOUT: Duration = Duration::from_secs(10);

enum Break {
    Outage(String),
    Refusal(String),
}

impl From<Status> for Break {
    fn from(status: Status) -> Self {
        // A full coordinator may have room later, and a proxy without a backend may say that there is no such service.
        let may_pass = is_transient(&status) || matches!(status.code(), Code::ResourceExhausted | Code::Unimplemented);
        if may_pass { Self::Outage(describe(&status)) } else { Self::Refusal(describe(&status)) }
    }
}

/// Returns when the worker has left, or is refused for good.
pub(crate) async fn maintain(
    remote: &Remote,
    hello: &Hello,
    bench: &Bench,
    leaving: &CancellationToken,
) -> Result<(), WorkerError> {
    let mut backoff = FIRST_BACKOFF;
    let mut last_cause = String::new();
    loop {
        let mut was_answered = false;
        let ending = converse(remote, hello, bench, leaving, &mut was_answered).await;
        bench.update(|session, _| session.on_disconnected());
        let cause = match ending {
            Ok(()) => return Ok(()),
            Err(Break::Refusal(reason)) => return Err(WorkerError::Refused { url: remote.to_string(), reason }),
            Err(Break::Outage(cause)) => cause,
        };
        if was_answered {
            backoff = FIRST_BACKOFF;
        }
        if was_answered || cause != last_cause {
            warn!(cause, "no connection to the coordinator; retrying");
            last_cause = cause;
        }
        if leaving.is_cancelled() {
            return Ok(());
        }
        // The jitter keeps a fleet from returning all at once. A worker that is leaving tries once more, now.
        leaving.run_until_cancelled(sleep(backoff.mul_f64(rand::random_range(0.5..1.0)))).await;
        if leaving.is_cancelled() && bench.update(|session, _| session.undelivered()) == 0 {
            return Ok(());
        }
        backoff = (backoff * 2).min(LONGEST_BACKOFF);
    }
}

/// One connection, from the Hello to the answer to the last report.
async fn converse(
    remote: &Remote,
    hello: &Hello,
    bench: &Bench,
    leaving: &CancellationToken,
    was_answered: &mut bool,
) -> Result<(), Break> {
    // The session sends one report at a time, which bounds this channel.
    let (requests, outbound) = mpsc::unbounded_channel();
    let send = |request| requests.send(request).map_err(|_| Break::Outage("the connection closed".to_owned()));
    send(hello.clone().into())?;
    let open = async {
        let connection = remote.connect().await.map_err(|error| Break::Outage(error.to_string()))?;
        Ok::<_, Break>(WorkServiceClient::new(connection).work(UnboundedReceiverStream::new(outbound)).await?)
    };
    let silent = || Break::Outage("the coordinator does not answer".to_owned());
    let mut responses = timeout(OPEN_TIMEOUT, open).await.map_err(|_| silent())??.into_inner();
    bench.update(|session, _| session.on_connected());

    loop {
        let was_leaving = leaving.is_cancelled();
        let (action, wait) = bench.update(|session, now| (session.poll(now), session.deadline().saturating_sub(now)));
        match action {
            // If the stream has ended, the responses say why.
            Some(Action::Send(report)) => drop(send(report.into())),
            Some(Action::Reconnect) => return Err(silent()),
            Some(Action::Exit) => return Ok(()),
            None => {}
        }
        let response = tokio::select! {
            biased;
            response = responses.message() => response?,
            () = bench.attention.notified() => continue,
            () = leaving.cancelled(), if !was_leaving => continue,
            () = sleep(wait) => continue,
        };
        match response.ok_or_else(|| Break::Outage("the coordinator closed the connection".to_owned()))?.message {
            Some(Message::Orders(orders)) => {
                let orders = Orders::try_from(orders).map_err(|violation| Break::Outage(violation.to_string()))?;
                if !std::mem::replace(was_answered, true) {
                    info!(coordinator = %remote, "connected");
                }
                for refused in &orders.refused {
                    error!(job = %refused.id.job, unit = refused.id.unit, reason = refused.reason, "subtotal refused");
                }
                bench.update(|session, now| session.on_orders(orders, now));
            }
            Some(Message::Nudge(_)) => bench.update(|session, _| session.on_nudge()),
            // A message from a later release.
            None => {}
        }
    }
}
