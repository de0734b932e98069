package suggest

import (
	"bufio"
	"fmt"
	"io"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/messages"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configyaml"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

const (
	benchmarkTopics   = 10_000
	benchmarkMessages = 100_000
)

// fleet gives the topics of 2,500 devices of each of four kinds.
func fleet(device, round int) (topic, payload string) {
	switch device % 4 {
	case 0:
		return fmt.Sprintf("tele/plug-%d/SENSOR", device), fmt.Sprintf(`{"Time":"2026-03-14T10:00:00","ENERGY":{"Total":%d.5,`+
			`"Yesterday":1.4,"Today":1.5,"Period":3,"Power":%d,`+
			`"ApparentPower":310,"ReactivePower":47,"Factor":0.85,"Voltage":225,"Current":1.071}}`, round, device%900)
	case 1:
		return fmt.Sprintf("zigbee2mqtt/Room %d/Climate", device),
			fmt.Sprintf(`{"battery":47,"humidity":74.9,"linkquality":%d,"temperature":14.2}`, round)
	case 2:
		return fmt.Sprintf("plant/line%d/press-%d/telemetry", device%40, device),
			fmt.Sprintf(`{"seq":%d,"part_count":%d,"oil":{"temp_c":61.5,"pressure_bar":88},"axes":[{"load_pct":12},{"load_pct":31}]}`,
				round, 7*round)
	}
	return fmt.Sprintf("meter%06d/power_w", device), fmt.Sprint(round)
}

// unrelated gives topics that have neither a level nor a key in common.
func unrelated(device, round int) (topic, payload string) {
	name := []byte(fmt.Sprint(device))
	for i := range name {
		name[i] += 'g' - '0'
	}
	return fmt.Sprintf("%s/%[1]s", name), fmt.Sprintf(`{"%s":%d,"%[1]sx":{"y":1,"z":2}}`, name, round*round)
}

// BenchmarkSuggest reads a capture of 100,000 messages on 10,000 topics, and writes the config.
// Its time includes making the capture. Run it with -benchtime 1x, one case at a time.
func BenchmarkSuggest(b *testing.B) {
	for name, next := range map[string]func(device, round int) (string, string){"fleet": fleet, "unrelated": unrelated} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				reader, writer := io.Pipe()
				go func() { writer.CloseWithError(writeCapture(writer, next)) }()
				s := New(Settings{Connection: configyaml.NewKeys()})
				for msg, err := range messages.Read(reader) {
					require.NoError(b, err)
					s.Add(msg)
				}
				require.Equal(b, benchmarkMessages, s.capture.Messages)
				_, err := s.Suggest()
				require.NoError(b, err)
				b.ReportMetric(float64(s.capture.PassedOver), "passed-over")
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys>>20), "MiB-from-OS")
		})
	}
}

func writeCapture(out io.Writer, next func(device, round int) (string, string)) error {
	buffered := bufio.NewWriterSize(out, 1<<16)
	start := time.Date(2026, 3, 14, 10, 0, 0, 0, time.UTC)
	for i := range benchmarkMessages {
		msg := message.Message{Received: start.Add(time.Duration(i) * time.Millisecond)}
		msg.Topic, msg.Payload = next(i%benchmarkTopics, i/benchmarkTopics)
		if err := messages.Write(buffered, msg); err != nil {
			return err
		}
	}
	return buffered.Flush()
}
