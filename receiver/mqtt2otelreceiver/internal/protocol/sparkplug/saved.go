package sparkplug

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
)

// recordKind is the first level of a record's key.
type recordKind string

const (
	// A nodeRecord is a savedNode.
	nodeRecord recordKind = "node"
	// A birthRecord is a birthFlags, and then the payload of the birth as the node sent it.
	birthRecord recordKind = "birth"
)

var errDamagedRecord = errors.New("the Sparkplug record is damaged")

type recordKey struct {
	kind recordKind
	id   Entity
}

// String joins the levels as a topic does, so that no name can hold the separator.
func (k recordKey) String() string {
	return string(k.kind) + "/" + k.id.Group + "/" + k.id.Node + "/" + k.id.Device
}

func parseRecordKey(text string) (recordKey, bool) {
	levels := strings.Split(text, "/")
	if len(levels) != 4 || levels[1] == "" || levels[2] == "" {
		return recordKey{}, false
	}
	return recordKey{recordKind(levels[0]), Entity{Group: levels[1], Node: levels[2], Device: levels[3]}}, true
}

// savedNode is stored with its fields in this order, little-endian.
type savedNode struct {
	Status   status
	HasBdSeq bool
	BdSeq    uint64
	Sequence sequence
}

// Changes yields the records that have changed since its last call, with nil for one that is gone.
func (t *Tracker) Changes(yield func(key string, record []byte)) {
	for key := range t.registry.journal.changed {
		if n := t.registry.nodes[key.id]; n != nil && key.kind == nodeRecord {
			n.isChanged = false
		}
		yield(key.String(), t.record(key))
	}
	t.registry.journal.changed = map[recordKey]bool{}
}

// All yields every record.
func (t *Tracker) All(yield func(key string, record []byte)) {
	for _, n := range t.registry.nodes {
		key := recordKey{nodeRecord, n.id}
		yield(key.String(), t.record(key))
		for _, id := range n.tableIDs() {
			key = recordKey{birthRecord, id}
			yield(key.String(), t.record(key))
		}
	}
	t.registry.journal.markSaved()
}

func (t *Tracker) record(key recordKey) []byte {
	n := t.registry.nodes[key.id.node()]
	if n == nil {
		return nil
	}
	if key.kind == nodeRecord {
		return appendFixed(nil, savedNode{Status: n.status, HasBdSeq: n.bdSeq.isSet, BdSeq: n.bdSeq.value, Sequence: n.sequence})
	}
	born := n.tableOf(key.id.Device)
	if born == nil {
		return nil
	}
	return append(appendFixed(nil, born.birthFlags), born.payload()...)
}

func appendFixed[T savedNode | birthFlags](record []byte, fields T) []byte {
	record, _ = binary.Append(record, binary.LittleEndian, fields) // Both types have a fixed size.
	return record
}

// Restore takes back one record, in any order and with no effects. The node's sequence comes back with its tables,
// so a birth that was missed while the receiver did not run is noticed like any other.
func (t *Tracker) Restore(text string, record []byte) error {
	key, ok := parseRecordKey(text)
	if !ok {
		return errDamagedRecord
	}
	if !t.isNeeded(key.id) {
		// The rules have changed, so the death of this node or device would never be heard of.
		t.registry.journal.remove(key)
		return nil
	}
	var err error
	switch {
	case key.kind == nodeRecord && key.id.Device == "":
		err = t.restoreNode(key.id, record)
	case key.kind == birthRecord:
		err = t.restoreBirth(key.id, record)
	default:
		err = errDamagedRecord
	}
	if err != nil {
		return err
	}
	// The record is as it was saved.
	delete(t.registry.journal.changed, key)
	for t.registry.size() > t.settings.Memory {
		t.registry.remove(t.registry.victim())
	}
	return nil
}

func (t *Tracker) restoreNode(id Entity, record []byte) error {
	var saved savedNode
	_, err := binary.Decode(record, binary.LittleEndian, &saved)
	if err != nil || saved.Status > dead {
		return errDamagedRecord
	}
	n := t.nodeOf(id)
	t.registry.setStatus(n, saved.Status)
	n.bdSeq = optional{value: saved.BdSeq, isSet: saved.HasBdSeq}
	n.sequence = saved.Sequence
	n.isChanged = false
	return nil
}

func (t *Tracker) restoreBirth(id Entity, record []byte) error {
	var flags birthFlags
	size, err := binary.Decode(record, binary.LittleEndian, &flags)
	if err != nil || size == len(record) {
		return errDamagedRecord
	}
	defer t.decoder.reset()
	var born *table
	t.open(string(record[size:]))
	if t.err == nil {
		born, t.err = t.decoder.decodeBirth(&t.payload, t.buffer, t.share()-t.registry.nodes[id.node()].sizeWithout(id))
	}
	if t.err != nil {
		return fmt.Errorf("the stored Sparkplug birth cannot be used: %w", t.err)
	}
	born.birthFlags = flags
	t.registry.install(t.nodeOf(id), id.Device, born)
	return nil
}
