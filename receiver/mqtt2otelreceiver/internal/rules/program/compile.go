package program

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pipeline"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// Settings is what the compiler needs beside the rules.
type Settings struct {
	// Files have rules beside the inline ones.
	Files []File
	// OpenTable, if set, reads the files that tables name.
	OpenTable OpenTable
	// Protocols lists those that rules may read.
	Protocols []protocol.Protocol
	// RecordFormats lists the formats that rules may read beside those of package decode.
	RecordFormats []decode.RecordFormat
	// Locate, if set, forbids or redirects the files that formats read.
	Locate decode.Locator
	// HasPipeline, if set, says which signals have one. Rules of the others are checked and left out.
	HasPipeline func(pipeline.Signal) bool
	// Subscriptions are the receiver's, if it does not derive them from the rules.
	Subscriptions []string
	// Extensions, if set, returns those of the running Collector.
	Extensions func() map[component.ID]component.Component
	// Logger, if set, takes warnings about the configuration.
	Logger *zap.Logger
	// Deadline, if set, is when Compile gives up, with ErrDeadline.
	Deadline time.Time
}

// ErrDeadline is the error of a Compile that has passed its deadline.
var ErrDeadline = errors.New("the rules take too long to compile")

func (s *Settings) isLate() bool { return !s.Deadline.IsZero() && time.Now().After(s.Deadline) }

func (s *Settings) serves(signal pipeline.Signal) bool {
	return s.HasPipeline == nil || s.HasPipeline(signal)
}

// compiler holds what the rules of one configuration share.
type compiler struct {
	settings Settings
	config   *config.Rules
	program  *Program
	// units starts with the inline rules.
	units  []*unit
	policy config.Policy
	// protocols has an entry for each of settings.Protocols.
	protocols []*Protocol
	// decoders maps decode settings to an index of Program.Decoders.
	decoders map[string]int
	patterns map[string]topic.Pattern
	// ruleNames holds the unit of each rule.
	ruleNames map[string]*unit
	errs      []error
}

// Compile compiles rules. Its error lists every fault, each with its rule, item and key.
func Compile(cfg config.Rules, set Settings) (*Program, error) {
	if set.Logger == nil {
		set.Logger = zap.NewNop()
	}
	c := &compiler{
		settings:  set,
		config:    &cfg,
		program:   &Program{Limits: cfg.Limits},
		decoders:  map[string]int{},
		patterns:  map[string]topic.Pattern{},
		ruleNames: map[string]*unit{},
		errs:      []error{cfg.Limits.Check()},
	}
	c.addProtocols()
	for _, file := range slices.Concat([]File{{Rules: cfg.Inline()}}, set.Files) {
		c.units = append(c.units, c.newUnit(file))
	}
	top := site{compiler: c, unit: c.units[0]}
	c.program.Delta = top.choice("temporality", cfg.Temporality, "cumulative", "delta") == "delta"
	c.policy = top.errorHandling(cfg.ErrorHandling, config.DefaultPolicy())
	var files []*config.RuleFile
	for _, u := range c.units {
		site{compiler: c, unit: u}.defineTables()
		files = append(files, new(u.Rules))
	}
	for i, u := range c.units {
		site{compiler: c, unit: u}.rules(&written{own: files[i], all: files})
	}
	if set.isLate() {
		return nil, ErrDeadline
	}
	c.planProtocols()
	c.divide()
	if err := errors.Join(c.errs...); err != nil {
		return nil, err
	}
	if len(c.ruleNames) == 0 {
		set.Logger.Warn("The receiver has no rules, and subscribes to nothing; add some under metrics, logs, traces, rule_files or profiles")
	}
	return c.program, nil
}

func (c *compiler) newUnit(file File) *unit {
	u := &unit{File: file}
	u.expressions = expr.NewCompiler(func(name string) (expr.Table, error) {
		found, err := c.findTable(u, name)
		if err != nil {
			return expr.Table{}, err
		}
		return found.Table, nil
	}, c.config.Limits.PayloadDepth)
	return u
}

func (s site) rules(place *written) {
	counts := map[pipeline.Signal]int{}
	for signal, rule := range s.Rules.All() {
		if s.settings.isLate() {
			return
		}
		r, routes := s.rule(*rule, signal, counts[signal])
		r.written = place
		s.add(r, routes)
		counts[signal]++
	}
}

func (c *compiler) add(r *Rule, routes []Route) {
	if r.Feed == nil && !c.settings.serves(r.Signal) {
		if !r.IsOfProfile {
			c.settings.Logger.Warn("Rule is not subscribed, because the receiver is in no pipeline of its signal",
				zap.String("rule", r.Name), zap.Stringer("signal", r.Signal))
		}
		return
	}
	p := c.program
	for _, route := range routes {
		route.Rule = len(p.Rules)
		p.trie.Add(route.Pattern.Filter, len(p.Routes))
		p.Routes = append(p.Routes, route)
	}
	p.Rules = append(p.Rules, r)
	p.TickInterval = sooner(p.TickInterval, r.tickInterval)
}

// sooner returns the shorter of two intervals, of which 0 is none.
func sooner(a, b time.Duration) time.Duration {
	if a == 0 || b == 0 {
		return a + b
	}
	return min(a, b)
}

func (s site) errorHandling(cfg config.ErrorHandling, base config.Policy) config.Policy {
	s = s.within("error_handling.")
	if config.Or(cfg.BlockedTopicLimit, 0) < 0 {
		s.fault("blocked_topic_limit", "must not be negative")
	}
	if config.Or(cfg.FailuresBeforeBlock, 1) < 1 {
		s.fault("failures_before_block", "must be at least 1; to never block, set block_topics: false")
	}
	s.check(config.CheckDuration("retry_after", config.Or(cfg.RetryAfter, 0)))
	return cfg.Over(base)
}

// ruleSite returns the place of a rule, and checks that its name is its own.
func (s site) ruleSite(name string, signal pipeline.Signal, index int) site {
	path := []string{signal.String(), strconv.Itoa(index)}
	if name == "" {
		s = s.entry(fmt.Sprintf("%s[%d]", signal, index), path...)
		s.fault("name", "is required")
		return s
	}
	s = s.entry(fmt.Sprintf("rule %q", name), path...)
	s.claimRuleName(name)
	return s
}

func (s site) claimRuleName(name string) {
	switch owner := s.ruleNames[name]; owner {
	case nil:
		s.ruleNames[name] = s.unit
	case s.unit:
		s.fault("name", "is used by another rule")
	default:
		s.fault("name", "is used by another rule, in %s", owner.describe())
	}
}
