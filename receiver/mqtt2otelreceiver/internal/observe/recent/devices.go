package recent

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"
	"unsafe"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/metricname"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/fairshare"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
)

const (
	// historyLength is the most earlier values that a series keeps, and historyStep the least time between them.
	historyLength = 30
	historyStep   = pcommon.Timestamp(time.Second)
	// maxSeries is the most series that are kept of one set of attributes.
	maxSeries = 256
	// evictionAge is how long a source must have been silent to give way. In a fleet too large for the table,
	// each point would otherwise push another out, and no series would ever get a history.
	evictionAge = pcommon.Timestamp(time.Minute)
)

// seriesCost is the memory of a series with its whole history, in a slice that may have room for twice as many.
const seriesCost = int(2*unsafe.Sizeof(Series{}) + historyLength*unsafe.Sizeof(Sample{}))

// Device is what the attributes of a point say it came from.
type Device struct {
	// Name is the attribute device. Without that, it is made of the values of all attributes.
	Name string
	// ID tells devices of one name apart, and may be empty.
	ID string

	folded string
}

// Compare orders devices by name, whatever its case.
func (d Device) Compare(other Device) int {
	return cmp.Or(strings.Compare(d.folded, other.folded), strings.Compare(d.Name, other.Name), strings.Compare(d.ID, other.ID))
}

// Source is one set of attributes of a device, together with its resource.
type Source struct {
	Device Device
	// Topic is the last one that gave a point. It is empty if none has.
	Topic string
	key   string
}

// Compare gives the sources of a device a fixed order.
func (s Source) Compare(other Source) int { return strings.Compare(s.key, other.key) }

// Series is the latest point of a series, with the values before it, the oldest first.
type Series struct {
	Point
	History []Sample
}

// Sample is an earlier value of a series.
type Sample struct {
	Time  pcommon.Timestamp
	Value float64
}

type source struct {
	Source
	attributes attribute.Key
	series     []Series
	// next is the index after the series that was last updated. Messages of a kind give their points in one order.
	next   int
	heard  pcommon.Timestamp
	weight int
	place  *fairshare.Entry[*source]
}

type deviceTable struct {
	limit int
	// byKey is keyed by the encoded attributes, followed by the encoded resource.
	byKey  map[string]*source
	byAge  fairshare.Table[*source]
	isFull bool
}

// find returns the source of a key, whose first attributesSize bytes are the attributes. It is nil if there is no room.
func (t *deviceTable) find(key []byte, attributesSize int, now pcommon.Timestamp) *source {
	s := t.byKey[string(key)]
	if s == nil {
		if !t.makeRoom(now) {
			return nil
		}
		s = newSource(string(key), attributesSize)
		s.place = t.byAge.Add("", s, s.weight)
		t.byKey[s.key] = s
	}
	s.heard = now
	s.place.Touch()
	return s
}

func (t *deviceTable) makeRoom(now pcommon.Timestamp) bool {
	for t.byAge.Weight() >= t.limit {
		t.isFull = true
		oldest := t.byAge.Largest().Oldest()
		if oldest.heard+evictionAge > now {
			return false
		}
		oldest.place.Remove()
		delete(t.byKey, oldest.key)
	}
	return true
}

func newSource(key string, attributesSize int) *source {
	s := &source{attributes: attribute.Key(key[:attributesSize])}
	s.key = key
	s.Device = deviceOf(attribute.Key(key).Set(nil))
	s.Device.folded = strings.ToLower(s.Device.Name)
	s.weight = indexCost + int(unsafe.Sizeof(*s)) + len(key) + 2*len(s.Device.Name) + len(s.Device.ID)
	return s
}

// identifyingKeys are the attributes by which discovery and Sparkplug tell devices of one name apart.
var identifyingKeys = []string{"device_id", "group", "node"}

func deviceOf(attributes attribute.Set) Device {
	var values []string
	if name := attributes.Get("device").String(); name != "" {
		for _, key := range identifyingKeys {
			values = append(values, attributes.Get(key).String())
		}
		return Device{Name: name, ID: strings.Trim(strings.Join(values, "/"), "/")}
	}
	for _, pair := range attributes {
		// These two tell the series of one device apart.
		if pair.Key != series.StateKey && pair.Key != metricname.AttributeKey {
			values = append(values, pair.Value.String())
		}
	}
	return Device{Name: strings.Join(values, " · ")}
}

func (s *source) grow(bytes int) {
	s.weight += bytes
	s.place.Resize(s.weight)
}

func (s *source) setTopic(topic string) {
	if s.Topic != topic {
		s.grow(len(topic) - len(s.Topic))
		s.Topic = topic
	}
}

// seriesOf returns the series of a point, which is new if it has no time yet. It is nil if there is no room.
func (t *deviceTable) seriesOf(s *source, p *Point, metricCharge int) *Series {
	at := s.next
	if at == len(s.series) || s.series[at].Metric != p.Metric {
		at = s.indexOf(p)
	}
	if at < 0 {
		if len(s.series) == maxSeries || !t.makeRoom(s.heard) {
			return nil
		}
		at = len(s.series)
		s.series = append(s.series, Series{})
		s.grow(seriesCost + metricCharge)
	}
	s.next = at + 1
	return &s.series[at]
}

func (s *source) indexOf(p *Point) int {
	for i := range s.series {
		if s.series[i].Metric == p.Metric {
			return i
		}
	}
	return -1
}

func (s *Series) update(p *Point) {
	if p.Time/historyStep > s.Time/historyStep && !s.Value.IsNone() {
		if len(s.History) == historyLength {
			s.History = slices.Delete(s.History, 0, 1)
		}
		s.History = append(s.History, Sample{Time: s.Time, Value: s.Value.Float()})
	}
	s.Point = *p
}

// Sources yields all sources, in no order.
func (s *Store) Sources() iter.Seq[Source] {
	return scan(&s.mu, s.devices.byKey, func(entry *source) Source { return entry.Source })
}

// Series returns copies of the series of a source.
func (s *Store) Series(of Source) []Series {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry := s.devices.byKey[of.key]
	if entry == nil {
		return nil
	}
	all := slices.Clone(entry.series)
	for i := range all {
		all[i].History = slices.Clone(all[i].History)
	}
	return all
}

// History returns the values of a point's series from before the point.
func (s *Store) History(p *Point) []Sample {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry := s.devices.byKey[string(p.Attributes+p.Metric.Value().Resource)]
	if entry == nil || entry.indexOf(p) < 0 {
		return nil
	}
	history := slices.Clone(entry.series[entry.indexOf(p)].History)
	return slices.DeleteFunc(history, func(sample Sample) bool { return sample.Time >= p.Time })
}
