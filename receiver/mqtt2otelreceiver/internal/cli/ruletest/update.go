package ruletest

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// rewrite returns the file's text with new expectations for some cases, which are in the order of the file.
// Only the lines of their expect change. A case that is written in braces has no such lines, so then the whole file is printed anew.
func (f *file) rewrite(content string, outdated []outdatedCase) (string, error) {
	lines := strings.Split(strings.ReplaceAll(content, "\r\n", "\n"), "\n")
	isFlow := false
	for _, o := range slices.Backward(outdated) {
		expect, isNew := setField(o.node, "expect", o.newExpect())
		if o.node.Style&yaml.FlowStyle != 0 {
			isFlow = true
			continue
		}
		var err error
		lines, err = splice(lines, o.node, expect, isNew)
		if err != nil {
			return "", err
		}
	}
	text := strings.Join(lines, "\n")
	var err error
	if isFlow {
		text, err = encode(f.document)
	}
	if strings.Contains(content, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text, err
}

// outdatedCase is a case whose expectations are not met, or that has none.
type outdatedCase struct {
	*testCase
	diffs []listDiff
	notes []string
}

// newExpect keeps the entries that still hold as they are written.
func (o *outdatedCase) newExpect() *yaml.Node {
	expect := &yaml.Node{Kind: yaml.MappingNode}
	if o.expect != nil {
		expect = editable(o.node, "expect")
	}
	for _, d := range o.diffs {
		list := &yaml.Node{Kind: yaml.SequenceNode}
		if valueOf(expect, d.kind.key) != nil {
			list = editable(expect, d.kind.key)
		}
		written, _ := setField(expect, d.kind.key, list)
		d.apply(written)
	}
	if len(expect.Content) == 0 {
		setField(expect, "points", &yaml.Node{Kind: yaml.SequenceNode})
	}
	return expect
}

// editable returns the value of a key. If that is written elsewhere and only referred to, it returns a copy with the same entries.
func editable(parent *yaml.Node, key string) *yaml.Node {
	value := valueOf(parent, key)
	if slices.Contains(parent.Content, value) {
		return value
	}
	return &yaml.Node{Kind: value.Kind, Style: value.Style, Content: slices.Clone(value.Content)}
}

// apply changes a list so that it fits the results.
func (d *listDiff) apply(list field) {
	if len(list.value.Content) == 0 {
		list.value.Style = 0
		list.key.LineComment += list.value.LineComment
		list.value.LineComment = ""
	}
	var entries []*yaml.Node
	for _, want := range list.value.Content {
		r, isChanged := d.changed[want]
		switch {
		case isChanged:
			entries = append(entries, corrected(want, r))
		case slices.Contains(d.unmet, want):
			// The comments of an entry that goes move above the list.
			eachComment(want, func(comment *string) {
				list.key.HeadComment = strings.TrimSpace(list.key.HeadComment + "\n" + *comment)
			})
		default:
			entries = append(entries, want)
		}
	}
	for _, r := range d.extra {
		entries = append(entries, r.brief)
	}
	list.value.Content = entries
}

// corrected gives an entry the result's values for the fields that it has.
func corrected(want *yaml.Node, r result) *yaml.Node {
	if want.Kind == yaml.AliasNode {
		return r.brief
	}
	for _, key := range differingKeys(want, r.whole) {
		value := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Value: "null"}
		if given := valueOf(r.whole, key); given != nil {
			value = bare(given)
		}
		value.LineComment = valueOf(want, key).LineComment
		setField(want, key, value)
	}
	return want
}

// setField sets a key of a map.
func setField(parent *yaml.Node, key string, value *yaml.Node) (f field, isNew bool) {
	for pair := range slices.Chunk(parent.Content, 2) {
		if pair[0].Value == key {
			if pair[1] != value && value.LineComment == "" {
				pair[0].LineComment += pair[1].LineComment
			}
			pair[1] = value
			return field{key: pair[0], value: value}, false
		}
	}
	f = field{key: &yaml.Node{Kind: yaml.ScalarNode, Value: key}, value: value}
	parent.Content = append(parent.Content, f.key, f.value)
	return f, true
}

// splice puts the text of expect in the place of its old lines, or after the last line of its case.
func splice(lines []string, testCase *yaml.Node, expect field, isNew bool) ([]string, error) {
	indent := testCase.Content[0].Column - 1
	margin := strings.Repeat(" ", indent)
	firstMargin := margin
	var start, end int
	if isNew {
		previousKey := testCase.Content[len(testCase.Content)-4]
		start = endOfField(lines, previousKey.Line-1, indent)
		end = start
	} else {
		start = expect.key.Line - 1
		end = endOfField(lines, start, indent)
		firstMargin = lines[start][:indent] // It may hold the dash that starts the case.
	}

	// The parser also attaches comments from before and after the old lines, which stay where they are.
	old := strings.Join(lines[start:end], "\n")
	key := *expect.key
	key.HeadComment = ""
	entry := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{&key, expect.value}}
	eachComment(entry, func(comment *string) {
		isOutside := func(line string) bool { return !strings.Contains(old, line) }
		*comment = strings.Join(slices.DeleteFunc(strings.Split(*comment, "\n"), isOutside), "\n")
	})
	text, err := encode(entry)
	if err != nil {
		return nil, err
	}
	written := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i, line := range written {
		if i == 0 {
			written[i] = firstMargin + line
		} else if line != "" {
			written[i] = margin + line
		}
	}
	return slices.Replace(lines, start, end, written...), nil
}

// endOfField returns the index after the last line of a field, whose key is at lines[start] with the given indent.
func endOfField(lines []string, start, indent int) int {
	end := start + 1
	for i := end; i < len(lines); i++ {
		text := strings.TrimLeft(lines[i], " ")
		depth := len(lines[i]) - len(text)
		isComment := strings.HasPrefix(text, "#")
		switch {
		case strings.TrimSpace(text) == "", isComment && depth <= indent:
		case depth > indent, depth == indent && strings.ContainsAny(text[:1], "-]}"):
			end = i + 1
		default:
			return end
		}
	}
	return end
}

func encode(node *yaml.Node) (string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := encoder.Encode(node)
	return text.String(), err
}
