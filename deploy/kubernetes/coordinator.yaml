apiVersion: v1
kind: Service
metadata:
  name: coordinator
spec:
  selector:
    app.kubernetes.io/component: coordinator
  ports:
    - { name: grpc, port: 50051, targetPort: grpc }
    - { name: https, port: 8080, targetPort: https }
---
# A StatefulSet never runs two coordinators at once, and its volume outlives it.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: coordinator
spec:
  serviceName: coordinator
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/component: coordinator
  template:
    metadata:
      labels:
        app.kubernetes.io/component: coordinator
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: coordinator
          image: nqueens
          args:
            - coordinator
            # Every address of both families: the probes come to the pod's own, which may be IPv6.
            - --listen=[::]:50051
            - --http-listen=[::]:8080
            # Health checks alone, without TLS, so that no probe depends on a certificate's dates.
            - --probe-listen=[::]:50052
            - --state=/var/lib/nqueens
            - --client-token-file=/etc/nqueens/client
            - --worker-token-file=/etc/nqueens/worker
            - --tls-cert=/etc/nqueens-tls/tls.crt
            - --tls-key=/etc/nqueens-tls/tls.key
            - --log-format=json
          env:
            # For client commands run in this container, which connect to 127.0.0.1.
            - { name: NQUEENS_TLS_CA, value: /etc/nqueens-tls/ca.crt }
            - { name: NQUEENS_TLS_SERVER_NAME, value: coordinator }
            - { name: NQUEENS_TOKEN_FILE, value: /etc/nqueens/client }
          ports:
            - { name: grpc, containerPort: 50051 }
            - { name: https, containerPort: 8080 }
          startupProbe:
            grpc: { port: 50052 }
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            grpc: { port: 50052 }
            timeoutSeconds: 5
          livenessProbe:
            grpc: { port: 50052 }
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            readOnlyRootFilesystem: true
          volumeMounts:
            - { name: state, mountPath: /var/lib/nqueens }
            - { name: tokens, mountPath: /etc/nqueens, readOnly: true }
            - { name: tls, mountPath: /etc/nqueens-tls, readOnly: true }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: tokens
          secret: { secretName: nqueens-tokens }
        - name: tls
          secret: { secretName: nqueens-tls }
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          # `nqueens estimate N` prints what a job needs.
          requests: { storage: 10Gi }
