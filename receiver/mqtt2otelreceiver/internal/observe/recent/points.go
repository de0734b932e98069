package recent

import (
	"unique"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

const (
	// metricCost is the memory of an interned Metric, beside its text.
	metricCost = 256
	maxCommon  = 1024
	// maxGuessedPoints bounds the room that a new topic gets for its points.
	maxGuessedPoints = 32
)

// internedMetric is a Metric with the memory that each of its points is charged for it.
type internedMetric struct {
	handle unique.Handle[Metric]
	charge int
}

// pointWriter copies the points of a batch. It works out once what neighboring points share.
type pointWriter struct {
	devices *deviceTable
	now     pcommon.Timestamp
	// metrics is indexed by PointView.MetricIndex.
	metrics []internedMetric
	// common has the first metrics that were seen. Many topics share them as a rule, so none is charged for them.
	common map[unique.Handle[Metric]]bool
	// lastCount is the number of points of the last topic. The next one is likely to give as many.
	lastCount int

	// point is the one at hand. Its source is nil if the devices have no room for it.
	point  Point
	charge int
	origin telemetry.Origin
	source *source

	sorted attribute.Set
	key    []byte
}

func (w *pointWriter) begin(now pcommon.Timestamp) {
	w.now = now
	w.metrics = telemetry.Reused(w.metrics)
}

// write takes a point that a message on a topic gave.
func (w *pointWriter) write(view *output.PointView, topic *topicEntry, isLastOfTopic bool) {
	if !w.read(view) {
		return
	}
	if w.source != nil {
		w.source.setTopic(topic.name)
	}
	if s := w.series(); s != nil {
		s.update(&w.point)
	}
	if !isLastOfTopic {
		return
	}
	topic.counts.Points++
	if len(topic.points) == maxPoints {
		return
	}
	if len(topic.points) == 0 || !view.RepeatsAttributes {
		topic.textSize += len(w.key)
	}
	if topic.points == nil {
		topic.points = make([]Point, 0, min(w.lastCount, maxGuessedPoints))
	}
	topic.textSize += w.charge
	topic.points = append(topic.points, w.point)
	w.lastCount = len(topic.points)
}

// writeUnprompted takes a point that the receiver gave by itself. The repeat of a held value is no news, and is left out.
func (w *pointWriter) writeUnprompted(view *output.PointView) {
	if !w.read(view) {
		return
	}
	if s := w.series(); s != nil && (s.Time == 0 || s.Value != w.point.Value) {
		s.update(&w.point)
	}
}

// series returns that of the point at hand, unless there is no room for it or it has a later point.
func (w *pointWriter) series() *Series {
	if w.source == nil {
		return nil
	}
	s := w.devices.seriesOf(w.source, &w.point, w.charge)
	if s == nil || s.Time > w.point.Time {
		return nil
	}
	return s
}

// read makes a view the point at hand. It reports false for the zero with which a counter or a histogram opens.
func (w *pointWriter) read(view *output.PointView) bool {
	if !view.RepeatsAttributes || view.Metric.Origin != w.origin {
		w.findSource(view)
	}
	p := &w.point
	metric := w.intern(view)
	w.charge = metric.charge
	p.Metric = metric.handle
	p.Time = view.Time
	p.Value = view.Value
	p.Count = 0
	for _, count := range view.Counts {
		p.Count += count
	}
	isOpening := view.Time == view.Start+1 && !view.Metric.Delta && p.Count == 0 && p.Value.Float() == 0
	return !isOpening
}

func (w *pointWriter) findSource(view *output.PointView) {
	w.origin = view.Metric.Origin
	w.sorted = append(w.sorted[:0], view.Attributes...)
	w.key = w.sorted.AppendKey(w.key[:0])
	size := len(w.key)
	w.key = append(w.key, w.origin.Value().Resource...)
	w.source = w.devices.find(w.key, size, w.now)
	if w.source != nil {
		w.point.Attributes = w.source.attributes
	} else {
		w.point.Attributes = attribute.Key(w.key[:size])
	}
}

func (w *pointWriter) intern(view *output.PointView) internedMetric {
	for len(w.metrics) <= view.MetricIndex {
		w.metrics = append(w.metrics, internedMetric{})
	}
	interned := &w.metrics[view.MetricIndex]
	if *interned != (internedMetric{}) {
		return *interned
	}
	metric := Metric{
		Name:        view.Metric.Name,
		Unit:        view.Metric.Unit,
		Resource:    view.Metric.Origin.Value().Resource,
		IsHistogram: view.Metric.Form == telemetry.Histogram,
	}
	interned.handle = unique.Make(metric)
	size := metricCost + len(metric.Name) + len(metric.Unit) + len(metric.Resource)
	if len(w.common) < maxCommon && size < 2*metricCost {
		w.common[interned.handle] = true
	}
	if !w.common[interned.handle] {
		interned.charge = size
	}
	return *interned
}
