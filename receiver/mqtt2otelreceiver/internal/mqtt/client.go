package mqtt

import (
	"context"
	"math"
	"time"
)

// never stands in for the clients' own timeouts, which cannot know that reading is paused.
const never = 365 * 24 * time.Hour

// client speaks one protocol version on one connection.
type client interface {
	connect(ctx context.Context) (welcome, error)
	// subscribe returns a grant for each filter.
	subscribe(ctx context.Context, wanted subscription, qos byte) ([]grant, error)
	unsubscribe(ctx context.Context, filters []string) error
	disconnect()
}

// subscription is a request for filters.
type subscription struct {
	filters []string
	// With replay false, retained messages are asked for only where the session lacked the filter.
	replay bool
	// id is MQTT 5's subscription identifier, or 0 for none.
	id int
}

// welcome is what the broker said when it accepted the connection.
type welcome struct {
	sessionPresent bool
	// keepAlive and sessionExpiry are as asked for, unless the broker named others.
	keepAlive, sessionExpiry time.Duration
	maxQoS                   byte
	// maxPacket is the size of the largest packet that the broker takes.
	maxPacket int
	// noWildcards and noSharing are true if the broker says that it lacks these kinds of filter.
	noWildcards, noSharing bool
	hasSubscriptionIDs     bool
}

// newWelcome has the values that hold if the broker says nothing.
func newWelcome(set *Settings, sessionPresent bool) welcome {
	return welcome{
		sessionPresent: sessionPresent,
		keepAlive:      set.KeepAlive,
		sessionExpiry:  set.SessionExpiry,
		maxQoS:         2,
		maxPacket:      math.MaxInt32,
	}
}

// grant is the broker's answer for one filter.
type grant struct {
	qos byte
	// refusal is empty if the filter was accepted.
	refusal string
}

// refusalError is a refusal by the broker, with what the user can do about it.
type refusalError struct {
	reason, advice string
}

func (e *refusalError) Error() string {
	return "the broker refused the connection: " + e.reason
}
