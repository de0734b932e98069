package mqtt2otelreceiver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/health"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/persist"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/worker"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
)

// lockedText is the whole error that file_storage gives if another process has its file open.
const lockedText = "timeout"

// openStorage sets r.store, and r.storage if the config names one that works.
func (r *mqttReceiver) openStorage(ctx context.Context, host component.Host, id component.ID) error {
	var err error
	if r.config.Storage != nil {
		r.storage, err = r.storageClient(ctx, host, id)
		if err != nil {
			return err
		}
	}
	r.store, err = persist.Open(ctx, persist.Settings{
		Receiver: id,
		Client:   r.storage,
		Logger:   r.logger,
		Report:   func(err error) { r.status.Set(health.Storage, err) },
	})
	if err != nil {
		return errors.Join(err, r.closeStorage(ctx))
	}
	return nil
}

// storageClient returns nil if the storage fails, so that a full disk does not stop delivery.
func (r *mqttReceiver) storageClient(ctx context.Context, host component.Host, id component.ID) (storage.Client, error) {
	provider, ok := host.GetExtensions()[*r.config.Storage].(storage.Extension)
	if !ok {
		return nil, fmt.Errorf("storage: %q is not a storage extension listed under service::extensions", r.config.Storage)
	}
	client, err := provider.GetClient(ctx, component.KindReceiver, id, "")
	if err == nil {
		return client, nil
	}
	if err.Error() == lockedText {
		return nil, errors.New("storage: another Collector has this receiver's file open; give each its own directory")
	}
	r.logger.Error("Cannot open the storage. Delivery goes on, but a restart would lose the state; "+
		"mend the storage, and reload the Collector", zap.Error(err))
	r.status.Set(health.Storage, fmt.Errorf("cannot open the storage: %w", err))
	return nil, nil
}

func (r *mqttReceiver) closeStorage(ctx context.Context) error {
	if r.storage == nil {
		return nil
	}
	return r.storage.Close(ctx)
}

// restoreState sets r.state to what the last receiver knew, and has a worker take it over.
func (r *mqttReceiver) restoreState(ctx context.Context, compiled *program.Program, next output.Consumers, clientID string) error {
	r.state = state.New(compiled.Limits, compiled.Delta)
	err := r.store.Restore(ctx, persist.Start{
		State:        r.state,
		Engine:       worker.NewReplayer(compiled, r.state),
		HasPipeline:  next.Has,
		ClientID:     clientID,
		NeedsStorage: r.config.Storage == nil && compiled.KeepsState(),
	})
	if err != nil {
		return err
	}
	r.startWorker(compiled).Bind(time.Now())
	return nil
}
