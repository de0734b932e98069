package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/pmetric/pmetricotlp"
	"google.golang.org/grpc"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
)

// patience is how long a run waits for the next point.
const patience = 30 * time.Second

// A sink is an OTLP/gRPC server that counts and checks the points of one run.
type sink struct {
	pmetricotlp.UnimplementedGRPCServer
	load     load
	probed   atomic.Bool
	points   atomic.Int64
	progress chan struct{}

	mu       sync.Mutex
	checksum uint64
	// arrived holds the time of each message's Total.
	arrived []time.Time
	last    time.Time
}

func newSink(l load) *sink {
	return &sink{load: l, progress: make(chan struct{}, 1), arrived: make([]time.Time, l.messages)}
}

// serve listens until the run ends, and returns the address.
func (s *sink) serve(run *scope) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	run.check(err)
	server := grpc.NewServer()
	pmetricotlp.RegisterGRPCServer(server, s)
	go func() { _ = server.Serve(listener) }()
	run.Cleanup(server.Stop)
	return listener.Addr().String()
}

// Export implements pmetricotlp.GRPCServer.
func (s *sink) Export(_ context.Context, request pmetricotlp.ExportRequest) (pmetricotlp.ExportResponse, error) {
	time.Sleep(s.load.sinkDelay)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last = time.Now()
	for metric := range output.EachMetric(request.Metrics()) {
		s.count(metric)
	}
	select {
	case s.progress <- struct{}{}:
	default:
	}
	return pmetricotlp.NewExportResponse(), nil
}

func (s *sink) count(metric pmetric.Metric) {
	isTotal := strings.HasSuffix(metric.Name(), "Total")
	for _, point := range output.NumberPoints(metric).All() {
		device, ok := point.Attributes().Get("device")
		switch {
		case !ok:
		case device.Str() == probeDevice:
			s.probed.Store(true)
		default:
			s.checksum += fingerprint(device.Str(), point.DoubleValue())
			n := messageNumber(point.DoubleValue())
			if isTotal && n >= 0 && n < len(s.arrived) {
				s.arrived[n] = s.last
			}
			s.points.Add(1)
		}
	}
}

// await returns when the points of that many messages have arrived.
func (s *sink) await(ctx context.Context, messages int) error {
	want := int64(messages * s.load.pointsPerMessage())
	for ctx.Err() == nil && s.points.Load() < want {
		select {
		case <-s.progress:
		case <-ctx.Done():
		case <-time.After(patience):
			return fmt.Errorf("only %d of %d points arrived", s.points.Load(), want)
		}
	}
	return ctx.Err()
}

// verify reports whether exactly the workload's points arrived, each that many times.
func (s *sink) verify(w workload, times int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	got := s.points.Load()
	want := int64(times * len(w.packets) * s.load.pointsPerMessage())
	if got != want {
		return fmt.Errorf("%d points arrived, and %d were sent", got, want)
	}
	if s.checksum != uint64(times)*w.checksum {
		return errors.New("the points that arrived are not those that were sent")
	}
	return nil
}

// timing gives the messages a second, and the 99th percentile of their delays in ms.
func (s *sink) timing(sent []time.Time) (perSecond, delay float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delays := make([]float64, len(sent))
	for n, at := range sent {
		delays[n] = s.arrived[n].Sub(at).Seconds() * 1000
	}
	return float64(len(sent)) / s.last.Sub(sent[0]).Seconds(), percentile99(delays)
}
