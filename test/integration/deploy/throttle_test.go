//go:build integration

// Applies the FlowSchema that a finding suggests to a real API server.

package deploy

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"klogstitch.example/klogstitch/test/internal/project"
	"klogstitch.example/klogstitch/test/packaging"
)

const stormUser, stormPath = "system:serviceaccount:shop:agent", "/api/v1/configmaps"

func suggestedManifests(t *testing.T) (m manifests) {
	var log strings.Builder
	for n := range 100 {
		start := time.Unix(1_790_000_000, 0).UTC().Add(time.Duration(n) * 100 * time.Millisecond)
		fmt.Fprintf(&log, `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"%d","stage":"ResponseComplete","requestURI":%q,"verb":"list",`+
			`"user":{"username":%q},"userAgent":"agent/v1","responseStatus":{"code":200},"requestReceivedTimestamp":%q,"stageTimestamp":%q}`+"\n",
			n, stormPath, stormUser, start.Format(time.RFC3339Nano), start.Add(time.Second).Format(time.RFC3339Nano))
	}
	var report struct{ Findings []struct{ Next []string } }
	path := filepath.Join(t.TempDir(), "audit.log")
	packaging.WriteFile(t, path, log.String())
	check(t, json.Unmarshal([]byte(run(t, "", nil, project.CLI(t), "report", "--format=json", path)), &report))
	next := report.Findings[0].Next
	var list struct{ Items []json.RawMessage }
	check(t, json.Unmarshal([]byte(run(t, "", nil, "sh", "-c", strings.TrimSuffix(next[len(next)-1], " | kubectl apply -f -"))), &list))
	for _, item := range list.Items {
		m = append(m, parseManifests(t, string(item))...)
	}
	return m
}

// storm sends many LISTs at once, and returns how many flow control refused.
func (s *apiServer) storm(t *testing.T, user string) int64 {
	var refused atomic.Int64
	var clients sync.WaitGroup
	for range 150 {
		clients.Go(func() {
			request, _ := http.NewRequest(http.MethodGet, s.url+stormPath, nil) // the address is well-formed
			request.Header = http.Header{"Authorization": {"Bearer " + token}, "Impersonate-User": {user}}
			response, err := s.client.Do(request)
			if err != nil {
				t.Error(err)
				return
			}
			defer response.Body.Close()
			_, _ = io.Copy(io.Discard, response.Body) // only the status matters
			if response.StatusCode == http.StatusTooManyRequests {
				refused.Add(1)
			} else if response.StatusCode != http.StatusOK {
				t.Error(response.Status)
			}
		})
	}
	clients.Wait()
	return refused.Load()
}

func TestTheSuggestedFlowSchemaHoldsTheStormBack(t *testing.T) {
	server := startAPIServer(t)
	server.apply(t, parseManifests(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: agents},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}, subjects: [{kind: Group, name: "system:serviceaccounts"}]}`))
	for n := range 20 {
		server.mustCall(t, http.MethodPost, "/api/v1/namespaces/kube-system/configmaps",
			fmt.Appendf(nil, `{"metadata":{"name":"c%d"},"data":{"a":%q}}`, n, strings.Repeat("a", 200<<10)))
	}
	if refused := server.storm(t, stormUser); refused > 0 {
		t.Fatalf("%d were refused before", refused)
	}
	server.apply(t, suggestedManifests(t))
	project.Eventually(t, "a 429", time.Minute, func() bool { return server.storm(t, stormUser) > 0 })
	if refused := server.storm(t, "system:serviceaccount:shop:other"); refused > 0 {
		t.Errorf("%d of another account's were refused", refused)
	}
}
