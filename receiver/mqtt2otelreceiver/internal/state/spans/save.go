package spans

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

// The first byte of a record's key says what the record is of.
const (
	spanPrefix    = "s"
	waitingPrefix = "w"
)

// restoredEntry waits for Bind, which puts the entries back in their order.
type restoredEntry struct {
	*entry
	topic string
}

// All yields every record.
func (s *Store) All(yield func(key string, record []byte)) {
	for _, e := range s.due {
		key := e.recordKey()
		yield(key, e.write().Seal(key))
	}
}

// Changes yields the records that have changed since its last call, with nil for one that was removed. Its first call yields all.
func (s *Store) Changes(yield func(key string, record []byte)) {
	changed, first := s.unsaved.Take()
	if first {
		s.All(yield)
	}
	for e := range changed {
		key := e.recordKey()
		switch {
		case e.charge != nil:
			yield(key, e.write().Seal(key))
		case e.span == nil || s.spans[e.key] == nil:
			// A span that has started again under its key has a change of its own.
			yield(key, nil)
		}
	}
}

func (e *entry) recordKey() string {
	if e.span != nil {
		return spanPrefix + string(e.key)
	}
	return waitingPrefix + strconv.FormatUint(e.serial, 10)
}

func (e *entry) write() *record.Writer {
	w := record.New()
	w.Text(e.rule.Name)
	w.Text(e.charge.Group().Name())
	w.Time(e.deadline)
	w.Uint(e.serial)
	if e.span != nil {
		e.span.write(w)
	} else {
		e.part.write(w)
	}
	return w
}

// Restore takes back one record, into a store that has had no part. Records may come in any order, and Bind must follow the last.
func (s *Store) Restore(key string, saved []byte) error {
	r, err := record.Open(key, saved)
	if err != nil {
		return err
	}
	e := &entry{rule: &Rule{Name: r.Text()}}
	topic := r.Text()
	e.deadline = r.Time()
	e.serial = r.Uint()
	if spanKey, isSpan := strings.CutPrefix(key, spanPrefix); isSpan {
		e.key = Key(strings.Clone(spanKey))
		e.span = readSpan(r)
	} else {
		e.part = readPart(r)
		e.key = e.part.Key
	}
	if err := r.Close(); err != nil {
		return err
	}
	if s.restored == nil {
		s.restored = map[string]restoredEntry{}
	}
	s.restored[key] = restoredEntry{e, topic}
	return nil
}

// Bind hands the spans to the rules of a program, by their names. It must follow Restore, and each change of the program.
// The open spans of a rule that is gone are sent as incomplete. Those that now belong to another shard are dropped.
func (s *Store) Bind(rules []*Rule, now pcommon.Timestamp) {
	bySerial := func(a, b restoredEntry) int { return cmp.Compare(a.serial, b.serial) }
	for _, restored := range slices.SortedFunc(maps.Values(s.restored), bySerial) {
		s.serial = max(s.serial, restored.serial)
		s.insert(restored.entry, restored.topic)
	}
	s.restored = nil

	byName := make(map[string]*Rule, len(rules))
	for _, rule := range rules {
		byName[rule.Name] = rule
	}
	for _, e := range slices.Clone(s.due) {
		rule := byName[e.rule.Name]
		if rule == nil {
			s.close(e, cutByShutdown, now)
			continue
		}
		if rule.disowns(e) {
			s.forget(e)
			continue
		}
		e.rule = rule
		if e.part != nil {
			e.part.Rule = rule
		}
	}
	s.shrinkToLimit(now)
}

func (p *Part) write(w *record.Writer) {
	w.Text(string(p.Key))
	w.Uint(uint64(p.Role))
	w.Time(p.Arrival)
	w.TimeNear(p.Arrival, p.Time)
	w.Attributes(p.Attributes)
	w.Uint(uint64(p.Status))
	w.Uint(uint64(p.EndCount))
	w.Text(p.EventName)
	w.Uint(uint64(p.dropped))
}

func readPart(r *record.Reader) *Part {
	p := &Part{}
	p.Key = Key(strings.Clone(r.Text()))
	p.Role = Role(r.Uint())
	p.Arrival = r.Time()
	p.Time = r.TimeNear(p.Arrival)
	p.Attributes = r.Attributes()
	p.Status = ptrace.StatusCode(r.Uint())
	p.EndCount = int(r.Uint())
	p.EventName = strings.Clone(r.Text())
	p.dropped = uint32(r.Uint())
	return p
}

func (s *span) write(w *record.Writer) {
	writeContext(w, s.SpanContext)
	w.Text(string(s.Parent[:]))
	w.Origin(s.Origin)
	w.Text(s.Name)
	w.Uint(uint64(s.Kind))
	w.Uint(uint64(s.Status))
	w.Time(s.opened)
	w.TimeNear(s.opened, s.Start)
	w.TimeNear(s.opened, s.End)
	w.Attributes(s.Attributes)
	w.Uint(uint64(len(s.Events)))
	for _, event := range s.Events {
		w.Text(event.Name)
		w.TimeNear(s.opened, event.Time)
		w.Attributes(event.Attributes)
		w.Uint(uint64(event.DroppedAttributes))
	}
	w.Uint(uint64(len(s.Links)))
	for _, link := range s.Links {
		writeContext(w, link)
	}
	w.Uint(uint64(s.DroppedAttributes))
	w.Uint(uint64(s.DroppedEvents))
	w.Uint(uint64(s.DroppedLinks))
	w.Int(int64(s.size))
	w.Uint(uint64(s.ends))
	w.Uint(uint64(s.wanted))
}

func readSpan(r *record.Reader) *span {
	s := &span{}
	s.SpanContext = readContext(r)
	copy(s.Parent[:], r.Text())
	s.Origin = r.Origin()
	s.Name = strings.Clone(r.Text())
	s.Kind = ptrace.SpanKind(r.Uint())
	s.Status = ptrace.StatusCode(r.Uint())
	s.opened = r.Time()
	s.Start = r.TimeNear(s.opened)
	s.End = r.TimeNear(s.opened)
	s.Attributes = r.Attributes()
	for range r.Count() {
		var event telemetry.Event
		event.Name = strings.Clone(r.Text())
		event.Time = r.TimeNear(s.opened)
		event.Attributes = r.Attributes()
		event.DroppedAttributes = uint32(r.Uint())
		s.Events = append(s.Events, event)
	}
	for range r.Count() {
		s.Links = append(s.Links, readContext(r))
	}
	s.DroppedAttributes = uint32(r.Uint())
	s.DroppedEvents = uint32(r.Uint())
	s.DroppedLinks = uint32(r.Uint())
	s.size = int(r.Int())
	s.ends = int(r.Uint())
	s.wanted = int(r.Uint())
	return s
}

func writeContext(w *record.Writer, c telemetry.SpanContext) {
	w.Text(string(c.TraceID[:]))
	w.Text(string(c.SpanID[:]))
}

func readContext(r *record.Reader) (c telemetry.SpanContext) {
	copy(c.TraceID[:], r.Text())
	copy(c.SpanID[:], r.Text())
	return c
}

// disowns keeps the entry of a shortened topic, whose captures can no longer be read.
func (r *Rule) disowns(e *entry) bool {
	topic := e.charge.Group().Name()
	return r.Owns != nil && !record.MayBeShortened(topic) && !r.Owns(topic)
}

// forget removes an entry, and sends nothing.
func (s *Store) forget(e *entry) {
	s.release(e)
	if e.span == nil {
		s.dropWaiting(e)
	} else {
		delete(s.spans, e.key)
	}
}
