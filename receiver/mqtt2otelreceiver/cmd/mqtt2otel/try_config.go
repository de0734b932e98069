package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/provider/envprovider"
	"go.opentelemetry.io/collector/confmap/provider/fileprovider"
	"go.opentelemetry.io/collector/confmap/provider/yamlprovider"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/explain"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/manifestprovider"
)

// configuredReceiver is one mqtt2otel receiver of a config.
type configuredReceiver struct {
	id     string
	config *mqtt2otelreceiver.Config
}

// loadReceivers compiles the rules of each mqtt2otel receiver in a config.
func loadReceivers(ctx context.Context, uris []string, logger *zap.Logger) ([]explain.Receiver, error) {
	configured, err := loadConfig(ctx, uris, logger)
	if err != nil {
		return nil, err
	}
	var receivers []explain.Receiver
	for _, r := range configured {
		files, err := builtin.Load(ctx, r.config.Rules, builtin.LoadSettings{
			Program: program.Settings{Logger: logger},
			Check:   func(compiled *program.Program) error { return compiled.CheckSharing(r.config.SharedGroup) },
		})
		if err != nil {
			return nil, fmt.Errorf("receiver %s: %w", r.id, err)
		}
		receivers = append(receivers, explain.Receiver{ID: r.id, Program: files.Program()})
	}
	return receivers, nil
}

// loadConfig resolves a config as the Collector does, and returns its mqtt2otel receivers.
func loadConfig(ctx context.Context, uris []string, logger *zap.Logger) (_ []configuredReceiver, err error) {
	resolver, err := confmap.NewResolver(confmap.ResolverSettings{
		URIs:          uris,
		DefaultScheme: "env",
		ProviderFactories: []confmap.ProviderFactory{
			fileprovider.NewFactory(), envprovider.NewFactory(), yamlprovider.NewFactory(), manifestprovider.NewFactory(),
		},
		ProviderSettings: confmap.ProviderSettings{Logger: logger},
	})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, resolver.Shutdown(ctx)) }()
	conf, err := resolver.Resolve(ctx)
	if err == nil {
		conf, err = conf.Sub("receivers")
	}
	if err != nil {
		return nil, err
	}

	factory := mqtt2otelreceiver.NewFactory()
	var receivers []configuredReceiver
	for _, id := range slices.Sorted(maps.Keys(conf.ToStringMap())) {
		if kind, _, _ := strings.Cut(id, "/"); kind != factory.Type().String() {
			continue
		}
		cfg := factory.CreateDefaultConfig().(*mqtt2otelreceiver.Config)
		section, err := conf.Sub(id)
		if err == nil {
			err = cfg.Unmarshal(section)
		}
		if err != nil {
			return nil, fmt.Errorf("receiver %s: %w", id, err)
		}
		receivers = append(receivers, configuredReceiver{id, cfg})
	}
	if len(receivers) == 0 {
		return nil, fmt.Errorf("the config has no %s under receivers; a rule file goes under rule_files", factory.Type())
	}
	return receivers, nil
}
