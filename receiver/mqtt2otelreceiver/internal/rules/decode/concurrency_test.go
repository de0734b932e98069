package decode

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGoroutinesShareADecoder(t *testing.T) {
	share := func(d *Decoder, payload string) {
		want, err := documents(d.open(payload))
		require.NoError(t, err)
		var workers sync.WaitGroup
		for range 4 {
			workers.Go(func() {
				got, err := documents(d.open(payload))
				assert.NoError(t, err)
				assert.Equal(t, want, got)
			})
		}
		workers.Wait()
	}
	for cfg, s := range everyFormat(t) {
		share(decoderFor(t, cfg), s.payload(20))
	}
	for name := range compressions {
		share(decoderFor(t, compressedJSON(name)), compress(t, name, samples["json"].payload(20)))
	}
}
