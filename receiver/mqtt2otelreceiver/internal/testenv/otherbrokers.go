package testenv

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"
)

// The brokers here are those that `make brokers` puts under root. Each lets in the
// user guest with the password guest, and its start function returns its host:port.

// StartRabbitMQ starts RabbitMQ with its MQTT plugin.
func StartRabbitMQ(t T, root string) string {
	t.Helper()
	addr := FreeAddr(t)
	epmdAddr := FreeAddr(t)
	dir := t.TempDir()
	bin := filepath.Join(root, "conda", "bin")
	// Erlang would start this name server itself, on all interfaces, and leave it running.
	epmd := NewProcess(t, filepath.Join(bin, "epmd"), "-address", "127.0.0.1", "-port", port(epmdAddr))
	epmd.awaitPort(epmdAddr)
	p := NewProcess(t, filepath.Join(bin, "rabbitmq-server"))
	p.Env = []string{
		"PATH=" + bin + ":" + os.Getenv("PATH"), "HOME=" + dir, "ERL_EPMD_ADDRESS=127.0.0.1", "ERL_EPMD_PORT=" + port(epmdAddr),
		"ERL_FLAGS=-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
		"RUNNING_UNDER_SYSTEMD=true", // The script then gives its process to the broker.
		"RABBITMQ_NODENAME=test@localhost", "RABBITMQ_DIST_PORT=" + port(FreeAddr(t)),
		"RABBITMQ_MNESIA_BASE=" + dir, "RABBITMQ_LOG_BASE=" + dir,
		"RABBITMQ_ENABLED_PLUGINS_FILE=" + WriteFile(t, "plugins", "[rabbitmq_mqtt]."),
		"RABBITMQ_CONFIG_FILE=" + WriteFile(t, "rabbitmq.conf",
			"listeners.tcp = none\ndistribution.listener.interface = 127.0.0.1\nmqtt.listeners.tcp.1 = "+addr+"\n"),
	}
	p.awaitPort(addr)
	return addr
}

// StartActiveMQ starts ActiveMQ Classic with an MQTT connector.
func StartActiveMQ(t T, root string) string {
	t.Helper()
	var jars []string
	for _, pattern := range []string{"activemq-*", "geronimo-*", "hawt*", "mqtt-client*", "jackson-*", "slf4j-api*", "slf4j-simple*"} {
		found, err := filepath.Glob(filepath.Join(root, "debian/usr/share/java", pattern))
		require.NoError(t, err)
		jars = append(jars, found...)
	}
	addr := FreeAddr(t)
	NewProcess(t, "java", "-cp", strings.Join(jars, ":"), "org.apache.activemq.console.command.ShellCommand", "start",
		fmt.Sprintf("broker:(mqtt://%s)?useJmx=false&dataDirectory=%s", addr, t.TempDir())).awaitPort(addr)
	return addr
}

const ejabberdConfig = `
hosts: [localhost]
acme: {auto: false}
auth_method: anonymous
anonymous_protocol: both
listen: [{ip: 127.0.0.1, port: %s, module: mod_mqtt}]
modules: {mod_mqtt: {}}
`

// StartEjabberd starts ejabberd with mod_mqtt. It runs without a node name, and so without Erlang's ports.
func StartEjabberd(t T, root string) string {
	t.Helper()
	addr := FreeAddr(t)
	dir := t.TempDir()
	erlang := filepath.Join(root, "debian/usr/lib/erlang")
	bin, err := filepath.Glob(filepath.Join(erlang, "erts-*/bin"))
	require.NoError(t, err)
	libs, err := filepath.Glob(filepath.Join(root, "debian/usr/lib/*-linux-gnu"))
	require.NoError(t, err)
	require.Len(t, append(bin, libs...), 2)
	p := NewProcess(t, filepath.Join(bin[0], "erlexec"), "-noinput", "-mnesia", "dir", fmt.Sprintf("%q", dir), "-s", "ejabberd")
	p.Env = []string{
		"ROOTDIR=" + erlang, "BINDIR=" + bin[0], "EMU=beam", "PROGNAME=erl", "ERL_LIBS=" + libs[0], "LD_LIBRARY_PATH=" + libs[0],
		"HOME=" + dir, "ERL_CRASH_DUMP_SECONDS=0", "EJABBERD_LOG_PATH=" + filepath.Join(dir, "log"),
		"EJABBERD_CONFIG_PATH=" + WriteFile(t, "ejabberd.yml", fmt.Sprintf(ejabberdConfig, port(addr))),
	}
	p.awaitLog("Start accepting TCP connections", p.Start)
	return addr
}

// awaitPort starts the program, and waits until it listens at addr.
func (p *Process) awaitPort(addr string) {
	p.t.Helper()
	p.Start()
	Wait(p.t, p.argv[0]+" to listen", func() bool {
		require.True(p.t, p.Running(), "%s has ended", p.argv[0])
		conn, err := net.Dial("tcp", addr)
		return err == nil && conn.Close() == nil
	})
}
