//! The gRPC server. Here wire messages are checked and turned into calls on the driver.

pub(crate) mod export;
mod gate;
mod info;
mod jobs;
mod limits;
mod listener;
mod submit;
mod subnet;
mod tls;
pub(crate) mod trust;
pub(crate) mod wire;
mod work;

use std::{io, sync::Arc};

use nqueens_proto::v1::{
    FILE_DESCRIPTOR_SET,
    info_service_server::{self, InfoServiceServer},
    job_service_server::{self, JobServiceServer},
    trust_service_server::{self, TrustServiceServer},
    work_service_server::{self, WorkServiceServer},
};
use tokio_stream::StreamExt;
use tokio_util::sync::CancellationToken;
use tonic::{
    service::interceptor::InterceptedService,
    transport::{self, Server, server::Router},
};
use tonic_health::ServingStatus;

pub use self::export::StoreReader;
use self::limits::{ConnectionLimit, KEEPALIVE_INTERVAL, KEEPALIVE_TIMEOUT};
pub(crate) use self::{
    gate::{Gate, Role},
    limits::Seats,
    listener::Port,
    tls::Tls,
};
use crate::{
    config::Config,
    driver::Driver,
    limits::{MAX_CALLS_PER_CONNECTION, MAX_CLIENT_MESSAGE_BYTES, MAX_WORKER_MESSAGE_BYTES},
};

fn server() -> Server {
    Server::builder()
        .http2_keepalive_interval(Some(KEEPALIVE_INTERVAL))
        .http2_keepalive_timeout(Some(KEEPALIVE_TIMEOUT))
        .max_concurrent_streams(MAX_CALLS_PER_CONNECTION)
}

pub(crate) async fn serve(
    port: Port,
    probes: Option<Port>,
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
    let health = health.max_decoding_message_size(MAX_CLIENT_MESSAGE_BYTES);
    let router = server()
        .add_service(InterceptedService::new(jobs, gate.interceptor(Role::Client)))
        .add_service(InterceptedService::new(trust, gate.interceptor(Role::Client)))
        .add_service(InterceptedService::new(info, gate.interceptor(Role::Client)))
        .add_service(InterceptedService::new(work, gate.interceptor(Role::Worker)))
        .add_service(health.clone())
        .add_service(reflection().build_v1().expect("the descriptors are built in"))
        .add_service(reflection().build_v1alpha().expect("the descriptors are built in"));

    let seats = limit.connections();
    let serve = |router: Router, port: Port| {
        let connections = port.connections("h2", seats.clone(), stopping.clone());
        router.serve_with_incoming_shutdown(connections.map(io::Result::Ok), stopping.cancelled())
    };
    let probes = async {
        let Some(port) = probes else { return Ok(()) };
        serve(server().add_service(health), port).await
    };
    tokio::try_join!(serve(router, port), probes).map(drop)
}
