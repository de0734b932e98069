package mqtt

import (
	"testing"

	"github.com/eclipse/paho.golang/packets"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/health"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// startWithOptionalFilter plays the broker up to the request for an optional filter.
func startWithOptionalFilter(t *testing.T) *script {
	t.Helper()
	s := startScript(t, func(c *Connection) { c.set.OptionalFilters = []string{"$extra/#"} })
	s.grantTheConfigured()
	return s
}

func (s *script) grantTheConfigured() []packets.SubOptions {
	s.accept()
	s.send(&packets.Connack{})
	return s.grant(2, 2)
}

// waitSubscribed waits for the log line that follows the last answer to a request.
func (s *script) waitSubscribed(times int) {
	testenv.Wait(s.t, subscribedToBroker, func() bool { return s.logs.FilterMessage(subscribedToBroker).Len() == times })
}

func TestAnOptionalFilterThatIsRefusedIsNoProblem(t *testing.T) {
	s := startWithOptionalFilter(t)
	assert.Equal(t, "$extra/#", s.grant(packets.SubackNotauthorized)[0].Topic)
	s.waitSubscribed(1)
	assert.Empty(t, s.c.State().RefusedFilters)
	assert.NoError(t, s.c.set.Status.Problem(health.Subscriptions))

	s.grantTheConfigured()
	s.waitSubscribed(2)
}

func TestAnOptionalFilterAtWhichTheBrokerHangsUpIsGivenUp(t *testing.T) {
	s := startWithOptionalFilter(t)
	s.read()
	asked := s.grantTheConfigured()
	assert.Zero(t, asked[0].RetainHandling, "the retained messages may have been cut off")
	s.waitSubscribed(1)
	assert.Contains(t, s.text(), "Going on without optional filters")
}

func TestAnOptionalFilterThatWasGrantedOutlastsACut(t *testing.T) {
	s := startWithOptionalFilter(t)
	s.grant(2)
	s.waitSubscribed(1)
	held, err := s.c.set.Ledger.Load(t.Context())
	require.NoError(t, err)
	assert.Contains(t, held, "$extra/#")

	s.grantTheConfigured()
	s.read()
	s.grantTheConfigured()
	assert.Zero(t, s.grant(2)[0].RetainHandling, "its retained messages may have changed in the meantime")
}
