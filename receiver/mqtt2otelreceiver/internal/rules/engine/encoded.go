package engine

import (
	"fmt"
	"slices"

	"go.opentelemetry.io/collector/component"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode/otlp"
)

// encodedEmitter passes on a payload that is telemetry already.
type encodedEmitter struct {
	itemless
	encoding string
	// decode is nil for an extension that is not at hand.
	decode  otlp.Decoder
	journal *output.Encoded

	staged []byte
	count  int
}

// encodedFormat returns the format in which a rule with encoding reads its payload.
func (s site) encodedFormat(cfg *config.Rule) string {
	for _, key := range cfg.Decode.SetKeys() {
		if key != "compression" {
			s.fault("decode."+key, "cannot stand beside encoding")
		}
	}
	if cfg.Encoding == otlp.JSON {
		return "json"
	}
	return "text"
}

// encodedEmitter takes the keys of the whole rule, those of its signal included.
func (s site) encodedEmitter(r *rule, encoding string, keys []string) emitter {
	allowed := []string{"name", "topics", "retained", "decode", "encoding", "where", "resource_attributes", "error_handling"}
	for _, key := range keys {
		if !slices.Contains(allowed, key) {
			s.fault(key, "cannot stand beside encoding, which passes the payload's telemetry on as it is")
		}
	}
	signal := r.stats.Signal
	if s.encoded[signal] == nil {
		s.encoded[signal] = s.engine.journals.NewEncoded(signal)
	}
	e := &encodedEmitter{encoding: encoding, journal: s.encoded[signal]}
	r.isBinary = true
	extension, isAtHand := s.extension(r, encoding)
	if isAtHand {
		var err error
		if e.decode, err = otlp.New(signal, encoding, extension, s.engine.limits.PayloadDepth); err != nil {
			s.fault("encoding", "%w", err)
		}
	}
	return e
}

// extension finds the one that an encoding names. Without a running Collector, none is at hand.
func (s site) extension(r *rule, encoding string) (extension component.Component, isAtHand bool) {
	if encoding == otlp.Proto || encoding == otlp.JSON {
		return nil, true
	}
	var id component.ID
	err := id.UnmarshalText([]byte(encoding))
	if set := &s.engine.settings; err == nil && (set.Extensions == nil || !set.serves(r.stats.Signal)) {
		return nil, false
	} else if err == nil {
		extension = set.Extensions()[id]
	}
	if extension == nil {
		s.fault("encoding", "%q is not %s, %s or an extension listed under service::extensions", encoding, otlp.Proto, otlp.JSON)
	}
	return extension, extension != nil
}

func (e *encodedEmitter) stage(r *run) *Failure {
	if e.decode == nil {
		r.tally.explain(r.rule.subject, Step{Advice: fmt.Sprintf("cannot run the extension %s without a Collector, so the rule is passed over", e.encoding)})
		return nil
	}
	resource, failure := r.addAttributes(r.newSet(r.known, len(r.rule.resource)), r.rule.resource)
	if failure != nil {
		return failure
	}
	var err error
	if e.staged, e.count, err = e.decode(r.env.Payload, resource); err != nil {
		return payloadFailure("encoding", err)
	}
	if len(e.staged) > output.MaxSize {
		return fixedFailure(CauseLimit, "encoding", "the payload's telemetry is larger than a batch of 4 MiB").endingRule()
	}
	if e.count == 0 {
		r.tally.skip(r.rule.subject, SkipNoReading, nil)
	}
	return r.reserve(e.count, weight{})
}

func (e *encodedEmitter) commit(r *run) {
	if e.count > 0 {
		e.journal.Add(e.staged, e.count)
		r.tally.explain(r.rule.subject, Step{Gave: e.count})
	}
}

func (e *encodedEmitter) discard() { e.staged, e.count = nil, 0 }
