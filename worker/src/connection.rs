//! Carries the session's messages over gRPC, and connects again whenever that fails.

use std::time::Duration;

use nqueens_proto::{
    Backoff, Remote, describe, may_pass,
    v1::{work_response::Message, work_service_client::WorkServiceClient},
    version::{VERSION_KEY, check_coordinator},
    work::{Hello, Orders},
};
use tokio::{
    sync::mpsc,
    time::{sleep, timeout},
};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tokio_util::sync::CancellationToken;
use tonic::Status;
use tracing::{error, info, warn};

use crate::{WorkerError, session::Action, shared_session::SharedSession};

/// Longer than the handshakes may take, so that their own errors show.
const OPEN_TIMEOUT: Duration = Duration::from_secs(12);

/// Returns when the worker has left, or is refused for good.
pub(crate) async fn maintain(
    remote: &Remote,
    hello: &Hello,
    shared: &SharedSession,
    leaving: &CancellationToken,
) -> Result<(), WorkerError> {
    let (mut backoff, mut last_cause) = (Backoff::default(), String::new());
    loop {
        let mut was_answered = false;
        let ending = converse(remote, hello, shared, leaving, &mut was_answered).await;
        shared.update(|session, _| session.on_disconnected());
        let Err(status) = ending else { return Ok(()) };
        let cause = describe(&status);
        if !may_pass(&status) {
            return Err(WorkerError::Refused { url: remote.to_string(), reason: cause });
        }
        if was_answered {
            backoff = Backoff::default();
        }
        if was_answered || cause != last_cause {
            warn!(cause, "no connection to the coordinator; retrying");
            last_cause = cause;
        }
        if leaving.is_cancelled() {
            return Ok(());
        }
        // A worker that is leaving tries once more, now.
        leaving.run_until_cancelled(sleep(backoff.pause())).await;
        if leaving.is_cancelled() && shared.update(|session, _| session.undelivered()) == 0 {
            return Ok(());
        }
    }
}

/// One connection, from the Hello to the answer to the last report.
async fn converse(
    remote: &Remote,
    hello: &Hello,
    shared: &SharedSession,
    leaving: &CancellationToken,
    was_answered: &mut bool,
) -> Result<(), Status> {
    // The session sends one report at a time, which bounds this channel.
    let (requests, outbound) = mpsc::unbounded_channel();
    let send = |request| requests.send(request).map_err(|_| Status::unavailable("the connection closed"));
    send(hello.clone().into())?;
    let open = async {
        let connection = remote.connect().await.map_err(|error| Status::unavailable(error.to_string()))?;
        WorkServiceClient::new(connection).work(UnboundedReceiverStream::new(outbound)).await
    };
    let silent = || Status::unavailable("the coordinator does not answer");
    let opened = timeout(OPEN_TIMEOUT, open).await.map_err(|_| silent())??;
    let version = opened.metadata().get(VERSION_KEY).and_then(|version| version.to_str().ok());
    let compatibility = check_coordinator(version).map_err(Status::failed_precondition);
    let mut responses = opened.into_inner();
    shared.update(|session, _| session.on_connected());

    loop {
        let was_leaving = leaving.is_cancelled();
        let (action, wait) = shared.update(|session, now| (session.poll(now), session.deadline().saturating_sub(now)));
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
            () = shared.attention.notified() => continue,
            () = leaving.cancelled(), if !was_leaving => continue,
            () = sleep(wait) => continue,
        };
        let response = response.ok_or_else(|| Status::unavailable("the coordinator closed the connection"))?;
        // Only a message shows that this is a coordinator. A proxy's error page has no version either.
        compatibility.clone()?;
        match response.message {
            Some(Message::Orders(orders)) => {
                let orders =
                    Orders::try_from(orders).map_err(|violation| Status::unavailable(violation.to_string()))?;
                if !std::mem::replace(was_answered, true) {
                    info!(coordinator = %remote, "connected");
                }
                for refused in &orders.refused {
                    error!(job = %refused.id.job, unit = refused.id.unit, reason = refused.reason, "subtotal refused");
                }
                shared.update(|session, now| session.on_orders(orders, now));
            }
            Some(Message::Nudge(_)) => shared.update(|session, _| session.on_nudge()),
            // A message from a later release.
            None => {}
        }
    }
}
