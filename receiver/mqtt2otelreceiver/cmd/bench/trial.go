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

// runTrial runs a trial once, with a broker, a sink and a subject of its own.
func runTrial(ctx context.Context, s *scope, o options, t trial, round int) result {
	t.load.messages = int(float64(t.load.messages) * o.scale)
	work := newWorkload(t.load)
	broker := testenv.StartMosquitto(s, "max_queued_messages 0", "max_inflight_messages 20000", fmt.Sprint("set_tcp_nodelay ", t.load.noDelay))
	publisher, err := connectPublisher(broker.Addr)
	s.check(err)
	s.Cleanup(func() { _ = publisher.Close() })
	counter := newSink(t.load)
	r := rig{options: o, dir: s.TempDir(), broker: broker.Endpoint, sink: counter.serve(s)}
	if o.keep != "" {
		r.dir = filepath.Join(o.keep, fmt.Sprintf("%s.%d", t, round))
		s.check(os.MkdirAll(r.dir, 0o755))
	}

	process := r.start(s, t)
	process.wait(ctx, "a first message to pass", func() bool {
		_, err := publisher.Write(publishPacket(probeDevice, 0, t.load.qos))
		s.check(err)
		return counter.probed.Load()
	})
	// The clock starts and stops on an idle process, which leaves out start-up and takes in the last acknowledgements.
	before := process.idleCPUTime(ctx)
	measured := result{startCPU: before.Seconds(), atRest: process.peakMiB()}

	sent, err := publish(ctx, publisher, work.packets, t.load.rate, counter)
	s.check(err)
	s.check(counter.await(ctx, t.load.messages))
	measured.peak = process.peakMiB()
	measured.rate, measured.latency = counter.timing(sent)
	after := process.CPUTime()
	// A process with a million held values is never idle, since each tick looks at them.
	if t.load.rules != repeated {
		after = process.idleCPUTime(ctx)
	}
	measured.cpu = float64((after - before).Microseconds()) / float64(t.load.messages)

	times := 1
	if t.load.rules == repeated {
		times = 2
		s.check(counter.await(ctx, times*t.load.messages))
		measured.peakAfterRepeat = process.peakMiB()
	}
	// A clean stop sends whatever is left, so a point that comes twice cannot hide in a queue.
	process.Stop()
	s.check(counter.verify(work, times))
	return measured
}

// start runs the trial's subject, with its config and later its log in the rig's folder.
func (r rig) start(s *scope, t trial) subscriber {
	path := filepath.Join(r.dir, "telegraf.conf")
	config := r.telegrafConfig(t.load)
	if t.subject != telegraf {
		path = filepath.Join(r.dir, "collector.yaml")
		config = r.collectorConfig(s, t)
	}
	s.check(os.WriteFile(path, config, 0o644))
	process := testenv.NewProcess(s, r.programs()[t.subject], "--config", path)
	process.Env = []string{"GOGC=", "GOMEMLIMIT="}
	s.Cleanup(func() { s.check(os.WriteFile(filepath.Join(r.dir, "log"), []byte(process.Logs()), 0o644)) })
	process.Start()
	return subscriber{Process: process, scope: s}
}

// A subscriber is the process of a subject.
type subscriber struct {
	*testenv.Process
	scope *scope
}

func (p subscriber) wait(ctx context.Context, what string, done func() bool) {
	testenv.Wait(p.scope, what, func() bool {
		time.Sleep(150 * time.Millisecond)
		p.scope.check(ctx.Err())
		if !p.Running() {
			p.scope.check(fmt.Errorf("the process ended with status %d", p.Wait()))
		}
		return done()
	})
}

// idleCPUTime waits until the process's CPU time stands still, and returns it.
func (p subscriber) idleCPUTime(ctx context.Context) time.Duration {
	now := p.CPUTime()
	p.wait(ctx, "the process to become idle", func() bool {
		last := now
		now = p.CPUTime()
		return now == last
	})
	return now
}

func (p subscriber) peakMiB() float64 { return float64(p.PeakMemory()) / (1 << 20) }
