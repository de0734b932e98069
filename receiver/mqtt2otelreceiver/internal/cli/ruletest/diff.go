package ruletest

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/explain"
)

// listKind is one of the lists under expect.
type listKind struct {
	key, noun string
	fields    []string
	// identity is the field by which an entry that differs is still recognized. If it is empty, any two may be paired.
	identity string
	// always is true if leaving the list out means that it must be empty.
	always  bool
	results func(explain.Outputs) ([]result, error)
}

var listKinds = []listKind{
	{key: "points", noun: "point", fields: keysOf(reflect.TypeFor[explain.Point]()), identity: "name", results: pointResults},
	{
		key: "logs", noun: "log record", fields: keysOf(reflect.TypeFor[explain.Log]()),
		results: func(o explain.Outputs) ([]result, error) { return resultsOf(o.Logs) },
	},
	{
		key: "spans", noun: "span", fields: keysOf(reflect.TypeFor[explain.Span]()), identity: "name",
		results: func(o explain.Outputs) ([]result, error) { return resultsOf(o.Spans) },
	},
	{
		key: "failures", noun: "failure", fields: keysOf(reflect.TypeFor[explain.Failure]()), identity: "rule", always: true,
		results: func(o explain.Outputs) ([]result, error) { return resultsOf(o.Failures) },
	},
}

// result is one point, log record, span or failure that the rules gave.
type result struct {
	// whole is compared, and brief is shown and written.
	whole, brief *yaml.Node
	// optional is true if a case need not list it.
	optional bool
}

func resultsOf[T interface{ Brief() T }](list []T) ([]result, error) {
	results := make([]result, len(list))
	for i, entry := range list {
		whole, err := flowNode(entry)
		if err != nil {
			return nil, err
		}
		brief, err := flowNode(entry.Brief())
		if err != nil {
			return nil, err
		}
		results[i] = result{whole: whole, brief: bare(brief)}
	}
	return results, nil
}

func pointResults(outputs explain.Outputs) ([]result, error) {
	results, err := resultsOf(outputs.Points)
	for i := range results {
		results[i].optional = outputs.Points[i].Filler
	}
	return results, err
}

// listDiff is how one list differs from what is expected.
type listDiff struct {
	kind *listKind
	// changed holds the results that come near an expected entry, by that entry.
	changed map[*yaml.Node]result
	// unmet holds the expected entries that nothing fits, in their order. Those in changed are among them.
	unmet []*yaml.Node
	extra []result
}

// diff returns the lists that differ. For a case that expects nothing yet, that is each list that is not empty.
func (c *testCase) diff(outputs explain.Outputs) ([]listDiff, error) {
	var diffs []listDiff
	for i := range listKinds {
		kind := &listKinds[i]
		list := valueOf(c.expect, kind.key)
		if list == nil && c.expect != nil && !kind.always {
			continue
		}
		results, err := kind.results(outputs)
		if err != nil {
			return nil, err
		}
		var wants []*yaml.Node
		if list != nil {
			wants = list.Content
			excuseEndPoints(wants, results)
		}
		d := diffList(kind, wants, results)
		if len(d.unmet)+len(d.extra) > 0 {
			diffs = append(diffs, d)
		}
	}
	return diffs, nil
}

// excuseEndPoints makes end points optional, unless the list speaks of them.
func excuseEndPoints(wants []*yaml.Node, results []result) {
	if slices.ContainsFunc(wants, func(want *yaml.Node) bool { return valueOf(resolve(want), "ended") != nil }) {
		return
	}
	for i := range results {
		results[i].optional = results[i].optional || valueOf(results[i].whole, "ended") != nil
	}
}

func diffList(kind *listKind, wants []*yaml.Node, results []result) listDiff {
	m := newMatching(len(wants), func(want, got int) bool { return fits(resolve(wants[want]), results[got].whole) })
	d := listDiff{kind: kind, changed: map[*yaml.Node]result{}}
	for i, r := range results {
		if !r.optional && !m.add(i) {
			d.extra = append(d.extra, r)
		}
	}
	for i, r := range results {
		if r.optional {
			m.add(i)
		}
	}
	for i, want := range wants {
		if m.partner[i] == unpaired {
			d.unmet = append(d.unmet, want)
			d.pairWithNearest(want)
		}
	}
	return d
}

// pairWithNearest takes the extra result with the fewest differences for a changed form of want.
func (d *listDiff) pairWithNearest(want *yaml.Node) {
	nearest := -1
	fewest := 0
	for i, r := range d.extra {
		keys := differingKeys(resolve(want), r.whole)
		if slices.Contains(keys, d.kind.identity) {
			continue
		}
		// Another value of the same series is nearer than the same value of another series.
		distance := 2 * len(keys)
		if slices.Contains(keys, "value") {
			distance--
		}
		if nearest < 0 || distance < fewest {
			nearest = i
			fewest = distance
		}
	}
	if nearest >= 0 {
		d.changed[want] = d.extra[nearest]
		d.extra = slices.Delete(d.extra, nearest, nearest+1)
	}
}

// lines puts the differences into words.
func (d *listDiff) lines() []string {
	var lines []string
	for _, want := range d.unmet {
		r, isChanged := d.changed[want]
		if !isChanged {
			lines = append(lines, fmt.Sprintf("missing %s (line %d):", d.kind.noun, want.Line), "  - "+oneLine(want))
			continue
		}
		var differences []string
		for _, key := range differingKeys(resolve(want), r.whole) {
			wanted := oneLine(valueOf(resolve(want), key))
			differences = append(differences, fmt.Sprintf("%s: expected %s, got %s", key, wanted, oneLine(valueOf(r.whole, key))))
		}
		heading := fmt.Sprintf("wrong %s (line %d): %s", d.kind.noun, want.Line, strings.Join(differences, "; "))
		lines = append(lines, heading, "  - "+oneLine(want), "  + "+oneLine(r.brief))
	}
	for _, r := range d.extra {
		heading := "unexpected " + d.kind.noun + ":"
		if summary := valueOf(r.whole, "summary"); summary != nil {
			heading += " " + summary.Value
		}
		lines = append(lines, heading, "  + "+oneLine(r.brief))
	}
	return lines
}
