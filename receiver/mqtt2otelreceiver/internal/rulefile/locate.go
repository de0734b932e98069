package rulefile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

// lineOf returns the line of the deepest key that a path reaches. An entry of a list goes by its index, or by its own key.
func lineOf(node *yaml.Node, path []string) int {
	line := node.Line
	for _, step := range path {
		at := slices.IndexFunc(childrenOf(node), func(c child) bool { return c.name == step || textOf(c.value, "key") == step })
		if at < 0 {
			break
		}
		found := childrenOf(node)[at]
		node = found.value
		line = found.line()
	}
	return line
}

// child is a member of a map or a list.
type child struct {
	name string
	// key is nil in a list.
	key, value *yaml.Node
}

func (c child) line() int {
	if c.key != nil {
		return c.key.Line
	}
	return c.value.Line
}

func childrenOf(node *yaml.Node) (children []child) {
	switch node.Kind {
	case yaml.SequenceNode:
		for i, entry := range node.Content {
			children = append(children, child{name: strconv.Itoa(i), value: entry})
		}
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			children = append(children, child{name: pair[0].Value, key: pair[0], value: pair[1]})
		}
	}
	return children
}

// textOf returns the scalar under a key of a map, or an empty text.
func textOf(node *yaml.Node, key string) string {
	for _, c := range childrenOf(node) {
		if c.key != nil && c.name == key {
			return c.value.Value
		}
	}
	return ""
}

// locateFault finds the first key that does not decode, since confmap knows no lines.
// It goes down the tree, and at each level decodes the file with only one member left there.
func locateFault(name string, root *yaml.Node, err error) error {
	if _, isYAML := errors.AsType[*yaml.TypeError](err); isYAML {
		return yamlFault(name, err)
	}
	var path []child
	for node := root; ; {
		children := childrenOf(node)
		at := slices.IndexFunc(children, func(c child) bool { return decodePath(append(path, c), c.value) != nil })
		if at < 0 {
			break
		}
		path = append(path, children[at])
		node = children[at].value
		// If even an empty map or list fails here, the fault is in the key and not below it.
		if emptyErr := decodePath(path, &yaml.Node{Kind: node.Kind, Tag: node.Tag, Value: node.Value, Alias: node.Alias}); emptyErr != nil {
			err = emptyErr
			break
		}
	}
	if len(path) == 0 {
		return yamlFault(name, err)
	}
	last := path[len(path)-1]
	return &program.Fault{File: name, Line: last.line(), Err: fmt.Errorf("%s: %s", describePath(path), describeCause(err, last.value))}
}

// decodePath decodes a file that has nothing but one path, with the given value at its end.
func decodePath(path []child, value *yaml.Node) error {
	for _, step := range slices.Backward(path) {
		if step.key == nil {
			value = &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{value}}
		} else {
			value = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{step.key, value}}
		}
	}
	_, err := decode(value)
	return err
}

// nouns holds what the entries of some lists are called.
var nouns = map[string]string{"metrics": "rule", "logs": "rule", "traces": "rule", "items": "item"}

// describePath names rules and items as the compiler does.
func describePath(path []child) string {
	var places []string
	var keys string
	for _, step := range path {
		name := textOf(step.value, "name")
		switch {
		case step.key != nil:
			keys = strings.TrimPrefix(keys+"."+step.name, ".")
		case nouns[keys] != "" && name != "":
			places = append(places, fmt.Sprintf("%s %q", nouns[keys], name))
			keys = ""
		default:
			keys += "[" + step.name + "]"
		}
	}
	return strings.TrimSuffix(strings.Join(append(places, keys), ": "), ": ")
}

var (
	// fieldName starts each line of confmap's errors.
	fieldName = regexp.MustCompile(`^(?:(?:'[^']*'|(?:rule|item) "[^"]*":) ?)+`)
	// typeMismatch matches the causes that speak of Go's types.
	typeMismatch = regexp.MustCompile(`expected (?:type|a map)|source data must be|cannot parse value as`)
	kindNames    = map[yaml.Kind]string{yaml.MappingNode: "a map", yaml.SequenceNode: "a list"}
)

func describeCause(err error, value *yaml.Node) string {
	lines := strings.Split(strings.TrimSpace(err.Error()), "\n")
	cause := fieldName.ReplaceAllString(lines[len(lines)-1], "")
	switch {
	case strings.Contains(cause, "has invalid keys"):
		return "is not a known key here"
	case !typeMismatch.MatchString(cause):
		return cause
	case kindNames[value.Kind] != "":
		return "cannot be " + kindNames[value.Kind]
	}
	return fmt.Sprintf("cannot be %q", value.Value)
}
