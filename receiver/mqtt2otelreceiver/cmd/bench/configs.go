package main

import (
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"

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
	receiver := r.receiver(s, t.load)
	extensions := object{}
	if t.load.hasStorage {
		extensions["file_storage"] = object{"directory": s.TempDir()}
		receiver["storage"] = "file_storage"
	}
	if r.profile && t.subject == ours {
		extensions["pprof"] = object{"endpoint": "127.0.0.1:0", "save_to_file": filepath.Join(r.dir, "cpu.pprof")}
	}
	service["extensions"] = slices.Sorted(maps.Keys(extensions))
	config := object{
		"receivers":  object{"mqtt2otel": receiver},
		"exporters":  object{"otlp_grpc": exporter},
		"extensions": extensions,
		"service":    service,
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

// receiver has the receiver's defaults, but for a limit that the held values would pass.
func (r rig) receiver(s *scope, l load) object {
	receiver := object{"endpoint": r.broker, "qos": l.qos}
	if l.rules == repeated {
		receiver["limits"] = object{"series": 2 * l.topics * len(fields)}
	}
	if !l.inFile {
		receiver["metrics"] = rulesFor(l)
		return receiver
	}
	text, err := yaml.Marshal(object{"metrics": rulesFor(l)})
	s.check(err)
	path := filepath.Join(r.dir, "rules.yaml")
	s.check(os.WriteFile(path, text, 0o644))
	receiver["rule_files"] = []string{path}
	return receiver
}
