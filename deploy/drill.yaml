# A harmless incident, for docs/start.md: a webhook whose Service does not exist.
# It is called only for a namespace that has, or is to get, the label below.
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
    objectSelector:
      matchLabels: {klogstitch.example/drill: 'yes'}
    rules:
      - {operations: [UPDATE], apiGroups: [''], apiVersions: [v1], resources: [namespaces]}
