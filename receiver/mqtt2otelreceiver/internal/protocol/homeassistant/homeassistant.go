// Package homeassistant reads the announcements of Home Assistant's MQTT discovery, and the states that they describe.
package homeassistant

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/discovery"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/homeassistant/jinja"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// maxDepth is far above the nesting of any announcement.
	maxDepth = 32
	// maxComponents bounds the entities of one announcement of a whole device.
	maxComponents = 2000
)

// Protocol is that of the key discovery.home_assistant.
var Protocol = discovery.Protocol{
	Name:          "home_assistant",
	DefaultPrefix: "homeassistant",
	Select:        func(d *config.Discovery) *config.ProtocolKeys { return d.HomeAssistant },
	Topics: func(prefix string) discovery.Topics {
		start := prefix + "/"
		return discovery.Topics{
			Filters:   []string{start + "+/+/config", start + "+/+/+/config"},
			Announces: func(topic string) bool { return isAnnouncement(topic, start) },
		}
	},
	NewDialect: func(prefix string) discovery.Dialect { return &dialect{start: prefix + "/"} },
}

// isAnnouncement is false for the states that some devices put under the prefix.
func isAnnouncement(topic, start string) bool {
	rest, isBelow := strings.CutPrefix(topic, start)
	if !isBelow || !strings.HasSuffix(rest, "/config") {
		return false
	}
	slashes := strings.Count(rest, "/")
	return slashes == 2 || slashes == 3
}

// dialect implements discovery.Dialect.
type dialect struct {
	// start is the prefix with its slash.
	start     string
	templates templateCache
	renderer  jinja.Renderer
}

var legalTopic = regexp.MustCompile(`^(\w+)/(?:([\w-]+)/)?([\w-]+)/config$`)

var (
	errTopic   = fmt.Errorf("%w, as by Home Assistant: the IDs in its topic may have only letters, digits, _ and -", discovery.ErrIgnored)
	errNotJSON = errors.New("the announcement is not a JSON object, so the one before it stays")
	errDevice  = errors.New("the announcement of a whole device needs components, and a device with identifiers or connections")
	errTooMany = fmt.Errorf("the announcement has more than %d components", maxComponents)
)

// Announce implements discovery.Dialect.
func (d *dialect) Announce(catalog *discovery.Catalog, msg *message.Message) error {
	payload := strings.TrimSpace(discovery.TextOf(msg.Payload))
	if payload == "" {
		catalog.Remove(msg.Topic)
		return nil
	}
	levels := legalTopic.FindStringSubmatch(strings.TrimPrefix(msg.Topic, d.start))
	if levels == nil {
		return errTopic
	}
	var document value.Document
	if document.Parse(payload, maxDepth) != nil || document.Root().Kind() != value.Map {
		return errNotJSON
	}
	root := newSettings(document.Root(), abbreviations)
	if len(root) == 0 || root.text("migrate_discovery") == "True" {
		catalog.Remove(msg.Topic)
		return nil
	}
	announced, err := d.read(levels[1], levels[2], levels[3], root)
	switch {
	case err != nil:
		return err
	case len(announced.Entities) == 0:
		catalog.Remove(msg.Topic)
		return nil
	}
	return d.put(catalog, msg.Topic, levels[3], announced)
}

func (d *dialect) read(component, nodeID, objectID string, root settings) (discovery.Announcement, error) {
	announced := discovery.Announcement{Device: readDevice(root, nodeID, objectID)}
	if component != "device" {
		entity := d.readEntity(component, objectID, root)
		// With no value and no device, there is nothing to tell of.
		if len(entity.Values) > 0 || !announced.Device.IsImplied {
			announced.Entities = []discovery.Entity{entity}
		}
		return announced, nil
	}
	components := root["components"]
	if announced.Device.IsImplied || components.Kind() != value.Map {
		return announced, errDevice
	}
	if components.Count() > maxComponents {
		return announced, errTooMany
	}
	shared := root.shared()
	for id, member := range components.DistinctMembers() {
		own := newSettings(member, abbreviations)
		// An entry with nothing but its platform removes the entity.
		if len(own) > 1 {
			own.inherit(shared)
			announced.Entities = append(announced.Entities, d.readEntity(own.text("platform"), id, own))
		}
	}
	return announced, nil
}
