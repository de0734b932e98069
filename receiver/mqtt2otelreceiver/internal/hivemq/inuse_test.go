package hivemq

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyTheConfigInUseIsBlamed(t *testing.T) {
	config := pubSubXML("a", "b")
	copies := map[string]Copy{
		"pubsub/conf/examples/config.xml":         Sample,
		"pubsub/conf/Samples/tls/config.xml":      Sample,
		"pubsub/pubsub-configuration.example.xml": Sample,
		"pubsub/conf/config - Copy.xml":           Backup,
		"pubsub/conf/config-2026-03-01.xml":       Backup,
		"pubsub.bak/conf/config.xml":              Backup,
		"second/conf/config.xml":                  "",
	}
	files := map[string]string{"sample-plant/conf/config.xml": config, "pubsub/conf/config.xml": "<c/>", "second/DISABLED": ""}
	for path := range copies {
		files[path] = config
	}
	configs, _ := loadFiles(t, files)

	identity, _ := explain(configs, encodeID("a|b"))
	require.Equal(t, Found, identity.Status)
	assert.Equal(t, "sample-plant/conf/config.xml", identity.Matches[0].File)
	passedOver := map[string]Copy{}
	for _, entry := range identity.PassedOver {
		passedOver[entry.File] = entry.Copy
	}
	assert.Equal(t, copies, passedOver)
}

func TestASampleIsBlamedOnlyIfItIsNamed(t *testing.T) {
	configs, _ := loadFiles(t, map[string]string{"conf/examples/config.xml": pubSubXML("a", "b")})
	identity, _ := explain(configs, encodeID("a|b"))
	assert.Equal(t, NotFound, identity.Status)
	assert.Nil(t, identity.Nearest)
	assert.Len(t, identity.PassedOver, 1)

	for _, root := range []string{"conf/examples", "conf/examples/config.xml"} {
		configs, _, err := LoadConfigs(root)
		require.NoError(t, err)
		identity, _ = explain(configs, encodeID("a|b"))
		assert.Equal(t, Found, identity.Status, root)
	}
}

func TestADisabledFileIsSeenFromAnyRoot(t *testing.T) {
	loadFiles(t, map[string]string{
		"new/DISABLED": "", "new/conf/config.xml": pubSubXML("a", "b"),
		"flat/DISABLED": "", "flat/pubsub-configuration.xml": pubSubXML("a", "b"),
	})
	for root, want := range map[string]string{
		"new": "new/DISABLED", "new/conf": "new/DISABLED", "new/conf/config.xml": "new/DISABLED", "flat": "flat/DISABLED",
	} {
		configs, _, err := LoadConfigs(root)
		require.NoError(t, err)
		identity, _ := explain(configs, encodeID("a|b"))
		require.Equal(t, Found, identity.Status, root)
		assert.True(t, identity.Matches[0].Disabled, root)
		assert.Equal(t, want, identity.Matches[0].DisabledBy, root)
	}
}

func TestEveryEntryThatLeavesTheBrokerIsFound(t *testing.T) {
	for _, c := range []struct {
		element, id, entryType string
		extension              Extension
	}{
		{"mqtt-to-kafka-transformer", kafkaPrefix + "a", "transformer", Kafka},
		{"mqtt-to-pubsub-transformer", encodeID("a|b"), "transformer", PubSub},
		{"mqtt-to-kinesis-transformer", encodeID("a|b"), "transformer", Kinesis},
		{"mqtt-to-mongodb-route", encodeID("a|b"), "route", "mongodb"},
	} {
		configs, _ := loadFiles(t, map[string]string{
			"out.xml": entryXML(c.element, "a", "b"),
			"in.xml":  entryXML("kafka-to-mqtt-transformer", "a", "b"),
		})
		identity, origin := explain(configs, c.id)
		require.Equal(t, Found, identity.Status, c.element)
		assert.Equal(t, c.entryType, identity.Matches[0].Type)
		assert.Equal(t, c.extension, origin.Extension)
	}
}
