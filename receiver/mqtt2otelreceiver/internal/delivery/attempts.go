package delivery

import (
	"context"

	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
)

type codec[T any] struct {
	marshal   func(T) ([]byte, error)
	unmarshal func([]byte) (T, error)
}

var (
	metricsCodec = codec[pmetric.Metrics]{new(pmetric.ProtoMarshaler).MarshalMetrics, new(pmetric.ProtoUnmarshaler).UnmarshalMetrics}
	logsCodec    = codec[plog.Logs]{new(plog.ProtoMarshaler).MarshalLogs, new(plog.ProtoUnmarshaler).UnmarshalLogs}
)

// attempts returns a function that offers a batch to consume, each time as it was at first.
// The copy for retries is kept as protobuf: few are ever needed, and that form is far cheaper to make.
func attempts[T any](ctx context.Context, batch T, needsCopy bool, c codec[T], consume func(context.Context, T) error) func() error {
	if !needsCopy {
		return func() error { return consume(ctx, batch) }
	}
	saved, err := c.marshal(batch)
	spoiled := false
	return func() error {
		if spoiled && err == nil {
			batch, err = c.unmarshal(saved)
		}
		if err != nil {
			return consumererror.NewPermanent(err)
		}
		spoiled = true
		return consume(ctx, batch)
	}
}
