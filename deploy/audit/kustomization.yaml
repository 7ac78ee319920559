# Also reads the audit log, keeps its slow and failed requests, and counts all by client.
# To send the records to a back end, name this folder in place of ../base in that overlay.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: klogstitch
resources:
  - ../base
configMapGenerator:
  - name: klogstitch
    behavior: merge
    files:
      - audit.yaml
patches:
  - target: {kind: DaemonSet}
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/args/0
        value: --config=/fluent-bit/etc/conf/audit.yaml
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: audit-log, mountPath: /var/log/kubernetes/audit, readOnly: true}
      # The folder of the API server's --audit-log-path, on the node.
      - op: add
        path: /spec/template/spec/volumes/-
        value: {name: audit-log, hostPath: {path: /var/log/kubernetes/audit, type: Directory}}
