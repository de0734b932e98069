package main

import (
	"github.com/spf13/cobra"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/messages"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/schema"
)

func newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of rule files",
		Long: `Prints the JSON Schema with which an editor completes and checks rule files.
Most editors find it through a comment at the top of the rule file:

  # yaml-language-server: $schema=rule-file.schema.json`,
		Example: "  mqtt2otel schema > rule-file.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ruleFile, err := schema.RuleFile()
			if err != nil {
				return err
			}
			return messages.WriteJSON(cmd.OutOrStdout(), ruleFile, "  ")
		},
	}
}
