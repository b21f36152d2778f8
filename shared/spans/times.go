package spans

import (
	"slices"
	"time"
)

// A Time is the times [From, To).
type Time struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// Overlaps reports whether some time is in both.
func (t Time) Overlaps(other Time) bool { return t.From.Before(other.To) && other.From.Before(t.To) }

// Times is a set of times: in order, and apart. No method changes it.
type Times []Time

// With returns the set with more times.
func (set Times) With(added ...Time) Times {
	for _, span := range added {
		set = Union(set, span, func(t *Time) (from, to *time.Time) { return &t.From, &t.To })
	}
	return set
}

// Without returns the set less some times.
func (set Times) Without(taken ...Time) Times {
	rest := slices.Clone(set)
	for _, hole := range taken {
		var next Times
		for _, span := range rest {
			if !span.Overlaps(hole) {
				next = append(next, span)
				continue
			}
			if span.From.Before(hole.From) {
				next = append(next, Time{span.From, hole.From})
			}
			if hole.To.Before(span.To) {
				next = append(next, Time{hole.To, span.To})
			}
		}
		rest = next
	}
	return rest
}

// Within returns the part of the set that lies in a span.
func (set Times) Within(span Time) Times { return set.Without(set.Without(span)...) }

// Overlap reports whether any of some times is in the set.
func (set Times) Overlap(others ...Time) bool {
	return slices.ContainsFunc(others, func(other Time) bool { return slices.ContainsFunc(set, other.Overlaps) })
}
