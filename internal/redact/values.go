// The set of names that one record must not show.

package redact

import (
	"bytes"
	"encoding/json"
	"slices"

	"klogstitch.example/klogstitch/internal/scan"
)

const (
	// maxValue bounds how far a name is read, and so keeps a long line linear.
	maxValue = 1024
	// maxPartial is how many words and signs of a name may match without the rest.
	// More is a name that was cut off, and is replaced, so no text is read over and over.
	maxPartial = 24
)

// spelling is one way to write a value.
type spelling struct{ text, value []byte }

type valueSet struct {
	spellings []spelling // sorted by finish
	starts    [256]bool  // their first bytes
	last      []byte     // what add was given
}

// add takes a value in any spelling: one text of a record may quote another.
func (s *valueSet) add(found []byte) {
	isRepeat := len(s.spellings) > 0 && bytes.Equal(s.last, found)
	if isRepeat || !slices.ContainsFunc(found, isNameByte) {
		return
	}
	s.last = found
	if !slices.ContainsFunc(found, mayBeEscaped) {
		s.spellings = append(s.spellings, spelling{found, found})
		return
	}
	const levels = 3
	value, texts := found, [][]byte{found}
	for range levels {
		var unquoted string
		if json.Unmarshal(slices.Concat([]byte(`"`), value, []byte(`"`)), &unquoted) == nil && unquoted != string(value) {
			value = []byte(unquoted)
			texts = append(texts, value)
		}
	}
	if string(value) == "<none>" || string(value) == "<self>" { // the server's words for no user
		return
	}
	for _, text := range texts {
		s.spellings = append(s.spellings, spelling{text, value})
		for range levels {
			quoted, _ := json.Marshal(string(text))
			text = quoted[1 : len(quoted)-1]
			s.spellings = append(s.spellings, spelling{text, value})
		}
	}
}

func mayBeEscaped(c byte) bool {
	return c < ' ' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&'
}

func isNameByte(c byte) bool { return isWordByte(c) || c >= 0x80 }

// finish ends the adding.
func (s *valueSet) finish() {
	s.starts = [256]bool{}
	slices.SortFunc(s.spellings, func(a, b spelling) int { return bytes.Compare(a.text, b.text) })
	s.spellings = slices.CompactFunc(s.spellings, func(a, b spelling) bool { return bytes.Equal(a.text, b.text) })
	for i := range s.spellings {
		s.starts[s.spellings[i].text[0]] = true
	}
}

func search(spellings []spelling, text []byte) (int, bool) {
	return slices.BinarySearchFunc(spellings, text, func(s spelling, text []byte) int { return bytes.Compare(s.text, text) })
}

// valueOf gives all spellings of a value the same hash.
func (s *valueSet) valueOf(text []byte) []byte {
	if i, found := search(s.spellings, text); found {
		return s.spellings[i].value
	}
	return text
}

// longestAt returns the size of the longest value that stands at the start of
// text. It reads a word or a sign at a time, while some value starts so.
func (s *valueSet) longestAt(before, text []byte) (size int) {
	end, partial := 0, 0
	for candidates := s.spellings; end < len(text); partial++ {
		start := text[:end+max(1, wordSize(text[end:]))]
		i, found := search(candidates, start)
		if candidates = candidates[i:]; len(candidates) == 0 || !bytes.HasPrefix(candidates[0].text, start) {
			break
		}
		end = len(start)
		if found && (scan.CountDigits(start) < end || standsAlone(before, text[end:])) {
			size, partial = end, -1
		}
	}
	if partial > maxPartial {
		return end
	}
	return size
}

// standsAlone tells a name of digits from the same digits in a time or a
// version. Any client can ask for the Secret 1.
func standsAlone(before, after []byte) bool {
	starts := len(before) == 0 || scan.HasAnySuffix(before, "/", `"`, "name:", "name=", "%3D")
	return starts && (len(after) < 2 || after[0] != '.' && after[0] != ':' || !scan.IsDigit(after[1]))
}
