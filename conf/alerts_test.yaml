# Unit tests of alerts.yaml, for promtool test rules.
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: an incident names its cluster, node, cause, subject and next step
    interval: 1m
    external_labels: {cluster: fleet}
    input_series:
      - series: 'klogstitch_incident{instance="a", plugin="filter", cluster="prod", node="cp-1", kind="queue", cause="queue", subject="batch", severity="critical"}'
        values: 1 1 stale
      - series: 'klogstitch_incident{instance="a", plugin="filter", cluster="prod", node="cp-2", kind="etcd_errors", cause="storage", condition="etcd_corrupt", severity="critical"}'
        values: 1 1 stale
      - series: 'klogstitch_incident{instance="a", plugin="filter", node="cp-1", kind="client_load", cause="client", condition="list_storm", subject="agent", severity="warning"}'
        values: 1 1 stale
      - series: 'klogstitch_incident{instance="a", plugin="filter", node="cp-1", kind="storage_stall", cause="storage", condition="etcd_no_leader", severity="critical"}'
        values: 1 1 stale
      - series: 'klogstitch_incident{instance="a", plugin="filter", node="cp-1", kind="webhook", cause="webhook", subject="policy.example.com", severity="warning"}'
        values: 1 1 stale
      - series: 'klogstitch_incident{instance="a", plugin="filter", node="cp-1", kind="condition", condition="aggregated_api_down", subject="v1.example.com", severity="warning"}'
        values: 1 1 stale
      - series: 'klogstitch_incident{instance="a", plugin="filter", kind="timeouts", cause="other", severity="critical"}'
        values: 1 1 stale
      # The first again, as the other plugin sees it.
      - series: 'klogstitch_incident{instance="a", plugin="output", cluster="prod", node="cp-1", kind="queue", cause="queue", subject="batch", severity="critical"}'
        values: 1 1 stale
    alert_rule_test:
      - {eval_time: 0m, alertname: APIServerIncident}
      - eval_time: 1m
        alertname: APIServerIncident
        exp_alerts:
          - exp_labels: {instance: a, cluster: prod, node: cp-1, kind: queue, cause: queue, subject: batch, severity: critical}
            exp_annotations:
              summary: 'prod: queue on cp-1, cause queue: batch.'
              description: Slow down the client that fills the priority level, or give it a level of its own. The incident record has the evidence.
          - exp_labels: {instance: a, cluster: prod, node: cp-2, kind: etcd_errors, cause: storage, condition: etcd_corrupt, severity: critical}
            exp_annotations:
              summary: 'prod: etcd_corrupt on cp-2, cause storage.'
              description: Find the member that differs with etcdctl endpoint hashkv --cluster, and replace it or restore a snapshot. Only then clear the alarm. The incident record has the evidence.
          - exp_labels: {instance: a, node: cp-1, kind: client_load, cause: client, condition: list_storm, subject: agent, severity: warning}
            exp_annotations:
              summary: 'fleet: list_storm on cp-1, cause client: agent.'
              description: Slow that client down, or give it a priority level of its own. The incident record has the evidence.
          - exp_labels: {instance: a, node: cp-1, kind: storage_stall, cause: storage, condition: etcd_no_leader, severity: critical}
            exp_annotations:
              summary: 'fleet: etcd_no_leader on cp-1, cause storage.'
              description: Run etcdctl endpoint status --cluster, then check the members' processes, disks and network. The incident record has the evidence.
          - exp_labels: {instance: a, node: cp-1, kind: webhook, cause: webhook, subject: policy.example.com, severity: warning}
            exp_annotations:
              summary: 'fleet: webhook on cp-1, cause webhook: policy.example.com.'
              description: Check that webhook's service, pods and certificate. The incident record has the evidence.
          - exp_labels: {instance: a, node: cp-1, kind: condition, condition: aggregated_api_down, subject: v1.example.com, severity: warning}
            exp_annotations:
              summary: 'fleet: aggregated_api_down on cp-1: v1.example.com.'
              description: Run kubectl get apiservices, and check the pods behind the one that is unavailable. The incident record has the evidence.
          - exp_labels: {instance: a, kind: timeouts, cause: other, severity: critical}
            exp_annotations:
              summary: 'fleet: timeouts on a, cause unknown.'
              description: Check that etcd answers, since a frozen one logs nothing, then the API server's CPU and the webhooks. The incident record has the evidence.
      - {eval_time: 2m, alertname: APIServerIncident}

  - name: an incident that is info, or over at once, pages nobody
    interval: 1m
    input_series:
      - series: 'klogstitch_incident{instance="a", kind="restart", severity="info"}'
        values: 1+0x5
      - series: 'klogstitch_incident{instance="a", kind="storage_stall", cause="storage", severity="critical"}'
        values: _ 1 stale
    alert_rule_test:
      - {eval_time: 1m, alertname: APIServerIncident}
      - {eval_time: 2m, alertname: APIServerIncident}

  - name: the alert has no gap when the condition becomes known
    interval: 1m
    input_series:
      - series: 'klogstitch_incident{instance="a", kind="storage_stall", cause="storage", severity="critical"}'
        values: 1 1 stale
      - series: 'klogstitch_incident{instance="a", kind="etcd_errors", condition="etcd_unreachable", cause="storage", severity="critical"}'
        values: _ _ 1
    promql_expr_test:
      - expr: count(ALERTS{alertname="APIServerIncident", alertstate="firing", condition="etcd_unreachable"})
        eval_time: 2m
        exp_samples: [{labels: '{}', value: 1}]

  - name: two clusters whose nodes have one name stay apart
    interval: 1m
    input_series:
      - series: 'klogstitch_request_timeouts_total{cluster="prod", node="cp-1"}'
        values: 0+4x10
      - series: 'klogstitch_request_timeouts_total{cluster="test", node="cp-1"}'
        values: 0+1x10
    alert_rule_test:
      - eval_time: 10m
        alertname: APIServerRequestsTimingOut
        exp_alerts:
          - exp_labels: {severity: warning, cluster: prod, node: cp-1}
            exp_annotations:
              summary: 'prod: 20 requests on cp-1 timed out in five minutes.'
              description: The records of type timeout name them. Many resources point at etcd, writes alone at a webhook, one path at its client.

  - name: a stall counts though its series are new
    interval: 1m
    input_series:
      - series: 'klogstitch_lines_in_total{instance="a"}'
        values: 0+10x40
      - series: 'klogstitch_slow_request_duration_seconds_count{instance="a", bottleneck="storage", verb="PUT", resource="leases"}'
        values: _x10 9+0x30
      - series: 'klogstitch_slow_request_duration_seconds_count{instance="a", bottleneck="storage", verb="GET", resource="pods"}'
        values: _x10 8+0x30
      - series: 'klogstitch_slow_request_duration_seconds_count{instance="a", bottleneck="webhook", verb="GET", resource="pods"}'
        values: _x10 50+0x30
    alert_rule_test:
      - {eval_time: 9m, alertname: APIServerStorageSlow}
      - eval_time: 11m
        alertname: APIServerStorageSlow
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, bottleneck: storage}
            exp_annotations:
              summary: '17 requests on a waited for storage in five minutes.'
              description: Many resources at once point at etcd's disk or network; LISTs of one resource point at their client.
      - {eval_time: 17m, alertname: APIServerStorageSlow}

  - name: a few slow requests are no alert, and a later stall is
    interval: 1m
    input_series:
      - series: 'klogstitch_lines_in_total{instance="a"}'
        values: 0+10x40
      - series: 'klogstitch_slow_request_duration_seconds_count{instance="a", bottleneck="storage", verb="PUT", resource="leases"}'
        values: 0+1x20 40+20x10
    alert_rule_test:
      - {eval_time: 19m, alertname: APIServerStorageSlow}
      - eval_time: 28m
        alertname: APIServerStorageSlow
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, bottleneck: storage}
            exp_annotations:
              summary: '100 requests on a waited for storage in five minutes.'
              description: Many resources at once point at etcd's disk or network; LISTs of one resource point at their client.

  - name: old counts are no alert when scraping starts, or misses once
    interval: 1m
    input_series:
      - series: 'klogstitch_lines_in_total{instance="a"}'
        values: _x10 5+0x9 stale 5+0x10
      - series: 'klogstitch_webhook_failures_total{instance="a", webhook="w", failure="tls", fail_open="true"}'
        values: _x10 70+0x9 stale 70+0x10
    alert_rule_test:
      - {eval_time: 11m, alertname: APIServerWebhookFailingOpen}
      - {eval_time: 25m, alertname: APIServerWebhookFailingOpen}

  - name: a slow webhook
    interval: 1m
    input_series:
      - series: 'klogstitch_lines_in_total{instance="a"}'
        values: 0+10x40
      - series: 'klogstitch_slow_webhook_duration_seconds_count{instance="a", webhook="slow"}'
        values: _x10 6+0x20
      - series: 'klogstitch_slow_webhook_duration_seconds_count{instance="a", webhook="rare"}'
        values: _x10 1+0x20
    alert_rule_test:
      - eval_time: 11m
        alertname: APIServerWebhookSlow
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, webhook: slow}
            exp_annotations:
              summary: 'Webhook slow was called by 6 slow requests on a in five minutes.'
              description: Compare its latency with theirs, then check the load on its pods.
      - {eval_time: 17m, alertname: APIServerWebhookSlow}

  - name: the first failure that fails open
    interval: 1m
    input_series:
      - series: 'klogstitch_lines_in_total{instance="a"}'
        values: 0+10x40
      - series: 'klogstitch_webhook_failures_total{instance="a", webhook="w", failure="timeout", fail_open="true"}'
        values: _x10 1+0x20
    alert_rule_test:
      - {eval_time: 9m, alertname: APIServerWebhookFailingOpen}
      - eval_time: 11m
        alertname: APIServerWebhookFailingOpen
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, webhook: w, failure: timeout, fail_open: "true"}
            exp_annotations:
              summary: 'Webhook w fails open on a: timeout.'
              description: Requests are admitted without it. Check its service, pods and certificate.
      - {eval_time: 17m, alertname: APIServerWebhookFailingOpen}

  - name: failing closed pages only if it lasts, and never for denials
    interval: 1m
    input_series:
      - series: 'klogstitch_lines_in_total{instance="a"}'
        values: 0+10x40
      - series: 'klogstitch_webhook_failures_total{instance="a", webhook="w", failure="tls", fail_open="false"}'
        values: _x10 1+1x20
      - series: 'klogstitch_webhook_failures_total{instance="a", webhook="once", failure="tls", fail_open="false"}'
        values: _x10 1+0x20
      - series: 'klogstitch_webhook_failures_total{instance="a", webhook="policy", failure="denied", fail_open="unknown"}'
        values: _x10 1+5x20
    alert_rule_test:
      - {eval_time: 15m, alertname: APIServerWebhookFailingClosed}
      - eval_time: 16m
        alertname: APIServerWebhookFailingClosed
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, webhook: w, failure: tls, fail_open: "false"}
            exp_annotations:
              summary: 'Webhook w keeps failing on a: tls.'
              description: Requests that need it are refused. Check its service, pods and certificate.
      - {eval_time: 16m, alertname: APIServerWebhookFailingOpen}

  - name: a failing audit webhook warns, and does not page
    interval: 1m
    input_series:
      - series: 'klogstitch_webhook_failures_total{instance="a", webhook="audit", failure="dns", fail_open="unknown"}'
        values: 0+2x20
    alert_rule_test:
      - {eval_time: 16m, alertname: APIServerWebhookFailingClosed}
      - eval_time: 16m
        alertname: APIServerAuditWebhookFailing
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, webhook: audit, failure: dns, fail_open: unknown}
            exp_annotations:
              summary: 'The audit webhook of a fails: dns.'
              description: Audit events are lost, and in a blocking mode requests wait or fail. Check the receiver in webhook_url.

  - name: etcd client errors
    interval: 1m
    input_series:
      - series: 'klogstitch_etcd_client_errors_total{instance="a"}'
        values: 0+1x10 20+10x5
      - series: 'klogstitch_entries_total{instance="a", record_type="etcd_client"}' # the rest are compactions
        values: 0+100x20
    alert_rule_test:
      - {eval_time: 9m, alertname: APIServerEtcdClientErrors}
      - eval_time: 13m
        alertname: APIServerEtcdClientErrors
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, record_type: etcd_client}
            exp_annotations:
              summary: 'The etcd client on a reports failed calls.'
              description: The records of type etcd_client name the endpoint and the gRPC code.

  - name: one refused record
    interval: 1m
    input_series:
      - series: 'klogstitch_sink_refused_total{instance="a"}'
        values: 0+0x10 1+0x30
    alert_rule_test:
      - {eval_time: 9m, alertname: KlogstitchRecordsRefused}
      - eval_time: 12m
        alertname: KlogstitchRecordsRefused
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: 'The back end refused records of a, and they are lost.'
              description: Fluent Bit's log has the reasons.
      - {eval_time: 30m, alertname: KlogstitchRecordsRefused}

  - name: retries that last
    interval: 1m
    input_series:
      - series: 'klogstitch_sink_retries_total{instance="a"}'
        values: 0+2x30
    alert_rule_test:
      - {eval_time: 10m, alertname: KlogstitchSinkRetrying}
      - eval_time: 20m
        alertname: KlogstitchSinkRetrying
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: 'Deliveries from a have needed retries for 15 minutes.'
              description: The back end is down or overloaded. Fluent Bit's log has the error.

  - name: torn traces count as a share
    interval: 1m
    input_series:
      - series: 'klogstitch_records_incomplete_total{instance="a"}'
        values: 0+2x50
      - series: 'klogstitch_entries_total{instance="a", record_type="trace"}'
        values: 0+100x20 2004+4x29
    alert_rule_test:
      - {eval_time: 19m, alertname: KlogstitchTracesTorn}
      - eval_time: 45m
        alertname: KlogstitchTracesTorn
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: 'More than a tenth of the traces on a lack their start or their end.'
              description: Check that tail skips no long lines, that stream_keys tells writers apart, and flush_timeout.

  - name: a 40 s freeze of etcd pages once, though two logs show it
    interval: 1m
    input_series:
      - series: 'klogstitch_stall_seconds_total{instance="a", node="cp-1", name="klogstitch.0"}'
        values: 0 35+0x20
      - series: 'klogstitch_stall_seconds_total{instance="a", node="cp-1", name="audit"}'
        values: 0 40+0x20
      - series: 'klogstitch_request_timeouts_total{instance="a", node="cp-1", name="klogstitch.0"}'
        values: 0 30+0x20
      - series: 'klogstitch_conditions_total{instance="a", node="cp-1", name="klogstitch.0", condition="etcd_timeout"}'
        values: 0 50+0x20
    alert_rule_test:
      - {eval_time: 0m, alertname: APIServerStalled}
      - eval_time: 1m
        alertname: APIServerStalled
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, node: cp-1}
            exp_annotations:
              summary: 'Requests on cp-1 timed out or waited for storage for at least 40 s.'
              description: "Check etcd first: etcdctl endpoint status --cluster, then its process and its disk. A frozen etcd logs nothing. If it is healthy, run klogstitch report on the node's logs: a hanging webhook or a server without CPU also stalls requests."
      - {eval_time: 7m, alertname: APIServerStalled}
      - {eval_time: 11m, alertname: APIServerConditionPersists}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{severity="critical"})
        eval_time: 2m
        exp_samples: [{labels: '{alertname="APIServerStalled"}', value: 1}]

  - name: a short stall, or one from before the first scrape, does not page
    interval: 1m
    input_series:
      - series: 'klogstitch_stall_seconds_total{instance="a"}'
        values: 500+0x5 511+0x5 0+0x5
    alert_rule_test:
      - {eval_time: 1m, alertname: APIServerStalled}
      - {eval_time: 7m, alertname: APIServerStalled}
      - {eval_time: 13m, alertname: APIServerStalled}

  - name: a full etcd pages once
    interval: 1m
    input_series:
      - series: 'klogstitch_conditions_total{instance="a", node="cp-1", name="klogstitch.0", condition="etcd_full"}'
        values: 0 1 20+20x8 180+0x10
      - series: 'klogstitch_conditions_total{instance="a", node="cp-1", name="etcd", condition="etcd_full"}'
        values: 0 1+0x20
      - series: 'klogstitch_failed_responses_total{instance="a", node="cp-1", record_type="audit", status="500"}'
        values: 0+20x20
    alert_rule_test:
      - {eval_time: 0m, alertname: APIServerEtcdFull}
      - eval_time: 1m
        alertname: APIServerEtcdFull
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, node: cp-1}
            exp_annotations:
              summary: 'etcd is over its quota, and refuses the writes of cp-1.'
              description: Writes fail until its alarm is cleared. Run etcdctl compact and defrag, or raise --quota-backend-bytes, then etcdctl alarm disarm.
      - {eval_time: 17m, alertname: APIServerEtcdFull}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{severity="critical"})
        eval_time: 5m
        exp_samples: [{labels: '{alertname="APIServerEtcdFull"}', value: 1}]

  - name: timeouts
    interval: 1m
    input_series:
      - series: 'klogstitch_request_timeouts_total{instance="a"}'
        values: 0+1x10 14+4x10
    alert_rule_test:
      - {eval_time: 9m, alertname: APIServerRequestsTimingOut}
      - eval_time: 20m
        alertname: APIServerRequestsTimingOut
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: '20 requests on a timed out in five minutes.'
              description: The records of type timeout name them. Many resources point at etcd, writes alone at a webhook, one path at its client.

  - name: a request in both the audit log and a request line counts once
    interval: 1m
    input_series:
      - series: 'klogstitch_lines_in_total{instance="a"}'
        values: 0+10x40
      - series: 'klogstitch_rejected_responses_total{instance="a", record_type="audit"}'
        values: 0+1x10 14+4x10
      - series: 'klogstitch_rejected_responses_total{instance="a", record_type="request"}'
        values: 0+1x10 14+4x10
      - series: 'klogstitch_failed_responses_total{instance="a", record_type="audit", status="503"}'
        values: 0+1x10 13+3x10
      - series: 'klogstitch_failed_responses_total{instance="a", record_type="request", status="503"}'
        values: 0+1x10 13+3x10
      - series: 'klogstitch_slow_response_duration_seconds_count{instance="a", record_type="audit", verb="GET"}'
        values: _x18 35+0x10
      - series: 'klogstitch_slow_response_duration_seconds_count{instance="a", record_type="request", verb="GET"}'
        values: _x18 35+0x10
      - series: 'klogstitch_failed_responses_total{instance="a", record_type="audit", status="429"}'
        values: 0+50x21
    alert_rule_test:
      - {eval_time: 9m, alertname: APIServerRequestsRejected}
      - {eval_time: 9m, alertname: APIServerRequestsFailing}
      - {eval_time: 9m, alertname: APIServerRequestsSlow}
      - eval_time: 20m
        alertname: APIServerRequestsRejected
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: 'Flow control on a answered 20 requests with 429 in five minutes.'
              description: Group the records with status 429 by username, then slow that client down or give it a priority level of its own.
      - eval_time: 20m
        alertname: APIServerRequestsFailing
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: '15 requests on a got a 5xx in five minutes.'
              description: Group the records with status 500 or more by resource and err.
      - eval_time: 20m
        alertname: APIServerRequestsSlow
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: '35 requests on a took 500 ms or more in five minutes.'
              description: Group the audit or request records by bottleneck, resource and client, or run klogstitch report.

  - name: slow requests in the log of etcd
    interval: 1m
    input_series:
      - series: 'klogstitch_lines_in_total{instance="a"}'
        values: 0+10x40
      - series: 'klogstitch_slow_etcd_request_duration_seconds_sum{instance="a", op="Range"}'
        values: 0+1x20
      - series: 'klogstitch_slow_etcd_request_duration_seconds_sum{instance="a", op="Txn"}'
        values: _x10 24+0x20
    alert_rule_test:
      - {eval_time: 9m, alertname: APIServerEtcdSlow}
      - eval_time: 11m
        alertname: APIServerEtcdSlow
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: 'The slow requests of etcd on a took 29 s together in five minutes.'
              description: Query the slowest etcd keys. Many keys point at the disk or the network, one prefix at the client that lists it.
      - {eval_time: 17m, alertname: APIServerEtcdSlow}

  - name: conditions of which one line is enough
    interval: 1m
    input_series:
      - series: 'klogstitch_conditions_total{instance="a", condition="etcd_slow_disk"}'
        values: 0 1+0x10
      - series: 'klogstitch_conditions_total{instance="a", condition="etcd_no_leader"}'
        values: 0 1+0x10
      - series: 'klogstitch_conditions_total{instance="a", condition="decryption_failed"}'
        values: 0 1+0x10
      - series: 'klogstitch_conditions_total{instance="a", condition="certificate_expired"}'
        values: 0 1+0x10
      - series: 'klogstitch_conditions_total{instance="a", condition="leader_election_lost"}'
        values: 0 1+0x10
      - series: 'klogstitch_conditions_total{instance="a", condition="aggregated_api_down"}'
        values: 0 1+0x10
    alert_rule_test:
      - eval_time: 1m
        alertname: APIServerConditionLogged
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, condition: etcd_slow_disk}
            exp_annotations:
              summary: 'The logs of a state etcd_slow_disk.'
              description: Check the latency of etcd's disk, and what else writes to it.
          - exp_labels: {severity: warning, instance: a, condition: etcd_no_leader}
            exp_annotations:
              summary: 'The logs of a state etcd_no_leader.'
              description: Run etcdctl endpoint status --cluster, then check the members' disks and network.
          - exp_labels: {severity: warning, instance: a, condition: decryption_failed}
            exp_annotations:
              summary: 'The logs of a state decryption_failed.'
              description: Check the KMS, and that the encryption config still has the old keys.
          - exp_labels: {severity: warning, instance: a, condition: certificate_expired}
            exp_annotations:
              summary: 'The logs of a state certificate_expired.'
              description: Renew the certificate of condition_subject, or else a client's, and check the clocks.
          - exp_labels: {severity: warning, instance: a, condition: leader_election_lost}
            exp_annotations:
              summary: 'The logs of a state leader_election_lost.'
              description: "The lease in condition_subject was not renewed in time: check whether requests were slow."
      - {eval_time: 7m, alertname: APIServerConditionLogged}
      - {eval_time: 11m, alertname: APIServerConditionPersists}

  - name: conditions that must last
    interval: 1m
    input_series:
      - series: 'klogstitch_conditions_total{instance="a", condition="etcd_unreachable"}'
        values: 0+1x20
      - series: 'klogstitch_conditions_total{instance="a", condition="aggregated_api_down"}'
        values: 0+1x20
      - series: 'klogstitch_conditions_total{instance="a", condition="watch_cache_failing"}'
        values: 0+1x20
      - series: 'klogstitch_conditions_total{instance="a", condition="health_check_failed"}'
        values: 0+1x20
    alert_rule_test:
      - {eval_time: 9m, alertname: APIServerConditionPersists}
      - eval_time: 12m
        alertname: APIServerConditionPersists
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, condition: etcd_unreachable}
            exp_annotations:
              summary: 'The logs of a keep stating etcd_unreachable.'
              description: Run etcdctl endpoint health against the address in condition_subject.
          - exp_labels: {severity: warning, instance: a, condition: aggregated_api_down}
            exp_annotations:
              summary: 'The logs of a keep stating aggregated_api_down.'
              description: Run kubectl get apiservices, and check the pods behind the one that is unavailable.
          - exp_labels: {severity: warning, instance: a, condition: watch_cache_failing}
            exp_annotations:
              summary: 'The logs of a keep stating watch_cache_failing.'
              description: Check the stored objects and the conversion webhook of the resource in condition_subject.
          - exp_labels: {severity: warning, instance: a, condition: health_check_failed}
            exp_annotations:
              summary: 'The logs of a keep stating health_check_failed.'
              description: Run kubectl get --raw '/readyz?verbose' against that node.

  - name: a back end that takes nothing, until the buffer is full
    interval: 1m
    input_series:
      - series: 'fluentbit_output_retries_total{instance="a", name="klogstitch.0"}'
        values: 0+0x5 2+2x25
      - series: 'fluentbit_output_proc_records_total{instance="a", name="klogstitch.0"}'
        values: 0+100x5 500+0x25
      - series: 'fluentbit_output_dropped_records_total{instance="a", name="klogstitch.0"}'
        values: 0+0x24 90+0x5
      - series: 'fluentbit_output_retries_total{instance="a", name="klogstitch-flaky"}'
        values: 0+1x30
      - series: 'fluentbit_output_proc_records_total{instance="a", name="klogstitch-flaky"}'
        values: 0+100x30
      - series: 'fluentbit_output_retries_total{instance="a", name="es.0"}'
        values: 0+1x30
      - series: 'fluentbit_output_dropped_records_total{instance="a", name="es.0"}'
        values: 0+1x30
    alert_rule_test:
      - {eval_time: 12m, alertname: KlogstitchBackEndFailing}
      - eval_time: 16m
        alertname: KlogstitchBackEndFailing
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, name: klogstitch.0}
            exp_annotations:
              summary: 'Output klogstitch.0 on a has delivered nothing for ten minutes.'
              description: The pod stays ready, and keeps the records until its buffer is full. Fluent Bit's log has the error.
      - {eval_time: 24m, alertname: KlogstitchRecordsDropped}
      - eval_time: 26m
        alertname: KlogstitchRecordsDropped
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, name: klogstitch.0}
            exp_annotations:
              summary: 'Fluent Bit on a dropped records of output klogstitch.0, and they are lost.'
              description: Its buffer is full, it ran out of retries, or a stock output got an answer that it does not retry. Its log says which.
