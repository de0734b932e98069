package rulefile

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

// yamlPrefix starts the YAML library's errors. Most of them have a line.
var yamlPrefix = regexp.MustCompile(`^(?:yaml: )?(?:unmarshal errors:\s+)?(?:line (\d+): )?`)

// ReadYAML returns the one document of a file that a person has typed, or nil if there is none. Its errors are a *program.Fault.
func ReadYAML(name, content string) (*yaml.Node, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return nil, fault(name, 1, "%w", err)
	}
	documents, err := decodeDocuments(text)
	switch {
	case err != nil:
		return nil, syntaxFault(name, text, err)
	case len(documents) == 0:
		return nil, nil
	case len(documents) > 1:
		return nil, fault(name, documents[1].Line, "a second YAML document starts here; put it in a file of its own")
	}
	if key := findJoinedKey(documents[0]); key != nil {
		return nil, fault(name, key.Line, "%.80q is read as a key with no value; put a space after the colon", key.Value)
	}
	return documents[0], nil
}

// decodeDocuments leaves out those that are empty.
func decodeDocuments(text string) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		document := &yaml.Node{}
		err := decoder.Decode(document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, err
		}
		if !isNull(document.Content[0]) {
			documents = append(documents, document)
		}
	}
}

func isNull(node *yaml.Node) bool { return node.Tag == "!!null" }

// syntaxFault finds the first line with which the text gives an error. The library names the start of the enclosing list or map.
func syntaxFault(name, text string, err error) error {
	lines := slices.Collect(strings.Lines(text))
	at := slices.IndexFunc(lines, func(line string) bool { return !utf8.ValidString(line) })
	if at >= 0 {
		return fault(name, at+1, "the text is not UTF-8; save the file in that encoding")
	}
	at = sort.Search(len(lines)-1, func(last int) bool {
		_, startErr := decodeDocuments(strings.Join(lines[:last+1], ""))
		return startErr != nil && startErr.Error() == err.Error()
	})
	if strings.HasPrefix(strings.TrimLeft(lines[at], " "), "\t") {
		return fault(name, at+1, "the line is indented with a tab; YAML takes only spaces")
	}
	cause := yamlPrefix.ReplaceAllString(err.Error(), "")
	return fault(name, at+1, "%s; check the indentation, brackets and quotes, and put quotes around text with any of {}[]:#*", cause)
}

// findJoinedKey finds a slip such as {unit:W}, which YAML reads as the key "unit:W".
func findJoinedKey(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.MappingNode && node.Style&yaml.FlowStyle != 0 {
		for pair := range slices.Chunk(node.Content, 2) {
			if pair[0].Style == 0 && strings.Contains(pair[0].Value, ":") && isNull(pair[1]) && pair[1].Value == "" {
				return pair[0]
			}
		}
	}
	for _, child := range node.Content {
		if key := findJoinedKey(child); key != nil {
			return key
		}
	}
	return nil
}

// DecodeFault turns an error from decoding a YAML node into a *program.Fault.
func DecodeFault(name string, err error) error {
	match := yamlPrefix.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1])
	return fault(name, max(line, 1), "%s", strings.TrimPrefix(err.Error(), match[0]))
}

func fault(name string, line int, format string, args ...any) error {
	return &program.Fault{File: name, Line: line, Err: fmt.Errorf(format, args...)}
}
