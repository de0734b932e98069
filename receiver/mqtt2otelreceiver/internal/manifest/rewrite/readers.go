package rewrite

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	// jsonStep is a member's name after a dot or in brackets, or an index. Json.NET takes almost any name after a dot.
	jsonStep  = regexp.MustCompile(`^(?:\.([^.\[\]()*]+)|\.?\[\s*(?:'([^'\\]*)'|"([^"\\]*)"|(\d{1,9}))\s*\])`)
	topicStep = regexp.MustCompile(`^\[(\d+)\]$`)
)

func (r *rewriter) jsonPath(a []Value) Value {
	rest, rooted := strings.CutPrefix(strings.TrimSpace(r.fixed(a[0], "a JSON path")), "$")
	if !rooted && !strings.HasPrefix(rest, "[") && !strings.HasPrefix(rest, ".") {
		rest = "." + rest
	}
	query := "$" + rest
	var steps []Value
	for match := jsonStep.FindStringSubmatch(rest); match != nil; match = jsonStep.FindStringSubmatch(rest) {
		step := Literal(match[1] + match[2] + match[3])
		if index, err := strconv.ParseInt(match[4], 10, 64); err == nil {
			step = Literal(index)
		}
		steps = append(steps, step)
		rest = rest[len(match[0]):]
	}
	if rest == "" && len(steps) > 0 {
		v := r.Fields().Get(steps[0])
		for _, step := range steps[1:] {
			v = v.At(step)
		}
		return v
	}
	if r.transformed != nil {
		return r.fail("after a Transform a JSON path can hold only names and indexes")
	}
	r.Uses.JSON = true
	return r.checked(Call("JSONPath", Literal(standardJSONPath(query))))
}

// looseJSONPath finds quoted text, and what Json.NET takes and RFC 9535 does not.
var looseJSONPath = regexp.MustCompile(`'(?:\\.|[^\\'])*'|"(?:\\.|[^\\"])*"|\.\.?[\pL_][\pL\pN_]*-[\pL\pN_-]+|===|!==|<>`)

func standardJSONPath(query string) string {
	return looseJSONPath.ReplaceAllStringFunc(query, func(found string) string {
		switch found[0] {
		case '\'', '"':
			return found
		case '=':
			return "=="
		case '!', '<':
			return "!="
		}
		if name, descends := strings.CutPrefix(found, ".."); descends {
			return "..['" + name + "']"
		}
		return "['" + found[1:] + "']"
	})
}

func (r *rewriter) xmlPath(a []Value) Value {
	if r.transformed != nil {
		return r.fail("XmlPath cannot read the result of a Transform")
	}
	return Sniffed(r.checked(Call("XPath", Literal(r.fixed(a[0], "an XML path")))))
}

func (r *rewriter) regex(a []Value) Value {
	return call(textKind, "Extract", r.PayloadText(), Literal(r.regularExpression(a[0])))
}

func (r *rewriter) varFunction(a []Value) Value {
	name, fixed := a[0].Fixed()
	if v, ok := r.variable(name, true); fixed && ok {
		return v
	}
	if fixed && r.Filter != "" {
		r.Report.Warnf(r.at, "this will fail, since the subscription %q has no variable %q", r.Filter, name)
	}
	// A computed key fails at run time, where a literal one would fail the config.
	return TextPath(Path("vars").At(Call("String", a[0])).text)
}

func userProperty(_ *rewriter, a []Value) Value {
	return orEmpty(Path("user_properties").At(Text(a[0])))
}

func orEmpty(text Value) Value { return Coalesce(TextPath(text.text), Literal("")) }

// topicPath moves a cursor over the topic: [n] by n levels, and a name to just after it.
func (r *rewriter) topicPath(a []Value) Value {
	level := 0
	named := false
	var pattern strings.Builder
	for step := range strings.SplitSeq(r.fixed(a[0], "a topic path"), "/") {
		if match := topicStep.FindStringSubmatch(strings.TrimSpace(step)); match != nil {
			n, err := strconv.ParseUint(match[1], 10, 8)
			if err != nil {
				return r.fail("%s is past the end of any topic", step)
			}
			level += int(n)
			fmt.Fprintf(&pattern, "(?:[^/]*/){%d}", n)
		} else if strings.TrimSpace(step) != "" {
			named = true
			pattern.WriteString("(?:[^/]*/)*?" + regexp.QuoteMeta(step) + "/")
		}
	}
	switch {
	case named:
		return call(textKind, "Extract", Path("topic"), Literal("^"+pattern.String()+"([^/]*)"))
	case level < FixedLevels(r.Filter):
		return TopicLevel(level)
	}
	return orEmpty(TopicLevel(level))
}

// TopicLevel returns a level of the message's topic, counted from 0.
func TopicLevel(level int) Value { return TextPath(fmt.Sprintf("topic_levels[%d]", level)) }

// FixedLevels returns the number of levels that every topic of a filter has.
func FixedLevels(filter string) int {
	levels := strings.Count(filter, "/")
	if strings.HasSuffix(filter, "#") {
		return levels
	}
	return levels + 1
}
