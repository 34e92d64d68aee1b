# Every replica scores. One is elected to learn, and the others stand by.
# This needs Kafka: the embedded log takes one daemon.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: streamer
  labels: {app.kubernetes.io/name: streamer}
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: streamer}
  template:
    metadata:
      labels: {app.kubernetes.io/name: streamer}
    spec:
      # 5 s for the Service to let go, then up to 30 s for requests and batches under way.
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      # The Service would otherwise add STREAMER_* variables that are not settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: streamer}
      containers:
        - name: streamer
          image: streamer
          args: [run, --config, /etc/streamer/config/streamer.toml]
          env:
            - {name: STREAMER_ROLE, value: all}
          ports:
            - {name: http, containerPort: 8400}
          # The port opens once the topics and the rights have been checked.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
            failureThreshold: 60
          # A stalled loop fails this. A broker outage does not: a restart would not mend it.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 3
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 3
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}
          # Any replica may become the learner, so each has room for its two workers.
          resources:
            requests: {cpu: "1", memory: 2Gi, ephemeral-storage: 4Gi}
            limits: {cpu: "3", memory: 4Gi, ephemeral-storage: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/streamer/config, readOnly: true}
            - {name: secrets, mountPath: /etc/streamer/secrets, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: streamer}
        - name: secrets
          secret:
            secretName: streamer
            defaultMode: 0440
            items:
              - {key: http-token, path: http-token}
              - {key: kafka-password, path: kafka-password}
              - {key: kafka-ca.crt, path: kafka-ca.crt}
        # The learner's working files. All of them can be read again from Kafka.
        - name: scratch
          emptyDir: {sizeLimit: 6Gi}
