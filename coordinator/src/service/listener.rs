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
    time::{Instant, sleep, timeout},
};
use tokio_io_timeout::TimeoutReader;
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
    pub(crate) fn connections(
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
    stream: Pin<Box<TimeoutReader<Stream>>>,
    _seat: OwnedSemaphorePermit,
}

impl Socket {
    async fn open(stream: TcpStream, tls: Option<Tls>, protocol: &str, seat: OwnedSemaphorePermit) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        let stream = match tls {
            Some(tls) => Either::Right(Box::new(timeout(HANDSHAKE_TIMEOUT, tls.accept(stream, protocol)).await??)),
            None => Either::Left(stream),
        };
        let mut stream = TimeoutReader::new(stream);
        stream.set_timeout(Some(LONGEST_SILENCE));
        Ok(Self { stream: Box::pin(stream), _seat: seat })
    }
}

impl Connected for Socket {
    type ConnectInfo = ();

    fn connect_info(&self) {}
}

impl AsyncRead for Socket {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buf: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        self.stream.as_mut().poll_read(cx, buf)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.stream.as_mut().poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.stream.as_mut().poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.stream.as_mut().poll_shutdown(cx)
    }
}
