package discovery

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/traffic"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

// Template is an entity's value template in the receiver's terms.
type Template struct {
	// Paths are the fields that it reads, in order. They are known even if it cannot be translated.
	Paths [][]traffic.Step
	// JSON says that the payload is JSON, and no plain text.
	JSON bool
	// Value is the expression. It is empty if the first path is the value as it stands.
	Value string
	// Compares says that Value gives a result even where the field is absent.
	Compares bool
	Lookups  map[string][]config.LookupEntry
}

// Translate turns the entity's template into an expression, and reports whether it has a shape that allows this.
// No text of the template reaches the expression but numbers, and keys and words in quotes.
func (e *Entity) Translate() (Template, bool) {
	p := &parser{entity: e, tokens: tokenize(cmp.Or(strings.TrimSpace(e.template), "{{ value }}"))}
	result := p.template()
	if e.on != "" && result.kind != condition && !result.isState {
		result = p.toSwitch(result)
	}
	if p.failed || len(p.tokens) > 0 || len(p.Paths) == 0 || result.kind == word || p.JSON && p.readsText {
		return Template{Paths: mentionedPaths(e.template), JSON: strings.Contains(e.template, "value_json")}, false
	}
	if !result.isPlain {
		p.Value = result.text
	}
	if result.path != nil {
		p.Paths = append([][]traffic.Step{result.path}, p.Paths...)
	}
	return p.Template, true
}

// mentionedPaths returns the fields that a template of any shape reads.
func mentionedPaths(template string) [][]traffic.Step {
	p := &parser{tokens: tokenize(template)}
	for len(p.tokens) > 0 {
		if p.peek() == "value_json" || p.peek() == "value" {
			p.primary()
		} else {
			p.next()
		}
	}
	return p.Paths
}

var token = regexp.MustCompile(`\{\{-?|-?\}\}|\{%-?|-?%\}|'[^'\\]*'|"[^"\\]*"|\d+\.\d+|\w+|[=!<>]=|\S`)

func tokenize(template string) []string {
	tokens := token.FindAllString(template, -1)
	for i, t := range tokens {
		if len(t) == 3 && strings.ContainsAny(t, "{}") && !isQuoted(t) {
			tokens[i] = strings.Trim(t, "-")
		}
	}
	return tokens
}

func isQuoted(t string) bool { return len(t) >= 2 && (t[0] == '\'' || t[0] == '"') }

var decimal = regexp.MustCompile(`^-?\d{1,15}(\.\d{1,15})?$`)

// stateWord keeps out the payloads that are whole commands, and may hold a token.
var stateWord = regexp.MustCompile(`^[^:=]{0,24}$`)

type kind uint8

const (
	// field is a value of the payload, of any type.
	field kind = iota
	number
	// word is fixed text, which is not yet in quotes.
	word
	condition
	// defined is a test that a field is there, which `optional` makes needless.
	defined
)

type term struct {
	kind kind
	text string
	// isPlain says that the term is the field at path, at most read as a number.
	isPlain bool
	path    []traffic.Step
	// isState says that the term is 1 for the entity's on, and 0 for its off.
	isState bool
}

// parser descends through at most maxTextLength bytes, which bounds its depth.
type parser struct {
	Template
	entity    *Entity
	tokens    []string
	readsText bool
	failed    bool
}

func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.tokens[0]
}

func (p *parser) next() string {
	t := p.peek()
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return t
}

func (p *parser) accept(tokens ...string) bool {
	if len(p.tokens) < len(tokens) || !slices.Equal(p.tokens[:len(tokens)], tokens) {
		return false
	}
	p.tokens = p.tokens[len(tokens):]
	return true
}

func (p *parser) expect(tokens ...string) { p.require(p.accept(tokens...)) }

func (p *parser) require(holds bool) { p.failed = p.failed || !holds }

func (p *parser) template() term {
	if !p.accept("{%", "if") {
		return p.output()
	}
	test := p.test()
	p.expect("%}")
	then, otherwise := p.output(), term{kind: word}
	if p.accept("{%", "else", "%}") {
		otherwise = p.output()
	}
	p.expect("{%", "endif", "%}")
	return p.choose(test, then, otherwise)
}

// output reads {{ an expression }} or a bare word.
func (p *parser) output() term {
	if !p.accept("{{") {
		return term{kind: word, text: p.next()}
	}
	result := p.expression()
	p.expect("}}")
	return result
}

func (p *parser) choose(test, then, otherwise term) term {
	if test.kind == defined || test.isPlain && then.path != nil && slices.Equal(test.path, then.path) {
		return then
	}
	if test.kind != condition {
		test = p.compare(p.toNumber(test), "!=", term{kind: number, text: "0"})
	}
	isState := then.kind == word && otherwise.kind == word
	return term{kind: number, isState: isState, text: fmt.Sprintf("If(%s, %s, %s)", test.text, p.toNumber(then).text, p.toNumber(otherwise).text)}
}

func (p *parser) compare(a term, operator string, b term) term {
	quoted := func(t term) string {
		if t.kind == word {
			p.require(stateWord.MatchString(t.text))
			return strconv.Quote(t.text)
		}
		return t.text
	}
	p.Compares = true
	return term{kind: condition, text: fmt.Sprintf("Compare(%s, %q, %s)", quoted(a), operator, quoted(b))}
}

func (p *parser) toNumber(t term) term {
	switch {
	case t.kind == field || t.kind == condition:
		t.text = "Number(" + t.text + ")"
	case t.kind == word && t.text != "" && t.text == p.entity.on:
		t.text = "1"
	case t.kind == word && t.text != "" && t.text == p.entity.off:
		t.text = "0"
	case t.kind != number:
		p.require(decimal.MatchString(t.text))
	}
	t.kind = number
	return t
}

// toSwitch makes a term 1 where it is the entity's payload for on.
func (p *parser) toSwitch(t term) term {
	on := term{kind: word, text: p.entity.on}
	switch lower := strings.ToLower(on.text); {
	case slices.Contains([]string{"on off", "true false", "1 0", "online offline", "open closed"}, lower+" "+strings.ToLower(p.entity.off)):
		return t
	case p.JSON && (lower == "true" || lower == "false"):
		on = term{kind: number, text: lower}
	case decimal.MatchString(lower):
		t, on.kind = p.toNumber(t), number
	}
	return p.compare(t, "==", on)
}

// table reads the rest of {'low': 1, 'high': 2}[x].
func (p *parser) table() term {
	var rows []config.LookupEntry
	for more := true; more && !p.failed; more = p.accept(",") && p.peek() != "}" {
		from := p.primary()
		p.expect(":")
		to := p.primary()
		p.require(from.path == nil && to.path == nil)
		rows = append(rows, config.LookupEntry{From: from.text, To: p.toNumber(to).text})
	}
	p.expect("}")
	var key term
	if p.accept(".", "get", "(") {
		key = p.expression()
		p.skipArguments()
	} else {
		p.expect("[")
		key = p.expression()
		p.expect("]")
	}
	p.require(key.kind == field || key.kind == number)
	// Equal tables get equal names, so that devices of one kind share an item.
	name := fmt.Sprintf("table_%08x", crc32.ChecksumIEEE(fmt.Appendf(nil, "%q", rows)))
	if p.Lookups == nil {
		p.Lookups = map[string][]config.LookupEntry{}
	}
	p.Lookups[name] = rows
	return term{kind: field, text: fmt.Sprintf("Lookup(%q, %s)", name, key.text)}
}
