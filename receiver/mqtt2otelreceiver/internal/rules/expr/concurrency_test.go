package expr

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGoroutinesShareWhatIsCompiled(t *testing.T) {
	all := map[string]*Expression{}
	eachConverter(t, "data", func(name string, x *Expression) { all[name] = x })
	// These give a new result each time.
	for _, name := range []string{"Now", "UUID", "UUIDv7"} {
		delete(all, name)
	}
	for _, source := range []string{
		`JSONPath("$[?search(@, @)]")`, `XPath("count(//b[matches(., '1')])")`, `[data, {"a": [1]}]`, `data[Len(data) - 1]`,
		`Sort(["b", "a"])`, `Keys({"a": 1})`, `ParseSeverity(data, {"warn": [{"equals": ["a"]}]})`, `Time(data, "%Y", "CET")`,
	} {
		all[source] = mustCompile(t, source)
	}
	condition, err := newCompiler(t).Condition(`IsMatch(payload, payload) and not ContainsValue([1, 2], data)`, Scope{})
	require.NoError(t, err)

	runAll := func() map[string]string {
		results := map[string]string{}
		for _, payload := range []string{`"a"`, `2`, `["a","b+"]`, `{"a":1}`, `"<a><a>1</a></a>"`, `<a><b>1</b><b>2</b></a>`} {
			env := newEnv(t, payload)
			for name, x := range all {
				v, err := x.Eval(env)
				results[name+" of "+payload] = fmt.Sprint(comparableForm(v, err))
			}
			results["condition of "+payload] = fmt.Sprint(condition.Eval(env))
		}
		return results
	}
	want := runAll()
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() { assert.Equal(t, want, runAll()) })
	}
	workers.Wait()
}
