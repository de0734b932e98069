package expr

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr/xmltree"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/timestamp"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// maxUserAgent bounds each entry in the cache of the library behind UserAgent.
	maxUserAgent = 2048
	// zoneFileCost is charged for looking up a time zone by its name.
	zoneFileCost = 15_000
)

// guard wraps one of OTTL's converters, to charge for work that grows faster than its arguments or to adjust its result.
type guard func(site *callSite, standard function) function

var guards = map[string]guard{
	"Double":             guardDouble,
	"Int":                guardInt,
	"Log":                guardLog,
	"ParseSimplifiedXML": guardXML(simplifiedXMLCost),
	"ParseXML":           guardXML(xmlCost),
	"SliceToMap":         guardSliceToMap,
	"Sort":               guardSort,
	"Time":               guardTime,
	"UserAgent":          guardUserAgent,
}

func (g guard) around(bind func(*callSite) (function, error)) func(*callSite) (function, error) {
	return func(site *callSite) (function, error) {
		standard, err := bind(site)
		return g(site, standard), err
	}
}

// guardDouble reads decimal digits at a known cost, since package strconv is very slow for some.
func guardDouble(_ *callSite, standard function) function {
	return func(env *Env, args []operand) (operand, error) {
		if args[0].Kind() == value.Text {
			if number, isNumber := (value.Separators{}).Digits(args[0].String()); isNumber {
				return operand{Value: value.NewDouble(number.Float()), exact: explicitDouble{}}, env.spend(number.ReadCost())
			}
		}
		result, err := standard(env, args)
		if result.IsNumber() {
			result.exact = explicitDouble{}
		}
		return result, err
	}
}

// guardInt refuses a number that OTTL would turn into an arbitrary integer, such as the 3.4e38 of a faulty sensor.
func guardInt(_ *callSite, standard function) function {
	return func(env *Env, args []operand) (operand, error) {
		if args[0].Kind() == value.Double && math.Abs(args[0].Float()) >= math.MaxInt64 {
			return operand{}, errors.New("the number does not fit a signed integer of 64 bits")
		}
		return standard(env, args)
	}
}

// guardLog pays for reading a number from text.
func guardLog(_ *callSite, standard function) function {
	return func(env *Env, args []operand) (operand, error) {
		if err := env.spend(args[0].NumberCost()); err != nil {
			return operand{}, err
		}
		return standard(env, args)
	}
}

// guardXML also checks the depth, since the parsers recurse and a stack overflow ends the process.
func guardXML(cost func(xmltree.Measure) (units, memory int)) guard {
	return func(site *callSite, standard function) function {
		maxDepth := site.maxDepth
		return func(env *Env, args []operand) (operand, error) {
			measure, err := xmltree.Charge(args[0].Raw(), maxDepth, env.Budget)
			if err != nil {
				return operand{}, err
			}
			units, memory := cost(measure)
			if err := cmp.Or(env.spend(units), env.allocate(memory)); err != nil {
				return operand{}, err
			}
			return standard(env, args)
		}
	}
}

// xmlCost is for ParseXML, whose tree is smaller than most but slower to build.
func xmlCost(m xmltree.Measure) (units, memory int) {
	return m.AttributePairs + m.TextPairs + m.Memory/4, m.Memory / 3
}

// simplifiedXMLCost is for ParseSimplifiedXML, which copies each element once for each element around it.
func simplifiedXMLCost(m xmltree.Measure) (units, memory int) {
	const unitsPerCopy = 30
	return m.NamePairs + unitsPerCopy*m.NestedElements, m.Memory
}

// guardSliceToMap pays for filling a map in pdata, which compares each new key with all before it.
func guardSliceToMap(_ *callSite, standard function) function {
	return func(env *Env, args []operand) (operand, error) {
		count := args[0].Count()
		if err := env.spend(count * (count + args[0].Len()/64) / 2); err != nil {
			return operand{}, err
		}
		return standard(env, args)
	}
}

func guardSort(_ *callSite, standard function) function {
	const unitsPerMember = 150
	return func(env *Env, args []operand) (operand, error) {
		if err := env.spend(unitsPerMember * args[0].Count()); err != nil {
			return operand{}, err
		}
		return standard(env, args)
	}
}

// These are the directives of OTTL's Time, which differ from those of a timestamp's layout.
var (
	monthDirective = regexp.MustCompile(`%[-_^#EO]*[mbBhoqj]`)
	yearDirective  = regexp.MustCompile(`%[-_^#EO]*[YyDFxc]`)
	zoneDirective  = regexp.MustCompile(`%[zZsijkw]|Z$`)
)

// guardTime gives a time without a year the one nearest to the arrival. OTTL would ask the clock.
// For a time without a zone OTTL takes the host's. If that is UTC, as in most containers, it is marked as only assumed.
func guardTime(site *callSite, standard function) function {
	format := site.text(1)
	lacksYear := monthDirective.MatchString(format) && !yearDirective.MatchString(format)
	isZoneless := !site.has(2) && !zoneDirective.MatchString(format)
	readsZone := strings.Contains(format, "%Z")
	_ = site.budget.Spend(zoneFileCost) // The parser reports a spent budget.
	return func(env *Env, args []operand) (operand, error) {
		result, err := standard(env, args)
		t, isTime := result.time()
		if zone, _ := t.Zone(); readsZone && (err != nil || zone != "UTC") {
			err = cmp.Or(env.spend(zoneFileCost), err)
		}
		if isTime && lacksYear {
			t = timestamp.InNearestYear(t, env.Message.Received)
			result = timeOperand(t)
		}
		if _, offset := t.Zone(); isTime && isZoneless && offset == 0 {
			result.Value = value.NewZonelessTime(t)
		}
		return result, err
	}
}

// guardUserAgent copies the text, so that the library's cache does not keep the payload in memory.
func guardUserAgent(_ *callSite, standard function) function {
	return func(env *Env, args []operand) (operand, error) {
		if args[0].Len() > maxUserAgent {
			return operand{}, fmt.Errorf("a text of over %d bytes is not a user agent", maxUserAgent)
		}
		if args[0].Kind() == value.Text {
			args[0] = textResult(strings.Clone(args[0].String()))
		}
		return standard(env, args)
	}
}
