package wording

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"klogstitch.example/klogstitch/internal/report"
)

func TestANameStaysTextInTheCommand(t *testing.T) {
	for _, user := range []string{"system:serviceaccount:a:b", `o'brien`, `a"}},{"kind":"Group`, "$(echo x) `echo y` %d", "<a>&b"} {
		command := throttle(&report.Load{Username: user, Client: "app", Verb: "LIST", Resource: "pods"}, user)
		printing, applies := strings.CutSuffix(command, " | kubectl apply -f -")
		manifest, err := exec.CommandContext(t.Context(), "sh", "-c", printing).Output()
		var list struct {
			Items []struct {
				Spec struct {
					Rules []struct {
						Subjects []struct{ User struct{ Name string } }
					}
				}
			}
		}
		if !applies || err != nil || json.Unmarshal(manifest, &list) != nil {
			t.Fatalf("%s: %v", command, err)
		}
		if subjects := list.Items[1].Spec.Rules[0].Subjects; len(subjects) != 1 || subjects[0].User.Name != user {
			t.Errorf("%q became %+v", user, subjects)
		}
	}
}

func TestNoCommandThrottlesOthers(t *testing.T) {
	f := func(user, subject, resource string) {
		t.Helper()
		if command := throttle(&report.Load{Username: user, Client: "app", Verb: "LIST", Resource: resource}, subject); command != "" {
			t.Errorf("got %s", command)
		}
	}
	f("*", "*", "pods")
	f("jane", "jane", "*")
	f("redacted-0a1b", "redacted-0a1b", "pods")
	f("one of many", "app", "pods")
}
