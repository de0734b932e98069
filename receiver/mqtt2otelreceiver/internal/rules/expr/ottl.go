package expr

// This file is the adapter to OTTL's standard converters, and the only one that imports OTTL.
// It does what OTTL's parser does for a call: it fills the factory's struct of arguments by reflection.
// ottl_test.go has a test for each thing that it assumes of the library.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl/ottlfuncs"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// frame is the context that OTTL's converters get: the arguments of one call, which have been evaluated already.
type frame struct {
	env  *Env
	args []operand
}

const (
	// pdataMemberCost is charged for each member of a list or a map that goes to a standard converter.
	pdataMemberCost = 100
	// rewordCost is charged for each byte of an error of a standard converter.
	rewordCost = 100
)

func standardConverters() map[string]converter {
	all := map[string]converter{}
	for name, factory := range ottlfuncs.StandardConverters[frame]() {
		// The table also holds two editors, which no expression can call.
		if !isCapitalized(name) {
			continue
		}
		bind := func(site *callSite) (function, error) { return bindStandard(factory, site) }
		if guard, isGuarded := guards[name]; isGuarded {
			bind = guard.around(bind)
		}
		all[name] = converter{params: paramsOf(factory), nils: nilInConditions, bind: bind}
	}
	return all
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

func paramsOf(factory ottl.Factory[frame]) []string {
	arguments := factory.CreateDefaultArguments()
	if arguments == nil {
		return nil
	}
	var names []string
	for field := range reflect.TypeOf(arguments).Elem().Fields() {
		name := strings.ToLower(wordStart.ReplaceAllString(field.Name, "${1}_$2"))
		if strings.HasPrefix(field.Type.Name(), "Optional") {
			name += "?"
		}
		names = append(names, name)
	}
	return names
}

func bindStandard(factory ottl.Factory[frame], site *callSite) (function, error) {
	arguments := factory.CreateDefaultArguments()
	if arguments != nil {
		fresh := reflect.New(reflect.TypeOf(arguments).Elem())
		arguments = fresh.Interface()
		for i := range site.args {
			if err := setArgument(fresh.Elem().Field(i).Addr().Interface(), site, i); err != nil {
				return nil, err
			}
		}
	}
	run, err := factory.CreateFunction(ottl.FunctionContext{Set: component.TelemetrySettings{Logger: zap.NewNop()}}, arguments)
	if err != nil {
		return nil, withoutGoNames(err)
	}
	return func(env *Env, args []operand) (operand, error) {
		result, err := run(context.Background(), frame{env: env, args: args})
		if err != nil {
			plain := withoutGoNames(err)
			return operand{}, cmp.Or(env.spend(rewordCost*len(plain.Error())), plain)
		}
		return env.fromOTTL(result)
	}, nil
}

// setArgument points a field of a converter's arguments at the call's argument i.
// OTTL's constructors for optional and literal arguments have Testing in their names, but there are no others.
func setArgument(field any, site *callSite, i int) (err error) {
	if !site.has(i) {
		return nil
	}
	// A number that is written as 1.0 is meant as a double.
	get := rawGetter(i, !isConstant(site.args[i]))
	switch field := field.(type) {
	case *string:
		*field = site.text(i)
	case *ottl.Optional[string]:
		*field = ottl.NewTestingOptional(site.text(i))
	case *ottl.Optional[bool]:
		*field = ottl.NewTestingOptional(site.flag(i))
	case *ottl.Optional[[]string]:
		*field = ottl.NewTestingOptional(site.texts(i))
	case *ottl.Getter[frame]:
		*field = ottl.StandardGetSetter[frame]{Getter: get}
	case *ottl.StringGetter[frame]:
		*field, err = typed[string](site, i, "text", get)
	case *ottl.IntGetter[frame]:
		*field, err = typed[int64](site, i, "a whole number", get)
	case *ottl.FloatGetter[frame]:
		*field, err = typed[float64](site, i, "a number", rawGetter(i, false))
	case *ottl.BoolGetter[frame]:
		*field, err = typed[bool](site, i, "a boolean", get)
	case *ottl.TimeGetter[frame]:
		*field, err = typed[time.Time](site, i, "a time", get)
	case *ottl.DurationGetter[frame]:
		*field, err = typed[time.Duration](site, i, "a duration", get)
	case *ottl.PMapGetter[frame]:
		*field, err = typed[pcommon.Map](site, i, "a map", get)
	case *ottl.PSliceGetter[frame]:
		*field, err = typed[pcommon.Slice](site, i, "a list", get)
	case *ottl.Optional[ottl.StringGetter[frame]]:
		var getter ottl.StringGetter[frame]
		getter, err = typed[string](site, i, "text", get)
		*field = ottl.NewTestingOptional(getter)
	case *ottl.Optional[ottl.IntGetter[frame]]:
		var getter ottl.IntGetter[frame]
		getter, err = typed[int64](site, i, "a whole number", get)
		*field = ottl.NewTestingOptional(getter)
	case *ottl.StringLikeGetter[frame]:
		*field = ottl.StandardStringLikeGetter[frame]{Getter: get}
	case *ottl.IntLikeGetter[frame]:
		*field = ottl.StandardIntLikeGetter[frame]{Getter: get}
	case *ottl.FloatLikeGetter[frame]:
		*field = ottl.StandardFloatLikeGetter[frame]{Getter: get}
	case *ottl.BoolLikeGetter[frame]:
		*field = ottl.StandardBoolLikeGetter[frame]{Getter: get}
	case *ottl.ByteSliceLikeGetter[frame]:
		*field = ottl.StandardByteSliceLikeGetter[frame]{Getter: get}
	default:
		return fmt.Errorf("the parameter %s is of a kind that this receiver cannot pass", paramName(site.params[i]))
	}
	return err
}

// rawGetter gives argument i in the types of OTTL. With wholeAsInteger, 3 from a payload is an integer.
func rawGetter(i int, wholeAsInteger bool) ottl.ExprFunc[frame] {
	return func(_ context.Context, f frame) (any, error) {
		arg := f.args[i]
		if arg.IsContainer() && f.env != nil {
			if err := f.env.payForPdata(arg.Value); err != nil {
				return nil, err
			}
		}
		return toOTTL(arg, wholeAsInteger), nil
	}
}

func toOTTL(arg operand, wholeAsInteger bool) any {
	switch {
	case arg.exact != nil && arg.exact != explicitDouble{}:
		return arg.exact
	case arg.exact == nil && wholeAsInteger:
		return arg.Whole().ToAny()
	}
	return arg.ToAny()
}

// typedGetter gives an argument that must be of one type.
type typedGetter[T any] struct {
	position int
	wanted   string
	get      ottl.ExprFunc[frame]
}

func (g typedGetter[T]) Get(ctx context.Context, f frame) (T, error) {
	raw, err := g.get(ctx, f)
	result, fits := raw.(T)
	if err == nil && !fits {
		// IsString and its kin answer false to this type of error.
		err = ottl.TypeError(errTakes(g.wanted, f.args[g.position]).Error())
	}
	return result, err
}

// literalGetter gives a value that is known at compile time.
type literalGetter[T any] struct{ value T }

func (g literalGetter[T]) Get(context.Context, frame) (T, error) { return g.value, nil }

// typed returns the getter for argument i. A constant is marked as a literal, so that the converter can prepare it once.
func typed[T any](site *callSite, i int, wanted string, get ottl.ExprFunc[frame]) (ottl.TypedGetter[frame, T], error) {
	getter := typedGetter[T]{position: i, wanted: wanted, get: get}
	fixed, isFixed := site.args[i].(*constant)
	if !isFixed {
		return getter, nil
	}
	if err := site.budget.Spend(fixed.Shape().Work); err != nil {
		return nil, err
	}
	literal, fits := toOTTL(fixed.operand, false).(T)
	if !fits {
		// IsString(1) is false, and so no error.
		return getter, nil
	}
	return ottl.NewTestingLiteralGetter[frame, T](true, literalGetter[T]{literal})
}

// payForPdata charges for a list or a map in the form in which OTTL holds it.
func (e *Env) payForPdata(v value.Value) error {
	shape := v.Shape()
	if err := e.spend(shape.Work + pdataMemberCost*shape.Members); err != nil {
		return err
	}
	return e.allocate(shape.Memory() + v.Len())
}

func (e *Env) fromOTTL(raw any) (operand, error) {
	switch raw := raw.(type) {
	case string:
		// Text that is not UTF-8 keeps its bytes for the next converter. Expression.Eval repairs it at the end.
		return textResult(raw), nil
	case time.Time:
		return timeOperand(raw), nil
	case time.Duration:
		return durationOperand(raw), nil
	}
	v, err := value.FromAny(raw)
	if err != nil || !v.IsContainer() {
		return operandOf(v), err
	}
	const unitsPerMember = 30
	members := v.Shape().Members
	if err := e.spend(unitsPerMember * members); err != nil {
		return operand{}, err
	}
	return operandOf(v), e.allocate(members*memberMemory + v.Len())
}

// asText spells any value as OTTL does where it wants text. Absent and null are empty.
func (e *Env) asText(arg operand) (string, error) {
	if arg.Kind() == value.Text {
		return arg.String(), nil
	}
	getter := ottl.StandardStringLikeGetter[frame]{Getter: rawGetter(0, true)}
	text, _, err := getter.Get(context.Background(), frame{env: e, args: []operand{arg}})
	if err != nil {
		return "", fmt.Errorf("%.80q cannot be written as text", arg.String())
	}
	return text, nil
}

// goNames rewrites the names of Go's types and functions in the errors of OTTL and of the libraries under it.
var goNames = []struct {
	pattern *regexp.Regexp
	plain   string
}{
	{regexp.MustCompile(`error getting value in \S+: |strconv\.\w+: `), ""},
	{regexp.MustCompile(`'?(pcommon\.Map|map\[string\](interface \{\}|any))'?`), "a map"},
	{regexp.MustCompile(`'?(\[\](uint8|byte)|pcommon\.ByteSlice)'?`), "bytes"},
	{regexp.MustCompile(`'?(pcommon\.Slice|\[\](interface \{\}|\w+))'?`), "a list"},
	{regexp.MustCompile(`'?pcommon\.Value\w*'?`), "a value"},
	{regexp.MustCompile(`'?time\.Time'?`), "a time"},
	{regexp.MustCompile(`'?time\.Duration'?`), "a duration"},
	{regexp.MustCompile(`'?\b(float|int)64\b'?`), "a number"},
	{regexp.MustCompile(`'?<nil>'?`), "nothing"},
	{regexp.MustCompile(`(type:?|got|function:) '?string\b'?`), "$1 text"},
	{regexp.MustCompile(`(type:?|got|function:) '?bool\b'?`), "$1 a boolean"},
}

func withoutGoNames(err error) error {
	if _, isOurs := errors.AsType[ottl.TypeError](err); isOurs && strings.HasPrefix(err.Error(), "takes ") {
		return err
	}
	text := value.Cut(err.Error(), maxErrorLength)
	for _, name := range goNames {
		text = name.pattern.ReplaceAllString(text, name.plain)
	}
	return errors.New(text)
}
