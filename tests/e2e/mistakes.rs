//! A client aimed at the wrong thing says what to check, and never hangs. tests/nginx.sh does the same behind a proxy.

use std::net::TcpListener;

use nqueens_proto::v1::info_service_server::{InfoService, InfoServiceServer};
use nqueens_proto::v1::work_service_server::{WorkService, WorkServiceServer};
use nqueens_proto::v1::{GetInfoRequest, Hello, Info, WorkRequest, WorkResponse};
use serde_json::Value;
use tokio_stream::wrappers::TcpListenerStream;
use tonic::service::Routes;
use tonic::{Request, Response, Status, Streaming};

use crate::support::{Cluster, FakeWorker, dead_address, hello, run, start};

#[test]
fn the_status_pages_port_is_no_coordinator() {
    let cluster = Cluster::start("--http-listen 127.0.0.1:0 --log-format json");
    let listening: Value = serde_json::from_str(&cluster.coordinator.logged("listening")).unwrap();
    let page = listening["http"].as_str().unwrap();
    for command in ["jobs", "health", "submit 8", "wait 0123456789abcdef"] {
        let outcome = run(&format!("{command} --coordinator {page}"));
        outcome.fails(1, &[page, "--listen"]);
        assert!(!outcome.stderr.contains("may exist"), "{outcome:#?}");
    }
    start(&format!("worker --threads 1 --coordinator {page}")).logged("no connection");
}

#[test]
fn https_to_a_plain_port_points_to_the_flags() {
    let cluster = Cluster::start("");
    let outcome = run(&format!("jobs --coordinator {} --tls-ca {}", cluster.address, any_certificate(&cluster)));
    outcome.fails(1, &["https://", "--tls-"]);
}

fn any_certificate(cluster: &Cluster) -> String {
    cluster.folder.write("ca.pem", rcgen::generate_simple_self_signed([]).unwrap().cert.pem())
}

#[test]
fn a_closed_port_suggests_where_to_look() {
    run(&format!("jobs --coordinator {}", dead_address())).fails(1, &["refused", "--listen"]);
}

#[test]
fn a_frozen_coordinator_hangs_no_command() {
    let cluster = Cluster::start("");
    cluster.coordinator.signal("STOP");
    let tls = format!("--tls-ca {}", any_certificate(&cluster));
    let commands = ["jobs", "health", "submit 8 --wait", "wait 0123456789abcdef", "export 0123456789abcdef"];
    let mut encrypted = commands.map(|command| cluster.spawn(&format!("{command} {tls}")));
    let mut plain = cluster.spawn("status 0123456789abcdef");
    cluster.run("submit 8 --wait --timeout 200ms").fails(1, &["timed out"]);
    encrypted.iter_mut().for_each(|client| client.finish().fails(1, &["handshake timeout"]));
    plain.finish().fails(1, &["cannot reach"]);
}

#[test]
fn a_port_that_hangs_up_at_once_is_an_outage() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    run(&format!("jobs --coordinator {address}")).fails(1, &["cannot reach", "--listen"]);
}

/// What a coordinator of version 0.1.0 says before it is asked for any work.
struct Older;

#[tonic::async_trait]
impl InfoService for Older {
    async fn get_info(&self, _: Request<GetInfoRequest>) -> Result<Response<Info>, Status> {
        Ok(Response::new(Info { version: "0.1.0".to_owned(), ..Info::default() }))
    }
}

#[tonic::async_trait]
impl WorkService for Older {
    type WorkStream = tokio_stream::Once<Result<WorkResponse, Status>>;

    async fn work(&self, _: Request<Streaming<WorkRequest>>) -> Result<Response<Self::WorkStream>, Status> {
        Ok(Response::new(tokio_stream::once(Ok(WorkResponse::default()))))
    }
}

/// Answers UNIMPLEMENTED to all but `routes`.
async fn serve(routes: Routes) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let server = tonic::transport::Server::builder().add_routes(routes);
    tokio::spawn(server.serve_with_incoming(TcpListenerStream::new(listener)));
    address
}

#[tokio::test(flavor = "multi_thread")]
async fn an_older_peer_is_refused_with_both_versions_and_the_step() {
    let words = ["0.1.0", env!("CARGO_PKG_VERSION"), "upgrade the"];
    let with_work = || Routes::new(WorkServiceServer::new(Older));
    for routes in [with_work(), with_work().add_service(InfoServiceServer::new(Older))] {
        let older = serve(routes).await;
        for command in ["submit 8", "jobs", "bar node", "wait 0123456789abcdef", "worker --threads 1"] {
            run(&format!("{command} --coordinator {older}")).fails(1, &words);
        }
    }
    let (cluster, nameless) =
        (Cluster::start(""), Hello { machine: String::new(), version: "0.1.0".into(), ..hello("w") });
    let refusal = FakeWorker::join(&cluster.address, None, nameless).await.err().unwrap();
    assert!(
        !nqueens_proto::may_pass(&refusal) && words.iter().all(|word| refusal.message().contains(word)),
        "{refusal}"
    );
}
