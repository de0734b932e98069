package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// A rig is the surroundings of one run.
type rig struct {
	options
	dir          string
	broker, sink string
}

// measure runs a trial once, with a broker, a sink and a subject of its own.
func measure(ctx context.Context, s *scope, o options, t trial, round int) result {
	t.load.messages = int(float64(t.load.messages) * o.scale)
	work := newWorkload(t.load)
	// testenv turns Nagle's algorithm off. Only the latency trial wants that; the others take mosquitto's default.
	broker := testenv.StartMosquitto(s, "max_queued_messages 0", "max_inflight_messages 20000",
		fmt.Sprint("set_tcp_nodelay ", t.load.name == latencyLoad.name))
	publisher, err := connectPublisher(broker.Addr)
	s.check(err)
	s.Cleanup(func() { _ = publisher.Close() })
	counter := newSink(t.load.messages)

	r := rig{options: o, dir: s.TempDir(), broker: broker.Endpoint, sink: counter.serve(s)}
	if o.keep != "" {
		r.dir = filepath.Join(o.keep, fmt.Sprintf("%s.%d", t, round))
		s.check(os.MkdirAll(r.dir, 0o755))
	}
	subscriber := r.start(s, t)
	wait := func(what string, done func() bool) {
		testenv.Wait(s, what, func() bool {
			time.Sleep(250 * time.Millisecond)
			s.check(ctx.Err())
			if !subscriber.Running() {
				s.check(fmt.Errorf("the process ended with status %d", subscriber.Wait()))
			}
			return done()
		})
	}
	// The clock starts and stops on an idle process, which leaves out start-up and takes in the last acknowledgements.
	idleCPUTime := func() (now time.Duration) {
		wait("the process to become idle", func() bool {
			last := now
			now = subscriber.CPUTime()
			return now == last
		})
		return now
	}

	wait("a first message to pass", func() bool {
		_, err := publisher.Write(publishPacket(probeDevice, 0, t.load.qos))
		s.check(err)
		return counter.probed.Load()
	})
	before := idleCPUTime()
	peakMemory := func() float64 { return float64(subscriber.PeakMemory()) / (1 << 20) }
	resting := peakMemory()
	sent, err := publish(ctx, publisher, work.packets, t.load.rate, counter)
	s.check(err)
	s.check(counter.await(ctx, t.load.messages))
	measured := result{
		cpu:    float64((idleCPUTime() - before).Microseconds()) / float64(t.load.messages),
		memory: peakMemory(), atRest: resting,
	}
	// A clean stop sends whatever is left, so a repeated point cannot hide in a queue.
	subscriber.Stop()
	s.check(counter.verify(work))
	measured.rate, measured.latency = counter.timing(sent)
	return measured
}

// start runs the trial's subject, with its config and later its log in the rig's folder.
func (r rig) start(s *scope, t trial) *testenv.Process {
	program, name, config := r.telegraf, "telegraf.conf", r.telegrafConfig(t.load)
	if t.subject != telegraf {
		program, name, config = r.collector, "collector.yaml", r.collectorConfig(s, t)
	}
	path := filepath.Join(r.dir, name)
	s.check(os.WriteFile(path, config, 0o644))
	process := testenv.NewProcess(s, program, "--config", path)
	process.Env = []string{"GOGC=", "GOMEMLIMIT="}
	s.Cleanup(func() { s.check(os.WriteFile(filepath.Join(r.dir, "log"), []byte(process.Logs()), 0o644)) })
	process.Start()
	return process
}
