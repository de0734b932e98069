package mqtt

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheSchemeDecidesPortAndTLS(t *testing.T) {
	for _, tc := range []struct {
		text, want string
		tls        bool
	}{
		{"tcp://broker", "tcp://broker:1883", false},
		{"MQTT://[::1]:1884/", "mqtt://[::1]:1884/", false},
		{"tls://broker", "tls://broker:8883", true},
		{"ssl://broker:443", "ssl://broker:443", true},
		{"mqtts://broker", "mqtts://broker:8883", true},
		{"ws://broker/mqtt", "ws://broker:80/mqtt", false},
		{"wss://broker/mqtt?token=SECRET", "wss://broker:443/mqtt", true},
	} {
		endpoint, err := ParseEndpoint(tc.text)
		require.NoError(t, err, tc.text)
		assert.Equal(t, tc.want, endpoint.String())
		assert.Equal(t, tc.tls, endpoint.TLS(), tc.text)
	}
}

func TestABadEndpointIsRefusedWithoutBeingQuoted(t *testing.T) {
	for text, want := range map[string]string{
		"":                         "must be a URL",
		"broker:1883":              "must be a URL",
		"tcp://me:SECRET%@broker":  "must be a URL",
		"http://broker":            "the scheme",
		"tcp://broker:70000":       "the port",
		"tcp://me:SECRET@broker":   "move the credentials",
		"tcp://broker/SECRET/tele": "only ws and wss",
	} {
		_, err := ParseEndpoint(text)
		require.ErrorContains(t, err, want, text)
		assert.NotContains(t, err.Error(), "SECRET")
	}
}
