// Finding the names of users and of Secrets, by the words before them.

package redact

import (
	"bytes"

	"klogstitch.example/klogstitch/internal/encode"
	"klogstitch.example/klogstitch/internal/scan"
	"klogstitch.example/klogstitch/parser"
)

func (x *Redactor) findValues(r *parser.Record, related []byte) {
	x.values.spellings = x.values.spellings[:0]
	if x.config.ClientIP {
		x.values.add(r.Request.ClientIP)
	}
	if !x.config.Usernames && !x.config.SecretNames {
		return
	}
	x.addUser(r.Request.Username)
	x.addUser(r.Request.ImpersonatedUsername)
	x.aboutSecrets = string(r.Request.Resource) == "secrets"
	x.objectNames = append(x.objectNames[:0], r.Request.ObjectName)

	encode.Texts(r, func(_ string, text *[]byte) { x.findInText(*text) })
	if x.dropsObjects || scan.Contains(related, `\n`) {
		if prepared, isJSON := x.rewrite(nil, related, func(_, text []byte) []byte { return x.prepare(text) }); isJSON {
			related = prepared
		}
	}
	x.findInText(related)
	x.findInPairs(r.Fields)
	for i := range r.Trace.Steps {
		x.findInText(r.Trace.Steps[i].Name)
		x.findInPairs(r.Trace.Steps[i].Fields)
	}
	if x.aboutSecrets {
		for _, name := range x.objectNames {
			x.addSecret(name)
		}
	}
}

// findInPairs reads each pair as klog prints it.
func (x *Redactor) findInPairs(fields []parser.Field) {
	for _, f := range fields {
		start := len(x.text)
		x.text = append(append(append(append(x.text, f.Key...), `="`...), f.Value...), '"')
		x.findInText(x.text[start:])
	}
}

// keyStarts has the first letters of the words in findAfter and in sentences.
var keyStarts = byteSet("acdilnosuCDNSU")

func (x *Redactor) findInText(text []byte) {
	var done searched
	for i := nextWith(&keyStarts, text, 0); i < len(text); i = nextWith(&keyStarts, text, i) {
		end := i + wordSize(text[i:])
		x.findAfter(text[i:end], text[:i], text[end:])
		x.findSentences(text[i:end], text, &done)
		i = end
	}
}

// findAfter has a case for each word that a name may follow.
func (x *Redactor) findAfter(word, before, after []byte) {
	switch string(word) {
	case "user", "User", "username", "userName", "Username", "UserName", "impersonatedUser", "ServiceAccount", "distinguisher",
		"CN", "cn", "CommonName", "sessionName", "arn", "canonicalArn":
		if !scan.HasPrefix(after, ":aws") && !scan.HasSuffix(before, "system:") { // an ARN itself, or a group
			x.addUser(valueAfter(after))
		}
	case "users", "serviceaccounts", "serviceaccount":
		if name, ok := scan.CutPrefix(after, "/"); ok && scan.HasSuffix(before, "/") && string(word) == "users" {
			x.addUser(scan.Until(scan.Until(bareValue(name), '/'), '?'))
		}
		x.addUser(nameAfterResource(after))
		if victims, ok := scan.CutPrefix(after, `":[{`); ok && scan.HasPrefix(victims, `"name":"`) { // of an incident record
			for name := range bytes.SplitSeq(scan.Until(victims[:min(len(victims), 10*maxValue)], ']'), []byte(`"name"`)) {
				x.addUser(valueAfter(name))
			}
		}
	case "as": // whom a user impersonates; without a quote it is a media type's
		if scan.HasPrefix(after, "=") && quoteSize(after[1:]) > 0 {
			x.addUser(valueAfter(after))
		}
	case "DefaultInfo": // &user.DefaultInfo{Name:"alice", …}
		if rest, ok := scan.CutPrefix(after, "{Name"); ok {
			x.addUser(valueAfter(rest))
		}
	case "system":
		if scan.HasPrefix(after, ":serviceaccount:") || scan.HasPrefix(after, ":node:") {
			x.addUser(bytes.TrimRight(word[:len(word)+len(bareValue(after))], ".:"))
		}
	case "secret", "secrets", "Secret", "Secrets", "SecretList", "secretName", "SecretName", "secretRef", "secretKeyRef", "imagePullSecrets":
		x.findSecret(word, before, after)
	case "name", "Name", "named":
		ofOther := scan.HasSuffix(before, "_") && !scan.HasSuffix(before, "object_") // pod_name, client_name, …
		if name := valueAfter(after); !ofOther && len(objectName(name)) == len(name) {
			x.objectNames = append(x.objectNames, name)
		}
	case "continue": // a list's token has the next key in base64
		x.objectNames = append(x.objectNames, valueAfter(after))
	case "object": // the kubelet's object-"namespace"/"name"
		if rest, ok := scan.CutPrefix(after, "-"); ok {
			_, rest = scan.Cut(rest[:min(len(rest), maxValue)], '/')
			x.objectNames = append(x.objectNames, objectName(bytes.TrimLeft(rest, `\"`)))
		}
	}
}

// nameAfterResource reads an error's users "NAME" or users.GROUP "NAME", and RBAC's "users" named "NAME".
func nameAfterResource(s []byte) []byte {
	s = s[len(objectName(s)):]
	if rest, ok := scan.CutPrefix(s[quoteSize(s):], " named"); ok {
		s = rest
	}
	if !scan.HasPrefix(s, " ") {
		return nil
	}
	return valueAfter(s)
}

