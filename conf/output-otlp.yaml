# The output plugin, delivering log records and spans to an OpenTelemetry
# Collector. In the checkout, after make build:
#
#   fluent-bit -c conf/output-otlp.yaml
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
      sink: otlp
      endpoint: http://127.0.0.1:4318
      # For VictoriaLogs: http://127.0.0.1:9428/insert/opentelemetry
      signals: logs,traces # Jaeger and Tempo take only traces, VictoriaLogs only logs
      # resource_attributes: k8s.cluster.name=prod
      retry_limit: no_limits # by default a chunk is dropped after one retry
