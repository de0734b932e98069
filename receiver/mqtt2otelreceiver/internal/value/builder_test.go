package value

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// someDecimal has up to 17 digits, so that it may be on either side of each short cut.
func someDecimal(random *rand.Rand) float64 {
	digits := random.Int64N(int64(math.Pow10(1 + random.IntN(17))))
	return float64(digits*int64(1-2*random.IntN(2))) / math.Pow10(random.IntN(12))
}

func TestShortCutsGiveWhatStrconvGives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200_000 {
		f := someDecimal(random)
		if json, isShort := appendShort(nil, f); isShort && string(json) != strconv.FormatFloat(f, 'f', -1, 64) {
			t.Fatalf("%v is written as %s", f, json)
		}
		narrow := float32(f)
		want, _ := strconv.ParseFloat(strconv.FormatFloat(float64(narrow), 'g', -1, 32), 64)
		if got := widen(narrow); got != want && float64(narrow) != math.Trunc(float64(narrow)) {
			t.Fatalf("%v is widened to %v", want, got)
		}
	}
	for _, f := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), 1e300, 1e-7} {
		_, isShort := appendShort(nil, f)
		require.False(t, isShort, f)
	}
}

func addSomething(b *Builder, random *rand.Rand, depth int) {
	kind := random.IntN(5)
	if kind > 1 && depth > 0 || depth > 4 {
		b.Add([]Value{
			NewDouble(someDecimal(random)), NewText(strings.Repeat("é", random.IntN(200))),
			FromJSON(`{"a":[1,{"<":2}]}`),
		}[kind%3])
		return
	}
	b.Begin(List + Kind(kind%2))
	for range random.IntN(7) {
		if kind%2 == 1 {
			b.Key([]string{"a", "b", "", "é", `"`, "<", "\n"}[random.IntN(7)])
		}
		addSomething(b, random, depth+1)
	}
	b.End()
}

func TestTheIndexOfABuilderLeadsWhereAScanLeads(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var b Builder
	var d Document
	var check func(path []Step)
	check = func(path []Step) {
		want, index := d.Root().Get(path, Exact), 0
		require.Equal(t, want, d.Get(path, Exact))
		for key := range want.Members() {
			check(append(path, Step{Key: key, Index: index, IsIndex: want.Kind() == List}))
			index++
		}
	}
	for range 300 {
		b.Reset()
		b.IndexInto(&d)
		addSomething(&b, random, 0)
		root := b.Value()
		require.True(t, d.Root() == root || root.Len() > maxIndexedAtOnce)
		d.Use(root)
		check(nil)
	}
}
