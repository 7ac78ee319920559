// The options that decide what is written for a record.

package options

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"klogstitch.example/klogstitch/internal/shape"
	"klogstitch.example/klogstitch/parser"
)

// keyName has no dot, which Elasticsearch would read as a further level.
var keyName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]*$`)

func (p *Pipeline) shapeOptions() []Option {
	return []Option{
		{
			Name: "record_fields", Default: "all", Value: recordFields(&p.Shape.Fields),
			Help: "Which fields are written: all, compact or a list; -NAME removes one",
		},
		{Name: "add_fields", Value: addedFields(&p.Shape.Added), Help: "NAME=VALUE pairs to add to every record"},
		{Name: "nest_under", Value: nestKey(&p.Shape.NestUnder), Help: "Write the record's fields as one map under this key"},
	}
}

// RedactOptions are those of every command.
func (p *Pipeline) RedactOptions() []Option {
	return []Option{
		{
			Name: "redact", Value: p.redactions(),
			Help: "Hash client_ip, secret_names, url_query or usernames; remove audit_objects",
		},
		{Name: "redact_key", Secret: true, Value: Text(&p.Redact.Key), Help: "A secret for those hashes, so that a guess cannot be checked"},
	}
}

func (p *Pipeline) redactions() Value {
	target := &p.Redact
	switches := map[string]*bool{
		"client_ip": &target.ClientIP, "secret_names": &target.SecretNames, "url_query": &target.URLQuery,
		"usernames": &target.Usernames, "audit_objects": &target.AuditObjects, "none": new(bool),
	}
	return Value{"list", "none, or any of client_ip, secret_names, url_query, usernames, audit_objects", func(text string) bool {
		for _, name := range splitList(strings.ToLower(text)) {
			if switches[name] == nil {
				return false
			}
			*switches[name] = true
		}
		p.Parser.SkipAuditObjects = target.AuditObjects
		return true
	}}
}

// NeededParser is Parser, less the work whose result nothing would use.
func (p *Pipeline) NeededParser() parser.Options {
	opts := p.Parser
	needsSteps := p.KeepsType(parser.TypeTrace) && (p.Shape.Fields.NeedsSteps() || p.Redact.IsOn())
	opts.BareTraces = p.MetricsListen == "" && !p.Incidents && !needsSteps
	opts.KeepRaw = opts.KeepRaw || p.PreserveKey
	return opts
}

// Shaper returns a Shaper that writes raw only if the user asked for it.
func (p *Pipeline) Shaper(needsRaw bool) *shape.Shaper {
	if needsRaw && !p.Parser.KeepRaw {
		return shape.New(p.Shape.WithoutRaw())
	}
	return shape.New(p.Shape)
}

func recordFields(target *shape.Selection) Value {
	const takes = "all, compact or the names of fields, separated by commas; -NAME removes a field other than record_type"
	return Value{"list", takes, func(text string) (ok bool) {
		*target, ok = shape.ParseSelection(splitList(strings.ToLower(text)))
		return ok
	}}
}

// addedFields allows an empty value, which is what an unset ${VARIABLE} gives,
// and leaves that pair out.
func addedFields(target *[]shape.Pair) Value {
	return Value{"pairs", "NAME=VALUE pairs separated by commas, each name used once", func(text string) bool {
		*target = nil
		names := []string{"@timestamp"}
		for pair := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
			name, value, found := strings.Cut(pair, "=")
			name, value = strings.TrimSpace(name), strings.TrimSpace(value)
			if !found || name == "" || slices.Contains(names, name) || !utf8.ValidString(pair) {
				return false
			}
			if names = append(names, name); value != "" {
				*target = append(*target, shape.Pair{Name: name, Value: value})
			}
		}
		return true
	}}
}

func nestKey(target *string) Value {
	return Value{"key", "a key of letters, digits, _ and - that starts with a letter", func(text string) bool {
		*target = text
		return keyName.MatchString(text)
	}}
}
