"""Count n-queens solutions on a cluster. README.md shows how to generate the modules that this imports."""

import argparse
import os
import sys
import time
from collections.abc import Iterator

import grpc
from nqueens.v1 import jobs_pb2, jobs_pb2_grpc

Metadata = tuple[tuple[str, str], ...]


def watch(service: jobs_pb2_grpc.JobServiceStub, job_id: str, metadata: Metadata) -> Iterator[jobs_pb2.Job]:
    """Yield the job's states up to its final one. A job outlives an outage, so watching simply starts again."""
    while True:
        try:
            yield from service.WatchJob(jobs_pb2.WatchJobRequest(id=job_id), metadata=metadata, wait_for_ready=True)
            return
        except grpc.RpcError as error:
            if error.code() != grpc.StatusCode.UNAVAILABLE:
                raise
            print("waiting for the coordinator", file=sys.stderr)
            time.sleep(1)


def count(service: jobs_pb2_grpc.JobServiceStub, n: int, metadata: Metadata) -> int:
    """Submit a job and wait for its answer."""
    submitted = service.SubmitJob(jobs_pb2.SubmitJobRequest(n=n), metadata=metadata, timeout=30)
    for job in watch(service, submitted.id, metadata):
        print(f"job {job.id}: {job.percent:.1f}%, {job.units_done} of {job.units_total} units", file=sys.stderr)
    for warning in job.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    if job.state != jobs_pb2.JOB_STATE_SUCCEEDED:
        sys.exit(f"job {job.id} ended as {jobs_pb2.JobState.Name(job.state)} {job.error}".rstrip())
    if not job.solutions:
        sys.exit(f"the count of job {job.id} is in doubt")
    # Counts outgrow 64 bits, so they travel as decimal strings.
    return int(job.solutions)


def main() -> None:
    parser = argparse.ArgumentParser(description="Count n-queens solutions on a cluster.")
    parser.add_argument("n", type=int, help="the board's size, 0 to 32")
    parser.add_argument("--coordinator", default="127.0.0.1:50051", metavar="HOST:PORT")
    arguments = parser.parse_args()
    if not 0 <= arguments.n < 2**32:
        parser.error(f"{arguments.n} is not a board size")
    token = os.environ.get("NQUEENS_TOKEN")
    metadata = (("authorization", f"Bearer {token.strip()}"),) if token else ()

    with grpc.insecure_channel(arguments.coordinator) as channel:
        try:
            print(count(jobs_pb2_grpc.JobServiceStub(channel), arguments.n, metadata))
        except grpc.RpcError as error:
            sys.exit(f"{error.code().name}: {error.details()}")


if __name__ == "__main__":
    main()
