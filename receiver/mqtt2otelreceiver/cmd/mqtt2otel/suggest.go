package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/config/configtls"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/messages"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configyaml"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/explain"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt"
)

type suggestFlags struct {
	listenFlags
	file     string
	settings suggest.Settings
}

func newSuggestCommand() *cobra.Command {
	var f suggestFlags
	cmd := &cobra.Command{
		Use:   "suggest (--endpoint URL | --config URI | --messages FILE) [--topic FILTER]... [--duration 60s]",
		Short: "Write a Collector config for the devices on a broker",
		Long: `Listens to a broker, or reads a file of messages, and writes a whole Collector config to
standard output. It turns on the profiles and protocols that fit, and infers rules for the rest.
Comments mark each guess and list what was left out. No secret is written.
Ctrl-C ends the listening early, and the config is written from what has come.

With --config, it leaves out what that config already reads, and writes a rule file for the rest.`,
		Example: `  mqtt2otel suggest --endpoint tcp://localhost:1883 > config.yaml
  mqtt2otel suggest --messages capture.jsonl > config.yaml
  mqtt2otel suggest --config config.yaml > more-rules.yaml`,
		Args:                  cobra.NoArgs,
		DisableFlagsInUseLine: true,
		RunE:                  func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.addTo(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.file, "messages", "", "a `file` of messages, or - for standard input")
	flags.StringVar(&f.settings.DiscoveryPrefix, "discovery-prefix", "homeassistant", "the `prefix` of Home Assistant's discovery topics")
	flags.BoolVar(&f.settings.All, "all", false, "also keep positions, IDs, versions, timestamps and settings, but never commands or secrets")
	flags.Lookup("config").Usage = "write a rule file for what the config at this `URI` leaves, on its broker (may be repeated)"
	cmd.MarkFlagsOneRequired("endpoint", "config", "messages")
	for _, live := range []string{"endpoint", "username", "protocol-version", "duration"} {
		cmd.MarkFlagsMutuallyExclusive(live, "messages")
	}
	return cmd
}

func (f *suggestFlags) run(cmd *cobra.Command) error {
	var access mqtt.Access
	var err error
	if f.file == "" {
		access, err = f.access(cmd)
	}
	if err != nil {
		return err
	}
	switch {
	case len(f.configs) > 0:
		var receivers []explain.Receiver
		receivers, err = loadReceivers(cmd.Context(), f.configs, zap.NewNop())
		for _, receiver := range receivers {
			f.settings.Existing = append(f.settings.Existing, receiver.Program)
		}
	case f.file == "":
		f.settings.Connection = connectionKeys(cmd, access)
	default:
		f.settings.Connection = configyaml.NewKeys()
		f.settings.Connection.SetFromEnv("endpoint", "MQTT_ENDPOINT", "tcp://localhost:1883")
	}
	if err != nil {
		return err
	}
	f.settings.TimeZone = localZone()
	suggester := suggest.New(f.settings)
	if f.file != "" {
		err = f.readFile(cmd, suggester)
	} else {
		err = f.readBroker(cmd, access, suggester)
	}
	if err != nil {
		return err
	}
	suggestion, err := suggester.Suggest()
	if err != nil {
		return err
	}
	if _, err := cmd.OutOrStdout().Write(suggestion.YAML); err != nil {
		return err
	}
	for _, warning := range suggestion.Warnings {
		warn(cmd, warning)
	}
	cmd.PrintErrln(suggestion.Summary)
	return nil
}

func (f *suggestFlags) readBroker(cmd *cobra.Command, access mqtt.Access, suggester *suggest.Suggester) error {
	count, err := f.listen(cmd, access, true, func(msg message.Message) error {
		suggester.Add(msg)
		return nil
	})
	if err != nil && count > 0 {
		warn(cmd, err.Error()+". The config is written from what had come by then.")
		return nil
	}
	return err
}

func (f *suggestFlags) readFile(cmd *cobra.Command, suggester *suggest.Suggester) error {
	matches, err := f.matcher()
	if err != nil {
		return err
	}
	input, err := openMessages(f.file, cmd.InOrStdin())
	if err != nil {
		return err
	}
	defer input.Close()
	var broken int
	var first string
	for msg, err := range messages.Read(input) {
		if err == nil && matches(msg.Topic) {
			suggester.Add(msg)
		} else if placed, ok := errors.AsType[*messages.Error](err); ok {
			broken++
			if broken == 1 {
				// The cause may quote the input, and so a secret.
				first = placed.Place
			}
		}
	}
	if broken > 0 {
		warn(cmd, fmt.Sprintf("passed over %s that could not be read as a message, first at %s. mqtt2otel try shows why.",
			english.Plural(broken, "entry", "entries"), first))
	}
	return nil
}

// localZone returns the name of this machine's time zone, or nothing. Go itself calls it only "Local".
func localZone() string {
	if name, isSet := os.LookupEnv("TZ"); isSet {
		return strings.TrimPrefix(name, ":")
	}
	target, _ := os.Readlink("/etc/localtime") // Without the link, there is no name.
	_, name, _ := strings.Cut(target, "zoneinfo/")
	return name
}

// connectionKeys returns the keys with which a receiver reaches the same broker, less every secret.
func connectionKeys(cmd *cobra.Command, access mqtt.Access) configyaml.Keys {
	endpoint, _, hasQuery := strings.Cut(access.Endpoint, "?")
	receiver := mqtt2otelreceiver.Config{
		Endpoint:        endpoint,
		ProtocolVersion: config.Text(access.ProtocolVersion),
		Username:        access.Username,
		PasswordFile:    access.PasswordFile,
		ALPN:            access.ALPN,
	}
	tls := access.TLS
	receiver.TLS = configtls.ClientConfig{
		Config:             configtls.Config{CAFile: tls.CAFile, CertFile: tls.CertFile, KeyFile: tls.KeyFile, MinVersion: tls.MinVersion},
		ServerName:         tls.ServerName,
		InsecureSkipVerify: tls.InsecureSkipVerify,
	}
	for _, fallback := range access.FallbackEndpoints {
		endpoint, _, isCut := strings.Cut(fallback, "?")
		receiver.FallbackEndpoints = append(receiver.FallbackEndpoints, endpoint)
		hasQuery = hasQuery || isCut
	}
	keys := configyaml.Changed(receiver, mqtt2otelreceiver.Config{})
	if access.Password != "" {
		keys.SetFromEnv("password", passwordVariable, "")
	}
	if hasQuery {
		warn(cmd, "the config leaves out the query of the endpoint, which may hold a token. Add it there.")
	}
	if tls.CAPem != "" || tls.CertPem != "" || tls.KeyPem != "" {
		warn(cmd, "the config leaves out tls.ca_pem, tls.cert_pem and tls.key_pem. Add them there.")
	}
	return keys
}
