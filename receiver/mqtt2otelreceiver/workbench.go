package mqtt2otelreceiver

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"go.opentelemetry.io/collector/component"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/workbench"
)

// checkWorkbench keeps payloads and the buttons that lift blocks from anyone who can reach the port.
func (c *StatusPageConfig) checkWorkbench() error {
	host, _, _ := net.SplitHostPort(c.ServerConfig.NetAddr.Endpoint)
	address, _ := netip.ParseAddr(host)
	isLoopback := strings.EqualFold(host, "localhost") || address.IsLoopback()
	return check(!c.Workbench || isLoopback || c.ServerConfig.Auth.HasValue(), "status_page.workbench",
		"shows payloads, so it needs status_page.auth, or a status_page.endpoint on a loopback address, such as localhost:8890")
}

// workbenchRoutes returns what adds the workbench to the status page, or nil if it is off.
func (r *mqttReceiver) workbenchRoutes(id component.ID) func(*http.ServeMux) {
	if r.page.recent == nil {
		return nil
	}
	source := workbench.Source{
		Receiver:        id.String(),
		Config:          r.config.Rules,
		SubscribesToAll: r.page.subscribesToAll,
		Started:         time.Now(),
		Connected:       r.broker.Connected,
		Recent:          r.page.recent,
		Rules: func() workbench.Rules {
			running := r.rules.Load()
			return workbench.Rules{Program: running.program, Stats: running.stats, Catalogs: running.catalogs}
		},
		Between: func(ctx context.Context, change func()) bool {
			return r.delivery.Update(ctx, func(*delivery.Settings) {
				change()
				r.observer.Review()
			})
		},
	}
	return func(mux *http.ServeMux) { workbench.Register(mux, source) }
}
