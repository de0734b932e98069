package jinja

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

func mapText(change func(string) string) function {
	return func(r *Renderer, o object, _ arguments) object {
		s := r.text(o)
		if !r.spend(4 * len(s)) {
			return object{}
		}
		return newText(change(s))
	}
}

func capitalize(s string) string {
	_, size := utf8.DecodeRuneInString(s)
	return strings.ToUpper(s[:size]) + strings.ToLower(s[size:])
}

func trim(r *Renderer, o object, args arguments) object {
	s := r.text(o)
	chars := args.values[0]
	switch {
	case !r.spend(len(s) * (1 + len(chars.text))):
		return object{}
	case chars.kind == text:
		return newText(strings.Trim(s, chars.text))
	}
	return newText(strings.TrimSpace(s))
}

func replace(r *Renderer, o object, args arguments) object {
	s := r.text(o)
	old := r.text(args.values[0])
	replacement := r.text(args.values[1])
	if !r.spend(len(s)) || !r.mayBuild(len(s)+strings.Count(s, old)*len(replacement)) {
		return object{}
	}
	return newText(strings.ReplaceAll(s, old, replacement))
}

func truncate(r *Renderer, o object, args arguments) object {
	if o.kind == undefined {
		return o
	}
	if o.kind != text || !r.spend(4*len(o.text)) {
		return r.mismatch("truncate", o)
	}
	limit := args.or(0, newInt(255)).whole()
	end := args.or(2, newText("...")).text
	leeway := args.or(3, newInt(5)).whole()
	kept := limit - int64(utf8.RuneCountInString(end))
	if kept < 0 || limit < 0 || leeway < 0 {
		return r.fail(errors.New("the arguments of truncate do not fit"))
	}
	characters := []rune(o.text)
	if int64(len(characters))-leeway <= limit {
		return o
	}
	start := string(characters[:kept])
	lastSpace := strings.LastIndexByte(start, ' ')
	if lastSpace >= 0 && !r.isTrue(args.values[1]) {
		start = start[:lastSpace]
	}
	return newText(start + end)
}

func format(r *Renderer, o object, args arguments) object {
	return r.format(r.text(o), r.members(args.values[0]))
}

func join(r *Renderer, o object, args arguments) object {
	return r.join(r.elements(o), r.text(args.values[0]))
}

func split(r *Renderer, o object, args arguments) object {
	whole := o.text
	separator := args.values[0].text
	if args.values[0].kind != text && r.spend(stepCost*len(whole)) {
		whole = strings.Join(strings.Fields(whole), " ")
		separator = " "
		if whole == "" {
			return newContainer(list, nil)
		}
	}
	if separator == "" {
		return r.fail(errors.New("the separator of split is empty"))
	}
	most := -1
	if splits := args.or(1, newInt(-1)).whole(); splits >= 0 {
		most = int(min(splits, int64(len(whole)))) + 1
	}
	return newContainer(list, r.split(whole, separator, most))
}

func hasAffix(has func(s, affix string) bool) function {
	return func(r *Renderer, o object, args arguments) object {
		affix := args.values[0]
		if affix.kind != text || !r.spend(len(affix.text)) {
			return r.mismatch("startswith or endswith", affix)
		}
		return newBool(has(o.text, affix.text))
	}
}

func parseJSON(r *Renderer, o object, _ arguments) object {
	if o.kind != text || !r.spend(4*len(o.text)) {
		return r.mismatch("from_json", o)
	}
	var document value.Document
	if document.Parse(o.text, maxNesting) != nil {
		return r.fail(errors.New("the template applies from_json to text that is not JSON"))
	}
	return fromJSON(document.Root())
}
