# A cluster on Kubernetes. Set the image below, make the namespace and the secrets as docs/deploy.md shows, and then:
#
#   kubectl apply -k deploy/kubernetes
#
# The secrets are not among the manifests, so that no cluster runs with a published token or key.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: nqueens
labels:
  - pairs:
      app.kubernetes.io/name: nqueens
    includeSelectors: true
# Not namespace.yaml: `kubectl delete -k` would delete the namespace, and the jobs' volume in it.
resources:
  - coordinator.yaml
  - worker.yaml
images:
  - name: nqueens
    # An image built from the Dockerfile, in a registry that the nodes can pull from.
    newName: localhost/nqueens
    newTag: 0.2.0
