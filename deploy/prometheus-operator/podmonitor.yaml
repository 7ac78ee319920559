apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: klogstitch
  namespace: klogstitch
spec:
  selector: {} # every pod of the namespace, since Kustomize and each chart label theirs differently
  podMetricsEndpoints:
    - port: metrics
      interval: 15s # an incident's gauge is there only while it is open
      honorLabels: true # an incident names its own cluster and node
    - port: output-metrics
      honorLabels: true
    # Fluent Bit's own metrics know neither.
    - port: http
      path: /api/v2/metrics/prometheus
      relabelings:
        - {sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node}
        - {sourceLabels: [__meta_kubernetes_pod_annotation_klogstitch_cluster], targetLabel: cluster}
