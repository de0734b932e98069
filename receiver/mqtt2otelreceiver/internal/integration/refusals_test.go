//go:build integration

//nolint:thelper // What eachProtocol runs is a test.
package integration

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// backlog is a numberStream that ends at a backend of the test's choosing.
type backlog struct {
	numberStream
	backend *testenv.Backend
}

func newBacklog(t *testing.T, answer func(testenv.Request) int) *backlog {
	stream := numberStream{t: t, broker: testenv.StartMosquitto(t, unlimitedQueue), qos: 1}
	return &backlog{stream, testenv.StartBackend(t, answer)}
}

func (b *backlog) config(endpoint string, lines ...string) string {
	return b.backend.Config("endpoint: " + endpoint + "\n" + strings.Join(lines, "\n"))
}

// resume starts a Collector for which count messages wait in the session.
func (b *backlog) resume(count int, protocol string, args ...string) {
	b.collector = testenv.StartCollector(b.t, b.config(b.broker.Endpoint, protocol, gaugeRules("n/#")), args...)
	b.collector.Kill()
	b.send(count)
	b.collector.Start()
}

func (b *backlog) waitDistinct(count int) testenv.Tally {
	testenv.Wait(b.t, fmt.Sprint(count, " messages"), func() bool { return b.backend.Tally().Distinct >= count })
	tally := b.backend.Tally()
	b.t.Logf("%+v", tally)
	return tally
}

func TestABatchThatIsTooBigIsSplit(t *testing.T) {
	t.Parallel()
	const queue = "--config=yaml:exporters::otlp_http::sending_queue: {enabled: true, "
	for name, args := range map[string][]string{
		"status 413":     nil,
		"queue of items": {queue + "sizer: items, queue_size: 200}"},
		"queue of bytes": {queue + "sizer: bytes, queue_size: 5000}"},
		"queue on disk": {
			queue + "sizer: items, queue_size: 200, storage: file_storage}",
			"--set=extensions.file_storage.directory=" + t.TempDir(), "--set=service.extensions=[file_storage]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBacklog(t, func(r testenv.Request) int {
				if args == nil && r.Bytes > 5000 {
					return http.StatusRequestEntityTooLarge
				}
				return http.StatusOK
			})
			b.resume(3000, "", args...)
			tally := b.waitDistinct(3000)
			assert.Equal(t, 3000, tally.Accepted)
			assert.Less(t, tally.Refusals, 10)
			assert.NotEmpty(t, b.collector.LogLines("The pipeline refused"))
			assert.Zero(t, b.collector.Metric("messages_dropped"))
		})
	}
}

func TestTenBadMessagesTakeNoGoodOnes(t *testing.T) {
	t.Parallel()
	for _, status := range []int{400, 409, 422, 500} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			t.Parallel()
			b := newBacklog(t, func(r testenv.Request) int {
				if slices.ContainsFunc(r.Points, func(p testenv.Point) bool { return int(p.Value)%500 == 123 }) {
					return status
				}
				return http.StatusOK
			})
			b.resume(5000, "")
			assert.Equal(t, 4990, b.waitDistinct(4990).Accepted)
			b.collector.WaitMetric(10, "messages_dropped", "reason=refused")
		})
	}
}

func TestABackendThatFindsFaultWithEverythingGetsEachMessageAboutOnce(t *testing.T) {
	t.Parallel()
	b := newBacklog(t, testenv.Always(http.StatusBadRequest))
	b.resume(2000, "")
	b.collector.WaitMetric(2000, "messages_dropped", "reason=refused")
	assert.Less(t, b.backend.Tally().Offered, 3*2000)
	assert.Less(t, b.backend.Tally().Requests, 2100)
	b.backend.Answer(testenv.Always(http.StatusOK))
	b.send(100)
	b.waitDistinct(100)
}

func TestABackendThatRefusesEverythingHasAnOutage(t *testing.T) {
	t.Parallel()
	for _, status := range []int{401, 403, 404, 408, 500} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			t.Parallel()
			b := newBacklog(t, testenv.Always(status))
			b.resume(500, "error_handling: {log_message_details: false}")
			b.collector.WaitLog("retrying", fmt.Sprint("HTTP status ", status))
			testenv.Wait(t, "some retries", func() bool { return b.backend.Tally().Refusals >= 3 })
			b.backend.Answer(testenv.Always(http.StatusOK))
			assert.Equal(t, 500, b.waitDistinct(500).Accepted)
			assert.Zero(t, b.collector.Metric("messages_dropped"))
		})
	}
}

