//go:build integration

// conf/filter-shared.yaml: one index for our records and other pods' events.

package delivery

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"klogstitch.example/klogstitch/test/internal/backends"
	"klogstitch.example/klogstitch/test/internal/fluentbit"
	"klogstitch.example/klogstitch/test/internal/project"
)

const sharedIndex, serverPod, otherPod = "fluent-bit", "kube-apiserver-", "pay-"

// sendPod ships one pod's log, until the index has so many documents that match query.
func sendPod(t *testing.T, server *backends.OpenSearch, pod, query string, count int, changes ...string) {
	t.Helper()
	host := runConfig(t, "filter-shared", append(changes, "9200", server.Port, "path: testdata/containers/", "path: testdata/containers/"+pod)...)
	project.Eventually(t, "the documents of "+pod, fluentbit.Patience, func() bool {
		return strings.Contains(host.Log(), "[error]") || server.Count(t, sharedIndex, query) >= count
	})
	host.Stop()
	if got := server.Count(t, sharedIndex, query); got != count || strings.Contains(host.Log(), "[error]") {
		t.Fatalf("%d of %d documents of %s were stored", got, count, pod)
	}
}

func podLog(pod string) string {
	paths, _ := filepath.Glob(project.Path("testdata", "containers", pod+"*"))
	return paths[0]
}

func TestSharedIndex(t *testing.T) {
	fluentbit.Binary(t)
	parsed, err := exec.Command(project.CLI(t), "parse", podLog(serverPod)).Output()
	if err != nil {
		t.Fatal(err)
	}
	ourCount, traces := strings.Count(string(parsed), "\n"), strings.Count(string(parsed), `"record_type":"trace"`)
	theirCount := strings.Count(read(t, podLog(otherPod)), "\n")
	const ofOurs, ofTheirs = "_exists_:klogstitch.record_type AND NOT klogstitch.record_type:incident", "kubernetes.namespace_name:shop"
	theirDocuments := func(server *backends.OpenSearch) (sources any) {
		answer := server.Do(t, http.MethodGet, "/"+sharedIndex+"/_search?size=100&sort=time:asc&filter_path=hits.hits._source&q="+ofTheirs, "")
		if err := json.Unmarshal(answer, &sources); err != nil {
			t.Fatal(err)
		}
		return sources
	}

	server := openSearch(t)
	server.Do(t, http.MethodPut, "/"+sharedIndex, `{"mappings":{"properties":{"time":{"type":"date_nanos"}}}}`)
	sendPod(t, server, otherPod, ofTheirs, theirCount, "match: kube.* # every pod", "match: nothing #")
	withoutUs := theirDocuments(server)

	f := func(mapped bool, pods ...string) {
		t.Run(fmt.Sprintf("%s first, mapped %v", pods[0], mapped), func(t *testing.T) {
			server := openSearch(t)
			server.Do(t, http.MethodPut, "/_component_template/klogstitch", read(t, project.Path("conf", "component-template.json")))
			server.Do(t, http.MethodPut, "/_index_template/shared", fmt.Sprintf(`{"index_patterns":[%q],"composed_of":[%s]}`,
				sharedIndex, map[bool]string{true: `"klogstitch"`}[mapped]))
			defer server.Do(t, http.MethodDelete, "/_index_template/shared", "")
			server.Do(t, http.MethodPut, "/"+sharedIndex, `{"mappings":{"properties":{"time":{"type":"date_nanos"}}}}`)
			for _, pod := range pods {
				if pod == serverPod {
					sendPod(t, server, pod, ofOurs, ourCount)
				} else {
					sendPod(t, server, pod, ofTheirs, theirCount)
				}
			}
			if got := theirDocuments(server); !reflect.DeepEqual(got, withoutUs) {
				t.Errorf("the other pod's documents are\n%v\nand without the filter\n%v", got, withoutUs)
			}
			if got := server.Count(t, sharedIndex, `log:"total time" AND log:END AND klogstitch.latency_ms:>0`); got != traces || traces == 0 {
				t.Errorf("a search of log finds %d of %d traces", got, traces)
			}
			if mapped && server.Buckets(t, sharedIndex, `{"aggs":{"a":{"terms":{"field":"klogstitch.record_type"}}}}`)["trace"] != traces {
				t.Error("the nested fields cannot be grouped by")
			}
		})
	}
	for _, mapped := range []bool{true, false} {
		f(mapped, serverPod, otherPod)
		f(mapped, otherPod, serverPod)
	}
}
