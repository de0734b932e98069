package worker

import (
	"go.opentelemetry.io/collector/pipeline"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// catalog connects a protocol's catalog to the rules that read it. It implements protocol.Host.
type catalog struct {
	protocol.Catalog
	// points is the same catalog, if its protocol acts as a rule.
	points protocol.PointCatalog
	used   *program.Protocol
	worker *Worker
	rules  []*rule
	// metricRule is the first of rules that makes metrics, or nil. It is charged for the catalog's own series.
	metricRule *rule

	// message is what the catalog made of the message at hand. It is nil if that is not of the protocol.
	message *protocol.Message
	// matched is true if the message at hand is on the topics of one of rules.
	matched bool
}

func (w *Worker) newCatalog(used *program.Protocol) *catalog {
	if w.state.Catalogs[used.Format] == nil {
		w.state.Catalogs[used.Format] = used.Plan.NewCatalog()
	}
	c := &catalog{Catalog: w.state.Catalogs[used.Format], used: used, worker: w}
	c.points, _ = c.Catalog.(protocol.PointCatalog)
	for _, options := range c.Items() {
		options.Owns = used.OwnsSeries
	}
	for _, r := range w.rules {
		if r.Protocol != used {
			continue
		}
		r.catalog = c
		if !used.IsStandalone {
			r.payload.Decoder = r.payload.Decoder.WithDocument(c.document)
		}
		c.rules = append(c.rules, r)
		if c.metricRule == nil && r.Signal == pipeline.SignalMetrics {
			c.metricRule = r
		}
	}
	return c
}

// observe comes before the rules.
func (c *catalog) observe(msg *message.Message) {
	c.matched = false
	c.message = nil
	if c.worker.program.Observes(c.used, msg.Topic) {
		c.message = c.Observe(c, msg)
	}
}

// selects reports whether the rule at work is to read the message.
func (c *catalog) selects(r *run) bool {
	c.matched = true
	reason := outcome.SkipMismatch
	if c.message != nil {
		reason = c.message.Skip
	}
	if reason != outcome.NotSkipped {
		r.tally.skip(r.rule.whole(), reason, nil)
		return false
	}
	r.arrival = c.arrivalFrom(c.message.Device)
	return true
}

func (c *catalog) document(budget *value.Budget) (value.Value, error) {
	return c.message.Document(budget)
}

// finish comes after the rules.
func (c *catalog) finish() {
	if c.message == nil {
		return
	}
	c.Finish(c, c.message)
	if c.message.Err != nil && !c.matched {
		// No rule has read the announcement, so none has reported that it does not decode.
		c.worker.run.tally.report(c.rules[0], payloadFailure("decode", c.message.Err))
	}
}

// arrivalFrom has held series belong to a device, and not to one of its topics.
func (c *catalog) arrivalFrom(device protocol.Device) series.Arrival {
	arrival := c.worker.run.arrival
	arrival.Source = device.Source
	arrival.Owner = device.Owner
	arrival.Ageless = device.Online
	arrival.Hold = device.Hold
	return arrival
}

func (c *catalog) Series(device protocol.Device) *series.Store {
	store := c.worker.state.Series
	store.Begin(c.arrivalFrom(device))
	return store
}

func (c *catalog) IsFresh(h series.Held) bool { return h.Message == c.worker.run.arrival.Message }

func (c *catalog) Record(device protocol.Device, reading *series.Reading) {
	if c.metricRule == nil {
		return
	}
	reading.Time = c.worker.run.arrival.Time
	store := c.Series(device)
	_, err := store.Record(reading)
	store.Finish()
	if err != nil {
		c.metricRule.stats.Skipped[outcome.SkipSeriesLimit].Add(1)
	} else if explain := c.worker.settings.Explain; explain != nil && !reading.Deferred {
		explain(Step{Gave: 1, Signal: pipeline.SignalMetrics, Reading: reading})
	}
}

func (c *catalog) Unblock(topic string) {
	for _, r := range c.rules {
		r.stats.Unblock(topic)
	}
}

func (c *catalog) Warn(text string) {
	if observer := c.worker.settings.Observer; observer != nil {
		observer.Warned(c.worker.run.env.Message, text)
	}
}

func (c *catalog) Publish(topic string, payload []byte) {
	if publish := c.worker.settings.Publish; publish != nil {
		publish(topic, payload)
	}
}
