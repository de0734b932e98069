package expr

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// at gives a member of a converter's result. A negative index counts from the end.
func at(args *struct{ Target, Key getter }) (exprFunc, error) {
	return func(ctx context.Context, env *Env) (any, error) {
		target, err := env.pass(ctx, args.Target)
		if err != nil {
			return nil, err
		}
		key, err := env.operand(ctx, args.Key)
		if err != nil {
			return nil, err
		}
		if key.Kind() != value.Text && key.Whole().Kind() != value.Int {
			return nil, errors.New("a key must be text or a whole number")
		}
		step := stepFor(key.Value)
		member, found := memberOf(env, target, step)
		switch {
		case found:
			return member, nil
		case step.IsIndex:
			return nil, fmt.Errorf("index %d out of bounds", step.Index)
		}
		return nil, fmt.Errorf("key not found in map: %.80q", step.Key)
	}, nil
}

func memberOf(env *Env, target any, step value.Step) (any, bool) {
	switch target := target.(type) {
	case value.Value:
		if target.Kind() == value.Bytes {
			i, found := step.IndexIn(target.Len())
			if !found {
				return nil, false
			}
			return float64(target.Raw()[i]), true
		}
		v, err := env.follow(target, []value.Step{step}, value.Exact)
		return box(v), err == nil && v.Kind() != value.Absent
	case pcommon.Map:
		member, found := target.Get(step.Key)
		if found && !step.IsIndex {
			return fromPdata(member), true
		}
	case map[string]any:
		member, found := target[step.Key]
		return member, found && !step.IsIndex
	case pcommon.Slice:
		if i, found := step.IndexIn(target.Len()); found {
			return fromPdata(target.At(i)), true
		}
	case []byte:
		return memberOf(env, value.NewBytes(string(target)), step)
	default:
		if list := reflect.ValueOf(target); list.Kind() == reflect.Slice {
			if i, found := step.IndexIn(list.Len()); found {
				return list.Index(i).Interface(), true
			}
		}
	}
	return nil, false
}

func fromPdata(v pcommon.Value) any {
	switch v.Type() {
	case pcommon.ValueTypeMap:
		return v.Map()
	case pcommon.ValueTypeSlice:
		return v.Slice()
	}
	return v.AsRaw()
}
