package mqtt2otelreceiver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/config/configretry"
	"go.opentelemetry.io/collector/config/configtls"
	"go.opentelemetry.io/collector/confmap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rulefile"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// Config is the receiver's configuration.
type Config struct {
	// Endpoint is the broker's URL. Its scheme decides TLS and the default port.
	Endpoint string `mapstructure:"endpoint"`
	// FallbackEndpoints are other nodes of the same broker, which are tried in turn.
	FallbackEndpoints config.List[string] `mapstructure:"fallback_endpoints"`
	// ProtocolVersion is 5 or 3.1.1. If it is empty, 5 is used unless the broker refuses it.
	ProtocolVersion config.Text `mapstructure:"protocol_version"`
	// ClientID names the session. By default it is made from the host name and the component ID.
	ClientID string              `mapstructure:"client_id"`
	Username string              `mapstructure:"username"`
	Password configopaque.String `mapstructure:"password"`
	// PasswordFile is read at each connect, in place of Password.
	PasswordFile string                 `mapstructure:"password_file"`
	TLS          configtls.ClientConfig `mapstructure:"tls"`
	// ALPN lists the protocols to offer in the TLS handshake.
	ALPN config.List[string] `mapstructure:"alpn"`
	// QoS is the highest quality of service to ask for.
	QoS       int           `mapstructure:"qos"`
	KeepAlive time.Duration `mapstructure:"keep_alive"`
	// SessionExpiry is how long the broker keeps messages for an absent receiver. 0 asks for a clean session.
	SessionExpiry time.Duration `mapstructure:"session_expiry"`
	// SharedGroup makes the broker divide the messages among the receivers that name it.
	SharedGroup string `mapstructure:"shared_group"`
	// Subscriptions are used as written, in place of filters derived from the rules.
	Subscriptions config.List[string] `mapstructure:"subscriptions"`
	// MaxInFlight is MQTT 5's Receive Maximum.
	MaxInFlight int `mapstructure:"max_in_flight"`
	// Storage names an extension that keeps the state and the session through restarts and crashes.
	Storage *component.ID `mapstructure:"storage"`
	// ErrorBackOff governs retries of data that the pipeline refused.
	ErrorBackOff configretry.BackOffConfig `mapstructure:"error_backoff"`
	// StatusPage serves the receiver's state over HTTP, if it is set.
	StatusPage configoptional.Optional[StatusPageConfig] `mapstructure:"status_page"`

	Rules config.Rules `mapstructure:",squash"`

	// validated has the rule files that Validate has parsed, so that Start need not do that again.
	validated rulefile.Parsed
}

func createDefaultConfig() component.Config {
	// The broker's queue fills while the receiver waits, so the waits are short.
	retry := configretry.NewDefaultBackOffConfig()
	retry.InitialInterval, retry.MaxInterval, retry.MaxElapsedTime = 200*time.Millisecond, 5*time.Second, 0
	return &Config{
		Endpoint:      "tcp://localhost:1883",
		TLS:           configtls.NewDefaultClientConfig(),
		QoS:           1,
		KeepAlive:     30 * time.Second,
		SessionExpiry: time.Hour,
		MaxInFlight:   2000,
		ErrorBackOff:  retry,
		StatusPage:    defaultStatusPage(),
		Rules:         config.Default(),
	}
}

// Unmarshal implements confmap.Unmarshaler, so that errors name rules and items, and none of Go's types.
func (c *Config) Unmarshal(conf *confmap.Conf) error { return config.Unmarshal(conf, c) }

// Validate reports every error that can be found without a broker, those of the rules included.
func (c *Config) Validate() error {
	err := errors.Join(c.checkEndpoint(), c.checkSession(), c.checkBackOff(), c.checkStatusPage(), c.checkSubscriptions(), c.checkRules())
	// The errors quote the config, which a manifest or a suggestion may have filled from elsewhere.
	return safelog.Error(err)
}

func (c *Config) checkRules() error {
	// The storage may have the last good version of a wrong file, and only Start can open it. Start then makes the same checks.
	// The Collector calls Validate alike before it starts and for its validate command, so only the arguments tell those apart.
	namesFiles := len(c.Rules.RuleFiles)+len(c.Rules.Tables) > 0
	if c.Storage != nil && namesFiles && !slices.Contains(os.Args[1:], "validate") {
		return nil
	}
	files, err := c.loadRules(context.Background(), program.Settings{}, nil)
	if err != nil {
		return err
	}
	c.validated = files.Parsed()
	return nil
}

// loadRules compiles the rules, and checks that they fit the connection's keys. backup may be nil.
func (c *Config) loadRules(ctx context.Context, set program.Settings, backup rulefile.Storage) (*rulefile.Loader, error) {
	set.Subscriptions = c.Subscriptions
	fits := func(compiled *program.Program) error {
		return errors.Join(compiled.CheckSharing(c.SharedGroup), c.checkReach(compiled))
	}
	return builtin.Load(ctx, c.Rules, builtin.LoadSettings{Program: set, Check: fits, Storage: backup, Parsed: c.validated})
}

