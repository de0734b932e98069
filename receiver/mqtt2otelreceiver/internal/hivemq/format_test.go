package hivemq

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
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// split returns the lines and the documents of a payload.
func split(t *testing.T, cfg config.Decode, logger *zap.Logger, payload string) (lines, documents []string) {
	t.Helper()
	splitter, err := NewSplitter(cfg, logger)
	require.NoError(t, err)
	require.NoError(t, splitter(payload, value.NewBudget(1<<20), func(line string, data value.Value) {
		lines = append(lines, line)
		documents = append(documents, data.String())
	}))
	return lines, documents
}

func TestTheFormatGivesADocumentForEachDrop(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"broken.xml": "<bridges>",
		"good.xml":   "<bridges>\n<bridge><name>edge</name></bridge></bridges>",
		"DISABLED":   "",
	} {
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
	core, logs := observer.New(zap.WarnLevel)

	lines := []string{
		`2026-03-14 10:26:40,123 - Outgoing publish message was dropped. Receiving consumer: edge, topic: a,"b"//c, qos: 1, reason: Internal error.`,
		"Outgoing MQTT packet was dropped. Receiving client: edge, messageType: SUBACK, reason: Maximum packet size exceeded, size: 1,310 bytes, max: 64 bytes.",
		"Outgoing publish message was dropped. Receiving consumer: kafka-extension_gone, topic: t, qos: 0, reason: Internal error.",
	}
	const others = "Client ID: edge, IP: 192.0.2.7 connected.\r\n\r\nOutgoing publish message was dropped. Receiving cli\r\n"
	got, documents := split(t, config.Decode{Extensions: "."}, zap.New(core), others+strings.Join(lines, "\r\n"+others))
	require.Equal(t, lines, got)
	require.Equal(t, 1, logs.Len())
	assert.Equal(t, map[string]any{"path": "broken.xml", "cause": "skipped: malformed XML at line 1"}, logs.All()[0].ContextMap())
	for i, want := range []string{
		`{"time": "2026-03-14 10:26:40,123", "kind": "consumer", "consumer": "edge", "topic": "a,\"b\"//c", "qos": 1,
		  "reason": "Internal error", "reason_code": "internal_error",
		  "extension": "bridge", "entry_id": "edge", "config_status": "found", "config_file": "good.xml", "config_line": 2,
		  "config_disabled": true}`,
		`{"time": null, "kind": "client", "consumer": "edge", "topic": null, "qos": null, "packet_type": "SUBACK",
		  "reason": "Maximum packet size exceeded", "reason_code": "mqtt_packet_too_large", "size": 1310, "max": 64}`,
		`{"time": null, "kind": "consumer", "consumer": "kafka-extension_gone", "topic": "t", "qos": 0,
		  "reason": "Internal error", "reason_code": "internal_error",
		  "extension": "kafka", "entry_id": "gone", "config_status": "not_found"}`,
	} {
		assert.JSONEq(t, want, documents[i])
	}
}

func TestTheFormatReadsJSONRecords(t *testing.T) {
	const line = "Outgoing publish message was dropped. Receiving shared subscription group: ingest/a/#, topic: a, qos: 1, reason: Internal error."
	const record = `{"@timestamp": "2026-03-14T09:26:40Z",` + "\n" + `"message": "` + line + `"}`
	oneLine := strings.ReplaceAll(record, "\n", "")
	for _, payload := range []string{oneLine + "\n" + oneLine, "[" + record + ",\n" + record + "]"} {
		lines, documents := split(t, config.Decode{}, nil, payload)
		require.Equal(t, []string{line, line}, lines)
		assert.JSONEq(t, `{"time": "2026-03-14T09:26:40Z", "kind": "shared_group", "consumer": "ingest/a/#", "shared_group": "ingest",
			"topic_filter": "a/#", "topic": "a", "qos": 1, "reason": "Internal error", "reason_code": "internal_error"}`, documents[1])
	}
}

func TestTheFormatRefusesAMissingFolder(t *testing.T) {
	_, err := NewSplitter(config.Decode{Extensions: filepath.Join(t.TempDir(), "absent")}, nil)
	assert.ErrorContains(t, err, "extensions: cannot read the extension configs")
}
