package decode

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

func TestHiveMQGivesADocumentForEachDrop(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"broken.xml": "<bridges>",
		"good.xml":   "<bridges>\n<bridge><name>edge</name></bridge></bridges>",
	} {
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
	core, logs := observer.New(zap.WarnLevel)
	decoder, err := New(config.Decode{Format: "hivemq_event_log", Extensions: "."}, Settings{Logger: zap.New(core)})
	require.NoError(t, err)
	require.Equal(t, 1, logs.Len())
	assert.Equal(t, map[string]any{"path": "broken.xml", "cause": "skipped: malformed XML at line 1"}, logs.All()[0].ContextMap())

	lines := []string{
		`2026-03-14 10:26:40,123 - Outgoing publish message was dropped. Receiving consumer: edge, topic: a,"b"//c, qos: 1, reason: Internal error.`,
		"Outgoing MQTT packet was dropped. Receiving client: edge, messageType: SUBACK, reason: Maximum packet size exceeded, size: 1,310 bytes, max: 64 bytes.",
		"Outgoing publish message was dropped. Receiving consumer: kafka-extension_gone, topic: t, qos: 0, reason: Internal error.",
	}
	const others = "Client ID: edge, IP: 192.0.2.7 connected.\r\n\r\nOutgoing publish message was dropped. Receiving cli\r\n"
	assert.Empty(t, decoder.Split(others))

	parts := decoder.Split("\ufeff" + strings.Join(lines, "\r\n"+others))
	require.Len(t, parts, len(lines))
	for i, want := range []string{
		`{"time": "2026-03-14 10:26:40,123", "kind": "consumer", "consumer": "edge", "topic": "a,\"b\"//c", "qos": 1,
		  "reason": "Internal error", "reason_code": "internal_error",
		  "extension": "bridge", "entry_id": "edge", "config_status": "found", "config_file": "good.xml", "config_line": 2}`,
		`{"time": null, "kind": "client", "consumer": "edge", "topic": null, "qos": null, "packet_type": "SUBACK",
		  "reason": "Maximum packet size exceeded", "reason_code": "mqtt_packet_too_large", "size": 1310, "max": 64}`,
		`{"time": null, "kind": "consumer", "consumer": "kafka-extension_gone", "topic": "t", "qos": 0,
		  "reason": "Internal error", "reason_code": "internal_error",
		  "extension": "kafka", "entry_id": "gone", "config_status": "not_found"}`,
	} {
		assert.Equal(t, lines[i], parts[i].text)
		assert.JSONEq(t, want, parts[i].data.String())
	}
}

func TestHiveMQReadsJSONRecords(t *testing.T) {
	const line = "Outgoing publish message was dropped. Receiving shared subscription group: ingest/a/#, topic: a, qos: 1, reason: Internal error."
	const record = `{"@timestamp": "2026-03-14T09:26:40Z",` + "\n" + `"message": "` + line + `"}`
	decoder, err := New(config.Decode{Format: "hivemq_event_log"}, Settings{})
	require.NoError(t, err)
	oneLine := strings.ReplaceAll(record, "\n", "")
	for _, payload := range []string{oneLine + "\n" + oneLine, "[" + record + ",\n" + record + "]"} {
		parts := decoder.Split(payload)
		require.Len(t, parts, 2)
		assert.Equal(t, line, parts[1].text)
		assert.JSONEq(t, `{"time": "2026-03-14T09:26:40Z", "kind": "shared_group", "consumer": "ingest/a/#", "shared_group": "ingest",
			"topic_filter": "a/#", "topic": "a", "qos": 1, "reason": "Internal error", "reason_code": "internal_error"}`, parts[1].data.String())
	}
}

func TestHiveMQRefusesAMissingFolder(t *testing.T) {
	_, err := New(config.Decode{Format: "hivemq_event_log", Extensions: filepath.Join(t.TempDir(), "absent")}, Settings{})
	assert.ErrorContains(t, err, "extensions: cannot read the extension configs")
}
