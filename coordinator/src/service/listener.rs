//! Accepts connections, up to a limit, and drops those that fall silent.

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

use super::limits::{HANDSHAKE_TIMEOUT, LONGEST_SILENCE, Seats};

/// A caller must send this much within the time for a handshake.
const PREFACE_BYTES: usize = 24;
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);
const WARNING_INTERVAL: Duration = Duration::from_secs(10);

pub(super) fn connections(
    listener: TcpListener,
    seats: Seats,
    stopping: CancellationToken,
) -> ReceiverStream<io::Result<Socket>> {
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
    /// It is moved on only when it comes, which spares a timer for each read.
    deadline: Pin<Box<Sleep>>,
    last_heard: Instant,
    _seat: OwnedSemaphorePermit,
}

impl Socket {
    fn new(stream: TcpStream, seat: OwnedSemaphorePermit) -> Self {
        // This fails only on a connection that is already dead.
        let _ = stream.set_nodelay(true);
        Self {
            stream,
            received: 0,
            deadline: Box::pin(sleep(HANDSHAKE_TIMEOUT)),
            last_heard: Instant::now(),
            _seat: seat,
        }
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
        if read.is_ready() {
            self.last_heard = Instant::now();
        }
        while read.is_pending() && self.deadline.as_mut().poll(cx).is_ready() {
            let deadline = self.last_heard + LONGEST_SILENCE;
            if self.received < PREFACE_BYTES || deadline <= Instant::now() {
                return Poll::Ready(Err(io::ErrorKind::TimedOut.into()));
            }
            self.deadline.as_mut().reset(deadline);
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
