package translate

import (
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest/rewrite"
)

const (
	timestampKey = "otel_timestamp"
	// levelTable cannot be a mapping's name, since ConfigKey escapes the colon.
	levelTable   = "log:levels"
	defaultLevel = "Information"
	// noLevel turns a log off.
	noLevel = "None"
)

// levelSpellings lists the texts of each level. Any other is defaultLevel.
var levelSpellings = []struct{ level, texts string }{
	{"Trace", "T TRC TRACE"},
	{"Debug", "D DBG DEBUG"},
	{"Warning", "W WRN WARN WARNING"},
	{"Error", "E ERR ERROR"},
	{"Critical", "C CTL CRIT CRITICAL A ALT ALRT ALERT F FTL FATAL"},
}

func (b *builder) buildLog(log manifest.Log) {
	b.transform(b.subscription.transform, log.Transform)
	b.rule.Retained = "accept"
	b.rule.Scope.Name = log.CategoryName.Or("mqtt2otel")
	b.rule.Log.MinSeverity = config.Text(b.manifest.OtelConnections[b.route.connection].MinimumLogLevel.Or(defaultLevel))
	b.rule.Log.Span = b.template(log.SpanID)
	if b.rule.Log.Span != "" {
		b.rule.Log.SpanGroup = spanGroup
	}
	b.addUserProperties()

	var fields *rewrite.Fields
	var derived []keyedValue
	switch {
	case log.PayloadType.Value == "Json":
		if log.Filter.IsSet() {
			b.report.Warnf(log.Filter.Place, "has no effect, since PayloadType is Json")
		}
		fields = new(b.scope.Fields())
		derived = b.useFields(*fields, log.MessageKey.Or("otel_message"))
	case !isBlank(log.Filter.Value):
		b.rule.Log.Body = config.Expression(rewrite.Text(b.scope.Expression(log.Filter)).Expression())
	default:
		b.rule.Log.Body = config.Expression(b.scope.PayloadText().Expression())
	}
	configured := b.configuredAttributes(log.Rule)
	for _, a := range b.capture(b.overlay(slices.Concat(derived, configured))) {
		b.rule.Attributes = append(b.rule.Attributes, a.attribute())
	}

	// Text that is no level or time must not count as a failure, which would block the topic's good ones.
	b.rule.Log.Severity = config.Expression(rewrite.Literal(defaultLevel).Expression())
	if level, ok := b.anyAttribute(log.LogLevelKey.Or("otel_loglevel"), configured, fields); ok {
		known := rewrite.Call("Lookup", rewrite.Literal(levelTable), rewrite.Call("ToUpperCase", level))
		b.rule.Log.Severity = config.Expression(rewrite.Try(known, rewrite.Literal(defaultLevel)).Expression())
		b.lookups[levelTable] = levelRows()
	}
	if time, ok := b.anyAttribute(timestampKey, configured, fields); ok {
		b.rule.Timestamp.Value = config.Expression(rewrite.Try(rewrite.Time(time), rewrite.Path("received_time")).Expression())
		b.rule.Timestamp.Location = "UTC"
	}
}

func (b *builder) transform(transforms ...manifest.Text) {
	transforms = slices.DeleteFunc(transforms, func(t manifest.Text) bool { return isBlank(t.Value) })
	for i, transform := range transforms {
		b.scope = b.scope.Transform(transform, i == len(transforms)-1)
	}
	if loop := b.scope.ForEach(); loop != "" {
		b.rule.ForEach = append(b.rule.ForEach, config.Expression(loop))
	}
}

// useFields makes one field the body and the others attributes. It returns those that are listed one by one.
func (b *builder) useFields(fields rewrite.Fields, messageKey string) []keyedValue {
	key := rewrite.Literal(messageKey)
	b.rule.Where = where(rewrite.Not(fields.IsNull(key)))
	b.rule.Log.Body = config.Expression(rewrite.Try(rewrite.Text(fields.Get(key)), fields.Input).Expression())
	b.addAttributesFrom(fields.Plain(messageKey))

	var derived []keyedValue
	for _, field := range fields.Derived {
		if name, fixed := field.Key.Fixed(); !fixed {
			b.addAttributesFrom(field.Entry())
		} else if name != messageKey {
			derived = append(derived, keyedValue{key: name, value: field.Value, optional: true})
		}
	}
	return derived
}

// anyAttribute returns the value that a record's attribute has, wherever it comes from.
func (b *builder) anyAttribute(key string, configured []keyedValue, fields *rewrite.Fields) (rewrite.Value, bool) {
	var sources []rewrite.Value
	if i := slices.IndexFunc(configured, func(a keyedValue) bool { return a.key == key }); i >= 0 {
		if !configured[i].optional {
			return configured[i].value, true
		}
		sources = append(sources, configured[i].value)
	}
	if fields != nil {
		sources = append(sources, fields.Get(rewrite.Literal(key)))
	}
	if b.inherited.CreateAttributesFromUserProperties.Or(true) {
		sources = append(sources, rewrite.Path("user_properties").At(rewrite.Literal(key)))
	}
	if len(sources) == 0 {
		return rewrite.Value{}, false
	}
	return rewrite.Coalesce(sources...), true
}

func levelRows() []config.LookupEntry {
	var rows []config.LookupEntry
	for _, spelling := range levelSpellings {
		for text := range strings.FieldsSeq(spelling.texts) {
			rows = append(rows, config.LookupEntry{From: text, To: spelling.level})
		}
	}
	return rows
}

// where leaves out a condition that always holds.
func where(condition rewrite.Value) config.Expression {
	if condition.Constant() == true {
		return ""
	}
	return config.Expression(condition.Condition())
}
