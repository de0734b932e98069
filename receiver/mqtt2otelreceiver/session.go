package mqtt2otelreceiver

import (
	"context"
	"strconv"

	"go.opentelemetry.io/collector/receiver"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// sessionSettings returns those settings of the connection that follow from the config.
func sessionSettings(
	ctx context.Context, set receiver.Settings, cfg *Config, rules *program.Program, hostname func() (string, error),
) (mqtt.Settings, error) {
	session := mqtt.Settings{
		ClientID:        cfg.ClientID,
		KeepAlive:       cfg.KeepAlive,
		SessionExpiry:   cfg.SessionExpiry,
		MaxInFlight:     uint16(cfg.MaxInFlight),
		Filters:         planFilters(set.Logger, cfg, rules),
		OptionalFilters: rules.OptionalSubscriptions(),
		QoS:             byte(cfg.QoS),
		PayloadLimit:    cfg.Rules.Limits.PayloadSize,
		Logger:          set.Logger,
		LogDetails:      cfg.logDetails(rules),
	}
	var err error
	session.Broker, err = cfg.access().Load(ctx)
	if err != nil {
		return session, err
	}
	if session.ClientID == "" {
		host, err := hostname()
		if err != nil {
			return session, err
		}
		if rules.Shard.Count > 0 {
			// Several shards may run on one host.
			host += "/shard " + strconv.Itoa(rules.Shard.Index)
		}
		session.ClientID = mqtt.DefaultClientID(host, set.ID)
		session.ClientIDIsDefault = true
	}
	return session, nil
}

func (c *Config) access() *mqtt.Access {
	return &mqtt.Access{
		Endpoint: c.Endpoint, FallbackEndpoints: c.FallbackEndpoints, ProtocolVersion: string(c.ProtocolVersion),
		Username: c.Username, Password: c.Password, PasswordFile: c.PasswordFile, TLS: c.TLS, ALPN: c.ALPN,
	}
}

func planFilters(logger *zap.Logger, cfg *Config, rules *program.Program) []string {
	if len(cfg.Subscriptions) > 0 {
		disjoint, _ := topic.Plan(cfg.Subscriptions)
		if len(disjoint) < len(cfg.Subscriptions) {
			logger.Warn("Some subscriptions overlap, so the broker may send a message more than once", zap.Strings("without_overlap", disjoint))
		}
		return topic.Shared(cfg.SharedGroup, cfg.Subscriptions)
	}
	filters, merges := rules.PlanSubscriptions()
	for _, merge := range merges {
		logger.Info("Merged two filters that overlap, so that no message comes twice",
			zap.Strings("filters", []string{merge.First, merge.Second}), zap.String("into", merge.Into))
	}
	return topic.Shared(cfg.SharedGroup, filters)
}
