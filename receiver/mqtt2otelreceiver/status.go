package mqtt2otelreceiver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"slices"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/confignet"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/receiver"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/recent"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/statuspage"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/worker"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
)

// StatusPageConfig is the server of the status page.
type StatusPageConfig struct {
	ServerConfig confighttp.ServerConfig `mapstructure:",squash"`
	// AllowedHosts are the names that the page answers to, beside localhost and IP addresses.
	// If there are none and the page is not on a loopback address, it answers to any name.
	AllowedHosts config.List[string] `mapstructure:"allowed_hosts"`
	// Workbench adds the views that show payloads and change blocks.
	Workbench bool `mapstructure:"workbench"`

	// This prevents unkeyed literals.
	_ struct{}
}

// hostPattern matches a host name or an address, with or without a port.
var hostPattern = regexp.MustCompile(`^[\w.:\[\]-]+$`)

// defaultStatusPage is off until the config has the key.
func defaultStatusPage() configoptional.Optional[StatusPageConfig] {
	server := confighttp.NewDefaultServerConfig()
	server.NetAddr.Endpoint = "localhost:8890"
	return configoptional.Default(StatusPageConfig{ServerConfig: server})
}

func (c *Config) checkStatusPage() error {
	page := c.StatusPage.Get()
	if page == nil {
		return nil
	}
	errs := []error{page.checkWorkbench()}
	if addr := page.ServerConfig.NetAddr; addr.Transport != confignet.TransportTypeUnix {
		_, port, err := net.SplitHostPort(addr.Endpoint)
		errs = append(errs, check(err == nil && port != "", "status_page.endpoint", "must be a host and a port, such as localhost:8890"))
	}
	for i, host := range page.AllowedHosts {
		key := fmt.Sprintf("status_page.allowed_hosts[%d]", i)
		err := check(hostPattern.MatchString(host), key, "must be one host name, such as status.example.com, with no scheme, path or *")
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// statusPage is the server behind status_page. Its methods do nothing if that is not set.
type statusPage struct {
	config          *StatusPageConfig
	subscribesToAll bool
	unmatched       *statuspage.Unmatched
	// recent is nil unless the workbench is on, so that no payload is kept.
	recent *recent.Store
	limit  *safelog.Limiter
	server *http.Server
	// served is closed once the port is free again.
	served chan struct{}
}

func newStatusPage(cfg *Config, limit *safelog.Limiter) *statusPage {
	// A copy, since ToServer writes its defaults into the config.
	page := cfg.StatusPage
	p := &statusPage{
		config:          page.Get(),
		subscribesToAll: slices.Contains(cfg.Subscriptions, "#") || cfg.subscribesForDiscovery(),
		unmatched:       statuspage.NewUnmatched(),
		limit:           limit,
		served:          make(chan struct{}),
	}
	if p.config != nil && p.config.Workbench {
		p.recent = recent.NewStore()
	}
	return p
}

// newWorker also returns the engine that delivery is to drive. With the workbench, that one records messages and their output.
func (p *statusPage) newWorker(compiled *program.Program, st *state.State, set worker.Settings) (*worker.Worker, delivery.Engine) {
	if p.recent == nil {
		w := worker.New(compiled, st, set)
		return w, w
	}
	engine := p.recent.NewEngine(compiled, st, set)
	return engine.Worker, engine
}

// unrouted returns what records the messages that reach no worker, or nil if the workbench is off.
func (p *statusPage) unrouted() func(*message.Incoming) {
	if p.recent == nil {
		return nil
	}
	return p.recent.AddUnrouted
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

// unread returns what notes a topic that came only for discovery, or nil if there is no page.
func (p *statusPage) unread() func(topic string) {
	if p.config == nil {
		return nil
	}
	return p.unmatched.Add
}

func (p *statusPage) start(ctx context.Context, set receiver.Settings, host component.Host, source statuspage.Source) error {
	if p.config == nil {
		return nil
	}
	source.Receiver = set.ID.String()
	source.Unmatched = p.unmatched
	source.SubscribesToAll = p.subscribesToAll
	source.Started = time.Now()
	source.Now = time.Now
	server, err := p.config.ServerConfig.ToServer(ctx, host.GetExtensions(), set.TelemetrySettings,
		statuspage.NewHandler(source), confighttp.WithErrorHandler(statuspage.WriteRefusal))
	if err != nil {
		return fmt.Errorf("status_page: %w", err)
	}
	listener, err := p.config.ServerConfig.ToListener(ctx)
	if err != nil {
		return fmt.Errorf("status_page: %w", err)
	}
	// The guard stands before auth, so that a foreign name gets no login box.
	if statuspage.IsLoopback(listener.Addr()) || len(p.config.AllowedHosts) > 0 {
		hosts := append([]string{p.config.ServerConfig.NetAddr.Endpoint}, p.config.AllowedHosts...)
		server.Handler = statuspage.GuardHosts(server.Handler, hosts)
	}
	p.server = server
	url := "http://" + listener.Addr().String()
	if p.config.ServerConfig.TLS.HasValue() {
		url = "https://" + listener.Addr().String()
	}
	set.Logger.Info("Serving the status page", zap.String("url", url))
	if p.recent != nil {
		set.Logger.Info("Serving the workbench", zap.String("url", url+"/workbench"))
	}
	p.limit.ReferTo(url)
	go func() {
		defer close(p.served)
		err := server.Serve(listener)
		if !errors.Is(err, http.ErrServerClosed) {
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
