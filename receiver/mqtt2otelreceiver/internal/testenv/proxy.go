package testenv

import (
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
)

// Proxy relays TCP connections, so that a test can cut them and see what clients send.
type Proxy struct {
	// Endpoint is its tcp:// URL.
	Endpoint string
	// Close stops it before the test ends.
	Close func()

	sent transcript
	// muted is true while what clients send is thrown away.
	muted atomic.Bool
	// thrownAway counts those bytes, since the last Cut.
	thrownAway atomic.Int64
	mu         sync.Mutex
	conns      []net.Conn
}

// StartProxy relays to the host:port target.
func StartProxy(t T, target string) *Proxy {
	t.Helper()
	listener := listen(t, FreeAddr(t))
	p := &Proxy{Endpoint: "tcp://" + listener.Addr().String()}
	var accepting, relays sync.WaitGroup
	accepting.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.mu.Lock()
			p.conns = append(p.conns, client)
			p.mu.Unlock()
			relays.Go(func() { Relay(mutable{client, p}, target, &p.sent) })
		}
	})
	p.Close = func() {
		_ = listener.Close()
		accepting.Wait()
		p.Cut()
		relays.Wait()
	}
	t.Cleanup(p.Close)
	return p
}

// Mute throws away what clients send, until the next Cut. They go on receiving.
func (p *Proxy) Mute() {
	p.muted.Store(true)
}

// Muted returns the number of bytes that Mute has thrown away.
func (p *Proxy) Muted() int64 {
	return p.thrownAway.Load()
}

// mutable is a connection whose input can be thrown away.
type mutable struct {
	net.Conn
	proxy *Proxy
}

func (c mutable) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.proxy.muted.Load() {
		c.proxy.thrownAway.Add(int64(n))
		n = 0
	}
	return n, err
}

// Cut closes every connection, whatever is under way.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.conns {
		_ = conn.Close()
	}
	p.conns = nil
	p.muted.Store(false)
	p.thrownAway.Store(0)
}

// Sent returns all that clients have sent.
func (p *Proxy) Sent() string {
	return p.sent.String()
}

// Relay joins client to the host:port target until either hangs up, and copies what client sends to tap.
func Relay(client net.Conn, target string, tap io.Writer) {
	defer client.Close()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	var sending sync.WaitGroup
	sending.Go(func() {
		_, _ = io.Copy(server, io.TeeReader(client, tap))
		_ = server.Close()
	})
	_, _ = io.Copy(client, server)
	_ = client.Close()
	sending.Wait()
}

type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *transcript) Write(b []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(b)
}

func (o *transcript) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
