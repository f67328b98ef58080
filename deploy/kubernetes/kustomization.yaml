# A cluster on Kubernetes. Set the image below, then:
#
#   kubectl apply -k deploy/kubernetes
#   kubectl -n nqueens create secret generic nqueens-tokens \
#     --from-file=client=client.token --from-file=worker=worker.token
#
# The pods wait for that secret. It is not among the manifests, so that no cluster runs with a published token.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: nqueens
labels:
  - pairs:
      app.kubernetes.io/name: nqueens
    includeSelectors: true
resources:
  - namespace.yaml
  - coordinator.yaml
  - worker.yaml
images:
  - name: nqueens
    # An image built from the Dockerfile, in a registry that the nodes can pull from.
    newName: localhost/nqueens
    newTag: 0.1.0
