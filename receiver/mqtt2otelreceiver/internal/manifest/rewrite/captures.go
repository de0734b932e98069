package rewrite

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var (
	dissectToken = regexp.MustCompile(`%\{([^}]*)\}`)
	dissectKey   = regexp.MustCompile(`^([?+*&]?)(?:\[([^\]]*)\])?([^:]*?)(?:/(\d+))?(->)?(?::(\w+)(?:\[([^\]]*)\])?)?(->)?$`)
	typedGrokKey = regexp.MustCompile(`%\{(\w+):([^:}]+):(\w+)\}`)
)

// capture is a key of a DISSECT pattern.
type capture struct {
	modifier, name         string
	separator              *string
	order                  int
	padding                string
	typeName, typeArgument string
	// alias is its name in the pattern that the Dissect converter gets.
	alias string
}

// dissect leaves the splitting to the Dissect converter, and derives the
// fields that its dialect lacks: typed ones, and those joined by a separator.
func (r *rewriter) dissect(argument Value, once bool) Fields {
	pattern := r.fixed(argument, "the pattern of DISSECT")
	var captures []*capture
	for _, token := range dissectToken.FindAllStringSubmatch(pattern, -1) {
		captures = append(captures, r.parseCapture(token[1]))
	}
	groups := derivedGroups(captures)

	next := 0
	plain := dissectToken.ReplaceAllStringFunc(pattern, func(string) string {
		c := captures[next]
		next++
		return "%{" + cmp.Or(c.alias, strings.TrimPrefix(c.modifier, "+")+c.name) + c.padding + "}"
	})
	if !strings.HasPrefix(plain, "%{") {
		// A leading literal is searched for.
		plain = "%{}" + plain
	}
	fields := r.parsed(once, "Dissect", Literal(plain))
	for _, group := range groups {
		for _, c := range group {
			fields.hidden = append(fields.hidden, c.alias)
		}
		fields.derive(r.joinCaptures(fields.tree, group))
	}
	fields.derive(Literal(originalValueKey), fields.Input)
	return fields
}

func (r *rewriter) parseCapture(key string) *capture {
	match := dissectKey.FindStringSubmatch(key)
	if match == nil {
		r.fail("%%{%s} is not a key of DISSECT", key)
		return &capture{}
	}
	c := &capture{modifier: match[1], name: match[3], padding: cmp.Or(match[5], match[8]), typeName: match[6], typeArgument: match[7]}
	if strings.HasPrefix(key, c.modifier+"[") {
		c.separator = &match[2]
	}
	c.order, _ = strconv.Atoi(match[4]) // No number means 0.
	return c
}

// derivedGroups returns the captures that make up each derived field, and gives them their aliases.
func derivedGroups(captures []*capture) [][]*capture {
	isReference := func(c *capture) bool { return c.modifier == "*" || c.modifier == "&" }
	var groups [][]*capture
	for _, first := range captures {
		group := slices.DeleteFunc(slices.Clone(captures), func(c *capture) bool {
			return c.name != first.name || c.name == "" || c.modifier == "?" || isReference(c) != isReference(first)
		})
		if len(group) == 0 || group[0] != first {
			continue
		}
		typed := slices.ContainsFunc(group, func(c *capture) bool { return c.typeName != "" })
		if !typed && !strings.Contains(first.name, "/") && (len(group) == 1 || isReference(first)) {
			continue
		}
		for _, c := range group {
			c.alias = c.name
			if len(group) > 1 || strings.Contains(c.name, "/") {
				c.alias = fmt.Sprintf("_%d", slices.Index(captures, c))
			}
		}
		slices.SortStableFunc(group, func(a, b *capture) int { return cmp.Compare(a.order, b.order) })
		groups = append(groups, group)
	}
	return groups
}

func (r *rewriter) joinCaptures(tree Value, group []*capture) (key, value Value) {
	key = Literal(group[0].name)
	var parts []Value
	var separator string
	var typed capture
	for _, c := range group {
		part := TextPath(tree.At(Literal(c.alias)).text)
		if c.modifier == "*" {
			key = part
			continue
		}
		parts = append(parts, Literal(separator), part)
		if c.separator != nil {
			separator = *c.separator
		}
		if c.typeName != "" {
			typed = *c
		}
	}
	return key, r.typedCapture(Join(parts...), typed.typeName, typed.typeArgument)
}

func (r *rewriter) grok(argument Value, once bool) Fields {
	pattern := r.fixed(argument, "the pattern of GROK")
	plain := typedGrokKey.ReplaceAllString(pattern, "%{$1:$2}")
	r.payForPattern(plain, chargeGrok)
	fields := r.parsed(once, "ExtractGrokPatterns", Literal(plain), Literal(true))
	for _, match := range typedGrokKey.FindAllStringSubmatch(pattern, -1) {
		key := Literal(match[2])
		fields.hidden = append(fields.hidden, match[2])
		fields.derive(key, r.typedCapture(TextPath(fields.tree.At(key).text), match[3], ""))
	}
	fields.derive(Literal(originalValueKey), fields.Input)
	return fields
}

func (r *rewriter) typedCapture(text Value, typeName, argument string) Value {
	switch strings.ToLower(typeName) {
	case "", "string":
		return text
	case "int":
		return call(intKind, "Int", text)
	case "float", "double", "decimal":
		return Number(r.withDecimalPoint(text, argument))
	case "datetime", "time":
		if argument == "" {
			return Time(text)
		}
		if strings.EqualFold(argument, "local") {
			argument = "Local"
		}
		return r.checkedCall(timeKind, "ParseTime", text, Literal(argument))
	}
	return r.fail("%q is not one of the types string, int, float, double, decimal, datetime and time", typeName)
}

// withDecimalPoint rewrites a number as a culture such as de-DE writes it.
func (r *rewriter) withDecimalPoint(text Value, culture string) Value {
	if culture == "" {
		return text
	}
	tag, err := language.Parse(culture)
	if err != nil {
		return r.fail("%q is not a culture such as de-DE", culture)
	}
	marks := strings.FieldsFunc(message.NewPrinter(tag).Sprintf("%.1f", 1234567.5), unicode.IsDigit)
	if len(marks) > 1 {
		text = replace(r, []Value{text, Literal(marks[0]), Literal("")})
	}
	if decimal := marks[len(marks)-1]; decimal != "." {
		text = replace(r, []Value{text, Literal(decimal), Literal(".")})
	}
	return text
}
