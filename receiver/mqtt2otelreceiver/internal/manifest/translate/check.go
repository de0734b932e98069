package translate

import (
	"context"
	"strings"

	"go.opentelemetry.io/collector/config/configtls"
	"go.opentelemetry.io/collector/confmap"
	"go.yaml.in/yaml/v3"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configyaml"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest/rewrite"
)

// check reports what the receiver would refuse, at the first rule that causes it or else at the broker.
func (t *translator) check(r *receiver) {
	// After an error, r holds stand-ins that would only cause more.
	if t.report.Failed() {
		return
	}
	err := validate(*r.config)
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
		if own := validate(p.alone()); own != nil {
			at, err = p.at, own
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
func (p piece) alone() configyaml.Receiver {
	r := configyaml.Receiver{Lookups: map[string][]configyaml.Lookup{}}
	for name, rows := range p.lookups {
		r.Lookups[name] = rows[:min(len(rows), 1)]
	}
	if p.signal == logsSignal {
		p.rule.Span, p.rule.SpanGroup = "", ""
	}
	*p.signal.rulesOf(&r) = []configyaml.Rule{p.rule}
	return r
}

func validate(r configyaml.Receiver) error {
	text, err := yaml.Marshal(r)
	if err != nil {
		return err
	}
	retrieved, err := confmap.NewRetrievedFromYAML(text)
	if err != nil {
		return err
	}
	conf, err := retrieved.AsConf()
	if err != nil {
		return err
	}
	config := mqtt2otelreceiver.NewFactory().CreateDefaultConfig()
	if err := conf.Unmarshal(config); err != nil {
		return err
	}
	return confmap.Validate(config)
}

// CheckCertificates loads the certificates that the config names, as the Collector will when it starts.
func (c *Config) CheckCertificates(ctx context.Context) error {
	var report manifest.Report
	for _, files := range c.certificates {
		settings := configtls.NewDefaultClientConfig()
		settings.CAFile, settings.CertFile, settings.KeyFile = files.CAFile, files.CertFile, files.KeyFile
		if _, err := settings.LoadTLSConfig(ctx); err != nil {
			report.Errorf(files.at, "%v", err)
		}
	}
	return report.Err()
}

type certificates struct {
	configyaml.TLS
	at manifest.Place
}
