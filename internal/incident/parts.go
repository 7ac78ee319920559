// Parts: the incidents before any has taken in its consequences.

package incident

import (
	"cmp"
	"maps"
	"slices"
	"sort"
)

// parts has the incidents of each blame, by their reach, which never meet.
type parts map[Blame][]*Incident

// add puts e into the incident that it meets, and joins those between which it
// stands. It returns that incident's group, or nil if no rule claims e.
func (s parts) add(e *Event) *Group {
	if e.Blame.Rule == nil {
		return nil
	}
	blame, reach := cmp.Or(e.linked, e).Blame, e.reach()
	list := s[blame]
	first := sort.Search(len(list), func(i int) bool { return !list[i].reach.End.Before(reach.Start) })
	end := first
	for end < len(list) && !list[end].reach.Start.After(reach.End) {
		end++
	}
	if end == first {
		list, end = slices.Insert(list, first, &Incident{Blame: blame, Group: &Group{}}), first+1
	}
	p := list[first]
	for _, later := range list[first+1 : end] {
		p.addUp(later)
	}
	s[blame] = slices.Delete(list, first+1, end)
	p.add(e)
	return p.Group
}

// clone returns a view: what is done to it leaves s as it is.
func (s parts) clone() parts {
	view := make(parts, len(s))
	for blame, list := range s {
		for _, p := range list {
			view[blame] = append(view[blame], p.clone())
		}
	}
	return view
}

// wholes returns the incidents with their consequences in them, by the end of their reach.
func (s parts) wholes(rules []*Rule) []*Incident {
	all := slices.Concat(slices.Collect(maps.Values(s))...)
	slices.SortFunc(all, func(x, y *Incident) int {
		if order := x.reach.End.Compare(y.reach.End); order != 0 {
			return order
		}
		return x.compare(y.Blame)
	})
	return absorbConsequences(all, rules)
}

// dropClosed returns the size of the rest.
func (s parts) dropClosed() (bytes int) {
	for blame, list := range s {
		s[blame] = slices.DeleteFunc(list, func(p *Incident) bool { return p.Group.closed })
		for _, p := range s[blame] {
			bytes += p.bytes()
		}
		if len(s[blame]) == 0 {
			delete(s, blame)
		}
	}
	return bytes
}

// shrink makes the consequences final, and drops the examples. It keeps every count.
func (s parts) shrink(rules []*Rule) {
	for _, p := range s.wholes(rules) {
		p.claimMembers()
		p.dropExamples()
	}
	s.dropClosed()
}
