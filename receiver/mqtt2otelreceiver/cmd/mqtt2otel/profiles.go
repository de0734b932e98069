package main

import (
	"cmp"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/profiles"
)

func newProfilesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "profiles [NAME]",
		Short: "List the built-in device profiles, or print one",
		Long: `Lists the families of devices that the receiver's key "profiles" can name.
With a name, it prints that profile as a rule file, to copy and change.`,
		Example:               "  mqtt2otel profiles tasmota > rules/tasmota.yaml",
		Args:                  cobra.MaximumNArgs(1),
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, names []string) error {
			if len(names) == 0 {
				return listProfiles(cmd.OutOrStdout())
			}
			p, err := profiles.Named(names[0])
			if err != nil {
				return err
			}
			_, err = io.WriteString(cmd.OutOrStdout(), p.Text)
			return err
		},
	}
}

func listProfiles(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tBASE\tREADS")
	for _, p := range profiles.All() {
		fmt.Fprintf(table, "%s\t%s\t%s\n", p.Name, cmp.Or(p.Base, "-"), p.Summary)
	}
	return table.Flush()
}
