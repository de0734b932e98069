package mqtt

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"syscall"

	"github.com/coder/websocket"
)

type scheme struct {
	port           string
	tls, webSocket bool
}

var schemes = map[string]scheme{
	"tcp":   {port: "1883"},
	"mqtt":  {port: "1883"},
	"tls":   {port: "8883", tls: true},
	"ssl":   {port: "8883", tls: true},
	"mqtts": {port: "8883", tls: true},
	"ws":    {port: "80", webSocket: true},
	"wss":   {port: "443", tls: true, webSocket: true},
}

// Endpoint is where a broker listens.
type Endpoint struct {
	url    url.URL
	scheme scheme
}

// ParseEndpoint reads a URL. Its errors never quote it, since it may hold a secret.
func ParseEndpoint(text string) (Endpoint, error) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" {
		return Endpoint{}, errors.New("must be a URL such as tcp://broker.example.com:1883")
	}
	scheme, known := schemes[u.Scheme]
	port, err := strconv.ParseUint(cmp.Or(u.Port(), scheme.port), 10, 16)
	switch {
	case !known:
		return Endpoint{}, errors.New("the scheme must be tcp, mqtt, tls, ssl, mqtts, ws or wss")
	case err != nil || port == 0:
		return Endpoint{}, errors.New("the port must be from 1 to 65535")
	case u.User != nil:
		return Endpoint{}, errors.New("move the credentials from the URL to username and password")
	case !scheme.webSocket && (u.Path != "" && u.Path != "/" || u.RawQuery != ""):
		return Endpoint{}, errors.New("only ws and wss take a path or a query; topics belong in the rules")
	}
	return Endpoint{url: *u, scheme: scheme}, nil
}

// TLS reports whether the scheme asks for TLS.
func (e Endpoint) TLS() bool {
	return e.scheme.tls
}

// String leaves out the query, which may hold a token.
func (e Endpoint) String() string {
	return e.url.Scheme + "://" + e.address() + e.url.EscapedPath()
}

func (e Endpoint) address() string {
	return net.JoinHostPort(e.url.Hostname(), cmp.Or(e.url.Port(), e.scheme.port))
}

func (e Endpoint) dial(ctx context.Context, tlsConfig *tls.Config) (net.Conn, error) {
	switch {
	case e.scheme.webSocket:
		return e.dialWebSocket(ctx, tlsConfig)
	case e.scheme.tls:
		return (&tls.Dialer{Config: tlsConfig}).DialContext(ctx, "tcp", e.address())
	default:
		return new(net.Dialer).DialContext(ctx, "tcp", e.address())
	}
}

func (e Endpoint) dialWebSocket(ctx context.Context, tlsConfig *tls.Config) (net.Conn, error) {
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		// The transport's own handshake, which it makes only through a proxy, leaves out ALPN.
		TLSClientConfig: tlsConfig,
		DialTLSContext:  (&tls.Dialer{Config: tlsConfig}).DialContext,
	}
	defer transport.CloseIdleConnections()
	var network net.Conn
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) { network = info.Conn }})
	//nolint:bodyclose // Dial owns the body.
	ws, _, err := websocket.Dial(ctx, e.url.String(), &websocket.DialOptions{
		Subprotocols: []string{"mqtt"},
		HTTPClient: &http.Client{
			Transport: transport,
			// The password is for this host alone.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	})
	if quotesURL, ok := errors.AsType[*url.Error](err); ok {
		err = quotesURL.Err
	}
	if err != nil {
		return nil, fmt.Errorf("opening the WebSocket: %w", err)
	}
	return webSocketConn{Conn: websocket.NetConn(context.Background(), ws, websocket.MessageBinary), ws: ws, network: network}, nil
}

// webSocketConn closes without the handshake, which would wait for a broker that may be gone.
type webSocketConn struct {
	net.Conn
	ws *websocket.Conn
	// network is the connection that carries the WebSocket.
	network net.Conn
}

func (c webSocketConn) Close() error {
	return errors.Join(c.ws.CloseNow(), c.Conn.Close())
}

// tcpSocket returns the socket under any TLS and WebSocket, or nil if it cannot be reached.
func tcpSocket(conn net.Conn) syscall.RawConn {
	switch conn := conn.(type) {
	case webSocketConn:
		return tcpSocket(conn.network)
	case *tls.Conn:
		return tcpSocket(conn.NetConn())
	case *net.TCPConn:
		socket, _ := conn.SyscallConn() // It is nil after an error.
		return socket
	default:
		return nil
	}
}
