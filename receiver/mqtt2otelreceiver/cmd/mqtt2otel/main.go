// Command mqtt2otel captures messages, suggests, tries and tests rules, converts manifests and reads HiveMQ's drop lines.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
)

// version is set at link time.
var version = "dev"

func main() {
	if err := run(newRootCommand()); err != nil {
		os.Exit(1)
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:     "mqtt2otel",
		Short:   "Companion of the mqtt2otel Collector receiver",
		Version: version,
	}
	root.AddCommand(newCaptureCommand(), newSuggestCommand(), newTryCommand(time.Now), newTestCommand())
	root.AddCommand(newSchemaCommand(), newProfilesCommand(), newConvertCommand(), newHiveMQCommand())
	return root
}

// run executes a command. It is the one place where an error is printed.
func run(cmd *cobra.Command) error {
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	err := cmd.Execute()
	if err != nil && !errors.Is(err, errRulesFailed) {
		cmd.PrintErrln("Error:", safelog.Error(err))
	}
	return err
}

// warn prints a warning on standard error.
func warn(cmd *cobra.Command, text string) {
	fmt.Fprintln(printable{cmd.ErrOrStderr()}, "Warning:", text)
}

func warningLogger(out io.Writer) *zap.Logger {
	encoder := zapcore.NewConsoleEncoder(zapcore.EncoderConfig{
		LevelKey: "level", MessageKey: "message", EncodeLevel: zapcore.LowercaseLevelEncoder, ConsoleSeparator: ": ",
	})
	return zap.New(zapcore.NewCore(encoder, zapcore.AddSync(printable{out}), zap.WarnLevel))
}

// printable escapes whatever could drive a terminal. Each write must hold whole lines.
type printable struct{ out io.Writer }

func (p printable) Write(lines []byte) (int, error) {
	_, err := io.WriteString(p.out, safelog.Error(errors.New(string(lines))).Error())
	return len(lines), err
}
