package testenv

import (
	"fmt"
	"math/rand/v2"
	"net"

	"github.com/stretchr/testify/require"
)

// These ports lie below the ones that an operating system hands out, to connections and to listeners on port 0.
const firstPort, lastPort = 20000, 32767

// FreeAddr returns a loopback host:port on which nothing listens. It is reserved until the test ends,
// so a server may start late, or stop and start again.
func FreeAddr(t T) string {
	t.Helper()
	var addr string
	Wait(t, "a free port", func() bool {
		addr = fmt.Sprint("127.0.0.1:", firstPort+rand.IntN(lastPort-firstPort+1))
		return reserve(t, addr)
	})
	return addr
}

// reserve holds the UDP port of the same number, as a lock that the tests of other processes also see.
func reserve(t T, addr string) bool {
	lock, err := net.ListenPacket("udp", addr)
	if err != nil {
		return false
	}
	t.Cleanup(func() { _ = lock.Close() })
	listener, err := net.Listen("tcp", addr)
	return err == nil && listener.Close() == nil
}

func listen(t T, addr string) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", addr)
	require.NoError(t, err)
	return listener
}

func port(addr string) string {
	_, port, _ := net.SplitHostPort(addr)
	return port
}
