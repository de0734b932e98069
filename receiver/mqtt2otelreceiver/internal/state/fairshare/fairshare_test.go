package fairshare

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLargestGroupFollowsTheWeights(t *testing.T) {
	var table Table[int]
	first := table.Add("a", 1, 10)
	second := table.Add("a", 2, 10)
	other := table.Add("b", 3, 15)
	assert.Equal(t, "a", table.Largest().Name())
	assert.Equal(t, 35, table.Weight())

	other.Resize(21)
	assert.Equal(t, "b", table.Largest().Name())
	other.Remove()
	assert.Nil(t, table.Group("b"))
	assert.Equal(t, 20, table.Largest().Weight())

	first.Remove()
	second.Remove()
	assert.Nil(t, table.Largest())
	assert.Zero(t, table.Weight())
	assert.Zero(t, table.Len())
}

func TestEntriesKeepTheOrderOfAddAndTouch(t *testing.T) {
	var table Table[int]
	first := table.Add("a", 1, 1)
	second := table.Add("a", 2, 1)
	table.Add("a", 3, 1)
	first.Touch()
	assert.Equal(t, []int{2, 3, 1}, slices.Collect(table.Group("a").All()))
	second.Remove()
	assert.Equal(t, 3, table.Largest().Oldest())
	assert.Equal(t, 1, table.Largest().Newest())
}

func TestAmongSmallGroupsTheNewestEntryGivesWay(t *testing.T) {
	table := Table[int]{Allowance: 3}
	table.Add("old", 1, 2)
	table.Add("new", 2, 1)
	grown := table.Add("old", 3, 1)
	assert.Equal(t, 3, table.Largest().Newest())
	grown.Remove()
	assert.Equal(t, 2, table.Largest().Newest())
}
