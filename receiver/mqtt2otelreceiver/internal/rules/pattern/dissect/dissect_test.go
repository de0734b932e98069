package dissect

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		want          []Field
	}{
		{"[%{a}] %{b}", "[1] 2 3", []Field{{"a", "1"}, {"b", "2 3"}}},
		{"%{a},%{},%{?x},%{b}.", "1,2,3,. rest", []Field{{"a", "1"}, {"b", ""}}},
		{"%{a->} %{b}", "1   2", []Field{{"a", "1"}, {"b", "2"}}},
		{"%{+a/2} %{+a/1} %{+a/3}", "x y z", []Field{{"a", "y x z"}}},
		{"%{&r}=%{*r}", "v=k", []Field{{"k", "v"}}},
		{"[%{a}]", "x [1]", nil},
		{"%{a}:%{b}", "1", nil},
	} {
		parser, err := Compile(c.pattern)
		require.NoError(t, err)
		fields, ok := parser.Match(c.text)
		assert.Equal(t, c.want, fields, c.pattern)
		assert.Equal(t, c.want != nil, ok, c.pattern)
	}
}

func TestCompileErrors(t *testing.T) {
	for pattern, want := range map[string]string{
		"text": "has no key", "%{a": "is not a key", "%{a}%{b}": "needs a delimiter", "%{*a}": "needs a %{&a}",
	} {
		_, err := Compile(pattern)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzMatch(f *testing.F) {
	f.Add("%{a->} [%{+a/1}] %{*k}=%{&k}", "x  [y] k=v")
	f.Add("%{%{}", "")
	f.Add("%{a},%{?b},%{}", ",,")
	f.Add("%{a}; ", "x;")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		parser, err := Compile(pattern)
		if err != nil {
			return
		}
		values, ok := parser.split(text)
		if _, matched := parser.Match(text); !matched {
			require.False(t, ok)
			return
		}
		// Without padding, the captures and the literals between them are the start of the text.
		rebuilt := parser.prefix
		for i, key := range parser.keys {
			rebuilt += values[i] + key.delimiter
		}
		// White space at the end of the pattern need not be there.
		rebuilt = strings.TrimRight(rebuilt, " \t\r\n")
		require.True(t, strings.Contains(pattern, "->") || strings.HasPrefix(text, rebuilt))
	})
}
