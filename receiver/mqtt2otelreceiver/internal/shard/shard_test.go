package shard

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDevicesSpreadEvenlyAndFewMove(t *testing.T) {
	const devices = 6000
	for _, form := range []string{"%d", "plug%d", "sensor-%05d", "0x00158d00%08x", "site/line/%d"} {
		for count := 2; count <= 4; count++ {
			owned := make([]int, count)
			moved := 0
			for i := range devices {
				key := Whole.With(fmt.Sprintf(form, i))
				owned[key.Among(count)]++
				if after := key.Among(count + 1); after != key.Among(count) {
					assert.Equal(t, count, after, "a device moves only to the new shard")
					moved++
				}
			}
			for _, n := range owned {
				assert.InEpsilon(t, devices/count, n, 0.1, "%s over %d shards", form, count)
			}
			assert.InEpsilon(t, devices/(count+1), moved, 0.1, "%s from %d shards", form, count)
			t.Logf("%s: %v, and one more shard moves %d", form, owned, moved)
		}
	}
}

// Replicas of two releases run side by side during an upgrade, so these figures must never change.
func TestShardsAreTheSameInEveryRelease(t *testing.T) {
	var got []int
	for _, device := range []string{"kiln", "press", "lathe", "oven", "mill", "saw"} {
		got = append(got, Whole.With(device).Among(1000))
	}
	got = append(got, Whole.With("plant").With("edge").Among(1000))
	assert.Equal(t, []int{343, 311, 890, 940, 49, 457, 632}, got)
}

func TestTheOrderOfValuesDoesNotCount(t *testing.T) {
	assert.Equal(t, Whole.With("a").With("b"), Whole.With("b").With("a"))
	assert.NotEqual(t, Whole.With("a").With("b"), Whole.With("ab"))
}

func TestWholeRulesNeverMove(t *testing.T) {
	for count := range 1025 {
		assert.True(t, Shard{Count: count}.Owns(Whole))
	}
}
