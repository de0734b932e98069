package telemetry

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestIntegersStayExactWhileTheyFit(t *testing.T) {
	const large = 1<<62 + 1
	assert.Equal(t, Int(1), Int(large).Minus(Int(large-1)))
	assert.Equal(t, Int(large-3), Int(large).Plus(Int(-3)))
	assert.Equal(t, Double(2*float64(large)), Int(large).Plus(Int(large)))
	assert.Equal(t, Double(1.5), Int(1).Plus(Double(0.5)))
}
