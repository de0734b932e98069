package state

import (
	"errors"
	"maps"
	"slices"
	"strings"
)

// ErrUnknownRecord is returned for a record that no part takes, such as one of a protocol that no rule reads any more.
var ErrUnknownRecord = errors.New("the record is of no state that this config has")

// Part is a piece of the state that can be saved as records, and restored from them.
type Part interface {
	// Changes yields the records that changed since its last call, with nil for one that was removed.
	// Nothing is tracked before its first call, which yields every record.
	Changes(yield func(key string, record []byte))
	// All yields every record.
	All(yield func(key string, record []byte))
	// Restore takes back one record. An error costs only that record.
	Restore(key string, record []byte) error
}

// part returns the part whose keys start with a name and a slash, or nil.
func (s *State) part(name string) Part {
	switch name {
	case "series":
		return s.Series
	case "spans":
		return s.Spans
	case "tables":
		return s.Tables
	case "utc":
		return s.UTCTopics
	}
	catalog, _ := s.Catalogs[name].(Part)
	return catalog
}

func (s *State) save(records func(Part, func(string, []byte)), yield func(key string, record []byte)) {
	for _, name := range slices.AppendSeq([]string{"series", "spans", "tables", "utc"}, maps.Keys(s.Catalogs)) {
		if part := s.part(name); part != nil {
			records(part, func(key string, record []byte) { yield(name+"/"+key, record) })
		}
	}
}

// Changes implements Part. Keys may hold any bytes.
func (s *State) Changes(yield func(key string, record []byte)) {
	orphans, _ := s.orphans.Take()
	for key := range orphans {
		yield(key, nil)
	}
	s.save(Part.Changes, yield)
}

// RemoveCatalog also has the next call of Changes remove the catalog's records.
func (s *State) RemoveCatalog(format string) {
	if part := s.part(format); part != nil {
		note := func(key string, _ []byte) { s.orphans.Note(format + "/" + key) }
		// Changes has the records that were removed since the last save.
		part.Changes(note)
		part.All(note)
	}
	delete(s.Catalogs, format)
}

// All implements Part.
func (s *State) All(yield func(key string, record []byte)) { s.save(Part.All, yield) }

// Restore implements Part. It comes after worker.New, which adds the catalogs, and before the worker's Bind.
// To go on saving into the same storage, call Changes once before the first Restore, so that it reports what Bind removes.
func (s *State) Restore(key string, record []byte) error {
	name, key, _ := strings.Cut(key, "/")
	part := s.part(name)
	if part == nil {
		return ErrUnknownRecord
	}
	return part.Restore(key, record)
}
