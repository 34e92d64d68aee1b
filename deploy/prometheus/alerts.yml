# A `job` is one deployment, and its replicas are summed. While the log does not answer, the alerts
# that would only repeat that stay quiet.
groups:
  - name: streamer-service
    rules:
      - alert: StreamerDown
        expr: up{job=~"streamer.*"} == 0 or absent(up{job=~"streamer.*"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Prometheus cannot scrape {{ or $labels.instance \"any replica\" }}."
          runbook: docs/runbook.md#streamerdown

      - alert: StreamerLogUnreachable
        expr: streamer_log_reachable == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} gets no answer from the log."
          runbook: docs/runbook.md#streamerlogunreachable

      # Early enough to fire before a liveness probe restarts the process.
      - alert: StreamerLoopStalled
        expr: streamer_loop_age_seconds > 60 unless on (job, instance) streamer_log_reachable == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.loop }} loop of {{ $labels.instance }} does not advance."
          runbook: docs/runbook.md#streamerloopstalled

      # The daemon has already waited scorer.stuck_seconds before it says so.
      - alert: StreamerStuck
        expr: streamer_stuck == 1 unless on (job, instance) streamer_log_reachable == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.loop }} of {{ $labels.instance }} has work waiting and does none: {{ $labels.reason }}."
          runbook: docs/runbook.md#streamerstuck

      # Lag is reported by whoever holds a partition, so with no scorer it reads 0.
      - alert: StreamerNoScorer
        expr: |
          count by (job) (streamer_loop_age_seconds)
          unless count by (job) (streamer_loop_age_seconds{loop="scorer"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No replica of {{ $labels.job }} scores the feed."
          runbook: docs/runbook.md#streamernoscorer

      - alert: StreamerNoActiveLearner
        expr: |
          sum by (job) (streamer_learner_active) == 0
          unless max by (job) (streamer_log_reachable) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "No replica of {{ $labels.job }} learns from labels."
          runbook: docs/runbook.md#streamernoactivelearner

      - alert: StreamerLagging
        expr: |
          sum by (job, topic) (streamer_consumer_lag_messages) > 1000
          unless sum by (job, topic) (streamer_consumer_lag_messages)
            < 0.8 * sum by (job, topic) (streamer_consumer_lag_messages offset 10m)
          unless on (job) max by (job) (streamer_log_reachable) == 0
          unless on (job, topic) streamer_halted == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} is behind on {{ $labels.topic }} and is not catching up."
          runbook: docs/runbook.md#streamerlagging

      # A loss is mostly found at start-up, before the first scrape, where increase() is blind.
      - alert: StreamerRecordsExpired
        expr: |
          count by (job, topic) (
            increase(streamer_expired_records_total[1h]) > 0
            or (
              streamer_expired_records_total > 0
              unless last_over_time(streamer_expired_records_total[1d] offset 1h)
            )
          )
        labels: {severity: critical}
        annotations:
          summary: "Retention removed records of {{ $labels.topic }} before they were read."
          runbook: docs/runbook.md#streamerrecordsexpired

  - name: streamer-input
    rules:
      - alert: StreamerHalted
        expr: max by (job, topic) (streamer_halted) == 1
        labels: {severity: critical}
        annotations:
          summary: "Reading of {{ $labels.topic }} has stopped: nearly every record failed."
          runbook: docs/runbook.md#streamerhalted

      # Documents and labels are judged apart, or a busy feed would hide that every label fails.
      - record: job:streamer_refused_labels:increase15m
        expr: sum by (job) (increase(streamer_labels_total{outcome="refused"}[15m]))
      - record: job:streamer_refused_documents:increase15m
        expr: |
          sum by (job) (increase(streamer_dead_letters_total[15m]))
          - job:streamer_refused_labels:increase15m

      - alert: StreamerDeadLetters
        expr: |
          (job:streamer_refused_documents:increase15m >= 10) / (
            job:streamer_refused_documents:increase15m
            + sum by (job) (increase(streamer_documents_total[15m]))
          ) > 0.05
        for: 5m
        labels: {severity: warning, input: documents}
        annotations:
          summary: "{{ $labels.job }} refuses {{ $value | humanizePercentage }} of documents."
          runbook: docs/runbook.md#streamerdeadletters

      - alert: StreamerDeadLetters
        expr: |
          (job:streamer_refused_labels:increase15m >= 10)
          / sum by (job) (increase(streamer_labels_total{outcome!="waiting"}[15m])) > 0.05
        for: 5m
        labels: {severity: warning, input: labels}
        annotations:
          summary: "{{ $labels.job }} refuses {{ $value | humanizePercentage }} of labels."
          runbook: docs/runbook.md#streamerdeadletters

  - name: streamer-learning
    rules:
      - record: job_kind:streamer_induction_duration_seconds:p95_10m
        expr: |
          histogram_quantile(0.95,
            sum by (job, kind, le) (rate(streamer_induction_duration_seconds_bucket[10m])))

      - alert: StreamerSlowInduction
        expr: |
          job_kind:streamer_induction_duration_seconds:p95_10m{kind="incremental"} > 2.5
          or job_kind:streamer_induction_duration_seconds:p95_10m > 60
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The slowest 5% of {{ $labels.kind }} inductions take over {{ $value | humanizeDuration }}."
          runbook: docs/runbook.md#streamerslowinduction

      # A label is timed only once it is learned, so the histogram misses those that never are.
      - alert: StreamerLearningLate
        expr: |
          (
            histogram_quantile(0.95,
              sum by (job, le) (rate(streamer_label_to_profile_seconds_bucket[10m]))) > 30
            or (
              sum by (job) (streamer_pending_labels) > 0
              and sum by (job) (rate(streamer_label_to_profile_seconds_count[10m])) == 0
            )
          )
          unless max by (job) (streamer_log_reachable) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Labels are slow to reach the profiles of {{ $labels.job }}."
          runbook: docs/runbook.md#streamerlearninglate

      - alert: StreamerWorkersFailing
        expr: |
          sum by (job) (increase(streamer_worker_restarts_total[30m])) > 2
          or sum by (job) (increase(streamer_inductions_total{outcome="failed"}[30m])) > 2
        labels: {severity: warning}
        annotations:
          summary: "The workers of {{ $labels.job }} keep dying, hanging or failing."
          runbook: docs/runbook.md#streamerworkersfailing

  # These read days of samples for every profile, so they run less often.
  - name: streamer-quality
    interval: 2m
    rules:
      # The whole interval is under one of the last week, so a few answers cannot raise an alert.
      - record: job_kind_name:streamer_precision:fallen
        expr: |
          max by (job, kind, name) (streamer_quality{measure="precision", statistic="high"})
          < max by (job, kind, name) (
            max_over_time(streamer_quality{measure="precision", statistic="low"}[7d]))

      - alert: StreamerPrecisionFalling
        expr: job_kind_name:streamer_precision:fallen{kind="profile"}
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The precision of {{ $labels.name }} fell to {{ $value | humanizePercentage }} at most."
          runbook: docs/runbook.md#streamerprecisionfalling

      - alert: StreamerGroupPrecisionFalling
        expr: job_kind_name:streamer_precision:fallen{kind="group"}
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The precision of the group {{ $labels.name }} fell to {{ $value | humanizePercentage }} at most."
          runbook: docs/runbook.md#streamergroupprecisionfalling

      # Among many profiles, no single one may have enough answers, but together they do.
      - alert: StreamerOverallPrecisionFalling
        expr: job_kind_name:streamer_precision:fallen{kind="all"}
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The precision of all profiles together fell to {{ $value | humanizePercentage }} at most."
          runbook: docs/runbook.md#streameroverallprecisionfalling

      - alert: StreamerPrecisionUnderAsked
        expr: |
          max by (job, kind, name) (streamer_quality{measure="precision", statistic="high"})
          < max by (job, kind, name) (streamer_asked_precision)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Random draws put the precision of the {{ $labels.kind }} {{ $labels.name }} at {{ $value | humanizePercentage }} at most."
          runbook: docs/runbook.md#streamerprecisionunderasked

      # Expected matches = the profile's earlier share of the feed * the documents now. So a feed that
      # grows or stops raises neither alert. A new profile has no earlier share.
      - alert: StreamerMatchSpike
        expr: |
          sum by (job, profile) (increase(streamer_matches_total[1h]))
          > 20 + 3 * sum by (job, profile) (increase(streamer_matches_total[6h] offset 1h))
            * on (job) group_left () (
              sum by (job) (increase(streamer_documents_total[1h]))
              / (sum by (job) (increase(streamer_documents_total[6h] offset 1h)) > 0)
            )
          and on (job, profile) streamer_matches_total offset 7h
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.profile }} matched {{ $value | humanize }} documents in an hour, over three times its usual share."
          runbook: docs/runbook.md#streamermatchspike

      - alert: StreamerProfileSilent
        expr: |
          sum by (job, profile) (increase(streamer_matches_total[2d] offset 6h))
            * on (job) group_left () (
              sum by (job) (increase(streamer_documents_total[6h]))
              / (sum by (job) (increase(streamer_documents_total[2d] offset 6h)) > 0)
            ) >= 20
          and on (job, profile) streamer_matches_total
          unless sum by (job, profile) (increase(streamer_matches_total[6h])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.profile }} matched nothing in 6 hours, where {{ $value | humanize }} matches were to be expected."
          runbook: docs/runbook.md#streamerprofilesilent

      - alert: StreamerWebhookBehind
        expr: max by (job, webhook) (streamer_webhook_lag_seconds) > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The webhook {{ $labels.webhook }} is {{ $value | humanizeDuration }} behind."
          runbook: docs/runbook.md#streamerwebhookbehind
