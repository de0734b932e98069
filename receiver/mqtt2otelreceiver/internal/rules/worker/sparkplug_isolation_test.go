package worker

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
)

// manyMetrics declares metrics whose names start with prefix.
func manyMetrics(prefix string, count int) string {
	var metrics strings.Builder
	for i := range count {
		metrics.WriteString(declare(fmt.Sprintf("%s/Conveyor %03d/Motor Current", prefix, i), i, 1, inUnit("A")))
	}
	return metrics.String()
}

// hugeBirths has one that is past the test's limit of series, and one that is past a node's share of memory.
var hugeBirths = [...]string{manyMetrics("", 210), manyMetrics("", 2000)}

// Each fault is one message of a series without end, from the node "bad".
var sparkplugFaults = map[string]func(i int) (topic, payload string){
	"torn births":         func(i int) (string, string) { return fmt.Sprint("g/DBIRTH/bad/", i), tornPayload },
	"data without births": func(i int) (string, string) { return fmt.Sprint("g/DDATA/bad/", i), report(1, 1) },
	"new metrics":         func(i int) (string, string) { return "g/NBIRTH/bad", manyMetrics(fmt.Sprint(i), 20) },
	"too many metrics":    func(i int) (string, string) { return "g/NBIRTH/bad", hugeBirths[i%2] },
	"new devices":         func(i int) (string, string) { return fmt.Sprint("g/DBIRTH/bad/", i), declare("m", 1, 1) },
	"deaths of strangers": func(i int) (string, string) { return fmt.Sprint("g/DDEATH/bad/", i), spb.Payload(1, 0) },
	"names too long": func(i int) (string, string) {
		return fmt.Sprint("g/DBIRTH/bad/", i), declare(strings.Repeat("x", 5000), 1, 1)
	},
	"the gauge's own name": func(i int) (string, string) {
		return fmt.Sprint("g/DBIRTH/bad/", i), declare("sparkplug.online", 1, 7, inUnit("V"))
	},
}

func TestSparkplugFaultsCostOtherNodesNothing(t *testing.T) {
	ofGoodNode := func(all lines) (own lines) {
		for _, line := range all {
			if !strings.Contains(line, "node=bad") {
				own = append(own, line)
			}
		}
		return own
	}
	for name, fault := range sparkplugFaults {
		for _, bornFirst := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s, good node first: %v", name, bornFirst), func(t *testing.T) {
				p := startPlant(t, "limits: {series: 200, sparkplug_memory: 400000, blocked_topics: 50}\n"+plantRule(""))
				if bornFirst {
					p.bear()
				}
				for i := range 250 {
					assert.Empty(t, ofGoodNode(p.publish(fault(i))))
				}
				if !bornFirst {
					p.bear()
				}
				assert.Equal(t, lines{"amps@d 3"}, ofGoodNode(p.publish("g/DDATA/n/d", report(1, 3))))
				assert.Equal(t, lines{"amps@d 3", "online 1", "online@d 1", "volts 1"}, ofGoodNode(p.wait(time.Minute)))
			})
		}
	}
}

func TestSparkplugRulesAreDeactivatedOnlyIfTheConfigSaysSo(t *testing.T) {
	const on = "error_handling: {deactivate_rules: true}"
	for config, deactivated := range map[string]int64{plantRule(""): 0, plantRule(on): 1, on + "\n" + plantRule(""): 1} {
		p := startPlant(t, config)
		for i := range 10 {
			p.publish(fmt.Sprint("g/DBIRTH/bad/", i), tornPayload)
		}
		assert.Equal(t, deactivated, p.counts()["deactivated r/"], config)
	}
}

func TestSparkplugLimitsAreNamedAsCauses(t *testing.T) {
	p := startPlant(t, "limits: {sparkplug_memory: 40000}\n"+plantRule(""))
	assert.Empty(t, p.publish("g/NBIRTH/n", manyMetrics("", 500)))
	assert.Equal(t, int64(1), p.counts()["failures r//limit"])

	p = startPlant(t, "limits: {payload_depth: 2}\n"+plantRule(""))
	p.publish("g/NBIRTH/n", spb.Metric(spb.Name("a"), spb.Instance(spb.Metric(spb.Name("b"), spb.Instance()))))
	assert.Equal(t, int64(1), p.counts()["failures r//too_deep"])
}

func TestSparkplugNodeThatIsForgottenIsNotRepeated(t *testing.T) {
	p := startPlant(t, "limits: {sparkplug_memory: 40000}\n"+plantRule(""))
	p.bear()
	for i := range 20 {
		p.publish(fmt.Sprint("g/NBIRTH/n", i), manyMetrics("", 50))
	}
	assert.Empty(t, p.publish("g/NDATA/n", report(1, 3)))
	p.wait(25 * time.Hour)
	assert.NotContains(t, p.wait(time.Minute), "volts 1")
	assert.NotContains(t, p.wait(time.Minute), "online 1")
}
