# Prometheus rules for klogstitch's metrics. docs/metrics.md says what each means.
# Test them with: promtool test rules conf/alerts_test.yaml
groups:
  - name: klogstitch-incidents
    interval: 15s
    rules:
      # The severity is the gauge's. The wait lets the cause settle. It does not filter
      # short troubles: an incident stays open for over a minute after its last sign.
      # With "for", the alert would end and wait again whenever the condition becomes known.
      - alert: APIServerIncident
        expr: |
          max without (plugin, name) (klogstitch_incident{severity!="info"})
            and ignoring (plugin, name, kind, condition) klogstitch_incident offset 15s
        annotations:
          summary: >-
            {{ with or $labels.cluster $externalLabels.cluster }}{{ . }}: {{ end }}{{ or $labels.condition $labels.kind }}
            on {{ or $labels.node $labels.instance }}
            {{- with $labels.cause }}, cause {{ if eq . "other" }}unknown{{ else }}{{ . }}{{ end }}{{ end }}
            {{- with $labels.subject }}: {{ . }}{{ end }}.
          # A condition tells more than a kind. For a client's load, it is the pattern.
          description: >-
            {{ $is := or $labels.condition $labels.kind }}
            {{- if eq $is "etcd_corrupt" }}Find the member that differs with etcdctl endpoint hashkv --cluster, and replace it or restore a snapshot. Only then clear the alarm.
            {{- else if eq $is "etcd_full" }}Run etcdctl compact and defrag, or raise --quota-backend-bytes, then etcdctl alarm disarm.
            {{- else if eq $is "etcd_slow_disk" "etcd_slow_compaction" }}Check the latency of etcd's disk, and what else writes to it.
            {{- else if eq $is "etcd_defrag" }}A member serves nothing while it defragments: do one at a time, when the cluster is quiet.
            {{- else if eq $is "etcd_clock_drift" }}Check the time synchronisation on each control-plane node.
            {{- else if eq $is "datastore_slow" }}Check the disk and the load of the database behind kine.
            {{- else if eq $is "out_of_memory" }}Look for large LISTs just before it, and raise the memory of the machine or the pod.
            {{- else if eq $is "decryption_failed" }}Check the KMS, and that the encryption config still has the old keys.
            {{- else if eq $is "certificate_expired" }}Run kubeadm certs check-expiration, renew the certificate, and check the clocks.
            {{- else if eq $is "aggregated_api_down" }}Run kubectl get apiservices, and check the pods behind the one that is unavailable.
            {{- else if eq $is "watch_cache_failing" }}Check the stored objects and the conversion webhook of that resource.
            {{- else if eq $is "health_check_failed" }}Run kubectl get --raw '/readyz?verbose' against that node.
            {{- else if eq $is "leader_election_lost" }}A lease was not renewed in time: check whether requests were slow.
            {{- else if eq $is "request_too_large" }}The server is well. Have that client store less in one object.
            {{- else if eq $is "watchers_too_slow" }}Find who changes that resource so often, and check the CPU and network of its watchers.
            {{- else if eq $is "denied_loop" }}Renew that client's credentials, grant the permission, or stop it.
            {{- else if eq $is "object_flood" }}Stop that client before etcd is full, and set a ResourceQuota on what it creates.
            {{- else if eq $is "queue" }}Slow down the client that fills the priority level, or give it a level of its own.
            {{- else if eq $labels.kind "client_load" "client_lists" }}Slow that client down, or give it a priority level of its own.
            {{- else if or (eq $labels.cause "storage") (match "^etcd_" $is) }}Run etcdctl endpoint status --cluster, then check the members' processes, disks and network.
            {{- else if eq $is "webhook" }}Check that webhook's service, pods and certificate.
            {{- else if eq $is "slow_auth" }}Check the webhook or the provider that does the {{ $labels.cause }}.
            {{- else if eq $is "server_stall" }}Check the API server's CPU: throttling by its limit, swapping, or a paused machine.
            {{- else if eq $is "slow_response" }}Check whether the answer is very large, or its client slow to read.
            {{- else if eq $is "restart" "crash" }}Read the API server's last lines, and the kubelet's log for a failed probe or an OOM kill.
            {{- else if eq $is "server_errors" }}Group the records with status 500 or more by resource and err.
            {{- else }}Check that etcd answers, since a frozen one logs nothing, then the API server's CPU and the webhooks.{{ end }}
            The incident record has the evidence.

  - name: klogstitch-apiserver
    rules:
      # A series appears with its first event, which increase() cannot see. So a
      # series that was not there five minutes ago, when its target was, counts whole.
      - record: klogstitch:slow_requests:increase5m
        expr: |
          sum without (verb, resource) (
            (klogstitch_slow_request_duration_seconds_count unless klogstitch_slow_request_duration_seconds_count offset 5m)
              and ignoring (verb, resource, bottleneck) klogstitch_lines_in_total offset 5m
            or increase(klogstitch_slow_request_duration_seconds_count[5m])
          )
      - record: klogstitch:slow_webhook_calls:increase5m
        expr: |
          (klogstitch_slow_webhook_duration_seconds_count unless klogstitch_slow_webhook_duration_seconds_count offset 5m)
            and ignoring (webhook) klogstitch_lines_in_total offset 5m
          or increase(klogstitch_slow_webhook_duration_seconds_count[5m])
      - record: klogstitch:webhook_failures:increase5m
        expr: |
          (klogstitch_webhook_failures_total unless klogstitch_webhook_failures_total offset 5m)
            and ignoring (webhook, failure, fail_open) klogstitch_lines_in_total offset 5m
          or increase(klogstitch_webhook_failures_total[5m])
      # Audit events and request lines report the same requests: max counts them once.
      - record: klogstitch:slow_responses:increase5m
        expr: |
          max without (plugin, name, record_type) (sum without (verb, resource, bottleneck) (
            (klogstitch_slow_response_duration_seconds_count unless klogstitch_slow_response_duration_seconds_count offset 5m)
              and ignoring (verb, resource, bottleneck, record_type) klogstitch_lines_in_total offset 5m
            or increase(klogstitch_slow_response_duration_seconds_count[5m])
          ))
      - record: klogstitch:slow_etcd_seconds:increase5m
        expr: |
          max without (plugin, name) (sum without (op) (
            (klogstitch_slow_etcd_request_duration_seconds_sum unless klogstitch_slow_etcd_request_duration_seconds_sum offset 5m)
              and ignoring (op) klogstitch_lines_in_total offset 5m
            or increase(klogstitch_slow_etcd_request_duration_seconds_sum[5m])
          ))

      # The two pages go by counters that start at 0, and are one alert for a node,
      # however many of its logs show the trouble. increase() would extrapolate the wait.
      - alert: APIServerStalled
        expr: max without (plugin, name) (klogstitch_stall_seconds_total - min_over_time(klogstitch_stall_seconds_total[5m])) >= 20
        labels: {severity: critical}
        annotations:
          summary: '{{ with $labels.cluster }}{{ . }}: {{ end }}Requests on {{ or $labels.node $labels.instance }} timed out or waited for storage for at least {{ $value | printf "%.0f" }} s.'
          description: >-
            Check etcd first: etcdctl endpoint status --cluster, then its process and its disk. A frozen etcd logs nothing.
            If it is healthy, run klogstitch report on the node's logs: a hanging webhook or a server without CPU also stalls requests.

      - alert: APIServerEtcdFull
        expr: max without (plugin, name, condition) (increase(klogstitch_conditions_total{condition="etcd_full"}[5m])) > 0
        labels: {severity: critical}
        annotations:
          summary: '{{ with $labels.cluster }}{{ . }}: {{ end }}etcd is over its quota, and refuses the writes of {{ or $labels.node $labels.instance }}.'
          description: >-
            Writes fail until its alarm is cleared. Run etcdctl compact and defrag, or raise --quota-backend-bytes,
            then etcdctl alarm disarm.

      - alert: APIServerRequestsTimingOut
        expr: max without (plugin, name) (increase(klogstitch_request_timeouts_total[5m])) >= 10
        labels: {severity: warning}
        annotations:
          summary: '{{ with $labels.cluster }}{{ . }}: {{ end }}{{ $value | printf "%.0f" }} requests on {{ or $labels.node $labels.instance }} timed out in five minutes.'
          description: The records of type timeout name them. Many resources point at etcd, writes alone at a webhook, one path at its client.

      - alert: APIServerRequestsRejected
        expr: max without (plugin, name, record_type) (increase(klogstitch_rejected_responses_total[5m])) >= 10
        labels: {severity: warning}
        annotations:
          summary: '{{ with $labels.cluster }}{{ . }}: {{ end }}Flow control on {{ or $labels.node $labels.instance }} answered {{ $value | printf "%.0f" }} requests with 429 in five minutes.'
          description: Group the records with status 429 by username, then slow that client down or give it a priority level of its own.

      - alert: APIServerRequestsFailing
        expr: max without (plugin, name, record_type) (sum without (status) (increase(klogstitch_failed_responses_total{status!="429"}[5m]))) >= 10
        labels: {severity: warning}
        annotations:
          summary: '{{ with $labels.cluster }}{{ . }}: {{ end }}{{ $value | printf "%.0f" }} requests on {{ or $labels.node $labels.instance }} got a 5xx in five minutes.'
          description: Group the records with status 500 or more by resource and err.

      - alert: APIServerRequestsSlow
        expr: klogstitch:slow_responses:increase5m >= 30
        labels: {severity: warning}
        annotations:
          summary: '{{ with $labels.cluster }}{{ . }}: {{ end }}{{ $value | printf "%.0f" }} requests on {{ or $labels.node $labels.instance }} took 500 ms or more in five minutes.'
          description: Group the audit or request records by bottleneck, resource and client, or run klogstitch report.

      - alert: APIServerEtcdSlow
        expr: klogstitch:slow_etcd_seconds:increase5m >= 20
        labels: {severity: warning}
        annotations:
          summary: '{{ with $labels.cluster }}{{ . }}: {{ end }}The slow requests of etcd on {{ or $labels.node $labels.instance }} took {{ $value | printf "%.0f" }} s together in five minutes.'
          description: Query the slowest etcd keys. Many keys point at the disk or the network, one prefix at the client that lists it.

      - alert: APIServerConditionLogged
        expr: |
          max without (plugin, name) (increase(klogstitch_conditions_total{
            condition=~"etcd_no_leader|etcd_leader_changed|etcd_slow_disk|decryption_failed|certificate_expired|leader_election_lost"}[5m])) > 0
        labels: {severity: warning}
        annotations:
          summary: '{{ with $labels.cluster }}{{ . }}: {{ end }}The logs of {{ or $labels.node $labels.instance }} state {{ $labels.condition }}.'
          description: >-
            {{ if eq $labels.condition "etcd_slow_disk" }}Check the latency of etcd's disk, and what else writes to it.
            {{- else if match "^etcd_" $labels.condition }}Run etcdctl endpoint status --cluster, then check the members' disks and network.
            {{- else if eq $labels.condition "decryption_failed" }}Check the KMS, and that the encryption config still has the old keys.
            {{- else if eq $labels.condition "certificate_expired" }}Renew the certificate of condition_subject, or else a client's, and check the clocks.
            {{- else }}The lease in condition_subject was not renewed in time: check whether requests were slow.{{ end }}

      # These come and go with every rollout.
      - alert: APIServerConditionPersists
        expr: |
          max without (plugin, name) (increase(klogstitch_conditions_total{
            condition=~"etcd_unreachable|etcd_timeout|watch_cache_failing|aggregated_api_down|health_check_failed"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ with $labels.cluster }}{{ . }}: {{ end }}The logs of {{ or $labels.node $labels.instance }} keep stating {{ $labels.condition }}.'
          description: >-
            {{ if match "^etcd_" $labels.condition }}Run etcdctl endpoint health against the address in condition_subject.
            {{- else if eq $labels.condition "aggregated_api_down" }}Run kubectl get apiservices, and check the pods behind the one that is unavailable.
            {{- else if eq $labels.condition "watch_cache_failing" }}Check the stored objects and the conversion webhook of the resource in condition_subject.
            {{- else }}Run kubectl get --raw '/readyz?verbose' against that node.{{ end }}

      - alert: APIServerStorageSlow
        expr: klogstitch:slow_requests:increase5m{bottleneck="storage"} >= 10
        labels: {severity: warning}
        annotations:
          summary: '{{ with $labels.cluster }}{{ . }}: {{ end }}{{ $value | printf "%.0f" }} requests on {{ or $labels.node $labels.instance }} waited for storage in five minutes.'
          description: Many resources at once point at etcd's disk or network; LISTs of one resource point at their client.

      - alert: APIServerWebhookSlow
        expr: klogstitch:slow_webhook_calls:increase5m >= 5
        labels: {severity: warning}
        annotations:
          summary: '{{ with $labels.cluster }}{{ . }}: {{ end }}Webhook {{ $labels.webhook }} was called by {{ $value | printf "%.0f" }} slow requests on {{ or $labels.node $labels.instance }} in five minutes.'
          description: Compare its latency with theirs, then check the load on its pods.

      - alert: APIServerWebhookFailingOpen
        expr: klogstitch:webhook_failures:increase5m{fail_open="true"} > 0
        labels: {severity: warning}
        annotations:
          summary: '{{ with $labels.cluster }}{{ . }}: {{ end }}Webhook {{ $labels.webhook }} fails open on {{ or $labels.node $labels.instance }}: {{ $labels.failure }}.'
          description: Requests are admitted without it. Check its service, pods and certificate.

      # A denial is the webhook at work, and a canceled call is a client that left.
      - alert: APIServerWebhookFailingClosed
        expr: klogstitch:webhook_failures:increase5m{webhook!="audit", fail_open!="true", failure!~"denied|canceled"} > 0
        for: 6m
        labels: {severity: critical}
        annotations:
          summary: '{{ with $labels.cluster }}{{ . }}: {{ end }}Webhook {{ or $labels.webhook "for CRD conversion" }} keeps failing on {{ or $labels.node $labels.instance }}: {{ $labels.failure }}.'
          description: Requests that need it are refused. Check its service, pods and certificate.

      - alert: APIServerAuditWebhookFailing
        expr: klogstitch:webhook_failures:increase5m{webhook="audit"} > 0
        labels: {severity: warning}
        annotations:
          summary: '{{ with $labels.cluster }}{{ . }}: {{ end }}The audit webhook of {{ or $labels.node $labels.instance }} fails: {{ $labels.failure }}.'
          description: Audit events are lost, and in a blocking mode requests wait or fail. Check the receiver in webhook_url.

      - alert: APIServerEtcdClientErrors
        expr: increase(klogstitch_etcd_client_errors_total[5m]) >= 10
        labels: {severity: warning, record_type: etcd_client}
        annotations:
          summary: '{{ with $labels.cluster }}{{ . }}: {{ end }}The etcd client on {{ or $labels.node $labels.instance }} reports failed calls.'
          description: The records of type etcd_client name the endpoint and the gRPC code.

  - name: klogstitch-health
    rules:
      - alert: KlogstitchRecordsRefused
        expr: increase(klogstitch_sink_refused_total[15m]) > 0
        labels: {severity: critical}
        annotations:
          summary: '{{ with $labels.cluster }}{{ . }}: {{ end }}The back end refused records of {{ or $labels.node $labels.instance }}, and they are lost.'
          description: Fluent Bit's log has the reasons.

      - alert: KlogstitchSinkRetrying
        expr: increase(klogstitch_sink_retries_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ with $labels.cluster }}{{ . }}: {{ end }}Deliveries from {{ or $labels.node $labels.instance }} have needed retries for 15 minutes.'
          description: The back end is down or overloaded. Fluent Bit's log has the error.

      # From Fluent Bit's own metrics, so that it also covers stock outputs and a buffer that overflows.
      - alert: KlogstitchBackEndFailing
        expr: |
          increase(fluentbit_output_retries_total{name=~"klogstitch.*"}[5m]) > 0
          unless increase(fluentbit_output_proc_records_total[5m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ with $labels.cluster }}{{ . }}: {{ end }}Output {{ $labels.name }} on {{ or $labels.node $labels.instance }} has delivered nothing for ten minutes.'
          description: The pod stays ready, and keeps the records until its buffer is full. Fluent Bit's log has the error.

      - alert: KlogstitchRecordsDropped
        expr: increase(fluentbit_output_dropped_records_total{name=~"klogstitch.*"}[15m]) > 0
        labels: {severity: critical}
        annotations:
          summary: '{{ with $labels.cluster }}{{ . }}: {{ end }}Fluent Bit on {{ or $labels.node $labels.instance }} dropped records of output {{ $labels.name }}, and they are lost.'
          description: Its buffer is full, it ran out of retries, or a stock output got an answer that it does not retry. Its log says which.

      - alert: KlogstitchTracesTorn
        expr: |
          increase(klogstitch_records_incomplete_total[15m]) >= 10
          and increase(klogstitch_records_incomplete_total[15m])
            > ignoring (record_type) 0.1 * increase(klogstitch_entries_total{record_type="trace"}[15m])
        labels: {severity: warning}
        annotations:
          summary: '{{ with $labels.cluster }}{{ . }}: {{ end }}More than a tenth of the traces on {{ or $labels.node $labels.instance }} lack their start or their end.'
          description: Check that tail skips no long lines, that stream_keys tells writers apart, and flush_timeout.
