//! The gRPC server. Here wire messages are checked and turned into calls on the engine.

mod gate;
mod jobs;
mod listener;
mod submit;
mod work;

use std::{sync::Arc, time::Duration};

use nqueens_proto::v1::{
    FILE_DESCRIPTOR_SET,
    job_service_server::{self, JobServiceServer},
    work_service_server::{self, WorkServiceServer},
};
use tokio::{
    net::TcpListener,
    sync::{OwnedSemaphorePermit, Semaphore},
};
use tokio_util::sync::CancellationToken;
use tonic::{
    Status,
    service::interceptor::InterceptedService,
    transport::{self, Certificate, Server, ServerTlsConfig},
};
use tonic_health::ServingStatus;

pub(crate) use self::gate::{Gate, Role};
use crate::{
    Config, CoordinatorError, ServerTls,
    engine::Engine,
    limits::{MAX_CALLS_PER_CONNECTION, MAX_CLIENT_MESSAGE_BYTES, MAX_WORKER_MESSAGE_BYTES},
};

/// A connection that goes silent is closed after this interval and the timeout.
const KEEPALIVE_INTERVAL: Duration = Duration::from_secs(20);
const KEEPALIVE_TIMEOUT: Duration = Duration::from_secs(40);
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// Checks the TLS settings, before anything else is set up.
pub(crate) fn server(tls: Option<&ServerTls>) -> Result<Server, CoordinatorError> {
    let server = Server::builder()
        .http2_keepalive_interval(Some(KEEPALIVE_INTERVAL))
        .http2_keepalive_timeout(Some(KEEPALIVE_TIMEOUT))
        .max_concurrent_streams(MAX_CALLS_PER_CONNECTION);
    let Some(ServerTls { identity, client_ca }) = tls else { return Ok(server) };
    let identity = transport::Identity::from_pem(&identity.certificate, &identity.key);
    let mut config = ServerTlsConfig::new().identity(identity).timeout(HANDSHAKE_TIMEOUT);
    if let Some(ca) = client_ca {
        config = config.client_ca_root(Certificate::from_pem(ca));
    }
    server.tls_config(config).map_err(|error| {
        let cause = std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string);
        CoordinatorError::Config(format!("unusable TLS certificate, key or client CA (all must be PEM): {cause}"))
    })
}

pub(crate) async fn serve(
    mut server: Server,
    listener: TcpListener,
    config: &Config,
    engine: &Engine,
    gate: &Arc<Gate>,
    stopping: &CancellationToken,
) -> Result<(), transport::Error> {
    let jobs = JobServiceServer::new(jobs::Jobs::new(config, engine.clone(), stopping.clone()))
        .max_decoding_message_size(MAX_CLIENT_MESSAGE_BYTES);
    let work = WorkServiceServer::new(work::Work::new(engine.clone(), stopping.clone()))
        .max_decoding_message_size(MAX_WORKER_MESSAGE_BYTES);
    let (reporter, health) = tonic_health::server::health_reporter();
    for service in [job_service_server::SERVICE_NAME, work_service_server::SERVICE_NAME] {
        reporter.set_service_status(service, ServingStatus::Serving).await;
    }
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let router = server
        .add_service(InterceptedService::new(jobs, gate.interceptor(Role::Client)))
        .add_service(InterceptedService::new(work, gate.interceptor(Role::Worker)))
        .add_service(health.max_decoding_message_size(MAX_CLIENT_MESSAGE_BYTES))
        .add_service(reflection().build_v1().expect("the descriptors are built in"))
        .add_service(reflection().build_v1alpha().expect("the descriptors are built in"));
    router.serve_with_incoming_shutdown(listener::connections(listener, stopping.clone()), stopping.cancelled()).await
}

/// A limit on how many of something there are at once.
struct Seats {
    free: Arc<Semaphore>,
    limit: usize,
    what: &'static str,
}

impl Seats {
    fn new(limit: usize, what: &'static str) -> Self {
        Self { free: Arc::new(Semaphore::new(limit)), limit, what }
    }

    fn take(&self) -> Result<OwnedSemaphorePermit, Status> {
        let Self { free, limit, what } = self;
        let full = |_| Status::resource_exhausted(format!("there are already {limit} {what}, which is the limit"));
        Arc::clone(free).try_acquire_owned().map_err(full)
    }
}
