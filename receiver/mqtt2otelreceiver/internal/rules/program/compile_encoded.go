package program

import (
	"slices"

	"go.opentelemetry.io/collector/component"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode/otlp"
)

// encodedKeys are those that a rule with encoding may have.
var encodedKeys = []string{"name", "topics", "retained", "decode", "encoding", "where", "resource_attributes", "error_handling", "shard_by"}

// encodedDecode returns the settings with which the expressions of a rule with encoding read its payload.
func (s site) encodedDecode(cfg *config.Rule) config.Decode {
	for _, key := range cfg.Decode.SetKeys() {
		if key != "compression" {
			s.fault("decode."+key, "cannot stand beside encoding")
		}
	}
	format := "text"
	if cfg.Encoding == otlp.JSON {
		format = "json"
	}
	return config.Decode{Format: format, Compression: cfg.Decode.Compression}
}

// encoded compiles a rule with encoding. keys lists all that the rule sets.
func (s site) encoded(r *Rule, encoding string, keys []string) {
	for _, key := range keys {
		if !slices.Contains(encodedKeys, key) {
			s.fault(key, "cannot stand beside encoding, which passes the payload's telemetry on as it is")
		}
	}
	r.ReadsBytes = true
	r.Encoded = &Encoded{Encoding: encoding}
	extension, available := s.extension(r, encoding)
	if !available {
		return
	}
	decoder, err := otlp.New(r.Signal, encoding, extension, s.config.Limits.PayloadDepth)
	if err != nil {
		s.fault("encoding", "%w", err)
	}
	r.Encoded.Decode = decoder
}

// extension finds the one that an encoding names, or nil for OTLP. Without a running Collector, none is available.
func (s site) extension(r *Rule, encoding string) (extension component.Component, available bool) {
	if encoding == otlp.Proto || encoding == otlp.JSON {
		return nil, true
	}
	var id component.ID
	if id.UnmarshalText([]byte(encoding)) == nil {
		if s.settings.Extensions == nil || !s.settings.serves(r.Signal) {
			return nil, false
		}
		extension = s.settings.Extensions()[id]
	}
	if extension == nil {
		s.fault("encoding", "%q is not %s, %s or an extension listed under service::extensions", encoding, otlp.Proto, otlp.JSON)
	}
	return extension, extension != nil
}
