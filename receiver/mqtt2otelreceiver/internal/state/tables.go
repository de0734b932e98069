package state

import (
	"errors"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// rowOverhead is the memory that a row takes beside its text.
const rowOverhead = 80

// ErrTablesFull refuses a row.
var ErrTablesFull = errors.New("the tables from topics take more than limits.table_memory")

// Tables holds the rows of the tables that topics fill. It implements Part.
type Tables struct {
	limit, size int
	byID        map[string]*topicTable
	unsaved     record.Changed[rowID]
}

type topicTable struct {
	// rows holds each as a JSON object.
	rows map[string]string
	// changed is the arrival of the last message that changed a row.
	changed pcommon.Timestamp
}

// rowID names a record. The one with no key holds the time of the table's last change.
type rowID struct {
	table, key string
}

func newTables(limit int) *Tables { return &Tables{limit: limit, byID: map[string]*topicTable{}} }

// Find returns a row as a map.
func (t *Tables) Find(id, key string) (value.Value, bool) {
	table := t.byID[id]
	if table == nil || table.rows[key] == "" {
		return value.Value{}, false
	}
	return value.FromJSON(table.rows[key]), true
}

// Changed returns the time of a table's last change, or 0.
func (t *Tables) Changed(id string) pcommon.Timestamp {
	if table := t.byID[id]; table != nil {
		return table.changed
	}
	return 0
}

// Put sets a row to a JSON object, or removes it if that is empty. The key must not be empty.
func (t *Tables) Put(id, key, row string, now pcommon.Timestamp) error {
	table := t.table(id)
	old := table.rows[key]
	if old == row {
		return nil
	}
	growth := rowSize(key, row) - rowSize(key, old)
	if growth > 0 && t.size+growth > t.limit {
		return ErrTablesFull
	}
	t.size += growth
	key = strings.Clone(key)
	if row == "" {
		delete(table.rows, key)
	} else {
		table.rows[key] = strings.Clone(row)
	}
	table.changed = max(table.changed, now)
	t.unsaved.Note(rowID{table: id, key: key})
	t.unsaved.Note(rowID{table: id})
	return nil
}

func rowSize(key, row string) int {
	if row == "" {
		return 0
	}
	return rowOverhead + len(key) + len(row)
}

func (t *Tables) table(id string) *topicTable {
	if t.byID[id] == nil {
		t.byID[strings.Clone(id)] = &topicTable{rows: map[string]string{}}
	}
	return t.byID[id]
}

// Keep removes all tables but the chosen ones.
func (t *Tables) Keep(chosen func(id string) bool) {
	for id, table := range t.byID {
		if chosen(id) {
			continue
		}
		for key, row := range table.rows {
			t.size -= rowSize(key, row)
			t.unsaved.Note(rowID{table: id, key: key})
		}
		t.unsaved.Note(rowID{table: id})
		delete(t.byID, id)
	}
}

// Changes implements Part.
func (t *Tables) Changes(yield func(key string, record []byte)) {
	changed, first := t.unsaved.Take()
	if first {
		t.All(yield)
	}
	for id := range changed {
		yield(t.save(id))
	}
}

// All implements Part.
func (t *Tables) All(yield func(key string, record []byte)) {
	for id, table := range t.byID {
		yield(t.save(rowID{table: id}))
		for key := range table.rows {
			yield(t.save(rowID{table: id, key: key}))
		}
	}
}

// save returns a nil record for what is gone. A NUL parts the key, since no topic has one.
func (t *Tables) save(id rowID) (key string, saved []byte) {
	key = id.table + "\x00" + record.Shorten(id.key)
	table := t.byID[id.table]
	if table == nil || id.key != "" && table.rows[id.key] == "" {
		return key, nil
	}
	w := record.New()
	w.Text(id.key)
	w.Text(table.rows[id.key])
	w.Uint(uint64(table.changed))
	return key, w.Seal(key)
}

// Restore implements Part.
func (t *Tables) Restore(key string, saved []byte) error {
	r, err := record.Open(key, saved)
	if err != nil {
		return err
	}
	id, _, _ := strings.Cut(key, "\x00")
	rowKey := r.Text()
	row := r.Text()
	changed := pcommon.Timestamp(r.Uint())
	if err := r.Close(); err != nil {
		return err
	}
	table := t.table(id)
	table.changed = max(table.changed, changed)
	if size := rowSize(rowKey, row); size > 0 {
		if t.size+size > t.limit {
			return ErrTablesFull
		}
		t.size += size
		table.rows[rowKey] = row
	}
	return nil
}
