package workbench

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rulefile"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

// fileName is what the rules of a try are called in its test case.
const fileName = "rules.yaml"

// The limits of the rules of a try, with each YAML alias counted as what it stands for.
// Reading YAML cannot be stopped at a deadline, so these bound its time.
const (
	maxRulesSize = 256 << 10
	maxNodes     = 5000
	maxEntries   = 1000
	maxDepth     = 24
)

const maxErrors = 50

var errNoFiles = errors.New("files cannot be read here")

type tryError struct {
	// Line is left out for an error that has none.
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
}

// compile gives the rules the limits and the error handling of the running receiver, and nothing else of it.
func compile(text string, running config.Rules, deadline time.Time) (*program.Program, []tryError) {
	file, err := rulefile.Parse(fileName, text)
	if err != nil {
		return nil, listErrors(err)
	}
	cfg := config.Default()
	cfg.Limits = running.Limits
	// These two bound the time of the one rule that may be at work when the deadline passes.
	cfg.Limits.PayloadSize = min(cfg.Limits.PayloadSize, config.Default().Limits.PayloadSize)
	cfg.Limits.RecordsPerMessage = min(cfg.Limits.RecordsPerMessage, config.Default().Limits.RecordsPerMessage)
	cfg.ErrorHandling = running.ErrorHandling
	cfg.Temporality = running.Temporality
	compiled, err := builtin.Compile(cfg, program.Settings{
		Files:    []program.File{file},
		Locate:   func(string) (string, error) { return "", errNoFiles },
		Deadline: deadline,
	})
	if errors.Is(err, program.ErrDeadline) {
		return nil, []tryError{{Message: fmt.Sprintf("the try was stopped, since its rules take over %s to compile; send fewer", tryTime)}}
	}
	if err != nil {
		return nil, listErrors(err)
	}
	return compiled, nil
}

func listErrors(err error) []tryError {
	var list []tryError
	causes := program.Causes(err)
	for _, cause := range causes[:min(len(causes), maxErrors)] {
		if fault, hasLine := errors.AsType[*program.Fault](cause); hasLine {
			list = append(list, tryError{Line: fault.Line, Message: fault.Err.Error()})
		} else {
			list = append(list, tryError{Message: cause.Error()})
		}
	}
	return list
}

// checkSize refuses rules that are too large. It leaves text that is no YAML to compile, whose error has the line.
func checkSize(text string) error {
	var root yaml.Node
	var size yamlSize
	if len(text) <= maxRulesSize && (yaml.Unmarshal([]byte(text), &root) != nil || size.add(&root, 0)) {
		return nil
	}
	const format = "the rules are too large to try: the limits are %d KiB, %d keys and values, %d entries in a list or a map, and %d levels"
	return refuse(http.StatusRequestEntityTooLarge, format, maxRulesSize>>10, maxNodes, maxEntries, maxDepth)
}

type yamlSize struct {
	nodes, bytes int
}

// add reports whether the size is still within the limits.
func (s *yamlSize) add(node *yaml.Node, depth int) bool {
	if node.Alias != nil {
		node = node.Alias
	}
	s.nodes++
	s.bytes += len(node.Value)
	entries := len(node.Content)
	if node.Kind == yaml.MappingNode {
		entries /= 2
	}
	if s.nodes > maxNodes || s.bytes > maxRulesSize || entries > maxEntries || depth > maxDepth {
		return false
	}
	for _, child := range node.Content {
		if !s.add(child, depth+1) {
			return false
		}
	}
	return true
}
