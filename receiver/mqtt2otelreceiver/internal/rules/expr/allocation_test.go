// The race detector makes the libraries' pools drop their contents at random, so `make test` runs this file without it.
//go:build !race

package expr

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Allocation stands in for work here, since it can be counted exactly.
func TestEveryConverterPaysForWhatItAllocates(t *testing.T) {
	const maxBytesPerUnit, slack = 4, 64 << 10
	payloads := awkwardPayloads(2000)
	eachConverter(t, "data", func(name string, x *Expression) {
		for kind, payload := range payloads {
			env := newEnv(t, payload)
			_, _ = x.Eval(env) // This decodes the payload, and fills the pools of the libraries.
			budget := env.Budget
			budget.Renew()
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, _ = x.Eval(env)
			runtime.ReadMemStats(&after)
			assert.LessOrEqual(t, int(after.TotalAlloc-before.TotalAlloc), slack+maxBytesPerUnit*budget.Spent(), "%s of %s", name, kind)
		}
	})
}
