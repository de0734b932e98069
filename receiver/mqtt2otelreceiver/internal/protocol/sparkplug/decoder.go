package sparkplug

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"
	"unsafe"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

var errPastShare = fmt.Errorf("%w: the births of one node may take a quarter of limits.sparkplug_memory", value.ErrTooLarge)

const (
	bdSeqName = "bdSeq"
	// maxKeptElements and maxKeptBytes are the largest buffers that are kept for the next message.
	maxKeptElements = 1 << 10
	maxKeptBytes    = 64 << 10
)

// isControl reports whether a metric serves the protocol, and is no reading.
func isControl(name string) bool {
	return name == bdSeqName || strings.HasPrefix(name, "Node Control/") || strings.HasPrefix(name, "Device Control/")
}

// decoder turns the metrics of one message into elements. Its memory is used again.
type decoder struct {
	budget   *value.Budget
	maxDepth int

	table *table
	// birth is nil for DATA. room is the most that its table may take.
	birth *tableBuilder
	room  int

	elements []Element
	// unknown counts the metrics that the table does not have.
	unknown int
	// name is the full name of the metric at hand.
	name []byte
}

// scope is the payload or the template instance that a metric is in.
type scope struct {
	inherited
	instance index
	// prefix is the instance's name and a slash.
	prefix string
	depth  int
	isNull bool
}

func (d *decoder) reset() {
	if cap(d.elements) > maxKeptElements {
		d.elements = nil
	}
	clear(d.elements)
	d.elements = d.elements[:0]
	d.name = reusable(d.name)
	d.table = nil
	d.unknown = 0
	d.budget.Renew()
}

func reusable(buffer []byte) []byte {
	if cap(buffer) > maxKeptBytes {
		return nil
	}
	return buffer[:0]
}

// decodeData reads metrics by the table of an earlier birth.
func (d *decoder) decodeData(p *payload, t *table) error {
	d.table = t
	return d.readMetrics(p.encoded, payloadMetrics, &scope{inherited: inherited{timestamp: p.timestamp}, instance: none, depth: 1})
}

// decodeBirth reads metrics, and makes a table of them that takes at most room bytes. sent is the payload as it arrived.
func (d *decoder) decodeBirth(p *payload, sent []byte, room int) (*table, error) {
	d.birth = &tableBuilder{seen: map[string]index{}}
	d.room = room
	defer func() { d.birth = nil }()
	t := new(table)
	if err := d.decodeData(p, t); err != nil {
		return nil, err
	}
	*t = d.birth.finish(sent)
	t.timestamp = p.timestamp
	if t.size() > room {
		return nil, errPastShare
	}
	return t, nil
}

func (d *decoder) readMetrics(encoded []byte, field protowire.Number, in *scope) error {
	if in.depth > d.maxDepth {
		return value.ErrTooDeep
	}
	r := reader{rest: encoded}
	for r.seek(field) {
		if err := d.readMetric(r.bytes(), in); err != nil {
			return err
		}
	}
	return r.err
}

func (d *decoder) readMetric(encoded []byte, in *scope) error {
	var m metric
	err := m.parse(encoded)
	if err != nil || m.isDefinition() {
		return err
	}
	known, err := scanProperties(m.properties, d.maxDepth-in.depth)
	if err != nil {
		return err
	}
	at, name, err := d.resolve(&m, known.unit, in)
	if err != nil || at == none {
		return err
	}
	own := in.overlay(&m, known.quality)
	isNull := m.isNull || in.isNull
	if m.raw.slot == templateSlot {
		members := scope{inherited: own, instance: at, prefix: name + "/", depth: in.depth + 1, isNull: isNull}
		return d.readInstance(m.raw.content, &members)
	}
	if d.birth == nil {
		m.datatype = cmp.Or(m.datatype, d.table.definitions[at].datatype)
	}
	if isNull || own.quality != nil {
		m.raw = rawValue{}
	}
	switch {
	case m.datatype != typeTemplate:
		return d.add(Element{table: d.table, definition: at, datatype: m.datatype, raw: m.raw, properties: m.properties, inherited: own})
	case d.birth == nil && (isNull || own.quality != nil):
		return d.addNullMembers(at, own)
	}
	return nil
}

// overlay returns what a metric in this scope has, given its own Quality property.
func (i inherited) overlay(m *metric, quality value.Value) inherited {
	i.timestamp = cmp.Or(m.timestamp, i.timestamp)
	i.isHistorical = i.isHistorical || m.isHistorical
	i.isTransient = i.isTransient || m.isTransient
	switch {
	case quality.IsNil():
	case quality.Kind() == value.Double && quality.Float() == goodQuality:
		i.quality = nil
	default:
		i.quality = new(quality)
	}
	return i
}

// resolve returns a metric's definition and full name, or none for a metric that is no element. In a birth it adds the definition.
func (d *decoder) resolve(m *metric, unit value.Value, in *scope) (at index, name string, err error) {
	if !utf8.Valid(m.name) {
		m.name = []byte(validText(m.name))
	}
	if d.birth != nil {
		at, name, err = d.define(m, unit, in)
	} else {
		at, name, err = d.lookUp(m, in)
	}
	switch {
	case isControl(name):
		return none, name, err
	case at == none && (in.instance != none || !isControl(string(m.name))):
		d.unknown++
	}
	return at, name, err
}

// define adds a metric of a birth to the table, if it has a name.
func (d *decoder) define(m *metric, unit value.Value, in *scope) (at index, name string, err error) {
	if len(m.name) == 0 {
		return none, "", nil
	}
	name = in.prefix + string(m.name)
	at = d.birth.add(name, m, unit.String(), in.instance)
	if d.birth.size() > d.room {
		return none, "", errPastShare
	}
	return at, name, nil
}

// lookUp finds a metric of a data message in the table. A name counts before an alias, since only aliases can go stale.
func (d *decoder) lookUp(m *metric, in *scope) (at index, name string, err error) {
	at = none
	switch {
	case len(m.name) > 0:
		d.name = append(d.name[:0], in.prefix...)
		d.name = append(d.name, m.name...)
		at = d.table.findName(d.name)
		err = d.budget.Spend(len(d.name))
	case m.alias.isSet:
		at = d.table.findAlias(m.alias.value, in.instance)
	}
	if at == none {
		return none, "", err
	}
	return at, d.table.name(at), err
}

func (d *decoder) readInstance(encoded []byte, members *scope) error {
	if err := d.budget.Allocate(len(members.prefix)); err != nil {
		return err
	}
	err := d.readMetrics(encoded, templateMetrics, members)
	if d.birth != nil {
		d.birth.closeInstance(members.instance)
	}
	return err
}

// addNullMembers stands in for the members of an instance that is null or bad as a whole, and so lists none.
func (d *decoder) addNullMembers(instance index, own inherited) error {
	end := d.table.definitions[instance].end
	err := d.budget.Spend(int(end - instance))
	for i := instance + 1; i < end && err == nil; i++ {
		if typ := d.table.definitions[i].datatype; typ != typeTemplate {
			err = d.add(Element{table: d.table, definition: i, datatype: typ, inherited: own})
		}
	}
	return err
}

func (d *decoder) add(e Element) error {
	// The list of elements grows by copying, so each is charged twice.
	if err := d.budget.Allocate(2 * int(unsafe.Sizeof(e))); err != nil {
		return err
	}
	d.elements = append(d.elements, e)
	return nil
}
