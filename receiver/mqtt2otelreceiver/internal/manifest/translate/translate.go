// Package translate turns a manifest into the Collector's ordinary config.
package translate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configyaml"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest/rewrite"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/metadata"
)

// defaultVersion is that of a service or a scope that names none.
const defaultVersion = "1.0.0"

// Config is a Collector config whose receivers are known to be valid.
type Config struct {
	// YAML has no storage, because a manifest must also run where no folder can be written.
	YAML         []byte
	collector    configyaml.Collector
	certificates []certificates
}

// WithStorage returns the config with a storage for its receivers.
func (c *Config) WithStorage() ([]byte, error) {
	collector := c.collector
	collector.OmitStorage = false
	return collector.Render()
}

type translator struct {
	manifest *manifest.Manifest
	legacy   bool
	report   *manifest.Report

	out          configyaml.Collector
	certificates []certificates
	// brokerNames and connectionNames are the parts of component IDs. An only one is empty.
	brokerNames, connectionNames []string
	// receivers and exporterIDs hold the components made so far.
	receivers   []*receiver
	exporterIDs map[int]string
	takenIDs    names
	ruleNames   names
	tables      map[string][]config.LookupEntry
	cache       *rewrite.Cache
}

// receiver is a receiver of the config, with where its rules come from.
type receiver struct {
	id      string
	route   route
	config  *mqtt2otelreceiver.Config
	filters []string
	pieces  []piece
}

// piece is a rule as one of the manifest's rules gave it, before further items joined it.
type piece struct {
	signal signal
	draft
	at manifest.Place
}

// route identifies a receiver. A receiver sends the same data to all its pipelines, so each OTLP connection needs its own.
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
	if len(t.receivers) == 0 && !t.report.Failed() {
		t.report.Warnf(m.Place, "the manifest has no rule with a subscription, so nothing is collected")
		t.connect(route{}, metricsSignal)
	}
	t.checkSpanScopes()
	for _, r := range t.receivers {
		if r.route.sharing.queue && t.report.Spend(m.Place, len(r.filters)*weigh(r.filters)) {
			r.config.Subscriptions = queueSubscriptions(r.filters)
		}
		t.check(r)
	}
	if err := t.report.Err(); err != nil {
		return nil, err
	}
	defaults := defaultReceiver()
	defaults.Endpoint = "" // The endpoint is always printed.
	for _, r := range t.receivers {
		t.out.Receivers[r.id] = configyaml.Changed(*r.config, *defaults)
	}
	text, err := t.out.Render()
	return &Config{YAML: text, collector: t.out, certificates: t.certificates}, err
}

func newTranslator(document *manifest.Document) *translator {
	return &translator{
		manifest: &document.Manifest,
		legacy:   document.Legacy,
		report:   &document.Report,
		out: configyaml.Collector{
			Receivers:   map[string]configyaml.Keys{},
			Exporters:   map[string]configyaml.Keys{},
			Pipelines:   map[string]configyaml.Pipeline{},
			OmitStorage: true,
		},
		brokerNames:     componentNames(document.Manifest.MqttConnections, "broker"),
		connectionNames: componentNames(document.Manifest.OtelConnections, "connection"),
		exporterIDs:     map[int]string{},
		takenIDs:        names{},
		ruleNames:       names{},
		tables:          lookupTables(document.Manifest.Mappings),
		cache:           rewrite.NewCache(),
	}
}

// connect returns the receiver of a route, and leads one of its signals to the route's exporter.
func (t *translator) connect(to route, of signal) *receiver {
	r := t.receiverOf(to)
	pipelineID := componentID(string(of), t.connectionNames[to.connection])
	pipeline := t.out.Pipelines[pipelineID]
	if !slices.Contains(pipeline.Receivers, r.id) {
		pipeline.Receivers = append(pipeline.Receivers, r.id)
	}
	pipeline.Exporters = []string{t.exporterOf(to.connection)}
	t.out.Pipelines[pipelineID] = pipeline
	return r
}

// receiverOf makes the receiver of a route when it is first needed.
func (t *translator) receiverOf(to route) *receiver {
	if i := slices.IndexFunc(t.receivers, func(r *receiver) bool { return r.route == to }); i >= 0 {
		return t.receivers[i]
	}
	broker := t.manifest.MqttConnections[to.broker]
	t.report.Spend(broker.Place, stepsPerReceiver+weigh(broker)*stepsPerTableByte)
	name := slug(t.brokerNames[to.broker] + " " + t.connectionNames[to.connection] + " " + to.sharing.name())
	id := componentID(metadata.Type.String(), t.takenIDs.unique(name))
	r := &receiver{id: id, route: to, config: t.newReceiver(id, broker, t.manifest.OtelConnections[to.connection])}
	r.config.SharedGroup = to.sharing.group
	t.receivers = append(t.receivers, r)
	return r
}

// exporterOf makes the exporter of the OTLP connection at an index when it is first needed, and returns its ID.
func (t *translator) exporterOf(index int) string {
	connection := t.manifest.OtelConnections[index]
	if t.exporterIDs[index] != "" || !t.report.Spend(connection.Place, weigh(connection)*rewrite.StepsPerCompiledByte) {
		return t.exporterIDs[index]
	}
	exporter, kind := t.newExporter(connection)
	id := componentID(kind, t.connectionNames[index])
	t.exporterIDs[index] = id
	t.out.Exporters[id] = exporter.Keys()
	return id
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

// names has, for each name that is taken, the last number that was put after it.
type names map[string]int

// unique takes name, with a number after it if need be.
func (n names) unique(name string) string {
	candidate := name
	for n[candidate] > 0 {
		n[name]++
		candidate = fmt.Sprint(name, "-", n[name])
	}
	n[candidate] = 1
	return candidate
}
