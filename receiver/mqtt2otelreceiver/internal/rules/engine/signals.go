package engine

import "go.opentelemetry.io/collector/pipeline"

// kinds has a row for the rules of each signal.
var kinds = map[pipeline.Signal]kind{
	pipeline.SignalMetrics: {format: "json", retained: "accept", compile: func(s site, r *rule, i int) emitter {
		return s.metricEmitter(r, &s.config.Metrics[i])
	}},
	pipeline.SignalTraces: {format: "json", retained: "ignore", compile: func(s site, r *rule, i int) emitter {
		return s.spanEmitter(r, &s.config.Traces[i])
	}},
	pipeline.SignalLogs: {format: "text", retained: "ignore", compile: func(s site, r *rule, i int) emitter {
		return s.logEmitter(r, &s.config.Logs[i])
	}},
}

// kind is what sets the rules of one signal apart.
type kind struct {
	// format and retained are the defaults of those keys.
	format, retained string
	// compile reads the keys that only this kind has, from the rule at an index of the signal's list.
	compile func(s site, r *rule, index int) emitter
}
