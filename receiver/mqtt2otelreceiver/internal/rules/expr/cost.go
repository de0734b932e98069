package expr

import (
	"context"
	"errors"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// An argument is a literal, a path or the result of a converter. Literals are paid for by the length of the
// expression. The other two are charged as they are handed over, at the price of the converter that asked for
// them, and so before it starts to work. That is how OTTL's converters are charged without knowing of it.

// price is what a converter pays, in the budget's units.
type price struct {
	call, perByte, perMember int
	// searches is set if one argument is looked for in another, which at worst takes their product.
	searches bool
}

// defaultPrice holds for any converter that reads its arguments a few times over.
var defaultPrice = price{call: 60, perByte: 16, perMember: 100}

// prices has the converters that are much cheaper or dearer than the default, or that charge as they run.
var prices = map[string]price{
	"If": glance, "Try": glance, "Coalesce": glance, "Compare": glance, indexer: glance, "Unpack": glance,
	"Len": glance, "IsEmpty": glance, "IsString": glance, "IsList": glance, "IsMap": glance, "Substring": glance,
	"HasPrefix": glance, "HasSuffix": glance, "TrimPrefix": glance, "TrimSuffix": glance,

	"AsList": scan, "Entry": scan, "Merge": scan, "Omit": scan, "Leaves": scan, "Keys": scan, "Values": scan, "Lookup": scan,
	"Concat": scan, "String": scan, "Format": scan, "Trim": scan, "ToLowerCase": scan, "ToUpperCase": scan, "Dissect": scan,
	"Base64Encode": scan, "Decode": scan, "Hex": scan,
	"ParseXML": scan, "ParseSimplifiedXML": scan, "GetXML": scan, "RemoveXML": scan, "InsertXML": scan,
	"IsMatch": scan, "Extract": scan, "ExtractPatterns": scan, "ExtractGrokPatterns": scan,
	"FNV": scan, "MD5": scan, "Murmur3Hash": scan, "Murmur3Hash128": scan, "SHA1": scan, "SHA256": scan, "SHA512": scan,

	"Contains":      {call: 30, perByte: 1, perMember: 100, searches: true},
	"ContainsValue": {call: 30, perByte: 1},
	"Index":         {call: 30, perByte: 1, searches: true},
	"Replace":       {call: 60, perByte: 2, searches: true},
	"Split":         {call: 60, perByte: 2, searches: true},

	"XXH3":          {call: 300, perByte: 1},
	"XXH128":        {call: 300, perByte: 1},
	"JSONPath":      {call: 300},
	"JSONPathAll":   {call: 300},
	"Bytes":         {call: 100, perByte: 3},
	"ParseJSON":     {call: 300, perByte: 1},
	"Sort":          {call: 100, perByte: 4, perMember: 250},
	"ParseCSV":      {call: 400, perByte: 100},
	"ParseKeyValue": {call: 200, perByte: 32},
	"Recase":        {call: 200, perByte: 64},
	"Quantity":      {call: 400, perByte: 16},
	"URL":           {call: 400, perByte: 32},
	"ParseTime":     {call: 800, perByte: 16},
	"Time":          {call: 400, perByte: 64},
	"FormatTime":    {call: 600},
	"CommunityID":   {call: 300, perByte: 16},
	"UserAgent":     {call: 30_000, perByte: 2500},
}

var (
	glance = price{call: 20}
	scan   = price{call: 100, perByte: 1, perMember: 100}
)

const (
	// searchedPairsPerUnit is how many pairs of bytes package strings compares for a unit.
	searchedPairsPerUnit = 1024
	// unitsPerKey pays for an entry in a hash table.
	unitsPerKey = 50
	// memberMemory is what a member of a list or a map takes, beside its text.
	memberMemory = 64
	// An error is formatted again at each level that it passes.
	unitsPerError, unitsPerErrorByte = 150, 4
	// maxErrorLength bounds an error that quotes the message.
	maxErrorLength = 1024
)

// call is the converter whose arguments are being evaluated.
type call struct {
	price
	// bytes is the size of its arguments so far.
	bytes int
	// takesValues is set while it can use a value.Value, which saves building a list or a map in pdata.
	takesValues bool
}

// charged returns a converter that pays for each call, for its arguments and for its result.
func charged(converter factory) factory {
	own, isListed := prices[converter.Name()]
	if !isListed {
		own = defaultPrice
	}
	return decorate(converter, func(_ ottl.Arguments, create func() (exprFunc, error)) (exprFunc, error) {
		run, err := create()
		return func(ctx context.Context, env *Env) (any, error) {
			if err := env.spend(own.call); err != nil {
				return nil, err
			}
			caller := env.call
			env.call = call{price: own}
			result, err := run(ctx, env)
			if env.call = caller; err != nil {
				return nil, env.payForError(err)
			}
			if err := env.allocate(measure(result).memory()); err != nil {
				return nil, err
			}
			return env.hand(result)
		}, err
	})
}

// hand passes an argument to the converter at work, which pays for it.
func (e *Env) hand(argument any) (any, error) {
	if !e.call.takesValues || e.hasMapLiteral {
		argument = e.toOTTL(argument)
	}
	return argument, e.pay(measure(argument))
}

func (e *Env) pay(argument size) error {
	units := argument.bytes*e.call.perByte + argument.members*e.call.perMember
	if e.call.searches {
		units += argument.bytes * e.call.bytes / searchedPairsPerUnit
	}
	e.call.bytes += argument.bytes
	return e.spend(units)
}

// toOTTL gives nil once the budget is spent.
func (e *Env) toOTTL(raw any) any {
	switch typed := raw.(type) {
	case value.Value:
		shape := typed.Shape()
		if e.spend(shape.Work) != nil || e.allocate(shape.Memory()+typed.Len()) != nil {
			return nil
		}
		return typed.ToAny()
	case []any:
		for i, member := range typed {
			typed[i] = e.toOTTL(member)
		}
	}
	return raw
}

// payForError returns the error to pass on.
func (e *Env) payForError(err error) error {
	if e.ended || e.payloadErr != nil {
		return err
	}
	text := err.Error()
	if spent := e.spend(unitsPerError + unitsPerErrorByte*len(text)); spent != nil {
		return spent
	}
	if len(text) > maxErrorLength {
		return errors.New(value.Cut(text, maxErrorLength) + "…")
	}
	return err
}

func (e *Env) spend(units int) error {
	if err := e.Payload.Budget.Spend(units); err != nil {
		return e.failPayload(err)
	}
	return nil
}

// allocate charges for memory that is in use until the expression ends.
func (e *Env) allocate(bytes int) error {
	if err := e.Payload.Budget.Allocate(bytes); err != nil {
		return e.failPayload(err)
	}
	e.allocated += bytes
	return nil
}

// size is the bytes of text in a value of OTTL, and its members at any depth.
type size struct{ bytes, members int }

func (s size) memory() int { return s.bytes + s.members*memberMemory }

func (s *size) addMember(key string, member size) {
	s.bytes += len(key) + member.bytes
	s.members += 1 + member.members
}

func measure(raw any) (s size) {
	switch raw := raw.(type) {
	case string:
		s.bytes = len(raw)
	case []byte:
		s.bytes = len(raw)
	case value.Value:
		s.bytes = raw.Len()
	case []string:
		for _, member := range raw {
			s.addMember(member, size{})
		}
	case []any:
		for _, member := range raw {
			s.addMember("", measure(member))
		}
	case map[string]any:
		for key, member := range raw {
			s.addMember(key, measure(member))
		}
	case pcommon.Map:
		return measureMap(raw)
	case pcommon.Slice:
		return measureSlice(raw)
	case pcommon.Value:
		return measurePdata(raw)
	}
	return s
}

func measurePdata(v pcommon.Value) size {
	switch v.Type() {
	case pcommon.ValueTypeStr:
		return size{bytes: len(v.Str())}
	case pcommon.ValueTypeBytes:
		return size{bytes: v.Bytes().Len()}
	case pcommon.ValueTypeMap:
		return measureMap(v.Map())
	case pcommon.ValueTypeSlice:
		return measureSlice(v.Slice())
	}
	return size{}
}

func measureMap(m pcommon.Map) (s size) {
	for key, member := range m.All() {
		s.addMember(key, measurePdata(member))
	}
	return s
}

func measureSlice(list pcommon.Slice) (s size) {
	for _, member := range list.All() {
		s.addMember("", measurePdata(member))
	}
	return s
}
