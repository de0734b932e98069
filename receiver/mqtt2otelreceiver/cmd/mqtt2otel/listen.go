package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/config/configtls"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

const (
	passwordVariable = "MQTT_PASSWORD"
	// maxListenedPayload fits a line of a message file even if every byte must be escaped.
	maxListenedPayload = 8 << 20
)

// listenFlags are those that capture and suggest share.
type listenFlags struct {
	endpoint        string
	configs         []string
	username        string
	protocolVersion string
	filters         []string
	duration        time.Duration
}

func (f *listenFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.endpoint, "endpoint", "", "the broker's `URL`, such as tcp://localhost:1883")
	flags.StringArrayVar(&f.configs, "config", nil, "take the endpoint, TLS and login from the config at this `URI` (may be repeated)")
	flags.StringVar(&f.username, "username", "", "log in with this `name`, and the password in "+passwordVariable)
	flags.StringVar(&f.protocolVersion, "protocol-version", "", "speak only this MQTT `version`, 5 or 3.1.1 (default 5, or else 3.1.1)")
	flags.StringArrayVar(&f.filters, "topic", nil, "take only the topics that match this `filter` (may be repeated; default #)")
	flags.DurationVar(&f.duration, "duration", time.Minute, "how long to listen; 0 means until Ctrl-C")
	cmd.MarkFlagsMutuallyExclusive("endpoint", "config")
}

// access returns how the broker is reached. Nothing that names a session is taken from a config.
func (f *listenFlags) access(cmd *cobra.Command) (mqtt.Access, error) {
	access := mqtt.Access{Endpoint: f.endpoint, TLS: configtls.NewDefaultClientConfig()}
	if len(f.configs) > 0 {
		receivers, err := loadConfig(cmd.Context(), f.configs, warningLogger(cmd.ErrOrStderr()))
		if err != nil {
			return access, err
		}
		first := receivers[0]
		for _, other := range receivers[1:] {
			if other.config.Endpoint != first.config.Endpoint {
				return access, fmt.Errorf("the receivers %s and %s have different brokers; give a config with one of them, or --endpoint",
					first.id, other.id)
			}
		}
		c := first.config
		access = mqtt.Access{
			Endpoint: c.Endpoint, FallbackEndpoints: c.FallbackEndpoints, ProtocolVersion: string(c.ProtocolVersion),
			Username: c.Username, Password: c.Password, PasswordFile: c.PasswordFile, TLS: c.TLS, ALPN: c.ALPN,
		}
	}
	if f.username != "" {
		access.Username = f.username
		access.Password = configopaque.String(os.Getenv(passwordVariable))
		access.PasswordFile = ""
	}
	switch f.protocolVersion {
	case "":
	case mqtt.Version5, mqtt.Version311:
		access.ProtocolVersion = f.protocolVersion
	default:
		return access, errors.New("--protocol-version: must be 5 or 3.1.1")
	}
	return access, nil
}

// matcher returns a test for the topics that --topic asks for.
func (f *listenFlags) matcher() (func(string) bool, error) {
	var trie topic.Trie
	for i, filter := range f.filters {
		if err := topic.ValidateFilter(filter); err != nil {
			return nil, fmt.Errorf("--topic %q: %w", filter, err)
		}
		trie.Add(filter, i)
	}
	return func(name string) bool { return len(f.filters) == 0 || len(trie.Match(name, nil)) > 0 }, nil
}

// listen hands over messages until the time is up, Ctrl-C is pressed or receive fails. It returns their number.
func (f *listenFlags) listen(cmd *cobra.Command, access mqtt.Access, showProgress bool, receive func(message.Message) error) (int, error) {
	matches, err := f.matcher()
	if err != nil {
		return 0, err
	}
	if f.duration < 0 {
		return 0, errors.New("--duration: must not be negative")
	}
	// Some brokers send a message once for each filter that matches it.
	filters, _ := topic.Plan(f.filters)
	if len(filters) == 0 {
		filters = []string{"#"}
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if f.duration > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.duration)
		defer cancel()
	}
	showProgress = showProgress && isTerminalStream(cmd.ErrOrStderr())
	progress := progressbar.NewOptions(-1,
		progressbar.OptionSetVisibility(showProgress),
		progressbar.OptionSetWriter(cmd.ErrOrStderr()),
		progressbar.OptionSetDescription(f.describe(0)),
		progressbar.OptionSetElapsedTime(true),
		progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish())
	defer progress.Close()

	var count int
	var receiveErr error
	err = mqtt.Listen(ctx, mqtt.ListenSettings{
		Access: access, Filters: filters, PayloadLimit: maxListenedPayload, Logger: warningLogger(cmd.ErrOrStderr()),
		Receive: func(msg message.Message) {
			if receiveErr != nil || !matches(msg.Topic) {
				return
			}
			receiveErr = receive(msg)
			if receiveErr != nil {
				stop()
				return
			}
			count++
			if showProgress {
				progress.Describe(f.describe(count))
			}
		},
	})
	if errors.Is(err, mqtt.ErrNoSession) && access.ProtocolVersion == "" {
		err = fmt.Errorf("%w; for those, add --protocol-version 3.1.1", err)
	}
	if err == nil && receiveErr == nil && count == 0 {
		err = fmt.Errorf("connected, but no message came on %q. Listen for longer with --duration, "+
			"and check that the broker lets this login read those topics", filters)
	}
	return count, errors.Join(receiveErr, err)
}

// describe is the line of progress on a terminal.
func (f *listenFlags) describe(count int) string {
	end := "until Ctrl-C"
	if f.duration > 0 {
		end = fmt.Sprintf("for %gs, or until Ctrl-C", f.duration.Seconds())
	}
	return fmt.Sprintf("Listening %s: %s", end, english.Plural(count, "message", ""))
}
