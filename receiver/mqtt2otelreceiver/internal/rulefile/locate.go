package rulefile

import (
	"errors"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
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

// locateFault gives the first of decode's errors its line.
func locateFault(name string, root *yaml.Node, err error) error {
	wrong, isKey := errors.AsType[*config.KeyError](err)
	if !isKey {
		return DecodeFault(name, err)
	}
	if len(wrong.Unknown) > 0 {
		key := wrong.Unknown[0]
		cause := key + ": is not a known key here"
		if len(wrong.Path) == 0 {
			cause += "; a rule file has " + topKeys
		}
		wrong = &config.KeyError{Path: append(wrong.Path, key), Place: wrong.Place, Cause: cause}
	}
	return &program.Fault{File: name, Line: lineOf(root, wrong.Path), Err: wrong}
}
