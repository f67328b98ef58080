//! The gRPC server. Here wire messages are checked and turned into calls on the driver.

mod export;
mod gate;
mod info;
mod jobs;
mod limits;
mod listener;
mod submit;
mod trust;
pub(crate) mod wire;
mod work;

use std::sync::Arc;

use nqueens_proto::v1::{
    FILE_DESCRIPTOR_SET,
    info_service_server::{self, InfoServiceServer},
    job_service_server::{self, JobServiceServer},
    trust_service_server::{self, TrustServiceServer},
    work_service_server::{self, WorkServiceServer},
};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tonic::{
    service::interceptor::InterceptedService,
    transport::{self, Certificate, Server, ServerTlsConfig},
};
use tonic_health::ServingStatus;

pub use self::export::StoreReader;
pub(crate) use self::gate::{Gate, Role};
use self::limits::{ConnectionLimit, HANDSHAKE_TIMEOUT, KEEPALIVE_INTERVAL, KEEPALIVE_TIMEOUT};
use crate::{
    config::{Config, CoordinatorError, ServerTls},
    driver::Driver,
    limits::{MAX_CALLS_PER_CONNECTION, MAX_CLIENT_MESSAGE_BYTES, MAX_WORKER_MESSAGE_BYTES},
};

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
    driver: &Driver,
    gate: &Arc<Gate>,
    stopping: &CancellationToken,
) -> Result<(), transport::Error> {
    let jobs = JobServiceServer::new(jobs::Jobs::new(config, driver.clone(), stopping.clone()))
        .max_decoding_message_size(MAX_CLIENT_MESSAGE_BYTES);
    let trust =
        TrustServiceServer::new(trust::Trust::new(driver.clone())).max_decoding_message_size(MAX_WORKER_MESSAGE_BYTES);
    let info = InfoServiceServer::new(info::Info).max_decoding_message_size(MAX_CLIENT_MESSAGE_BYTES);
    let limit = ConnectionLimit::raise();
    let work = WorkServiceServer::new(work::Work::new(driver.clone(), stopping.clone(), limit.workers()))
        .max_decoding_message_size(MAX_WORKER_MESSAGE_BYTES);
    let (reporter, health) = tonic_health::server::health_reporter();
    for service in [
        job_service_server::SERVICE_NAME,
        trust_service_server::SERVICE_NAME,
        info_service_server::SERVICE_NAME,
        work_service_server::SERVICE_NAME,
    ] {
        reporter.set_service_status(service, ServingStatus::Serving).await;
    }
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let router = server
        .add_service(InterceptedService::new(jobs, gate.interceptor(Role::Client)))
        .add_service(InterceptedService::new(trust, gate.interceptor(Role::Client)))
        .add_service(InterceptedService::new(info, gate.interceptor(Role::Client)))
        .add_service(InterceptedService::new(work, gate.interceptor(Role::Worker)))
        .add_service(health.max_decoding_message_size(MAX_CLIENT_MESSAGE_BYTES))
        .add_service(reflection().build_v1().expect("the descriptors are built in"))
        .add_service(reflection().build_v1alpha().expect("the descriptors are built in"));
    router
        .serve_with_incoming_shutdown(
            listener::connections(listener, limit.connections(), stopping.clone()),
            stopping.cancelled(),
        )
        .await
}
