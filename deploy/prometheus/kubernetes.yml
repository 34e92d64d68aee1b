# For a Prometheus inside the cluster, whose service account may get, list and watch pods.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # Pods, not the Service: a replica that is not ready is the one to hear from.
  - job_name: streamer
    kubernetes_sd_configs:
      - role: pod
        namespaces:
          names: [streamer]
    relabel_configs:
      - action: keep
        source_labels:
          - __meta_kubernetes_pod_label_app_kubernetes_io_name
          - __meta_kubernetes_pod_container_port_name
          - __meta_kubernetes_pod_phase
        regex: streamer;http;Running
      - source_labels: [__meta_kubernetes_pod_name]
        target_label: instance
