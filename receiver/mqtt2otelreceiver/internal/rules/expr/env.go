package expr

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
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

func (e *Env) spend(units int) error {
	if err := e.Payload.Budget.Spend(units); err != nil {
		return e.failPayload(err)
	}
	return nil
}

func (e *Env) failPayload(err error) error {
	e.payloadErr = &PayloadError{err}
	return e.payloadErr
}

// give hands a value to OTTL. Outside conditions a nil ends the expression, so that it never becomes text.
func (e *Env) give(v value.Value) (any, error) {
	if v.IsNoReading() {
		e.sawNoReading = true
	}
	if v.IsNil() && !e.allowsNil {
		e.ended, e.end = true, v
		return nil, errEnded
	}
	if err := v.CheckWidth(); err != nil {
		return nil, err
	}
	return v.ToAny(), nil
}

// giveAbsent is give for a converter that found nothing. what must come from the config.
func (e *Env) giveAbsent(what string) (any, error) {
	e.miss = Miss{what: what}
	return e.give(value.Value{})
}

// read evaluates a converter's argument. A nil in it gives an absent or null value, and ends nothing.
func (e *Env) read(ctx context.Context, argument ottl.Getter[*Env]) (value.Value, error) {
	if p, isPath := argument.(*path); isPath {
		return p.read(ctx, e)
	}
	allowedNil, sawNoReading := e.allowsNil, e.sawNoReading
	e.allowsNil, e.sawNoReading = false, false
	v, err := e.result(argument.Get(ctx, e))
	e.allowsNil, e.sawNoReading, e.ended = allowedNil, sawNoReading, false
	return v, err
}

func (e *Env) result(raw any, err error) (value.Value, error) {
	switch {
	case e.payloadErr != nil:
		return value.Value{}, e.payloadErr
	case e.ended:
		return e.end, nil
	case err != nil && e.sawNoReading:
		// Arithmetic on a text such as "nan".
		return value.NewNull(), nil
	case err != nil && strings.Contains(err.Error(), " must be int64"):
		return value.Value{}, fmt.Errorf("%w (for arithmetic on text, wrap it in Number)", err)
	case err != nil:
		return value.Value{}, err
	}
	return value.FromAny(raw)
}
