//go:build backends

package backends

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

type victoriaLogs struct{ *backend }

func startVictoriaLogs(t *testing.T) victoriaLogs {
	t.Helper()
	return victoriaLogs{startVictoria(t, "victoria-logs", "otlp_http/victorialogs")}
}

// row is a record's fields.
type row map[string]string

// await waits until a LogsQL query gives exactly these rows.
func (v victoriaLogs) await(query string, want ...row) {
	v.t.Helper()
	await(v.t, want, func() []row {
		var rows []row
		for line := range bytes.Lines(v.get("/select/logsql/query", url.Values{"query": {query}})) {
			var fields row
			require.NoError(v.t, json.Unmarshal(line, &fields))
			rows = append(rows, fields)
		}
		return rows
	})
}

const textLogs = `logs: [{name: text, topics: ["devices/{device}/log"]}]`

func TestVictoriaLogsHasEachPartOfARecord(t *testing.T) {
	t.Parallel()
	logs := startVictoriaLogs(t)
	s := startSite(t, logs.backend, `
logs:
  - name: bridge
    topics: ["bridges/{bridge}/log"]
    decode: {format: json}
    body: 'data["message"]'
    severity: 'data["level"]'
    timestamp: {value: 'data["time"]'}
    resource_attributes: [{key: service.name, literal: zigbee}]`)
	when := time.Now().Add(-time.Hour).UTC().Truncate(time.Millisecond).Format(time.RFC3339Nano)
	s.Publish("bridges/attic/log", fmt.Sprintf(`{"level": "warning", "message": "Küche\nis \"away\"", "time": %q}`, when))

	logs.await(`bridge:attic severity_number:>=13 | fields _time, _stream, _msg, severity_text, messaging.destination.name`, row{
		"_time":                      when,
		"_stream":                    `{service.name="zigbee"}`,
		"_msg":                       "Küche\nis \"away\"",
		"severity_text":              "warning",
		"messaging.destination.name": "bridges/attic/log",
	})
}

func TestVictoriaLogsKeepsABurstInOrderThroughAnOutage(t *testing.T) {
	t.Parallel()
	logs := startVictoriaLogs(t)
	s := startSite(t, logs.backend, textLogs)
	var want []row
	s.duringOutage(logs.backend, func() {
		for line := range 300 {
			text := fmt.Sprint("line ", line)
			s.Publish("devices/kiln/log", text)
			want = append(want, row{"_msg": text})
		}
	})
	logs.await(`* | sort by (_time) | fields _msg`, want...)
}

func TestVictoriaLogsTakesBytesThatAreNoText(t *testing.T) {
	t.Parallel()
	logs := startVictoriaLogs(t)
	s := startSite(t, logs.backend, textLogs)
	s.Publish("devices/kiln/log", "21 \xb0C")
	s.Publish("devices/kiln/log", "next")
	logs.await(`* | sort by (_time) | fields _msg`, row{"_msg": "21 \ufffdC"}, row{"_msg": "next"})
}

func TestVictoriaLogsMakesFieldsOfAMap(t *testing.T) {
	t.Parallel()
	logs := startVictoriaLogs(t)
	s := startSite(t, logs.backend, `logs: [{name: events, topics: [events], decode: {format: json}, body: data}]`)
	s.Publish("events", `{"door": {"open": true}, "code": 7}`)
	logs.await(`code:7 | fields door.open`, row{"door.open": "true"})
}

func TestVictoriaLogsKeepsTheRecordsOfADeviceWithAWrongClock(t *testing.T) {
	t.Parallel()
	logs := startVictoriaLogs(t)
	s := startSite(t, logs.backend, `
logs:
  - {name: events, topics: ["events/{clock}"], decode: {format: json}, timestamp: {value: 'data["time"]', max_behind: 168h}}`)
	s.Publish("events/unset", `{"time": "1970-01-01T00:00:12Z"}`)
	s.Publish("events/ahead", `{"time": "2106-02-07T06:28:15Z"}`)
	s.Publish("events/behind", `{"time": "2016-01-01T00:00:12Z"}`)
	logs.await(`_time:5m | sort by (clock) | fields clock`, row{"clock": "ahead"}, row{"clock": "behind"}, row{"clock": "unset"})
}
