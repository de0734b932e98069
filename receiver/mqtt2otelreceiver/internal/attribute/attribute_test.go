package attribute

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

func TestKeyHoldsTheSetInAnyOrder(t *testing.T) {
	long := strings.Repeat("ü", 200)
	set := Set{}.Put("text", value.NewText("old")).Put("whole", value.NewDouble(-3)).Put("part", value.NewDouble(0.5)).
		Put("flag", value.NewBool(true)).Put("list", value.FromJSON(`[1,"a"]`)).Put("text", value.NewText(long))
	reversed := slices.Clone(set)
	slices.Reverse(reversed)
	key := Key(set.AppendKey(nil))
	assert.Equal(t, key, Key(reversed.AppendKey(nil)))

	dest := pcommon.NewMap()
	key.Set(nil).CopyTo(dest)
	assert.Equal(t, map[string]any{"text": long, "whole": int64(-3), "part": 0.5, "flag": true, "list": []any{int64(1), "a"}}, dest.AsRaw())
}

func TestKeyTellsTypesApart(t *testing.T) {
	assert.NotEqual(t, Set{}.Put("a", value.NewText("true")).AppendKey(nil), Set{}.Put("a", value.NewBool(true)).AppendKey(nil))
}
