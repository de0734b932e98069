package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

// compiler holds what the rules of one configuration share.
type compiler struct {
	engine      *Engine
	expressions *expr.Compiler
	policy      config.Policy
	// sources is keyed by the decode settings that shape the tree.
	sources map[string]*source
	names   map[string]bool
	errs    []error
}

// New compiles rules. Its error lists every fault, each with its rule, item and key.
func New(cfg config.Rules, set Settings) (*Engine, error) {
	if set.Logger == nil {
		set.Logger = zap.NewNop()
	}
	e := &Engine{settings: set, limits: cfg.Limits, budget: value.NewBudget(cfg.Limits.PayloadSize)}
	e.store = series.NewStore(&e.metrics, cfg.Limits.Series, cfg.Limits.SeriesIdle)
	e.run = run{engine: e, leaves: map[leafKey]*unit{}}

	expressions, err := expr.NewCompiler(cfg)
	c := &compiler{
		engine: e, expressions: expressions,
		sources: map[string]*source{}, names: map[string]bool{}, errs: []error{cfg.Limits.Check(), err},
	}
	top := site{compiler: c}
	e.metrics.Delta = top.choice("temporality", cfg.Temporality, "cumulative", "delta") == "delta"
	c.policy = top.errorHandling(cfg.ErrorHandling, config.DefaultPolicy())
	for i := range cfg.Metrics {
		c.add(top.metricRule(i, &cfg.Metrics[i]), "metrics", set.Metrics)
	}
	for i := range cfg.Logs {
		c.add(top.logRule(i, &cfg.Logs[i]), "logs", set.Logs)
	}
	if err := errors.Join(c.errs...); err != nil {
		return nil, err
	}
	if len(c.names) == 0 {
		set.Logger.Warn("The receiver has no rules, and subscribes to nothing; add some under metrics or logs")
	}
	return e, nil
}

func (c *compiler) add(r *rule, signal string, hasPipeline bool) {
	e := c.engine
	if !hasPipeline {
		e.settings.Logger.Warn("Rule is not subscribed, because the receiver is in no pipeline of its signal",
			zap.String("rule", r.name), zap.String("signal", signal))
		return
	}
	e.rules = append(e.rules, r)
	for _, route := range r.routes {
		e.trie.Add(route.pattern.Filter, len(e.routes))
		e.routes = append(e.routes, route)
	}
	for _, it := range r.items {
		if it.keepsState() {
			e.tickAtLeastEvery(min(time.Second, e.limits.SeriesIdle))
		}
		if it.options.Hold > 0 {
			e.tickAtLeastEvery(min(it.options.Hold, it.options.HoldInterval))
		}
	}
}

func (e *Engine) tickAtLeastEvery(interval time.Duration) {
	if e.tickInterval == 0 || interval < e.tickInterval {
		e.tickInterval = interval
	}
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

// condition returns nil for a where that is not set.
func (s site) condition(source config.Expression) *expr.Condition {
	if source == "" {
		return nil
	}
	condition, err := s.expressions.Condition(source, s.scope)
	if err != nil {
		s.fault("where", "%w", err)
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
		decoder, err := decode.New(cfg, decode.Settings{MaxDepth: s.engine.limits.PayloadDepth, MaxSize: s.engine.limits.PayloadSize, Logger: s.engine.settings.Logger})
		if err != nil {
			s.check(err)
			return nil
		}
		s.sources[key] = &source{Payload: decode.Payload{Decoder: decoder, Budget: s.engine.budget}}
	}
	return s.sources[key]
}
