// The server's sentences that hold a name, where the word before it does not tell.

package redact

import "regexp"

const (
	quotePattern = `\\*"` // however often it is escaped
	namePattern  = `([a-z0-9](?:[a-z0-9.-]*[a-z0-9])?)`
)

// sentence has a group for each name. A text is searched for it only if it has the word.
type sentence struct {
	word     string
	isSecret bool
	pattern  *regexp.Regexp
}

var sentences = [...]sentence{
	// A certificate's name may hold spaces.
	{"CN", false, regexp.MustCompile(`CN=([^=",]+),OU?=`)},
	{"cn", false, regexp.MustCompile(`cn=([^="]+?) is not in the allowed list`)},
	// The node authorizer, and the admission plugin NodeRestriction.
	{"DENY", false, regexp.MustCompile(`DENY: '([^' ]+)'`)},
	{"node", false, regexp.MustCompile(`node (?:'([^' ]+)'|` + quotePattern + namePattern + quotePattern + ` (?:can|cannot|may|is not allowed) )`)},
	{"account", false, regexp.MustCompile(`service account [a-z0-9-]+/` + namePattern)},
	// A request line's A[GROUPS] is impersonating B[GROUPS], which starts a line of its own, and its older form.
	{"impersonating", false, regexp.MustCompile(`(?:^|[\n\t"]|=< |\\[nt])((?:[^\n\t"<[\\]|\\+[^nt"\\])+)\[[^]]*] is impersonating ([^["]+)\[`)},
	{"acting", false, regexp.MustCompile(`{([^ {]+) [^{]*} is acting as [^ {]+{([^ {]+) `)},
	// The Secrets of legacy tokens. In two of these the namespace comes last.
	{"account", true, regexp.MustCompile(`service account token ` + namePattern + `/`)},
	{"legacy", true, regexp.MustCompile(`legacy-token-(?:[a-z]+-secret|invalidated)[\\":= ]+` + namePattern)},
}

// searched marks the sentences for which a text was searched, as it must be only once.
type searched [len(sentences)]bool

func (x *Redactor) findSentences(word, text []byte, done *searched) {
	for i := range sentences {
		s := &sentences[i]
		if s.word != string(word) || done[i] {
			continue
		}
		done[i] = true
		for _, match := range s.pattern.FindAllSubmatch(text, -1) {
			for _, name := range match[1:] {
				if s.isSecret {
					x.addSecret(name)
				} else {
					x.addUser(name)
				}
			}
		}
	}
}
