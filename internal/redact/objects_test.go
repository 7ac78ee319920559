package redact

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// randomValue has strings that look like the end of a value, or like another member.
func randomValue(random *rand.Rand, depth int) any {
	switch parts := []string{`"`, `\`, `}`, `]`, `{`, `,`, `"requestObject":{`, "\n", "zz"}; random.IntN(min(5, depth+3)) {
	case 0:
		return random.IntN(9)
	case 1, 2:
		return parts[random.IntN(len(parts))] + parts[random.IntN(len(parts))]
	case 3:
		return []any{randomValue(random, depth-1), randomValue(random, depth-1)}
	}
	return map[string]any{"zz": randomValue(random, depth-1), "requestObject": randomValue(random, depth-1)}
}

func TestObjectsGoHoweverOftenTheyAreQuoted(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		members := []string{`"auditID":"a"`, `"userAgent":"requestObject \\"`}
		want := "{" + strings.Join(members, ",") + "}"
		for _, key := range []string{"requestObject", "responseObject"} {
			value, _ := json.Marshal(randomValue(random, 3))
			at := random.IntN(len(members) + 1)
			members = append(members[:at], append([]string{quote(key) + ":" + string(value)}, members[at:]...)...)
		}
		text := "{" + strings.Join(members, ",") + "}"
		for range 3 {
			if got := redacted(Config{AuditObjects: true}, text); got != want {
				t.Fatalf("%s\nbecame %s\nwant   %s", text, got, want)
			}
			text, want = `{"log":`+quote(text)+`,"a":1}`, `{"log":`+quote(want)+`,"a":1}`
		}
	}
}

func TestOnlyAnAuditEventsObjectsGo(t *testing.T) {
	f := func(text, want string) {
		t.Helper()
		if got := redacted(Config{AuditObjects: true}, text); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	f(`{"auditID": "a", "requestObject" : {"a": 1}, "responseObject": [1] }`, `{"auditID": "a"}`)
	f(`{"auditID":"a","requestObject":{"cut":"of`, `{"auditID":"a"`)
	f(`{"log":"{\"auditID\":\"a\",\"requestObject\":{\"cut","stream":"stdout"}`, `{"log":"{\"auditID\":\"a\"","stream":"stdout"}`)
	f(`{"auditID":"a","userAgent":"a \"requestObject\":{\"","requestObject":{"a":1}}`, `{"auditID":"a","userAgent":"a"}`)
	f(`{"order":1,"requestObject":{"a":1}}`, `{"order":1,"requestObject":{"a":1}}`)
}
