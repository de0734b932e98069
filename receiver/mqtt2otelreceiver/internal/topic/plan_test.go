package topic

import (
	"flag"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestPlan(t *testing.T) {
	for _, tc := range []struct {
		filters, plan string
		merges        []Merge
	}{
		{filters: "a/+ b/+", plan: "a/+ b/+"},
		{filters: "a/b a/+ a/b a/#", plan: "a/#"},
		{filters: "a a/#", plan: "a/#"},
		{filters: "# $SYS/#", plan: "# $SYS/#"},
		{filters: "a/+/c a/b/+", plan: "a/+/+", merges: []Merge{{"a/+/c", "a/b/+", "a/+/+"}}},
		{filters: "a/+ +/b/#", plan: "+/+/#", merges: []Merge{{"a/+", "+/b/#", "+/+/#"}}},
		{filters: "a/x/y a/+/c a/b/+", plan: "a/+/+", merges: []Merge{{"a/+/c", "a/b/+", "a/+/+"}}},
		{filters: "a/+/c a/b/+ a/#", plan: "a/#"},
	} {
		plan, merges := Plan(strings.Fields(tc.filters))
		assert.Equal(t, strings.Fields(tc.plan), plan, tc.filters)
		assert.Equal(t, tc.merges, merges, tc.filters)
	}
}

// Every topic of up to four levels is tried, which tells apart any filters of up to three.
func TestPlanBringsEachWantedTopicOnce(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	topics := []string{"a", "b", "c", "$s"}
	for i := 0; strings.Count(topics[i], "/") < 3; i++ {
		topics = append(topics, topics[i]+"/a", topics[i]+"/b", topics[i]+"/c")
	}
	filter := rapid.StringMatching(`#|(a|b|\+|\$s)(/(a|b|\+)){0,2}(/#)?`)
	matches := func(filters []string, name string) int {
		var trie Trie
		for i, filter := range filters {
			trie.Add(filter, i)
		}
		return len(trie.Match(name, nil))
	}
	rapid.Check(t, func(t *rapid.T) {
		filters := rapid.SliceOfN(filter, 2, 6).Draw(t, "filters")
		plan, merges := Plan(filters)
		overlap := false
		for _, name := range topics {
			wanted, copies := min(1, matches(filters, name)), matches(plan, name)
			require.Contains(t, []int{wanted, 1}, copies, "%s under %q", name, plan)
			require.True(t, len(merges) > 0 || copies == wanted, "%q is wider without a merge", plan)
			overlap = overlap || matches(filters[:2], name) == 2
		}
		require.Equal(t, overlap, Overlap(filters[0], filters[1]))
	})
}

func TestSetFindsWhatALookAtEachFilterWould(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	filter := rapid.StringMatching(`#|(a|b|\+|\$s)(/(a|b|\+|)){0,3}(/#)?`)
	rapid.Check(t, func(t *rapid.T) {
		filters := rapid.SliceOfNDistinct(filter, 1, 20, rapid.ID).Draw(t, "filters")
		wanted := filter.Draw(t, "wanted")
		set := NewSet(filters)
		set.Remove(filters[0])
		var overlapping []string
		for _, other := range filters[1:] {
			if Overlap(other, wanted) {
				overlapping = append(overlapping, other)
			}
		}
		require.Equal(t, overlapping, set.Overlapping(wanted))
	})
}

func BenchmarkPlan(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			filters := make([]string, count)
			for i := range filters {
				filters[i] = "tele/+/" + strconv.Itoa(i)
			}
			for b.Loop() {
				Plan(filters)
			}
		})
	}
}

func TestIntersect(t *testing.T) {
	for filters, want := range map[[2]string]string{
		{"a/#", "+/b/+"}: "a/b/+", {"a/+/c", "+/#"}: "a/+/c", {"+/#", "a"}: "a", {"a/+", "+/b"}: "a/b", {"a/+", "b/+"}: "",
	} {
		for _, order := range [][2]string{filters, {filters[1], filters[0]}} {
			both, ok := Intersect(order[0], order[1])
			assert.Equal(t, want, both, order)
			assert.Equal(t, want != "", ok, order)
		}
	}
}
