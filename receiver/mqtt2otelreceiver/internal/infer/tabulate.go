package infer

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer/lexicon"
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
