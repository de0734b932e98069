package mqtt

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"
)

type client5 struct {
	link *link
	paho *paho.Client
}

func newClient5(l *link) client {
	return &client5{link: l, paho: paho.NewClient(paho.ClientConfig{Conn: l.conn.Client(), PacketTimeout: never, AuthHandler: noAuth{}})}
}

func (c *client5) connect(ctx context.Context) (welcome, error) {
	set := c.link.set
	username := set.Broker.access.Username
	ack, err := c.paho.Connect(ctx, &paho.Connect{
		ClientID:     set.ClientID,
		Username:     username,
		UsernameFlag: username != "",
		Password:     []byte(c.link.password),
		PasswordFlag: c.link.password != "",
		KeepAlive:    uint16(set.KeepAlive / time.Second),
		CleanStart:   set.SessionExpiry == 0,
		// No Maximum Packet Size: the broker would drop larger messages, and we could not count them.
		Properties: &paho.ConnectProperties{
			SessionExpiryInterval: new(uint32(set.SessionExpiry / time.Second)),
			ReceiveMaximum:        &set.MaxInFlight,
			// Without it, some brokers strip user properties.
			RequestProblemInfo: true,
		},
	})
	if ack != nil && ack.ReasonCode != packets.ConnackSuccess {
		return welcome{}, c.refusal(ack)
	}
	if err != nil {
		return welcome{}, err
	}
	w := newWelcome(set, ack.SessionPresent)
	said := ack.Properties
	w.noWildcards = !said.WildcardSubAvailable
	w.noSharing = !said.SharedSubAvailable
	w.hasSubscriptionIDs = said.SubIDAvailable
	if said.ServerKeepAlive != nil {
		w.keepAlive = time.Duration(*said.ServerKeepAlive) * time.Second
	}
	if said.SessionExpiryInterval != nil {
		w.sessionExpiry = time.Duration(*said.SessionExpiryInterval) * time.Second
	}
	if said.MaximumQoS != nil {
		w.maxQoS = *said.MaximumQoS
	}
	if said.MaximumPacketSize != nil {
		w.maxPacket = int(min(*said.MaximumPacketSize, math.MaxInt32))
	}
	return w, nil
}

func (c *client5) refusal(ack *paho.Connack) error {
	// A broker without MQTT 5 answers with the codes of 3.1.1.
	if refusal := refusal311(ack.ReasonCode); refusal != nil {
		return refusal
	}
	description := (&packets.Connack{ReasonCode: ack.ReasonCode}).Reason()
	return &refusalError{
		reason: c.link.reason(description, ack.ReasonCode, ack.Properties.ReasonString),
		advice: c.link.referral(ack.Properties.ServerReference, advice5(ack.ReasonCode)),
	}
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

func (c *client5) subscribe(ctx context.Context, wanted subscription, qos byte) ([]grant, error) {
	filters := wanted.filters
	request := &paho.Subscribe{}
	if wanted.id != 0 {
		request.Properties = &paho.SubscribeProperties{SubscriptionIdentifier: &wanted.id}
	}
	for _, filter := range filters {
		options := paho.SubscribeOptions{Topic: filter, QoS: qos}
		if !wanted.replay {
			options.RetainHandling = packets.RetainSendOnSubscribeIfNew
		}
		request.Subscriptions = append(request.Subscriptions, options)
	}
	ack, err := c.paho.Subscribe(ctx, request)
	switch {
	case ack == nil:
		return nil, err
	case len(ack.Reasons) != len(filters):
		return nil, errors.New("the broker's SUBACK does not fit the request")
	}
	grants := make([]grant, len(filters))
	for i, code := range ack.Reasons {
		grants[i].qos = code
		if code > packets.SubackGrantedQoS2 {
			grants[i].refusal = c.link.reason((&packets.Suback{Reasons: ack.Reasons}).Reason(i), code, ack.Properties.ReasonString)
		}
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
