package rewrite

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest/ncalc"
)

const (
	many       = math.MaxInt
	whiteSpace = " \t\r\n"
)

type function struct {
	// least and most bound the number of arguments.
	least, most int
	rewrite     func(r *rewriter, arguments []Value) Value
}

// functions is keyed by lower-case name.
var functions = map[string]function{
	"payload":      reader(0, func(r *rewriter, _ []Value) Value { return Sniffed(r.PayloadText()) }),
	"jsonpath":     reader(1, (*rewriter).jsonPath),
	"xmlpath":      reader(1, (*rewriter).xmlPath),
	"xpath":        reader(1, (*rewriter).xmlPath),
	"regex":        reader(1, (*rewriter).regex),
	"var":          reader(1, (*rewriter).varFunction),
	"userproperty": reader(1, userProperty),
	"topicpath":    reader(1, (*rewriter).topicPath),
	"const":        reader(1, func(_ *rewriter, a []Value) Value { return a[0] }),
	"dissect":      {1, 1, func(r *rewriter, a []Value) Value { return r.dissect(a[0], false).json() }},
	"grok":         {1, 1, func(r *rewriter, a []Value) Value { return r.grok(a[0], false).json() }},
	"map":          {2, 2, (*rewriter).mapFunction},

	"toint":    ofOne(Integer),
	"tolong":   ofOne(Integer),
	"tofloat":  ofOne(double),
	"todouble": ofOne(double),
	"tostring": ofOne(Text),

	"tolower":         ofText("ToLowerCase"),
	"toupper":         ofText("ToUpperCase"),
	"trim":            ofText("Trim", whiteSpace),
	"trimstart":       ofText("Extract", `(?s)\S.*`),
	"trimend":         ofText("Extract", `(?s).*\S`),
	"topascalcase":    ofText("Recase", "pascal"),
	"tocamelcase":     ofText("Recase", "camel"),
	"tosnakecase":     ofText("Recase", "snake"),
	"tokebabcase":     ofText("Recase", "kebab"),
	"totraincase":     ofText("Recase", "train"),
	"replace":         {3, 3, replace},
	"startswith":      textTest("HasPrefix"),
	"endswith":        textTest("HasSuffix"),
	"contains":        textTest("Contains"),
	"matchesregex":    {2, 3, (*rewriter).matchesRegex},
	"matcheswildcard": {2, 3, (*rewriter).matchesWildcard},

	"parsedatetime":   {1, 2, (*rewriter).parseDateTime},
	"addyears":        addMonths(12),
	"addmonths":       addMonths(1),
	"adddays":         addDuration(24, "h"),
	"addhours":        addDuration(1, "h"),
	"addminutes":      addDuration(1, "m"),
	"addseconds":      addDuration(1, "s"),
	"converttimezone": {3, 3, convertTimezone},

	"abs":           ofNumbers("Abs", 1, 1),
	"acos":          ofNumbers("Acos", 1, 1),
	"asin":          ofNumbers("Asin", 1, 1),
	"atan":          ofNumbers("Atan", 1, 1),
	"ceiling":       ofNumbers("Ceil", 1, 1),
	"cos":           ofNumbers("Cos", 1, 1),
	"exp":           ofNumbers("Exp", 1, 1),
	"floor":         ofNumbers("Floor", 1, 1),
	"ln":            ofNumbers("Log", 1, 1),
	"log10":         ofNumbers("Log10", 1, 1),
	"max":           ofNumbers("Max", 2, 2),
	"min":           ofNumbers("Min", 2, 2),
	"pow":           ofNumbers("Pow", 2, 2),
	"round":         ofNumbers("Round", 1, 2),
	"sign":          ofNumbers("Sign", 1, 1),
	"sin":           ofNumbers("Sin", 1, 1),
	"sqrt":          ofNumbers("Sqrt", 1, 1),
	"tan":           ofNumbers("Tan", 1, 1),
	"truncate":      ofOne(func(v Value) Value { return call(intKind, "Int", Number(v)) }),
	"log":           {2, 2, logarithm},
	"ieeeremainder": {2, 2, remainder},

	"if":  {3, 3, (*rewriter).ifs},
	"ifs": {3, many, (*rewriter).ifs},
	"in":  {2, many, func(_ *rewriter, a []Value) Value { return oneOf(a[0], a[1:]) }},
}

// legacyTypes converts the result of a reader that names its type first, as in version 0.7.
var legacyTypes = map[string]func(Value) Value{
	"int": Integer, "long": Integer, "float": double, "double": double, "decimal": double,
	"bool": Boolean, "string": Text, "datetime": Time,
}

