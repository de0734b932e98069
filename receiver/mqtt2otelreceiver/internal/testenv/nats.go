package testenv

import (
	"fmt"
	"strings"
)

// natsConfig has what MQTT needs in NATS: a name, and JetStream for the sessions.
const natsConfig = `
server_name: test
listen: "127.0.0.1:-1"
jetstream: {store_dir: %q}
mqtt: {listen: %q}
%s
`

// NATS is bin/tools/nats-server, a broker that has only MQTT 3.1.1. A Publisher has only MQTT 5, so use MosquittoPub.
type NATS struct {
	// Addr is the host:port of the MQTT listener, and Endpoint its tcp:// URL.
	Addr, Endpoint string
}

// StartNATS starts the server with more lines for its config.
func StartNATS(t T, config ...string) *NATS {
	t.Helper()
	addr := FreeAddr(t)
	text := fmt.Sprintf(natsConfig, t.TempDir(), addr, strings.Join(config, "\n"))
	p := NewProcess(t, Path(t, "bin", "tools", "nats-server"), "-c", WriteFile(t, "nats.conf", text))
	p.awaitLog("Server is ready", p.Start)
	return &NATS{Addr: addr, Endpoint: "tcp://" + addr}
}