func (x *Redactor) findSecret(word, before, after []byte) {
	isFolder := scan.HasSuffix(before, "/run/") && !endsInNamespace(before)
	if isFolder || scan.HasAnySuffix(before, "-", "/namespaces/") { // or part of another name
		return
	}
	x.aboutSecrets = x.aboutSecrets || string(word) == "Secret" || string(word) == "SecretList" ||
		string(word) == "secrets" && (scan.HasSuffix(before, "/") || scan.HasSuffix(bytes.TrimRight(before, `\":= `), "esource"))

	value := valueAfter(after)
	switch rest := bytes.TrimLeft(after[:min(len(after), maxValue)], `\":= `); {
	case scan.HasPrefix(after, "/"):
		first, second := cutNames(after[1:])
		if len(second) > 0 && !endsInNamespace(before) { // an etcd key: secrets/NAMESPACE/NAME
			x.addSecret(second)
		} else if endsInNamespace(before) || !scan.HasSuffix(word, "s") {
			x.addSecret(first)
		}
	case scan.HasPrefix(after, "%2F"): // a URL within a query
		x.addSecret(objectName(after[len("%2F"):]))
	case scan.HasPrefix(rest, "{"): // "secretRef":{"name":"NAME"}
		x.addReferences(scan.Until(rest, '}'))
	case scan.HasPrefix(rest, "[{"):
		x.addReferences(scan.Until(rest, ']'))
	case scan.HasPrefix(after, " of name "):
		x.addSecret(objectName(after[len(" of name "):]))
	case len(value) > 0 && !scan.HasPrefix(after, ": "):
		x.addSecret(objectName(value[bytes.LastIndexByte(value, '/')+1:]))
	case scan.HasPrefix(after, " "), scan.HasPrefix(after, ": "): // secret NAMESPACE/NAME
		_, name := cutNames(rest)
		x.addSecret(name)
	}
}

func (x *Redactor) addReferences(object []byte) {
	for rest, found := scan.After(object, `"name`); found; rest, found = scan.After(rest, `"name`) {
		x.addSecret(objectName(valueAfter(rest)))
	}
}

func (x *Redactor) addUser(name []byte) {
	if x.config.Usernames {
		x.values.add(name)
	}
}

func (x *Redactor) addSecret(name []byte) {
	if x.config.SecretNames {
		x.values.add(name)
	}
}

// endsInNamespace reports whether path ends in /namespaces/NAME/, as in a URL.
func endsInNamespace(path []byte) bool {
	path = bytes.TrimSuffix(path[max(0, len(path)-maxValue):], []byte("/"))
	return scan.HasSuffix(path[:bytes.LastIndexByte(path, '/')+1], "namespaces/")
}

// cutNames reads NAME or NAME/NAME.
func cutNames(s []byte) (first, second []byte) {
	first = pathSegment(s)
	if rest, ok := scan.CutPrefix(s[len(first):], "/"); ok && len(first) > 0 {
		second = pathSegment(rest)
	}
	return first, second
}

// pathSegment is objectName with any of its bytes percent-encoded.
func pathSegment(s []byte) []byte {
	n := len(objectName(s))
	for n < maxValue && n+2 < len(s) && s[n] == '%' && isHex(s[n+1]) && isHex(s[n+2]) {
		n += len("%7A") + len(objectName(s[n+len("%7A"):]))
	}
	return s[:n]
}

// objectName returns the start of s that can be the name of a Secret or a namespace.
func objectName(s []byte) []byte {
	n := 0
	for n < min(len(s), maxValue) && (s[n]-'a' < 26 || scan.IsDigit(s[n]) || s[n] == '-' || s[n] == '.') {
		n++
	}
	return bytes.TrimRight(s[:n], ".-")
}

// valueAfter reads what follows a key in prose, klog, a trace, JSON or a query,
// however often it has been quoted: "VALUE", ="VALUE", :VALUE, ":"VALUE" or %3DVALUE.
func valueAfter(s []byte) []byte {
	s = s[:min(len(s), maxValue)]
	s = s[quoteSize(s):]
	size, bare := len(s), false
	for _, sign := range []string{":", "=", "=", "%3D", "%3D", "&{", "["} {
		var found bool
		s, found = scan.CutPrefix(s, sign)
		bare = bare || found
	}
	s, _ = scan.CutPrefix(s, " ")
	switch quote := s[:quoteSize(s)]; {
	case len(s) == size:
		return nil
	case len(quote) > 0:
		return untilQuote(s[len(quote):], quote)
	case scan.HasPrefix(s, "'"):
		return untilQuote(s[1:], s[:1])
	case bare:
		return bytes.TrimRight(bareValue(s), ".:")
	}
	return nil
}

// quoteSize returns the size of a quote at the start of s, with its backslashes.
func quoteSize(s []byte) int {
	if rest := bytes.TrimLeft(s, `\`); scan.HasPrefix(rest, `"`) {
		return len(s) - len(rest) + 1
	}
	return 0
}

// untilQuote steps over the quotes that are escaped once more than the opening one.
func untilQuote(s, quote []byte) []byte {
	for from := 0; ; {
		i := bytes.Index(s[from:], quote)
		if i < 0 {
			return bareValue(s)
		}
		if i += from; i == 0 || s[i-1] != '\\' {
			return s[:i]
		}
		from = i + len(quote)
	}
}

var endsBareValue = byteSet(`,;&"'\()[]{}<>`)

func bareValue(s []byte) []byte {
	n := 0
	for n < min(len(s), maxValue) && s[n] > ' ' && !endsBareValue[s[n]] && !scan.HasPrefix(s[n:], "%2C") {
		n++
	}
	return s[:n]
}
