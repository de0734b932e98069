package suggest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// variant is one meaning of a field on which devices disagree, such as a temperature in Fahrenheit.
type variant struct {
	reading reading
	column  *column
}

func (v variant) isUndeclared() bool { return v.column.declaration == declaration{} }

func (v *variant) absorb(other variant) {
	v.column.add(other.column)
	v.reading.series += other.reading.series
	v.reading.isSeen = v.reading.isSeen || other.reading.isSeen
}

// variants judges the columns of one path. Where devices disagree on the field, conditions keep them apart.
func (a *analysis) variants(s *shape, columns []*column, byDevice bool) []reading {
	var variants []variant
	for _, c := range columns {
		next := variant{a.judge(s, c, byDevice), c}
		switch i := slices.IndexFunc(variants, func(v variant) bool { return a.agree(v, next) }); {
		case i >= 0:
			variants[i].absorb(next)
		case len(variants) < maxItems:
			variants = append(variants, next)
		default:
			a.leftOut.add(pastLimit, s.filter(), c.path.String())
		}
	}
	// The first also takes the devices that come later. It is the one that declares nothing, or else the most common.
	slices.SortStableFunc(variants, func(a, b variant) int {
		return cmp.Or(compareBools(b.isUndeclared(), a.isUndeclared()), len(b.column.topics)-len(a.column.topics))
	})
	readings := make([]reading, len(variants))
	for i, v := range variants {
		if readings[i] = v.reading; len(variants) > 1 {
			readings[i].conditions = append(readings[i].conditions, condition(variants, i))
		}
	}
	return readings
}

func (a *analysis) agree(v, other variant) bool {
	x, y := v.reading, other.reading
	return x.unit == y.unit && x.total == y.total && x.value == y.value && a.keeps(x.noise) == a.keeps(y.noise)
}

// condition returns the test for one of several variants: of the unit that its payloads give, or else of its topics.
func condition(variants []variant, index int) string {
	byTopic := slices.ContainsFunc(variants[1:], func(v variant) bool { return v.column.unitTest == "" })
	topics := func(of []variant) (names []string) {
		for _, v := range of {
			for _, t := range v.column.topics {
				names = append(names, t.Name)
			}
		}
		return names
	}
	switch own := variants[index].column.unitTest; {
	case byTopic && index > 0:
		return oneOf("topic", topics(variants[index:index+1]))
	case byTopic:
		return noneOf("topic", topics(variants[1:]))
	case own != "":
		return own
	}
	var others []string
	for _, v := range variants[1:] {
		others = append(others, v.column.unitTest)
	}
	return "not (" + strings.Join(others, " or ") + ")"
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// oneOf returns the condition that an expression gives one of the texts.
func oneOf(subject string, texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = strconv.Quote(text)
	}
	slices.Sort(quoted)
	if quoted = slices.Compact(quoted); len(quoted) == 1 {
		return subject + " == " + quoted[0]
	}
	return fmt.Sprintf("ContainsValue([%s], %s)", strings.Join(quoted, ", "), subject)
}

func noneOf(subject string, texts []string) string {
	condition := oneOf(subject, texts)
	if text, isSingle := strings.CutPrefix(condition, subject+" == "); isSingle {
		return subject + " != " + text
	}
	return "not " + condition
}
