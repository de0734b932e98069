package translate

import (
	"context"
	"strings"

	"go.opentelemetry.io/collector/config/configtls"
	"go.opentelemetry.io/collector/confmap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest/rewrite"
)

// check reports what the receiver would refuse, at the first rule that causes it or else at the broker.
func (t *translator) check(r *receiver) {
	// After an error, r holds placeholders that would cause further, false errors.
	if t.report.Failed() {
		return
	}
	// A manifest may be converted on a machine that lacks its certificates. CheckCertificates is for one that runs it.
	withoutFiles := *r.config
	withoutFiles.TLS.CAFile = ""
	withoutFiles.TLS.CertFile = ""
	withoutFiles.TLS.KeyFile = ""
	err := confmap.Validate(&withoutFiles)
	if err == nil {
		return
	}
	at := t.manifest.MqttConnections[r.route.broker].Place
	// The search has a budget of its own, so that it cannot make a manifest too large.
	var search manifest.Report
	for _, p := range r.pieces {
		if !search.Spend(p.at, stepsPerReceiver/10+weigh(p.rule)*rewrite.StepsPerCompiledByte) {
			break
		}
		if own := confmap.Validate(p.alone()); own != nil {
			at = p.at
			err = own
			break
		}
	}
	for line := range strings.Lines(err.Error()) {
		if !isBlank(line) {
			t.report.Errorf(at, "%s", strings.TrimSpace(line))
		}
	}
}

// alone returns a receiver that has only this rule, and one row of each table that it reads.
func (p piece) alone() *mqtt2otelreceiver.Config {
	r := defaultReceiver()
	r.Rules.Lookups = map[string][]config.LookupEntry{}
	for name, rows := range p.lookups {
		r.Rules.Lookups[name] = rows[:min(len(rows), 1)]
	}
	p.rule.Log.Span = ""
	p.rule.Log.SpanGroup = ""
	p.rule.addTo(&r.Rules, p.signal)
	return r
}

// CheckCertificates loads the certificates that the config names, as the Collector will when it starts.
func (c *Config) CheckCertificates(ctx context.Context) error {
	var report manifest.Report
	for _, files := range c.certificates {
		if _, err := files.tls.LoadTLSConfig(ctx); err != nil {
			report.Errorf(files.at, "%v", err)
		}
	}
	return report.Err()
}

type certificates struct {
	tls configtls.ClientConfig
	at  manifest.Place
}
