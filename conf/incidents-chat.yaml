# Incidents alone to a chat's incoming webhook, as {"text": "…"}, which is what Slack
# and Mattermost take. Set the http output's address. In the checkout, after make build:
#
#   fluent-bit -c conf/incidents-chat.yaml
#
# The samples are old, so they are printed and send nothing. To add this to your own
# config, copy the last two filters and the http output. No other output may match chat.
# With nest_under, put its key before record_type, incident and message.
service:
  flush: 1
  scheduler.cap: 30 # the longest wait between retries, in seconds

plugins:
  - bin/flb-filter_klogstitch.so

pipeline:
  inputs:
    - name: tail
      path: testdata/samples/*.log
      tag: kube-apiserver.* # a tag for each file, so that their lines never mix
      read_from_head: true
      buffer_max_size: 8M

  filters:
    - name: klogstitch
      match: kube-apiserver.*
      incidents: on
      add_fields: cluster=prod,node=cp-1

    - name: rewrite_tag
      match: kube-apiserver.*
      rule: $record_type ^incident$ chat true # true: the other outputs still get it

    - name: lua
      match: chat
      call: to_chat
      code: |
        -- An incident record has the time of its latest sign. A request that hangs is
        -- logged after a minute; what is older than two comes from an old log.
        local max_age = 120
        local said = {} -- by id: what the chat last heard of each open incident

        -- Clients choose some of these words. In a code block and escaped, they can
        -- neither mention anyone nor make a link.
        local escapes = {['&'] = '&amp;', ['<'] = '&lt;', ['>'] = '&gt;', ['`'] = "'", ['"'] = '\\"', ['\\'] = '\\\\'}
        local function escape(text)
          return (text:gsub('%c', ' '):gsub('.', escapes))
        end

        function to_chat(tag, time, record)
          local incident = record.incident
          local verdict = table.concat({incident.severity, incident.kind, incident.cause or '', incident.subject or ''}, ' ')
          local before, closed = said[incident.id], incident.state == 'closed'
          local old = not before and os.time() - time > max_age
          local reminder = before == verdict and not closed
          if old or reminder then
            return -1, time, record
          end
          said[incident.id] = not closed and verdict or nil

          local place = (record.cluster and record.cluster .. '/' or '') .. (record.node or 'kube-apiserver')
          local text = escape(string.format('[%s, %s] %s: %s', incident.state, incident.severity, place, record.message))
          if not closed and incident.next and incident.next[1] then
            text = text .. '\\nNext: ' .. escape(incident.next[1])
          end
          return 2, time, {body = '{"text":"```\\n' .. text .. '\\n```"}', headers = {['Content-Type'] = 'application/json'}}
        end

  outputs:
    # One request for each message. Of messages in one flush, Fluent Bit heeds only the
    # last one's answer, so another may be lost or sent twice: page with conf/alerts.yaml.
    - name: http
      match: chat
      host: 127.0.0.1
      port: 8065
      uri: /hooks/secret # from a Secret: ${CHAT_WEBHOOK_PATH}
      # tls: on
      body_key: $body
      headers_key: $headers
      retry_limit: 10

    - name: stdout
      match: kube-apiserver.*
      format: json_lines
