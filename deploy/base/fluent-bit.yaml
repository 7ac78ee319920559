env:
  MAX_RECORD_BYTES: 1M # output.yaml may lower it

service:
  flush: 1
  grace: 20 # with two timeouts of the output, less than the pod's terminationGracePeriodSeconds
  http_server: true
  http_listen: 0.0.0.0
  http_port: 2020
  health_check: true
  scheduler.cap: 60 # the longest wait between retries, in seconds
  storage.path: /var/lib/klogstitch/buffer
  storage.max_chunks_up: 16
  storage.backlog.mem_limit: 16M

plugins:
  - /fluent-bit/plugins/flb-filter_klogstitch.so

includes:
  - output.yaml

pipeline:
  inputs:
    - name: tail
      path: /var/log/pods/kube-system_kube-apiserver-*/kube-apiserver/*.log, /var/log/pods/kube-system_etcd-*/etcd/*.log
      # The star gives each file a tag, and so a stream, of its own.
      tag: kube-apiserver.*
      # No CRI parser: klogstitch takes off the runtime's wrapper at a fraction of the cost.
      db: /var/lib/klogstitch/tail.db
      read_from_head: true
      refresh_interval: 2
      rotate_wait: 30
      buffer_chunk_size: 256K # fewer reads, and fewer writes to db
      buffer_max_size: 8M
      # Without this, one longer line would end the reading of its file.
      skip_long_lines: true
      storage.type: filesystem

  filters:
    - name: klogstitch
      match: kube-apiserver.*
      incidents: on
      metrics_listen: 0.0.0.0:2021
      max_record_bytes: ${MAX_RECORD_BYTES}
      event_time: log
      add_fields: cluster=${CLUSTER_NAME},node=${NODE_NAME}
