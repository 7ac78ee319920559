# The image's default config: stitch the API server's log and print the records.
# Mount a node's /var/log/pods, or any one log as /var/log/kube-apiserver.log.
# It keeps no state, so it starts from the top each time; deploy/ has one that does.
service:
  flush: 1

plugins:
  - /fluent-bit/plugins/flb-filter_klogstitch.so

pipeline:
  inputs:
    - name: tail
      # As a pattern, pod[s] may be absent without an error at every scan.
      path: /var/log/pod[s]/kube-system_kube-apiserver-*/kube-apiserver/*.log, /var/log/kube-apiserver.log
      tag: kube-apiserver.*
      read_from_head: true
      refresh_interval: 5
      buffer_max_size: 8M
      skip_long_lines: true
      mem_buf_limit: 32M

  filters:
    - name: klogstitch
      match: kube-apiserver.*
      incidents: on # also say what is wrong, where, and who did it
      event_time: log

  outputs:
    - name: stdout
      match: '*'
      format: json_lines
      json_date_key: '@timestamp'
      json_date_format: iso8601
