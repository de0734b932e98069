package testenv

import (
	"fmt"
	"os/exec"
	"strings"

	"github.com/stretchr/testify/require"
)

// natsConfig has what MQTT needs in NATS: a name, and JetStream for the sessions.
const natsConfig = `
server_name: test
listen: "127.0.0.1:-1"
jetstream: {store_dir: %q}
mqtt: {listen: %q}
%s
`

// NATS is bin/tools/nats-server, a broker that has only MQTT 3.1.1.
type NATS struct {
	// Addr is the host:port of the MQTT listener, and Endpoint its tcp:// URL.
	Addr, Endpoint string

	t T
}

// StartNATS starts the server with more lines for its config.
func StartNATS(t T, config ...string) *NATS {
	t.Helper()
	addr := FreeAddr(t)
	text := fmt.Sprintf(natsConfig, t.TempDir(), addr, strings.Join(config, "\n"))
	p := NewProcess(t, Path(t, "bin", "tools", "nats-server"), "-c", WriteFile(t, "nats.conf", text))
	p.awaitLog("Server is ready", p.Start)
	return &NATS{Addr: addr, Endpoint: "tcp://" + addr, t: t}
}

// Publish runs mosquitto_pub at QoS 1 on an input, since a Publisher has only MQTT 5.
func (n *NATS) Publish(input string, flags ...string) {
	n.t.Helper()
	pub := exec.Command("mosquitto_pub", append([]string{"-h", "127.0.0.1", "-p", port(n.Addr), "-V", "311", "-q", "1"}, flags...)...)
	pub.Stdin = strings.NewReader(input)
	output, err := pub.CombinedOutput()
	require.NoError(n.t, err, string(output))
}
