// Answers to searches, whose pages may be files of their own.

package input

import (
	"slices"

	"klogstitch.example/klogstitch/internal/cloudlog"
)

type answer struct {
	path string
	cloudlog.Search
}

// readSearch reads a back end's answers as it would a file of them.
func (r *reader) readSearch(index string) {
	f := &file{path: index, stream: index}
	r.logs, r.parser = 1, r.roomy
	_, err := r.exportReader(f, r.enter(f, index), false).ReadJSON(r.source.Search)
	r.fail(index, r.source.Search.Close())
	r.fail(index, err)
}

func (r *reader) addAnswer(path string, search cloudlog.Search) {
	if search.Lacks() != "" {
		r.answers = append(r.answers, answer{path, search})
	}
}

// tellOfAnswers takes the answers that count the same matches for the pages of one search.
func (r *reader) tellOfAnswers() {
	hits := map[int]int{}
	for _, a := range r.answers {
		hits[a.Matches] += a.Hits
	}
	var told []string
	for _, a := range r.answers {
		a.Hits = hits[a.Matches]
		lacks := a.Lacks()
		if lacks == "" || slices.Contains(told, lacks) {
			continue
		}
		told = append(told, lacks)
		r.warn(a.path, lacks)
		if r.source.Lacks != nil {
			r.source.Lacks(shown(a.path) + ": " + lacks)
		}
	}
}
