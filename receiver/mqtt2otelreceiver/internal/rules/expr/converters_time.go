package expr

import (
	"fmt"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/timestamp"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// maxCommonTime is more bytes than any of commonLayouts takes.
const maxCommonTime = 256

// commonLayouts are what ParseTime reads beside a timestamp's epochs and ISO 8601.
var commonLayouts = []string{
	time.DateOnly, "2006/1/2", "2006/1/2 15:04", "2006/1/2 15:04:05", "1/2/2006", "1/2/2006 15:04", "1/2/2006 15:04:05",
	"15:04", time.TimeOnly, "15:04Z07:00", "15:04:05Z07:00", "Mon, 02 Jan 2006 15:04:05 GMT",
}

var timeConverters = map[string]converter{
	"ParseTime":   {params: params("text", "location?", "layout?"), bind: bindParseTime},
	"AddMonths":   {params: params("time", "months"), bind: always(addMonths)},
	"ConvertZone": {params: params("time", "from", "to"), bind: bindConvertZone},
	"Duration":    {params: params("duration", "unit?"), bind: bindDuration},
}

func bindParseTime(site *callSite) (function, error) {
	cfg := config.Timestamp{Location: site.text(1), Layout: site.text(2)}
	parser, err := timestamp.NewParser(cfg)
	if err != nil {
		return nil, err
	}
	return onFirst(func(env *Env, v value.Value) (value.Value, error) {
		if err := env.spend(2 * v.NumberCost()); err != nil {
			return v, err
		}
		t, err := parser.ParseAny(v, env.Message.Received)
		if err != nil && cfg.Layout == "" && v.Len() <= maxCommonTime {
			if common, isCommon := parseCommon(strings.TrimSpace(v.String()), parser.Location(), env.Message.Received); isCommon {
				return inUTC(common), nil
			}
		}
		return inUTC(t), err
	}), site.budget.Spend(zoneFileCost)
}

// inUTC leaves it to a rule's timestamp to check or replace a zone that was only assumed.
func inUTC(t time.Time) value.Value {
	if timestamp.AssumedUTC(t) {
		return value.NewZonelessTime(t)
	}
	return value.NewTime(t.UTC())
}

// parseCommon puts a time without a date on the day of arrival.
func parseCommon(text string, location *time.Location, arrival time.Time) (time.Time, bool) {
	if strings.HasSuffix(text, "GMT") {
		location = time.UTC
	}
	for _, layout := range commonLayouts {
		t, err := time.ParseInLocation(layout, text, location)
		if err != nil {
			continue
		}
		if t.Year() == 0 {
			year, month, day := arrival.In(t.Location()).Date()
			t = time.Date(year, month, day, t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), t.Location())
		}
		return t, true
	}
	return time.Time{}, false
}

// addMonths keeps to the last day of a shorter month, where time.AddDate would run into the next.
func addMonths(env *Env, args []operand) (operand, error) {
	t, isTime := args[0].time()
	if !isTime {
		return operand{}, errTakes("a time", args[0])
	}
	months, err := env.number(env.Separators, args[1].Value)
	if err != nil || months.IsNil() {
		return operandOf(months), err
	}
	moved := t.AddDate(0, int(months.Float()), 0)
	if moved.Day() != t.Day() {
		moved = moved.AddDate(0, 0, -moved.Day())
	}
	return timeOperand(moved), nil
}

func bindConvertZone(site *callSite) (function, error) {
	from, err := loadZone(site, 1)
	if err != nil {
		return nil, err
	}
	to, err := loadZone(site, 2)
	return func(_ *Env, args []operand) (operand, error) {
		t, isTime := args[0].time()
		if !isTime {
			return operand{}, errTakes("a time", args[0])
		}
		return timeOperand(sameWallTime(sameWallTime(t, from).In(to), time.UTC)), nil
	}, err
}

func loadZone(site *callSite, i int) (*time.Location, error) {
	zone, err := time.LoadLocation(site.text(i))
	if err != nil {
		return nil, fmt.Errorf("%q is not a time zone such as Europe/Berlin", site.text(i))
	}
	return zone, site.budget.Spend(zoneFileCost)
}

func sameWallTime(t time.Time, location *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), location)
}

// durationUnits are what the second argument of Duration may name.
var durationUnits = map[string]time.Duration{
	"d": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "s": time.Second, "ms": time.Millisecond, "us": time.Microsecond,
	"ns": time.Nanosecond,
}

// bindDuration stands in for OTTL's Duration, which reads only Go's own form.
func bindDuration(site *callSite) (function, error) {
	var unit time.Duration
	var err error
	if site.has(1) {
		unit, err = choose(site, 1, durationUnits)
	}
	if err != nil {
		return nil, err
	}
	convert := func(_ *Env, args []operand) (operand, error) {
		arg := args[0]
		if _, isDuration := arg.duration(); isDuration {
			return arg, nil
		}
		if arg.IsNoReading() {
			return operandOf(value.NewNull()), nil
		}
		if arg.Kind() != value.Text && !arg.IsNumber() {
			return operand{}, errTakes("text", arg)
		}
		d, err := timestamp.ParseDuration(arg.String(), unit)
		return durationOperand(d), err
	}
	return convert, nil
}
