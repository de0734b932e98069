package topic

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCaptures(t *testing.T) {
	pattern, err := ParsePattern("/a/{device.id}/+/{rest...}")
	require.NoError(t, err)
	assert.Equal(t, "/a/+/+/#", pattern.Filter)
	device, rest := pattern.Captures[0], pattern.Captures[1]
	assert.Equal(t, []string{"device.id", "rest"}, []string{device.Name, rest.Name})
	assert.Equal(t, "Tür Süd", device.In("/a/Tür Süd/x/y//z"))
	assert.Equal(t, "y//z", rest.In("/a/d/x/y//z"))
	assert.Empty(t, rest.In("/a/d/x"))
}

func TestBadPatterns(t *testing.T) {
	for text, want := range map[string]string{
		"":                       "empty",
		"a/#/b":                  "last level",
		"a/{x...}/b":             "{x...} must be the last level",
		"a/b+":                   "whole level",
		"a/dev{id}":              "no capture",
		"a/{}":                   "no capture",
		"{a}/{a}":                "twice",
		"$share/g/a":             "shared_group",
		"a\x00":                  "NUL",
		strings.Repeat("/", 300): "levels",
	} {
		_, err := ParsePattern(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestMatch(t *testing.T) {
	var trie Trie
	for id, filter := range []string{"#", "+/broker/uptime", "$SYS/#", "a/#", "a/+", "/a/+", "a/b", "a/+/+"} {
		trie.Add(filter, id)
	}
	for topic, want := range map[string][]int{
		"$SYS/broker/uptime": {2},
		"x/broker/uptime":    {0, 1},
		"a":                  {0, 3},
		"a/":                 {0, 3, 4},
		"a/b":                {0, 3, 4, 6},
		"a//c":               {0, 3, 7},
		"/a/b":               {0, 5},
		"$other":             nil,
	} {
		assert.Equal(t, want, trie.Match(topic, nil), topic)
		first, found := trie.First(topic)
		require.Equal(t, len(want) > 0, found, topic)
		if found {
			assert.Equal(t, want[0], first, topic)
		}
	}
}

// matches is the rule of the MQTT specification, written for clarity.
func matches(filter, topic string) bool {
	if strings.HasPrefix(topic, "$") && strings.ContainsAny(filter[:1], "+#") {
		return false
	}
	want, got := strings.Split(filter, "/"), strings.Split(topic, "/")
	for i, level := range want {
		if level == "#" {
			return true
		}
		if i == len(got) || level != "+" && level != got[i] {
			return false
		}
	}
	return len(want) == len(got)
}

func FuzzPattern(f *testing.F) {
	f.Add("tele/{device}/SENSOR", "tele/a/SENSOR")
	f.Add("{all...}", "$SYS/x")
	f.Add("/+/{x}/#", "///")
	f.Add("a/{", "a/{")
	f.Fuzz(func(t *testing.T, text, topic string) {
		pattern, err := ParsePattern(text)
		if err != nil {
			return
		}
		var trie Trie
		trie.Add(pattern.Filter, 0)
		matched := len(trie.Match(topic, nil)) == 1
		require.Equal(t, matches(pattern.Filter, topic), matched)
		for _, capture := range pattern.Captures {
			if matched && !capture.rest {
				require.Equal(t, strings.Split(topic, "/")[capture.level], capture.In(topic))
			}
		}
	})
}
