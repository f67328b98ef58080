# The cluster of ../kubernetes, with TLS on its gRPC port. The certificate must have the name `coordinator`.
#
#   kubectl apply -k deploy/kubernetes-tls
#   kubectl -n nqueens create secret generic nqueens-tls \
#     --from-file=tls.crt=coordinator.crt --from-file=tls.key=coordinator.key --from-file=ca.crt=coordinator.crt
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../kubernetes
patches:
  - path: coordinator.yaml
  - path: worker.yaml
