package series

import (
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
)

// maxRecent is the number of keys that a recent table is sure to remember. It holds at most twice as many.
const maxRecent = 1 << 14

// recent remembers the keys that were used last. The zero value is empty.
type recent[V any] struct {
	// When young is full it becomes old, and what was old is forgotten. No key is in both.
	young, old map[string]*recentEntry[V]
	// spare holds forgotten entries, so that a fleet larger than the table does not allocate one for each message.
	spare   []*recentEntry[V]
	unsaved record.Changed[string]
}

type recentEntry[V any] struct {
	key   string
	value V
}

func (r *recent[V]) isEmpty() bool { return len(r.young) == 0 }

// get returns nil for a key that is not known.
func (r *recent[V]) get(key string) *recentEntry[V] {
	if entry := r.young[key]; entry != nil {
		return entry
	}
	return r.old[key]
}

// use returns the entry of a key for the caller to change. It adds one if there is none.
func (r *recent[V]) use(key string) *recentEntry[V] {
	entry := r.young[key]
	if entry == nil {
		entry = r.promote(key)
	}
	r.unsaved.Note(entry.key)
	return entry
}

func (r *recent[V]) promote(key string) *recentEntry[V] {
	entry := r.old[key]
	if entry == nil {
		entry = r.newEntry()
		entry.key = strings.Clone(key)
	} else {
		delete(r.old, key)
	}
	if len(r.young) == maxRecent {
		for _, forgotten := range r.old {
			r.unsaved.Note(forgotten.key)
			*forgotten = recentEntry[V]{}
			r.spare = append(r.spare, forgotten)
		}
		clear(r.old)
		r.young, r.old = r.old, r.young
	}
	if r.young == nil {
		r.young = map[string]*recentEntry[V]{}
	}
	r.young[entry.key] = entry
	return entry
}

func (r *recent[V]) newEntry() *recentEntry[V] {
	if len(r.spare) == 0 {
		return &recentEntry[V]{}
	}
	entry := r.spare[len(r.spare)-1]
	r.spare = r.spare[:len(r.spare)-1]
	return entry
}

// save yields all records under a prefix, or only those that have changed.
func (r *recent[V]) save(prefix string, onlyChanges bool, write func(*record.Writer, V), yield func(string, []byte)) {
	saveKey := func(key string) {
		var sealed []byte
		if entry := r.get(key); entry != nil {
			w := record.New()
			write(w, entry.value)
			sealed = w.Seal(prefix + key)
		}
		yield(prefix+key, sealed)
	}
	if onlyChanges {
		changed, first := r.unsaved.Take()
		for key := range changed {
			saveKey(key)
		}
		if !first {
			return
		}
	}
	for key := range r.old {
		saveKey(key)
	}
	for key := range r.young {
		saveKey(key)
	}
}

func (r *recent[V]) restore(key string, fields *record.Reader, read func(*record.Reader) V) error {
	value := read(fields)
	if err := fields.Close(); err != nil {
		return err
	}
	entry := r.young[key]
	if entry == nil {
		entry = r.promote(key)
	}
	entry.value = value
	return nil
}
