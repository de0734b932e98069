// Package dissect splits text at literal delimiters, by patterns such as `%{time} [%{level}] %{text}`.
package dissect

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxKeys bounds a pattern, since each key's name is compared with the others.
const maxKeys = 1000

// partners pairs the modifier that captures a name with the one that captures its value.
var partners = map[string]string{"*": "&", "&": "*"}

var keySyntax = regexp.MustCompile(`^([?+*&]?)([^/]*?)(?:/(\d{1,4}))?(->)?$`)

// Parser is a compiled pattern.
type Parser struct {
	prefix string
	keys   []key
	// order lists the keys' positions as they are appended.
	order []int
}

// Field is a capture.
type Field struct {
	Name, Value string
}

type key struct {
	modifier, name string
	rank           int
	// padded skips repeats of the delimiter.
	padded    bool
	delimiter string
}

// Compile reads a pattern.
func Compile(pattern string) (*Parser, error) {
	parts := strings.Split(pattern, "%{")
	if len(parts) == 1 {
		return nil, errors.New("has no key, such as %{name}")
	}
	if len(parts) > maxKeys {
		return nil, fmt.Errorf("has over %d keys", maxKeys)
	}
	p := &Parser{prefix: parts[0]}
	for i, part := range parts[1:] {
		inner, delimiter, closed := strings.Cut(part, "}")
		match := keySyntax.FindStringSubmatch(inner)
		if !closed || match == nil {
			return nil, fmt.Errorf("%%{%s is not a key", part)
		}
		if delimiter == "" && i < len(parts)-2 {
			return nil, fmt.Errorf("%%{%s} needs a delimiter before the next key", inner)
		}
		rank, _ := strconv.Atoi(match[3])
		p.keys = append(p.keys, key{modifier: match[1], name: match[2], rank: rank, padded: match[4] != "", delimiter: delimiter})
		p.order = append(p.order, i)
	}
	for _, k := range p.keys {
		if partner := partners[k.modifier]; partner != "" && p.find(partner, k.name) < 0 {
			return nil, fmt.Errorf("%%{%s%s} needs a %%{%s%[2]s}", k.modifier, k.name, partner)
		}
	}
	slices.SortStableFunc(p.order, func(a, b int) int { return cmp.Compare(p.keys[a].rank, p.keys[b].rank) })
	return p, nil
}

func (p *Parser) find(modifier, name string) int {
	return slices.IndexFunc(p.keys, func(k key) bool { return k.modifier == modifier && k.name == name })
}

// Match returns the captures, or false if a delimiter is missing. Appended parts are joined by a space.
func (p *Parser) Match(text string) ([]Field, bool) {
	values, ok := p.split(text)
	if !ok {
		return nil, false
	}
	var fields []Field
	for _, i := range p.order {
		k := p.keys[i]
		if k.name == "" || k.modifier == "?" || k.modifier == "*" {
			continue
		}
		if k.modifier == "&" {
			k.name = values[p.find("*", k.name)]
		}
		if earlier := slices.IndexFunc(fields, func(f Field) bool { return f.Name == k.name }); earlier >= 0 {
			fields[earlier].Value += " " + values[i]
		} else {
			fields = append(fields, Field{Name: k.name, Value: values[i]})
		}
	}
	return fields, true
}

// split returns the text of each key.
func (p *Parser) split(text string) ([]string, bool) {
	text, hasPrefix := strings.CutPrefix(text, p.prefix)
	if !hasPrefix {
		return nil, false
	}
	values := make([]string, len(p.keys))
	for i, k := range p.keys {
		if k.delimiter == "" {
			values[i] = text
			break
		}
		before, after, found := strings.Cut(text, k.delimiter)
		if !found && i == len(p.keys)-1 {
			// A payload has lost the white space at its end, so the pattern's need not be there.
			before, found = strings.CutSuffix(text, strings.TrimRight(k.delimiter, " \t\r\n"))
		}
		if !found {
			return nil, false
		}
		values[i] = before
		text = after
		for k.padded && strings.HasPrefix(text, k.delimiter) {
			text = text[len(k.delimiter):]
		}
	}
	return values, true
}
