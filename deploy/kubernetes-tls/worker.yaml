apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
  namespace: nqueens
spec:
  template:
    spec:
      containers:
        - name: worker
          env:
            - { name: NQUEENS_TLS_CA, value: /etc/nqueens-tls/ca.crt }
          volumeMounts:
            - { name: tls, mountPath: /etc/nqueens-tls, readOnly: true }
      volumes:
        - name: tls
          secret:
            secretName: nqueens-tls
            # A worker never sees the coordinator's key.
            items:
              - { key: ca.crt, path: ca.crt }
