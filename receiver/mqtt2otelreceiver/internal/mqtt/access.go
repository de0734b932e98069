package mqtt

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/config/configtls"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The protocol versions, as the config writes them.
const (
	Version5   = "5"
	Version311 = "3.1.1"
)

// Access says where the broker is and how to log in. Its fields are the config keys of the same names.
type Access struct {
	Endpoint          string
	FallbackEndpoints []string
	// ProtocolVersion may be empty, for 5 or else 3.1.1.
	ProtocolVersion string
	Username        string
	Password        configopaque.String
	PasswordFile    string
	TLS             configtls.ClientConfig
	ALPN            []string
}

// Endpoints parses the endpoint and its fallbacks.
func (a *Access) Endpoints() ([]Endpoint, error) {
	first, err := ParseEndpoint(a.Endpoint)
	if err != nil {
		return nil, fmt.Errorf("endpoint: %w", err)
	}
	endpoints := []Endpoint{first}
	for i, text := range a.FallbackEndpoints {
		endpoint, err := ParseEndpoint(text)
		if err == nil && endpoint.TLS() != first.TLS() {
			err = errors.New("shares the login and tls with endpoint, so the schemes of both must have TLS, or neither")
		}
		if err != nil {
			return nil, fmt.Errorf("fallback_endpoints[%d]: %w", i, err)
		}
		endpoints = append(endpoints, endpoint)
	}
	return endpoints, nil
}

// Broker is an Access that is ready for use.
type Broker struct {
	access    Access
	endpoints []Endpoint
	// tls is set if the endpoints ask for it.
	tls *tls.Config
}

// Load parses the URLs and reads the certificates.
func (a *Access) Load(ctx context.Context) (Broker, error) {
	endpoints, err := a.Endpoints()
	if err != nil {
		return Broker{}, err
	}
	broker := Broker{access: *a, endpoints: endpoints}
	if endpoints[0].TLS() {
		broker.tls, err = a.TLS.LoadTLSConfig(ctx)
		if err != nil {
			return Broker{}, fmt.Errorf("tls: %w", err)
		}
		if broker.tls == nil {
			return Broker{}, errors.New("tls.insecure: the scheme of endpoint asks for TLS")
		}
		broker.tls.NextProtos = a.ALPN
	}
	return broker, nil
}

// password reads the file anew at each call, so that a token can rotate.
func (a *Access) password() (configopaque.String, error) {
	if a.PasswordFile == "" {
		return a.Password, nil
	}
	file, err := os.Open(a.PasswordFile)
	if err != nil {
		return "", fmt.Errorf("password_file: %w", err)
	}
	defer file.Close()
	text := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(text, 2*math.MaxUint16))
	password := string(data)
	if line, ended := strings.CutSuffix(password, "\n"); ended {
		password = strings.TrimSuffix(line, "\r")
	}
	switch {
	case err != nil:
		return "", fmt.Errorf("password_file: %w", err)
	case password == "" || len(password) > math.MaxUint16:
		return "", fmt.Errorf("password_file: %s must hold 1 to 65535 bytes", a.PasswordFile)
	}
	return configopaque.String(password), nil
}
