package engine

import (
	"errors"
	"strconv"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

// maxKnownNames bounds the names that a flattened item keeps for the next message.
const maxKnownNames = 1024

type flattening struct {
	root      *expr.Expression
	separator string
	nameOnly  bool
	// namesLeaves is set if name_from reads item.name, and so gives each leaf's whole name.
	namesLeaves bool
	// known spares a leaf that was seen before the allocation of its name.
	known map[string]string
}

// walk is a pass over the tree of one flattened item.
type walk struct {
	item  *item
	frame *frame
	// path is the prefix, followed by the name so far.
	path   []byte
	prefix int
	// staged finds the earlier point of a name under name_only.
	staged map[string]int
}

func (r *run) flattenItem(it *item, f *frame) *Failure {
	root, err := it.flatten.root.Eval(&r.env)
	switch {
	case err != nil:
		return r.excuse(it, it.unit, evalFailure("flatten", err))
	case root.Kind() == value.Absent:
		return r.excuse(it, it.unit, r.absent("flatten", r.env.Miss()))
	case root.IsNoReading():
		r.endHoldsIfNoReading()
		return r.pass(it.unit, SkipNoReading, nil)
	}
	var prefix string
	if !it.flatten.namesLeaves {
		if _, failure := r.text("name_from", it.shape.name, &prefix); failure != nil {
			return failure
		}
	}
	if prefix != "" && root.IsContainer() && strings.TrimRight(prefix, "._-/:") == prefix {
		prefix += it.flatten.separator
	}
	r.walk = walk{item: it, frame: f, path: append(r.walk.path[:0], prefix...), prefix: len(prefix)}
	if it.flatten.nameOnly {
		r.walk.staged = map[string]int{}
	}
	it.unit.succeeded = true
	failure := r.visit(root, len(prefix), 0)
	r.at.leaf = ""
	return failure
}

// visit returns only a failure that ends the rule. Under name_only, the name starts at path[last].
func (r *run) visit(v value.Value, last, depth int) *Failure {
	w := &r.walk
	if !v.IsContainer() {
		return r.visitLeaf(v, last)
	}
	// A converter can give a deeper tree than the payload.
	if depth > r.engine.limits.PayloadDepth {
		return newFailure(CauseTooDeep, "flatten", decode.ErrTooDeep).endingRule()
	}
	parent, index := len(w.path), 0
	for key, member := range v.Members() {
		w.path = w.path[:parent]
		memberLast := last
		if v.Kind() == value.List {
			w.separate()
			w.path = strconv.AppendInt(w.path, int64(index), 10)
			index++
		} else if key != value.TextKey {
			w.separate()
			memberLast = len(w.path)
			// A key past the limit fails as a name whatever its length, so the rest need not be copied.
			w.path = append(w.path, key[:min(len(key), maxNameLength+1)]...)
			if w.item.flatten.nameOnly && r.env.Payload.Decoder.Dialect() == value.Markup && strings.HasPrefix(key, "@") {
				memberLast++
			}
		}
		if failure := r.visit(member, memberLast, depth+1); failure != nil {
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

func (w *walk) name(last int) string {
	f, name := w.item.flatten, w.path
	if f.nameOnly {
		name = append(name[:w.prefix:w.prefix], name[last:]...)
	}
	known, ok := f.known[string(name)]
	if !ok {
		if known = string(name); len(f.known) == maxKnownNames {
			clear(f.known)
		}
		if len(known) <= maxNameLength {
			f.known[known] = known
		}
	}
	return known
}

func (r *run) visitLeaf(v value.Value, last int) *Failure {
	it := r.walk.item
	isText := v.Kind() == value.Text || v.Kind() == value.Time
	if isText && !r.env.Payload.Decoder.Untyped() {
		if r.tracing() {
			r.at.leaf = r.walk.name(last)
		}
		return r.pass(it.unit, SkipNotNumeric, nil)
	}
	r.at.leaf = r.walk.name(last)
	u := it.unit
	if u.subject.HasLeaf(r.at.leaf) {
		if u = r.leafUnit(it.unit, r.at.leaf); !u.admitted {
			return nil
		}
	}
	if isText {
		// Digits with the wrong separators are a reading that we must not pass over in silence.
		if number, err := r.env.Separators.Number(v); err == nil {
			v = number
		} else if !errors.Is(err, value.ErrSeparators) {
			return r.pass(u, SkipNotNumeric, nil)
		}
	}
	failure := r.evaluateLeaf(it, u, v)
	if failure == nil || failure.endsRule {
		return failure
	}
	r.count(r.leafUnit(it.unit, r.at.leaf), failure)
	return r.reserve(0)
}

func (r *run) evaluateLeaf(it *item, u *unit, v value.Value) *Failure {
	d := draft{Reading: it.newReading(r.walk.frame)}
	d.Metric.Name, d.Value = r.at.leaf, v
	r.env.ItemName, r.env.ItemValue = d.Metric.Name, v
	if holds, failure := r.holds(it.where, u); !holds {
		return failure
	}
	if it.flatten.namesLeaves {
		if failure := r.setName(&d, it.shape.name); failure != nil {
			return failure
		}
	}
	index := len(r.points)
	failure := r.shapePoint(it, u, &d)
	if it.flatten.nameOnly && len(r.points) > index {
		// Two leaves of one name would be two values of one series at one time.
		if earlier, seen := r.walk.staged[r.at.leaf]; seen {
			r.points[earlier], r.points = r.points[index], r.points[:index]
		} else {
			r.walk.staged[r.at.leaf] = index
		}
	}
	return failure
}
