//go:build integration

//nolint:thelper // What eachProtocol runs is a test.
package integration

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// failingCollector starts a Collector at debug level, and waits until it has logged texts for two attempts.
func failingCollector(t *testing.T, config string, texts ...string) *testenv.Collector {
	t.Helper()
	collector := testenv.NewCollector(t, config, "--set", "service.telemetry.logs.level=debug")
	collector.StartUnsubscribed()
	collector.WaitLogCount(2, texts...)
	return collector
}

func mosquittoListener(addr string) string {
	host, port, _ := net.SplitHostPort(addr)
	return "listener " + port + " " + host
}

func TestClientCertificates(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		server, client, addr := testenv.NewCertificate(t, "broker"), testenv.NewCertificate(t, "collector"), testenv.FreeAddr(t)
		broker, sink := testenv.StartMosquitto(t, mosquittoListener(addr), "certfile "+server.CertFile, "keyfile "+server.KeyFile,
			"cafile "+client.CertFile, "require_certificate true"), testenv.StartSink(t)
		config := func(tls string) string {
			return sinkConfig(sink, "mqtts://"+addr, protocol, "tls: {"+tls+"}", gaugeRules("n"))
		}
		failingCollector(t, config(""), "Cannot connect", "set tls.ca_file").Stop()
		collector := failingCollector(t, config("ca_file: "+server.CertFile), "Cannot connect", "certificate")
		assert.Zero(t, collector.Metric("connected"))

		collector.SetConfig(config(fmt.Sprintf("ca_file: %s, cert_file: %s, key_file: %s", server.CertFile, client.CertFile, client.KeyFile)))
		collector.Reload()
		assert.Equal(t, []string{"r0"}, pointsOf(t, broker, sink, "n"))
	})
}

// Not every build of mosquitto has WebSockets, so a front takes them for it, as a load balancer would.
func TestWebSockets(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		cert := testenv.NewCertificate(t, "front")
		pair, err := tls.LoadX509KeyPair(cert.CertFile, cert.KeyFile)
		require.NoError(t, err)
		for _, secure := range []bool{false, true} {
			s := newNumberStream(t)
			front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				ws, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"mqtt"}})
				if assert.NoError(t, err) && assert.Equal(t, "mqtt /mqtt?token=SECRET", ws.Subprotocol()+" "+r.URL.String()) {
					assert.True(t, !secure || r.TLS.NegotiatedProtocol == "http/1.1", "ALPN")
					testenv.Relay(websocket.NetConn(t.Context(), ws, websocket.MessageBinary), s.broker.Addr, io.Discard)
				}
			}))
			t.Cleanup(front.Close)
			lines := []string{protocol}
			if secure {
				front.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
				front.StartTLS()
				lines = append(lines, "tls: {ca_file: "+cert.CertFile+"}", "alpn: http/1.1")
			} else {
				front.Start()
			}
			s.collect(strings.Replace(front.URL, "http", "ws", 1)+"/mqtt?token=SECRET", lines...)
			s.send(2000)
			s.collector.Reload()
			assert.Zero(t, s.requireAll())

			front.Close()
			s.collector.StartUnsubscribed()
			s.collector.WaitLog("Cannot connect", "opening the WebSocket")
			assert.NotContains(t, s.collector.Logs(), "SECRET")
		}
	})
}

func TestAWrongPasswordIsExplainedAndNeverLogged(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		passwords := testenv.WriteFile(t, "passwords", "")
		require.NoError(t, exec.Command("mosquitto_passwd", "-b", passwords, "collector", "right-SECRET").Run())
		broker, sink := testenv.StartMosquitto(t, "password_file "+passwords), testenv.StartSink(t)
		config := func(password string) string {
			return sinkConfig(sink, broker.Endpoint, protocol, "username: collector", "password: "+password, gaugeRules("n"))
		}
		collector := failingCollector(t, config("wrong-SECRET"), "the broker refused the connection", "check username, password")
		assert.Zero(t, collector.Metric("connected"))
		collector.SetConfig(config("right-SECRET"))
		collector.Reload()
		assert.Equal(t, []string{"r0"}, pointsOf(t, broker, sink, "n"))
		assert.NotContains(t, collector.Logs(), "SECRET")
	})
}

// Mosquitto's acl_file grants every filter and then sends nothing, so this needs another broker.
func TestARefusedFilterIsExplainedAndSparesTheOthers(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		guard := &testenv.Guard{Forbidden: "closed/#"}
		broker, sink := testenv.StartEmbedded(t, guard), testenv.StartSink(t)
		collector := failingCollector(t, sinkConfig(sink, broker.Endpoint, protocol, gaugeRules("open", "closed/#")), "closed/#", "access rules")
		publisher := testenv.NewPublisher(t, broker.Addr)
		publisher.Publish("open", "1")
		sink.WaitPoints(1)
		guard.Allow()
		collector.WaitLog(testenv.Subscribed, "closed/#")
		publisher.Publish("closed/1", "1")
		assert.Equal(t, "r1", sink.WaitPoints(2)[1].Name)
	})
}

func TestAClientIDInUseElsewhereIsExplained(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		broker, sink := testenv.StartMosquitto(t), testenv.StartSink(t)
		config := sinkConfig(sink, broker.Endpoint, protocol, "client_id: twin", gaugeRules("n"))
		first, second := testenv.StartCollector(t, config), testenv.StartCollector(t, config)
		for _, collector := range []*testenv.Collector{first, second} {
			collector.WaitLog("Lost the connection", "another client uses the client ID", "twin")
		}
		second.Stop()
		assert.Contains(t, pointsOf(t, broker, sink, "n"), "r0")
	})
}
