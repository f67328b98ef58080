# TLS for the gRPC port of stack.yml. docs/deploy.md shows how to make the secrets.
#
#   NQUEENS_IMAGE=IMAGE docker stack deploy -c deploy/swarm/stack.yml -c deploy/swarm/tls.yml nqueens
version: "3.8"

services:
  coordinator:
    environment:
      NQUEENS_TLS_CERT: /run/secrets/nqueens-tls-cert
      NQUEENS_TLS_KEY: /run/secrets/nqueens-tls-key
      # For the health check and other client commands run in this container, which connect to 127.0.0.1.
      NQUEENS_TLS_CA: /run/secrets/nqueens-tls-ca
      NQUEENS_TLS_SERVER_NAME: coordinator
    secrets: [nqueens-tls-ca, nqueens-tls-cert, nqueens-tls-key]

  worker:
    environment:
      NQUEENS_TLS_CA: /run/secrets/nqueens-tls-ca
    secrets: [nqueens-tls-ca]

secrets:
  nqueens-tls-ca: { external: true }
  nqueens-tls-cert: { external: true }
  nqueens-tls-key: { external: true }
