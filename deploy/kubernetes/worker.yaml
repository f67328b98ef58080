apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  replicas: 3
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
            - --coordinator=coordinator:50051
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
      volumes:
        - name: token
          secret:
            secretName: nqueens-tokens
            # A worker never sees the client token.
            items:
              - { key: worker, path: worker }
