//! Accepts connections, up to a limit, and drops those that never say anything.

use std::{
    io,
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::{TcpListener, TcpStream},
    sync::{OwnedSemaphorePermit, mpsc},
    time::{Instant, Sleep, sleep},
};
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::sync::CancellationToken;
use tonic::transport::server::Connected;
use tracing::warn;

use super::{HANDSHAKE_TIMEOUT, Seats};
use crate::limits::MAX_CONNECTIONS;

/// Kept back for the store, the exports and the status page.
const RESERVED_FILES: u64 = 384;
/// HTTP/2's keepalive takes over once this much has arrived.
const PREFACE_BYTES: usize = 24;
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);
const WARNING_INTERVAL: Duration = Duration::from_secs(10);

pub(super) fn connections(listener: TcpListener, stopping: CancellationToken) -> ReceiverStream<io::Result<Socket>> {
    let wanted = MAX_CONNECTIONS as u64 + RESERVED_FILES;
    let files = rlimit::increase_nofile_limit(wanted).unwrap_or(wanted).min(wanted);
    let seats = Seats::new(files.saturating_sub(RESERVED_FILES).max(files / 2) as usize, "connections");
    let (sender, receiver) = mpsc::channel(64);
    tokio::spawn(stopping.run_until_cancelled_owned(async move {
        let mut next_warning = Instant::now();
        loop {
            let cause = match listener.accept().await.map(|(stream, _)| (stream, seats.take())) {
                Ok((stream, Ok(seat))) => {
                    if sender.send(Ok(Socket::new(stream, seat))).await.is_err() {
                        return;
                    }
                    continue;
                }
                Ok((_, Err(full))) => full.message().to_owned(),
                Err(error) => {
                    sleep(ACCEPT_PAUSE).await;
                    error.to_string()
                }
            };
            if Instant::now() >= next_warning {
                warn!(cause, "connection refused");
                next_warning = Instant::now() + WARNING_INTERVAL;
            }
        }
    }));
    ReceiverStream::new(receiver)
}

pub(super) struct Socket {
    stream: TcpStream,
    received: usize,
    preface_deadline: Pin<Box<Sleep>>,
    _seat: OwnedSemaphorePermit,
}

impl Socket {
    fn new(stream: TcpStream, seat: OwnedSemaphorePermit) -> Self {
        // This fails only on a connection that is already dead.
        let _ = stream.set_nodelay(true);
        Self { stream, received: 0, preface_deadline: Box::pin(sleep(HANDSHAKE_TIMEOUT)), _seat: seat }
    }
}

impl Connected for Socket {
    type ConnectInfo = ();

    fn connect_info(&self) {}
}

impl AsyncRead for Socket {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buf: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let before = buf.filled().len();
        let read = Pin::new(&mut self.stream).poll_read(cx, buf);
        self.received = self.received.saturating_add(buf.filled().len() - before);
        if read.is_pending() && self.received < PREFACE_BYTES && self.preface_deadline.as_mut().poll(cx).is_ready() {
            return Poll::Ready(Err(io::ErrorKind::TimedOut.into()));
        }
        read
    }
}

impl AsyncWrite for Socket {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
