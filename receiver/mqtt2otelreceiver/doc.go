//go:generate ../../bin/tools/mdatagen metadata.yaml

// Package mqtt2otelreceiver is an OpenTelemetry Collector receiver that turns
// MQTT messages into metrics, logs and traces through rules.
package mqtt2otelreceiver
