package testenv

import (
	"log/slog"
	"sync"
	"sync/atomic"

	mochi "github.com/mochi-mqtt/server/v2"
	"github.com/mochi-mqtt/server/v2/hooks/auth"
	"github.com/mochi-mqtt/server/v2/listeners"
	"github.com/mochi-mqtt/server/v2/packets"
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
	listener := listen(t, FreeAddr(t))
	require.NoError(t, server.AddListener(listeners.NewNet("tcp", listener)))
	require.NoError(t, server.Serve())
	stop := sync.OnceFunc(func() { require.NoError(t, server.Close()) })
	t.Cleanup(stop)
	addr := listener.Addr().String()
	return &Embedded{Server: server, Addr: addr, Endpoint: "tcp://" + addr, Stop: stop}
}

// Guard is a hook for StartEmbedded that refuses one filter, and clients whose password is "wrong".
type Guard struct {
	mochi.HookBase
	// Forbidden is refused until Allow is called.
	Forbidden string
	allowed   atomic.Bool
}

// Allow lifts the ban on the filter.
func (g *Guard) Allow() {
	g.allowed.Store(true)
}

// Provides implements mochi.Hook.
func (*Guard) Provides(event byte) bool {
	return event == mochi.OnConnectAuthenticate || event == mochi.OnACLCheck
}

// OnConnectAuthenticate implements mochi.Hook.
func (*Guard) OnConnectAuthenticate(_ *mochi.Client, connect packets.Packet) bool {
	return string(connect.Connect.Password) != "wrong"
}

// OnACLCheck implements mochi.Hook.
func (g *Guard) OnACLCheck(_ *mochi.Client, filter string, _ bool) bool {
	return filter != g.Forbidden || g.allowed.Load()
}
