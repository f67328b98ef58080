//! Tokens, TLS and client certificates.

use std::fs;

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair, date_time_ymd};
use tonic::Code;

use crate::support::{Cluster, FakeWorker, Folder, Process, command, hello, run, until, utf16};

const CLIENT_TOKEN: &str = "client-0123456789abcdef";
const WORKER_TOKEN: &str = "worker-fedcba9876543210";

#[tokio::test]
async fn each_token_opens_only_its_own_door() {
    let files = Folder::new();
    let client = files.write("client", format!("\u{feff}{CLIENT_TOKEN}\r\n"));
    let worker = files.write("worker", utf16(&format!("{WORKER_TOKEN}\r\n")));
    let stranger = files.write("stranger", "stranger-0123456789abcdef");
    let flags = format!("--client-token-file {client} --worker-token-file {worker}");
    let listen = format!("coordinator --listen 127.0.0.1:0 --state {} {flags}", files.arg("state"));
    let coordinator = Process::spawn(command(&listen).env("RUST_LOG", "trace"));
    let address = coordinator.address();
    let aimed = |arguments: &str| command(&format!("{arguments} --coordinator {address}"));
    let call = |arguments: &str| Process::spawn(&mut aimed(arguments)).finish();

    call("health").ok();
    for token in [String::new(), format!("--token-file {stranger}"), format!("--token-file {worker}")] {
        for command in ["submit 8", "jobs", "cancel job", "export job"] {
            call(&format!("{command} {token}")).fails(1, &["token"]);
        }
    }
    call(&format!("worker --token-file {client}")).fails(1, &["token"]);
    for (token, code) in [(None, Code::Unauthenticated), (Some(CLIENT_TOKEN), Code::PermissionDenied)] {
        assert_eq!(FakeWorker::join(&address, token, hello("intruder")).await.err().unwrap().code(), code);
    }

    let settings = [("NQUEENS_TOKEN", WORKER_TOKEN), ("RUST_LOG", "trace")];
    let worker = Process::spawn(aimed("worker --threads 1").envs(settings));
    assert_eq!(call(&format!("submit 9 --wait --token-file {client}")).ok(), "352");
    let logs = coordinator.log() + &worker.log();
    assert!(logs.contains("TRACE") && !logs.contains(CLIENT_TOKEN) && !logs.contains(WORKER_TOKEN));
}

#[test]
fn unsafe_settings_are_refused() {
    let files = Folder::new();
    let start = |flags: &str| run(&format!("coordinator --state {} {flags}", files.arg("state")));
    let token = files.write("token", CLIENT_TOKEN);
    start("--listen 0.0.0.0:0").fails(2, &["--allow-unauthenticated"]);
    start(&format!("--listen 0.0.0.0:0 --client-token-file {token}")).fails(2, &["--allow-unauthenticated"]);
    start("--listen 127.0.0.1:0 --http-listen 0.0.0.0:0").fails(2, &["--allow-unauthenticated"]);

    let start = |flags: &str| start(&format!("--listen 127.0.0.1:0 {flags}"));
    start(&format!("--client-token-file {token} --worker-token-file {token}")).fails(2, &["token"]);
    start(&format!("--client-token-file {}", files.write("blank", " \n"))).fails(2, &["blank", "empty"]);
    start(&format!("--client-token-file {}", files.arg("absent"))).fails(2, &["absent"]);
    start(&format!("--tls-cert {token} --tls-key {token}")).fails(2, &["PEM"]);
    start(&format!("--tls-cert {token}")).fails(2, &["--tls-key"]);
}

/// A certificate authority whose files go in a folder.
struct Authority {
    issuer: Issuer<'static, KeyPair>,
    files: Folder,
    certificate: String,
}

impl Authority {
    fn new(name: &str) -> Authority {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, name);
        let (key, files) = (KeyPair::generate().unwrap(), Folder::new());
        let certificate = files.write("ca.pem", params.self_signed(&key).unwrap().pem());
        Authority { issuer: Issuer::new(params, key), files, certificate }
    }

    /// Issues a certificate, and returns the flags that present it.
    fn issue(&self, name: &str) -> String {
        let key = KeyPair::generate().unwrap();
        let certificate = CertificateParams::new([name.to_owned()]).unwrap().signed_by(&key, &self.issuer).unwrap();
        let certificate = self.files.write(&format!("{name}.pem"), certificate.pem());
        format!("--tls-cert {certificate} --tls-key {}", self.files.write(&format!("{name}.key"), key.serialize_pem()))
    }
}

