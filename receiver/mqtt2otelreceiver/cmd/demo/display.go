package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
)

// maxInput bounds a request or a log line from the Collector.
const maxInput = 4 << 20

// display prints one line for each point, log record and warning.
type display struct {
	out *log.Logger
}

func newDisplay(out io.Writer) display { return display{log.New(out, "", log.Ltime)} }

func (d display) print(kind, format string, args ...any) {
	d.out.Printf("%-9s  %s", kind, safelog.Text(fmt.Sprintf(format, args...)))
}

// backend takes OTLP over HTTP.
func (d display) backend() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /v1/metrics", receive(new(pmetric.ProtoUnmarshaler).UnmarshalMetrics, d.showMetrics))
	mux.Handle("POST /v1/logs", receive(new(plog.ProtoUnmarshaler).UnmarshalLogs, d.showLogs))
	return mux
}

func receive[T any](unmarshal func([]byte) (T, error), show func(T)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxInput))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		batch, err := unmarshal(body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		show(batch)
	}
}

func (d display) showMetrics(batch pmetric.Metrics) {
	for metric := range output.EachMetric(batch) {
		d.showMetric(metric)
	}
}

func (d display) showMetric(metric pmetric.Metric) {
	show := func(value string, attributes pcommon.Map) {
		d.print("metric", "%-22s %-12s %s", metric.Name(), value+" "+metric.Unit(), spell(attributes))
	}
	if metric.Type() == pmetric.MetricTypeHistogram {
		for _, point := range metric.Histogram().DataPoints().All() {
			show(fmt.Sprintf("%d values, in sum %v", point.Count(), point.Sum()), point.Attributes())
		}
	}
	for _, point := range output.NumberPoints(metric).All() {
		switch point.ValueType() {
		case pmetric.NumberDataPointValueTypeDouble:
			show(fmt.Sprint(point.DoubleValue()), point.Attributes())
		case pmetric.NumberDataPointValueTypeInt:
			show(fmt.Sprint(point.IntValue()), point.Attributes())
		default:
			show("no value", point.Attributes())
		}
	}
}

func (d display) showLogs(batch plog.Logs) {
	for _, resource := range batch.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			for _, record := range scope.LogRecords().All() {
				d.print("log", "%-22s %s", strings.ToUpper(record.SeverityNumber().String()), record.Body().AsString())
			}
		}
	}
}

func spell(attributes pcommon.Map) string {
	var pairs []string
	for key, value := range attributes.All() {
		pairs = append(pairs, key+"="+value.AsString())
	}
	return strings.Join(pairs, " ")
}

// followLog shows the status page's address, the Collector's warnings and what it says about rules, until its log ends.
func (d display) followLog(input io.Reader, subscribed func()) {
	subscribed = sync.OnceFunc(subscribed)
	lines := bufio.NewScanner(input)
	lines.Buffer(nil, maxInput)
	for lines.Scan() {
		line := gjson.Parse(lines.Text())
		switch {
		case !line.IsObject():
			d.print("collector", "%s", lines.Text())
		case line.Get("msg").String() == "Subscribed to the broker":
			subscribed()
		case line.Get("msg").String() == "Serving the status page":
			d.print("status", "See what the rules do at %s", line.Get("url"))
		case line.Get("msg").String() == "Serving the workbench":
			d.print("workbench", "Browse topics and devices, and mend a rule, at %s", line.Get("url"))
		case line.Get("level").String() != "info" || line.Get("rule").Exists():
			d.print("collector", "%s", line.Get("msg"))
			for _, key := range []string{"rule", "item", "topic", "reason", "detail", "payload", "error"} {
				if field := line.Get(key); field.Exists() {
					d.print("", "  %-8s %s", key+":", field)
				}
			}
		}
	}
}
