//go:build linux

package main

import (
	"strings"
	"testing"
)

// A change to deploy/base must not leave the benchmark comparing the wrong things.
func TestDaemonSetVariants(t *testing.T) {
	f := func(name string, has, lacks []string) {
		t.Helper()
		text, err := daemonSetConfig("", daemonSetVariants[name])
		if err != nil {
			t.Fatal(err)
		}
		config := string(text)
		for _, want := range has {
			if !strings.Contains(config, want) {
				t.Errorf("%s lacks %q:\n%s", name, want, config)
			}
		}
		for _, unwanted := range lacks {
			if strings.Contains(config, unwanted) {
				t.Errorf("%s has %q:\n%s", name, unwanted, config)
			}
		}
		if count := strings.Count(config, "${LOAD}"); count != 1 {
			t.Errorf("%s reads the load %d times", name, count)
		}
	}
	f("shipped.yaml", []string{"name: klogstitch", "${NODE_NAME}"}, []string{"record_fields"})
	f("compact.yaml", []string{"name: klogstitch", "record_fields: compact"}, nil)
	f("off.yaml", []string{`incidents: "off"`}, nil)
	f("unwrap.yaml", []string{"multiline.parser: cri", "name: modify"}, []string{"klogstitch"})
	f("base-floor.yaml", []string{"name: tail"}, []string{"klogstitch", "multiline.parser", "modify"})
}
