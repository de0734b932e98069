package record

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFieldsComeBack(t *testing.T) {
	w := New()
	w.Uint(math.MaxUint64)
	w.Int(math.MinInt64)
	w.Float(0.1)
	w.Text("a\x00ü")
	w.Flags(false, true)
	w.TimeNear(100, 7)

	r, err := Open("key", w.Seal("key"))
	require.NoError(t, err)
	assert.Equal(t, uint64(math.MaxUint64), r.Uint())
	assert.Equal(t, int64(math.MinInt64), r.Int())
	assert.Equal(t, math.Float64bits(0.1), math.Float64bits(r.Float()))
	assert.Equal(t, "a\x00ü", r.Text())
	var first, second bool
	r.Flags(&first, &second)
	assert.Equal(t, []bool{false, true}, []bool{first, second})
	require.ErrorIs(t, r.Close(), ErrDamaged, "a field is left over")
	assert.EqualValues(t, 7, r.TimeNear(100))
	require.NoError(t, r.Close())
	assert.Empty(t, r.Text())
	require.ErrorIs(t, r.Close(), ErrDamaged)
}

func TestDamageIsToldFromALaterFormat(t *testing.T) {
	w := New()
	w.Text("value")
	sealed := slices.Clone(w.Seal("key"))
	for i := range sealed {
		flipped := slices.Clone(sealed)
		flipped[i] ^= 4
		_, err := Open("key", flipped)
		require.ErrorIs(t, err, ErrDamaged)
		_, err = Open("key", sealed[:i])
		require.ErrorIs(t, err, ErrDamaged)
	}
	_, err := Open("other key", sealed)
	require.ErrorIs(t, err, ErrDamaged)

	(*w)[0]++
	_, err = Open("key", w.Seal("key"))
	require.ErrorIs(t, err, ErrLaterFormat)
}

func TestLongNamesStayDistinct(t *testing.T) {
	long := strings.Repeat("x", 60_000)
	short := Shorten(long + "a")
	assert.Len(t, short, maxName)
	assert.NotEqual(t, short, Shorten(long+"b"))
	assert.Equal(t, short, Shorten(short))
}
