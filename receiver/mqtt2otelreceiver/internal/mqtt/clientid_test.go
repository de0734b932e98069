package mqtt

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/component"
)

func TestTheDefaultClientIDIsStableAndDistinct(t *testing.T) {
	id := component.MustNewID("mqtt2otel")
	// A change would orphan the session of everyone who upgrades.
	assert.Equal(t, "mqtt2otel88371ae8586752", DefaultClientID("host", id))
	assert.NotEqual(t, DefaultClientID("host", id), DefaultClientID("other", id))
	assert.NotEqual(t, DefaultClientID("host", id), DefaultClientID("host", component.MustNewIDWithName("mqtt2otel", "2")))
}

func TestTheMovedClientIDDependsOnTheFiltersAndNotOnTheirOrder(t *testing.T) {
	moved := movedClientID("default", []string{"a", "b"})
	assert.Len(t, moved, 23)
	assert.Equal(t, moved, movedClientID("default", []string{"b", "a"}))
	assert.NotEqual(t, moved, movedClientID("default", []string{"ab"}))
	assert.NotEqual(t, moved, movedClientID("other", []string{"a", "b"}))
}
