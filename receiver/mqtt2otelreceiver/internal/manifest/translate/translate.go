// Package translate turns a manifest into the Collector's ordinary config.
package translate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configyaml"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/metadata"
)

// defaultVersion is that of a service or a scope that names none.
const defaultVersion = "1.0.0"

// Config is a Collector config whose receivers are known to be valid.
type Config struct {
	YAML         []byte
	certificates []certificates
}

type translator struct {
	manifest *manifest.Manifest
	legacy   bool
	report   *manifest.Report

	out          configyaml.Collector
	certificates []certificates
	// brokerNames and connectionNames are the parts of component IDs. An only one is empty.
	brokerNames, connectionNames []string
	// receiverIDs and exporterIDs hold the components made so far.
	receiverIDs map[route]string
	exporterIDs map[int]string
	// filters has those of each route's rules.
	filters   map[route][]string
	takenIDs  names
	ruleNames names
}

// route is what makes a receiver. A receiver feeds all its pipelines alike, so each OTLP connection needs its own.
type route struct {
	broker, connection int
	sharing            sharing
}

// Document translates a manifest. Its warnings are added to the document's report.
func Document(document *manifest.Document) (*Config, error) {
	if err := document.Report.Err(); err != nil {
		return nil, err
	}
	m := &document.Manifest
	if len(m.MqttConnections) == 0 || len(m.OtelConnections) == 0 {
		document.Report.Errorf(m.Place, "MqttConnections and OtelConnections each need an entry")
		return nil, document.Report.Err()
	}
	t := newTranslator(document)
	for i, processor := range m.Processors {
		t.addProcessor(processor, cmp.Or(slug(processor.Name.Value), fmt.Sprint("processor-", i+1)))
	}
	if len(t.out.Receivers) == 0 {
		t.report.Warnf(m.Place, "the manifest has no rule with a subscription, so nothing is collected")
		t.connect(route{}, "metrics")
	}
	for route, id := range t.receiverIDs {
		if route.sharing.queue {
			t.out.Receivers[id].Subscriptions = queueSubscriptions(t.filters[route])
		}
		t.check(*t.out.Receivers[id], m.MqttConnections[route.broker].Place)
	}
	if err := t.report.Err(); err != nil {
		return nil, err
	}
	text, err := configyaml.Render(t.out)
	return &Config{YAML: text, certificates: t.certificates}, err
}

func newTranslator(document *manifest.Document) *translator {
	t := &translator{
		manifest: &document.Manifest, legacy: document.Legacy, report: &document.Report,
		out:             configyaml.Collector{Receivers: map[string]*configyaml.Receiver{}, Processors: map[string]configyaml.Batch{}, Exporters: map[string]configyaml.Exporter{}},
		brokerNames:     componentNames(document.Manifest.MqttConnections, "broker"),
		connectionNames: componentNames(document.Manifest.OtelConnections, "connection"),
		receiverIDs:     map[route]string{}, exporterIDs: map[int]string{}, filters: map[route][]string{}, takenIDs: names{}, ruleNames: names{},
	}
	t.out.Service.Pipelines = map[string]configyaml.Pipeline{}
	return t
}

// connect returns the receiver of a route, and leads one of its signals to the route's exporter.
func (t *translator) connect(r route, signal string) *configyaml.Receiver {
	connection, name := t.manifest.OtelConnections[r.connection], t.connectionNames[r.connection]
	if t.receiverIDs[r] == "" {
		id := componentID(metadata.Type.String(), t.takenIDs.unique(slug(t.brokerNames[r.broker]+" "+name+" "+r.sharing.name())))
		t.receiverIDs[r], t.out.Receivers[id] = id, t.newReceiver(id, t.manifest.MqttConnections[r.broker], connection)
		t.out.Receivers[id].SharedGroup = r.sharing.group
	}
	if t.exporterIDs[r.connection] == "" {
		config, kind := t.newExporter(connection)
		id := componentID(kind, name)
		t.exporterIDs[r.connection], t.out.Exporters[id] = id, config
	}
	p := t.out.Service.Pipelines[componentID(signal, name)]
	if !slices.Contains(p.Receivers, t.receiverIDs[r]) {
		p.Receivers = append(p.Receivers, t.receiverIDs[r])
	}
	if interval := connection.PeriodicExportIntervalInMs.Value; interval > 0 && signal == "metrics" {
		p.Processors = []string{componentID("batch", name)}
		t.out.Processors[p.Processors[0]] = configyaml.Batch{Timeout: milliseconds(interval)}
	}
	p.Exporters = []string{t.exporterIDs[r.connection]}
	t.out.Service.Pipelines[componentID(signal, name)] = p
	return t.out.Receivers[t.receiverIDs[r]]
}

type named interface{ Label() string }

// find returns the position of the connection with a name. No name means the first.
func find[T named](report *manifest.Report, connections []T, name manifest.Text) int {
	i := slices.IndexFunc(connections, func(c T) bool { return c.Label() == name.Value })
	if i < 0 && name.Value != "" {
		report.Errorf(name.Place, "there is no connection named %q", name.Value)
	}
	if i < 0 || name.Value == "" {
		return 0
	}
	return i
}

func componentNames[T named](connections []T, fallback string) []string {
	if len(connections) == 1 {
		return []string{""}
	}
	var result []string
	taken := names{}
	for _, connection := range connections {
		result = append(result, taken.unique(cmp.Or(slug(connection.Label()), fallback)))
	}
	return result
}

func componentID(kind, name string) string { return strings.TrimSuffix(kind+"/"+name, "/") }

var notInSlug = regexp.MustCompile(`[^\pL\pN]+`)

func slug(name string) string {
	return strings.Trim(fmt.Sprintf("%.80s", notInSlug.ReplaceAllString(strings.ToLower(name), "-")), "-")
}

// names is a set of names that are taken.
type names map[string]bool

// unique takes name, with a number after it if need be.
func (n names) unique(name string) string {
	candidate := name
	for i := 2; n[candidate]; i++ {
		candidate = fmt.Sprint(name, "-", i)
	}
	n[candidate] = true
	return candidate
}
