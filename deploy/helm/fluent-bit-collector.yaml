# Values for the official fluent-bit-collector chart. It has no init containers,
# so it runs the image that has the plugins in it.
image: # a placeholder: build the image and set its name
  repository: klogstitch
  tag: local

affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions:
            - {key: node-role.kubernetes.io/control-plane, operator: Exists}
tolerations:
  - {key: node-role.kubernetes.io/control-plane, operator: Exists}
  - {key: node-role.kubernetes.io/master, operator: Exists}
  - {key: node-role.kubernetes.io/etcd, operator: Exists}
  - {key: CriticalAddonsOnly, operator: Exists}
priorityClassName: system-node-critical
terminationGracePeriodSeconds: 45
resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {cpu: 500m, memory: 256Mi}
podAnnotations:
  klogstitch/cluster: '' # the cluster's name, for records and metrics
env:
  - name: CLUSTER_NAME
    valueFrom:
      fieldRef:
        fieldPath: metadata.annotations['klogstitch/cluster']
  - name: NODE_NAME
    valueFrom:
      fieldRef:
        fieldPath: spec.nodeName
rbac:
  create: false
automountServiceAccountToken: false
service:
  additionalPorts:
    - {name: metrics, port: 2021, containerPort: 2021}

hostVolumes:
  - name: pod-logs
    hostPath: {path: /var/log/pods, type: Directory}
    mountPath: /var/log/pods
storage:
  enabled: true
  hostPath: /var/lib/klogstitch

# ../base/fluent-bit.yaml explains these settings.
config:
  service:
    flush: 1
    grace: 20
    http_listen: 0.0.0.0
    health_check: true
    scheduler.cap: 60
    storage.max_chunks_up: 16
    storage.backlog.mem_limit: 16M

  plugins:
    - /fluent-bit/plugins/flb-filter_klogstitch.so

  pipeline:
    inputs:
      - name: tail
        path: /var/log/pods/kube-system_kube-apiserver-*/kube-apiserver/*.log, /var/log/pods/kube-system_etcd-*/etcd/*.log
        tag: kube-apiserver.*
        db: /fluent-bit/data/tail.db
        read_from_head: true
        refresh_interval: 2
        rotate_wait: 30
        buffer_chunk_size: 256K
        buffer_max_size: 8M
        skip_long_lines: true
        storage.type: filesystem

    filters:
      - name: klogstitch
        match: kube-apiserver.*
        incidents: on
        metrics_listen: 0.0.0.0:2021
        event_time: log
        add_fields: cluster=${CLUSTER_NAME},node=${NODE_NAME}

    # Put your output here: ../elasticsearch/output.yaml and ../loki/output.yaml have two, with the plugin that they load.
    # For Loki, also give the filter max_record_bytes: 32K.
    outputs:
      - name: stdout
        match: kube-apiserver.*
        format: json_lines
        json_date_key: '@timestamp'
        json_date_format: iso8601
