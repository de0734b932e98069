package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/messages"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/try"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
)

// errRulesFailed only sets the exit status, since the report has said it all.
var errRulesFailed = errors.New("not everything worked")

var errNothingMatched = errors.New("no rule matched any message")

type tryFlags struct {
	configs    []string
	message    message.Message
	properties []string
	file       string
	output     string
}

func newTryCommand(now func() time.Time) *cobra.Command {
	var f tryFlags
	cmd := &cobra.Command{
		Use:   "try --config URI (--topic TOPIC --payload PAYLOAD | --messages FILE)",
		Short: "Run rules on sample messages, with no broker",
		Long: `Runs the rules of a Collector config on sample messages. For each message it shows
the rules that matched, what each item gave, and why anything gave nothing.
The exit status is 1 if anything failed, or if no rule matched any message.

A file of messages is what "mqtt2otel capture" writes: one JSON object a line, with
topic and payload. It may also be a JSON array of such objects, or what mosquitto_sub
prints with -v, -F %j or -F %J.`,
		Example: `  mqtt2otel try --config config.yaml --topic tele/plug/SENSOR --payload '{"ENERGY":{"Power":45}}'
  mqtt2otel try --config examples/tasmota.yaml --messages examples/messages/tasmota.jsonl`,
		Args:                  cobra.NoArgs,
		DisableFlagsInUseLine: true,
		RunE:                  func(cmd *cobra.Command, _ []string) error { return f.run(cmd, now) },
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.configs, "config", nil, "the config's `URI`, as the Collector takes it: a path, or mqtt2otel:Manifest.yaml (may be repeated)")
	flags.StringVar(&f.message.Topic, "topic", "", "the topic of one message")
	flags.StringVar(&f.message.Payload, "payload", "", "its payload")
	flags.BoolVar(&f.message.Retained, "retain", false, "send it as a retained message")
	flags.StringArrayVar(&f.properties, "user-property", nil, "give it a user property, as `key=value`")
	flags.StringVar(&f.file, "messages", "", "a `file` of messages, or - for standard input")
	flags.StringVar(&f.output, "output", "report", "report, or otlp for OTLP/JSON lines with the report on standard error")
	cmd.MarkFlagsOneRequired("config")
	cmd.MarkFlagsOneRequired("topic", "messages")
	cmd.MarkFlagsRequiredTogether("topic", "payload")
	for _, single := range []string{"topic", "retain", "user-property"} {
		cmd.MarkFlagsMutuallyExclusive(single, "messages")
	}
	return cmd
}

func (f *tryFlags) run(cmd *cobra.Command, now func() time.Time) error {
	set := try.Settings{Report: cmd.OutOrStdout(), Now: now}
	switch f.output {
	case "report":
	case "otlp":
		set.OTLP, set.Report = safelog.JSONWriter{Out: cmd.OutOrStdout()}, cmd.ErrOrStderr()
	default:
		return fmt.Errorf("--output: %q is neither report nor otlp", f.output)
	}
	receivers, err := loadReceivers(cmd.Context(), f.configs, warningLogger(cmd.ErrOrStderr()))
	if err != nil {
		return err
	}
	t := try.New(receivers, set)
	if f.file == "" {
		err = f.sendOne(t)
	} else {
		err = f.sendFile(t, cmd.InOrStdin())
	}
	if err != nil {
		return err
	}
	failures, err := t.Finish()
	switch {
	case err != nil:
		return err
	case failures > 0:
		return errRulesFailed
	case !t.Matched():
		return errNothingMatched
	}
	return nil
}

func (f *tryFlags) sendOne(t *try.Trial) error {
	for _, property := range f.properties {
		key, value, ok := strings.Cut(property, "=")
		if !ok {
			return fmt.Errorf("--user-property: %q is not key=value", property)
		}
		f.message.UserProperties = append(f.message.UserProperties, message.UserProperty{Key: key, Value: value})
	}
	if err := messages.CheckTopic(f.message.Topic); err != nil {
		return err
	}
	return t.Send(f.message)
}

// openMessages opens the file of --messages, where - is standard input.
func openMessages(name string, stdin io.Reader) (io.ReadCloser, error) {
	if name == "-" {
		return io.NopCloser(stdin), nil
	}
	return os.Open(name)
}

func (f *tryFlags) sendFile(t *try.Trial, stdin io.Reader) error {
	input, err := openMessages(f.file, stdin)
	if err != nil {
		return err
	}
	defer input.Close()
	for msg, err := range messages.Read(input) {
		if err != nil {
			err = t.Reject(err)
		} else {
			err = t.Send(msg)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
