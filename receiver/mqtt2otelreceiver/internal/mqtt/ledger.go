package mqtt

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
)

// remembered outlives receivers, and factories too, because a reload replaces
// both. It has an entry for each session that this process was ever configured with.
var remembered sync.Map // from sessionKey to []string

type sessionKey struct {
	receiver component.ID
	clientID string
}

// Ledger lists the filters that a session may hold. MQTT has no way to ask the
// broker, and a filter left behind would double messages or fill the session's queue.
type Ledger struct {
	key   sessionKey
	store storage.Client
}

// NewLedger returns the ledger of a session. It lasts as long as the process, and beyond that in store.
func NewLedger(receiver component.ID, clientID string, store storage.Client) *Ledger {
	return &Ledger{key: sessionKey{receiver, clientID}, store: store}
}

// Load returns the filters last saved.
func (l *Ledger) Load(ctx context.Context) ([]string, error) {
	if filters, ok := remembered.Load(l.key); ok {
		return slices.Clone(filters.([]string)), nil
	}
	var filters []string
	data, err := l.store.Get(ctx, l.storeKey())
	if data != nil {
		err = errors.Join(err, json.Unmarshal(data, &filters))
	}
	if err != nil {
		return nil, fmt.Errorf("reading the subscribed filters from storage: %w", err)
	}
	return filters, nil
}

// Save replaces the list. If the store fails, the process still remembers it.
func (l *Ledger) Save(ctx context.Context, filters []string) error {
	remembered.Store(l.key, slices.Clone(filters))
	data, err := json.Marshal(filters)
	if err == nil {
		err = l.store.Set(ctx, l.storeKey(), data)
	}
	if err != nil {
		return fmt.Errorf("writing the subscribed filters to storage: %w", err)
	}
	return nil
}

func (l *Ledger) storeKey() string {
	return "filters/" + l.key.clientID
}
