//go:generate ../../bin/tools/mdatagen metadata.yaml

// Package mqtt2otelreceiver is an OpenTelemetry Collector receiver that turns
// MQTT messages into logs and metrics through rules.
package mqtt2otelreceiver
