"""A cluster of real processes on loopback. Set NQUEENS to test another binary than the debug build."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

NQUEENS = os.environ.get("NQUEENS", str(Path(__file__).parents[2] / "target/debug/nqueens"))


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.processes = []
        self.address = self.http_address = "127.0.0.1:0"
        self.tokens = {}

    def start_coordinator(self, **tokens):
        """Starts it, or starts it again with the same ports, store and tokens."""
        self.tokens |= tokens
        flags = ["--listen", self.address, "--http-listen", self.http_address, "--log-format", "json"]
        for role, token in self.tokens.items():
            (self.folder / role).write_text(token)
            flags += [f"--{role}-token-file", self.folder / role]
        log = self.folder / "coordinator.log"
        with log.open("w") as stderr:
            self.coordinator = self.spawn([NQUEENS, "coordinator", "--state", self.folder, *flags], stderr=stderr)
        deadline = time.monotonic() + 60
        while not (lines := [line for line in log.read_text().split("\n")[:-1] if '"listening"' in line]):
            assert self.coordinator.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
        listening = json.loads(lines[0])
        self.address, self.http_address = listening["address"], listening["http"]

    def start_worker(self, *flags):
        return self.spawn([NQUEENS, "worker", "--threads", "1", *flags], env=self.environment("worker"))

    def client(self, *arguments):
        command = [NQUEENS, *arguments]
        return subprocess.check_output(command, env=self.environment("client"), text=True, timeout=180).strip()

    def environment(self, role):
        token = {"NQUEENS_TOKEN": self.tokens[role]} if role in self.tokens else {}
        return os.environ | token | {"NQUEENS_COORDINATOR": self.address}

    def spawn(self, command, **options):
        self.processes.append(subprocess.Popen(command, **options))
        return self.processes[-1]


@pytest.fixture
def cluster(tmp_path):
    cluster = Cluster(tmp_path)
    yield cluster
    for process in cluster.processes:
        process.kill()
        process.wait()
