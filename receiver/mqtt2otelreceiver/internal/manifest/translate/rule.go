package translate

import "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"

// signal names a kind of pipeline.
type signal string

const (
	metricsSignal signal = "metrics"
	logsSignal    signal = "logs"
	tracesSignal  signal = "traces"
)

// rule is a rule of any signal while it is built. The shared keys of Log and Trace stay empty until addTo.
type rule struct {
	config.Rule
	Items []config.Item
	Log   config.LogRule
	Trace config.TraceRule
}

func (r rule) addTo(rules *config.Rules, of signal) {
	switch of {
	case metricsSignal:
		rules.Metrics = append(rules.Metrics, config.MetricRule{Rule: r.Rule, Items: r.Items})
	case logsSignal:
		r.Log.Rule = r.Rule
		rules.Logs = append(rules.Logs, r.Log)
	case tracesSignal:
		r.Trace.Rule = r.Rule
		rules.Traces = append(rules.Traces, r.Trace)
	}
}
