apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: klogstitch
spec:
  template:
    metadata:
      annotations:
        # The cluster's name, for records and metrics. An annotation, so that a scrape can read it too.
        klogstitch/cluster: ''
    spec:
      # Installers give this label different values, which a nodeSelector cannot match.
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
      # A node under pressure is when these logs matter.
      priorityClassName: system-node-critical
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: fluent-bit
          image: klogstitch:local # a placeholder: build the image and set its name
          args:
            - --config=/fluent-bit/etc/conf/fluent-bit.yaml
          env:
            - name: CLUSTER_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['klogstitch/cluster']
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          envFrom:
            - configMapRef:
                name: klogstitch-output
            - secretRef:
                name: klogstitch-output
                optional: true
          ports:
            - {name: http, containerPort: 2020}
            - {name: metrics, containerPort: 2021}
          # Neither probe fails while the back end is down: the alert KlogstitchBackEndFailing tells.
          livenessProbe:
            httpGet: {path: /, port: http}
            timeoutSeconds: 5
            failureThreshold: 12
          readinessProbe:
            httpGet: {path: /api/v1/health, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {cpu: 500m, memory: 256Mi}
          securityContext:
            # Root owns the logs, so reading them takes its uid but none of its capabilities.
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: config, mountPath: /fluent-bit/etc/conf, readOnly: true}
            - {name: pod-logs, mountPath: /var/log/pods, readOnly: true}
            - {name: state, mountPath: /var/lib/klogstitch}
      volumes:
        - name: config
          configMap:
            name: klogstitch
        - name: pod-logs
          hostPath: {path: /var/log/pods, type: Directory}
        # Tail's positions and the disk buffer outlive the pod.
        - name: state
          hostPath: {path: /var/lib/klogstitch, type: DirectoryOrCreate}
