package infer

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// The limits of the tables of one group.
const (
	maxColumns   = 1000
	maxCells     = 500_000
	maxDepth     = 10
	maxKeyLength = 128
	// maxLoops is what for_each allows.
	maxLoops = 4
	// A longer list of numbers is taken for a waveform.
	maxNumbersInList = 64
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

// member is a value of any kind, and the row that it is in.
type member struct {
	row   *row
	value value.Value
}

// tabulator turns the payloads of a group into tables. It looks at one place in all payloads at once.
type tabulator struct {
	isSecret func(key string) bool
	leaveOut func(reason lexicon.Noise, field string)

	tables  []*table
	columns int
	cells   int
}

func (b *tabulator) add(t *table, in *object, keys []string, members []member) {
	var objects, lists, plain []member
	for _, m := range members {
		switch m.value.Kind() {
		case value.Map:
			objects = append(objects, m)
		case value.List:
			lists = append(lists, m)
		default:
			plain = append(plain, m)
		}
	}
	b.cells += len(members)
	if len(t.path(keys)) > maxDepth || b.columns >= maxColumns || b.cells > maxCells {
		b.leaveOut(pastLimit, "some fields")
		return
	}
	if len(plain) > 0 {
		b.addColumn(&column{table: t, object: in, keys: keys}, plain)
	}
	if len(lists) > 0 {
		b.addLoop(&table{parent: t, keys: keys}, lists)
	}
	if len(objects) > 0 {
		b.addObjects(t, keys, objects)
	}
}

func (b *tabulator) addColumn(c *column, members []member) {
	c.words = lastWords(c.keys)
	for _, m := range members {
		one := newCell(m.row, m.value)
		c.cells = append(c.cells, one)
		c.kinds |= one.kind
	}
	c.findUnitKey()
	c.findScaleKey()
	c.object.columns = append(c.object.columns, c)
	c.table.columns = append(c.table.columns, c)
	b.columns++
}

func (b *tabulator) addObjects(t *table, keys []string, objects []member) {
	var order []string
	byKey := map[string][]member{}
	for _, m := range objects {
		for key, v := range m.value.DistinctMembers() {
			if byKey[key] == nil {
				order = append(order, key)
			}
			byKey[key] = append(byKey[key], member{m.row, v})
		}
	}
	if isCollection(keys, byKey) && !slices.ContainsFunc(order, b.isSecret) {
		b.addLoop(&table{parent: t, keys: keys, isMap: true}, objects)
		return
	}
	in := &object{}
	for _, key := range order {
		below := append(slices.Clone(keys), key)
		switch {
		case len(key) > maxKeyLength:
			b.leaveOut(pastLimit, "some fields")
		case !b.isSecret(key):
			b.add(t, in, below, byKey[key])
		case strings.EqualFold(key, "key") && namesReadings(byKey[key]):
			// {"key": "temperature", "value": 3} names a reading.
			b.add(t, in, below, byKey[key])
		case lexicon.Split(key).IsSecret() && !isLink(key):
			b.leaveOut(lexicon.Secret, strings.Join(t.path(below), "."))
		default:
			// The key is itself the secret.
			b.leaveOut(lexicon.Secret, strings.Join(t.path(keys), ".")+"…")
		}
	}
}

func namesReadings(members []member) bool {
	return slices.ContainsFunc(members, func(m member) bool {
		return m.value.Kind() == value.Text && lexicon.Split(m.value.String()).IsOnlyReading()
	})
}

func (b *tabulator) addLoop(loop *table, containers []member) {
	field := strings.Join(loop.parent.path(loop.keys), ".")
	if loop.depth() > maxLoops {
		b.leaveOut(pastLimit, field)
		return
	}
	var elements []member
	for _, container := range containers {
		index := 0
		for key, v := range container.value.Members() {
			if !loop.isMap && index >= maxNumbersInList && !v.IsContainer() {
				b.leaveOut(longList, field)
				return
			}
			if !loop.isMap {
				key = strconv.Itoa(index)
			}
			if len(elements) == maxCells/maxDepth {
				break
			}
			r := &row{table: loop, parent: container.row, msg: container.row.msg, key: key}
			loop.rows = append(loop.rows, r)
			elements = append(elements, member{r, v})
			index++
		}
	}
	b.tables = append(b.tables, loop)
	b.add(loop, &object{}, nil, elements)
}

// isCollection reports whether the keys of a map name things of one kind, such as cameras, and not readings.
func isCollection(keys []string, byKey map[string][]member) bool {
	names := slices.Collect(maps.Keys(byKey))
	if all(names, lexicon.IsSerial) {
		return len(names) > 0
	}
	layouts := map[string]bool{}
	for name, members := range byKey {
		words := lexicon.Split(name)
		first := members[0].value
		if first.Kind() != value.Map || words.IsOnlyReading() || words.Has(valueKeys) || lexicon.OfLevel(name) != "" {
			return false
		}
		var inner []string
		for key := range first.Members() {
			inner = append(inner, strings.ToLower(key))
		}
		// The name above a plain value says what that is.
		if lexicon.Words(inner).Has(valueKeys) || words.OfKey(nil, lexicon.Range{Rose: true}) != "" || words.IsPlace() {
			return false
		}
		slices.Sort(inner)
		layouts[strings.Join(inner, "\x00")] = true
	}
	holder := lastWords(keys)
	isNamedSo := holder.IsPlural() && (!holder.IsStructure() || sourceKeys[strings.TrimSuffix(holder.Last(), "s")])
	return isNamedSo || len(names) > 1 && len(layouts) == 1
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
