package mqtt

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
)

// ListenSettings configure Listen.
type ListenSettings struct {
	Access  Access
	Filters []string
	// PayloadLimit is the size past which a message is passed over, with a warning.
	PayloadLimit int
	Logger       *zap.Logger
	// Receive is called on one goroutine, and not after Listen has returned.
	Receive func(message.Message)
}

// Listen hands over messages until ctx ends. It disturbs no other client, as it
// has a random client ID, a clean session and QoS 0. It does not reconnect.
func Listen(ctx context.Context, set ListenSettings) error {
	broker, err := set.Access.Load(ctx)
	if err != nil {
		return err
	}
	c := New(Settings{
		Broker:       broker,
		ClientID:     randomClientID(),
		KeepAlive:    30 * time.Second,
		MaxInFlight:  1,
		PayloadLimit: set.PayloadLimit,
		Receive:      set.receive,
		Logger:       set.Logger,
		LogDetails:   true,
	})
	l, endpoint, err := c.open(ctx, func(endpoint Endpoint, err error) {
		c.loggerFor(endpoint).Warn(cannotConnect, zap.Error(err))
	})
	if err != nil {
		return fmt.Errorf("cannot connect to %s: %w", endpoint, err)
	}
	var subscribed bool
	var refused refusals
	err = l.use(ctx, func(ctx context.Context) (err error) {
		refused, err = c.request(ctx, l, subscription{filters: set.Filters, replay: true})
		if err != nil {
			return err
		}
		subscribed = len(refused) == 0
		if subscribed {
			l.logger.Info(subscribedToBroker, zap.Strings("filters", set.Filters))
		}
		return refused.explain("listen to a filter that it allows")
	})
	switch {
	case len(refused) > 0:
		return err
	case ctx.Err() == nil:
		return fmt.Errorf("lost the connection to %s: %w", endpoint, l.explainLoss(err))
	case !subscribed:
		return fmt.Errorf("%s did not answer the subscription in time", endpoint)
	}
	return nil
}

func (s *ListenSettings) receive(_ context.Context, batch []message.Incoming) {
	for i := range batch {
		in := &batch[i]
		if in.Fault == message.NoFault {
			s.Receive(in.Message)
		} else {
			s.Logger.Warn("Passed over a message that is too large or has malformed properties",
				zap.String("topic", safelog.Text(in.Message.Topic)), zap.Int("size", in.Size))
		}
	}
}
