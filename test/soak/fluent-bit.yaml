# Three lanes read one file. The control lane has no plugin of ours: a line
# that it loses too was lost by Fluent Bit.
service:
  flush: 1
  log_level: info
  hot_reload: on

plugins:
  - ./bin/flb-filter_klogstitch.so
  - ./bin/out_klogstitch.so

pipeline:
  inputs:
    - {name: tail, tag: control, path: apiserver.log, db: control.db, read_from_head: on, refresh_interval: 1}
    - {name: tail, tag: filter, path: apiserver.log, db: filter.db, read_from_head: on, refresh_interval: 1}
    - {name: tail, tag: output, path: apiserver.log, db: output.db, read_from_head: on, refresh_interval: 1}
  filters:
    - name: klogstitch
      match: filter
      keep_raw: on
      incidents: on
      usage_interval: 1m
      metrics_listen: 127.0.0.1:${FILTER_METRICS_PORT}
  outputs:
    - {name: http, match: control, uri: /control, host: 127.0.0.1, port: "${RECEIVER_PORT}", format: json_lines}
    - {name: http, match: filter, uri: /filter, host: 127.0.0.1, port: "${RECEIVER_PORT}", format: json_lines}
    - name: klogstitch
      match: output
      sink: stdout
      keep_raw: on
      incidents: on
      usage_interval: 1m
      metrics_listen: 127.0.0.1:${OUTPUT_METRICS_PORT}
