package hivemq

import (
	"encoding/base32"
	"encoding/xml"
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m)
}

func encodeID(text string) string {
	return strings.ToLower(base32.StdEncoding.EncodeToString([]byte(text)))
}

func explain(configs *Configs, id string) (*Identity, Origin) {
	return configs.Explain(Drop{Kind: KindConsumer, Consumer: id})
}

// entryXML is a config with one entry of an element such as mqtt-to-pubsub-mapping.
func entryXML(element, id, filter string) string {
	escape := func(text string) string {
		var out strings.Builder
		_ = xml.EscapeText(&out, []byte(text))
		return out.String()
	}
	return fmt.Sprintf("<config><%[1]ss><%[1]s><id>%[2]s</id><name>%[2]s</name><mqtt-topic-filters>"+
		"<mqtt-topic-filter>%[3]s</mqtt-topic-filter></mqtt-topic-filters></%[1]s></%[1]ss></config>", element, escape(id), escape(filter))
}

func pubSubXML(id, filter string) string { return entryXML("mqtt-to-pubsub-mapping", id, filter) }

func TestWhatAnIDAloneTells(t *testing.T) {
	mapping := Origin{PubSubOrKinesis, "mapping-01", "+/MyData/#"}
	for id, want := range map[string]Origin{
		pubSubID:                         mapping,
		strings.ToUpper(pubSubID):        mapping,
		strings.TrimRight(pubSubID, "="): mapping,
		kinesisID:                        {PubSubOrKinesis, "my-mqtt-to-kinesis-route", "mqtt/topic/a"},
		encodeID("größe|工場/#"):           {PubSubOrKinesis, "größe", "工場/#"},
		encodeID("a|b|+/c"):              {PubSubOrKinesis, "a|b", "+/c"},
		encodeID("a|b|c"):                {Extension: PubSubOrKinesis},
		"kafka-extension_mapping01":      {Kafka, "mapping01", ""},
		"kafka-extension_ü|x":            {Kafka, "ü|x", ""},
		"my-bridge-1":                    {Bridge, "my-bridge-1", ""},
		"mybridge":                       {Bridge, "mybridge", ""},
		"mfrgg":                          {Bridge, "mfrgg", ""}, // base32 of text without a bar
		"mf6gf":                          {Bridge, "mf6gf", ""}, // "a|b" but for a stray bit
		"UNKNOWN":                        {},
	} {
		identity, origin := explain(nil, id)
		assert.Equal(t, NoConfigs, identity.Status, id)
		assert.Equal(t, want, origin, id)
	}
}

func TestIDsLeadToFileAndLine(t *testing.T) {
	configs, warnings, err := LoadConfigs("testdata/extensions")
	require.NoError(t, err)
	require.Empty(t, warnings)
	for id, want := range map[string]Entry{
		pubSubID: {
			Origin: Origin{PubSub, "mapping-01", "+/MyData/#"}, Line: 11, FilterLine: 15,
			Target: "pubsub-connection connection-01",
		},
		kinesisID: {
			Origin: Origin{Kinesis, "my-mqtt-to-kinesis-route", "mqtt/topic/a"}, Line: 5, FilterLine: 10,
			Target: "region eu-central-1",
		},
		"kafka-extension_mapping01": {
			Origin: Origin{Kafka, "mapping01", ""}, Line: 11, Filters: []string{"plant/#", "fleet/+/position"},
			Target: "cluster-id cluster01",
		},
		"my-bridge-1": {Origin: Origin{Bridge, "my-bridge-1", ""}, Line: 6, Filters: []string{"alarms/#"}},
	} {
		identity, origin := explain(configs, id)
		require.Equal(t, Found, identity.Status, id)
		want.File = filepath.Join("testdata/extensions", string(want.Extension), "conf/config.xml")
		want.Type = map[Extension]string{PubSub: "mapping", Kinesis: "route", Kafka: "mapping", Bridge: "bridge"}[want.Extension]
		want.matcher = identity.Matches[0].matcher
		assert.Equal(t, want, *identity.Matches[0])
		assert.Equal(t, want.Origin, origin)
	}

	_, origin := configs.Explain(Drop{Kind: KindConsumer, Consumer: "kafka-extension_mapping01", Topic: "fleet/7/position"})
	assert.Equal(t, "fleet/+/position", origin.Filter)

	identity, origin := configs.Explain(Drop{Kind: KindClient, Consumer: "my-bridge-1"})
	assert.Nil(t, identity)
	assert.Zero(t, origin)
}

func TestConfigsSettleWhatAnIDLeavesOpen(t *testing.T) {
	configs, _ := loadFiles(t, map[string]string{
		"bars.xml":     pubSubXML("a", "b|c"),
		"bridge.xml":   entryXML("bridge", "mf6ge", ""), // base32 of "a|b"
		"pubsub.xml":   pubSubXML("twice", "t"),
		"kinesis.xml":  entryXML("mqtt-to-kinesis-route", "twice", "t"),
		"kafka.xml":    entryXML("mqtt-to-kafka-mapping", "k", "t"),
		"namesake.xml": entryXML("bridge", "kafka-extension_k", ""),
	})
	for id, want := range map[string]struct {
		Status
		Origin
	}{
		encodeID("a|b|c"):   {Found, Origin{PubSub, "a", "b|c"}},
		"mf6ge":             {Found, Origin{Bridge, "mf6ge", ""}},
		encodeID("twice|t"): {Ambiguous, Origin{PubSubOrKinesis, "twice", "t"}},
		"kafka-extension_k": {Ambiguous, Origin{}},
		"kafka-extension_K": {NotFound, Origin{Kafka, "K", ""}},
		encodeID("a|old"):   {NotFound, Origin{PubSubOrKinesis, "a", "old"}},
	} {
		identity, origin := explain(configs, id)
		assert.Equal(t, want.Status, identity.Status, id)
		assert.Equal(t, want.Origin, origin, id)
	}
	identity, _ := explain(configs, encodeID("a|old"))
	assert.Equal(t, "bars.xml", filepath.Base(identity.Nearest.File))
}

func TestDecodingUndoesEncoding(t *testing.T) {
	word := rapid.StringOfN(rapid.RuneFrom([]rune("|,=<&"), unicode.Letter, unicode.Digit, unicode.So), 1, 6, -1)
	filters := rapid.Custom(func(t *rapid.T) string {
		levels := rapid.SliceOfN(rapid.OneOf(word, rapid.SampledFrom([]string{"+", ""})), 0, 2).Draw(t, "levels")
		return strings.Join(append(levels, rapid.OneOf(word, rapid.Just("#")).Draw(t, "last")), "/")
	})
	rapid.Check(t, func(t *rapid.T) {
		entryID, filter := word.Draw(t, "id"), filters.Draw(t, "filter")
		id := encodeID(entryID + "|" + filter)
		if rapid.Bool().Draw(t, "unpadded") {
			id = strings.TrimRight(id, "=")
		}
		if rapid.Bool().Draw(t, "upper") {
			id = strings.ToUpper(id)
		}
		identity, _ := explain(nil, id)
		require.Contains(t, identity.Readings, Origin{PubSubOrKinesis, entryID, filter})

		entries, err := parseConfig([]byte(pubSubXML(entryID, filter)))
		require.NoError(t, err)
		configs := newConfigs()
		require.NoError(t, configs.add(entries[0], configFile{path: "config.xml"}))
		_, origin := explain(configs, id)
		require.Equal(t, Origin{PubSub, entryID, filter}, origin)
	})
}
