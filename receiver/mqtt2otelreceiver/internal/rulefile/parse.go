// Package rulefile reads rule files and the tables that rules name, and follows their changes.
package rulefile

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"go.opentelemetry.io/collector/confmap"
	"go.yaml.in/yaml/v3"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

// MaxSize bounds a rule file, at some 100,000 rules.
const MaxSize = 32 << 20

const topKeys = "any of metrics, logs, traces, lookups and tables"

// Parse reads a rule file. Paths in it become relative to the folder of name. Its errors are made of *program.Fault.
func Parse(name, content string) (program.File, error) {
	root, err := readRoot(name, content)
	if err != nil {
		return program.File{}, err
	}
	rules, err := decode(root)
	if err != nil {
		return program.File{}, locateFault(name, root, err)
	}
	resolvePaths(&rules, filepath.Dir(name))
	return program.File{
		Name:    name,
		Version: fmt.Sprintf("%x", sha256.Sum256([]byte(content))),
		Rules:   rules,
		Line:    func(path []string) int { return lineOf(root, path) },
	}, nil
}

func readRoot(name, content string) (*yaml.Node, error) {
	const empty = "the file is empty; to take its rules away, remove it or write metrics: []"
	document, err := ReadYAML(name, content)
	if err != nil {
		return nil, err
	}
	if document == nil {
		return nil, fault(name, 1, empty)
	}
	root := document.Content[0]
	if root.Kind != yaml.MappingNode {
		return nil, fault(name, root.Line, "a rule file is a map with %s", topKeys)
	}
	// A write that stalls after "metrics:" must not take the rules away.
	if !slices.ContainsFunc(childrenOf(root), func(c child) bool { return !isNull(c.value) }) {
		return nil, fault(name, root.Line, empty)
	}
	return root, nil
}

// decode reads rules as the Collector reads inline ones, except that it expands no variables and respells no names.
func decode(root *yaml.Node) (config.RuleFile, error) {
	var rules config.RuleFile
	keepSpellings(root, false)
	var raw map[string]any
	if err := root.Decode(&raw); err != nil {
		return rules, err
	}
	err := config.Unmarshal(confmap.NewFromStringMap(raw), &rules)
	for _, entries := range rules.Lookups {
		for i := range entries {
			entries[i].MayBeRespelled = false
		}
	}
	return rules, err
}

var leadingZero = regexp.MustCompile(`^[-+]?0\d`)

// keepSpellings stops YAML from reading 0102 as the octal number 66, and from respelling a name such as 1.10 or 0x1F.
// isName is true for a key, and for the values that are compared with a message's text.
func keepSpellings(node *yaml.Node, isName bool) {
	if node.Kind == yaml.ScalarNode && node.Tag != "!!merge" && node.Value != "" && (isName || leadingZero.MatchString(node.Value)) {
		node.Tag = "!!str"
	}
	for _, c := range childrenOf(node) {
		if c.key == nil {
			keepSpellings(c.value, isName)
			continue
		}
		keepSpellings(c.key, true)
		keepSpellings(c.value, c.name == "states" || c.name == "columns")
	}
}

func resolvePaths(rules *config.RuleFile, folder string) {
	resolve := func(path string) string {
		if path == "" || filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(folder, path)
	}
	for name, table := range rules.Tables {
		table.File = resolve(table.File)
		rules.Tables[name] = table
	}
	for _, rule := range rules.All() {
		decode := &rule.Decode
		decode.Schema = resolve(decode.Schema)
		decode.Extensions = resolve(decode.Extensions)
		for i, path := range decode.ImportPaths {
			decode.ImportPaths[i] = resolve(path)
		}
	}
}
