global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # One job for each application id, with a name that starts with "streamer".
  # List every replica, never a load balancer: each reports only its own share.
  - job_name: streamer
    static_configs:
      - targets: ["streamer:8400"]
