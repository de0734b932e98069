// Package homie reads devices that follow the Homie convention, in its versions 3, 4 and 5.
package homie

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/discovery"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// Protocol is that of the key discovery.homie.
var Protocol = discovery.Protocol{
	Name:          "homie",
	DefaultPrefix: "homie",
	Select:        func(d *config.Discovery) *config.ProtocolKeys { return d.Homie },
	Topics: func(prefix string) discovery.Topics {
		start := prefix + "/"
		return discovery.Topics{
			Filters:   []string{start + "#"},
			Announces: func(topic string) bool { return strings.HasPrefix(topic, start) && isAttribute(topic[len(start):]) },
			Values:    start,
		}
	},
	NewDialect: func(prefix string) discovery.Dialect { return dialect{start: prefix + "/"} },
}

// isAttribute reports whether a topic, without the prefix, describes something and is not a value.
func isAttribute(rest string) bool { return strings.Contains(rest, "/$") }

// dialect implements discovery.Dialect.
type dialect struct {
	// start is the prefix with its slash.
	start string
}

// Announce implements discovery.Dialect.
func (d dialect) Announce(catalog *discovery.Catalog, msg *message.Message) error {
	payload := strings.TrimSpace(discovery.TextOf(msg.Payload))
	id, key, _ := strings.Cut(msg.Topic[len(d.start):], "/")
	if strings.HasSuffix(msg.Topic, "/$state") {
		catalog.Keep(msg)
	}
	if levels := strings.Split(key, "/"); id == "5" && len(levels) == 2 {
		return describedDevice{catalog: catalog, start: d.start + "5/", id: levels[0]}.take(levels[1], payload)
	}
	return spreadDevice{catalog: catalog, topic: d.start + id, id: id}.take(key, payload)
}

// property is what either version says of one.
type property struct {
	Name, Datatype, Unit, Format string
}

// entity returns false for a property that gives no metric.
func (p property) entity(deviceTopic, node, id string) (e discovery.Entity, gives bool) {
	v := discovery.Value{Source: discovery.Source{Topic: deviceTopic + "/" + node + "/" + id, Format: discovery.Format{Kind: p.Datatype}}}
	typ := discovery.Gauge
	switch p.Datatype {
	case "integer", "float":
	case "boolean":
		p.Unit = ""
	case "duration":
		p.Unit = "s"
	case "enum":
		typ = discovery.State
		v.States = discovery.States(strings.Split(p.Format, ","))
	default:
		return e, false
	}
	if p.Unit == "#" {
		// The convention's sign for a count.
		p.Unit = ""
	}
	stem := discovery.Stem(id)
	v.Metric = discovery.NewMetric("homie", stem, p.Unit, typ, discovery.Gauge)
	e = discovery.Entity{ID: discovery.NameOf(node + "/" + id), Name: discovery.NameOf(p.Name), Component: p.Datatype}
	e.Values = []discovery.Value{v}
	return e, stem != "" && (typ != discovery.State || len(v.States) > 0)
}

// stateKind is the format of $state. That of a property is its datatype.
const stateKind = "$state"

func stateOf(deviceTopic string) discovery.Source {
	return discovery.Source{Topic: deviceTopic + "/$state", Format: discovery.Format{Kind: stateKind}}
}

// NewReader implements discovery.Dialect.
func (dialect) NewReader(format discovery.Format) (discovery.Reader, error) {
	read := discovery.Number
	switch format.Kind {
	case stateKind:
		// A sleeping device has said that it will be back, so its values still stand.
		read = oneOf([]string{"init", "ready", "sleeping", "alert"}, []string{"disconnected", "lost"})
	case "boolean":
		read = oneOf([]string{"true"}, []string{"false"})
	case "duration":
		read = readDuration
	case "enum":
		read = readEnum
	}
	return func(p *discovery.Payload) (value.Value, error) {
		text := strings.TrimSpace(p.Text())
		if text == "" {
			// The retained value is cleared.
			return value.NewNull(), nil
		}
		return read(text)
	}, nil
}

//nolint:unparam // It has the form of the other readers.
func readEnum(text string) (value.Value, error) { return value.NewText(text), nil }

func oneOf(yes, no []string) func(string) (value.Value, error) {
	return func(text string) (value.Value, error) {
		if !slices.Contains(yes, text) && !slices.Contains(no, text) {
			return value.Value{}, nil
		}
		return value.NewBool(slices.Contains(yes, text)), nil
	}
}

var durationPattern = regexp.MustCompile(`^PT(?:(\d{1,15})H)?(?:(\d{1,15})M)?(?:(\d{1,15}(?:\.\d+)?)S)?$`)

// readDuration gives the seconds of a text such as PT12H5M46S.
func readDuration(text string) (value.Value, error) {
	parts := durationPattern.FindStringSubmatch(text)
	if parts == nil || text == "PT" {
		return value.Value{}, discovery.ErrNotNumeric
	}
	var seconds float64
	for _, part := range parts[1:] {
		count, _ := strconv.ParseFloat(part, 64) // A part that is left out is 0.
		seconds = 60*seconds + count
	}
	return value.NewDouble(seconds), nil
}
