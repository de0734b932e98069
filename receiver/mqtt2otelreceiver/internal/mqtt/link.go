package mqtt

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"go.opentelemetry.io/collector/config/configopaque"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt/wire"
)

// link is one network connection to the broker.
type link struct {
	set      *Settings
	endpoint Endpoint
	mqtt5    bool
	password configopaque.String
	logger   *zap.Logger

	conn    *wire.Conn
	client  client
	welcome welcome
	// asked has the filters of a SUBSCRIBE that awaits its answer.
	asked []string

	// replaying is true once the filters have changed on this link. Any retained message is then a replay for that change.
	replaying atomic.Bool
	overlap   atomic.Pointer[overlap]
	// lastCopies has one entry for each QoS. Only the goroutine that reads the socket uses it.
	lastCopies [3]lastCopy
}

// receive marks the messages that only a change of filters has brought, and hands all of them on.
func (l *link) receive(ctx context.Context, messages []message.Incoming) {
	if l.replaying.Load() {
		for i := range messages {
			messages[i].Message.Replayed = messages[i].Message.Retained
		}
	}
	if o := l.overlap.Load(); o != nil {
		for i := range messages {
			in := &messages[i]
			if l.lastCopies[in.Message.QoS].isSecondCopy(in, o) {
				in.Redelivered = true
			}
		}
	}
	l.set.Receive(ctx, messages)
}

// open tries the endpoint that worked last, and then the others from the top.
// It calls failed for each but the last, whose error it returns.
func (c *Connection) open(ctx context.Context, failed func(Endpoint, error)) (*link, Endpoint, error) {
	endpoints := c.set.Broker.endpoints
	order := []int{c.working}
	for i := range endpoints {
		if i != c.working {
			order = append(order, i)
		}
	}
	for attempt := 0; ; attempt++ {
		endpoint := endpoints[order[attempt]]
		l, err := c.negotiate(ctx, endpoint)
		if err == nil {
			c.working = order[attempt]
			return l, endpoint, nil
		}
		if attempt == len(order)-1 || ctx.Err() != nil {
			return nil, endpoint, err
		}
		failed(endpoint, err)
		// The next node may speak what this one does not.
		c.mqtt5 = c.set.Broker.access.ProtocolVersion != Version311
	}
}

// negotiate connects with the version that worked last. If the broker refuses
// that version and the config names none, it tries the other.
func (c *Connection) negotiate(ctx context.Context, endpoint Endpoint) (*link, error) {
	l, err := c.connect(ctx, endpoint)
	refusal, refused := errors.AsType[*refusalError](err)
	if !refused || refusal.advice != checkVersion || c.set.Broker.access.ProtocolVersion != "" {
		return l, err
	}
	c.mqtt5 = !c.mqtt5
	if !c.mqtt5 && !c.fellBack {
		c.fellBack = true
		c.loggerFor(endpoint).Info("The broker refuses MQTT 5, so the receiver falls back to MQTT 3.1.1")
	}
	return c.connect(ctx, endpoint)
}

func (c *Connection) connect(ctx context.Context, endpoint Endpoint) (*link, error) {
	access := &c.set.Broker.access
	password, err := access.password()
	if err != nil {
		return nil, err
	}
	if !c.mqtt5 && password != "" && access.Username == "" {
		return nil, errors.New("with MQTT 3.1.1 a password needs a username")
	}
	dialing, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	socket, err := endpoint.dial(dialing, c.set.Broker.tls)
	if err != nil {
		return nil, explainDial(err)
	}
	l := &link{set: &c.set, endpoint: endpoint, mqtt5: c.mqtt5, password: password, logger: c.loggerFor(endpoint)}
	l.conn = wire.New(socket, wire.Settings{
		Properties:   l.mqtt5,
		Bare:         !endpoint.scheme.tls && !endpoint.scheme.webSocket,
		TCP:          tcpSocket(socket),
		PayloadLimit: c.set.PayloadLimit,
		Receive:      l.receive,
		Session:      &c.session,
	})
	if l.mqtt5 {
		l.client = newClient5(l)
	} else {
		l.client = newClient311(l)
	}
	connecting, cancel := context.WithTimeoutCause(ctx, c.timeout, errNoAnswer)
	defer cancel()
	l.welcome, err = l.client.connect(connecting)
	if err != nil {
		// The broker closes the connection after a refusal, and the refusal is the better explanation.
		if _, refused := errors.AsType[*refusalError](err); !refused {
			err = cmp.Or(context.Cause(connecting), context.Cause(l.conn.Context()), err)
		}
		l.conn.Close()
		return nil, l.explainConnect(err)
	}
	l.conn.ExpectPings(l.welcome.keepAlive)
	return l, nil
}

// use runs work, and then keeps the link open until it breaks or ctx ends. If work fails,
// it does not wait. It disconnects in good order, and returns why the link ended.
func (l *link) use(ctx context.Context, work func(context.Context) error) error {
	defer l.conn.Close()
	alive, cancel := context.WithCancel(ctx)
	defer cancel()
	stopWatching := context.AfterFunc(l.conn.Context(), cancel)
	defer stopWatching()
	err := work(alive)
	if err == nil {
		<-alive.Done()
	}
	if cause := context.Cause(l.conn.Context()); cause != nil {
		return cause
	}
	l.conn.Disconnect(l.client.disconnect)
	return cmp.Or(err, ctx.Err())
}
