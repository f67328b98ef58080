//! Accepts connections, up to a limit, encrypts them, and drops those that fall silent.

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
    time::{Instant, Sleep, sleep, timeout},
};
use tokio_rustls::server::TlsStream;
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::{either::Either, sync::CancellationToken};
use tonic::transport::server::Connected;
use tracing::{debug, warn};

use super::{
    limits::{HANDSHAKE_TIMEOUT, LONGEST_SILENCE, Seats},
    subnet,
    tls::Tls,
};

/// A caller must send this much within the time for a handshake.
const PREFACE_BYTES: usize = 24;
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);
const WARNING_INTERVAL: Duration = Duration::from_secs(10);

/// A listener, and its terms.
pub(crate) struct Port {
    pub listener: TcpListener,
    pub tls: Option<Tls>,
    pub subnet_only: bool,
}

impl Port {
    /// `protocol` is what the port speaks, by its name in ALPN.
    pub fn connections(
        self,
        protocol: &'static str,
        seats: Seats,
        stopping: CancellationToken,
    ) -> ReceiverStream<Socket> {
        let (sender, receiver) = mpsc::channel(64);
        tokio::spawn(stopping.clone().run_until_cancelled_owned(async move {
            let mut next_warning = Instant::now();
            loop {
                match self.admit(&seats).await {
                    Ok((stream, seat)) => {
                        let (opening, sender) =
                            (Socket::open(stream, self.tls.clone(), protocol, seat), sender.clone());
                        tokio::spawn(stopping.clone().run_until_cancelled_owned(async move {
                            match opening.await {
                                Ok(socket) => drop(sender.send(socket).await),
                                Err(error) => debug!(%error, "handshake failed"),
                            }
                        }));
                    }
                    Err(cause) if Instant::now() >= next_warning => {
                        warn!(cause, "connection refused");
                        next_warning = Instant::now() + WARNING_INTERVAL;
                    }
                    Err(_) => {}
                }
            }
        }));
        ReceiverStream::new(receiver)
    }

    /// The next caller, or why it was turned away.
    async fn admit(&self, seats: &Seats) -> Result<(TcpStream, OwnedSemaphorePermit), String> {
        let (stream, caller) = match self.listener.accept().await {
            Ok(accepted) => accepted,
            Err(error) => {
                sleep(ACCEPT_PAUSE).await;
                return Err(error.to_string());
            }
        };
        if self.subnet_only {
            subnet::check(caller.ip())?;
        }
        Ok((stream, seats.take().map_err(|full| full.message().to_owned())?))
    }
}

type Stream = Either<TcpStream, Box<TlsStream<TcpStream>>>;

pub(crate) struct Socket {
    stream: Stream,
    received: usize,
    /// It is moved on only when it comes, which spares a timer for each read.
    deadline: Pin<Box<Sleep>>,
    last_heard: Instant,
    _seat: OwnedSemaphorePermit,
}

impl Socket {
    async fn open(stream: TcpStream, tls: Option<Tls>, protocol: &str, seat: OwnedSemaphorePermit) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        let stream = match tls {
            Some(tls) => Either::Right(Box::new(timeout(HANDSHAKE_TIMEOUT, tls.accept(stream, protocol)).await??)),
            None => Either::Left(stream),
        };
        Ok(Self {
            stream,
            received: 0,
            deadline: Box::pin(sleep(HANDSHAKE_TIMEOUT)),
            last_heard: Instant::now(),
            _seat: seat,
        })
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
