package jsonquery

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/theory/jsonpath"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/pattern"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const shop = `{"limit":9,"re":"^S","it's":1,"é":2,"flags":[true,false,null],"same":[{"a":1,"b":[2]},{"b":[2.0],"a":1}],"books":[
	{"title":"Sayings","price":8.95,"tags":["a","b"]},{"title":"Sword","price":12.99},
	{"title":"Moby\nDick","price":8.99,"isbn":null,"tags":[]},{"title":"Rings","price":22,"isbn":"0-395"}]}`

func selected(t *testing.T, source, document string) []string {
	t.Helper()
	q, err := Parse(source, value.NewCompileBudget())
	require.NoError(t, err)
	var matches []string
	require.NoError(t, q.Select(value.FromJSON(document), value.NewBudget(0), new(pattern.Cache),
		func(v value.Value) { matches = append(matches, v.String()) }))
	return matches
}

func TestOrderAndRulesOfTheRFC(t *testing.T) {
	for source, want := range map[string]string{
		`$.books[::-2].title`: "Rings Sword",
		`$.books[3].*`:        "Rings 22 0-395",
		`$.books[?match(@.title, 'Sw|Rings')].price`:       "22",
		`$.flags[?@ > false]`:                              "",
		`$.books[?@.gone <= @.lost && @.price > 20].price`: "22",
	} {
		assert.Equal(t, want, strings.Join(selected(t, source, shop), " "), source)
	}
	assert.Equal(t, []string{"2"}, selected(t, "$.*", `{"a":1,"a":2}`))
}

// departs finds what the library does not do as the RFC says: it orders booleans and containers, and does not group a pattern.
var departs = regexp.MustCompile(`>|<=|match.*\|`)

func FuzzSelectAgreesWithTheLibrary(f *testing.F) {
	for _, seed := range []string{
		`$`, `$.é`, `$['it\'s', "\u00e9"]`, `$..price`, `$..*`, `$..[0]`, `$.books[-1, 0].title`, `$.books[1:3]`, `$.books[:-1:2]`,
		`$.books[3:0:-2]`,
		`$.books[?@.price < $.limit && !@.isbn]`, `$.books[?!(@.isbn == null || @.price != 22)]`, `$.same[?@ == $.same[0]]`,
		`$.books[?count(@.tags[*]) == 2]`, `$.books[?length(@.title) == 5]`, `$..[?length(@) == 2]`, `$.books[?value(@..isbn) == '0-395']`,
		`$.books[?search(@.title, $.re)]`, `$.books[?!match(@.title, "M.*")]`, `$.books[?@.tags[?@ == 'b']]`, `$.flags[?@ == true]`,
		`$[?@ == 9e0]`,
	} {
		f.Add(seed)
	}
	var document any
	require.NoError(f, json.Unmarshal([]byte(shop), &document))
	f.Fuzz(func(t *testing.T, source string) {
		q, err := Parse(source, value.NewCompileBudget())
		if err != nil || len(source) > 80 {
			t.Skip()
		}
		var got []any
		require.NoError(t, q.Select(value.FromJSON(shop), value.NewBudget(0), new(pattern.Cache), func(v value.Value) {
			var b value.Builder
			b.Begin(value.List)
			b.Add(v)
			var list []any
			require.NoError(t, json.Unmarshal([]byte(b.Value().String()), &list))
			got = append(got, list[0])
		}))
		if !departs.MatchString(source) {
			require.ElementsMatch(t, librarySelect(t, source, document), got)
		}
	})
}

// librarySelect skips a query on which the library panics, as it does for a pattern that is absent.
func librarySelect(t *testing.T, source string, document any) []any {
	t.Helper()
	defer func() {
		if recover() != nil {
			t.Skip()
		}
	}()
	return jsonpath.MustParse(source).Select(document)
}
