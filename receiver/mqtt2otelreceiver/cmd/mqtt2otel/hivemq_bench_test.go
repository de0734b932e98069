package main

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/dustin/go-humanize"
	"github.com/stretchr/testify/require"
)

// BenchmarkHiveMQDrops reads a file of 1 GB in which every line is a drop. Its MiB-from-OS
// is all that the process ever took from the system, so run one case at a time.
func BenchmarkHiveMQDrops(b *testing.B) {
	for _, bench := range []struct {
		name              string
		consumers, topics int
	}{
		{"flood", 5, 1000},
		{"all-distinct", 1 << 30, 1 << 30},
	} {
		b.Run(bench.name, func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "event.log")
			size, lines := writeEventLog(b, path, bench.consumers, bench.topics)
			b.SetBytes(size)
			for b.Loop() {
				stdout, _, err := runHiveMQ("", "drops", path)
				require.NoError(b, err)
				require.True(b, strings.HasPrefix(stdout, humanize.Comma(lines)+" drops"), stdout)
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys)/(1<<20), "MiB-from-OS")
		})
	}
}

func writeEventLog(b *testing.B, path string, consumers, topics int) (size, lines int64) {
	b.Helper()
	file, err := os.Create(path)
	require.NoError(b, err)
	defer file.Close()
	out := bufio.NewWriterSize(file, 1<<16)
	for i := 0; size < 1e9; i++ {
		n, _ := fmt.Fprintf(out, "2026-03-14 10:26:40,%03d - Outgoing publish message was dropped. Receiving consumer: kafka-extension_mapping%d, "+
			"topic: plant/line-%d/temperature, qos: 0, reason: The QoS 0 memory limit exceeded, size: 52,429,963 bytes, max: 52,428,800 bytes.\n",
			i%1000, i%consumers, i%topics)
		size, lines = size+int64(n), lines+1
		if n == 0 {
			break // Flush has the error
		}
	}
	require.NoError(b, out.Flush())
	return size, lines
}
