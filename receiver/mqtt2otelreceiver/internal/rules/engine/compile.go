package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pipeline"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// compiler holds what the rules of one configuration share.
type compiler struct {
	engine      *Engine
	config      *config.Rules
	network     *network
	expressions *expr.Compiler
	policy      config.Policy
	isDelta     bool
	maker       *pointMaker
	// sources is keyed by the decode settings that shape the tree.
	sources map[string]*source
	names   map[string]bool
	encoded map[pipeline.Signal]*output.Encoded
	errs    []error
}

// New compiles rules. Its error lists every fault, each with its rule, item and key.
func New(cfg config.Rules, set Settings) (*Engine, error) {
	if set.Logger == nil {
		set.Logger = zap.NewNop()
	}
	e := &Engine{settings: set, limits: cfg.Limits, journals: output.NewJournals()}
	e.run = run{tally: tally{settings: &e.settings}, limits: &e.limits, budget: value.NewBudget(cfg.Limits.PayloadSize)}

	expressions, err := expr.NewCompiler(cfg)
	c := &compiler{
		engine: e, config: &cfg, network: &network{}, expressions: expressions, maker: &pointMaker{run: &e.run},
		sources: map[string]*source{}, names: map[string]bool{}, encoded: map[pipeline.Signal]*output.Encoded{},
		errs: []error{cfg.Limits.Check(), err},
	}
	top := site{compiler: c}
	c.isDelta = top.choice("temporality", cfg.Temporality, "cumulative", "delta") == "delta"
	e.store = series.NewStore(e.journals, series.Settings{Limit: cfg.Limits.Series, Idle: cfg.Limits.SeriesIdle, Delta: c.isDelta})
	c.maker.store = e.store
	c.policy = top.errorHandling(cfg.ErrorHandling, config.DefaultPolicy())
	counts := map[pipeline.Signal]int{}
	for signal, rule := range cfg.All() {
		c.add(top.rule(*rule, signal, counts[signal]))
		counts[signal]++
	}
	top.connectNetwork()
	if err := errors.Join(c.errs...); err != nil {
		return nil, err
	}
	if len(c.names) == 0 {
		set.Logger.Warn("The receiver has no rules, and subscribes to nothing; add some under metrics, logs or traces")
	}
	return e, nil
}

func (c *compiler) add(r *rule) {
	e := c.engine
	if !e.settings.serves(r.stats.Signal) {
		e.settings.Logger.Warn("Rule is not subscribed, because the receiver is in no pipeline of its signal",
			zap.String("rule", r.name), zap.Stringer("signal", r.stats.Signal))
		return
	}
	e.rules = append(e.rules, r)
	for _, route := range r.routes {
		e.trie.Add(route.pattern.Filter, len(e.routes))
		e.routes = append(e.routes, route)
	}
	e.tickInterval = sooner(e.tickInterval, r.tickInterval)
}

// sooner returns the shorter of two intervals, of which 0 is none.
func sooner(a, b time.Duration) time.Duration {
	if a == 0 || b == 0 {
		return a + b
	}
	return min(a, b)
}

// site is a place in the config. Its methods note faults and go on, so that one run finds them all.
type site struct {
	*compiler
	// path is put before the key in errors.
	path  string
	scope expr.Scope
}

func (s site) within(path string) site {
	s.path += path
	return s
}

func (s site) fault(key, format string, args ...any) {
	s.errs = append(s.errs, fmt.Errorf("%s%s: %w", s.path, key, fmt.Errorf(format, args...)))
}

// check notes an error that starts with its key.
func (s site) check(err error) {
	if err != nil {
		s.errs = append(s.errs, fmt.Errorf("%s%w", s.path, err))
	}
}

// choice returns a value that is one of choices, of which the first is the default.
func (s site) choice(key, value string, choices ...string) string {
	if slices.Contains(choices, value) {
		return value
	}
	if value != "" {
		s.fault(key, "%q is not one of %s", value, strings.Join(choices, ", "))
	}
	return choices[0]
}

// expression returns nil for a key that is not set.
func (s site) expression(key string, source config.Expression) *expr.Expression {
	if source == "" {
		return nil
	}
	x, err := s.expressions.Expression(source, s.scope)
	if err != nil {
		s.fault(key, "%w", err)
	}
	return x
}

// condition returns nil for a key that is not set.
func (s site) condition(key string, source config.Expression) *expr.Condition {
	if source == "" {
		return nil
	}
	condition, err := s.expressions.Condition(source, s.scope)
	if err != nil {
		s.fault(key, "%w", err)
	}
	return condition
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

func (s site) source(cfg config.Decode) *source {
	cfg.Optional, cfg.DecimalSeparator, cfg.GroupSeparator = false, "", ""
	key := fmt.Sprintf("%#v", cfg)
	if s.sources[key] == nil {
		decoder, err := decode.New(cfg, decode.Settings{
			MaxDepth: s.engine.limits.PayloadDepth, MaxSize: s.engine.limits.PayloadSize, Logger: s.engine.settings.Logger, Sparkplug: s.network.document,
		})
		if err != nil {
			s.check(err)
			return nil
		}
		s.sources[key] = &source{Payload: decode.Payload{Decoder: decoder, Budget: s.engine.run.budget}}
	}
	return s.sources[key]
}
