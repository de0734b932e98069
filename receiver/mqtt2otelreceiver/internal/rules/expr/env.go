package expr

import (
	"errors"
	"iter"

	"github.com/antchfx/xmlquery"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/pattern"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// maxErrorLength bounds an error that quotes the message.
	maxErrorLength = 1024
	// maxKeptStack is the most arguments for which an Env keeps room between calls.
	maxKeptStack = 256
)

// Env is what expressions read: the message at hand, as one rule sees it.
// It also holds all the scratch of an evaluation, so each goroutine needs its own.
type Env struct {
	Message *message.Message
	Payload Payload
	// Budget is charged for all that an expression does. The Payload must charge the same one.
	Budget     *value.Budget
	Captures   []topic.Capture
	Vars       map[string]string
	Separators value.Separators
	Tables     FilledTables
	// Reads, if set, collects what expressions read of the payload.
	Reads *Reads

	// Elements has one entry for each level of for_each, the outermost first.
	Elements  []Element
	ItemName  string
	ItemValue value.Value

	elementIndexes [maxLoops]value.Document
	// patterns has the regular expressions that came from recent messages.
	patterns pattern.Cache
	// stack holds the arguments of the calls that are under way.
	stack []operand
	evaluation
}

// Payload is the payload of the message, in each form that an expression can read. Each is made when first asked for.
type Payload interface {
	// Get follows a path into the decoded payload.
	Get(path []value.Step) (value.Value, error)
	Text() (string, error)
	Bytes() (string, error)
	XML() (*xmlquery.Node, error)
	Dialect() value.Dialect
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

// evaluation is the state of one run of an expression.
type evaluation struct {
	// hasReadCells is true once a row of a table has been looked up.
	hasReadCells bool
	// inCondition is true while absent and null are values like any other. Elsewhere they end the expression.
	inCondition bool
	// sawNoReading is true once a value such as null or "nan" has been read. An error after that counts as no reading too.
	sawNoReading bool
	// miss is the last thing that was absent.
	miss       Miss
	payloadErr *PayloadError
	// allocated is the memory that has been charged. It is freed when the evaluation ends.
	allocated int
}

// PayloadError is a fault of the payload as a whole, whichever expression read it first.
type PayloadError struct {
	error
}

func (e *PayloadError) Unwrap() error { return e.error }

// Miss tells what was absent, after an expression gave an absent value.
func (e *Env) Miss() Miss { return e.miss }

// Decode decodes the payload, as reading data would.
func (e *Env) Decode() error {
	_, err := readData(e, nil)
	return err
}

// ends reports whether v makes the whole expression absent or null.
func (e *Env) ends(v operand) bool { return v.IsNil() && !e.inCondition }

// note takes note of the result of a path or a call, and returns it.
func (e *Env) note(v operand) operand {
	if v.IsNoReading() {
		e.sawNoReading = true
	}
	return v
}

// noteMiss records that a converter found nothing. The description must hold no text from the message.
func (e *Env) noteMiss(description string) { e.miss = Miss{what: description} }

// evalIsolated evaluates n as an expression of its own, even inside a condition.
// If it fails after reading a value such as "nan", the result is null.
func (e *Env) evalIsolated(n node) (operand, error) {
	inCondition := e.inCondition
	sawNoReading := e.sawNoReading
	e.inCondition = false
	e.sawNoReading = false
	result, err := n.eval(e)
	isNoReading := err != nil && e.sawNoReading && !e.hasFailed()
	e.inCondition = inCondition
	e.sawNoReading = sawNoReading
	if isNoReading {
		return operandOf(value.NewNull()), nil
	}
	return result, err
}

func (e *Env) evalArgument(n node, isolate bool) (operand, error) {
	if isolate {
		return e.evalIsolated(n)
	}
	return n.eval(e)
}

// evalPair evaluates two nodes. It skips the second if the first ends the expression.
func (e *Env) evalPair(first, second node) (a, b operand, err error) {
	a, err = first.eval(e)
	if err == nil && !e.ends(a) {
		b, err = second.eval(e)
	}
	return a, b, err
}

func (e *Env) push(v operand) { e.stack = append(e.stack, v) }

// pop cuts the stack back to a length. It clears what it cuts, which would otherwise keep the payload in memory.
func (e *Env) pop(length int) {
	clear(e.stack[length:])
	e.stack = e.stack[:length]
	if length == 0 && cap(e.stack) > maxKeptStack {
		e.stack = nil
	}
}

// fail charges for an error that has just been made, and returns the one to pass on.
func (e *Env) fail(err error) error {
	if errors.Is(err, value.ErrTooDeep) {
		// A document in a text that is nested too deeply fails the rule, as the payload itself would.
		return e.failPayload(value.ErrTooDeep)
	}
	text := err.Error()
	_ = e.spend(errorCost + errorByteCost*len(text)) // hasFailed reports a spent budget.
	switch {
	case e.hasFailed():
		return e.payloadErr
	case len(text) > maxErrorLength:
		return errors.New(value.Cut(text, maxErrorLength) + "…")
	}
	return err
}

// hasFailed reports whether the payload does not decode or the budget is spent. Nothing may hide either.
func (e *Env) hasFailed() bool { return e.spend(0) != nil || e.payloadErr != nil }

func (e *Env) failPayload(err error) error {
	e.payloadErr = &PayloadError{err}
	return e.payloadErr
}

func (e *Env) spend(units int) error {
	if err := e.Budget.Spend(units); err != nil {
		return e.failPayload(err)
	}
	return nil
}

// allocate charges for memory that is in use until the evaluation ends.
func (e *Env) allocate(bytes int) error {
	if err := e.Budget.Allocate(bytes); err != nil {
		return e.failPayload(err)
	}
	e.allocated += bytes
	return nil
}

// follow is Value.Get, charged to the budget.
func (e *Env) follow(v value.Value, steps []value.Step, dialect value.Dialect) (value.Value, error) {
	found, cost := v.Find(steps, dialect)
	return found, e.spend(cost)
}

// members is Value.Members, charged to the budget. It stops early if the budget is spent, which the next charge reports.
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

// number is Separators.Number, charged to the budget.
func (e *Env) number(separators value.Separators, v value.Value) (value.Value, error) {
	if err := e.spend(v.NumberCost()); err != nil {
		return v, err
	}
	return separators.Number(v)
}

// numberIn gives the number that a text spells in digits, and any other value as it is.
func (e *Env) numberIn(v value.Value) value.Value {
	if v.Kind() != value.Text || e.spend(v.NumberCost()) != nil {
		return v
	}
	if number, isNumber := e.Separators.Digits(v.String()); isNumber {
		return number
	}
	return v
}
