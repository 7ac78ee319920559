# The output plugin, delivering to Elasticsearch or OpenSearch. In the
# checkout, after make build:
#
#   curl -X PUT -H 'Content-Type: application/json' -d @conf/index-template.json \
#     http://127.0.0.1:9200/_index_template/klogstitch
#   fluent-bit -c conf/output-elasticsearch.yaml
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
      sink: elasticsearch
      endpoint: http://127.0.0.1:9200
      index: klogstitch
      # username: fluent-bit
      # password_file: /run/secrets/password
      # tls_ca_file: /run/secrets/ca.crt
      retry_limit: no_limits # by default a chunk is dropped after one retry
