package mqtt

import (
	"context"
	"net"
	"net/url"

	paho311 "github.com/eclipse/paho.mqtt.golang"
	"github.com/eclipse/paho.mqtt.golang/packets"
)

const (
	// level311 is the number that CONNECT gives to MQTT 3.1.1.
	level311 = 4
	// disconnectMillis bounds paho's wait for its DISCONNECT to be taken.
	disconnectMillis = 1000
)

var advice311 = map[byte]string{
	packets.ErrRefusedBadProtocolVersion:    checkVersion,
	packets.ErrRefusedIDRejected:            checkClientID,
	packets.ErrRefusedServerUnavailable:     checkBroker,
	packets.ErrRefusedBadUsernameOrPassword: checkLogin,
	packets.ErrRefusedNotAuthorised:         checkLogin,
}

type client311 struct {
	set  *Settings
	paho paho311.Client
}

func newClient311(l *link) client {
	set := l.set
	options := paho311.NewClientOptions().
		AddBroker(l.endpoint.String()).
		SetCustomOpenConnectionFn(func(*url.URL, paho311.ClientOptions) (net.Conn, error) { return l.conn.Client(), nil }).
		SetProtocolVersion(level311).
		SetClientID(set.ClientID).
		SetUsername(set.Broker.access.Username).
		SetPassword(string(l.password)).
		SetKeepAlive(set.KeepAlive).
		SetCleanSession(set.SessionExpiry == 0).
		SetConnectTimeout(never).
		SetPingTimeout(never).
		SetAutoReconnect(false)
	return &client311{set: set, paho: paho311.NewClient(options)}
}

func (c *client311) connect(ctx context.Context) (welcome, error) {
	token := c.paho.Connect().(*paho311.ConnectToken)
	err := await(ctx, token)
	if ctx.Err() != nil {
		return welcome{}, ctx.Err()
	}
	if refusal := refusal311(token.ReturnCode()); refusal != nil {
		return welcome{}, refusal
	}
	if err != nil {
		return welcome{}, err
	}
	return newWelcome(c.set, token.SessionPresent()), nil
}

// refusal311 is nil for a code that is no refusal of MQTT 3.1.1.
func refusal311(code byte) *refusalError {
	advice, refused := advice311[code]
	if !refused {
		return nil
	}
	return &refusalError{reason: packets.ConnErrors[code].Error(), advice: advice}
}

// subscribe always gets the retained messages, since MQTT 3.1.1 has no option to leave them out.
func (c *client311) subscribe(ctx context.Context, wanted subscription, qos byte) ([]grant, error) {
	filters := wanted.filters
	request := map[string]byte{}
	for _, filter := range filters {
		request[filter] = qos
	}
	token := c.paho.SubscribeMultiple(request, nil).(*paho311.SubscribeToken)
	if err := await(ctx, token); err != nil {
		return nil, err
	}
	grants := make([]grant, len(filters))
	for i, filter := range filters {
		grants[i].qos = token.Result()[filter]
		if grants[i].qos > 2 {
			grants[i].refusal = "Failure (0x80)"
		}
	}
	return grants, nil
}

func (c *client311) unsubscribe(ctx context.Context, filters []string) error {
	return await(ctx, c.paho.Unsubscribe(filters...))
}

func (c *client311) disconnect() {
	c.paho.Disconnect(disconnectMillis)
}

func await(ctx context.Context, token paho311.Token) error {
	select {
	case <-token.Done():
		return token.Error()
	case <-ctx.Done():
		return ctx.Err()
	}
}
