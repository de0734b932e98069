package expr

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl"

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

func timeConverters() []factory {
	return []factory{
		newConverter("ParseTime", parseTime),
		newConverter("AddMonths", addMonths),
		newConverter("ConvertZone", convertZone),
	}
}

func parseTime(args *struct {
	Text             getter
	Location, Layout ottl.Optional[string]
},
) (exprFunc, error) {
	settings := config.Timestamp{Location: args.Location.Get(), Layout: args.Layout.Get()}
	parser, err := timestamp.NewParser(settings)
	if err != nil {
		return nil, err
	}
	return mapValue(args.Text, func(env *Env, v value.Value) (value.Value, error) {
		if err := env.spend(2 * v.NumberCost()); err != nil {
			return v, err
		}
		t, err := parser.ParseAny(v, env.Message.Received)
		if err != nil && settings.Layout == "" && v.Len() <= maxCommonTime {
			if common, isCommon := parseCommon(strings.TrimSpace(v.String()), parser.Location(), env.Message.Received); isCommon {
				t, err = common, nil
			}
		}
		return value.NewTime(t.UTC()), err
	}), nil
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
func addMonths(args *struct {
	Time   ottl.TimeGetter[*Env]
	Months ottl.IntLikeGetter[*Env]
},
) (exprFunc, error) {
	return func(ctx context.Context, env *Env) (any, error) {
		t, timeErr := args.Time.Get(ctx, env)
		months, hasMonths, monthsErr := args.Months.Get(ctx, env)
		if err := errors.Join(timeErr, monthsErr); err != nil || !hasMonths {
			return nil, err
		}
		moved := t.AddDate(0, int(months), 0)
		if moved.Day() != t.Day() {
			moved = moved.AddDate(0, 0, -moved.Day())
		}
		return moved, nil
	}, nil
}

func convertZone(args *struct {
	Time     ottl.TimeGetter[*Env]
	From, To string
},
) (exprFunc, error) {
	from, fromErr := time.LoadLocation(args.From)
	to, toErr := time.LoadLocation(args.To)
	if err := errors.Join(fromErr, toErr); err != nil {
		return nil, fmt.Errorf("%w; expected a name such as Europe/Berlin", err)
	}
	return func(ctx context.Context, env *Env) (any, error) {
		t, err := args.Time.Get(ctx, env)
		return sameWallTime(sameWallTime(t, from).In(to), time.UTC), err
	}, nil
}

func sameWallTime(t time.Time, location *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), location)
}
