package main

import (
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	mochi "github.com/mochi-mqtt/server/v2"
	"github.com/mochi-mqtt/server/v2/hooks/auth"
	"github.com/mochi-mqtt/server/v2/packets"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/messages"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// brokenPipe takes one write, as a pipe into head does.
type brokenPipe struct {
	once sync.Once
	text string
}

func (p *brokenPipe) Write(line []byte) (int, error) {
	p.once.Do(func() { p.text = string(line) })
	return 0, os.ErrClosed
}

func TestCaptureWritesAsMessagesComeAndStopsWhenItCannot(t *testing.T) {
	broker := testenv.StartEmbedded(t)
	testenv.NewPublisher(t, broker.Addr).Send(
		message.Message{Topic: "a/other", Payload: "1", Retained: true, QoS: 1},
		message.Message{Topic: "a/b", Payload: "\xff\x00", Retained: true, QoS: 1},
	)
	var out brokenPipe
	var stderr strings.Builder
	cmd := newRootCommand()
	// The two filters are subscribed to as +/+, which also brings a/other.
	cmd.SetArgs([]string{"capture", "--endpoint", broker.Endpoint, "--topic", "+/b", "--topic", "c/+", "--duration", "0"})
	cmd.SetOut(&out)
	cmd.SetErr(&stderr)
	require.ErrorIs(t, run(cmd), os.ErrClosed)
	assert.Contains(t, stderr.String(), "hides nothing")
	require.NotEmpty(t, out.text)
	for msg, err := range messages.Read(strings.NewReader(out.text)) {
		require.NoError(t, err)
		assert.NotZero(t, msg.Received)
		assert.Equal(t, message.Message{Topic: "a/b", Payload: "\xff\x00", Retained: true, Received: msg.Received}, msg)
	}
}

// hangsUpOn5 is a broker hook that acts as The Things Stack does.
type hangsUpOn5 struct{ auth.AllowHook }

func (h *hangsUpOn5) Provides(event byte) bool {
	return event == mochi.OnConnect || h.AllowHook.Provides(event)
}

func (*hangsUpOn5) OnConnect(client *mochi.Client, connect packets.Packet) error {
	if connect.ProtocolVersion == 5 && strings.HasPrefix(client.ID, "mqtt2otel") {
		return errors.New("unknown protocol")
	}
	return nil
}

func TestABrokerThatHangsUpOnMQTT5IsReachedWithTheVersionFlag(t *testing.T) {
	broker := testenv.StartEmbedded(t, &hangsUpOn5{})
	testenv.NewPublisher(t, broker.Addr).Send(message.Message{Topic: "hall/temperature", Payload: "21.5", Retained: true, QoS: 1})
	for command, want := range map[string]string{"capture": "21.5", "suggest": "protocol_version: 3.1.1"} {
		args := []string{command, "--endpoint", broker.Endpoint, "--duration", "1s"}
		_, stderr, err := execute(newRootCommand(), "", args...)
		require.Error(t, err)
		assert.Contains(t, stderr, "add --protocol-version 3.1.1")
		stdout, _, err := execute(newRootCommand(), "", append(args, "--protocol-version", "3.1.1")...)
		require.NoError(t, err)
		assert.Contains(t, stdout, want)
	}
}

func TestListeningCommandsSayWhyTheyFail(t *testing.T) {
	broker := testenv.StartEmbedded(t, &testenv.Guard{Forbidden: "closed/#"})
	t.Setenv(passwordVariable, "wrong")
	twoBrokers := "yaml:receivers: {mqtt2otel/a: {endpoint: '" + broker.Endpoint + "'}, mqtt2otel/b: {endpoint: 'tcp://" + testenv.FreeAddr(t) + "'}}"
	for want, flags := range map[string][]string{
		"check username, password": {"--endpoint", broker.Endpoint, "--username", "me"},
		`refused "closed/#"`:       {"--endpoint", broker.Endpoint, "--topic", "closed/#"},
		"must be the last level":   {"--endpoint", broker.Endpoint, "--topic", "#/a"},
		"must not be negative":     {"--endpoint", broker.Endpoint, "--duration", "-1s"},
		"must be 5 or 3.1.1":       {"--endpoint", broker.Endpoint, "--protocol-version", "4"},
		"must be a URL":            {"--endpoint", "localhost"},
		"have different brokers":   {"--config", twoBrokers},
		"is required":              {},
	} {
		for _, command := range []string{"capture", "suggest"} {
			stdout, stderr, err := execute(newRootCommand(), "", append([]string{command}, flags...)...)
			require.Error(t, err)
			assert.Contains(t, stderr, want)
			assert.Empty(t, stdout)
		}
	}
}
