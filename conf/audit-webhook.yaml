# The audit webhook of one API server, with a record for each event. In the
# checkout, after make build:
#
#   fluent-bit -c conf/audit-webhook.yaml
#
# Give kube-apiserver --audit-webhook-config-file, a kubeconfig whose server is
# http://127.0.0.1:9880/audit, and --audit-webhook-batch-max-wait=1s: by default
# an event waits for up to 30 s. The URL's path is the tag. Servers that share a
# Fluent Bit each need a path of their own, such as /audit.cp-1.
service:
  flush: 1

plugins:
  - bin/flb-filter_klogstitch.so

pipeline:
  inputs:
    - name: http
      listen: 127.0.0.1 # on any other address, add TLS: the input takes anyone's events
      port: 9880
      buffer_max_size: 32M # a batch over the default of 4M is refused

  filters:
    - name: klogstitch
      match: audit*
      audit_batches: split
      event_time: log # each event's own time, not that of its batch's arrival

  outputs:
    - name: stdout
      match: '*'
      format: json_lines
