package expr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// compareConverters has Compare, and stand-ins for the two of OTTL that compare the members of a list.
func compareConverters() []factory {
	return []factory{newConverter("Compare", compare), newConverter("ContainsValue", containsValue), newConverter("Index", indexOf)}
}

// relation is an operator, as the outcomes for which it holds.
type relation struct {
	less, equal, greater bool
	// standard decides for booleans, times, durations, bytes and nil.
	standard func(a, b any) bool
}

var (
	comparator = ottl.NewValueComparator()
	relations  = map[string]*relation{
		"==": {equal: true, standard: comparator.Equal},
		"!=": {less: true, greater: true, standard: comparator.NotEqual},
		"<":  {less: true, standard: comparator.Less},
		"<=": {less: true, equal: true, standard: comparator.LessEqual},
		">":  {greater: true, standard: comparator.Greater},
		">=": {greater: true, equal: true, standard: comparator.GreaterEqual},
	}
)

// unordered is the result for two things of which neither is less, such as text and a boolean.
func (r *relation) unordered(areEqual bool) bool {
	return r.less == r.greater && r.equal == areEqual
}

func ordered[T cmp.Ordered](r *relation, a, b T) bool {
	if a < b || a == b || a > b {
		return r.less && a < b || r.equal && a == b || r.greater && a > b
	}
	return r.unordered(false) // One is NaN.
}

// operand is one side of a comparison.
type operand struct {
	value.Value
	// native is set in its place for a time or a duration.
	native any
}

func (o operand) toAny() any {
	if o.native != nil {
		return o.native
	}
	return o.ToAny()
}

// operand evaluates an argument as OTTL would, but leaves the value of a path unboxed.
func (e *Env) operand(ctx context.Context, argument getter) (operand, error) {
	if p, isPath := argument.(*path); isPath {
		v, err := e.read(ctx, p)
		if err == nil {
			err = e.admit(v)
		}
		return operand{Value: v}, err
	}
	raw, err := e.pass(ctx, argument)
	if err != nil {
		return operand{}, err
	}
	switch typed := raw.(type) {
	case time.Time, time.Duration:
		return operand{native: raw}, nil
	case string:
		// Text that is not UTF-8 is only compared, and must keep its bytes for that.
		return operand{Value: value.NewText(typed)}, nil
	}
	v, err := e.fromAny(raw)
	return operand{Value: v}, err
}

func (e *Env) holds(r *relation, a, b operand) (bool, error) {
	if a.IsNumber() || b.IsNumber() {
		a.Value, b.Value = e.numberIn(a.Value), e.numberIn(b.Value)
	}
	switch {
	case a.native != nil || b.native != nil:
		if a.IsContainer() || b.IsContainer() {
			return r.unordered(false), nil
		}
	case a.Kind() == value.Int && b.Kind() == value.Int:
		return ordered(r, a.Int(), b.Int()), nil
	case a.IsNumber() && b.IsNumber():
		return ordered(r, a.Float(), b.Float()), nil
	case a.IsNil() && b.IsNil():
	case a.Kind() != b.Kind():
		return r.unordered(false), nil
	case a.Kind() == value.Text:
		return ordered(r, a.String(), b.String()), nil
	case a.IsContainer():
		areEqual, err := value.Equal(a.Value, b.Value, e.Payload.Budget)
		return r.unordered(areEqual), err
	}
	return r.standard(a.toAny(), b.toAny()), nil
}

// numberIn gives the number that a text spells in digits, and any other value as it is.
func (e *Env) numberIn(v value.Value) value.Value {
	if v.Kind() == value.Text && e.spend(v.NumberCost()) == nil {
		if number, isNumber := e.Separators.Digits(v.String()); isNumber {
			return number
		}
	}
	return v
}

// compare also does the work of the operators in conditions.
func compare(args *struct {
	Left     getter
	Operator string
	Right    getter
},
) (exprFunc, error) {
	r, known := relations[args.Operator]
	if !known {
		return nil, fmt.Errorf("%q is not one of ==, !=, <, <=, >, >=", args.Operator)
	}
	asksForNil := isNilLiteral(args.Left) || isNilLiteral(args.Right)
	side := func(ctx context.Context, env *Env, argument getter) (operand, error) {
		if asksForNil && !env.allowsNil {
			v, err := env.read(ctx, argument)
			return operand{Value: v}, err
		}
		return env.operand(ctx, argument)
	}
	return func(ctx context.Context, env *Env) (any, error) {
		left, err := side(ctx, env, args.Left)
		if err != nil {
			return nil, err
		}
		right, err := side(ctx, env, args.Right)
		if err != nil {
			return nil, err
		}
		return env.holds(r, left, right)
	}, nil
}

func isNilLiteral(argument getter) bool {
	raw, isLiteral := ottl.GetLiteralValue(argument)
	return isLiteral && raw == nil
}

func containsValue(args *struct{ Target, Item getter }) (exprFunc, error) {
	return search(args.Target, args.Item, func(env *Env, list, item operand) (any, error) {
		index, err := env.find(list, item)
		return index >= 0, err
	}), nil
}

func indexOf(args *struct{ Target, Value getter }) (exprFunc, error) {
	return search(args.Target, args.Value, func(env *Env, target, item operand) (any, error) {
		switch {
		case target.Kind() != value.Text:
			return env.find(target, item)
		case item.Kind() != value.Text:
			return nil, errors.New("the converter Index finds only text in a text")
		}
		return int64(strings.Index(target.String(), item.String())), nil
	}), nil
}

func search(target, item getter, in func(env *Env, target, item operand) (any, error)) exprFunc {
	if raw, isLiteral := ottl.GetLiteralValue(target); isLiteral {
		// A list from the config is converted once.
		if v, err := value.FromAny(raw); err == nil && v.IsContainer() {
			var converted any = v
			target = ottl.StandardGetSetter[*Env]{Getter: func(context.Context, *Env) (any, error) { return converted, nil }}
		}
	}
	return func(ctx context.Context, env *Env) (any, error) {
		haystack, err := env.operand(ctx, target)
		if err != nil {
			return nil, err
		}
		needle, err := env.operand(ctx, item)
		if err != nil {
			return nil, err
		}
		return in(env, haystack, needle)
	}
}

// find returns the index of the first member that equals item, or -1.
func (e *Env) find(list, item operand) (int64, error) {
	if list.Kind() != value.List {
		return -1, fmt.Errorf("expected a list but got %s", list.Kind())
	}
	index, equals := int64(0), relations["=="]
	for _, member := range e.members(list.Value) {
		if isEqual, err := e.holds(equals, operand{Value: member}, item); isEqual || err != nil {
			return index, err
		}
		index++
	}
	return -1, nil
}