func (r *rewriter) call(c ncalc.Call) Value {
	f, ok := functions[strings.ToLower(c.Name)]
	if !ok {
		return r.fail("there is no function %s", c.Name)
	}
	if count := len(c.Arguments); count < f.least || count > f.most {
		return r.fail("%s does not take %d arguments", c.Name, count)
	}
	return f.rewrite(r, r.rewriteAll(c.Arguments))
}

// reader is a function that may have a type before its arguments.
func reader(count int, read func(*rewriter, []Value) Value) function {
	return function{count, count + 1, func(r *rewriter, arguments []Value) Value {
		if len(arguments) == count {
			return read(r, arguments)
		}
		name := r.fixed(arguments[0], "the type")
		convert, ok := legacyTypes[strings.ToLower(name)]
		if !ok {
			return r.fail("%q is not a type such as int, float or string", name)
		}
		return convert(read(r, arguments[1:]))
	}}
}

func ofOne(convert func(Value) Value) function {
	return function{1, 1, func(_ *rewriter, a []Value) Value { return convert(a[0]) }}
}

func ofText(converter string, options ...string) function {
	return ofOne(func(v Value) Value {
		return call(textKind, converter, append([]Value{Text(v)}, literals(options)...)...)
	})
}

func literals(texts []string) []Value {
	values := make([]Value, len(texts))
	for i, text := range texts {
		values[i] = Literal(text)
	}
	return values
}

func ofNumbers(converter string, least, most int) function {
	return function{least, most, func(_ *rewriter, arguments []Value) Value {
		for i, argument := range arguments {
			arguments[i] = Number(argument)
		}
		return call(numberKind, converter, arguments...)
	}}
}

func logarithm(_ *rewriter, a []Value) Value {
	return divide(call(doubleKind, "Log", Number(a[0])), call(doubleKind, "Log", Number(a[1])))
}

func remainder(_ *rewriter, a []Value) Value {
	return subtract(a[0], arithmetic(Number(a[1]), "*", call(numberKind, "Round", divide(a[0], a[1]))))
}

func (r *rewriter) ifs(a []Value) Value {
	switch len(a) {
	case 0:
		return r.fail("ifs needs a default as its last argument")
	case 1:
		return a[0]
	}
	return If(a[0], a[1], r.ifs(a[2:]))
}

func replace(_ *rewriter, a []Value) Value {
	return call(textKind, "Replace", Text(a[0]), Text(a[1]), Text(a[2]))
}

// caseSensitive returns the optional third argument of a test of text.
func caseSensitive(a []Value) Value {
	if len(a) == 3 {
		return a[2]
	}
	return Literal(true)
}

func textTest(converter string) function {
	lower := func(v Value) Value { return Call("ToLowerCase", Text(v)) }
	return function{2, 3, func(_ *rewriter, a []Value) Value {
		return If(caseSensitive(a), Test(converter, Text(a[0]), Text(a[1])), Test(converter, lower(a[0]), lower(a[1])))
	}}
}

func (r *rewriter) matchesRegex(a []Value) Value {
	pattern := r.regularExpression(a[1])
	return If(caseSensitive(a), Test("IsMatch", Text(a[0]), Literal(pattern)), Test("IsMatch", Text(a[0]), Literal("(?i)"+pattern)))
}

func (r *rewriter) matchesWildcard(a []Value) Value {
	return Test("IsMatch", Text(a[0]), Literal("(?is)"+wildcardPattern(r.fixed(a[1], "the pattern"), "*", "?")))
}

func (r *rewriter) regularExpression(v Value) string {
	pattern := r.fixed(v, "a regular expression")
	if !r.payForPattern(pattern, chargeRegexp) {
		return pattern
	}
	if _, err := regexp.Compile(pattern); err != nil {
		r.fail("%v; the Collector's regular expressions have no lookaround and no backreferences", err)
	}
	return pattern
}

func (r *rewriter) mapFunction(a []Value) Value {
	key := Text(a[0])
	table := r.fixed(a[1], "the name of a mapping")
	isTable := func(m manifest.Mapping) bool { return m.Name.Value == table }
	if !r.Report.Spend(r.at, len(r.Mappings)) || !slices.ContainsFunc(r.Mappings, isTable) {
		r.Report.Warnf(r.at, "there is no mapping %q, so Map changes nothing", table)
		return key
	}
	r.Uses.Mappings[table] = true
	return call(textKind, "Lookup", Literal(ConfigKey(table)), key, key)
}
