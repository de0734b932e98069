package expr

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl/ottlfuncs"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr/xmltree"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/timestamp"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// maxUserAgent bounds each entry in the cache of the library behind UserAgent.
const maxUserAgent = 2048

var (
	// These are the directives of OTTL's Time, which differ from those of a timestamp's layout.
	monthDirective = regexp.MustCompile(`%[-_^#EO]*[mbBhoqj]`)
	yearDirective  = regexp.MustCompile(`%[-_^#EO]*[YyDFxc]`)
)

// standardConverters returns OTTL's converters. Those whose work can grow faster than
// their arguments are charged for that beforehand, and all take a payload's whole numbers as integers.
func standardConverters(maxDepth int) map[string]factory {
	all := ottlfuncs.StandardConverters[*Env]()
	for name, wrap := range map[string]decorator{
		"Concat":             inspect("Delimiter", chargeDelimiter),
		"Double":             markDouble,
		"ParseKeyValue":      chargePairs,
		"ParseSeverity":      severityOfNumber,
		"ParseSimplifiedXML": inspect("Target", chargeXML(maxDepth, simplifiedXMLCost)),
		"ParseXML":           inspect("Target", chargeXML(maxDepth, xmlCost)),
		"SliceToMap":         inspect("Target", chargeKeys),
		"Time":               timeNearArrival,
		"UserAgent":          inspect("UserAgent", copyUserAgent),
	} {
		all[name] = decorate(all[name], wrap)
	}
	for name, converter := range all {
		all[name] = decorate(converter, adaptNumbers)
	}
	return all
}

// field finds an argument of a standard converter. The argument types are not exported, though their fields are.
func field[T any](args ottl.Arguments, name string) (*T, error) {
	if found := reflect.ValueOf(args).Elem().FieldByName(name); found.IsValid() {
		if typed, fits := reflect.TypeAssert[*T](found.Addr()); fits {
			return typed, nil
		}
	}
	return nil, fmt.Errorf("this version of OTTL has no argument %s of type %s", name, reflect.TypeFor[T]())
}

// inspected is an argument that is looked at before the converter gets it.
type inspected[T any] struct {
	argument ottl.TypedGetter[*Env, T]
	check    func(*Env, T) (T, error)
}

func (i inspected[T]) Get(ctx context.Context, env *Env) (T, error) {
	v, err := i.argument.Get(ctx, env)
	if err != nil {
		return v, err
	}
	return i.check(env, v)
}

func inspect[T any](name string, check func(*Env, T) (T, error)) decorator {
	return func(args ottl.Arguments, create func() (exprFunc, error)) (exprFunc, error) {
		if found := reflect.ValueOf(args).Elem().FieldByName(name); found.IsValid() {
			if argument, fits := reflect.TypeAssert[ottl.TypedGetter[*Env, T]](found); fits {
				found.Set(reflect.ValueOf(inspected[T]{argument, check}))
				return create()
			}
		}
		return nil, fmt.Errorf("this version of OTTL has no argument %s that gives %s", name, reflect.TypeFor[T]())
	}
}

// chargeDelimiter makes the list that is read next pay for a delimiter after each member.
func chargeDelimiter(env *Env, delimiter string) (string, error) {
	const unitsPerByte = 8
	env.call.perMember += unitsPerByte * len(delimiter)
	return delimiter, nil
}

// chargePairs pays for the error that ParseKeyValue may make of each pair.
func chargePairs(args ottl.Arguments, create func() (exprFunc, error)) (exprFunc, error) {
	const pairMemory = 256
	delimiter, err := field[ottl.Optional[string]](args, "PairDelimiter")
	if err != nil {
		return nil, err
	}
	return inspect("Target", func(env *Env, text string) (string, error) {
		return text, env.allocate(pairMemory * strings.Count(text, delimiter.GetOr(" ")))
	})(args, create)
}

// chargeKeys pays for filling a map in pdata, which compares each new key with all before it.
func chargeKeys(env *Env, list pcommon.Slice) (pcommon.Slice, error) {
	return list, env.spend(list.Len() * (list.Len() + env.call.bytes/64) / 2)
}

// chargeXML also checks the depth, since the parsers recurse and a stack overflow ends the process.
func chargeXML(maxDepth int, cost func(xmltree.Measure) (units, memory int)) func(*Env, string) (string, error) {
	return func(env *Env, text string) (string, error) {
		m, err := xmltree.Charge(text, maxDepth, env.Payload.Budget)
		if err != nil {
			return "", env.failPayload(err)
		}
		units, memory := cost(m)
		return text, cmp.Or(env.spend(units), env.allocate(memory))
	}
}

