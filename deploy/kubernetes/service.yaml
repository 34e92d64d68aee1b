# Plain HTTP that carries the token: put TLS in front before it leaves the cluster.
apiVersion: v1
kind: Service
metadata:
  name: streamer
  labels: {app.kubernetes.io/name: streamer}
spec:
  selector: {app.kubernetes.io/name: streamer}
  ports:
    - {name: http, port: 8400, targetPort: http}
