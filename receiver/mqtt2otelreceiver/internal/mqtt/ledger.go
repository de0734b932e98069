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

// These outlive receivers, and factories too, because a reload replaces both.
// They have at most an entry for each session that this process was ever configured with.
var (
	rememberedFilters sync.Map // from sessionKey to []string
	rememberedMoves   sync.Map // from sessionKey to string
)

type sessionKey struct {
	receiver component.ID
	clientID string
}

// Ledger records what the receiver must remember of a session: the filters that it may hold,
// and whether the receiver has left it for another client ID. MQTT has no way to ask the broker
// for the filters, and one that is left behind would double messages or fill the session's queue.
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
	if filters, ok := rememberedFilters.Load(l.key); ok {
		return slices.Clone(filters.([]string)), nil
	}
	var filters []string
	data, err := l.store.Get(ctx, l.filtersKey())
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
	rememberedFilters.Store(l.key, slices.Clone(filters))
	data, err := json.Marshal(filters)
	if err == nil {
		err = l.store.Set(ctx, l.filtersKey(), data)
	}
	if err != nil {
		return fmt.Errorf("writing the subscribed filters to storage: %w", err)
	}
	return nil
}

// ForClient returns the same receiver's ledger for another client ID.
func (l *Ledger) ForClient(clientID string) *Ledger {
	return NewLedger(l.key.receiver, clientID, l.store)
}

// LoadMove returns the client ID that the receiver has moved to, or "".
func (l *Ledger) LoadMove(ctx context.Context) (string, error) {
	if moved, ok := rememberedMoves.Load(l.key); ok {
		return moved.(string), nil
	}
	moved, err := l.store.Get(ctx, l.moveKey())
	if err != nil {
		return "", fmt.Errorf("reading the client ID from storage: %w", err)
	}
	return string(moved), nil
}

// SaveMove records a move to another client ID. If the store fails, the process still remembers it.
func (l *Ledger) SaveMove(ctx context.Context, clientID string) error {
	rememberedMoves.Store(l.key, clientID)
	if err := l.store.Set(ctx, l.moveKey(), []byte(clientID)); err != nil {
		return fmt.Errorf("writing the client ID to storage: %w", err)
	}
	return nil
}

func (l *Ledger) filtersKey() string {
	return "filters/" + l.key.clientID
}

func (l *Ledger) moveKey() string {
	return "moved/" + l.key.clientID
}
