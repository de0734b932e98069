package main

import (
	"encoding/base32"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

const (
	hiveMQTestdata = "../../internal/hivemq/testdata"
	hiveMQSampleID = "nvqxa4djnzts2mbrpqvs6tlzirqxiyjpem======"
)

func runHiveMQ(stdin string, args ...string) (stdout, stderr string, err error) {
	return execute(newHiveMQCommand(), stdin, args...)
}

func hiveMQClientDrop(client, topic string) string {
	return "Outgoing publish message was dropped. Receiving client: " + client + ", topic: " + topic + ", qos: 0, reason: Internal error.\n"
}

func TestHiveMQDropsReport(t *testing.T) {
	t.Chdir(hiveMQTestdata)
	for output, file := range map[string]string{"text": "report.txt", "json": "report.json"} {
		want, err := os.ReadFile(file)
		require.NoError(t, err)
		stdout, stderr, err := runHiveMQ("", "drops", "event.log", "--extensions", "extensions", "--output", output)
		require.NoError(t, err)
		assert.Equal(t, string(want), stdout)
		assert.Empty(t, stderr)
	}
}

func TestHiveMQConsumer(t *testing.T) {
	t.Chdir(hiveMQTestdata)
	twoBars := base32.StdEncoding.EncodeToString([]byte("mapping-01|a|b"))
	for id, want := range map[string][]string{
		hiveMQSampleID: {"Google Cloud Pub/Sub mapping mapping-01", "+/MyData/#", "pubsub/conf/config.xml:11 (filter on line 15)"},
		"nv4s23lror2c25dpfvvws3tfonuxgllsn52xizl4nvyxi5bporxxa2ldf5qq====": {"Amazon Kinesis route my-mqtt-to-kinesis-route", "mqtt/topic/a", "kinesis/conf/config.xml:5"},
		"kafka-extension_mapping01":                                        {"Kafka mapping mapping01", "fleet/+/position", "kafka/conf/config.xml:11"},
		"my-bridge-1":                                                      {"Bridge my-bridge-1", "bridge/conf/config.xml:6"},
		"my-bridge-2":                                                      {"No entry fits this ID", "is a guess"},
		twoBars:                                                            {"entry mapping-01|a with filter b", "config.xml:11 has that id, but not that filter"},

		hiveMQClientDrop("my-bridge-1", "t"): {"MQTT client my-bridge-1"},
	} {
		text, _, err := runHiveMQ("", "consumer", id, "--extensions", "extensions")
		require.NoError(t, err)
		for _, part := range want {
			assert.Contains(t, text, part)
		}
		asJSON, _, err := runHiveMQ("", "consumer", id, "--extensions", "extensions", "--output", "json")
		require.NoError(t, err)
		assert.NotContains(t, text+asJSON, "secret")
	}
}

func TestHiveMQConsumerWithoutConfigs(t *testing.T) {
	stdout, _, err := runHiveMQ("", "consumer", hiveMQSampleID)
	require.NoError(t, err)
	assert.Contains(t, strings.Join(strings.Fields(stdout), " "), "Pub/Sub and Kinesis IDs look alike")

	stdout, _, err = runHiveMQ("", "consumer", hiveMQSampleID, "-o", "json")
	require.NoError(t, err)
	assert.Equal(t, `["no_configs","pubsub_or_kinesis","mapping-01","+/MyData/#"]`, gjson.Get(stdout, "[status,extension,entry_id,topic_filter]").Raw)
}

func TestHiveMQConsumerWarnsAndListsEveryFit(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"a.xml": "<bridges><bridge><name>edge</name></bridge></bridges>",
		"b.xml": "<bridges>\n<password>a&secret</password>",
		"c.xml": "<bridges><bridge><enabled>false</enabled>\n<name>edge</name></bridge></bridges>",
		"d.xml": "<bridges><bridge><name>edge</name></bridge></bridges>",
	} {
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
	stdout, stderr, err := runHiveMQ("", "consumer", "edge", "--extensions", ".")
	require.NoError(t, err)
	assert.Equal(t, "Warning: b.xml: skipped: malformed XML at line 2\n", stderr)
	assert.Equal(t, `Bridge edge
   Consumer ID  edge
   Configured   2 entries fit this ID:
                a.xml:1: Bridge edge
                d.xml:1: Bridge edge
   Passed over  c.xml:2 (disabled)
`, stdout)
}

func TestHiveMQConsumerSaysThatAnExtensionIsDisabled(t *testing.T) {
	const config = "<c><mqtt-to-kafka-transformers><mqtt-to-kafka-transformer><id>t1</id>" +
		"</mqtt-to-kafka-transformer></mqtt-to-kafka-transformers></c>"
	t.Chdir(t.TempDir())
	require.NoError(t, os.CopyFS(".", fstest.MapFS{
		"kafka/DISABLED":                 {},
		"kafka/conf/config.xml":          {Data: []byte(config)},
		"kafka/conf/examples/config.xml": {Data: []byte(config)},
	}))
	stdout, _, err := runHiveMQ("", "consumer", "kafka-extension_t1", "--extensions", ".")
	require.NoError(t, err)
	assert.Equal(t, `Kafka transformer t1
   Consumer ID  kafka-extension_t1
   Configured   kafka/conf/config.xml:1 (extension disabled)
   Note         The extension is disabled by the file kafka/DISABLED. The drops are older than
                that, or come from another node.
   Passed over  kafka/conf/examples/config.xml:1 (sample)
`, stdout)
}

func TestHiveMQDropsSaysWhatItLeftOut(t *testing.T) {
	log := hiveMQClientDrop("a", "x") + hiveMQClientDrop("a", "y") + hiveMQClientDrop("b", "z") + hiveMQClientDrop("c", "z")[:60]
	stdout, _, err := runHiveMQ(log, "drops", "--top", "1", "--topics", "1")
	require.NoError(t, err)
	for _, want := range []string{
		"3 drops for 2 consumers in 4 lines",
		"skipped 1 drop line cut short or in an unknown form; the first is at standard input:4",
		"3 drops had no time", "... and 1 more topic\n", "... and 1 more consumer;",
	} {
		assert.Contains(t, stdout, want)
	}
}

func TestHiveMQDropsGivesTheSameAdviceOnce(t *testing.T) {
	stdout, _, err := runHiveMQ(hiveMQClientDrop("a", "x")+hiveMQClientDrop("b", "x"), "drops")
	require.NoError(t, err)
	assert.Equal(t, 1, strings.Count(stdout, "Look in hivemq.log"))
	assert.Contains(t, stdout, "As for number 1.")
}

func TestHiveMQReportsCannotDriveATerminal(t *testing.T) {
	const hostile = "a\x1b[2J\u009b\u202e\r\U000e0001b"
	for _, output := range []string{"text", "json"} {
		stdout, _, err := runHiveMQ(hiveMQClientDrop(hostile, hostile), "drops", "-", "--output", output)
		require.NoError(t, err)
		assert.Regexp(t, `^[ -~\n]+$`, stdout)
		if output == "json" {
			var report struct{ Consumers []struct{ Consumer string } }
			require.NoError(t, json.Unmarshal([]byte(stdout), &report))
			assert.Equal(t, hostile, report.Consumers[0].Consumer)
		}
	}
}

func TestHiveMQFileNamesCannotDriveATerminal(t *testing.T) {
	const hostile = "a\x1b[2J\n\u009b"
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile(hostile+".xml", []byte("<"), 0o600))
	for _, args := range [][]string{{"drops", hostile}, {"consumer", "x", "-e", hostile}, {"consumer", "x", "-e", "."}} {
		_, stderr, _ := runHiveMQ("", args...)
		assert.Contains(t, stderr, `a\x1b[2J\n\u009b`)
		assert.Regexp(t, `^[ -~\n]+$`, stderr)
	}
}

func TestHiveMQDropsGoesOnAfterAnUnreadableFile(t *testing.T) {
	stdout, _, err := runHiveMQ("", "drops", "absent.log", filepath.Join(hiveMQTestdata, "event.log"))
	assert.ErrorContains(t, err, "absent.log: no such file")
	assert.Contains(t, stdout, "7 drops for 4 consumers")
}

func TestHiveMQRefusals(t *testing.T) {
	for args, want := range map[string]string{
		"drop":                      `unknown command "drop"`,
		"drops .":                   "is a directory",
		"drops --output yaml":       `--output is text or json, not "yaml"`,
		"drops --top -1":            "--top",
		"consumer ,":                "neither a consumer ID",
		"consumer x -e absent/conf": "absent/conf",
	} {
		stdout, _, err := runHiveMQ("", strings.Fields(args)...)
		assert.ErrorContains(t, err, want)
		assert.Empty(t, stdout)
	}
}
