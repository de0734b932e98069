package mqtt

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"
)

type client5 struct {
	set  *Settings
	paho *paho.Client
}

func newClient5(set *Settings, conn net.Conn) client {
	return &client5{set: set, paho: paho.NewClient(paho.ClientConfig{Conn: conn, PacketTimeout: never, AuthHandler: noAuth{}})}
}

func (c *client5) connect(ctx context.Context) (welcome, error) {
	ack, err := c.paho.Connect(ctx, &paho.Connect{
		ClientID:     c.set.ClientID,
		Username:     c.set.Username,
		UsernameFlag: c.set.Username != "",
		Password:     []byte(c.set.Password),
		PasswordFlag: c.set.Password != "",
		KeepAlive:    uint16(c.set.KeepAlive / time.Second),
		CleanStart:   c.set.SessionExpiry == 0,
		// No Maximum Packet Size: the broker would drop larger messages, and we could not count them.
		Properties: &paho.ConnectProperties{
			SessionExpiryInterval: new(uint32(c.set.SessionExpiry / time.Second)),
			ReceiveMaximum:        &c.set.MaxInFlight,
			// Without it, some brokers strip user properties.
			RequestProblemInfo: true,
		},
	})
	if ack != nil && ack.ReasonCode != packets.ConnackSuccess {
		description := (&packets.Connack{ReasonCode: ack.ReasonCode}).Reason()
		return welcome{}, &refusalError{
			reason: c.set.reason(description, ack.ReasonCode, ack.Properties.ReasonString),
			advice: advice5(ack.ReasonCode),
		}
	}
	if err != nil {
		return welcome{}, err
	}
	w := welcome{sessionPresent: ack.SessionPresent, keepAlive: c.set.KeepAlive, maxQoS: 2}
	if seconds := ack.Properties.ServerKeepAlive; seconds != nil {
		w.keepAlive = time.Duration(*seconds) * time.Second
	}
	if qos := ack.Properties.MaximumQoS; qos != nil {
		w.maxQoS = *qos
	}
	return w, nil
}

func advice5(code byte) string {
	switch code {
	case packets.ConnackBadUsernameOrPassword, packets.ConnackNotAuthorized, packets.ConnackBadAuthenticationMethod:
		return checkLogin
	case packets.ConnackUnsupportedProtocolVersion:
		return checkVersion
	case packets.ConnackInvalidClientID:
		return checkClientID
	default:
		return checkBroker
	}
}

func (c *client5) subscribe(ctx context.Context, filters []string, qos byte, replay bool) ([]grant, error) {
	request := &paho.Subscribe{}
	for _, filter := range filters {
		options := paho.SubscribeOptions{Topic: filter, QoS: qos}
		if !replay {
			options.RetainHandling = packets.RetainSendOnSubscribeIfNew
		}
		request.Subscriptions = append(request.Subscriptions, options)
	}
	ack, err := c.paho.Subscribe(ctx, request)
	switch {
	case errors.Is(err, paho.ErrInvalidArguments) && len(filters) == 1:
		return []grant{{refusal: "the broker has wildcards or shared subscriptions switched off"}}, nil
	case errors.Is(err, paho.ErrInvalidArguments):
		return c.subscribeSingly(ctx, filters, qos, replay)
	case ack == nil:
		return nil, err
	case len(ack.Reasons) != len(filters):
		return nil, errors.New("the broker's SUBACK does not fit the request")
	}
	grants := make([]grant, len(filters))
	for i, code := range ack.Reasons {
		grants[i].qos = code
		if code > packets.SubackGrantedQoS2 {
			grants[i].refusal = c.set.reason((&packets.Suback{Reasons: ack.Reasons}).Reason(i), code, ack.Properties.ReasonString)
		}
	}
	return grants, nil
}

// subscribeSingly keeps a filter that CONNACK ruled out from taking the others with it.
func (c *client5) subscribeSingly(ctx context.Context, filters []string, qos byte, replay bool) ([]grant, error) {
	var grants []grant
	for i := range filters {
		one, err := c.subscribe(ctx, filters[i:i+1], qos, replay)
		if err != nil {
			return nil, err
		}
		grants = append(grants, one...)
	}
	return grants, nil
}

func (c *client5) unsubscribe(ctx context.Context, filters []string) error {
	ack, err := c.paho.Unsubscribe(ctx, &paho.Unsubscribe{Topics: filters})
	if ack != nil && err != nil {
		return errUnsubscribeRefused
	}
	return err
}

func (c *client5) disconnect() {
	_ = c.paho.Disconnect(&paho.Disconnect{}) // The connection ends either way.
}

// noAuth keeps paho from calling a nil handler if a broker names an authentication method unasked.
type noAuth struct{}

func (noAuth) Authenticate(*paho.Auth) *paho.Auth { return &paho.Auth{} }
func (noAuth) Authenticated()                     {}
