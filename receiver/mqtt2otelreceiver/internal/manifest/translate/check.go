package translate

import (
	"context"

	"go.opentelemetry.io/collector/config/configtls"
	"go.opentelemetry.io/collector/confmap"
	"go.yaml.in/yaml/v3"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configyaml"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest"
)

// check reports at a place what the receiver would refuse in r.
func (t *translator) check(r configyaml.Receiver, at manifest.Place) {
	// After an error, r holds stand-ins that would only cause more.
	if t.report.Err() != nil {
		return
	}
	if err := validate(r); err != nil {
		t.report.Errorf(at, "%v", err)
	}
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
