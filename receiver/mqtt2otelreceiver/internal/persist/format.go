package persist

import (
	"fmt"
	"strings"
	"time"

	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
)

// These are the keys of format 2. Each value is a record, with a version and a checksum.
// Keys with other names belong to others, such as "filters/", which is all that format 1 has.
const (
	// formatKey has no fields. Its version is that of the whole storage.
	formatKey   = "format"
	hostKey     = "host"
	progressKey = "progress"
	sessionKey  = "session"

	// statePrefix is followed by the key that the state gives, and the others by a number.
	statePrefix    = "state/"
	journalPrefix  = "journal/"
	receiptsPrefix = "receipts/"
	unsentPrefix   = "unsent/"
)

func isOurs(key string) bool {
	switch kindOf(key) {
	case formatKey, hostKey, progressKey, sessionKey, statePrefix, journalPrefix, receiptsPrefix, unsentPrefix:
		return true
	}
	return false
}

// kindOf returns a key's prefix, or the whole key if it has none.
func kindOf(key string) string {
	if slash := strings.IndexByte(key, '/'); slash >= 0 {
		return key[:slash+1]
	}
	return key
}

// numbered gives keys that sort by their number.
func numbered(prefix string, n int) string {
	return fmt.Sprintf("%s%08d", prefix, n)
}

func put(key string, fields *record.Writer) *storage.Operation {
	return storage.SetOperation(key, fields.Seal(key))
}

// stateOperation stores a record of the state, or deletes it if that is nil.
// A storage limits the length of keys, so a long key is shortened, and goes into the value.
func stateOperation(key string, saved []byte) *storage.Operation {
	short := record.Shorten(key)
	if saved == nil {
		return storage.DeleteOperation(statePrefix + short)
	}
	w := record.New()
	if short == key {
		w.Text("")
	} else {
		w.Text(key)
	}
	w.Text(string(saved))
	return put(statePrefix+short, w)
}

func readState(storedKey string, r *record.Reader) (key string, saved []byte) {
	key = r.Text()
	if key == "" {
		key = strings.TrimPrefix(storedKey, statePrefix)
	}
	return key, []byte(r.Text())
}

// progress says how far the receiver had come.
type progress struct {
	// exportedEntries counts the journal's entries whose output the pipeline has taken.
	exportedEntries int
	// exportedReceipt is the number of the last message whose output it has taken. No later one has been acknowledged.
	exportedReceipt uint64
	// time is that of the last checkpoint.
	time time.Time
	// isStale is true if the receiver went on while the storage failed.
	isStale bool
}

func (p *progress) save() *storage.Operation {
	w := record.New()
	w.Uint(uint64(p.exportedEntries))
	w.Uint(p.exportedReceipt)
	w.Int(p.time.UnixNano())
	w.Flags(p.isStale)
	return put(progressKey, w)
}

func readProgress(r *record.Reader) (p progress) {
	p.exportedEntries = int(r.Uint())
	p.exportedReceipt = r.Uint()
	p.time = time.Unix(0, r.Int())
	r.Flags(&p.isStale)
	return p
}
