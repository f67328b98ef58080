"""`Cluster` against real processes. NQUEENS names the binary."""

import json
import os
import signal
import subprocess
import sys
import threading
import time

import pytest

import nqueens
from nqueens import Board, Cluster, ClusterError, JobError, JobWarning

NQUEENS = os.environ.get("NQUEENS", "nqueens")
ENDLESS = 27


class Daemons:
    def __init__(self, folder):
        self.folder, self.processes, self.address = folder, [], "127.0.0.1:0"

    def start(self, *arguments, **options):
        self.processes.append(subprocess.Popen([NQUEENS, *arguments], cwd=self.folder, **options))
        return self.processes[-1]

    def coordinator(self, *flags):
        """Starts it, or starts it again on the same port."""
        log = self.folder / "log"
        with log.open("w") as stderr:
            process = self.start("coordinator", "--listen", self.address, "--log-format", "json", *flags, stderr=stderr)
        while not (lines := [line for line in log.read_text().split("\n")[:-1] if '"listening"' in line]):
            assert process.poll() is None, log.read_text()
            time.sleep(0.05)
        self.address = json.loads(lines[0])["address"]
        return process

    def worker(self, *flags):
        return self.start("worker", "--threads", "1", "--coordinator", self.address, *flags)


@pytest.fixture
def daemons(tmp_path):
    daemons = Daemons(tmp_path)
    yield daemons
    for process in daemons.processes:
        process.kill()
        process.wait()


def test_a_job_is_submitted_followed_and_found_again(daemons):
    daemons.coordinator("--recheck", "0")
    cluster = Cluster(daemons.address)
    job = cluster.submit(Board(8, queens=["b4", "d5"]), label="Nauck")
    assert (job.status()["state"], job.status()["label"]) == ("JOB_STATE_RUNNING", "Nauck")
    with pytest.raises(TimeoutError):
        job.wait(0.2)
    daemons.worker()
    shares = []
    assert job.wait(60, progress=shares.append) == 2
    assert shares[-1] == 1.0
    assert cluster.job(job.id[:8]).wait() == 2
    assert [listed.id for listed in cluster.jobs()] == [job.id]
    assert cluster.submit(12, distinct=True).wait(60) == 1787
    assert cluster.submit(ENDLESS + 1, recheck="auto").status()["rechecks"]["percentWanted"] == 100
    with pytest.raises(ValueError, match="no job|no such job"):
        cluster.job("0123456789abcdef")


def test_a_cancelled_job_and_a_count_in_doubt_raise(daemons):
    daemons.coordinator("--recheck", "0")
    cluster = Cluster(daemons.address)
    job = cluster.submit(ENDLESS)
    job.cancel()
    with pytest.raises(JobError, match="cancelled"):
        job.wait(60)

    daemons.worker("--machine", "shaky")
    job = cluster.submit(Board(10, queens=["b1"]), recheck=100)
    with pytest.warns(JobWarning, match="once"):
        assert job.wait(60) == nqueens.count(Board(10, queens=["b1"]))
    assert daemons.start("bar", "shaky", "--coordinator", daemons.address).wait() == 0
    with pytest.warns(JobWarning), pytest.raises(JobError, match="shaky"):
        job.wait(60)


def test_wait_outlasts_an_outage_and_submit_names_it(daemons):
    coordinator = daemons.coordinator("--recheck", "0")
    cluster = Cluster(daemons.address)
    job, counts, has_begun = cluster.submit(12), [], threading.Event()
    waiter = threading.Thread(target=lambda: counts.append(job.wait(90, progress=lambda share: has_begun.set())))
    waiter.start()
    has_begun.wait()
    time.sleep(0.5)
    coordinator.kill()
    coordinator.wait()
    with pytest.raises(ClusterError, match="refused"):
        cluster.submit(8)
    daemons.coordinator()
    daemons.worker()
    waiter.join()
    assert counts == [14_200]


def test_tokens_and_tls(daemons, tmp_path):
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=queens"
    extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    subprocess.run(["openssl", *request.split(), *extensions.split()], cwd=tmp_path, check=True, capture_output=True)
    for role in ("client", "worker"):
        (tmp_path / role).write_text(f"the-secret-of-the-{role}\n")
    tokens = ["--client-token-file", "client", "--worker-token-file", "worker"]
    daemons.coordinator("--tls-cert", "cert", "--tls-key", "key", *tokens)
    daemons.worker("--tls-ca", "cert", "--token-file", "worker")

    cluster = Cluster(daemons.address, token="the-secret-of-the-client", tls_ca=tmp_path / "cert")
    assert cluster.submit(9, recheck=0).wait(60) == 352
    assert "secret" not in repr(cluster)
    assert len(Cluster(daemons.address, token_file=tmp_path / "client", tls_ca=tmp_path / "cert").jobs()) == 1
    with pytest.raises(ClusterError, match="token"):
        Cluster(daemons.address, token="another-secret-altogether", tls_ca=tmp_path / "cert").jobs()
    with pytest.raises(ClusterError):
        Cluster(daemons.address, token="the-secret-of-the-client").jobs()


@pytest.mark.skipif(sys.platform == "win32", reason="it sends signals")
@pytest.mark.parametrize("call", ["job.wait()", "frozen(); job.status()"])
def test_ctrl_c_stops_a_call_and_leaves_the_job_running(daemons, call):
    coordinator = daemons.coordinator()
    program = f"""
import os, signal, nqueens
signal.signal(signal.SIGINT, signal.default_int_handler)
frozen = lambda: os.kill({coordinator.pid}, signal.SIGSTOP)
job = nqueens.Cluster("{daemons.address}").submit({ENDLESS})
try:
    print("started", flush=True)
    {call}
except KeyboardInterrupt:
    os.kill({coordinator.pid}, signal.SIGCONT)
    print(job.status()["state"])
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "started\n"
            time.sleep(0.5)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[0] == "JOB_STATE_RUNNING\n"
        finally:
            child.kill()
