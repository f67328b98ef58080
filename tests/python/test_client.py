"""The example client, on modules generated from our .proto as its README says."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    outputs = ["--python_out=.", "--pyi_out=.", "--grpc_python_out=."]
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I", CHECKOUT / "proto", *outputs, "nqueens/v1/jobs.proto"]
    subprocess.run(protoc, cwd=folder, check=True)
    return shutil.copy(CHECKOUT / "examples/python/count.py", folder)


@pytest.fixture
def start(cluster, example):
    cluster.start_coordinator(client="the-client-token", worker="the-worker-token")

    def start(n, role="client"):
        command = [sys.executable, example, str(n), "--coordinator", cluster.address]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return cluster.spawn(command, env=cluster.environment(role), text=True, **pipes)

    return start


def finish(client):
    stdout, stderr = client.communicate(timeout=180)
    return client.returncode, stdout, stderr


@pytest.mark.parametrize(("n", "solutions"), [(0, 1), (3, 0), (14, 365596)])
def test_prints_the_count(cluster, start, n, solutions):
    cluster.start_worker()
    assert finish(start(n))[:2] == (0, f"{solutions}\n")


def test_rides_out_a_killed_coordinator(cluster, start):
    client = start(12)
    assert "0.0%" in client.stderr.readline()
    cluster.coordinator.kill()
    cluster.coordinator.wait()
    cluster.start_coordinator()
    cluster.start_worker()
    assert finish(client)[:2] == (0, "14200\n")


def test_prints_no_count_for_a_cancelled_job(cluster, start):
    client = start(12)
    cluster.client("cancel", client.stderr.readline().split()[1].rstrip(":"))
    status, stdout, stderr = finish(client)
    assert (status, stdout) == (1, "")
    assert "CANCELLED" in stderr


@pytest.mark.parametrize(
    ("n", "role", "code"),
    [(33, "client", "INVALID_ARGUMENT"), (8, "stranger", "UNAUTHENTICATED"), (8, "worker", "PERMISSION_DENIED")],
)
def test_reports_a_refusal(start, n, role, code):
    status, stdout, stderr = finish(start(n, role))
    assert (status, stdout) == (1, "")
    assert code in stderr