// xmlCost counts that ParseXML's tree is smaller than most, but slower to build.
func xmlCost(m xmltree.Measure) (units, memory int) {
	return m.AttributePairs + m.TextPairs + m.Memory/4, m.Memory / 3
}

// simplifiedXMLCost counts that each element is copied once for each element around it.
func simplifiedXMLCost(m xmltree.Measure) (units, memory int) {
	const unitsPerCopy = 30
	return m.NamePairs + unitsPerCopy*m.NestedElements, m.Memory
}

// copyUserAgent keeps the library's cache from holding on to the payload.
func copyUserAgent(_ *Env, text string) (string, error) {
	if len(text) > maxUserAgent {
		return "", fmt.Errorf("a text of over %d bytes is not a user agent", maxUserAgent)
	}
	return strings.Clone(text), nil
}

// timeNearArrival gives a time without a year the one nearest to the arrival. OTTL would ask the clock.
func timeNearArrival(args ottl.Arguments, create func() (exprFunc, error)) (exprFunc, error) {
	const unitsPerZoneFile = 10_000
	format, err := field[string](args, "Format")
	if err != nil {
		return nil, err
	}
	lacksYear, loadsZone := monthDirective.MatchString(*format) && !yearDirective.MatchString(*format), strings.Contains(*format, "%Z")
	parse, err := create()
	return func(ctx context.Context, env *Env) (any, error) {
		result, err := parse(ctx, env)
		t, isTime := result.(time.Time)
		if isTime && lacksYear {
			result = timestamp.InNearestYear(t, env.Message.Received)
		}
		if zone, _ := t.Zone(); loadsZone && (err != nil || zone != "UTC") {
			_ = env.spend(unitsPerZoneFile) // The next charge reports a spent budget.
		}
		return result, err
	}, err
}

// adaptNumbers lets the arguments that are integers or bytes take a whole number from a payload.
func adaptNumbers(args ottl.Arguments, create func() (exprFunc, error)) (exprFunc, error) {
	if args == nil {
		return create()
	}
	for _, argument := range reflect.ValueOf(args).Elem().Fields() {
		switch typed := argument.Interface().(type) {
		case ottl.StandardIntGetter[*Env]:
			typed.Getter = asInteger(typed.Getter)
			argument.Set(reflect.ValueOf(typed))
		case ottl.StandardByteSliceLikeGetter[*Env]:
			typed.Getter = asInteger(typed.Getter)
			argument.Set(reflect.ValueOf(typed))
		case ottl.StandardFloatLikeGetter[*Env]:
			typed.Getter = asDouble(typed.Getter)
			argument.Set(reflect.ValueOf(typed))
		case ottl.Optional[ottl.IntGetter[*Env]]:
			if given, isComputed := typed.Get().(ottl.StandardIntGetter[*Env]); isComputed {
				given.Getter = asInteger(given.Getter)
				// There is no other way to make an Optional.
				argument.Set(reflect.ValueOf(ottl.NewTestingOptional[ottl.IntGetter[*Env]](given)))
			}
		}
	}
	return create()
}

// asInteger leaves alone a double that was asked for with Double.
func asInteger(get exprFunc) exprFunc {
	return func(ctx context.Context, env *Env) (any, error) {
		before := env.doublesMade
		raw, err := get(ctx, env)
		if f, isDouble := raw.(float64); isDouble && env.doublesMade == before {
			return value.NewDouble(f).Whole().ToAny(), err
		}
		return raw, err
	}
}

func markDouble(_ ottl.Arguments, create func() (exprFunc, error)) (exprFunc, error) {
	convert, err := create()
	return func(ctx context.Context, env *Env) (any, error) {
		env.doublesMade++
		return convert(ctx, env)
	}, err
}

// asDouble reads decimal digits at a known cost. Package strconv is very slow for some.
func asDouble(get exprFunc) exprFunc {
	return func(ctx context.Context, env *Env) (any, error) {
		raw, err := get(ctx, env)
		if text, isText := raw.(string); isText && err == nil {
			if number, isNumber := (value.Separators{}).Digits(text); isNumber {
				return number.Float(), env.spend(number.ReadCost())
			}
		}
		return raw, err
	}
}

// severityOfNumber lets a number from a payload fall into a range of ParseSeverity.
func severityOfNumber(args ottl.Arguments, create func() (exprFunc, error)) (exprFunc, error) {
	target, err := field[getter](args, "Target")
	if err != nil {
		return nil, err
	}
	*target = ottl.StandardGetSetter[*Env]{Getter: asInteger((*target).Get)}
	return create()
}
