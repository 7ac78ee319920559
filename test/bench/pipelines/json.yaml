# tail.yaml with Fluent Bit's JSON parser: the least that gives an audit event's keys without klogstitch.
includes: [service.yaml]

parsers:
  - name: json
    format: json

pipeline:
  inputs:
    - name: tail
      tag: apiserver
      path: ${LOAD}
      read_from_head: on
      buffer_max_size: 2M
      mem_buf_limit: 4M
      file_cache_advise: off
      parser: json
