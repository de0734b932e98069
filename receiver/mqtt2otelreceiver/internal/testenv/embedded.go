package testenv

import (
	"log/slog"
	"sync"

	mochi "github.com/mochi-mqtt/server/v2"
	"github.com/mochi-mqtt/server/v2/hooks/auth"
	"github.com/mochi-mqtt/server/v2/listeners"
	"github.com/stretchr/testify/require"
)

// Embedded is a broker in this process, for tests that must pass with only Go
// installed. It stalls in large bursts, so load and flow control need Mosquitto.
type Embedded struct {
	Server *mochi.Server
	// Addr is the host:port of the listener, and Endpoint its tcp:// URL.
	Addr, Endpoint string
	// Stop ends the broker before the test does.
	Stop func()
}

// StartEmbedded starts a broker. Without hooks it lets anyone do anything.
func StartEmbedded(t T, hooks ...mochi.Hook) *Embedded {
	t.Helper()
	server := mochi.New(&mochi.Options{Logger: slog.New(slog.DiscardHandler)})
	if len(hooks) == 0 {
		hooks = []mochi.Hook{new(auth.AllowHook)}
	}
	for _, hook := range hooks {
		require.NoError(t, server.AddHook(hook, nil))
	}
	listener := listen(t, anyPort)
	require.NoError(t, server.AddListener(listeners.NewNet("tcp", listener)))
	require.NoError(t, server.Serve())
	stop := sync.OnceFunc(func() { require.NoError(t, server.Close()) })
	t.Cleanup(stop)
	addr := listener.Addr().String()
	return &Embedded{Server: server, Addr: addr, Endpoint: "tcp://" + addr, Stop: stop}
}
