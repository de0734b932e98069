package testenv

import (
	"fmt"
	"os/exec"
	"os/user"
	"strings"

	"github.com/stretchr/testify/require"
)

// Mosquitto is the mosquitto on the PATH, on a port that stays the same through restarts.
type Mosquitto struct {
	*Process
	// Addr is the host:port of the plain listener, and Endpoint its tcp:// URL.
	Addr, Endpoint string
}

// StartMosquitto starts a broker that lets anyone in, with more lines for its
// config. It has a folder of its own for "persistence true".
func StartMosquitto(t T, config ...string) *Mosquitto {
	t.Helper()
	// As root, mosquitto would change to a user who cannot read temporary files.
	me, err := user.Current()
	require.NoError(t, err)
	addr := FreeAddr(t)
	text := fmt.Sprintf("user %s\npersistence_location %s/\nallow_anonymous true\nlistener %s 127.0.0.1\n%s\n",
		me.Username, t.TempDir(), port(addr), strings.Join(config, "\n"))
	m := &Mosquitto{
		Process:  NewProcess(t, "mosquitto", "-c", WriteFile(t, "mosquitto.conf", text)),
		Addr:     addr,
		Endpoint: "tcp://" + addr,
	}
	m.Start()
	return m
}

// Start runs the broker and waits until it listens.
func (m *Mosquitto) Start() {
	m.t.Helper()
	m.awaitLog(" running", m.Process.Start)
}

// Restart stops the broker cleanly and starts it again.
func (m *Mosquitto) Restart() {
	m.t.Helper()
	m.Stop()
	m.Start()
}

// MosquittoPub runs mosquitto_pub with MQTT 3.1.1 and QoS 1. With -s it sends input as one message, and with -l each line of it.
func MosquittoPub(t T, addr, topic, input string, flags ...string) {
	t.Helper()
	pub := exec.Command("mosquitto_pub", "-h", "127.0.0.1", "-p", port(addr), "-V", "311", "-q", "1", "-t", topic)
	pub.Args = append(pub.Args, flags...)
	pub.Stdin = strings.NewReader(input)
	output, err := pub.CombinedOutput()
	require.NoError(t, err, string(output))
}
