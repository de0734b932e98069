package worker

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestALookupKeyThatYAMLRespelledIsAFailure(t *testing.T) {
	rule := oneRule(`error_handling: {log_message_details: true}, items: [{name: n, value: 'Lookup("l", data, 0)'}]`)
	for _, key := range []string{"0102", "0108", "1.10", "12e4", "0x00158d0001a2b3c4", "0xa4c138fffe010203"} {
		h := start(t, "lookups: {l: {"+key+": 5}}\n"+rule)
		assert.Equal(t, lines{"n 0"}, h.send("d/a", `"0777"`), key)
		assert.Empty(t, h.send("d/a", `"`+key+`"`), key)
		assert.Contains(t, slices.Collect(h.Stats()[0].Blocks())[0].Why.Detail, "how YAML reads "+key)

		h = start(t, `lookups: {l: {"`+key+`": 5}}`+"\n"+rule)
		assert.Equal(t, lines{"n 5"}, h.send("d/a", `"`+key+`"`), key)
	}
	h := start(t, `lookups: {l: [{from: "66", to: 5}]}`+"\n"+rule)
	assert.Equal(t, lines{"n 0"}, h.send("d/a", `"0102"`), "a list has its keys as they were written")
}