func TestADelayThatTheBackendAsksForIsHonoured(t *testing.T) {
	t.Parallel()
	times := make(chan time.Time, 2)
	b := newBacklog(t, func(testenv.Request) int {
		times <- time.Now()
		if len(times) == 1 {
			return http.StatusTooManyRequests
		}
		return http.StatusOK
	})
	b.backend.AskForDelay(2)
	b.resume(1, "")
	b.waitDistinct(1)
	refused := <-times
	assert.GreaterOrEqual(t, (<-times).Sub(refused), 2*time.Second)
}

func TestABackendWithoutLogsStillGetsTheMetrics(t *testing.T) {
	t.Parallel()
	b := newBacklog(t, testenv.Always(http.StatusOK))
	b.resume(2000, `logs: [{name: lines, topics: ["n/#"]}]`,
		"--config=yaml:service::pipelines::logs: {receivers: [mqtt2otel], exporters: [otlp_http]}")
	assert.Equal(t, 2000, b.waitDistinct(2000).Accepted)
	b.collector.WaitMetric(2000, "messages_dropped", "reason=refused")
	assert.Len(t, b.collector.LogLines("The backend takes metrics but not logs"), 1)
}

func TestOneExportersRefusalDoesNotEndTheRetriesForAnother(t *testing.T) {
	t.Parallel()
	b := newBacklog(t, testenv.Always(http.StatusServiceUnavailable))
	refusing := testenv.StartBackend(t, testenv.Always(http.StatusBadRequest))
	b.resume(100, "", "--config=yaml:exporters::otlp_http/2: "+refusing.Exporter(),
		"--set=service.pipelines.metrics.exporters=[otlp_http/2, otlp_http]")
	testenv.Wait(t, "some retries", func() bool { return b.backend.Tally().Refusals >= 4 })
	b.backend.Answer(testenv.Always(http.StatusOK))
	b.waitDistinct(100)
}

func TestMemoryLimiterLetsGoAfterAnOutage(t *testing.T) {
	t.Parallel()
	b := newBacklog(t, testenv.Always(http.StatusServiceUnavailable))
	b.collector = testenv.StartCollector(t, b.config(b.broker.Endpoint, gaugeRules("n/#", "flood/0/+", "flood/1/+")),
		"--config=yaml:processors::memory_limiter: {check_interval: 1s, limit_mib: 128}",
		"--set=service.pipelines.metrics.processors=[memory_limiter]")
	const flood = 120_000
	payload := "-1" + strings.Repeat(" ", 800)
	testenv.NewPublisher(t, b.broker.Addr).SendEach(flood, func(i int) message.Message {
		return message.Message{Topic: fmt.Sprint("flood/", i%2, "/one"), Payload: payload}
	})
	b.collector.WaitLog("Refusing data")
	b.send(100)
	b.backend.Answer(testenv.Always(http.StatusOK))
	back := time.Now()
	b.waitDistinct(1 + 100)
	t.Logf("recovered after %s", time.Since(back))
	b.collector.WaitMetric(0, "buffer_bytes")
	assert.Positive(t, b.collector.Metric("messages_dropped", "reason=memory_limiter"))
	assert.Equal(t, flood+100, b.backend.Tally().Accepted+int(b.collector.Metric("messages_dropped")))
}

func TestAFullBufferDoesNotHoldUpAReconnect(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		s := newNumberStream(t, "max_inflight_messages 1000")
		proxy := testenv.StartProxy(t, s.broker.Addr)
		s.collect(proxy.Endpoint, protocol, "session_expiry: 15s", "limits: {buffer_memory: 40000}")
		s.sink.Stop()
		s.send(3000)
		testenv.Wait(t, "a full buffer", func() bool { return s.collector.Metric("buffer_bytes") > 9500 })
		proxy.Cut()
		s.collector.WaitLog("Connected to the broker", `"session_present": true`)
		s.sink.Start()
		s.requireAll()
	})
}

func TestAWholeReplayOfRetainedMessagesReachesASlowBackend(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		const total = 200_000
		b := newBacklog(t, func(testenv.Request) int {
			time.Sleep(50 * time.Millisecond)
			return http.StatusOK
		})
		padding := strings.Repeat(" ", 414)
		testenv.NewPublisher(t, b.broker.Addr).SendEach(total, func(i int) message.Message {
			return message.Message{Topic: fmt.Sprint("n/", i/1000, "/", i), Payload: strconv.Itoa(i) + padding, Retained: true}
		})
		b.collector = testenv.StartCollector(t, b.config(b.broker.Endpoint, protocol, gaugeRules("n/#")))
		b.waitDistinct(total)
		assert.Zero(t, b.collector.Metric("messages_dropped"))
	})
}
