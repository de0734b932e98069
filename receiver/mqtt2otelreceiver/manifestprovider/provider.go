// Package manifestprovider lets the Collector run an mqtt2otel manifest as its
// configuration, with --config mqtt2otel:Manifest.yaml.
package manifestprovider

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"go.opentelemetry.io/collector/confmap"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest/translate"
)

const scheme = "mqtt2otel"

// NewFactory returns the factory of the provider for the scheme mqtt2otel.
//
// The provider watches the manifest and its imports. An invalid configuration
// would end the Collector, so a manifest that breaks is logged, and the last
// good one stays.
func NewFactory() confmap.ProviderFactory {
	return confmap.NewProviderFactory(func(settings confmap.ProviderSettings) confmap.Provider {
		return &provider{logger: cmp.Or(settings.Logger, zap.NewNop()), lastGood: map[string]revision{}}
	})
}

type provider struct {
	logger *zap.Logger
	// lastGood is keyed by path. confmap never calls a provider concurrently.
	lastGood map[string]revision
}

// revision is a translated manifest.
type revision struct {
	config *translate.Config
	digest manifest.Digest
}

func (*provider) Scheme() string { return scheme }

// Shutdown has nothing to do: a watch ends when its Retrieved is closed.
func (*provider) Shutdown(context.Context) error { return nil }

func (p *provider) Retrieve(ctx context.Context, uri string, onChange confmap.WatcherFunc) (*confmap.Retrieved, error) {
	path, ok := strings.CutPrefix(uri, scheme+":")
	if !ok {
		return nil, fmt.Errorf("%q is not supported by the %s provider", uri, scheme)
	}
	current, err := p.current(ctx, path)
	if err != nil {
		return nil, err
	}
	if onChange == nil {
		return confmap.NewRetrievedFromYAML(current.config.YAML)
	}
	stop := p.watch(path, current.digest, onChange)
	return confmap.NewRetrievedFromYAML(current.config.YAML, confmap.WithRetrievedClose(stop))
}

// current returns the manifest at path or, on a reload, the last good one if that is broken.
func (p *provider) current(ctx context.Context, path string) (revision, error) {
	document := manifest.Load(path)
	previous, reloading := p.lastGood[path]

	config, err := translate.Document(document)
	if err == nil && reloading {
		// The Collector loads certificates only after it has stopped the old pipelines, and exits if that fails.
		err = config.CheckCertificates(ctx)
	}
	if err != nil && reloading {
		p.logInvalid(path, err)
		return previous, nil
	}
	if err != nil {
		return revision{}, err
	}
	for _, warning := range document.Report.Warnings {
		p.logger.Warn("Check the manifest", zap.String("warning", warning))
	}
	p.lastGood[path] = revision{config: config, digest: document.Digest}
	return p.lastGood[path], nil
}

func (p *provider) logInvalid(path string, err error) {
	p.logger.Error("The manifest is invalid; keeping the last good configuration", zap.String("path", path), zap.Error(err))
}
