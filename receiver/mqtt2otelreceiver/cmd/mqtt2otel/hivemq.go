package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/messages"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/hivemq"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/hivemq/report"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
)

// hiveMQFlags are those of every hivemq command.
type hiveMQFlags struct {
	extensions, output string
}

func newHiveMQCommand() *cobra.Command {
	var flags hiveMQFlags
	cmd := &cobra.Command{
		Use:   "hivemq",
		Short: "Trace HiveMQ's dropped messages to the config entry at fault",
		// Only a command that runs has its arguments checked, which a mistyped subcommand needs.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.PersistentFlags().StringVarP(&flags.extensions, "extensions", "e", "",
		"`folder` of HiveMQ extension configs, searched to any depth")
	cmd.PersistentFlags().StringVarP(&flags.output, "output", "o", "text", "`format` of the report: text or json")
	cmd.AddCommand(newHiveMQConsumerCommand(&flags), newHiveMQDropsCommand(&flags))
	return cmd
}

func newHiveMQConsumerCommand(flags *hiveMQFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "consumer ID",
		Short: "Explain one consumer ID",
		Long: `Explains the ID after "Receiving consumer:" in a drop line: which extension, which mapping,
route or bridge, and which topic filter. With --extensions it also finds the file and line.
A whole drop line, in quotes, may stand for the ID.`,
		Example: "  mqtt2otel hivemq consumer nvqxa4djnzts2mbrpqvs6tlzirqxiyjpem====== --extensions /opt/hivemq/extensions",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			drop := hivemq.ParsePasted(args[0])
			if drop.Consumer == "" {
				return errors.New("the argument is neither a consumer ID nor a whole drop line")
			}
			configs, err := flags.prepare(cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			return flags.print(cmd.OutOrStdout(), report.Explain(configs, drop))
		},
	}
}

// prepare checks the flags and loads the configs, which are nil without --extensions.
func (f *hiveMQFlags) prepare(stderr io.Writer) (*hivemq.Configs, error) {
	if f.output != "text" && f.output != "json" {
		return nil, fmt.Errorf("--output is text or json, not %q", f.output)
	}
	if f.extensions == "" {
		return nil, nil
	}
	configs, warnings, err := hivemq.LoadConfigs(f.extensions)
	for _, warning := range warnings {
		fmt.Fprintf(stderr, "Warning: %s: %s\n", safelog.Text(warning.Path), safelog.Text(warning.Cause))
	}
	return configs, err
}

func (f *hiveMQFlags) print(stdout io.Writer, result interface{ Text() string }) error {
	if f.output == "json" {
		return messages.WriteJSON(stdout, result, "  ")
	}
	_, err := io.WriteString(stdout, result.Text())
	return err
}
