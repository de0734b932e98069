// Package ruletest runs the test cases of rules, and writes their expectations.
package ruletest

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/explain"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rulefile"
)

// Source says where a file's rules come from. One of the lists is set.
type Source struct {
	// Configs holds URIs as the Collector's --config takes them.
	Configs   []string
	RuleFiles []string
}

// file is a parsed test file.
type file struct {
	path     string
	document *yaml.Node
	source   Source
	cases    []testCase
}

type testCase struct {
	name     string
	node     *yaml.Node
	messages []message.Message
	// expect is nil if the case expects nothing yet.
	expect *yaml.Node
}

func parse(path, content string) (*file, error) {
	document, err := rulefile.ReadYAML(path, content)
	if err != nil {
		return nil, err
	}
	if document == nil {
		return nil, fmt.Errorf("%s: the file has no cases", path)
	}
	// Decoding refuses repeated keys, and aliases that loop or expand without bound.
	if err := document.Decode(new(any)); err != nil {
		return nil, rulefile.DecodeFault(path, err)
	}
	f := &file{path: path, document: document}
	root := document.Content[0]
	if err := f.checkKeys(root, "a test file", "config", "rule_files", "tests"); err != nil {
		return nil, err
	}
	if err := f.parseSource(root); err != nil {
		return nil, err
	}
	tests := valueOf(root, "tests")
	if tests == nil || tests.Kind != yaml.SequenceNode || len(tests.Content) == 0 {
		return nil, f.errorAt(root, "the file has no cases; tests must be a list of them")
	}
	for i, node := range tests.Content {
		c, err := f.parseCase(resolve(node), i+1)
		if err != nil {
			return nil, err
		}
		f.cases = append(f.cases, c)
	}
	return f, nil
}

func (f *file) parseSource(root *yaml.Node) error {
	configs, err := f.texts(root, "config")
	if err != nil {
		return err
	}
	ruleFiles, err := f.texts(root, "rule_files")
	if err != nil {
		return err
	}
	if (len(configs) == 0) == (len(ruleFiles) == 0) {
		return f.errorAt(root, "name the rules to test with either config or rule_files")
	}
	for _, uri := range configs {
		f.source.Configs = append(f.source.Configs, f.resolveURI(uri))
	}
	for _, path := range ruleFiles {
		f.source.RuleFiles = append(f.source.RuleFiles, f.resolvePath(path))
	}
	return nil
}

// texts reads a list, for which a lone scalar stands for one entry.
func (f *file) texts(parent *yaml.Node, key string) ([]string, error) {
	node := valueOf(parent, key)
	if isNull(node) {
		return nil, nil
	}
	if node.Kind == yaml.ScalarNode {
		return []string{node.Value}, nil
	}
	var texts []string
	if node.Decode(&texts) != nil {
		return nil, f.errorAt(node, "%s must be text or a list of texts", key)
	}
	return texts, nil
}

func (f *file) resolveURI(uri string) string {
	scheme, rest, _ := strings.Cut(uri, ":")
	switch scheme {
	case "env", "yaml":
		return uri
	case "file", "mqtt2otel":
		return scheme + ":" + f.resolvePath(rest)
	}
	return "file:" + f.resolvePath(uri)
}

func (f *file) resolvePath(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(f.path), path)
}

func (f *file) parseCase(node *yaml.Node, number int) (testCase, error) {
	c := testCase{name: fmt.Sprint("case ", number), node: node}
	err := f.checkKeys(node, "a case", "name", "messages", "expect")
	if err != nil {
		return c, err
	}
	if name := valueOf(node, "name"); !isNull(name) {
		c.name = name.Value
	}
	c.messages, err = f.parseMessages(node)
	if err != nil {
		return c, err
	}
	expect := valueOf(node, "expect")
	if isNull(expect) || expect.Kind == yaml.MappingNode && len(expect.Content) == 0 {
		return c, nil
	}
	c.expect = expect
	return c, f.checkExpect(expect)
}

func (f *file) checkExpect(expect *yaml.Node) error {
	if err := f.checkKeys(expect, "expect", keysOf(reflect.TypeFor[explain.Outputs]())...); err != nil {
		return err
	}
	for _, kind := range listKinds {
		list := valueOf(expect, kind.key)
		if list == nil {
			continue
		}
		if list.Kind != yaml.SequenceNode {
			return f.errorAt(list, "%s must be a list; write [] for none", kind.key)
		}
		for _, entry := range list.Content {
			if err := f.checkKeys(resolve(entry), "a "+kind.noun, kind.fields...); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkKeys refuses a node that is no map, or has a key that is not known.
func (f *file) checkKeys(node *yaml.Node, what string, known ...string) error {
	if node.Kind != yaml.MappingNode {
		return f.errorAt(node, "%s must be a map with any of %s", what, strings.Join(known, ", "))
	}
	for _, field := range fieldsOf(node) {
		if !slices.Contains(known, field.key.Value) {
			return f.errorAt(field.key, "unknown key %q; %s takes %s", field.key.Value, what, strings.Join(known, ", "))
		}
	}
	return nil
}

func (f *file) errorAt(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", f.path, node.Line, fmt.Sprintf(format, args...))
}

// keysOf lists the YAML keys of a struct.
func keysOf(t reflect.Type) []string {
	var keys []string
	for field := range t.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if key != "" && key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}
