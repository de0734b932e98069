package report

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/hivemq"
)

func dropLine(client, topic, reason string) string {
	return fmt.Sprintf("Outgoing publish message was dropped. Receiving client: %s, topic: %s, qos: 0, reason: %s.\n", client, topic,
		reason)
}

func summarize(t *testing.T, logs ...string) Report {
	t.Helper()
	summary := NewSummary()
	for _, log := range logs {
		require.NoError(t, summary.Read("event.log", strings.NewReader(log)))
	}
	return summary.Report(nil, 10, 2)
}

func sampleLog(t *testing.T) string {
	t.Helper()
	log, err := os.ReadFile("../testdata/event.log")
	require.NoError(t, err)
	return string(log)
}

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := io.WriteString(writer, text)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return packed.String()
}

func dockerLog(t *testing.T, log string) string {
	t.Helper()
	var out strings.Builder
	for line := range strings.Lines(log) {
		require.NoError(t, json.NewEncoder(&out).Encode(map[string]string{"log": line, "stream": "stdout", "time": "2026-03-14T09:27:00Z"}))
	}
	return out.String()
}

func TestFirstAndLastCompareInstants(t *testing.T) {
	var log strings.Builder
	for _, time := range []string{
		"2026-10-25T02:10:00.1+01:00", "2026-10-25T02:50:00+02:00", "2026-10-25 01:10:00,12",
		"2026-10-25T01:10:00Z",
	} {
		log.WriteString(time + " " + dropLine("c", "t", "Internal error"))
	}
	report := summarize(t, log.String())
	assert.Equal(t, "2026-10-25T02:50:00+02:00", report.First)
	assert.Equal(t, "2026-10-25 01:10:00,12", report.Last)
}

func TestSummaryPutsTheWorstFirst(t *testing.T) {
	report := summarize(t, sampleLog(t))
	assert.Equal(t, Totals{Lines: 8, Drops: 7}, report.Totals)
	require.Len(t, report.Consumers, 4)
	worst := report.Consumers[0]
	assert.Equal(t, "nvqxa4djnzts2mbrpqvs6tlzirqxiyjpem======", worst.Consumer)
	assert.Equal(t, "2026-03-14 10:26:39,410", worst.First)
	assert.Equal(t, "2026-03-14 10:26:44,950", worst.Last)
	assert.Equal(t, []ReasonReport{{"The QoS 0 memory limit exceeded", hivemq.ReasonQoS0Memory, 3, 52431002, 52428800}}, worst.Reasons)
	assert.Equal(t, []TopicReport{{"77-dev/MyData/pressure", 2}, {"1234-dev/MyData//1.234/STATION123E/NP/9876/ABCD/1146/12/3H", 1}},
		worst.Topics)
}

func TestLogsAsPeopleSaveThem(t *testing.T) {
	log := sampleLog(t)
	middle := strings.Index(log, "2026-03-14 10:26:41")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(log)
	require.NoError(t, err)
	older, newer := log[:middle], log[middle:]
	for name, logs := range map[string][]string{
		"CRLF":              {strings.ReplaceAll(log, "\n", "\r\n")},
		"CR":                {strings.ReplaceAll(log, "\n", "\r")},
		"no last line feed": {strings.TrimSpace(log)},
		"UTF-16":            {utf16},
		"Docker":            {dockerLog(t, log)},
		"rolled":            {newer, "", gzipped(t, older)},
		"joined gzip":       {gzipped(t, older) + gzipped(t, newer)},
	} {
		got, want := summarize(t, logs...), summarize(t, log)
		assert.Equal(t, want, got, name)
	}
}

func TestBadLinesCostOnlyThemselves(t *testing.T) {
	longest := dropLine(strings.Repeat("c", 65535), strings.Repeat("t", 65535), "Internal error")
	short := dropLine("c", "t", "Internal error")
	log := longest + strings.Repeat("x", 3*maxLineLength) + "\n" + short[:70] + "\n" + strings.Repeat(short, 5000)
	for _, end := range []string{"\n", "\r\n", "\r"} {
		assert.Equal(t, Totals{
			Lines: 5003, Drops: 5001, Untimed: 5001,
			TooLong: Skipped{1, Place{"event.log", 2}},
			Damaged: Skipped{1, Place{"event.log", 3}},
		}, summarize(t, strings.ReplaceAll(log, "\n", end)).Totals, "%q", end)
	}
}

func TestACutGzipIsAnErrorAndItsLinesCount(t *testing.T) {
	packed, summary := gzipped(t, sampleLog(t)), NewSummary()
	assert.ErrorIs(t, summary.Read("event-1.log.gz", strings.NewReader(packed[:len(packed)-4])), io.ErrUnexpectedEOF)
	assert.EqualValues(t, 7, summary.Report(nil, 1, 1).Drops)
}

func TestTheWorstConsumerSurvivesACrowd(t *testing.T) {
	const crowd = 60_000
	var log strings.Builder
	for i := range crowd {
		log.WriteString(dropLine(fmt.Sprint("client-", i), fmt.Sprint(strings.Repeat("level/", 10), i), "Internal error"))
		if i >= crowd/2 && i%100 == 0 {
			log.WriteString(dropLine("latecomer", "busy", "Internal error"))
		}
	}
	report := summarize(t, log.String())
	assert.EqualValues(t, crowd+300, report.Drops)
	assert.Positive(t, report.ConsumerError)
	assert.Positive(t, report.TopicError)
	assert.Less(t, report.MoreConsumers, consumerBudget/consumerCost)
	worst := report.Consumers[0]
	assert.Equal(t, "latecomer", worst.Consumer)
	assert.InDelta(t, 300, worst.Drops, float64(report.ConsumerError))
	assert.Equal(t, "busy", worst.Topics[0].Topic)
}

func TestEachLimitHasItsOwnRowUpToABound(t *testing.T) {
	var log strings.Builder
	for limit := range maxReasons + 2 {
		log.WriteString(dropLine("c", "t",
			fmt.Sprintf("The QoS 0 memory limit exceeded, size: 9999999 bytes, max: %d bytes", defaultClientMemory+limit)))
	}
	consumer := summarize(t, log.String()).Consumers[0]
	assert.Len(t, consumer.Reasons, maxReasons)
	assert.EqualValues(t, 2, consumer.OtherReasonDrops)
	advice := strings.Join(consumer.Advice, "\n")
	assert.Contains(t, advice, "its own QoS 0 allowance")
	assert.Equal(t, 1, strings.Count(advice, "broker-wide"))
}
