# Values for the official fluent-bit chart. Fluent Bit's image stays as it is:
# an init container copies the plugins in.
initContainers:
  - name: klogstitch
    image: klogstitch-plugins:local # a placeholder: build the image and set its name
    resources:
      requests: {cpu: 50m, memory: 64Mi}
      limits: {cpu: 500m, memory: 64Mi}
    securityContext:
      runAsNonRoot: true
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities:
        drop: [ALL]
    volumeMounts:
      - {name: plugins, mountPath: /target}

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
serviceAccount:
  automountServiceAccountToken: false
podSecurityContext:
  seccompProfile:
    type: RuntimeDefault
securityContext:
  runAsUser: 0
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
livenessProbe:
  timeoutSeconds: 5
  failureThreshold: 12
extraPorts:
  - {name: metrics, port: 2021, containerPort: 2021, protocol: TCP}
testFramework:
  enabled: false

daemonSetVolumes:
  - name: plugins
    emptyDir: {}
  - name: pod-logs
    hostPath: {path: /var/log/pods, type: Directory}
  - name: state
    hostPath: {path: /var/lib/klogstitch, type: DirectoryOrCreate}
daemonSetVolumeMounts:
  - {name: plugins, mountPath: /fluent-bit/plugins, readOnly: true}
  - {name: pod-logs, mountPath: /var/log/pods, readOnly: true}
  - {name: state, mountPath: /var/lib/klogstitch}

args:
  - --config=/fluent-bit/etc/conf/fluent-bit.yaml
config:
  extraFiles:
    # ../base/fluent-bit.yaml explains these settings.
    fluent-bit.yaml: |
      service:
        flush: 1
        grace: 20
        http_server: true
        http_listen: 0.0.0.0
        http_port: 2020
        health_check: true
        scheduler.cap: 60
        storage.path: /var/lib/klogstitch/buffer
        storage.max_chunks_up: 16
        storage.backlog.mem_limit: 16M

      plugins:
        - /fluent-bit/plugins/flb-filter_klogstitch.so

      pipeline:
        inputs:
          - name: tail
            path: /var/log/pods/kube-system_kube-apiserver-*/kube-apiserver/*.log, /var/log/pods/kube-system_etcd-*/etcd/*.log
            tag: kube-apiserver.*
            db: /var/lib/klogstitch/tail.db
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
