package infer

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// table is what one rule would read: a row for each message or, in a loop, for each element.
type table struct {
	// parent is nil for the whole payload. keys lead from one of its rows to the list or map that is looped over.
	parent *table
	keys   []string
	isMap  bool

	rows    []*row
	columns []*column

	// The rest is filled in from the outer tables inwards. sources includes those of the outer tables.
	sources []*column
	// needsIndex is true if nothing but their place tells the elements of a list apart.
	needsIndex bool
	clock      clock
	// noise, if set, is why no row can be read rightly.
	noise lexicon.Noise
}

type row struct {
	table  *table
	parent *row
	msg    *message.Message
	// key is the element's key or index.
	key string
}

// column is the plain values at one place of a table's rows.
type column struct {
	table *table
	// keys is empty if the row itself is the value. words are those of the last key.
	keys  []string
	words lexicon.Words
	cells []cell
	kinds kind
	// object is shared by the members of one object.
	object *object

	// A column with isUnit or a scale explains others. Its subject has their words, as temp in TempUnit, and may be empty.
	isUnit  bool
	scale   *scaling
	subject lexicon.Words

	// These are made when they are first needed.
	byRow        map[*row]int
	knownHistory *history
}

// object is the columns whose keys differ only in the last.
type object struct{ columns []*column }

// depth is the number of loops.
func (t *table) depth() int {
	if t.parent == nil {
		return 0
	}
	return t.parent.depth() + 1
}

// chain returns the tables from the whole payload down to this one.
func (t *table) chain() []*table {
	if t.parent == nil {
		return []*table{t}
	}
	return append(t.parent.chain(), t)
}

// path returns the keys from the whole payload to a place in a row. A loop is written as *.
func (t *table) path(keys []string) []string {
	if t.parent == nil {
		return keys
	}
	return slices.Concat(t.parent.path(t.keys), []string{"*"}, keys)
}

// element returns how a rule that loops down to inner names the element of this table.
func (t *table) element(inner *table) string {
	distance := inner.depth() - t.depth()
	if distance == 0 {
		return "element"
	}
	return "parent" + strings.Repeat(".parent", distance-1)
}

// expression returns the OTTL for a place in this table's row, in a rule that loops down to inner.
func (t *table) expression(keys []string, inner *table) string {
	var text strings.Builder
	if t.parent == nil {
		text.WriteString("data")
	} else {
		text.WriteString(t.element(inner) + ".value")
	}
	for _, key := range keys {
		text.WriteString("[" + strconv.Quote(key) + "]")
	}
	return text.String()
}

func (c *column) expression(inner *table) string { return c.table.expression(c.keys, inner) }

// String returns the path for people to read.
func (c *column) String() string { return strings.Join(c.table.path(c.keys), ".") }

// name returns the last key in lower case.
func (c *column) name() string {
	if len(c.keys) == 0 {
		return ""
	}
	return strings.ToLower(c.keys[len(c.keys)-1])
}

// holder returns the keys of the object that the column is a member of.
func (c *column) holder() []string { return c.keys[:max(len(c.keys)-1, 0)] }

// siblings returns the other members of the same object.
func (c *column) siblings() []*column { return c.siblingsThat(func(*column) bool { return true }) }

func (c *column) siblingsThat(test func(*column) bool) []*column {
	var found []*column
	for _, other := range c.object.columns {
		if other != c && test(other) {
			found = append(found, other)
		}
	}
	return found
}

// at returns the cell of a row of this table, or of one inside it. It is null if there is none.
func (c *column) at(r *row) cell {
	if c.byRow == nil {
		c.byRow = map[*row]int{}
		for i, one := range c.cells {
			c.byRow[one.row] = i
		}
	}
	for r.table != c.table {
		r = r.parent
	}
	if i, exists := c.byRow[r]; exists {
		return c.cells[i]
	}
	return cell{row: r, raw: value.NewNull(), kind: kindNull}
}

// lastWords returns the words of the last key, if there is one.
func lastWords(keys []string) lexicon.Words {
	if len(keys) == 0 {
		return nil
	}
	return lexicon.Split(keys[len(keys)-1])
}

// all reports whether every item passes a test.
func all[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}
