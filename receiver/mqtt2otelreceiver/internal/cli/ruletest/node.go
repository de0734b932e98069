package ruletest

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// field is one entry of a YAML map.
type field struct{ key, value *yaml.Node }

// resolve follows an alias.
func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// fieldsOf lists the entries of a map in their order, and then those that it merges in with <<.
func fieldsOf(node *yaml.Node) []field {
	if node == nil || node.Kind != yaml.MappingNode {
		return nil
	}
	var fields, merged []field
	for pair := range slices.Chunk(node.Content, 2) {
		value := resolve(pair[1])
		switch {
		case pair[0].Tag != "!!merge":
			fields = append(fields, field{key: resolve(pair[0]), value: value})
		case value.Kind == yaml.SequenceNode:
			for _, each := range value.Content {
				merged = append(merged, fieldsOf(resolve(each))...)
			}
		default:
			merged = append(merged, fieldsOf(value)...)
		}
	}
	for _, m := range merged {
		if !slices.ContainsFunc(fields, func(f field) bool { return f.key.Value == m.key.Value }) {
			fields = append(fields, m)
		}
	}
	return fields
}

// valueOf returns nil if the node is no map, or lacks the key.
func valueOf(node *yaml.Node, key string) *yaml.Node {
	for _, f := range fieldsOf(node) {
		if f.key.Value == key {
			return f.value
		}
	}
	return nil
}

func isNull(node *yaml.Node) bool {
	return node == nil || node.Tag == "!!null"
}

// flowNode encodes plain data so that it prints on one line.
func flowNode(data any) (*yaml.Node, error) {
	node := &yaml.Node{}
	err := node.Encode(data)
	node.Style = yaml.FlowStyle
	return node, err
}

// oneLine prints a node without its comments.
func oneLine(node *yaml.Node) string {
	if node == nil || isNull(node) && node.Value == "" {
		return "nothing"
	}
	text, err := yaml.Marshal(bare(node))
	if err != nil {
		return node.Value
	}
	return strings.TrimSpace(string(text))
}

// bare copies a node in flow style, with no comments, anchors or aliases.
func bare(node *yaml.Node) *yaml.Node {
	node = resolve(node)
	copied := &yaml.Node{Kind: node.Kind, Tag: node.Tag, Value: node.Value, Style: node.Style}
	switch {
	case node.Kind != yaml.ScalarNode:
		copied.Style = yaml.FlowStyle
	case strings.Contains(node.Value, "\n"):
		copied.Style = yaml.DoubleQuotedStyle
	}
	for _, child := range node.Content {
		copied.Content = append(copied.Content, bare(child))
	}
	return copied
}

// eachComment visits the comments of a node and of all below it.
func eachComment(node *yaml.Node, visit func(comment *string)) {
	visit(&node.HeadComment)
	visit(&node.LineComment)
	for _, child := range node.Content {
		eachComment(child, visit)
	}
	visit(&node.FootComment)
}
