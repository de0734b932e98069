package sparkplug

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// writeArray writes the members that are packed in bytes.
func (w *writer) writeArray(packed []byte, d datatype) {
	w.Begin(value.List)
	var fits bool
	switch d.member() {
	case typeBoolean:
		fits = w.writeBooleans(packed)
	case typeString:
		fits = w.writeStrings(packed)
	default:
		fits = w.writeNumbers(packed, d.member())
	}
	if !fits {
		w.fail(fmt.Errorf("%w: a metric of type %s is cut short", errMalformed, datatypeNames[d]))
	}
	w.End()
}

// writeBooleans takes a count of four bytes, and then a bit for each member, from the highest.
func (w *writer) writeBooleans(packed []byte) (fits bool) {
	const countSize = 4
	if len(packed) < countSize {
		return len(packed) == 0
	}
	count := uint64(binary.LittleEndian.Uint32(packed))
	bits := packed[countSize:]
	if count > 8*uint64(len(bits)) {
		return false
	}
	for i := uint64(0); i < count && w.proceed(); i++ {
		w.Add(value.NewBool(bits[i/8]&(0x80>>(i%8)) != 0))
	}
	return true
}

// writeStrings takes strings that each end in NUL.
func (w *writer) writeStrings(packed []byte) (fits bool) {
	for len(packed) > 0 && w.proceed() {
		text, rest, found := bytes.Cut(packed, []byte{0})
		if !found {
			return false
		}
		packed = rest
		w.Add(value.NewText(validText(text)))
	}
	return true
}

// writeNumbers takes little-endian numbers.
func (w *writer) writeNumbers(packed []byte, d datatype) (fits bool) {
	raw := rawValue{slot: longSlot}
	switch d {
	case typeFloat:
		raw.slot = floatSlot
	case typeDouble:
		raw.slot = doubleSlot
	}
	for width := d.width(); len(packed) >= width && w.proceed(); packed = packed[width:] {
		var padded [8]byte
		copy(padded[:], packed[:width])
		raw.bits = binary.LittleEndian.Uint64(padded[:])
		w.Add(raw.number(d))
	}
	return len(packed) == 0
}

// writeDataSet writes each row as a map by column name.
func (w *writer) writeDataSet(encoded []byte) {
	var columns []string
	var types []datatype
	r := reader{rest: encoded}
	for r.next() && w.proceed() {
		switch r.number {
		case dataSetColumns:
			columns = append(columns, validText(r.bytes()))
		case dataSetTypes:
			types = appendDatatypes(types, &r)
		}
	}
	w.fail(r.err)
	if len(types) != len(columns) {
		w.fail(fmt.Errorf("%w: a DataSet has %d columns and %d types", errMalformed, len(columns), len(types)))
	}
	w.Begin(value.List)
	r = reader{rest: encoded}
	for r.seek(dataSetRows) && w.proceed() {
		w.writeRow(r.bytes(), columns, types)
	}
	w.fail(r.err)
	w.End()
}

// appendDatatypes takes a repeated field, which protobuf allows to be packed or not.
func appendDatatypes(types []datatype, r *reader) []datatype {
	if r.wireType != protowire.BytesType {
		return append(types, newDatatype(r.varint()))
	}
	packed := reader{rest: r.content}
	for len(packed.rest) > 0 {
		number, size := protowire.ConsumeVarint(packed.rest)
		if !packed.advance(size) {
			r.err = packed.err
			break
		}
		types = append(types, newDatatype(number))
	}
	return types
}

func (w *writer) writeRow(encoded []byte, columns []string, types []datatype) {
	w.Begin(value.Map)
	row := reader{rest: encoded}
	for i := 0; i < len(columns) && w.proceed(); i++ {
		var raw rawValue
		if row.seek(rowCells) {
			cell := reader{rest: row.bytes()}
			for cell.next() {
				raw.read(&cell, cellValues, stringSlot)
			}
			w.fail(cell.err)
		}
		w.Put(columns[i], raw.scalar(types[i]))
	}
	w.fail(row.err)
	w.End()
}
