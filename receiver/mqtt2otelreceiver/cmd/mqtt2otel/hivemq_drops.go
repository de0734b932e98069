package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/hivemq/report"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
)

// bigLogSize is the size from which reading a file, if gzipped, takes long enough to show progress.
const bigLogSize = 4 << 20

func newHiveMQDropsCommand(flags *hiveMQFlags) *cobra.Command {
	var consumers, topics uint16
	cmd := &cobra.Command{
		Use:   "drops [FILE...]",
		Short: "Summarise the drops in event.log, worst consumer first",
		Long: `Reads HiveMQ's event.log, plain or gzipped, and lists those who lost the most messages:
when, why, on which topics, where they are configured, and what to check next.
Without FILE, or for -, it reads standard input.`,
		Example: `  mqtt2otel hivemq drops /opt/hivemq/log/event* --extensions /opt/hivemq/extensions
  tail -n 100000 event.log | mqtt2otel hivemq drops --output json`,
		RunE: func(cmd *cobra.Command, files []string) error {
			if len(files) == 0 {
				if isTerminalStream(cmd.InOrStdin()) {
					return errors.New("name an event.log, or pipe one in")
				}
				files = []string{"-"}
			}
			configs, err := flags.prepare(cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			summary := report.NewSummary()
			var failures error
			for _, file := range files {
				failures = errors.Join(failures, readEventLog(cmd, summary, file))
			}
			result := summary.Report(configs, int(consumers), int(topics))
			if failures != nil && result.Lines == 0 {
				return failures
			}
			return errors.Join(failures, flags.print(cmd.OutOrStdout(), result))
		},
	}
	cmd.Flags().Uint16Var(&consumers, "top", 20, "list this `number` of consumers")
	cmd.Flags().Uint16Var(&topics, "topics", 5, "list this `number` of topics for each")
	return cmd
}

func readEventLog(cmd *cobra.Command, summary *report.Summary, name string) (err error) {
	defer func() {
		if pathErr, ok := errors.AsType[*os.PathError](err); ok {
			err = pathErr.Err
		}
		if err != nil {
			err = fmt.Errorf("cannot read all of %s: %w", safelog.Text(name), err)
		}
	}()
	log := cmd.InOrStdin()
	if name == "-" {
		name = "standard input"
	} else {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		log = file
	}
	if size := fileSize(log); size >= bigLogSize && isTerminalStream(cmd.ErrOrStderr()) {
		bar := progressbar.NewOptions64(size,
			progressbar.OptionSetWriter(cmd.ErrOrStderr()),
			progressbar.OptionSetDescription(safelog.Text(name)),
			progressbar.OptionShowBytes(true),
			progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionClearOnFinish())
		defer bar.Close()
		log = new(progressbar.NewReader(log, bar))
	}
	return summary.Read(name, log)
}

func fileSize(stream io.Reader) int64 {
	if file, ok := stream.(*os.File); ok {
		if info, err := file.Stat(); err == nil {
			return info.Size()
		}
	}
	return 0
}

func isTerminalStream(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
