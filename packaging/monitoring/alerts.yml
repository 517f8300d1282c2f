# Alert rules for Prometheus. They expect the scrape job to be called saltgate, and to serve one master.
groups:
  - name: saltgate
    rules:
      - alert: SaltgateDown
        expr: up{job="saltgate"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer Prometheus."
          action: See its log. A 403 means that --metrics-from lacks Prometheus.

      - alert: SaltgateCheckFailing
        expr: saltgate_check_up{check!="job_history"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} fails its check of {{ $labels.check }}."
          action: Run saltgate doctor there.

      - alert: SaltgateHasNoSingleLeader
        expr: sum by (job) (saltgate_leader) != 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value }} replicas lead. Without a leader no job is indexed, and rollouts wait."
          action: Check that every replica reaches the same Redis.

      - alert: SaltgateRequestsFailing
        expr: |
          sum by (job, instance) (rate(saltgate_http_requests_total{code=~"5..", route!~"/healthz|/readyz|/metrics"}[5m]))
            / sum by (job, instance) (rate(saltgate_http_requests_total{route!~"/healthz|/readyz|/metrics"}[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the requests to {{ $labels.instance }} fail."
          action: Look for "request failed" in its log.

      - alert: SaltgateIndexLagging
        expr: saltgate_index_lag_seconds > 30
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The job index of {{ $labels.instance }} is {{ $value | humanizeDuration }} behind the bus."
          action: Check the database's disk and load.

      - alert: SaltgateHistoryIncomplete
        expr: saltgate_index_current == 0 and saltgate_leader == 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has not caught up with the master's job cache."
          action: GET /readyz gives the progress or the error.

      - alert: SaltgateBusFlapping
        expr: increase(saltgate_bus_gaps_total[30m]) > 3
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} keeps losing the master's event bus."
          action: See whether salt-master or salt-api keeps restarting.

      - alert: SaltJobsFailing
        expr: |
          sum by (job) (increase(saltgate_jobs_ended_total{status!="succeeded"}[30m]))
            / sum by (job) (increase(saltgate_jobs_ended_total[30m])) > 0.5
          and sum by (job) (increase(saltgate_jobs_ended_total[30m])) >= 10
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of recent jobs did not succeed."
          action: Open the jobs page, and filter by status.

      - alert: SaltgateCertificateExpiring
        expr: saltgate_tls_expiry_timestamp_seconds - time() < 7 * 86400
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "The certificate of {{ $labels.instance }} expires in {{ $value | humanizeDuration }}."
          action: Replace its files. No restart is needed.

      - alert: SaltgateCertificateNotReloaded
        expr: saltgate_tls_reload_failing == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot use its certificate's files, and would not start again."
          action: Its log says what is wrong with them.
