package hivemq

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func quote(text string) string {
	quoted, _ := json.Marshal(text) // A string always marshals.
	return string(quoted)
}

func collect(line string) (drops []Drop, damaged int) {
	for drop, err := range Drops(line) {
		if err != nil {
			damaged++
		} else {
			drops = append(drops, drop)
		}
	}
	return drops, damaged
}

func TestJSONLinesGiveWhatPlainOnesDo(t *testing.T) {
	const topic = `a/"b"/<ü>\{}`
	const utc = "2026-03-14T09:26:40.123Z"
	plain := strings.TrimSpace(dropLine("c", topic, "Internal error"))
	message := quote(plain)
	logstash := `{"@timestamp":"2026-03-14T10:26:40.123+01:00","@version":"1","message":` + message + `,"level":"DEBUG"}`
	pattern := quote(publishHead + "client: {}, topic: {}, qos: {}, reason: {}.")
	arguments := `["c",` + quote(topic) + `,"1","Internal error"]`

	for name, c := range map[string]struct{ line, time string }{
		"Logstash":           {logstash, "2026-03-14T10:26:40.123+01:00"},
		"ECS":                {`{"@timestamp":"` + utc + `","log":{"level":"DEBUG"},"message":` + message + `}`, utc},
		"logback":            {`{"timestamp":1773480400123,"mdc":{},"message":` + pattern + `,"arguments":` + arguments + `}`, utc},
		"logback, formatted": {`{"timestamp":1773480400123,"message":` + pattern + `,"formattedMessage":` + message + `}`, utc},
		"JsonLayout":         {`{"timestamp":"1773480400123","message":` + message + `}`, utc},
		"GELF":               {`{"short_message":` + message + `,"full_message":` + message + `,"timestamp":1773480400.123}` + "\x00", utc},
		"journald":           {`{"__REALTIME_TIMESTAMP":"1773480400123000","MESSAGE":` + message + `}`, utc},
		"Docker":             {`{"log":` + quote(plain+"\r\n") + `,"stream":"stdout","time":"` + utc + `"}`, utc},
		"Docker, own time": {
			`{"log":` + quote("2026-03-14 10:26:39,000 - "+plain+"\n") + `,"time":"` + utc + `"}`,
			"2026-03-14 10:26:39,000",
		},
		"Logstash in Docker": {`{"log":` + quote(logstash+"\n") + `,"time":"` + utc + `"}`, "2026-03-14T10:26:40.123+01:00"},
		"containerd":         {utc + ` stdout F {"message":` + message + `}`, utc},
		"kubectl --prefix":   {`[pod/hivemq-0/hivemq] {"message":` + message + `}`, ""},
		"nested record":      {`{"jsonPayload":{"message":` + message + `},"timestamp":"` + utc + `"}`, utc},
		"renamed key":        {`{"ts":"` + utc + `","text":` + message + `}`, utc},
		"escaped slashes":    {`{"message":` + strings.ReplaceAll(message, "/", `\/`) + `}`, ""},
		"indented member":    {`    "message" : ` + message + `,`, ""},
		"string":             {message, ""},
		"plain with braces":  {`{node=a} ` + plain, ""},
	} {
		drops, damaged := collect(c.line)
		require.Len(t, drops, 1, name)
		assert.Zero(t, damaged, name)
		assert.True(t, strings.HasSuffix(drops[0].Line, plain), name)
		assert.Equal(t, Drop{
			Line: drops[0].Line, Time: c.time, Kind: KindClient, Consumer: "c", Topic: topic, QoS: 1,
			Reason: "Internal error", Code: ReasonInternalError,
		}, drops[0], name)
	}
}

func TestAJSONLineMayHoldManyDrops(t *testing.T) {
	record := `{"log":` + quote(sampleLine+"\n"+sampleLine[:90]+"\n"+sampleLine) + `}`
	drops, damaged := collect("[" + record + "," + record + "]")
	assert.Len(t, drops, 4)
	assert.Equal(t, 2, damaged)
}

func TestAClientIDInJSONIsNoDrop(t *testing.T) {
	for _, line := range []string{
		`{"clientId":` + quote(sampleLine) + `,"message":"Client ID: x connected."}`,
		`{"message":"Client ID: {}","arguments":[` + quote(sampleLine) + `]}`,
		`Client ID: {"message":` + quote(sampleLine) + `}`,
	} {
		drops, damaged := collect(line)
		assert.Empty(t, drops, line)
		assert.Zero(t, damaged, line)
	}
}

func TestBrokenJSONIsADamagedLine(t *testing.T) {
	whole := `{"message":` + quote(sampleLine) + `,"logger":"event.message-dropped"}`
	lines := []string{strings.Repeat(`{"a":`, maxWrapping+1) + whole + strings.Repeat("}", maxWrapping+1)}
	for end := strings.Index(whole, "Receiving"); end < len(whole); end++ {
		lines = append(lines, whole[:end])
	}
	for _, line := range lines {
		drops, damaged := collect(line)
		assert.Empty(t, drops, line)
		assert.Equal(t, 1, damaged, line)
	}
}