func (c *Config) checkEndpoint() error {
	endpoints, err := c.access().Endpoints()
	if err != nil {
		return err
	}
	// The start would fail on a certificate that cannot be read, and a reload would then end the Collector.
	_, loadErr := c.access().Load(context.Background())
	endpoint := endpoints[0]
	const needsTLS = "the scheme of endpoint has no TLS; use tls:// or wss://, or remove this key"
	return errors.Join(
		loadErr,
		check(endpoint.TLS() || reflect.DeepEqual(c.TLS, configtls.NewDefaultClientConfig()), "tls", needsTLS),
		check(endpoint.TLS() || len(c.ALPN) == 0, "alpn", needsTLS),
		check(!endpoint.TLS() || !c.TLS.Insecure, "tls.insecure",
			"the scheme of endpoint asks for TLS; use tcp:// or ws:// to go without, or insecure_skip_verify to accept any certificate"),
		check(!slices.ContainsFunc(c.ALPN, func(name string) bool { return name == "" || len(name) > math.MaxUint8 }),
			"alpn", "a name must have 1 to 255 bytes"),
	)
}

func (c *Config) checkSession() error {
	const notText = "must be UTF-8 text without NUL, of at most 65535 bytes"
	const noUsername = "needs a username with MQTT 3.1.1"
	needsUsername := c.Username == "" && c.ProtocolVersion == mqtt.Version311
	return errors.Join(
		check(slices.Contains([]config.Text{"", mqtt.Version5, mqtt.Version311}, c.ProtocolVersion), "protocol_version", "must be 5 or 3.1.1"),
		check(isMQTTText(c.ClientID), "client_id", notText),
		check(isMQTTText(c.Username), "username", notText),
		check(len(c.Password) <= math.MaxUint16, "password", "must have at most 65535 bytes"),
		check(c.Password == "" || c.PasswordFile == "", "password_file", "cannot be used together with password"),
		check(c.Password == "" || !needsUsername, "password", noUsername),
		check(c.PasswordFile == "" || !needsUsername, "password_file", noUsername),
		check(c.QoS >= 0 && c.QoS <= 2, "qos", "must be 0, 1 or 2"),
		check(c.MaxInFlight >= 1 && c.MaxInFlight <= math.MaxUint16, "max_in_flight", "must be from 1 to 65535"),
		checkSeconds("keep_alive", c.KeepAlive, math.MaxUint16),
		checkSeconds("session_expiry", c.SessionExpiry, math.MaxUint32),
	)
}

// checkBackOff adds to configretry's own checks, which allow retries without a pause.
func (c *Config) checkBackOff() error {
	retry := c.ErrorBackOff
	if !retry.Enabled {
		return nil
	}
	return errors.Join(
		config.CheckDuration("error_backoff.initial_interval", retry.InitialInterval),
		config.CheckDuration("error_backoff.max_interval", retry.MaxInterval),
		config.CheckDuration("error_backoff.max_elapsed_time", retry.MaxElapsedTime),
		check(retry.InitialInterval != 0, "error_backoff.initial_interval", "must be above 0"),
		check(retry.MaxInterval != 0, "error_backoff.max_interval", "must be above 0"),
		check(retry.Multiplier >= 1, "error_backoff.multiplier", "must be at least 1"),
	)
}

func (c *Config) checkSubscriptions() error {
	errs := []error{check(isMQTTText(c.SharedGroup) && !strings.ContainsAny(c.SharedGroup, "/+#"), "shared_group", "must be a name without /, + or #")}
	for i, filter := range c.Subscriptions {
		key := fmt.Sprintf("subscriptions[%d]", i)
		if err := topic.ValidateFilter(filter); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", key, err))
		}
		errs = append(errs, check(slices.Index(c.Subscriptions, filter) == i, key, "is listed twice"))
	}
	return errors.Join(errs...)
}

// checkReach refuses written subscriptions that bring none of a rule's topics.
func (c *Config) checkReach(compiled *program.Program) error {
	if len(c.Subscriptions) == 0 {
		return nil
	}
	var errs []error
	reached := map[string]bool{}
	// A user who may read only a part of a family's topics cannot take the other rules out of its profile.
	for _, r := range compiled.Rules {
		reached[r.Name] = r.IsOfProfile
	}
	for _, consumer := range compiled.Filters() {
		reached[consumer.Rule] = reached[consumer.Rule] ||
			slices.ContainsFunc(c.Subscriptions, func(filter string) bool {
				return topic.Overlap(filter, consumer.Filter) || topic.Overlap(strings.TrimPrefix(filter, topic.QueuePrefix), consumer.Filter)
			})
	}
	for _, rule := range slices.Sorted(maps.Keys(reached)) {
		errs = append(errs, check(reached[rule], "subscriptions", fmt.Sprintf("none brings a topic of rule %q", rule)))
	}
	return errors.Join(errs...)
}

// logDetails is false if any rule withholds message details, as a batch mixes the data of all rules.
func (c *Config) logDetails(compiled *program.Program) bool {
	withholds := func(r *program.Rule) bool { return !r.Policy.LogMessageDetails }
	return config.Or(c.Rules.ErrorHandling.LogMessageDetails, false) && !slices.ContainsFunc(compiled.Rules, withholds)
}

func check(ok bool, key, problem string) error {
	if ok {
		return nil
	}
	return fmt.Errorf("%s: %s", key, problem)
}

// checkSeconds is for a duration that MQTT sends as a number of seconds.
func checkSeconds(key string, d time.Duration, most int64) error {
	if err := config.CheckDuration(key, d); err != nil {
		return err
	}
	return check(d%time.Second == 0 && int64(d/time.Second) <= most, key, fmt.Sprintf("must be whole seconds, at most %d", most))
}

func isMQTTText(s string) bool {
	return len(s) <= math.MaxUint16 && utf8.ValidString(s) && !strings.ContainsRune(s, 0)
}
