// Command mqtt2otel tries rules without a broker, converts manifests and reads HiveMQ's drop lines.
package main

import (
	"os"
	"time"

	"github.com/spf13/cobra"
)

// version is set at link time.
var version = "dev"

func main() {
	if err := newRootCommand().Execute(); err != nil {
		os.Exit(1)
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:          "mqtt2otel",
		Short:        "Companion of the mqtt2otel Collector receiver",
		Version:      version,
		SilenceUsage: true,
	}
	root.AddCommand(newTryCommand(time.Now), newConvertCommand(), newHiveMQCommand())
	return root
}
