package topic

import (
	"slices"
	"strings"
)

// QueuePrefix starts a shared subscription without a group, on EMQX. The messages come without it.
const QueuePrefix = "$queue/"

// Merge says that two filters which overlap in part were replaced by one over both.
type Merge struct {
	First, Second, Into string
}

// Plan returns filters that match all that the given ones do, and of which no
// two match the same topic. Some brokers send a message once for each match.
func Plan(filters []string) (plan []string, merges []Merge) {
	var planned Set
	// Covered filters go first, or they could be merged for nothing.
	for _, filter := range withoutCovered(filters) {
		for others := planned.Overlapping(filter); len(others) > 0; others = planned.Overlapping(filter) {
			other := others[0]
			wider := merge(other, filter)
			if wider != filter && wider != other {
				merges = append(merges, Merge{First: other, Second: filter, Into: wider})
			}
			planned.Remove(other)
			filter = wider
		}
		planned.Add(filter)
	}
	return planned.All(), merges
}

func withoutCovered(filters []string) []string {
	var kept Set
	for _, filter := range filters {
		others := kept.Overlapping(filter)
		if slices.ContainsFunc(others, func(other string) bool { return Covers(other, filter) }) {
			continue
		}
		for _, other := range others {
			if Covers(filter, other) {
				kept.Remove(other)
			}
		}
		kept.Add(filter)
	}
	return kept.All()
}

// Shared returns the filters as a member of group subscribes to them. Without a group they stay as they are.
func Shared(group string, filters []string) []string {
	if group == "" {
		return filters
	}
	shared := make([]string, len(filters))
	for i, filter := range filters {
		shared[i] = "$share/" + group + "/" + filter
	}
	return shared
}

// Overlap reports whether some topic matches both filters.
func Overlap(a, b string) bool {
	// A wildcard in the first level never matches a topic such as $SYS/x.
	if strings.HasPrefix(a, "$") != strings.HasPrefix(b, "$") {
		return false
	}
	for {
		levelA, restA, moreA := strings.Cut(a, "/")
		levelB, restB, moreB := strings.Cut(b, "/")
		switch {
		case levelA == "#" || levelB == "#":
			return true
		case levelA != levelB && levelA != "+" && levelB != "+":
			return false
		case !moreA || !moreB:
			return moreA == moreB || restA == "#" || restB == "#"
		}
		a, b = restA, restB
	}
}

// Covers reports whether wide matches every topic that narrow does.
func Covers(wide, narrow string) bool {
	return Overlap(wide, narrow) && merge(wide, narrow) == wide
}

// merge returns the narrowest filter that covers two which overlap.
func merge(a, b string) string {
	levelsA, levelsB := strings.Split(a, "/"), strings.Split(b, "/")
	var levels []string
	for i := range max(len(levelsA), len(levelsB)) {
		switch {
		case i == len(levelsA) || i == len(levelsB) || levelsA[i] == "#" || levelsB[i] == "#":
			return strings.Join(append(levels, "#"), "/")
		case levelsA[i] == levelsB[i]:
			levels = append(levels, levelsA[i])
		default:
			levels = append(levels, "+")
		}
	}
	return strings.Join(levels, "/")
}

// Intersect returns the filter of the topics that two filters both match, if there are any.
func Intersect(a, b string) (string, bool) {
	if !Overlap(a, b) {
		return "", false
	}
	first, second := strings.Split(a, "/"), strings.Split(b, "/")
	for i := range min(len(first), len(second)) {
		switch {
		case first[i] == "#":
			return strings.Join(append(first[:i], second[i:]...), "/"), true
		case second[i] == "#":
			return strings.Join(first, "/"), true
		case first[i] == "+":
			first[i] = second[i]
		}
	}
	// The longer one goes on with a # that matches its parent.
	return strings.Join(first[:min(len(first), len(second))], "/"), true
}
