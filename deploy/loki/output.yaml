# Not Fluent Bit's loki output, which loses records after an outage of over an hour.
env:
  MAX_RECORD_BYTES: 32K # a record's JSON must fit in Loki's max_line_size of 256K

plugins:
  - /fluent-bit/plugins/out_klogstitch.so

pipeline:
  outputs:
    - name: klogstitch
      match: '*'
      log_key: _none # no record has this key, so each is sent as the filter made it
      sink: loki
      endpoint: http://${LOKI_HOST}:${LOKI_PORT}
      tls_force: ${LOKI_TLS}
      # With these in the Secret klogstitch-output:
      # username: ${LOKI_USER}
      # password: ${LOKI_PASSWORD}
      labels: job=klogstitch,node=${NODE_NAME} # once the cluster has a name, add cluster=${CLUSTER_NAME}
      label_fields: record_type,hour # Loki refuses what is an hour behind its stream, as a retry can be
      metrics_listen: 0.0.0.0:2022
      add_fields: cluster=${CLUSTER_NAME},node=${NODE_NAME} # labels those metrics
      workers: 1 # a slow back end must not hold up the filter, whose metrics page
      retry_limit: no_limits
      storage.total_limit_size: 1G
