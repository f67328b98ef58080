//! A client aimed at the wrong thing names the mistake, and never hangs. tests/nginx.sh does the same behind a proxy.

use std::net::TcpListener;

use nqueens_proto::v1::info_service_server::{InfoService, InfoServiceServer};
use nqueens_proto::v1::{GetInfoRequest, Info};
use serde_json::Value;
use tokio_stream::wrappers::TcpListenerStream;
use tonic::service::Routes;
use tonic::{Request, Response, Status};

use crate::support::{Cluster, dead_address, run, start};

#[test]
fn the_status_pages_port_is_told_from_the_coordinators() {
    let cluster = Cluster::start("--http-listen 127.0.0.1:0 --log-format json");
    let listening: Value = serde_json::from_str(&cluster.coordinator.logged("listening")).unwrap();
    let page = listening["http"].as_str().unwrap();
    for command in ["jobs", "health", "submit 8", "wait 0123456789abcdef"] {
        let outcome = run(&format!("{command} --coordinator {page}"));
        outcome.fails(1, &["status page", "--listen"]);
        assert!(!outcome.stderr.contains("may exist"), "{outcome:#?}");
    }
    start(&format!("worker --threads 1 --coordinator {page}")).logged("status page");
}

#[test]
fn https_to_a_plain_port_is_named() {
    let cluster = Cluster::start("");
    let outcome = run(&format!("jobs --coordinator {} --tls-ca {}", cluster.address, any_certificate(&cluster)));
    outcome.fails(1, &["does not speak TLS", "http://"]);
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
    encrypted.iter_mut().for_each(|client| client.finish().fails(1, &["handshake", "frozen"]));
    plain.finish().fails(1, &["frozen"]);
}

#[test]
fn a_port_that_hangs_up_at_once_is_named() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    run(&format!("jobs --coordinator {address}")).fails(1, &["hangs up", "ulimit -n"]);
}

/// A coordinator that knows labels and no other option.
struct KnowsLabels;

#[tonic::async_trait]
impl InfoService for KnowsLabels {
    async fn get_info(&self, _: Request<GetInfoRequest>) -> Result<Response<Info>, Status> {
        Ok(Response::new(Info { submit_fields: vec!["label".to_owned()], ..Info::default() }))
    }
}

/// Answers UNIMPLEMENTED to all but `routes`, as an older coordinator does.
async fn serve(routes: Routes) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let server = tonic::transport::Server::builder().add_routes(routes);
    tokio::spawn(server.serve_with_incoming(TcpListenerStream::new(listener)));
    address
}

#[tokio::test(flavor = "multi_thread")]
async fn an_option_that_the_coordinator_would_ignore_is_refused() {
    let old = serve(Routes::default()).await;
    for option in ["--label x", "--require-rechecks", "--white-rows f", "--scheme checkerboard/1"] {
        let flag = option.split(' ').next().unwrap();
        run(&format!("submit 8 {option} --coordinator {old}")).fails(1, &["too old", flag]);
    }
    for command in ["bar node", "unbar node", "recheck 0123456789abcdef"] {
        run(&format!("{command} --coordinator {old}")).fails(1, &["too old"]);
    }
    let newer = serve(Routes::new(InfoServiceServer::new(KnowsLabels))).await;
    let outcome = run(&format!("submit 8 --label x --white-rows f --coordinator {newer}"));
    outcome.fails(1, &["too old for --white-rows,"]);
}
