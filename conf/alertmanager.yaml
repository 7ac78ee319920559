# An Alertmanager config for alerts.yaml: one notification for one trouble.
# Copy the routes into your own, or try it as it is:
#
#   alertmanager --config.file=conf/alertmanager.yaml
route:
  receiver: on-call
  group_by: [cluster, alertname]
  routes:
    # Each API server that sees an incident has an alert of its own.
    - matchers: ['alertname = APIServerIncident']
      group_by: [cluster, kind, cause, subject]
      group_wait: 20s # long enough for a scrape of every node
      group_interval: 5m
    # With incidents: on, APIServerIncident says the same and names the cause. An inhibition
    # would not do: these count over five minutes, and so fire on after the incident.
    - matchers: ['alertname =~ "APIServer(Stalled|EtcdFull|EtcdClientErrors|RequestsTimingOut|RequestsRejected|RequestsFailing)"']
      receiver: nobody

receivers:
  - name: on-call
    webhook_configs:
      - url: http://127.0.0.1:5001/
  - name: nobody
