package main

import (
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/messages"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

func newCaptureCommand() *cobra.Command {
	var f listenFlags
	cmd := &cobra.Command{
		Use:   "capture (--endpoint URL | --config URI) [--topic FILTER]... [--duration 60s]",
		Short: "Record a broker's messages for suggest and try",
		Long: `Listens to a broker, and writes each message to standard output as one line of JSON.
It uses QoS 0, a random client ID and a clean session, so it disturbs no running receiver.
Ctrl-C ends it early, and what was written is whole.`,
		Example: `  mqtt2otel capture --endpoint tcp://localhost:1883 > capture.jsonl
  MQTT_PASSWORD=... mqtt2otel capture --endpoint tls://broker:8883 --username me --topic 'tele/#' --duration 6m`,
		Args:                  cobra.NoArgs,
		DisableFlagsInUseLine: true,
		RunE:                  func(cmd *cobra.Command, _ []string) error { return capture(cmd, &f) },
	}
	f.addTo(cmd)
	cmd.MarkFlagsOneRequired("endpoint", "config")
	return cmd
}

func capture(cmd *cobra.Command, f *listenFlags) error {
	access, err := f.access(cmd)
	if err != nil {
		return err
	}
	warn(cmd, "a capture hides nothing. It may hold passwords and tokens, so read it before you share it.")
	out := cmd.OutOrStdout()
	// On a terminal, the messages themselves show the progress.
	count, err := f.listen(cmd, access, !isTerminalStream(out), func(msg message.Message) error { return messages.Write(out, msg) })
	if count > 0 {
		cmd.PrintErrf("Captured %s.\n", english.Plural(count, "message", ""))
	}
	return err
}
