package main

import (
	"github.com/spf13/cobra"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest/translate"
)

func newConvertCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "convert MANIFEST",
		Short: "Print the Collector config for an mqtt2otel manifest",
		Long: `Print the Collector config that --config mqtt2otel:MANIFEST would run, with a storage for its state.
It holds the manifest's passwords and headers. Warnings go to standard error.`,
		Example: "  mqtt2otel convert Manifest.yaml > config.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			document := manifest.Load(args[0])
			config, err := translate.Document(document)
			for _, warning := range document.Report.Warnings {
				warn(command, warning)
			}
			if err != nil {
				return err
			}
			text, err := config.WithStorage()
			if err != nil {
				return err
			}
			_, err = command.OutOrStdout().Write(text)
			return err
		},
	}
}
