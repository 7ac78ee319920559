# The filter in a Fluent Bit that ships every pod's log to one index. Such a config
# needs only the first plugin and the second filter. In the checkout, after make build:
#
#   fluent-bit -c conf/filter-shared.yaml
#
# docs/options.md says how to map the nested fields.
service:
  flush: 1
  scheduler.cap: 30 # the longest wait between retries, in seconds

plugins:
  - bin/flb-filter_klogstitch.so
  - bin/out_klogstitch.so

pipeline:
  inputs:
    - name: tail
      path: testdata/containers/*.log # on a node: /var/log/containers/*.log
      tag: kube.*
      multiline.parser: cri, docker
      read_from_head: true
      buffer_max_size: 8M
      mem_buf_limit: 32M # during an outage, the rest waits in the file

  filters:
    - name: kubernetes
      match: kube.*
      merge_log: on
      # These two let the example run without a cluster.
      kube_tag_prefix: kube.testdata.containers.
      use_tag_for_meta: on

    - name: klogstitch
      match: kube.* # every pod that logs with klog; *_kube-system_kube-apiserver-* for the API server alone
      incidents: on # also say what is wrong, where, and who did it
      unknown_lines: pass # other programs' events stay as they are
      nest_under: klogstitch # no field of ours clashes with theirs
      preserve_key: on # searches of log still work

  # Your own output works too, but in a shared index documents do get refused, and
  # Fluent Bit's opensearch output then stores their whole chunk again and again.
  outputs:
    - name: klogstitch
      match: kube.*
      log_key: _none # no event has this key, so each is sent as it is
      sink: elasticsearch
      endpoint: http://127.0.0.1:9200
      index: fluent-bit
      retry_limit: no_limits # by default a chunk is dropped after one retry
