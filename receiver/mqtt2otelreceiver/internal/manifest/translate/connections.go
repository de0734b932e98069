package translate

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/config/configopaque"
	"golang.org/x/net/http/httpguts"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configyaml"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest"
)

const (
	// defaultBrokerPort is not MQTT's 1883, but it is what manifests get.
	defaultBrokerPort = 1813
	defaultOTLPPort   = 4317
)

var (
	// tlsVersions has the flags of .NET's SslProtocols. Those without a version set no minimum.
	tlsVersions = map[string]string{
		"none": "", "ssl2": "", "ssl3": "", "default": "", "tls": "1.0", "tls11": "1.1", "tls12": "1.2", "tls13": "1.3",
	}
	plainProtocols  = []string{"", "tcp", "mqtt", "ws", "http"}
	secureProtocols = []string{"wss", "https", "mqtts", "ssl", "tls"}
)

// protocol reads a URL's scheme, which people write with or without its "://".
func protocol(text string) string { return strings.ToLower(strings.Trim(text, ":/ \t")) }

// brokerScheme returns the scheme of the receiver's endpoint.
func (t *translator) brokerScheme(endpoint manifest.BrokerEndpoint) (scheme string, secure bool) {
	written := protocol(endpoint.Protocol.Value)
	webSockets := endpoint.ConnectionType.Value == "WebSockets"
	// Over WebSockets the URL decides. Over TCP it is EnableTls that does.
	secure = endpoint.EnableTLS.Or(true) || written == "wss" || webSockets && slices.Contains(secureProtocols, written)
	if !secure && !slices.Contains(plainProtocols, written) {
		t.report.Warnf(endpoint.Protocol.Place, "the connection is not encrypted, since EnableTls is false")
	}
	if !webSockets && (written == "ws" || written == "wss") {
		t.report.Warnf(endpoint.Protocol.Place, "the connection does not use WebSockets, since ConnectionType is Tcp")
	}
	switch {
	case webSockets && secure:
		return "wss", true
	case webSockets:
		return "ws", false
	case secure:
		return "tls", true
	}
	return "tcp", false
}

// minTLSVersion returns the lowest of the versions between commas.
func (t *translator) minTLSVersion(list manifest.Text) (lowest string) {
	for name := range strings.SplitSeq(list.Or("None"), ",") {
		version, known := tlsVersions[strings.ToLower(strings.TrimSpace(name))]
		if !known {
			t.report.Errorf(list.Place, "%q is not one of None, Default, Tls, Tls11, Tls12, Tls13", name)
			break
		}
		if version != "" {
			lowest = min(cmp.Or(lowest, version), version)
		}
	}
	return lowest
}

func defaultReceiver() *mqtt2otelreceiver.Config {
	return mqtt2otelreceiver.NewFactory().CreateDefaultConfig().(*mqtt2otelreceiver.Config)
}

// newReceiver returns a receiver without rules.
func (t *translator) newReceiver(id string, broker manifest.Broker, connection manifest.Connection) *mqtt2otelreceiver.Config {
	endpoint := broker.Endpoint
	scheme, secure := t.brokerScheme(endpoint)
	if !endpoint.Port.IsSet() {
		t.report.Warnf(broker.Place, "has no Endpoint.Port, so it is %d; brokers mostly listen on 1883 or 8883", defaultBrokerPort)
	}
	r := defaultReceiver()
	r.Endpoint = scheme + "://" + t.address(broker.Place, endpoint.Endpoint, defaultBrokerPort)
	r.Username = endpoint.Username.Value
	r.Password = configopaque.String(endpoint.Password.Value)
	r.Rules.Lookups = map[string][]config.LookupEntry{}
	if broker.ClientPrefix.Value != "" {
		// The suffix is not random, so that the session outlasts a reload.
		host, _ := os.Hostname() // Without a host name the ID is still valid.
		r.ClientID = fmt.Sprintf("%s-%.4x", broker.ClientPrefix.Value, sha256.Sum256([]byte(host+"/"+id)))
	}
	switch endpoint.ProtocolVersion.Value {
	case "V310":
		t.report.Warnf(endpoint.ProtocolVersion.Place, "the receiver speaks MQTT 3.1.1 in place of 3.1")
		fallthrough
	case "V311":
		r.ProtocolVersion = "3.1.1"
	case "V500":
		r.ProtocolVersion = "5"
	}
	if secure {
		r.TLS.CAFile = endpoint.CAFile.Value
		r.TLS.MinVersion = t.minTLSVersion(endpoint.TLSVersion)
		t.certificates = append(t.certificates, certificates{r.TLS, endpoint.CAFile.Place})
	} else if unused := endpoint.CAFile.Else(endpoint.TLSVersion); unused.IsSet() {
		t.report.Warnf(unused.Place, "has no effect, since EnableTls is false")
	}
	if connection.TemporalityPreference.Value == "Delta" {
		r.Rules.Temporality = "delta"
	}
	return r
}

