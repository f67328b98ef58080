apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: coordinator
  namespace: nqueens
spec:
  template:
    spec:
      containers:
        - name: coordinator
          env:
            - { name: NQUEENS_TLS_CERT, value: /etc/nqueens-tls/tls.crt }
            - { name: NQUEENS_TLS_KEY, value: /etc/nqueens-tls/tls.key }
            # For the probes and other client commands run in this container, which connect to 127.0.0.1.
            - { name: NQUEENS_TLS_CA, value: /etc/nqueens-tls/ca.crt }
            - { name: NQUEENS_TLS_SERVER_NAME, value: coordinator }
          # Kubernetes' own gRPC probes cannot use TLS.
          startupProbe:
            grpc: null
            exec: { command: [nqueens, health] }
            timeoutSeconds: 5
          readinessProbe:
            grpc: null
            exec: { command: [nqueens, health] }
          livenessProbe:
            grpc: null
            exec: { command: [nqueens, health] }
          volumeMounts:
            - { name: tls, mountPath: /etc/nqueens-tls, readOnly: true }
      volumes:
        - name: tls
          secret: { secretName: nqueens-tls }
