# The filter between a stock input and a stock output. In the checkout, after
# make build:
#
#   fluent-bit -c conf/filter.yaml
service:
  flush: 1

plugins:
  - bin/flb-filter_klogstitch.so # the loader goes by this file name

pipeline:
  inputs:
    - name: tail
      path: testdata/samples/*.log
      tag: kube-apiserver.* # a tag for each file, so that their lines never mix
      read_from_head: true
      # With the default of 32K, tail gives up on a file at its first longer line.
      buffer_max_size: 8M

  filters:
    - name: klogstitch
      match: kube-apiserver.*
      incidents: on # also say what is wrong, where, and who did it

  outputs:
    - name: stdout
      match: '*'
      format: json_lines
