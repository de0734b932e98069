package configyaml

import (
	"math"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configtest"
)

// fill gives every key below v a value that is not its default.
func fill(v reflect.Value, text string) {
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && field.Tag.Get("mapstructure") != "-" {
				fill(value, text)
			}
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), text)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), text)
	case reflect.Map:
		element := reflect.New(v.Type().Elem()).Elem()
		fill(element, text)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("key"), element)
	case reflect.Interface:
		v.Set(reflect.ValueOf(text))
	case reflect.String:
		v.SetString(text)
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Float64:
		v.SetFloat(math.Inf(1))
	default:
		v.SetInt(180e9)
	}
}

func TestEveryKeyReadsBackAsItWas(t *testing.T) {
	for _, text := range []string{"plain", "010", "true", "null", "2026-03-14", "a: 'b', {c} #d", " a\n b\t\u2028"} {
		var rules config.Rules
		fill(reflect.ValueOf(&rules).Elem(), text)
		printed, err := yaml.Marshal(Changed(rules, config.Default()).node)
		require.NoError(t, err)
		assert.Equal(t, rules, configtest.Rules(t, string(printed)), text)
	}
}

func TestRenderLeavesOutDefaults(t *testing.T) {
	rules := configtest.Rules(t, `
limits: {series: 5}
metrics:
  - name: r
    topics: a/b
    for_each: data
    error_handling: {retry_after: 0s}
    items: [{name: "${a}", hold: 1h, attributes: [{key: k, literal: ""}]}]
`)
	receiver := NewKeys()
	receiver.SetFromEnv("endpoint", "BROKER", "tcp://localhost:1883")
	receiver.Append(Changed(rules, config.Default()))
	receiver.Entry("metrics", 0).SetComment("One\rline.\nAnother.")
	text, err := Collector{
		Receivers: map[string]Keys{"mqtt2otel": receiver},
		Exporters: map[string]Keys{"otlp_grpc": OTLPExporter{Endpoint: "localhost:4317"}.Keys()},
		Pipelines: map[string]Pipeline{"metrics": {Receivers: []string{"mqtt2otel"}, Exporters: []string{"otlp_grpc"}}},
		Compact:   true,
	}.Render()
	require.NoError(t, err)
	assert.Equal(t, `receivers:
  mqtt2otel:
    storage: file_storage
    endpoint: ${env:BROKER:-tcp://localhost:1883}
    limits: {series: 5}
    metrics:
      # One\u000Dline.
      # Another.
      - name: r
        topics: ['a/b']
        for_each: 'data'
        items:
          - {name: '$${a}', hold: 1h, attributes: [{key: k, literal: ""}]}
        error_handling:
          retry_after: 0s
exporters:
  otlp_grpc:
    endpoint: localhost:4317
    # With no queue, a message is acknowledged only once the backend has its data. The receiver does the retries.
    sending_queue: {enabled: false}
    retry_on_failure: {enabled: false}
extensions:
  file_storage:
    directory: ${env:MQTT2OTEL_DATA:-./mqtt2otel-data}
    create_directory: true
service:
  extensions:
    - file_storage
  pipelines:
    metrics:
      receivers: [mqtt2otel]
      exporters: [otlp_grpc]
`, string(text))
}
