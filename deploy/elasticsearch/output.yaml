# Not Fluent Bit's es output, which drops a refused document silently.
plugins:
  - /fluent-bit/plugins/out_klogstitch.so

pipeline:
  outputs:
    - name: klogstitch
      match: '*'
      log_key: _none # no record has this key, so each is sent as the filter made it
      sink: elasticsearch
      endpoint: http://${ELASTICSEARCH_HOST}:${ELASTICSEARCH_PORT}
      tls_force: ${ELASTICSEARCH_TLS}
      # With these in the Secret klogstitch-output:
      # username: ${ELASTICSEARCH_USER}
      # password: ${ELASTICSEARCH_PASSWORD}
      index: klogstitch
      index_daily: on
      metrics_listen: 0.0.0.0:2022
      add_fields: cluster=${CLUSTER_NAME},node=${NODE_NAME} # labels those metrics
      workers: 1 # a slow back end must not hold up the filter, whose metrics page
      retry_limit: no_limits
      storage.total_limit_size: 1G
