# The output plugin, delivering to Loki. In the checkout, after make build:
#
#   fluent-bit -c conf/output-loki.yaml
service:
  flush: 1
  scheduler.cap: 30 # the longest wait between retries, in seconds

plugins:
  - bin/out_klogstitch.so

pipeline:
  inputs:
    - name: tail
      path: testdata/samples/*.log
      tag: kube-apiserver.* # a tag for each file, so that their lines never mix
      read_from_head: true
      buffer_max_size: 8M
      mem_buf_limit: 32M # during an outage, the rest waits in the file

  outputs:
    - name: klogstitch
      match: kube-apiserver.*
      incidents: on # also say what is wrong, where, and who did it
      sink: loki
      endpoint: http://127.0.0.1:3100
      # For VictoriaLogs: http://127.0.0.1:9428/insert?_msg_field=message
      labels: job=klogstitch
      label_fields: record_type,level,hour # Loki refuses what is an hour behind its stream, as a retry can be
      max_record_bytes: 32K # its JSON must fit in Loki's max_line_size of 256K
      # tenant: ops
      retry_limit: no_limits # by default a chunk is dropped after one retry
