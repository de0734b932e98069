package worker

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/shard"
)

func TestRulesThatWantAnotherValueAreSkippedAndCounted(t *testing.T) {
	for _, where := range []string{`captures["device"] == "%d"`, `data["kind"] == %d`, `%d == data["kind"] and qos == 0`} {
		t.Run(where, func(t *testing.T) {
			var rules []string
			for i := range 10 {
				rules = append(rules, fmt.Sprintf(`{name: r%d, topics: "d/{device}", where: '`+where+`', items: [{name: n%[1]d, value: "1"}]}`, i, i))
			}
			h := start(t, "metrics: ["+strings.Join(rules, ",")+"]")
			h.send("d/99", `{"kind":99}`)

			h.now = h.now.Add(time.Minute)
			h.put("d/7", `{"kind":7}`)
			assert.Len(t, h.wheres.uncounted, 8, "only the first rule and the one that is meant should run")
			assert.Equal(t, lines{"n7{device=7} 1"}, h.output())
			last := h.Stats()[9]
			assert.EqualValues(t, 2, last.Messages.Load())
			assert.EqualValues(t, 2, h.counts()["skipped r9/where"])
			assert.Equal(t, h.now.UnixNano(), last.LastMessage.Load())
		})
	}
}

func TestARuleIsNotSkippedForTheFirstOfSeveralDocuments(t *testing.T) {
	const rule = `{name: %s, topics: log, decode: {format: hivemq_event_log}, where: 'data["topic"] == "%[1]s"', items: [{name: %[1]s, value: "1"}]}`
	const drop = "Outgoing publish message was dropped. Receiving client: c, topic: %s, qos: 0, reason: Internal error.\n"
	h := start(t, "metrics: ["+fmt.Sprintf(rule, "pump")+","+fmt.Sprintf(rule, "valve")+"]")
	assert.Empty(t, h.send("log", fmt.Sprintf(drop, "fan")))
	assert.Equal(t, lines{"valve 1"}, h.send("log", fmt.Sprintf(drop, "fan")+fmt.Sprintf(drop, "valve")))
}

func TestARuleThatFailsForAnotherShardIsNotSkipped(t *testing.T) {
	const rule = `{name: %s, topics: "d/{device}", where: 'data["kind"] == "%[1]s"',
		items: [{name: %[1]s.online, type: availability, value: 'data["online"]'}, {name: %[1]s.count, type: counter, value: "1"}]}`
	h := start(t, asShard(0, 2, "metrics: ["+fmt.Sprintf(rule, "pump")+","+fmt.Sprintf(rule, "valve")+"]"))
	var topicOfShard [2]string
	for device := range strings.SplitSeq("abcdefgh", "") {
		topicOfShard[shard.Whole.With(device).Among(2)] = "d/" + device
	}
	h.send(topicOfShard[0], `{"kind":"fan"}`)
	h.send(topicOfShard[1], "torn")
	require.EqualValues(t, 1, h.counts()["blocked valve/"])

	// Only a run ends the row of failures that would deactivate the rule.
	h.put(topicOfShard[0], `{"kind":"fan"}`)
	assert.Empty(t, h.wheres.uncounted)
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomRuleWithWhere(random *rand.Rand, name int) string {
	operand := oneOf(random, `data["k"]`, `data["k"]`, `data["k"]`, `data["other"]`, `captures["device"]`, `payload`)
	literal := oneOf(random, `"a"`, `"b"`, `"1"`, `"1.0"`, `""`, `0`, `1`, `1.0`, `1.5`, `true`, `nil`, `0x01`)
	where := fmt.Sprintf(oneOf(random, `%s == %s`, `%s == %s`, `%[2]s == %[1]s`, `%s != %s`, `%s == %s and data["v"] > 1`, `%s == %s or qos == 1`),
		operand, literal)
	topics := oneOf(random, `"d/{device}/+"`, `"d/{device}/+"`, `"d/{device}/+"`, `"d/+/{device}"`, `["d/a/{device}", "d/{device}/+"]`)
	keys := oneOf(random, "", "", "", "", "retained: ignore,", `decode: {decimal_separator: ","},`, "decode: {format: text},",
		"decode: {optional: true},", "error_handling: {retry_after: 0},")
	itemType := oneOf(random, "gauge", "counter", "availability")
	return fmt.Sprintf(`{name: r%d, topics: %s, where: '%s', %s items: [{name: n%[1]d, type: %[5]s, value: 'data["v"]'}]}`,
		name, topics, where, keys, itemType)
}

func randomMessageForWhere(random *rand.Rand) message.Message {
	kind := oneOf(random, `"a"`, `"b"`, `"1"`, `"1.0"`, `"1,5"`, `""`, `"nan"`, `0`, `-0.0`, `1`, `1.0`, `1.5`, `true`, `null`, `[1]`)
	payload := fmt.Sprintf(`{"k":%s,"other":"a","v":%s}`, kind, oneOf(random, "0", "1", "1", "2", "2", `"broken"`))
	if random.IntN(15) == 0 {
		payload = oneOf(random, "", "  ", "a", "1", `{"k":`, `{"v":1}`)
	}
	isRetained := random.IntN(5) == 0
	return message.Message{
		Topic:   "d/" + oneOf(random, "a", "b", "1") + "/" + oneOf(random, "a", "b"),
		Payload: payload, QoS: oneOf[byte](random, 0, 1), Retained: isRetained, Replayed: isRetained && random.IntN(2) == 0,
	}
}

// A worker that explains runs every rule, so it shows what the index must not change.
func TestTheWhereIndexChangesNoOutputAndNoCount(t *testing.T) {
	skipped := 0
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		rules := make([]string, 40)
		for i := range rules {
			rules[i] = randomRuleWithWhere(random, i)
		}
		source := "metrics: [" + strings.Join(rules, ",\n") + "]"
		if seed%3 == 0 {
			source = asShard(0, 2, source)
		}
		indexed := start(t, source)
		plain := startWith(t, source, Settings{Explain: func(Step) {}})
		for i := range len(rules) / 2 {
			indexed.rules[i].expectsReplay = true
			plain.rules[i].expectsReplay = true
		}
		for batch := range 40 {
			for i := range 5 {
				msg := randomMessageForWhere(random)
				msg.Received = epoch.Add(time.Duration(5*batch+i) * time.Second)
				indexed.Process(&msg)
				plain.Process(&msg)
			}
			skipped += len(indexed.wheres.uncounted)
			require.Empty(t, plain.wheres.uncounted)
			require.Equal(t, plain.output(), indexed.output(), "seed %d, batch %d", seed, batch)
		}
		require.Equal(t, plain.counts(), indexed.counts(), "seed %d", seed)
		for i, want := range plain.Stats() {
			got := indexed.Stats()[i]
			require.Equal(t, want.Messages.Load(), got.Messages.Load(), rules[i])
			require.Equal(t, want.LastMessage.Load(), got.LastMessage.Load(), rules[i])
		}
	}
	assert.Greater(t, skipped, 200, "the rules and messages should give the index something to skip")
}