#[test]
fn tls_checks_the_coordinator() {
    let (ours, other) = (Authority::new("ours"), Authority::new("other"));
    let cluster = Cluster::start(&ours.issue("127.0.0.1"));
    let trust = format!("--tls-ca {}", ours.certificate);
    cluster.run("health").fails(1, &[&cluster.address, "--tls-"]);
    cluster.run(&format!("health --tls-ca {}", other.certificate)).fails(1, &["UnknownIssuer", "--tls-"]);
    cluster.run(&format!("health {trust} --tls-server-name impostor.test")).fails(1, &["impostor.test", "--tls-"]);
    let _worker = cluster.worker(&trust);
    assert_eq!(cluster.submit(&format!("9 --wait {trust}")), "352");
}

#[test]
fn client_certificates_keep_strangers_out() {
    let (ours, other) = (Authority::new("ours"), Authority::new("other"));
    let cluster = Cluster::start(&format!("{} --tls-client-ca {}", ours.issue("127.0.0.1"), ours.certificate));
    let trust = format!("--tls-ca {}", ours.certificate);
    cluster.run(&format!("jobs {trust}")).fails(1, &[&cluster.address, "--tls-"]);
    cluster.run(&format!("jobs {trust} {}", other.issue("stranger"))).fails(1, &[&cluster.address]);
    let member = format!("{trust} {}", ours.issue("member"));
    let _worker = cluster.worker(&member);
    assert_eq!(cluster.submit(&format!("9 --wait {member}")), "352");
}

/// Writes a certificate that is its own authority, and its key.
fn self_signed(files: &Folder, last_year: i32) -> (String, String) {
    let (mut params, key) = (CertificateParams::new(["127.0.0.1".to_owned()]).unwrap(), KeyPair::generate().unwrap());
    params.not_after = date_time_ymd(last_year, 12, 31);
    (files.write("crt", params.self_signed(&key).unwrap().pem()), files.write("key", key.serialize_pem()))
}

#[test]
fn an_expired_certificate_fails_no_probe_and_its_renewal_needs_no_restart() {
    let files = Folder::new();
    let (certificate, key) = self_signed(&files, 2000);
    let cluster = Cluster::start(&format!("--tls-cert {certificate} --tls-key {key} --probe-listen 127.0.0.1:0"));
    let trust = format!("--tls-ca {certificate}");
    let listening = cluster.coordinator.logged("listening");
    let probes = listening.split_whitespace().find_map(|field| field.strip_prefix("probes=")).unwrap();
    assert_eq!(cluster.run(&format!("health --probe {probes} {trust}")).ok(), "SERVING");
    run(&format!("jobs --coordinator {probes}")).fails(1, &[]);
    cluster.run(&format!("jobs {trust}")).fails(1, &["expired"]);
    let worker = cluster.worker(&trust);
    worker.logged("expired");

    self_signed(&files, 4000);
    worker.logged("connected");
    assert_eq!(cluster.submit(&format!("9 --wait {trust}")), "352");

    // Half a renewal: a certificate without its key.
    let trust_old = format!("--tls-ca {}", files.write("old", fs::read(files.path().join("crt")).unwrap()));
    files.write("crt", fs::read(Authority::new("other").files.path().join("ca.pem")).unwrap());
    until("a warning", || cluster.coordinator.log().lines().last().unwrap().contains("old ones stay in force"));
    assert_eq!(cluster.submit(&format!("8 --wait {trust_old}")), "92");
}

#[test]
fn client_certificates_and_their_authority_are_renewed_too() {
    let (ours, files) = (Authority::new("ours"), Folder::new());
    let (certificate, key) = self_signed(&files, 2000);
    let cluster = Cluster::start(&format!("{} --tls-client-ca {certificate}", ours.issue("127.0.0.1")));
    let member = format!("--tls-ca {} --tls-cert {certificate} --tls-key {key}", ours.certificate);
    let worker = cluster.worker(&member);
    worker.logged("WARN");
    self_signed(&files, 4000);
    worker.logged("connected");
}
