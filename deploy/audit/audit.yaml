includes:
  - fluent-bit.yaml

pipeline:
  inputs:
    - name: tail
      # No pattern: it would find the rotated files too.
      path: /var/log/kubernetes/audit/audit.log
      tag: audit
      db: /var/lib/klogstitch/audit.db
      read_from_head: true
      refresh_interval: 2
      rotate_wait: 30
      buffer_chunk_size: 256K
      buffer_max_size: 8M
      skip_long_lines: true
      storage.type: filesystem

  filters:
    - name: klogstitch
      alias: audit
      match: audit
      record_types: audit,incident,usage
      # These two see every request.
      incidents: on
      usage_interval: 1m
      # One audit record for each request that took this long, or got a 429 or a 5xx.
      min_latency: 500ms
      metrics_listen: 0.0.0.0:2021
      max_record_bytes: ${MAX_RECORD_BYTES}
      event_time: log
      add_fields: cluster=${CLUSTER_NAME},node=${NODE_NAME}
