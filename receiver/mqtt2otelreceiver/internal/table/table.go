// Package table reads the CSV files that give the Lookup converter its rows.
package table

import (
	"encoding/binary"
	"fmt"
	"hash/maphash"

	"github.com/cespare/xxhash/v2"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// pageSize is the size at which a page takes no further row.
const pageSize = 64 << 10

var seed = maphash.MakeSeed()

// Table is the rows of one file. It is immutable. While a file is read again, there are two of them,
// so rows are packed: a map with a string for each would take three times the memory.
type Table struct {
	columns   []string
	keyColumn int
	// pages hold each row as its line number, its number of cells, and then the length and the text of each cell.
	pages []string
	// slots is a hash table of the rows by key, with linear probing.
	slots  []place
	rows   int
	digest string
}

// place is where a row starts. The zero value is an empty slot, so page counts from 1.
type place struct {
	page, offset uint32
}

// builder packs rows into a Table.
type builder struct {
	*Table
	page   []byte
	places []place
}

func (b *builder) add(line int, cells []string) {
	if len(b.page) >= pageSize {
		b.closePage()
	}
	b.places = append(b.places, place{page: uint32(len(b.pages) + 1), offset: uint32(len(b.page))})
	b.page = binary.AppendUvarint(b.page, uint64(line))
	b.page = binary.AppendUvarint(b.page, uint64(len(cells)))
	for _, cell := range cells {
		b.page = binary.AppendUvarint(b.page, uint64(len(cell)))
		b.page = append(b.page, cell...)
	}
}

func (b *builder) closePage() {
	b.pages = append(b.pages, string(b.page))
	b.page = b.page[:0]
}

func (b *builder) finish() (*Table, error) {
	b.closePage()
	hash := xxhash.New()
	for _, page := range b.pages {
		_, _ = hash.WriteString(page) // It never fails.
	}
	b.digest = fmt.Sprintf("%q %x", b.columns, hash.Sum64())
	b.rows = len(b.places)
	b.slots = make([]place, b.rows+b.rows/2+1)
	for _, at := range b.places {
		added := b.rowAt(at)
		key := added.cell(b.keyColumn)
		slot := b.slotOf(key)
		if *slot != (place{}) {
			return nil, errorAt(added.line, "the key %.80q is also in line %d", key, b.rowAt(*slot).line)
		}
		*slot = at
	}
	return b.Table, nil
}

// slotOf returns the slot that has a key, or else the empty one in which it belongs.
func (t *Table) slotOf(key string) *place {
	size := uint64(len(t.slots))
	for i := maphash.String(seed, key) % size; ; i = (i + 1) % size {
		slot := &t.slots[i]
		if *slot == (place{}) || t.rowAt(*slot).cell(t.keyColumn) == key {
			return slot
		}
	}
}

// Len returns the number of rows.
func (t *Table) Len() int { return t.rows }

// Digest changes with the rows, and is the same in every process.
func (t *Table) Digest() string { return t.digest }

// Find returns a row as a map of texts, without its key and its empty cells.
func (t *Table) Find(key string) (value.Value, bool) {
	at := *t.slotOf(key)
	if at == (place{}) {
		return value.Value{}, false
	}
	found := t.rowAt(at)
	rest := found.packed
	var cells value.Builder
	cells.Begin(value.Map)
	for i, column := range t.columns[:found.cells] {
		var cell string
		cell, rest = cutCell(rest)
		if i != t.keyColumn && cell != "" {
			cells.Put(column, value.NewText(cell))
		}
	}
	return cells.Value(), true
}

// row is a row in a page. packed starts with its first cell.
type row struct {
	line, cells int
	packed      string
}

func (t *Table) rowAt(at place) row {
	line, rest := cutNumber(t.pages[at.page-1][at.offset:])
	cells, rest := cutNumber(rest)
	return row{line: line, cells: cells, packed: rest}
}

func (r row) cell(column int) (cell string) {
	rest := r.packed
	for range column + 1 {
		cell, rest = cutCell(rest)
	}
	return cell
}

func cutNumber(packed string) (number int, rest string) {
	n, size := binary.Uvarint([]byte(packed[:min(len(packed), binary.MaxVarintLen32)]))
	return int(n), packed[size:]
}

func cutCell(packed string) (cell, rest string) {
	length, rest := cutNumber(packed)
	return rest[:length], rest[length:]
}
