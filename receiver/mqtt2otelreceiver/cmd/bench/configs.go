package main

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"

	"go.yaml.in/yaml/v3"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// telegrafConfig is Telegraf at its best for this work. Its output makes one gRPC call
// for each distinct timestamp, so without the coarse precision it makes one for each message.
func (r rig) telegrafConfig(l load) []byte {
	return fmt.Appendf(nil, `[agent]
  metric_batch_size = 1000
  metric_buffer_limit = 20000
  flush_interval = "200ms"
  omit_hostname = true
  skip_processors_after_aggregators = true

[[inputs.mqtt_consumer]]
  servers = [%q]
  topics = ["tele/+/SENSOR"]
  topic_tag = ""
  qos = %d
  client_id = "telegraf"
  persistent_session = %t
  max_undelivered_messages = 10000
  precision = "1s"
  data_format = "json"
  [[inputs.mqtt_consumer.topic_parsing]]
    topic = "tele/+/SENSOR"
    tags = "_/device/_"

[[outputs.opentelemetry]]
  service_address = %q
  compression = "none"
`, r.broker, l.qos, l.qos > 0, r.sink)
}

type object = map[string]any

func (r rig) collectorConfig(s *scope, t trial) []byte {
	exporter, err := r.exporter()
	s.check(err)
	// Self-metrics stay on, as they are by default, but on a free port.
	metrics := netip.MustParseAddrPort(testenv.FreeAddr(s))
	reader := object{"pull": object{"exporter": object{"prometheus": object{"host": metrics.Addr().String(), "port": metrics.Port()}}}}
	service := object{
		"telemetry": object{"metrics": object{"readers": []object{reader}}},
		"pipelines": object{"metrics": object{"receivers": []string{"mqtt2otel"}, "exporters": []string{"otlp_grpc"}}},
	}
	config := object{
		"receivers": object{"mqtt2otel": object{"endpoint": r.broker, "qos": t.load.qos, "metrics": rules(t)}},
		"exporters": object{"otlp_grpc": exporter},
		"service":   service,
	}
	if r.profile {
		config["extensions"] = object{"pprof": object{"endpoint": "127.0.0.1:0", "save_to_file": filepath.Join(r.dir, "cpu.pprof")}}
		service["extensions"] = []string{"pprof"}
	}
	text, err := yaml.Marshal(config)
	s.check(err)
	return text
}

// exporter is the example's, sending to the sink uncompressed as Telegraf does.
func (r rig) exporter() (object, error) {
	text, err := os.ReadFile(r.example)
	if err != nil {
		return nil, err
	}
	var example struct{ Exporters map[string]object }
	if err := yaml.Unmarshal(text, &example); err != nil {
		return nil, fmt.Errorf("%s: %w", r.example, err)
	}
	exporter := example.Exporters["otlp_grpc"]
	if exporter == nil {
		return nil, fmt.Errorf("%s has no otlp_grpc exporter", r.example)
	}
	exporter["endpoint"] = r.sink
	exporter["tls"] = object{"insecure": true}
	exporter["compression"] = "none"
	return exporter, nil
}

// rules gives the one rule that matches, after idle ones that differ from it in the last topic level only.
func rules(t trial) []object {
	var items []object
	if t.subject == flatten {
		items = []object{{"flatten": "data"}}
	} else {
		for _, path := range fields {
			items = append(items, object{"name": path[0] + "." + path[1], "value": fmt.Sprintf("data[%q][%q]", path[0], path[1])})
		}
	}
	if t.load.keepsState {
		holdAndTotal(t.subject, items)
	}
	rule := func(level string) object {
		return object{"name": level, "topics": []string{"tele/{device}/" + level}, "items": items}
	}
	var all []object
	for n := range t.load.idleRules {
		all = append(all, rule(fmt.Sprint("IDLE", n)))
	}
	return append(all, rule("SENSOR"))
}

// holdAndTotal holds every reading, and makes a total of the first.
func holdAndTotal(form subject, items []object) {
	for _, item := range items {
		item["hold"] = "15m"
	}
	if form == flatten {
		items[0]["overrides"] = []object{{"where": `item.name == "ENERGY.Total"`, "type": "total"}}
	} else {
		items[0]["type"] = "total"
	}
}
