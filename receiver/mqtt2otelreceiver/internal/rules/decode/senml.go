package decode

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// senmlCost is charged for each byte of a pack, and recordCost for each record.
	senmlCost  = 12
	recordCost = 64
	// A time below firstAbsoluteTime counts from now.
	firstAbsoluteTime = 1 << 28
	// senmlVersion is that of RFC 8428. RFC 9100 adds secondaryUnits to it, which need nothing of a reader.
	senmlVersion   = 10
	secondaryUnits = 16
)

// cborLabels gives the JSON label for each integer label of RFC 8428, section 6.
var cborLabels = map[string]string{
	"-1": "bver", "-2": "bn", "-3": "bt", "-4": "bu", "-5": "bv", "-6": "bs",
	"0": "n", "1": "u", "2": "v", "3": "vs", "4": "vb", "5": "s", "6": "t", "7": "ut", "8": "vd",
}

// resolvePack gives the records of the pack that parse reads, each with the base fields applied.
func resolvePack(parse parser, labels map[string]string) parser {
	return func(p *Payload) (value.Value, error) {
		pack, err := parse(p)
		if err != nil || pack.IsNil() {
			return pack, err
		}
		if pack.Kind() != value.List {
			return value.Value{}, fmt.Errorf("not SenML: the payload is %s, and not a list of records", pack.Kind())
		}
		data, err := p.build(pack.Len(), func(w *writer) {
			r := resolver{w: w, labels: labels, arrival: p.message.Received}
			r.resolveAll(pack)
		})
		return data, malformed("SenML", err)
	}
}

// senmlFields is a record's own fields, or the base fields that are in force. Each may be absent.
type senmlFields struct {
	name, unit, value, sum, time value.Value
}

type resolver struct {
	w       *writer
	labels  map[string]string
	arrival time.Time
	base    senmlFields
}

func (r *resolver) resolveAll(pack value.Value) {
	r.w.spend(senmlCost * pack.Len())
	r.w.begin(value.List)
	number := 0
	for _, record := range pack.Members() {
		number++
		if err := r.resolve(record); err != nil {
			r.w.fail(fmt.Errorf("record %d: %w", number, err))
		}
		r.w.spend(recordCost)
		if r.w.err != nil {
			return
		}
	}
}

func (r *resolver) resolve(record value.Value) error {
	if record.Kind() != value.Map {
		return fmt.Errorf("it is %s, and not a map", record.Kind())
	}
	var own senmlFields
	for label, field := range record.Members() {
		if field.Kind() == value.Double {
			r.w.spend(numberCost(field.Digits()))
		}
		if err := r.read(&own, cmp.Or(r.labels[label], label), field); err != nil || r.w.err != nil {
			return err
		}
	}
	// A record of base fields alone measures nothing.
	if own != (senmlFields{}) {
		r.write(&own)
	}
	return nil
}

func (r *resolver) read(own *senmlFields, label string, field value.Value) error {
	set := func(target *value.Value, kind value.Kind) error {
		if field.Kind() != kind && field.Kind() != value.Null && (kind != value.Double || field.Kind() != value.Int) {
			return fmt.Errorf("%s is %s, and not %s", label, field.Kind(), kind)
		}
		*target = field
		return nil
	}
	fields := own
	name := label
	if len(label) == 2 && label[0] == 'b' {
		fields = &r.base
		name = label[1:]
	}
	switch name {
	case "n":
		return set(&fields.name, value.Text)
	case "u":
		return set(&fields.unit, value.Text)
	case "v":
		return set(&fields.value, value.Double)
	case "s":
		return set(&fields.sum, value.Double)
	case "t":
		return set(&fields.time, value.Double)
	case "vs":
		return set(&own.value, value.Text)
	case "vb":
		return set(&own.value, value.Bool)
	case "vd":
		if field.Kind() == value.Text {
			raw, err := base64.RawURLEncoding.DecodeString(toURLAlphabet.Replace(field.String()))
			if err != nil {
				return errors.New("vd is not base64")
			}
			field = value.NewBytes(string(raw))
		}
		return set(&own.value, value.Bytes)
	case "bver":
		version := field.Whole()
		if version.Kind() != value.Int || version.Int() > senmlVersion && version.Int() != senmlVersion+secondaryUnits {
			return fmt.Errorf("the version %.20q is not known", field.String())
		}
	}
	if strings.HasSuffix(label, "_") {
		return fmt.Errorf("the field %.40q must be understood, and is not known", label)
	}
	return nil
}

// toURLAlphabet lets vd be in either alphabet of base64, with or without padding.
var toURLAlphabet = strings.NewReplacer("+", "-", "/", "_", "=", "")

// write gives null for what a record lacks, so that a rule that reads it does not fail.
func (r *resolver) write(own *senmlFields) {
	name := value.NewNull()
	if whole := r.base.name.String() + own.name.String(); whole != "" {
		name = value.NewText(whole)
	}
	r.w.begin(value.Map)
	r.w.put("name", name)
	r.w.put("unit", cmp.Or(own.unit, r.base.unit))
	r.w.put("value", withBase(own.value, r.base.value))
	r.w.put("sum", withBase(own.sum, r.base.sum))
	r.w.put("timestamp", r.timestamp(own.time.Float()+r.base.time.Float()))
	r.w.end()
}

// withBase adds a base value or a base sum to a number. A field that is absent counts as zero.
func withBase(own, base value.Value) value.Value {
	own = own.Whole()
	base = base.Whole()
	switch {
	case base.IsNil():
		return own
	case own.Kind() == value.Absent:
		return base
	case own.Kind() != value.Int && own.Kind() != value.Double:
		return own
	case own.Kind() == value.Int && base.Kind() == value.Int && math.Abs(own.Float()+base.Float()) < 1<<62:
		return value.NewInt(own.Int() + base.Int())
	}
	return value.NewDouble(own.Float() + base.Float())
}

// timestamp rounds to the microsecond, since a double holds today's time no better.
func (r *resolver) timestamp(seconds float64) value.Value {
	micros := math.Round(seconds * 1e6)
	if seconds < firstAbsoluteTime {
		micros += float64(r.arrival.UnixMicro())
	}
	return value.NewDouble(micros / 1e6)
}
