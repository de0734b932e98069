package mqtt2otelreceiver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/confignet"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/receiver"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/statuspage"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
)

// defaultStatusPage is off until the config has the key.
func defaultStatusPage() configoptional.Optional[confighttp.ServerConfig] {
	server := confighttp.NewDefaultServerConfig()
	server.NetAddr.Endpoint = "localhost:8890"
	return configoptional.Default(server)
}

func (c *Config) checkStatusPage() error {
	server := c.StatusPage.Get()
	if server == nil || server.NetAddr.Transport == confignet.TransportTypeUnix {
		return nil
	}
	_, port, err := net.SplitHostPort(server.NetAddr.Endpoint)
	return check(err == nil && port != "", "status_page.endpoint", "must be a host and a port, such as localhost:8890")
}

// statusPage is the server behind status_page. Its methods do nothing if that is not set.
type statusPage struct {
	config    *confighttp.ServerConfig
	unmatched *statuspage.Sample
	limit     *safelog.Limiter
	server    *http.Server
	// served is closed once the port is free again.
	served chan struct{}
}

func newStatusPage(cfg *Config, limit *safelog.Limiter) *statusPage {
	// A copy, since ToServer writes its defaults into the config.
	server := cfg.StatusPage
	return &statusPage{config: server.Get(), unmatched: statuspage.NewSample(), limit: limit, served: make(chan struct{})}
}

// sampling returns route, with the topics that it does not match noted for the page.
func (p *statusPage) sampling(route func(topic string) (int, bool)) func(string) (int, bool) {
	if p.config == nil {
		return route
	}
	return func(topic string) (int, bool) {
		consumer, ok := route(topic)
		if !ok {
			p.unmatched.Add(topic)
		}
		return consumer, ok
	}
}

func (p *statusPage) start(ctx context.Context, set receiver.Settings, host component.Host, source statuspage.Source) error {
	if p.config == nil {
		return nil
	}
	source.Receiver, source.Unmatched, source.Now = set.ID.String(), p.unmatched, time.Now
	server, err := p.config.ToServer(ctx, host.GetExtensions(), set.TelemetrySettings, statuspage.NewHandler(source))
	if err != nil {
		return fmt.Errorf("status_page: %w", err)
	}
	listener, err := p.config.ToListener(ctx)
	if err != nil {
		return fmt.Errorf("status_page: %w", err)
	}
	p.server = server
	url := "http://" + listener.Addr().String()
	if p.config.TLS.HasValue() {
		url = "https://" + listener.Addr().String()
	}
	set.Logger.Info("Serving the status page", zap.String("url", url))
	p.limit.ReferTo(url)
	go func() {
		defer close(p.served)
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			set.Logger.Error("The status page has stopped", zap.Error(err))
		}
	}()
	return nil
}

// stop cuts off requests that are under way, so that no browser can hold up a reload.
func (p *statusPage) stop() error {
	if p.server == nil {
		return nil
	}
	err := p.server.Close()
	<-p.served
	return err
}
