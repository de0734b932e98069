package mqtt

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
)

type mapStore struct {
	storage.Client
	data map[string][]byte
	err  error
}

func (s mapStore) Get(_ context.Context, key string) ([]byte, error) { return s.data[key], s.err }

func (s mapStore) Set(_ context.Context, key string, value []byte) error {
	s.data[key] = value
	return s.err
}

func TestAMoveOutlastsAReloadAndWithStorageARestart(t *testing.T) {
	t.Cleanup(rememberedMoves.Clear)
	store := mapStore{data: map[string][]byte{}}
	load := func(store storage.Client) string {
		moved, err := NewLedger(component.MustNewID("mqtt2otel"), "default", store).LoadMove(t.Context())
		require.NoError(t, err)
		return moved
	}
	require.NoError(t, NewLedger(component.MustNewID("mqtt2otel"), "default", store).SaveMove(t.Context(), "moved"))
	assert.Equal(t, "moved", load(storage.NewNopClient()))
	rememberedMoves.Clear()
	assert.Empty(t, load(storage.NewNopClient()))
	assert.Equal(t, "moved", load(store))
}

func TestLedger(t *testing.T) {
	t.Cleanup(rememberedFilters.Clear)
	id, store := component.MustNewID("mqtt2otel"), mapStore{data: map[string][]byte{}}
	load := func(clientID string, store storage.Client) []string {
		filters, err := NewLedger(id, clientID, store).Load(t.Context())
		require.NoError(t, err)
		return filters
	}
	require.NoError(t, NewLedger(id, "one", store).Save(t.Context(), []string{"a/#"}))
	assert.Equal(t, []string{"a/#"}, load("one", storage.NewNopClient()), "a reload needs no storage")
	assert.Empty(t, load("two", store), "another session")

	rememberedFilters.Clear()
	assert.Empty(t, load("one", storage.NewNopClient()))
	assert.Equal(t, []string{"a/#"}, load("one", store), "a restart")

	store.err = errors.New("disk full")
	broken := NewLedger(id, "one", store)
	_, err := broken.Load(t.Context())
	assert.ErrorIs(t, err, store.err)
	assert.ErrorIs(t, broken.Save(t.Context(), []string{"b"}), store.err)
	assert.Equal(t, []string{"b"}, load("one", store))
}
