package intake

import (
	"context"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
)

// Reason is why a message was dropped.
type Reason int

// The reasons. Those of limits bear the limit's name.
const (
	QoS0Memory Reason = iota
	BufferMemory
	MemoryLimiter
	PayloadSize
	PropertiesSize
	PropertiesMalformed
	Refused
	RetriesEnded
	Shutdown
	reasons
)

func (r Reason) String() string {
	return [reasons]string{
		"qos0_memory", "buffer_memory", "memory_limiter", "payload_size", "properties_size", "properties_malformed",
		"refused", "retries_ended", "shutdown",
	}[r]
}

// Drops counts and logs dropped messages. It is safe for concurrent use.
type Drops struct {
	logger *zap.Logger
	limit  *safelog.Limiter
	// consumers is replaced, and never changed, when the rules change.
	consumers atomic.Pointer[[]*consumerDrops]
}

type consumerDrops struct {
	name   string
	counts [reasons]atomic.Int64
	// retired is true once no rule has the consumer's name.
	retired atomic.Bool
}

// NewDrops returns the counts of the named consumers.
func NewDrops(names []string, logger *zap.Logger, limit *safelog.Limiter) *Drops {
	consumers := make([]*consumerDrops, len(names))
	for i, name := range names {
		consumers[i] = &consumerDrops{name: name}
	}
	d := &Drops{logger: logger, limit: limit}
	d.consumers.Store(&consumers)
	return d
}

func (d *Drops) all() []*consumerDrops { return *d.consumers.Load() }

// Count counts a drop that the caller logs.
func (d *Drops) Count(consumer int, reason Reason) {
	d.all()[consumer].counts[reason].Add(1)
}

func (c *consumerDrops) byReason() map[string]int64 {
	counts := map[string]int64{}
	for reason := range reasons {
		if count := c.counts[reason].Load(); count > 0 {
			counts[reason.String()] = count
		}
	}
	return counts
}

// Observe is the callback of the messages_dropped metric.
func (d *Drops) Observe(_ context.Context, observer metric.Int64Observer) error {
	for _, consumer := range d.all() {
		for reason, count := range consumer.byReason() {
			observer.Observe(count, metric.WithAttributes(attribute.String("reason", reason), attribute.String("consumer", consumer.name)))
		}
	}
	return nil
}

// excess is a limit that was passed, and by what.
type excess struct {
	reason    Reason
	size, max int
}

// report counts a drop, and logs it if the rate limit allows.
func (d *Drops) report(consumer int, msg *message.Message, why excess, now time.Time) {
	d.Count(consumer, why.reason)
	name := d.all()[consumer].name
	if d.limit.AllowAbout(safelog.Subject{Who: name, What: why.reason.String()}, now) {
		d.logger.Warn("Dropped a message",
			zap.String("consumer", name), zap.String("topic", safelog.Text(msg.Topic)), zap.Uint8("qos", msg.QoS),
			zap.Stringer("reason", why.reason), zap.Int("size", why.size), zap.Int("max", why.max))
	}
}