// newExporter returns an exporter and its component type.
func (t *translator) newExporter(connection manifest.Connection) (configyaml.OTLPExporter, string) {
	endpoint := connection.Endpoint
	scheme := "http"
	if endpoint.EnableTLS.Value {
		scheme = "https"
	}
	scheme = protocol(endpoint.Protocol.Or(scheme))
	switch {
	case scheme != "http" && scheme != "https":
		t.report.Errorf(endpoint.Protocol.Place, "expected http or https")
	case scheme == "http" && endpoint.EnableTLS.Value:
		t.report.Warnf(endpoint.EnableTLS.Place, "the connection is not encrypted, since Protocol is http")
	}
	address := t.address(connection.Place, endpoint.Endpoint, defaultOTLPPort)
	e := configyaml.OTLPExporter{
		Endpoint: scheme + "://" + address,
		Headers:  t.headers(endpoint.Headers),
		Timeout:  milliseconds(max(endpoint.BatchTimeoutInMs.Value, connection.PeriodicExportTimeoutInMs.Value)),
	}
	if path := endpoint.ClientCertificatePath; path.Value != "" {
		extension := strings.ToLower(filepath.Ext(path.Value))
		if extension == ".pfx" || extension == ".p12" || endpoint.ClientCertificatePassword.Value != "" {
			t.report.Errorf(path.Place, "the Collector needs certificate and key in one PEM file without a password; "+
				"make it with: openssl pkcs12 -in client.pfx -out client.pem -noenc")
		}
		e.TLS.CertFile = path.Value
		e.TLS.KeyFile = path.Value
		t.certificates = append(t.certificates, certificates{e.TLS, path.Place})
	}
	if connection.OtlpExportProtocol.Value != "Grpc" {
		return e, "otlp_http"
	}
	if strings.Contains(address, "/") {
		t.report.Errorf(endpoint.Address.Place, "a gRPC address has no path")
	}
	e.Endpoint = address
	e.TLS.Insecure = scheme == "http"
	return e, "otlp_grpc"
}

// address returns host:port, followed by the path if Address has one.
func (t *translator) address(connection manifest.Place, endpoint manifest.Endpoint, defaultPort int) string {
	if !endpoint.Address.IsSet() {
		t.report.Warnf(connection, "has no Endpoint.Address, so it is localhost")
	}
	port := endpoint.Port.Or(defaultPort)
	if port == 0 || port > math.MaxUint16 {
		t.report.Errorf(endpoint.Port.Place, "expected a port from 1 to %d", math.MaxUint16)
	}
	host, path, hasPath := strings.Cut(strings.TrimSpace(endpoint.Address.Or("localhost")), "/")
	host = strings.Trim(host, "[]")
	address := net.JoinHostPort(host, strconv.Itoa(port))
	if hasPath && path != "" {
		address += "/" + path
	}
	parsed, err := url.Parse("//" + address)
	if err != nil || host == "" || parsed.Hostname() != host || strings.Contains(host, ":") && net.ParseIP(host) == nil {
		t.report.Errorf(endpoint.Address.Place, "expected a host name or IP address, without protocol and port")
	}
	return address
}

// headers reads name=value pairs between commas, as in OTEL_EXPORTER_OTLP_HEADERS.
func (t *translator) headers(text manifest.Text) map[string]string {
	headers := map[string]string{}
	for pair := range strings.SplitSeq(text.Value, ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		name, value, found := strings.Cut(pair, "=")
		name = strings.TrimSpace(name)
		value, err := url.PathUnescape(strings.TrimSpace(value))
		if !found || err != nil || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			t.report.Errorf(text.Place, "expected name=value pairs between commas, with %% written as %%25")
		}
		headers[name] = value
	}
	return headers
}

func resourceAttributes(connection manifest.Connection) []config.Attribute {
	attributes := []config.Attribute{
		literalAttribute("service.name", connection.ServiceName.Or("mqtt2otel")),
		literalAttribute("service.version", connection.ServiceVersion.Or(defaultVersion)),
	}
	if namespace := connection.ServiceNamespace.Value; namespace != "" {
		attributes = append(attributes, literalAttribute("service.namespace", namespace))
	}
	return attributes
}

func milliseconds(n int) time.Duration { return time.Duration(n) * time.Millisecond }
