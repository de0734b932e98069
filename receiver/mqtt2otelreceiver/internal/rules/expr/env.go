package expr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// Env is what expressions read: the message at hand, as one rule sees it.
type Env struct {
	Message    *message.Message
	Payload    *decode.Payload
	Captures   []topic.Capture
	Vars       map[string]string
	Separators value.Separators

	// Elements has one entry for each level of for_each, the outermost first.
	Elements  []Element
	ItemName  string
	ItemValue value.Value

	elementIndexes [maxLoops]value.Document
	evaluation
}

// Element is a member of what for_each walks.
type Element struct {
	Key, Value value.Value
	// Record stands in for Value if it is set.
	Record Record
}

// Record is a map that is not held as JSON text, and whose members are worked out when they are read.
type Record interface {
	// Get gives an absent value for a key that the map does not have.
	Get(key string, b *value.Budget) (value.Value, error)
	// Value gives the whole map.
	Value(b *value.Budget) (value.Value, error)
}

// evaluation is what one run of an expression leaves behind. OTTL rewraps
// errors on their way up, so the reason for an end is kept here.
type evaluation struct {
	// allowsNil is set in conditions.
	allowsNil bool
	// ended is set once a nil has ended the expression; end is that nil.
	ended bool
	end   value.Value
	// miss is the last thing that was absent.
	miss         Miss
	sawNoReading bool
	payloadErr   *PayloadError

	call call
	// hasMapLiteral turns off call.takesValues, since OTTL can only fill such a map from its own types.
	hasMapLiteral bool
	// allocated is the memory that was charged, and is let go of at the end.
	allocated int
	// doublesMade counts the calls of Double.
	doublesMade int
}

// PayloadError is a fault of the payload as a whole, whichever expression read it first.
type PayloadError struct {
	error
}

func (e *PayloadError) Unwrap() error { return e.error }

var errEnded = errors.New("a value is absent or null")

// Miss tells what was absent, after an expression gave an absent value.
func (e *Env) Miss() Miss { return e.miss }

// Decode decodes the payload, as reading data would.
func (e *Env) Decode() error {
	_, err := readData(e, nil)
	return err
}

// hasFailed also notes a budget that ran out where no error came up.
func (e *Env) hasFailed() bool { return e.spend(0) != nil || e.payloadErr != nil }

func (e *Env) failPayload(err error) error {
	e.payloadErr = &PayloadError{err}
	return e.payloadErr
}

// admit lets a value into the expression. Outside conditions a nil ends it, so that it never becomes text.
func (e *Env) admit(v value.Value) error {
	if v.IsNoReading() {
		e.sawNoReading = true
	}
	if v.IsNil() && !e.allowsNil {
		e.ended, e.end = true, v
		return errEnded
	}
	return nil
}

// give returns a value as the result of a path or a converter.
func (e *Env) give(v value.Value) (any, error) {
	if err := e.admit(v); err != nil {
		return nil, err
	}
	return box(v), nil
}

// box leaves what is dear to convert as it is. Env.hand converts it if it must.
func box(v value.Value) any {
	if v.IsContainer() || v.Kind() == value.Bytes {
		return v
	}
	return v.ToAny()
}

// giveAbsent is give for a converter that found nothing. what must come from the config.
func (e *Env) giveAbsent(what string) (any, error) {
	e.miss = Miss{what: what}
	return e.give(value.Value{})
}

// pass evaluates an argument for a converter that can use a value.Value.
func (e *Env) pass(ctx context.Context, argument getter) (any, error) {
	tookValues := e.call.takesValues
	e.call.takesValues = true
	raw, err := argument.Get(ctx, e)
	e.call.takesValues = tookValues
	return raw, err
}

// read evaluates a converter's argument. A nil in it gives an absent or null value, and ends nothing.
func (e *Env) read(ctx context.Context, argument getter) (value.Value, error) {
	if p, isPath := argument.(*path); isPath {
		v, err := p.read(ctx, e)
		if err != nil {
			return v, err
		}
		// A very large or small double is dear to write as text, as it was to read.
		return v, cmp.Or(e.spend(v.ReadCost()-v.Len()), e.pay(size{bytes: v.Len()}))
	}
	allowedNil, sawNoReading := e.allowsNil, e.sawNoReading
	e.allowsNil, e.sawNoReading = false, false
	v, err := e.result(e.pass(ctx, argument))
	e.allowsNil, e.sawNoReading, e.ended = allowedNil, sawNoReading, false
	return v, err
}

func (e *Env) result(raw any, err error) (value.Value, error) {
	isTextInArithmetic := err != nil && !e.ended && strings.Contains(err.Error(), " must be int64")
	if err != nil {
		err = e.payForError(err)
	}
	switch {
	case e.hasFailed():
		return value.Value{}, e.payloadErr
	case e.ended:
		return e.end, nil
	case err != nil && e.sawNoReading:
		// Arithmetic on a text such as "nan".
		return value.NewNull(), nil
	case isTextInArithmetic:
		return value.Value{}, fmt.Errorf("%w (for arithmetic on text, wrap it in Number)", err)
	case err != nil:
		return value.Value{}, err
	}
	return e.fromAny(raw)
}

// fromAny is value.FromAny, and charges for a list or a map that it has to write.
func (e *Env) fromAny(raw any) (value.Value, error) {
	if v, isValue := raw.(value.Value); isValue {
		return v, nil
	}
	const unitsPerMember = 30
	if err := e.spend(unitsPerMember * measure(raw).members); err != nil {
		return value.Value{}, err
	}
	v, err := value.FromAny(raw)
	if err == nil && v.IsContainer() {
		err = e.allocate(2 * v.Len())
	}
	return v, err
}

// follow is Value.Get, charged.
func (e *Env) follow(v value.Value, steps []value.Step, dialect value.Dialect) (value.Value, error) {
	v, cost := v.Find(steps, dialect)
	return v, e.spend(cost)
}

// members is Value.Members, charged. It stops once the budget is spent, which the converter's next charge reports.
func (e *Env) members(container value.Value) iter.Seq2[string, value.Value] {
	return func(yield func(string, value.Value) bool) {
		if e.spend(container.Len()) != nil {
			return
		}
		for key, member := range container.Members() {
			if e.spend(member.ReadCost()-member.Len()+len(key)) != nil || !yield(key, member) {
				return
			}
		}
	}
}
