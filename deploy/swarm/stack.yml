# A cluster on Docker Swarm. docs/deploy.md shows how to make the secrets and the node label that it needs.
#
#   NQUEENS_IMAGE=IMAGE WORKERS=10 docker stack deploy --compose-file deploy/swarm/stack.yml nqueens
version: "3.8"

x-nqueens: &nqueens
  image: ${NQUEENS_IMAGE:?set it to an image that every node can pull}
  read_only: true
  cap_drop: [ALL]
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
      - --probe-listen=127.0.0.1:50052
      - --state=/var/lib/nqueens
      - --client-token-file=/run/secrets/nqueens-client-token
      - --worker-token-file=/run/secrets/nqueens-worker-token
      - --tls-cert=/run/secrets/nqueens-tls-cert
      - --tls-key=/run/secrets/nqueens-tls-key
    environment:
      # For client commands run in this container, which connect to 127.0.0.1.
      NQUEENS_TLS_CA: /run/secrets/nqueens-tls-ca
      NQUEENS_TLS_SERVER_NAME: coordinator
      NQUEENS_TOKEN_FILE: /run/secrets/nqueens-client-token
    secrets: [nqueens-client-token, nqueens-worker-token, nqueens-tls-ca, nqueens-tls-cert, nqueens-tls-key]
    volumes:
      - state:/var/lib/nqueens
      - { type: tmpfs, target: /tmp }
    ports:
      - { target: 50051, published: "${GRPC_PORT:-50051}", mode: host }
      - { target: 8080, published: "${HTTP_PORT:-8080}", mode: host }
    healthcheck:
      # Not over TLS: Swarm would kill a sound coordinator for its expired certificate.
      test: [CMD, nqueens, health, "--probe=127.0.0.1:50052"]
      interval: 5s
      timeout: 5s
      start_period: 30s
    deploy:
      replicas: 1
      # One task needs no load balancer: its name resolves straight to it.
      endpoint_mode: dnsrr
      placement:
        # The volume is local to a node. Anywhere else the coordinator would start with an empty store.
        constraints: [node.labels.nqueens.state == true]
      update_config:
        # Two coordinators cannot share a store.
        order: stop-first

  worker:
    <<: *nqueens
    command: [worker, "--coordinator=https://coordinator:50051"]
    environment:
      NQUEENS_MACHINE: "{{.Node.Hostname}}"
      NQUEENS_NAME: "{{.Node.Hostname}}-{{.Task.Slot}}"
      NQUEENS_TLS_CA: /run/secrets/nqueens-tls-ca
      NQUEENS_TOKEN_FILE: /run/secrets/nqueens-worker-token
    secrets: [nqueens-worker-token, nqueens-tls-ca]
    deploy:
      # Every deployment sets this, so a default would shrink the fleet.
      replicas: ${WORKERS:?set it to the number of workers}
      placement:
        # A worker uses all of its node's CPUs. Without a limit, Swarm would move a failed node's worker in beside
        # another, and leave it there when the node comes back.
        max_replicas_per_node: ${WORKERS_PER_NODE:-1}
      endpoint_mode: dnsrr
      update_config:
        parallelism: 10
        failure_action: rollback

secrets:
  nqueens-client-token: { external: true }
  nqueens-worker-token: { external: true }
  # A secret cannot change, so a renewed certificate goes in new ones, whose names end in TLS_SUFFIX.
  nqueens-tls-ca: { external: true, name: "nqueens-tls-ca${TLS_SUFFIX:-}" }
  nqueens-tls-cert: { external: true, name: "nqueens-tls-cert${TLS_SUFFIX:-}" }
  nqueens-tls-key: { external: true, name: "nqueens-tls-key${TLS_SUFFIX:-}" }

volumes:
  state:
