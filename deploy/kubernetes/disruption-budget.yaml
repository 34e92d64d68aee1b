apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: streamer
  labels: {app.kubernetes.io/name: streamer}
spec:
  maxUnavailable: 1
  # A broker outage makes every replica unready, and must not also block draining a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: streamer}
