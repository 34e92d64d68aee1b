# kubectl apply -k deploy
# The namespace and the Secret come first: see docs/operations.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: streamer
resources:
  - kubernetes/deployment.yaml
  - kubernetes/disruption-budget.yaml
  - kubernetes/service.yaml
images:
  # Where you pushed the image of deploy/Dockerfile.
  - name: streamer
    newName: registry.example.com/streamer
    newTag: 0.3.0
# The generated name holds a hash, so a changed setting replaces the pods.
configMapGenerator:
  - name: streamer
    files: [streamer.toml=secured.toml]
