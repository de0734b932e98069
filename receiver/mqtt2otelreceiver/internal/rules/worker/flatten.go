package worker

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/blocking"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// maxKnownLeaves bounds the leaves that a flattened item keeps for the next message.
const maxKnownLeaves = 1024

type leaf struct {
	name    blocking.Name
	sampled *sampled
}

// walk is a pass over the tree of one flattened item.
type walk struct {
	item *item
	// path is the prefix, followed by the name so far.
	path   []byte
	prefix int
	// staged finds the earlier point of a name under name_only.
	staged map[uint64]int
}

func (m *pointMaker) flatten(it *item) *failure {
	r, t := m.run, &m.run.tally
	root, err := it.Flatten.Root.Eval(&r.env)
	switch {
	case err != nil:
		return it.skipIfOptional(t, it.subject, r.failure("flatten", err))
	case root.Kind() == value.Absent:
		return it.skipIfOptional(t, it.subject, r.absent("flatten", r.env.Miss()))
	case root.IsNoReading():
		r.endHoldsIfNoReading()
		t.pass(it.subject, outcome.SkipNoReading, nil)
		return nil
	}
	var prefix string
	if !it.Flatten.NamesLeaves {
		if _, failed := r.readText(it.Shape.Name, "name_from", &prefix); failed != nil {
			return failed
		}
	}
	if prefix != "" && root.IsContainer() && strings.TrimRight(prefix, "._-/:") == prefix {
		prefix += it.Flatten.Separator
	}
	prefix = cutName(prefix)
	m.walk = walk{item: it, path: append(m.walk.path[:0], prefix...), prefix: len(prefix)}
	if it.Flatten.NameOnly {
		m.walk.staged = map[uint64]int{}
	}
	t.works(it.subject)
	failed := m.visit(r.rule.payload.NodeOf(root), len(prefix), 0)
	t.at.leaf = blocking.Name{}
	return failed
}

// cutName shortens a text that is too long for a name anyway, so that the rest need not be copied.
func cutName(text string) string { return value.Cut(text, program.MaxNameLength+utf8.UTFMax) }

// visit returns only a failure that ends the rule. Under name_only, the name starts at path[last].
func (m *pointMaker) visit(node value.Node, last, depth int) *failure {
	r, w, v := m.run, &m.walk, node.Value
	if failed := r.spend("flatten", stepCost+v.ReadCost()+len(w.path)); failed != nil {
		return failed
	}
	if !v.IsContainer() {
		return m.visitLeaf(v, last)
	}
	// A converter can give a deeper tree than the payload.
	if depth > r.limits.PayloadDepth {
		return endingRule(newFailure(outcome.CauseTooDeep, "flatten", value.ErrTooDeep))
	}
	parent := len(w.path)
	var index int64
	for key, member := range node.DistinctMembers() {
		w.path = w.path[:parent]
		memberLast := last
		if v.Kind() == value.List {
			w.separate()
			w.path = strconv.AppendInt(w.path, index, 10)
			index++
		} else if key != value.TextKey {
			w.separate()
			memberLast = len(w.path)
			if w.item.Flatten.NameOnly && r.rule.payload.Decoder.Dialect() == value.Markup && strings.HasPrefix(key, "@") {
				// The mark of an XML attribute is no part of its bare name.
				memberLast++
			}
			w.path = append(w.path, cutName(key)...)
		}
		if failed := m.visit(member, memberLast, depth+1); failed != nil {
			return failed
		}
	}
	return nil
}

func (w *walk) separate() {
	if len(w.path) > w.prefix {
		w.path = append(w.path, w.item.Flatten.Separator...)
	}
}

func (w *walk) leaf(last int) *leaf {
	name := w.path
	if w.item.Flatten.NameOnly {
		name = append(name[:w.prefix:w.prefix], name[last:]...)
	}
	leaves := w.item.leaves
	if known := leaves[string(name)]; known != nil {
		return known
	}
	found := &leaf{name: blocking.NameOf(string(name))}
	if len(name) > program.MaxNameLength {
		return found
	}
	if len(leaves) == maxKnownLeaves {
		clear(leaves)
	}
	leaves[found.name.Text] = found
	return found
}

func (m *pointMaker) visitLeaf(v value.Value, last int) *failure {
	r, t, it := m.run, &m.run.tally, m.walk.item
	isText := v.Kind() == value.Text || v.Kind() == value.Time
	mayBeNumber := it.Flatten.NumericText || r.rule.payload.Decoder.Untyped()
	if v.Kind() == value.Bytes || isText && !mayBeNumber && !it.Flatten.KeepsText {
		if t.explaining() {
			t.at.leaf = m.walk.leaf(last).name
		}
		t.pass(it.subject, outcome.SkipNotNumeric, nil)
		return nil
	}
	leaf := m.walk.leaf(last)
	t.at.leaf = leaf.name
	s := it.subject
	if s.Blocks.HasLeaves() && s.Blocks.HasLeaf(leaf.name) {
		s = t.leaf(it.subject)
		if !s.admitted {
			return nil
		}
	}
	if isText && mayBeNumber && !it.template.Type.ReadsText {
		number, err := r.env.Separators.Number(v)
		if err == nil {
			v = number
		}
		// Digits with the wrong separators are a reading that we must not pass over in silence.
		isText = err != nil && !errors.Is(err, value.ErrSeparators)
	}
	if isText && !it.Flatten.KeepsText {
		t.pass(s, outcome.SkipNotNumeric, nil)
		return nil
	}
	name := leaf.name.Text
	if it.givesSamples && it.Where == nil && !it.Flatten.NameOnly && name != "" && len(name) <= program.MaxNameLength {
		if staged, failed := m.stageSample(it, s, name, &leaf.sampled, v); staged {
			return failed
		}
	}
	failed := m.evaluateLeaf(s, v, isText)
	if failed == nil || failed.EndsRule {
		return failed
	}
	t.count(t.leaf(it.subject), failed)
	// A failing leaf is remembered with its name, and so counts against the limits of a message.
	return r.reserve(1, weight{size: len(name)})
}

func (m *pointMaker) evaluateLeaf(s *subject, v value.Value, isText bool) *failure {
	r, it, leaf := m.run, m.walk.item, m.run.tally.at.leaf
	d := m.newDraft(it)
	d.Metric.Name = leaf.Text
	d.hasMessageName = true
	d.Leaf = leaf.Text
	d.Value = v
	d.isText = isText
	r.setItem(leaf.Text, v)
	if holds, failed := r.holds(it.Where, s); !holds {
		return failed
	}
	if it.Flatten.NamesLeaves {
		if failed := d.setName(r, it.Shape.Name); failed != nil {
			return failed
		}
	}
	index := len(m.points)
	failed := m.shapePoint(it, s)
	if it.Flatten.NameOnly && len(m.points) > index {
		m.keepLastOfName(leaf.Hash, index)
	}
	return failed
}

// keepLastOfName has the point at an index replace an earlier one of its name. Both would be values of one series at one time.
func (m *pointMaker) keepLastOfName(name uint64, index int) {
	earlier, seen := m.walk.staged[name]
	if !seen {
		m.walk.staged[name] = index
		return
	}
	m.points[earlier] = m.points[index]
	m.points = m.points[:index]
}
