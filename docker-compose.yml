# A cluster on one machine, with a worker of one thread for each CPU:
#
#   NQUEENS_THREADS=1 docker compose up --build --detach --scale worker="$(docker info --format '{{.NCPU}}')"
#   docker compose exec coordinator nqueens submit 18 --wait
#
# The status page is at http://127.0.0.1:8080. Variables named without a value come from your shell, if it sets them.

x-nqueens: &nqueens
  build:
    context: .
    args: [BUILDER_IMAGE]
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: { max-size: 20m, max-file: "5" }

services:
  coordinator:
    <<: *nqueens
    command:
      - coordinator
      - --listen=0.0.0.0:50051
      - --http-listen=0.0.0.0:8080
      - --state=/var/lib/nqueens
      # No tokens, so only this project's network and this machine may call. Set tokens before you let others in.
      - --allow-unauthenticated
      # Before Docker 28, other hosts on the LAN reach even a port that is published on 127.0.0.1.
      - --subnet-only
    environment: [NQUEENS_LEASE_TIMEOUT, NQUEENS_LOG_FORMAT, NQUEENS_PROGRESS_INTERVAL, NQUEENS_RECHECK, RUST_LOG]
    ports:
      - 127.0.0.1:${GRPC_PORT:-50051}:50051
      - 127.0.0.1:${HTTP_PORT:-8080}:8080
    volumes:
      - state:/var/lib/nqueens
    healthcheck:
      test: [CMD, nqueens, health]
      interval: 5s
      timeout: 5s
      start_period: 30s

  worker:
    <<: *nqueens
    command: [worker, --coordinator=coordinator:50051]
    environment:
      - NQUEENS_KERNEL
      - NQUEENS_LOG_FORMAT
      # Each container has a host name of its own, yet they share one machine, and so its faults.
      - NQUEENS_MACHINE=${NQUEENS_MACHINE:-docker-host}
      - NQUEENS_THREADS
      - RUST_LOG
    # Workers then stop first, while there is a coordinator to hand their units back to.
    depends_on: [coordinator]

volumes:
  state:
