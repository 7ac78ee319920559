# A harmless incident, for docs/start.md: a webhook whose Service does not exist.
# It is called only for a ConfigMap named drill in the namespace klogstitch.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: klogstitch-drill
webhooks:
  - name: drill.klogstitch.example
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service: {namespace: klogstitch, name: drill}
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: klogstitch}
    rules:
      - {operations: [CREATE], apiGroups: [''], apiVersions: [v1], resources: [configmaps], scope: Namespaced}
    matchConditions:
      - {name: drill, expression: request.name == 'drill'}
