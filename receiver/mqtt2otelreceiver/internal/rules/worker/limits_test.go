package worker

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := w.Write([]byte(text))
	require.NoError(t, errors.Join(err, w.Close()))
	return zipped.String()
}

func TestTopicIsChargedForWorkThatGivesNothing(t *testing.T) {
	h := start(t, oneRule(`decode: {format: xml, compression: gzip}, items: [{flatten: data}]`))
	costly := gzipped(t, "<r>"+strings.Repeat("<a/>", 490_000)+"</r>")
	h.repeat(20, 0, "d/a", costly)
	assert.GreaterOrEqual(t, h.counts()["skipped r/too_costly"], int64(18))
	assert.NotContains(t, h.counts(), "blocked r/")

	assert.Len(t, h.send("d/a", gzipped(t, "<r><v>1</v></r>")), 1, "an ordinary message of the same topic runs")
	assert.Len(t, h.send("d/b", gzipped(t, "<r>"+strings.Repeat("<a/>", 50_000)+"<v>1</v></r>")), 1, "other topics keep their allowance")

	skipped := h.counts()["skipped r/too_costly"]
	h.repeat(1, time.Minute, "d/a", costly)
	assert.Equal(t, skipped, h.counts()["skipped r/too_costly"], "the allowance refills")
}

func TestWorkInProportionIsNeverSkipped(t *testing.T) {
	for name, c := range map[string]struct {
		keys, payload string
		points        int
	}{
		"to the payload": {`for_each: data, where: 'element.value == 1', items: [{name: n}]`, "[1," + listOf("0", 20_000)[1:], 1},
		"to the output":  {`decode: {compression: gzip}, items: [{name: n, flatten: data}]`, gzipped(t, listOf("1", 5000)), 5000},
	} {
		h := start(t, oneRule(c.keys))
		assert.Equal(t, 30*c.points, h.repeat(30, 0, "d/a", c.payload), name)
		assert.False(t, h.state.Debts.Overdrawn(h.run.tally.topic.Hash, new(h.now.Add(-3*time.Second))), name)
	}
}

func TestRecordsPerMessageCountsPoints(t *testing.T) {
	const limit = "limits: {records_per_message: 3}\n"
	h := start(t, limit+oneRule(`for_each: data, attributes: [{key: phase, value: 'element.value'}], items: [{name: n, type: histogram}]`))
	assert.Contains(t, strings.Join(h.send("d/a", listOf("1,2,3", 7000)), "\n"), "n{phase=3} count=7000")
	assert.Empty(t, h.send("d/b", "[1,2,3,4]"))
	assert.Subset(t, h.counts(), counts{"failures r//limit": 1})
}

func TestADaysLogFitsTheDefaultLimits(t *testing.T) {
	h := start(t, oneRule(`decode: {format: csv}, for_each: data, timestamp: {value: 'element.value["t"]'},
		items: [{flatten: element.value, where: 'item.name != "t"'}]`))
	log := []string{"t,a,b,c,d,e,f,g,h"}
	for minute := range 1440 {
		log = append(log, fmt.Sprintf("%d,1,2,3,4,5,6,7,8", epoch.Unix()-int64(60*minute)))
	}
	assert.Len(t, h.send("d/a", strings.Join(log, "\n")), 1440*8)
}
