# Prometheus alert rules for the metrics of "whypend overview --prometheus".
groups:
  - name: whypend
    rules:
      - alert: JobsWillNeverStart
        expr: whypend_never_starting_jobs > 0
        for: 6h
        labels: {severity: info}
        annotations:
          summary: "{{ $value }} jobs in {{ $labels.queue }} will never start. whypend overview says whose they are."

      - alert: GPUsStranded
        expr: sum by (queue) (whypend_idle_gpus{reason=~"no_cpus|no_memory"}) >= 4
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} GPUs in {{ $labels.queue }} are idle because their nodes are out of CPUs or memory."

      - alert: OfflineNodesCostWaiting
        expr: whypend_offline_wait_seconds > 100 * 3600
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Drained or down nodes add over 100 hours of waiting. whypend overview names them."

      - alert: WhypendSnapshotIsOld
        expr: time() - whypend_snapshot_timestamp_seconds > 15 * 60
        labels: {severity: warning}
        annotations:
          summary: "The shared snapshot is not being refreshed, so every user asks the controller."
