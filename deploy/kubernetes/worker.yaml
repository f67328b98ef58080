apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  # No `replicas`: each `kubectl apply` would undo `kubectl scale`.
  selector:
    matchLabels:
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels:
        app.kubernetes.io/component: worker
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # A worker hands its units back and exits within 2 s of SIGTERM.
      terminationGracePeriodSeconds: 10
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worker
          image: nqueens
          args:
            - worker
            - --coordinator=https://coordinator:50051
            - --tls-ca=/etc/nqueens-tls/ca.crt
            - --token-file=/etc/nqueens/worker
            - --log-format=json
          env:
            - name: NQUEENS_MACHINE
              valueFrom:
                fieldRef: { fieldPath: spec.nodeName }
            - name: NQUEENS_NAME
              valueFrom:
                fieldRef: { fieldPath: metadata.name }
          # The worker starts a thread for each CPU of its limit. Allow 600Mi for each on the biggest boards.
          resources:
            requests: { cpu: "4", memory: 2400Mi }
            limits: { cpu: "4", memory: 2400Mi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            readOnlyRootFilesystem: true
          volumeMounts:
            - { name: token, mountPath: /etc/nqueens, readOnly: true }
            - { name: tls, mountPath: /etc/nqueens-tls, readOnly: true }
      volumes:
        - name: token
          secret:
            secretName: nqueens-tokens
            # A worker never sees the client token.
            items:
              - { key: worker, path: worker }
        - name: tls
          secret:
            secretName: nqueens-tls
            # Nor the coordinator's key.
            items:
              - { key: ca.crt, path: ca.crt }
