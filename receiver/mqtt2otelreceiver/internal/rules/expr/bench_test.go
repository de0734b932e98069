//go:build unix

package expr

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
)

// cpuTime includes the garbage collector, and not the time that other processes take.
func cpuTime(b *testing.B) time.Duration {
	b.Helper()
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkConverters shows the most CPU time that each converter takes for a unit, which should be about 5 ns or less.
func BenchmarkConverters(b *testing.B) {
	const unitsPerRun = 2_000_000
	payloads := awkwardPayloads(5000)
	eachConverter(b, "data", func(name string, x *Expression) {
		b.Run(name, func(b *testing.B) {
			worst, worstKind := 0.0, ""
			for kind, payload := range payloads {
				env, spent := newEnv(b, payload), 0
				runtime.GC()
				start := cpuTime(b)
				for ; spent < b.N*unitsPerRun; spent += env.Budget.Spent() {
					env.Budget.Renew()
					_, _ = x.Eval(env)
				}
				if perUnit := float64(cpuTime(b)-start) / float64(spent); perUnit > worst {
					worst, worstKind = perUnit, kind
				}
			}
			b.ReportMetric(worst, fmt.Sprintf("ns/unit(%s)", worstKind))
		})
	})
}

// BenchmarkHostile shows the CPU time and the peak of the heap until the budget stops each message.
func BenchmarkHostile(b *testing.B) {
	for _, w := range hostileWorkloads() {
		b.Run(w.name, func(b *testing.B) {
			x, env := w.prepare(b)
			debug.FreeOSMemory()
			peak, start := watchHeap(), cpuTime(b)
			for b.Loop() {
				env.Budget.Renew()
				env.Payload.(*decode.Payload).Reset(env.Message)
				_, _ = w.run(x, env)
			}
			b.ReportMetric((cpuTime(b)-start).Seconds()/float64(b.N), "cpu-s")
			b.ReportMetric(float64(peak())/(1<<20), "peak-MiB")
		})
	}
}

// watchHeap samples the heap until the function that it returns is called. That gives the most that it grew.
func watchHeap() func() uint64 {
	inUse := func() uint64 {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return stats.HeapSys - stats.HeapReleased
	}
	start := inUse()
	peak, stop := start, make(chan struct{})
	var sampler sync.WaitGroup
	sampler.Go(func() {
		for tick := time.Tick(20 * time.Millisecond); ; {
			select {
			case <-tick:
				peak = max(peak, inUse())
			case <-stop:
				return
			}
		}
	})
	return func() uint64 {
		close(stop)
		sampler.Wait()
		return max(peak, inUse()) - start
	}
}

// BenchmarkCompile shows the memory that a compiled expression keeps, if no other is equal to it.
func BenchmarkCompile(b *testing.B) {
	for name, source := range map[string]string{"path": `data["ENERGY"]["Power%d"]`, "arithmetic": `data["ENERGY"]["Power%d"] / 1000`} {
		b.Run(name, func(b *testing.B) {
			live := func() int64 {
				var stats runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&stats)
				return int64(stats.HeapAlloc)
			}
			mustCompile(b, "1")
			kept := make([]*Expression, b.N)
			before, compiler := live(), newCompiler(b)
			for i := range kept {
				var err error
				kept[i], err = compiler.Expression(config.Expression(fmt.Sprintf(source, i)), Scope{})
				require.NoError(b, err)
			}
			b.ReportMetric(float64(live()-before)/float64(b.N), "kept-B/op")
			runtime.KeepAlive(kept)
		})
	}
}

// BenchmarkCostlySources shows the CPU time until the compile budget stops each source.
func BenchmarkCostlySources(b *testing.B) {
	for name, source := range costlySources() {
		b.Run(name, func(b *testing.B) {
			start := cpuTime(b)
			for b.Loop() {
				_, err := newCompiler(b).Expression(config.Expression(source), Scope{})
				require.Error(b, err)
			}
			b.ReportMetric((cpuTime(b)-start).Seconds()/float64(b.N), "cpu-s")
		})
	}
}
