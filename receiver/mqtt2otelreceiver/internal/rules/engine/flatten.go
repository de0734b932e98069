package engine

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/blocking"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// maxKnownNames bounds the names that a flattened item keeps for the next message.
const maxKnownNames = 1024

type flattening struct {
	root      *expr.Expression
	separator string
	nameOnly  bool
	// namesLeaves is set if name_from reads item.name, and so gives each leaf's whole name.
	namesLeaves bool
	numericText bool
	// keepsText is set if a leaf may get a type that reads text.
	keepsText bool
	// known spares a leaf that was seen before the allocation and the hashing of its name.
	known map[string]*leaf
}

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

func (m *pointMaker) flatten(it *item) *Failure {
	r, t := m.run, &m.run.tally
	root, err := it.flatten.root.Eval(&r.env)
	switch {
	case err != nil:
		return it.skipIfOptional(t, it.subject, r.failure("flatten", err))
	case root.Kind() == value.Absent:
		return it.skipIfOptional(t, it.subject, r.absent("flatten", r.env.Miss()))
	case root.IsNoReading():
		r.silenceIfNoReading()
		t.pass(it.subject, SkipNoReading, nil)
		return nil
	}
	var prefix string
	if !it.flatten.namesLeaves {
		if _, failure := it.shape.name.read(r, "name_from", &prefix); failure != nil {
			return failure
		}
	}
	if prefix != "" && root.IsContainer() && strings.TrimRight(prefix, "._-/:") == prefix {
		prefix += it.flatten.separator
	}
	prefix = cutName(prefix)
	m.walk = walk{item: it, path: append(m.walk.path[:0], prefix...), prefix: len(prefix)}
	if it.flatten.nameOnly {
		m.walk.staged = map[uint64]int{}
	}
	t.succeed(it.subject)
	failure := m.visit(r.env.Payload.NodeOf(root), len(prefix), 0)
	t.at.leaf = blocking.Name{}
	return failure
}

// cutName shortens a text that fails as a name whatever its length, so that the rest need not be copied.
func cutName(text string) string { return value.Cut(text, maxNameLength+utf8.UTFMax) }

// visit returns only a failure that ends the rule. Under name_only, the name starts at path[last].
func (m *pointMaker) visit(node value.Node, last, depth int) *Failure {
	r, w, v := m.run, &m.walk, node.Value
	if failure := r.spend("flatten", stepCost+v.ReadCost()+len(w.path)); failure != nil {
		return failure
	}
	if !v.IsContainer() {
		return m.visitLeaf(v, last)
	}
	// A converter can give a deeper tree than the payload.
	if depth > r.limits.PayloadDepth {
		return newFailure(CauseTooDeep, "flatten", decode.ErrTooDeep).endingRule()
	}
	parent, index := len(w.path), 0
	for key, member := range node.DistinctMembers() {
		w.path = w.path[:parent]
		memberLast := last
		if v.Kind() == value.List {
			w.separate()
			w.path = strconv.AppendInt(w.path, int64(index), 10)
			index++
		} else if key != value.TextKey {
			w.separate()
			memberLast = len(w.path)
			w.path = append(w.path, cutName(key)...)
			if w.item.flatten.nameOnly && r.env.Payload.Decoder.Dialect() == value.Markup && strings.HasPrefix(key, "@") {
				key, memberLast = key[1:], memberLast+1
				w.path = append(w.path[:memberLast], cutName(key)...)
			}
		}
		if failure := m.visit(member, memberLast, depth+1); failure != nil {
			return failure
		}
	}
	return nil
}

func (w *walk) separate() {
	if len(w.path) > w.prefix {
		w.path = append(w.path, w.item.flatten.separator...)
	}
}

func (w *walk) leaf(last int) *leaf {
	f, name := w.item.flatten, w.path
	if f.nameOnly {
		name = append(name[:w.prefix:w.prefix], name[last:]...)
	}
	known, ok := f.known[string(name)]
	if ok {
		return known
	}
	if len(name) > maxNameLength {
		return &leaf{name: blocking.NameOf(string(name))}
	}
	if len(f.known) == maxKnownNames {
		clear(f.known)
	}
	known = &leaf{name: blocking.NameOf(string(name))}
	f.known[known.name.Text] = known
	return known
}

func (m *pointMaker) visitLeaf(v value.Value, last int) *Failure {
	r, t, it := m.run, &m.run.tally, m.walk.item
	isText := v.Kind() == value.Text || v.Kind() == value.Time
	mayBeNumber := it.flatten.numericText || r.env.Payload.Decoder.Untyped()
	if v.Kind() == value.Bytes || isText && !mayBeNumber && !it.flatten.keepsText {
		if t.explaining() {
			t.at.leaf = m.walk.leaf(last).name
		}
		t.pass(it.subject, SkipNotNumeric, nil)
		return nil
	}
	leaf := m.walk.leaf(last)
	t.at.leaf = leaf.name
	s := it.subject
	if s.state.HasLeaves() && s.state.HasLeaf(t.at.leaf) {
		if s = t.leaf(it.subject); !s.admitted {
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
	if isText && !it.flatten.keepsText {
		t.pass(s, SkipNotNumeric, nil)
		return nil
	}
	if name := leaf.name.Text; it.mayBeSample && it.where == nil && !it.flatten.nameOnly && name != "" && len(name) <= maxNameLength {
		if staged, failure := m.stageSample(it, s, name, &leaf.sampled, v); staged {
			return failure
		}
	}
	failure := m.evaluateLeaf(s, v, isText)
	if failure == nil || failure.endsRule {
		return failure
	}
	t.count(t.leaf(it.subject), failure)
	// A failing leaf is remembered with its name, and so counts as output.
	return r.reserve(1, weight{size: len(t.at.leaf.Text)})
}

func (m *pointMaker) evaluateLeaf(s *subject, v value.Value, isText bool) *Failure {
	r, it := m.run, m.walk.item
	d, leaf := m.newDraft(it), r.tally.at.leaf
	d.Metric.Name, d.Leaf, d.Value, d.isText = leaf.Text, leaf.Hash, v, isText
	r.env.ItemName, r.env.ItemValue = leaf.Text, v
	if holds, failure := r.holds(it.where, s); !holds {
		return failure
	}
	if it.flatten.namesLeaves {
		if failure := d.setName(r, it.shape.name); failure != nil {
			return failure
		}
	}
	index := len(m.points)
	failure := m.shapePoint(it, s)
	if it.flatten.nameOnly && len(m.points) > index {
		// Two leaves of one name would be two values of one series at one time.
		if earlier, seen := m.walk.staged[leaf.Hash]; seen {
			m.points[earlier], m.points = m.points[index], m.points[:index]
		} else {
			m.walk.staged[leaf.Hash] = index
		}
	}
	return failure
}
