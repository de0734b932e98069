package program

import (
	"maps"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// maxProfileFilters is the most filters that a profile takes below its base. One with more subscribes to all of its base,
// since some brokers allow only 50 filters on a connection.
const maxProfileFilters = 4

// needs holds the filters of all messages that a program reads.
//
// A profile's filter that starts with a wildcard, such as +/status, overlaps those of most other profiles, and merging them all would
// give +/#, which brokers often refuse. So it is left to overlap with those, since a profile only sets the same value again
// if a message comes twice.
type needs struct {
	// once holds those of rules that may count messages. If one overlaps a rootless filter, all are merged after all.
	once []string
	// rooted holds those of profiles that start with a fixed level, and rootless the others.
	rooted, rootless []string
}

// PlanSubscriptions returns filters that bring all that the program needs, and the merges that keep them from overlapping.
func (p *Program) PlanSubscriptions() ([]string, []topic.Merge) {
	return p.needs().plan()
}

// PlanNarrower returns the filters for a broker that refuses #. announced holds those of discovery, which take its place.
func (p *Program) PlanNarrower(announced []string) []string {
	n := p.needs()
	n.once = slices.DeleteFunc(n.once, func(filter string) bool { return filter == "#" })
	for _, filter := range announced {
		if !slices.ContainsFunc(n.rootless, func(wide string) bool { return topic.Covers(wide, filter) }) {
			n.rooted = append(n.rooted, filter)
		}
	}
	filters, _ := n.plan()
	return filters
}

func (p *Program) needs() needs {
	var n needs
	byProfile := map[string][]string{}
	for _, route := range p.Routes {
		r := p.Rules[route.Rule]
		filter := route.Pattern.Filter
		switch {
		case !r.IsOfProfile:
			n.once = append(n.once, filter)
		case strings.HasPrefix(filter, "+"):
			n.rootless = append(n.rootless, filter)
		default:
			byProfile[r.File] = append(byProfile[r.File], filter)
		}
	}
	for _, used := range p.Protocols {
		n.once = append(n.once, used.Plan.Subscriptions()...)
	}
	for _, profile := range slices.Sorted(maps.Keys(byProfile)) {
		n.rooted = append(n.rooted, fewFilters(byProfile[profile])...)
	}
	n.rootless, _ = topic.Plan(n.rootless)
	return n
}

func (n needs) plan() ([]string, []topic.Merge) {
	overlapsRootless := func(other string) bool {
		return slices.ContainsFunc(n.rootless, func(filter string) bool { return topic.Overlap(filter, other) })
	}
	if slices.ContainsFunc(n.once, overlapsRootless) {
		return topic.Plan(slices.Concat(n.once, n.rooted, n.rootless))
	}
	filters, merges := topic.Plan(slices.Concat(n.once, n.rooted))
	return append(filters, n.rootless...), merges
}

// fewFilters returns the plan of one profile's filters or, if that is long, one filter for all below the levels that they share.
func fewFilters(filters []string) []string {
	plan, _ := topic.Plan(filters)
	if len(plan) <= maxProfileFilters {
		return plan
	}
	shared := strings.Split(plan[0], "/")
	for _, filter := range plan[1:] {
		for !strings.HasPrefix(filter+"/", strings.Join(shared, "/")+"/") && len(shared) > 0 {
			shared = shared[:len(shared)-1]
		}
	}
	// Not every broker takes a/+/# to match a/b.
	for len(shared) > 0 && shared[len(shared)-1] == "+" {
		shared = shared[:len(shared)-1]
	}
	return []string{strings.Join(append(shared, "#"), "/")}
}
