package mqtt

import (
	"context"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

func TestListenHandsOverMessagesAtQoS0UntilItsContextEnds(t *testing.T) {
	for _, version := range []string{"", Version311} {
		broker := testenv.StartEmbedded(t)
		core, logs := observer.New(zap.InfoLevel)
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		var got []message.Message
		var listening sync.WaitGroup
		listening.Go(func() {
			assert.NoError(t, Listen(ctx, ListenSettings{
				Access: Access{Endpoint: broker.Endpoint, ProtocolVersion: version}, Filters: []string{"a/#"}, PayloadLimit: 5, Logger: zap.New(core),
				Receive: func(msg message.Message) {
					got = append(got, msg)
					stop()
				},
			}))
		})
		testenv.Wait(t, "the subscription", func() bool { return logs.FilterMessage(testenv.Subscribed).Len() > 0 })
		testenv.NewPublisher(t, broker.Addr).Send(
			message.Message{Topic: "b", Payload: "1"}, message.Message{Topic: "a/1", Payload: "too long"},
			message.Message{Topic: "a/2", Payload: "2", QoS: 1})
		listening.Wait()
		require.Len(t, got, 1)
		assert.Equal(t, message.Message{Topic: "a/2", Payload: "2", Received: got[0].Received}, got[0])
		assert.Equal(t, 1, logs.FilterField(zap.String("topic", "a/1")).Len())
	}
}

func TestListenSaysWhyItCannot(t *testing.T) {
	broker := testenv.StartEmbedded(t, &testenv.Guard{Forbidden: "closed"})
	for want, access := range map[string]Access{
		"endpoint: must be a URL":    {Endpoint: "broker"},
		"check that the broker runs": {Endpoint: "tcp://" + testenv.FreeAddr(t)},
		"check username, password":   {Endpoint: broker.Endpoint, Username: "me", Password: "wrong"},
		`refused "closed"`:           {Endpoint: broker.Endpoint},
	} {
		err := Listen(t.Context(), ListenSettings{Access: access, Filters: []string{"open", "closed"}, Logger: zap.NewNop()})
		assert.ErrorContains(t, err, want)
	}
}
