package configyaml

import (
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

// RenderRuleFile prints a rule file. An item that fits on a line gets one.
func RenderRuleFile(file config.RuleFile) (string, error) {
	root := valueNode(reflect.ValueOf(file))
	compact(root)
	forRuleFile(root)
	return render(root)
}

// RenderRuleFile prints the keys as a rule file, between two comments that may be empty. Each item gets one line.
func (k Keys) RenderRuleFile(header, footer string) (string, error) {
	forRuleFile(k.node)
	compact(k.node)
	return render(&yaml.Node{
		Kind:        yaml.DocumentNode,
		Content:     []*yaml.Node{k.node},
		HeadComment: comment(header),
		FootComment: comment(footer),
	})
}

// RenderItem prints an item on one line, as a rule file has it.
func RenderItem(item config.Item) (string, error) {
	node := valueNode(reflect.ValueOf(item))
	forRuleFile(node)
	node.Style = yaml.FlowStyle
	text, err := render(node)
	return strings.TrimSpace(text), err
}

// maxFlowWidth is about the most characters of keys and values that stand on one line.
const maxFlowWidth = 60

// forRuleFile undoes the escapes of textNode, since $ is plain text in a rule file, and breaks long maps into lines.
// It returns the width of the node's text.
func forRuleFile(node *yaml.Node) (width int) {
	node.Value = strings.ReplaceAll(node.Value, "$$", "$")
	width = len(node.Value)
	for _, child := range node.Content {
		width += forRuleFile(child)
	}
	if node.Kind == yaml.MappingNode && width > maxFlowWidth {
		node.Style = 0
	}
	return width
}
