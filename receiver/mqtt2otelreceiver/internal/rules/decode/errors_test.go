package decode

import (
	"math/rand/v2"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
)

// goName matches the name of a Go type, package or function.
var goName = regexp.MustCompile(`\b[a-z]\w*\.[A-Z]\w{3,}|\b(u?int(8|16|32|64)|float(32|64)|interface|struct|strconv|msgp)\b|` +
	`<nil>|\[\]byte|map\[|%!`)

func TestNoErrorOfAFormatNamesAGoType(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	errorCount := 0
	for cfg, s := range everyFormat(t) {
		d := decoderFor(t, cfg)
		// Each format gets the samples of all formats, with one byte changed and perhaps cut short.
		for _, other := range everyFormat(t) {
			for try := range 60 {
				payload := []byte(other.payload(2))
				if try%2 == 0 {
					payload = []byte(s.payload(2))
				}
				payload[random.IntN(len(payload))] = byte(random.IntN(256))
				payload = payload[:len(payload)-random.IntN(2)*random.IntN(len(payload))]
				if _, err := documents(d.open(string(payload))); err != nil {
					errorCount++
					assert.NotRegexp(t, goName, err.Error(), "%s of %q", cfg.Format, payload)
				}
			}
		}
	}
	assert.Greater(t, errorCount, 5000)
}
