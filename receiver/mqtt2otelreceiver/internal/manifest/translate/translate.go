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
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest/rewrite"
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
	// receivers and exporterIDs hold the components made so far.
	receivers   []*receiver
	exporterIDs map[int]string
	takenIDs    names
	ruleNames   names
	tables      map[string][]configyaml.Lookup
	cache       *rewrite.Cache
}

// receiver is a receiver of the config, with where its rules come from.
type receiver struct {
	id      string
	route   route
	config  *configyaml.Receiver
	filters []string
	pieces  []piece
}

// piece is a rule as one of the manifest's rules gave it, before further items joined it.
type piece struct {
	signal signal
	draft
	at manifest.Place
}

// signal names a kind of pipeline, and the list of its rules.
type signal string

const (
	metricsSignal signal = "metrics"
	logsSignal    signal = "logs"
	tracesSignal  signal = "traces"
)

func (s signal) rulesOf(r *configyaml.Receiver) *[]configyaml.Rule {
	return map[signal]*[]configyaml.Rule{metricsSignal: &r.Metrics, logsSignal: &r.Logs, tracesSignal: &r.Traces}[s]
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
	text, err := configyaml.Render(t.out)
	return &Config{YAML: text, certificates: t.certificates}, err
}

func newTranslator(document *manifest.Document) *translator {
	t := &translator{
		manifest: &document.Manifest, legacy: document.Legacy, report: &document.Report,
		out:             configyaml.Collector{Receivers: map[string]*configyaml.Receiver{}, Processors: map[string]configyaml.Batch{}, Exporters: map[string]configyaml.Exporter{}},
		brokerNames:     componentNames(document.Manifest.MqttConnections, "broker"),
		connectionNames: componentNames(document.Manifest.OtelConnections, "connection"),
		exporterIDs:     map[int]string{}, takenIDs: names{}, ruleNames: names{},
		tables: lookupTables(document.Manifest.Mappings), cache: rewrite.NewCache(),
	}
	t.out.Service.Pipelines = map[string]configyaml.Pipeline{}
	return t
}

// connect returns the receiver of a route, and leads one of its signals to the route's exporter.
func (t *translator) connect(to route, of signal) *receiver {
	connection, name := t.manifest.OtelConnections[to.connection], t.connectionNames[to.connection]
	i := slices.IndexFunc(t.receivers, func(r *receiver) bool { return r.route == to })
	if i < 0 {
		broker := t.manifest.MqttConnections[to.broker]
		t.report.Spend(broker.Place, stepsPerReceiver+weigh(broker)*stepsPerTableByte)
		id := componentID(metadata.Type.String(), t.takenIDs.unique(slug(t.brokerNames[to.broker]+" "+name+" "+to.sharing.name())))
		t.out.Receivers[id] = t.newReceiver(id, broker, connection)
		t.out.Receivers[id].SharedGroup = to.sharing.group
		i, t.receivers = len(t.receivers), append(t.receivers, &receiver{id: id, route: to, config: t.out.Receivers[id]})
	}
	if t.exporterIDs[to.connection] == "" && t.report.Spend(connection.Place, weigh(connection)*rewrite.StepsPerCompiledByte) {
		config, kind := t.newExporter(connection)
		id := componentID(kind, name)
		t.exporterIDs[to.connection], t.out.Exporters[id] = id, config
	}
	pipelineID := componentID(string(of), name)
	p := t.out.Service.Pipelines[pipelineID]
	if !slices.Contains(p.Receivers, t.receivers[i].id) {
		p.Receivers = append(p.Receivers, t.receivers[i].id)
	}
	if interval := connection.PeriodicExportIntervalInMs.Value; interval > 0 && of == metricsSignal {
		p.Processors = []string{componentID("batch", name)}
		t.out.Processors[p.Processors[0]] = configyaml.Batch{Timeout: milliseconds(interval)}
	}
	p.Exporters = []string{t.exporterIDs[to.connection]}
	t.out.Service.Pipelines[pipelineID] = p
	return t.receivers[i]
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
