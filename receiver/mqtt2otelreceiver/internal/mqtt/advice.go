package mqtt

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/eclipse/paho.golang/packets"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt/wire"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
)

const (
	checkLogin    = "check username, password and the client certificate, and that the broker's access rules allow this client_id"
	checkVersion  = "set protocol_version to one that the broker speaks, 5 or 3.1.1"
	checkClientID = "set a client_id that the broker allows"
	checkBroker   = "see the broker's log"
)

// ErrNoSession says that a connection opened, but the broker neither accepted nor refused it.
var ErrNoSession = errors.New("no MQTT session came about")

// errNoAnswer ends a connection on which a request was ignored.
var errNoAnswer = errors.New("the broker did not answer")

// explainDial adds to the error of a connection that did not open.
func explainDial(err error) error {
	advice := "check that the broker runs, and the scheme, host and port of endpoint"
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		advice = "set tls.ca_file to the authority that signed the broker's certificate, and use a host name that it lists"
	} else if isTLSAlert(err) {
		advice = "check tls.cert_file, tls.key_file and alpn"
	}
	return fmt.Errorf("%w; %s", err, advice)
}

// explainConnect adds to the error of a connection that opened, but was not accepted.
func (l *link) explainConnect(err error) error {
	if refusal, ok := errors.AsType[*refusalError](err); ok {
		password := string(l.password)
		endsInLineBreak := strings.TrimRight(password, "\r\n") != password
		if refusal.advice == checkLogin && endsInLineBreak {
			return fmt.Errorf("%w; the password ends in a line break; remove it, or use password_file, which leaves out one final line break", err)
		}
		return fmt.Errorf("%w; %s", err, refusal.advice)
	}
	// With TLS 1.3 a client learns only at its first read that its certificate was refused.
	if isTLSAlert(err) {
		return explainDial(err)
	}
	return fmt.Errorf("%w: %w; check that the scheme of endpoint fits the port, "+
		"whether the broker wants a client certificate, and that it speaks this protocol_version, as some hang up on MQTT 5",
		ErrNoSession, plain(err))
}

// explainLoss adds to the error that ended an accepted connection.
func (l *link) explainLoss(err error) error {
	ownID := fmt.Sprintf("another client uses the client ID %q; give each receiver and each replica a client_id of its own", l.set.ClientID)
	disconnect, explained := errors.AsType[*wire.DisconnectError](err)
	switch {
	case takenOver(err):
		return errors.New(ownID)
	case explained:
		packet := disconnect.Packet
		return fmt.Errorf("%w: %s; %s", err, l.reason(packet.Reason(), packet.ReasonCode, packet.Properties.ReasonString),
			l.referral(packet.Properties.ServerReference, checkBroker))
	case errors.Is(err, wire.ErrNotMQTT):
		return fmt.Errorf("%w; %s", err, checkBroker)
	case errors.Is(err, wire.ErrSilent):
		return fmt.Errorf("%w; check the network between here and the broker", err)
	case errors.Is(err, errNoAnswer):
		return fmt.Errorf("%w; some brokers ignore a request for a qos that they lack, so try qos 1", err)
	// Some brokers refuse a filter by hanging up.
	case slices.ContainsFunc(l.asked, isShared):
		return fmt.Errorf("%w before it granted %q; if this repeats, it may lack shared subscriptions, so remove shared_group",
			plain(err), l.asked)
	case len(l.asked) > 0:
		return fmt.Errorf("%w before it granted %q; if this repeats, either its access rules forbid one of them, or %s",
			plain(err), l.asked, ownID)
	default:
		// MQTT 3.1.1 has no way to tell of a takeover, and not every MQTT 5 broker does.
		return fmt.Errorf("%w; if this repeats while the broker is up, probably %s", plain(err), ownID)
	}
}

func takenOver(err error) bool {
	disconnect, ok := errors.AsType[*wire.DisconnectError](err)
	return ok && disconnect.Packet.ReasonCode == packets.DisconnectSessionTakenOver
}

func isTLSAlert(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "remote error"
}

// plain words the end of input for operators.
func plain(err error) error {
	if errors.Is(err, io.EOF) {
		return errors.New("the broker closed the connection")
	}
	return err
}

// reason names an MQTT 5 reason code. The broker's own text could quote a message, so it needs log_message_details.
func (l *link) reason(description string, code byte, brokerText string) string {
	name, _, _ := strings.Cut(description, " - ")
	reason := strings.TrimSpace(fmt.Sprintf("%s (0x%02X)", name, code))
	if l.set.LogDetails && brokerText != "" {
		reason += ": " + l.quote(brokerText)
	}
	return reason
}

// referral replaces advice if the broker names another server. That is never
// followed, since the password is only for the hosts that the config names.
func (l *link) referral(server, advice string) string {
	if server == "" {
		return advice
	}
	return "it refers to " + l.quote(server) + "; if you trust that server, make it the endpoint or add it to fallback_endpoints"
}

// quote makes the broker's text fit for a log line.
func (l *link) quote(brokerText string) string {
	if password := strings.TrimRight(string(l.password), "\r\n"); password != "" {
		brokerText = strings.ReplaceAll(brokerText, password, l.password.String())
	}
	return safelog.Text(brokerText)
}
